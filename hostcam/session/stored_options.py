"""The options about decoding that a recording keeps, as the defaults for whoever reads it.

It keeps what the user's files said, and not their names. It never keeps a decoder, which is code.
"""

import json
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from hostcam import limits
from hostcam.decoding.families import FAMILIES
from hostcam.decoding.options import Task
from hostcam.errors import UsageError
from hostcam.options import Options
from hostcam.session.settings import Settings
from hostcam.tensors.spec import STORAGE

_DECODING = ("labels", "conf", "iou", "family", "anchors", "priors", "input_size", "task")
_CHOICES = {"family": FAMILIES, "dtype": STORAGE, "task": get_args(Task)}


def to_json(settings: Settings) -> str:
    """Empty if there is nothing to keep."""
    values = {name: getattr(settings.decoding, name) for name in _DECODING}
    values["dtype"] = settings.hints.dtype
    for name in ("labels", "anchors"):
        values[name] = values[name] or None
    kept = {
        name: value
        for name, value in values.items()
        if value is not None and len(_dumps(value)) <= limits.STORED_OPTION_BYTES
    }
    return _dumps(kept) if kept else ""


def with_defaults(settings: Settings, stored: str) -> Settings:
    """Whatever the user has given now goes first. Raises ValueError if `stored` is unsound."""
    given = {name for name, value in vars(settings.options).items() if value is not None}
    defaults = {name: value for name, value in _read(stored).items() if name not in given}
    if settings.options.decoder:
        defaults.pop("family", None)
    decoding = {name: value for name, value in defaults.items() if name in _DECODING}
    return replace(
        settings,
        hints=replace(settings.hints, dtype=defaults.get("dtype", settings.hints.dtype)),
        decoding=replace(settings.decoding, **decoding),
        from_recording=defaults,
    )


def _dumps(value: object) -> str:
    return json.dumps(value, default=lambda numbers: np.asarray(numbers).tolist())


def _read(stored: str) -> dict[str, Any]:
    """Passes over names that a later hostcam may have added."""
    try:
        fields = json.loads(stored)
        numbers = {name: fields.get(name) for name in ("conf", "iou", "anchors", "input_size")}
        Options(**numbers)  # which checks them
        found = {name: value for name, value in numbers.items() if value is not None}
        if "anchors" in found:
            found["anchors"] = tuple(map(tuple, found["anchors"]))
        if "input_size" in found:
            found["input_size"] = tuple(map(int, found["input_size"]))
        if "labels" in fields:
            found["labels"] = tuple(map(str, fields["labels"]))
        if "priors" in fields:
            found["priors"] = np.array(fields["priors"], float).reshape(-1, 4)
        chosen = (name for name, choices in _CHOICES.items() if fields.get(name) in choices)
        return found | {name: fields[name] for name in chosen}
    except (UsageError, AttributeError, KeyError, TypeError, RecursionError) as error:
        raise ValueError(str(error)) from error
