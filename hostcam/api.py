"""The Python API. docs/python.md is its manual."""

import os
from pathlib import Path
from typing import Any

from hostcam.errors import HostcamError
from hostcam.events import (
    Described,
    Event,
    Finding,
    Frame,
    Log,
    Pass,
    Result,
    Series,
    Summary,
    Values,
)
from hostcam.packets import Link
from hostcam.predictions import Detection, Prediction
from hostcam.recording.file_names import recording_path
from hostcam.session.capture import Capture
from hostcam.session.session import Session
from hostcam.session.settings import Settings
from hostcam.session.wiring import sources
from hostcam.sources.serial_port import DEFAULT_BAUD
from hostcam.tensors.spec import Tensor, TensorSpec

__all__ = [
    "Described",
    "Detection",
    "Event",
    "Finding",
    "Frame",
    "HostcamError",
    "Link",
    "Log",
    "Pass",
    "Prediction",
    "Result",
    "Series",
    "Session",
    "Summary",
    "Tensor",
    "TensorSpec",
    "Values",
    "open",
]

_Name = str | os.PathLike[str]


def open(
    source: _Name | None = None,
    *,
    video: _Name = "auto",
    log: _Name | None = None,
    baud: int = DEFAULT_BAUD,
    **settings: Any,
) -> Session:
    """Opens a board, a saved log or a recording. Use the result as a context manager.

    Every argument is as on the command line. `settings` are the options for reading tensors, such
    as `dtype="uint8"` or `labels="coco.txt"`.
    """
    pipeline = Settings(**settings).pipeline()
    path: Path | None = recording_path(os.fspath(log)) if log else None
    name = None if source is None else os.fspath(source)
    session = Session(Capture(sources(name, os.fspath(video), baud)), pipeline)
    try:
        if path:
            session.start_recording(path)
    except BaseException:
        session.close()
        raise
    return session
