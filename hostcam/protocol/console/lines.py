"""Console bytes into finished lines, however the bytes were cut.

Line endings become LF, and what serial monitors add is removed. Many lines are handled at once, so
that a flood costs no Python work per line.
"""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hostcam import limits
from hostcam.packets import Console

_COLOUR = re.compile(rb"\x1b\[[0-9;]{0,40}[mK]")
_CLOCK = rb"\d\d:\d\d:\d\d"
_STAMP = re.compile(
    rb"\n(?:%b\.\d{3} -?>"  # the Arduino IDE and PlatformIO
    rb"|\[(?:\d{4}-\d\d-\d\d[ T])?%b(?:\.\d{3,6})?\])"  # tio and minicom
    rb" ?" % (_CLOCK, _CLOCK)
)
_ESP_IDF_PREFIX = re.compile(r"[EWIDV] \([\d:.]{1,20}\) (?P<tag>[^:]{1,40}): (?=.)")
PREVIEW_BYTES = 1 << 16  # of an unfinished line: more than any screen or description needs


class Piece(NamedTuple):
    text: bytes  # whole lines, each ending in LF
    may_lack_start: bool = False  # one line that began before anyone was listening
    too_long: bool = False  # stands for a line that was left out


class LineSplitter:
    def __init__(self, piece_bytes: int) -> None:
        # With pieces no longer than the limit, only a line that spans two can exceed it.
        self._piece_bytes = min(piece_bytes, limits.LINE_BYTES)
        self._tail = bytearray()  # the line under way
        self._after_cr = False
        self._skipping = False
        self._first = True

    @property
    def unfinished(self) -> bytes:
        """The start of the line under way. Cheap, however long that line has grown."""
        return _undecorate(bytes(self._tail[:PREVIEW_BYTES]))

    @property
    def is_in_a_line(self) -> bool:
        return bool(self._tail)

    def feed(self, packet: Console) -> Iterator[Piece]:
        if packet.starts_line:
            self._first = False
        for start in range(0, len(packet.data), self._piece_bytes):
            yield from self._feed_piece(packet.data[start : start + self._piece_bytes])

    def _feed_piece(self, data: bytes) -> Iterator[Piece]:
        if self._after_cr:
            data = data.removeprefix(b"\n")
        self._after_cr = data.endswith(b"\r")
        if b"\r" in data:
            data = _with_lf_endings(data)
        head, newline, rest = data.partition(b"\n")
        if len(self._tail) + len(head) > limits.LINE_BYTES and not self._skipping:
            self._tail.clear()
            self._skipping, self._first = True, False
            yield Piece(b"", too_long=True)
        if self._skipping:
            data, self._skipping = rest, not newline
        end = data.rfind(b"\n") + 1
        if end:
            text = _undecorate(bytes(self._tail) + data[:end])
            self._tail.clear()
            if self._first:
                first_line, _, text = text.partition(b"\n")
                self._first = False
                yield Piece(first_line + b"\n", may_lack_start=True)
            if text:
                yield Piece(text)
        self._tail += data[end:]


def decoded(line: bytes | bytearray) -> str:
    return line.decode(errors="replace").rstrip()


def split_tag(line: str) -> tuple[str | None, str]:
    """The tag in ESP-IDF's prefix, if the line has one, and the message itself."""
    prefix = _ESP_IDF_PREFIX.match(line) if line[1:3] == " (" else None
    return (prefix["tag"], line[prefix.end() :]) if prefix else (None, line)


def _with_lf_endings(data: bytes) -> bytes:
    characters = np.frombuffer(data, np.uint8)
    if ((characters[:-1] == ord("\r")) & (characters[1:] != ord("\n"))).any():
        return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # The usual case. Looking for one byte is many times faster than looking for two.
    stripped = data.replace(b"\r", b"")
    return stripped + b"\n" if data.endswith(b"\r") else stripped


def _undecorate(text: bytes) -> bytes:
    if b"\xef" in text:
        text = (b"\n" + text).replace(b"\n" + codecs.BOM_UTF8, b"\n")[1:]
    if b"\xa0" in text:
        text = text.replace("\N{NO-BREAK SPACE}".encode(), b" ")  # copied from a web page
    if b"\x1b" in text:
        text = _COLOUR.sub(b"", text)
    if b":" in text:
        text = _STAMP.sub(b"\n", b"\n" + text)[1:]
    return text
