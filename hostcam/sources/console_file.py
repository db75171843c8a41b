"""A saved console log, or a pipe that carries one."""

import codecs
import json
import os
import re
import select
import sys
import threading
from collections.abc import Callable, Iterator
from io import FileIO
from itertools import chain

from hostcam.packets import Clock, Console, Link, Packet
from hostcam.protocol.neuro_n6.misplaced_stream import StreamGuard
from hostcam.sources.base import Source

_BLOCK_BYTES = 1 << 18  # large enough for NumPy's calls to cost little
_WAIT_S = 0.1  # how soon a stop is noticed on an idle pipe
_WIDE_TEXT = re.compile(rb"\A(?:\xff\xfe|\xfe\xff).{0,256}?(?:[\n-~]\0){8}", re.DOTALL)


class ConsoleFile(Source):
    can_wait = True

    def __init__(self, path: str, check_start: Callable[[str, bytes], None]) -> None:
        self.name = "standard input" if path == "-" else path
        self._path, self._check_start = path, check_start

    def connect(self) -> None:
        # Standard input is copied, since the dashboard takes its place for the keyboard. A FIFO
        # is opened without waiting for its writer.
        flags = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
        self._file = FileIO(os.dup(0) if self._path == "-" else os.open(self._path, flags))
        self.is_live = not self._file.seekable() or self._file.isatty()
        self._size = os.fstat(self._file.fileno()).st_size

    def packets(self, clock: Clock, stop: threading.Event) -> Iterator[Packet]:
        # A file does not say when its lines arrived; a pipe's arrive now.
        now = clock.now if self.is_live else lambda: 0.0
        yield Link(now(), "console", "up", self.name)
        guard = StreamGuard(self.name)
        with self._file:
            for number, block in enumerate(as_utf8(self._blocks(stop))):
                if number == 0:
                    self._check_start(self.name, block)
                guard.check(block)
                yield Console(now(), block)
        if not stop.is_set():
            yield Link(now(), "console", "down", self.name, "end of the file")

    def _blocks(self, stop: threading.Event) -> Iterator[bytes]:
        while not stop.is_set():
            if sys.platform == "win32" or select.select([self._file], [], [], _WAIT_S)[0]:
                block = self._file.read(_BLOCK_BYTES)
                if not self.is_live:
                    self.progress = self._file.tell() / max(self._size, 1) if block else 1.0
                if not block:
                    return
                yield block


def as_utf8(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """PowerShell saves logs as UTF-16. Anything else passes byte for byte."""
    first = next(blocks, b"")
    blocks = chain([first], blocks)
    # The junk that a board sends at reset can pass for a byte-order mark, but not for a wide line.
    if not _WIDE_TEXT.search(first):
        return blocks
    text = codecs.iterdecode(blocks, json.detect_encoding(first), "replace")
    return (piece.encode() for piece in text)
