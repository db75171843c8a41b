"""Which exporter a name asks for, and writing so that a failure leaves nothing behind."""

import contextlib
import importlib
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol

from hostcam import signals
from hostcam.errors import HostcamError, UsageError
from hostcam.events import Event
from hostcam.packets import Console
from hostcam.recording import locks

Items = Iterable[Console | Event]


class Exporter(Protocol):
    def __call__(self, items: Items, path: Path, /) -> None: ...


FOLDER = "/"
PICTURE_FORMATS = (".mkv", FOLDER)
# Modules load on demand, so that a text export does not wait for OpenCV.
_EXPORTERS = {
    ".txt": "text.write_console",
    ".jsonl": "text.write_events",
    ".csv": "table.write_csv",
    ".npz": "arrays.write_npz",
    ".mkv": "pictures.write_mkv",
    FOLDER: "pictures.write_folder",
}


def format_of(name: str) -> str:
    ending = (
        FOLDER if name.endswith(("/", os.sep)) or os.path.isdir(name) else Path(name).suffix.lower()
    )
    if ending not in _EXPORTERS:
        raise UsageError(
            f"The ending of {name} names no format.",
            "Use .txt, .jsonl, .csv, .npz, .mkv, or end a folder's name with a slash.",
        )
    return ending


def export(items: Items, path: Path, ending: str) -> None:
    module, function = _EXPORTERS[ending].split(".")
    exporter: Exporter = getattr(importlib.import_module(f"hostcam.export.{module}"), function)
    with staged(path) as draft:
        exporter(items, draft)


@contextlib.contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A place to write, whose content moves to `path` only if nothing is raised."""
    beside = path if path.is_dir() else path.absolute().parent
    folder = beside / f".hostcam-{os.urandom(6).hex()}"
    try:
        folder.mkdir(0o700)
        draft = folder / f"draft{path.suffix}"
        yield draft
        with signals.uninterrupted():
            _publish(draft, path)
    except OSError as error:
        if error.filename and not Path(error.filename).absolute().is_relative_to(folder.absolute()):
            raise  # another file's fault, such as the one being read
        raise HostcamError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with signals.uninterrupted():
            shutil.rmtree(folder, ignore_errors=True)


def _publish(draft: Path, path: Path) -> None:
    if draft.is_dir() and path.is_dir():
        for earlier in path.glob("[0-9]" * 8 + "_*s.jpg"):  # only an export's own
            earlier.unlink()
        for file in draft.iterdir():
            file.replace(path / file.name)
    else:
        locks.refuse_if_in_use(path)
        draft.replace(path)
