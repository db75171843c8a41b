"""Lifts the firmware's lines out of the sketch's, and rejoins those.

The firmware prints from tasks of its own, so its line can land anywhere inside one of the sketch's.
Nothing is lifted until the console has shown that it is a Neuro N6's.
"""

import re
from collections.abc import Iterator

from hostcam import limits
from hostcam.protocol.neuro_n6 import firmware

_UNFINISHED_HEADER = re.compile(rb"out\[(?!.* zp=-?\d).*")


class Interruptions:
    def __init__(self) -> None:
        self.is_neuro_n6 = False  # as far as the lines given out so far show
        self.fragment = bytearray()  # the start of a sketch line that was interrupted
        self._lacks_start = False

    def lift(self, text: bytes, may_lack_start: bool) -> Iterator[tuple[bytes, bool]]:
        """Takes whole lines. Gives them in pieces, each with whether it may lack its start."""
        if not self.is_neuro_n6:
            signature = firmware.SIGNATURE.search(text) if b"[" in text else None
            start = text.rfind(b"\n", 0, signature.start()) + 1 if signature else len(text)
            if start:
                yield text[:start], may_lack_start
            if signature is None:
                return
            text, self.is_neuro_n6 = text[start:], True
        self._lacks_start |= may_lack_start
        position = 0
        while position < len(text):
            end = position if self.fragment or self._lacks_start else _untouched(text, position)
            if end > position:
                yield text[position:end], False
            else:
                end = text.index(b"\n", position) + 1
                yield from self._rejoin(text[position:end])
            position = end

    def _rejoin(self, line: bytes) -> Iterator[tuple[bytes, bool]]:
        found = firmware.LINE_START.search(line)
        if found and len(self.fragment) < limits.LINE_BYTES:
            self.fragment += line[: found.start()]
            self._lacks_start = self._lacks_start and bool(self.fragment)
            yield line[found.start() :], False
        elif line != b"\n" or not _UNFINISHED_HEADER.fullmatch(self.fragment):
            yield bytes(self.fragment) + line, self._lacks_start
            self.fragment, self._lacks_start = bytearray(), False


def _untouched(text: bytes, start: int) -> int:
    """Where the lines end that no firmware line has landed in."""
    found = firmware.INTERRUPTION.search(text, start) if b"[" in text else None
    return text.rfind(b"\n", 0, found.start()) + 1 if found else len(text)
