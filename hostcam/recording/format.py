"""How packets lie in an MCAP file. docs/recordings.md is the specification."""

import zlib

from hostcam.packets import Checkpoint, End, Link, Loss, Notice

VERSION = 1
LIBRARY = "hostcam"
MAGIC = b"\x89MCAP0\r\n"
CHUNK_MARK = b"\x04\0\0\0zstd"  # in the head of every chunk, so it shows a file whose start is lost

# Metadata records.
SESSION = "hostcam"
TENSORS = "hostcam.tensors"
OPTIONS = "hostcam.options"
BEFORE_THE_SESSION = -1.0  # the time on a note of what was known when the recording began

# Topics, and then their order, which gives the channel ids.
CONSOLE = "/console"
CAMERA = "/camera"
RECORDS = "/records"
LINK = "/link"
NOTICE = "/notice"
LOSS = "/loss"
END = "/end"
CHECKPOINT = "/checkpoint"
TOPICS = (CAMERA, CONSOLE, RECORDS, LINK, NOTICE, LOSS, END, CHECKPOINT)
JSON_PACKETS = {LINK: Link, NOTICE: Notice, LOSS: Loss, END: End, CHECKPOINT: Checkpoint}

# Flags, in a message's `sequence`.
WITH_PICTURE = 1  # of records: the next message is the picture that they rode on
STARTS_LINE = 1  # of console bytes: those before them ended a line


def to_ns(t: float, start_ns: int) -> int:
    return start_ns + round(t * 1e6) * 1000


def from_ns(ns: int, start_ns: int) -> float:
    return round((ns - start_ns) / 1e9, 6)


def crc(text: str) -> str:
    """MCAP gives a metadata record no checksum of its own."""
    return str(zlib.crc32(text.encode()))
