"""The export formats, by the ending of the name that asks for each."""

import os
from collections.abc import Callable
from pathlib import Path

from hostcam.errors import UsageError
from hostcam.export.arrays import write_npz
from hostcam.export.pictures import write_folder, write_mkv
from hostcam.export.table import write_csv
from hostcam.export.text import write_console, write_events
from hostcam.session.session import Session

FOLDER = "/"
PICTURE_FORMATS = {".mkv": write_mkv, FOLDER: write_folder}
FORMATS: dict[str, Callable[[Session, Path], None]] = {
    ".txt": write_console,
    ".jsonl": write_events,
    ".csv": write_csv,
    ".npz": lambda session, path: write_npz(session.in_bulk(), path),
    **PICTURE_FORMATS,
}


def format_of(name: str) -> str:
    if name.endswith(("/", os.sep)) or os.path.isdir(name):
        return FOLDER
    if (ending := Path(name).suffix.lower()) not in FORMATS:
        endings = ", ".join(known for known in FORMATS if known != FOLDER)
        raise UsageError(
            f"The ending of {name} names no format.",
            f"Use {endings}, or end a folder's name with a slash.",
        )
    return ending
