"""Console bytes into finished lines, as the sketch printed them, however the bytes were cut.

Line endings become LF, and what serial monitors add is removed. On a Neuro N6, a firmware line that
landed inside a sketch line is lifted out. Lines travel in blocks, so that a flood costs no Python
work per line.
"""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hostcam import limits
from hostcam.protocol.neuro_n6 import firmware

_COLOUR = re.compile(rb"\x1b\[[0-9;]{0,40}[mK]")
_CLOCK = rb"\d\d:\d\d:\d\d"
_STAMP = re.compile(
    rb"\n(?:%b\.\d{3} -?>"  # the Arduino IDE and PlatformIO
    rb"|\[(?:\d{4}-\d\d-\d\d[ T])?%b(?:\.\d{3,6})?\])"  # tio and minicom
    rb" ?" % (_CLOCK, _CLOCK)
)
_PREVIEW_BYTES = 1 << 16
_UNFINISHED_HEADER = re.compile(rb"out\[(?!.* zp=-?\d).*")


class Block(NamedTuple):
    text: bytes  # whole lines, each ending in LF
    may_lack_start: bool = False  # one line that began before anyone was listening
    too_long: bool = False  # stands for a line that was left out


class LineSplitter:
    def __init__(self) -> None:
        self.is_neuro_n6 = False  # as far as the blocks given so far show
        self._tail = bytearray()  # the line under way
        self._fragment = b""  # the start of a sketch line that the firmware interrupted
        self._after_cr = False
        self._skipping = False
        self._first = True

    @property
    def unfinished(self) -> bytes:
        """The start of the line under way. Cheap, however long that line has grown."""
        return self._fragment[:_PREVIEW_BYTES] + _undecorate(bytes(self._tail[:_PREVIEW_BYTES]))

    def feed(self, data: bytes, starts_line: bool) -> Iterator[Block]:
        if starts_line and not self._fragment:
            self._first = False
        # With pieces no longer than the limit, only a line that spans two can exceed it.
        for start in range(0, len(data), limits.LINE_BYTES):
            yield from self._feed_piece(data[start : start + limits.LINE_BYTES])

    def _feed_piece(self, data: bytes) -> Iterator[Block]:
        if self._after_cr:
            data = data.removeprefix(b"\n")
        self._after_cr = data.endswith(b"\r")
        if b"\r" in data:
            data = _with_lf_endings(data)
        head, newline, rest = data.partition(b"\n")
        length = len(self._fragment) + len(self._tail) + len(head)
        if length > limits.LINE_BYTES and not self._skipping:
            self._tail, self._fragment = bytearray(), b""
            self._skipping, self._first = True, False
            yield Block(b"", too_long=True)
        if self._skipping:
            data, self._skipping = rest, not newline
        end = data.rfind(b"\n") + 1
        if end:
            text = _undecorate(bytes(self._tail) + data[:end])
            self._tail.clear()
            if not self.is_neuro_n6:
                signature = firmware.SIGNATURE.search(text) if b"[" in text else None
                start = text.rfind(b"\n", 0, signature.start()) + 1 if signature else len(text)
                yield from self._as_they_are(text[:start])
                text, self.is_neuro_n6 = text[start:], bool(signature)
            yield from self._lift_firmware_lines(text)
        self._tail += data[end:]

    def _as_they_are(self, text: bytes) -> Iterator[Block]:
        if text and self._first:
            end, self._first = text.index(b"\n") + 1, False
            yield Block(text[:end], may_lack_start=True)
            text = text[end:]
        if text:
            yield Block(text)

    def _lift_firmware_lines(self, text: bytes) -> Iterator[Block]:
        position = 0
        while position < len(text):
            if not self._fragment and not self._first:
                found = b"[" in text and firmware.INTERRUPTION.search(text, position)
                plain_end = text.rfind(b"\n", 0, found.start()) + 1 if found else len(text)
                if plain_end > position:
                    yield Block(text[position:plain_end])
                    position = plain_end
                    continue
            end = text.index(b"\n", position) + 1
            yield from self._rejoin(text[position:end])
            position = end

    def _rejoin(self, line: bytes) -> Iterator[Block]:
        if found := firmware.LINE_START.search(line):
            self._fragment += line[: found.start()]
            self._first = self._first and bool(self._fragment)
            yield Block(line[found.start() :])
        elif line != b"\n" or not _UNFINISHED_HEADER.fullmatch(self._fragment):
            yield Block(self._fragment + line, self._first)
            self._fragment, self._first = b"", False


def _with_lf_endings(data: bytes) -> bytes:
    characters = np.frombuffer(data, np.uint8)
    if ((characters[:-1] == ord("\r")) & (characters[1:] != ord("\n"))).any():
        return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # The usual case. Looking for one byte is many times faster than looking for two.
    return data.replace(b"\r", b"") + b"\n" * data.endswith(b"\r")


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
