"""Standard input, output and error, made so that their failure cannot hide a command's outcome.

A write that fails raises nothing. The failure is noted and the rest is discarded, so the command
still finishes its files and exits with its own status.
"""

import errno
import io
import os
import select
import sys
import time
from typing import Any, TextIO

from hostcam.render.text import printable

# A pipe takes this much whole or not at all, so its reader is never left with half a line.
_WHOLE_WRITE_BYTES = 4096


class Outlet(io.RawIOBase):
    """The raw end of standard output or standard error."""

    def __init__(self, descriptor: int) -> None:
        self.error: OSError | None = None
        self.writing_since: float | None = None
        self._descriptor = descriptor

    def attach(self, original: TextIO | None) -> TextIO:
        """A text stream on this outlet, in the encoding of the one that it replaces."""
        self._file = open(self._descriptor, "wb", buffering=0, closefd=False)  # noqa: SIM115
        self.was_terminal = self._file.isatty()
        encoding = original.encoding if original else None
        buffer = io.BufferedWriter(self)
        return io.TextIOWrapper(buffer, encoding, "backslashreplace", line_buffering=True)

    @property
    def failure(self) -> OSError | None:
        """The error, unless it only means that the reader has left or the window was closed."""
        reader_left = isinstance(self.error, ConnectionError)
        hung_up = self.was_terminal and self.error and self.error.errno == errno.EIO
        return None if reader_left or hung_up else self.error

    def write(self, data: Any) -> int:
        if self.error:
            return len(data)
        if not self.was_terminal and len(data) > _WHOLE_WRITE_BYTES:
            piece = bytes(data[:_WHOLE_WRITE_BYTES])
            data = piece[: piece.rfind(b"\n") + 1] or piece
        self.writing_since = time.monotonic()
        try:
            while (taken := self._file.write(data)) is None:  # a pipe that was set not to block
                select.select([], [self._file], [])
            return taken
        except OSError as error:
            self.error = error
            return len(data)
        finally:
            self.writing_since = None

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def isatty(self) -> bool:
        return self._file.isatty()


output = Outlet(1)
messages = Outlet(2)


def take_over() -> None:
    # A closed stream's number would go to the next port or recording that is opened. Standard
    # output is filled with a file that cannot be written, so that a lost report is an error.
    for descriptor, mode in ((0, os.O_RDONLY), (1, os.O_RDONLY), (2, os.O_WRONLY)):
        try:
            os.fstat(descriptor)
        except OSError:
            os.open(os.devnull, mode)
    # blessed uses the streams that Python started with, so those names are set too.
    sys.stdin = sys.__stdin__ = sys.stdin or open(0, closefd=False)  # type: ignore[misc, assignment]  # noqa: SIM115
    sys.stdout = sys.__stdout__ = output.attach(sys.stdout)  # type: ignore[misc, assignment]
    sys.stderr = sys.__stderr__ = messages.attach(sys.stderr)  # type: ignore[misc, assignment]


def tell(*texts: str) -> None:
    """Messages for the user, on standard error."""
    for text in texts:
        print(*map(printable, text.split("\n")), sep="\n", file=sys.stderr, flush=True)
