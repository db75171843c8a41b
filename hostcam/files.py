"""Reading the user's files within bounds, and writing new ones without harm to any other."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from hostcam import limits
from hostcam.errors import HostcamError, LimitError, UsageError


def read_bounded(path: Path, limit: int = limits.TEXT_FILE_BYTES) -> bytes:
    with open(path, "rb") as file:
        # The size refuses a large file unread. A pipe has none, and is read up to the limit.
        if os.fstat(file.fileno()).st_size > limit or len(data := file.read(limit + 1)) > limit:
            raise LimitError(f"{path} is larger than the limit of {limit:,} bytes.")
    return data


def create_private(path: Path) -> BinaryIO:
    """A new file that only its owner can read: sketches print WiFi passwords on the console."""
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))


def dated_path(folder: Path, ending: str) -> Path:
    stem = time.strftime("hostcam-%Y%m%d-%H%M%S")
    path, number = folder / f"{stem}{ending}", 1
    while path.exists():
        number += 1
        path = folder / f"{stem}-{number}{ending}"
    return path


def refuse_to_overwrite(path: Path, force: bool, *inputs: str) -> None:
    if path.exists() and any(os.path.exists(name) and path.samefile(name) for name in inputs):
        raise UsageError(f"{path} is being read, so it cannot be written too.")
    taken = any(path.iterdir()) if path.is_dir() else os.path.lexists(path)
    if taken and not force:
        raise HostcamError(f"{path} already exists.", "Choose another name, or add --force.")
    with not_in_use(path):
        pass


def mark_in_use(file: BinaryIO, path: Path) -> None:
    """Keeps another hostcam from replacing a new recording, until the file is closed."""
    _lock(file, path)
    # It may have done so in the instant before the lock.
    if not (path.exists() and os.path.samestat(path.stat(), os.fstat(file.fileno()))):
        raise _in_use(path)


@contextlib.contextmanager
def not_in_use(path: Path) -> Iterator[None]:
    """For replacing a file. Windows needs no lock, since it does not remove an open file."""
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32" and path.is_file():
            _lock(stack.enter_context(path.open("rb")), path)
        yield


def _lock(file: BinaryIO, path: Path) -> None:
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise _in_use(path) from None
        except OSError:
            pass  # a network drive may have no locks, and can still take a recording


def _in_use(path: Path) -> HostcamError:
    return HostcamError(
        f"{path} is in use: another hostcam is still recording to it.",
        "Stop that one first, or choose another name.",
    )
