"""The options about tensors, with the files that they name read and checked."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hostcam.decoding import custom
from hostcam.decoding.families import FAMILIES
from hostcam.decoding.label_files import parse_labels
from hostcam.decoding.options import DecodeOptions
from hostcam.errors import HostcamError, LimitError, UsageError
from hostcam.files import read_bounded
from hostcam.models.formats import read_model
from hostcam.models.model_file import ModelFile
from hostcam.models.notes import Notes
from hostcam.models.pictures import as_picture
from hostcam.options import Options
from hostcam.protocol.console.description import Hints
from hostcam.tensors import spec_json
from hostcam.tensors.arrays import read_npy
from hostcam.tensors.sima.dump import is_sima, read_plan
from hostcam.tensors.spec import STORAGE, Array, TensorSpec

_AUTO_FAMILY = "auto"  # the default, unless a recording has kept another


@dataclass(frozen=True)
class Settings:
    options: Options
    hints: Hints  # for the console's parser
    decoding: DecodeOptions
    model: ModelFile | None
    spec_document: Any  # the JSON of --spec, which also tells how a raw dump is laid out
    from_recording: dict[str, Any] = field(default_factory=dict)  # the options that it supplied


def load_settings(options: Options) -> Settings:
    if options.dtype not in (None, *STORAGE):
        raise UsageError(f"{options.dtype} is not a type.", f"Choose from {', '.join(STORAGE)}.")
    if options.family not in (None, _AUTO_FAMILY, *FAMILIES):
        known = ", ".join(sorted(FAMILIES))
        raise UsageError(f"{options.family} is not a family.", f"Choose from {known}.")
    document = _read_json(options.spec) if options.spec else None
    tensors = _described_tensors(document, options.spec) if options.spec else ()
    model = read_model(options.model, options.input_size) if options.model else None
    notes, picture = (model.notes, as_picture(model)) if model else (Notes(), None)
    anchors = () if options.anchors is None else options.anchors
    labels = _read_labels(options.labels) if options.labels else ()
    decoding = DecodeOptions(
        family=None if options.family == _AUTO_FAMILY else options.family,
        labels=labels or notes.labels,
        conf=options.conf,
        iou=options.iou,
        anchors=tuple((width, height) for width, height in anchors),
        priors=_read_priors(options.priors) if options.priors else None,
        input_size=options.input_size or (picture and (picture.width, picture.height)),
        task=notes.task,
        decoder=custom.load(options.decoder) if options.decoder else None,
    )
    hints = Hints(options.dtype, tensors, model.quantised_outputs if model else ())
    return Settings(options, hints, decoding, model, document)


def _read_labels(path: Path) -> tuple[str, ...]:
    data = read_bounded(path)
    try:
        return parse_labels(data.decode(json.detect_encoding(data)))
    except UnicodeError as error:
        raise HostcamError(
            f"{path} is not UTF-8 or UTF-16 text, so its names would be garbled.",
            "Save it again as UTF-8.",
        ) from error
    except ValueError as error:
        raise HostcamError(
            f"{path} is no list of labels: {error}.",
            "Give one name a line, or a YAML, JSON, CSV, .pbtxt, Python or C file that lists them.",
        ) from error


def _read_priors(path: Path) -> Array:
    priors = read_npy(path)
    hint = "--priors takes rows of centre x, centre y, width and height, as fractions of the input."
    if priors.shape[-1:] != (4,) or not priors.size:
        raise HostcamError(f"{path} has the shape {priors.shape}, not N x 4.", hint)
    priors = priors.reshape(-1, 4)
    centres, sizes = priors[:, :2], priors[:, 2:]
    # A centre may lie a little outside the input. One in pixels lies far outside.
    if not ((centres > -0.5) & (centres < 1.5) & (sizes > 0) & np.isfinite(sizes)).all():
        raise HostcamError(f"{path} holds centres outside the input, or sizes of 0 or less.", hint)
    return priors


def _described_tensors(document: Any, path: Path) -> tuple[TensorSpec, ...]:
    if is_sima(document):
        return tuple(read_plan(document).specs)
    try:
        if not isinstance(document, dict) or not isinstance(document.get("tensors"), list):
            raise ValueError('it has no list named "tensors"')
        return tuple(map(spec_json.from_json, document["tensors"]))
    except ValueError as error:
        raise HostcamError(
            f"{path} does not describe tensors: {error}.",
            "--spec takes the output of `hostcam describe --json`, or a SiMa JSON.",
        ) from error


def _read_json(path: Path) -> Any:
    try:
        return json.loads(read_bounded(path))
    except RecursionError:
        raise LimitError(f"{path} is nested too deeply to be a description.") from None
    except ValueError as error:
        raise HostcamError(f"{path} is not JSON: {error}.") from error
