"""Tells the board's video stream from a console, since a console is stored byte for byte.

The stream carries the WiFi passphrase in clear. It is known by a frame's header or, if the reader
joined after that, by the start of the passphrase's own record. Both come before the passphrase.
"""

import re

from hostcam.errors import HostcamError
from hostcam.protocol.neuro_n6.frames import MAGIC
from hostcam.protocol.neuro_n6.records import SHORTEST_PASSPHRASE, Record

# The frame's number, and then a length whose top byte is 0, as no text has.
_FRAME_START = re.compile(MAGIC + rb".{6}[\0-\x20]\0", re.DOTALL)
# The record's type and length, and the length of a network name of 1 to 32 bytes.
_ACCESS_POINT = re.compile(
    re.escape(bytes([Record.ACCESS_POINT])) + rb"(?=([\x0b-\x62])\0([\x01-\x20]))"
)
_OVERLAP_BYTES = 40  # reaches from a record's start to the length of its passphrase


class StreamGuard:
    def __init__(self, name: str) -> None:
        self._name = name
        self._tail = b""

    def check(self, data: bytes) -> None:
        """Takes a console's bytes in order, before anything else has seen them."""
        if b"\0" in data or b"\0" in self._tail:
            recent = self._tail + data
            if _FRAME_START.search(recent) or _has_access_point(recent):
                raise self._refusal()
        self._tail = (self._tail + data[-_OVERLAP_BYTES:])[-_OVERLAP_BYTES:]

    def _refusal(self) -> HostcamError:
        address = re.match(r"socket://([^?/]+)", self._name)
        return HostcamError(
            f"{self._name} is a Neuro N6's video stream, not a console. None of it was kept, "
            "since it can hold the WiFi passphrase.",
            f"Use `hostcam monitor --video tcp://{address[1] if address else 'HOST:PORT'}`.",
        )


def _has_access_point(data: bytes) -> bool:
    for found in _ACCESS_POINT.finditer(data):
        record_length, name_length = found[1][0], found[2][0]
        passphrase_length = record_length - name_length - 2
        stated = data[found.end(2) + name_length :][:1]
        if passphrase_length >= SHORTEST_PASSPHRASE and stated == bytes([passphrase_length]):
            return True
    return False
