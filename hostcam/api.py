"""The Python API. docs/python.md is its manual."""

import operator
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hostcam.checks.compare.verdict import Comparison
from hostcam.errors import HostcamError, UsageError, naming_os_errors, naming_wrong_arguments
from hostcam.events import (
    Controls,
    DamagedPass,
    Described,
    Event,
    Finding,
    Frame,
    Layers,
    Link,
    Log,
    Notice,
    Pass,
    Result,
    Series,
    Skipped,
    Statistics,
    Summary,
    Values,
)
from hostcam.options import DEFAULT_BAUD, Colours, Options, Padding, Ranges, check_compared_with
from hostcam.predictions import Detection, Prediction, Score
from hostcam.session.opening import open_session
from hostcam.session.session import Session
from hostcam.tensors.spec import Tensor, TensorSpec

__all__ = [
    "Comparison",
    "Controls",
    "DamagedPass",
    "Described",
    "Detection",
    "Event",
    "Finding",
    "Frame",
    "HostcamError",
    "Layers",
    "Link",
    "Log",
    "Notice",
    "Pass",
    "Prediction",
    "Result",
    "Score",
    "Series",
    "Session",
    "Skipped",
    "Statistics",
    "Summary",
    "Tensor",
    "TensorSpec",
    "Values",
    "compare",
    "open",
]

_Name = str | os.PathLike[str]


def open(
    source: _Name | None = None,
    *,
    video: _Name = "auto",
    size: tuple[int, int] | None = None,
    fps: float | None = None,
    baud: int = DEFAULT_BAUD,
    log: _Name | None = None,
    force: bool = False,
    since: float | None = None,
    until: float | None = None,
    dtype: str | None = None,
    spec: _Name | None = None,
    model: _Name | None = None,
    padding: Padding | None = None,
    family: str | None = None,
    labels: _Name | None = None,
    conf: float | None = None,
    iou: float | None = None,
    anchors: tuple[tuple[float, float], ...] | None = None,
    priors: _Name | None = None,
    input_size: tuple[int, int] | None = None,
    decoder: _Name | None = None,
    arrays: Sequence[str] | None = None,
    image: _Name | None = None,
    input_range: Ranges | None = None,
    colours: Colours | None = None,
) -> Session:
    """Opens a board, a log, a recording, a NumPy file, a raw dump or a model file.

    Use the result as a context manager, and iterate over it. Every argument is as on the command
    line, where `since` and `until` are --from and --to.
    """
    with naming_wrong_arguments("open"):
        options = Options(
            video=os.fsdecode(video),
            size=size,
            fps=fps,
            baud=baud,
            log=os.fsdecode(log) if log else None,
            force=force,
            since=since,
            until=until,
            dtype=dtype,
            spec=_path(spec),
            model=_path(model),
            padding=padding,
            family=family,
            labels=_path(labels),
            conf=conf,
            iou=iou,
            anchors=anchors,
            priors=_path(priors),
            input_size=input_size,
            decoder=_path(decoder),
            arrays=tuple(arrays) if arrays else None,
            image=_path(image),
            input_range=input_range,
            colours=colours,
        )
        return open_session(None if source is None else os.fsdecode(source), options)


def compare(
    source: _Name | None = None,
    *,
    model: _Name | None = None,
    reference: _Name | None = None,
    passes: int = 8,
    timeout: float = 30,
    **options: Any,
) -> Comparison:
    """Does what `hostcam compare` does. Any further arguments are those of `open`."""
    from hostcam.checks.compare.comparer import Comparer

    check_compared_with(model, reference)
    with naming_wrong_arguments("compare"):
        if not (operator.index(passes) > 0 and timeout > 0):
            raise UsageError("compare takes a number of passes and a timeout above 0.")
        saved = _path(reference)
        session = open(source, model=model, **options)
    with session, naming_os_errors():
        comparer = Comparer(session, saved)
        usable = comparer.gather(passes, timeout, tell=lambda text: None)
    return comparer.compare(usable)


def _path(name: _Name | None) -> Path | None:
    return Path(name) if name else None
