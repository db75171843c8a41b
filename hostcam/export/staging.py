"""Writing so that a failure or a signal leaves nothing behind."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from hostcam import files, signals
from hostcam.errors import HostcamError


@contextlib.contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A place to write, whose content moves to `path` only if nothing is raised."""
    beside = path if path.is_dir() else path.absolute().parent
    folder = beside / f".hostcam-{os.urandom(6).hex()}"
    try:
        folder.mkdir(0o700)
        draft = folder / f"draft{path.suffix}"
        yield draft
        with signals.uninterrupted(), files.not_in_use(path):
            _publish(draft, path)
    except OSError as error:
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
        draft.replace(path)
