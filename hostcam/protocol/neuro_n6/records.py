"""The metadata block of a board's frame: a run of type, length and value."""

import struct
from collections.abc import Iterator
from enum import IntEnum

SHORTEST_PASSPHRASE = 8  # as WPA2 has it
_HEAD = struct.Struct("<BH")
Records = list[tuple[int, bytes]]  # the type and the value of each


class Record(IntEnum):
    INFERENCE_TIME = 0x01
    BOXES = 0x02
    KEYPOINTS = 0x03
    SKELETON = 0x04
    LABEL = 0x0A
    MASK = 0x0B
    WARNING = 0x12
    LAST_LOG_LINE = 0x17
    CHALLENGE = 0x23
    ACCESS_POINT = 0x24
    IMAGE_CLASSES = 0x54
    CAMERA_CONTROLS = 0x64
    TUNABLES = 0x65
    NUMBERED_LOG = 0x71


_NAMES = {record.value: record.name.lower() for record in Record} | {
    kind: name
    for name, kinds in {
        "distance": (0x15, 0x16),
        "magnetometer": (0x1A,),
        "imu": (0x1B,),
        "address": (0x20,),
        "board_name": (0x21,),
        "thermal": (0x30,),
        "audio": range(0x50, 0x54),
        "codes": (0x60, 0x61, 0x62, 0x63, 0x66),
        "events": (0x67,),
        "thumbnails": (0x70,),
    }.items()
    for kind in kinds
}


def name(kind: int) -> str:
    return _NAMES.get(kind) or f"0x{kind:02x}"


def walk(block: bytes) -> Iterator[tuple[int, bytes]]:
    """Each record's type and value. One that overruns the block ends it."""
    position = 0
    while position + _HEAD.size <= len(block):
        kind, length = _HEAD.unpack_from(block, position)
        position += _HEAD.size + length
        if position <= len(block):
            yield kind, block[position - length : position]


def pack(kind: int, value: bytes) -> bytes:
    return _HEAD.pack(kind, len(value)) + value


def is_whole(block: bytes) -> bool:
    return sum(_HEAD.size + len(value) for _, value in walk(block)) == len(block)


def text(value: bytes) -> str:
    return value.partition(b"\0")[0].decode(errors="replace")


class Scrubber:
    """Removes the WiFi passphrase, before a block becomes part of any packet."""

    def __init__(self) -> None:
        self._passphrase = b""

    def clean(self, block: bytes) -> bytes:
        found = list(walk(block))  # an unreadable rest goes too: the passphrase could be in it
        for kind, value in found:
            passphrase = value[value[0] + 2 :] if kind == Record.ACCESS_POINT and value else b""
            if len(passphrase) >= SHORTEST_PASSPHRASE:
                self._passphrase = passphrase
        # The emptied record stays, to be counted. A log record can repeat the passphrase.
        secret, stars = self._passphrase, b"*" * len(self._passphrase)
        return b"".join(
            pack(kind, b"" if kind == Record.ACCESS_POINT else value.replace(secret, stars))
            for kind, value in found
        )
