"""Keeps one hostcam from replacing a recording that another is still writing.

The writer holds a lock on its file. Windows needs none, since it does not remove an open file.
"""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from hostcam.errors import HostcamError


def hold(file: BinaryIO, path: Path) -> None:
    """Marks a new recording as being written, until the file is closed."""
    _lock(file, path)
    # Another hostcam with --force may have replaced the file in the instant before the lock.
    if not (path.exists() and os.path.samestat(path.stat(), os.fstat(file.fileno()))):
        raise _in_use(path)


def refuse_if_in_use(path: Path) -> None:
    with _locked(path):
        pass


def remove_unless_in_use(path: Path) -> None:
    with _locked(path):
        path.unlink(missing_ok=True)


@contextlib.contextmanager
def _locked(path: Path) -> Iterator[None]:
    if sys.platform == "win32" or not path.is_file():
        yield
        return
    with path.open("rb") as file:
        _lock(file, path)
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
