"""Where the records of an MCAP file lie, whether it is whole, cut off at any byte, or damaged.

The mcap package reads each record. The walk is ours, since the package's own needs the closing
index, reorders messages, and believes the sizes that a file claims.

A record states its length, and so do the fields inside it. The walk believes a record only if the
two agree. Where they do not, it notes a gap and searches for the next record that it can believe.
"""

import io
import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

import zstandard
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.records import Chunk, Header, Message, Metadata
from mcap.stream_reader import breakup_chunk

from hostcam import limits
from hostcam.recording.format import MAGIC

# What the libraries raise for bytes that are not what they claim to be.
DAMAGE = (McapError, struct.error, zstandard.ZstdError, ValueError, OverflowError)

_PREFIX = struct.Struct("<BQ")  # opcode and length
_CHUNK_TIMES = struct.Struct("<QQ")
_FOOTER = struct.Struct("<BQQQI8s")
_CHUNK_INDEX = struct.Struct("<QQQ")  # start time, end time and offset
_UNCHECKED_BYTES = 12  # the index's checksum, and the magic after it
_OFFSET = struct.Struct("<Q")

# For each record that hostcam writes before the index: the bytes of its fixed fields, and then the
# width of the count that precedes each field of varying length.
_LAYOUTS: dict[int, tuple[int, tuple[int, ...]]] = {
    Opcode.HEADER: (0, (4, 4)),
    Opcode.CHUNK: (28, (4, 8)),
    Opcode.MESSAGE_INDEX: (2, (4,)),
    Opcode.METADATA: (0, (4, 4)),
    Opcode.DATA_END: (4, ()),
}
_HEAD_BYTES = 64  # reaches the last count of each of those, and is less than any chunk
# The opcode of a chunk or a metadata record, and a length under 4 GiB.
_RECORD_START = re.compile(rb"[\x06\x0c](?=....\0\0\0\0)", re.DOTALL)


class Place(NamedTuple):
    """A chunk, or a gap that may have held some. Times are Unix nanoseconds."""

    start_ns: int
    end_ns: int
    offset: int


@dataclass
class Contents:
    chunks: list[Place] = field(default_factory=list)
    metadata: list[int] = field(default_factory=list)  # offsets
    gaps: list[int] = field(default_factory=list)  # where each unreadable stretch starts
    cut_off: bool = False
    index_damaged: bool = False


def read_contents(file: BinaryIO) -> Contents:
    size = file.seek(0, io.SEEK_END)
    file.seek(max(0, size - _FOOTER.size))
    opcode, _, index, _, crc, magic = _FOOTER.unpack(file.read().rjust(_FOOTER.size, b"\0"))
    finished = opcode == Opcode.FOOTER and magic == MAGIC
    if finished and 0 < index < size and _crc(file, index, size - _UNCHECKED_BYTES) == crc:
        return _from_index(file, index, size)
    contents = _from_walk(file, size)
    contents.cut_off, contents.index_damaged = not finished, finished
    return contents


def read_library(file: BinaryIO) -> str:
    """The name of the program that wrote the file."""
    return str(Header.read(_record(file, len(MAGIC), Opcode.HEADER)).library)


def read_metadata(file: BinaryIO, offset: int) -> Metadata:
    return Metadata.read(_record(file, offset, Opcode.METADATA))  # type: ignore[no-any-return]


def read_messages(file: BinaryIO, offset: int) -> list[Message]:
    """The messages of a chunk: at least one."""
    chunk = Chunk.read(_record(file, offset, Opcode.CHUNK))
    if chunk.compression not in ("zstd", ""):
        raise ValueError("it is not compressed with zstd")
    claimed = zstandard.frame_content_size(chunk.data) if chunk.compression else 0
    if max(claimed, chunk.uncompressed_size) > limits.CHUNK_BYTES:
        raise ValueError(f"it unpacks to more than the limit of {limits.CHUNK_BYTES:,} bytes")
    records = breakup_chunk(chunk, validate_crc=True)
    messages = [record for record in records if isinstance(record, Message)]
    times = [message.log_time for message in messages]
    # The checksum does not cover the chunk's own times, by which a seek finds it.
    if not times or (min(times), max(times)) != (chunk.message_start_time, chunk.message_end_time):
        raise ValueError("its times do not fit its messages")
    return messages


def _from_index(file: BinaryIO, offset: int, size: int) -> Contents:
    """The index spares a finished file one disk seek for each chunk."""
    contents = Contents()
    while offset < size - _FOOTER.size:
        head = _head(file, offset)
        opcode, length = _PREFIX.unpack_from(head)
        if opcode == Opcode.CHUNK_INDEX:
            contents.chunks.append(Place(*_CHUNK_INDEX.unpack_from(head, _PREFIX.size)))
        elif opcode == Opcode.METADATA_INDEX:
            contents.metadata.append(_OFFSET.unpack_from(head, _PREFIX.size)[0])
        offset += _PREFIX.size + length
    return contents


def _from_walk(file: BinaryIO, size: int) -> Contents:
    contents = Contents()
    previous, offset = 0, len(MAGIC)
    while offset < size:
        head = _head(file, offset)
        opcode, length = _PREFIX.unpack_from(head)
        if not _is_believable(head):
            if size - offset < _HEAD_BYTES:
                break  # the file was cut inside this head
            contents.gaps.append(offset)
            # From inside the previous record, in case bytes are missing from that one.
            offset = previous = next(_believable_starts(file, previous + 1, size), size)
            continue
        if opcode == Opcode.DATA_END or offset + _PREFIX.size + length > size:
            break
        if opcode == Opcode.CHUNK:
            start_ns, end_ns = _CHUNK_TIMES.unpack_from(head, _PREFIX.size)
            contents.chunks.append(Place(start_ns, end_ns, offset))
        elif opcode == Opcode.METADATA:
            contents.metadata.append(offset)
        previous, offset = offset, offset + _PREFIX.size + length
    return contents


def _believable_starts(file: BinaryIO, first: int, size: int) -> Iterator[int]:
    for position in range(first, size, limits.MIB):
        file.seek(position)
        block = file.read(limits.MIB + _HEAD_BYTES)
        for found in _RECORD_START.finditer(block):
            head = block[found.start() : found.start() + _HEAD_BYTES]
            if len(head) == _HEAD_BYTES and _is_believable(head):
                yield position + found.start()


def _is_believable(head: bytes) -> bool:
    opcode, length = _PREFIX.unpack_from(head)
    if opcode not in _LAYOUTS:
        return False
    used, count_widths = _LAYOUTS[opcode]
    for width in count_widths:
        count = head[_PREFIX.size + used :][:width]
        if len(count) < width:
            return False
        used += width + int.from_bytes(count, "little")
    return bool(used == length)


def _head(file: BinaryIO, offset: int) -> bytes:
    file.seek(offset)
    return file.read(_HEAD_BYTES).ljust(_HEAD_BYTES, b"\0")


def _crc(file: BinaryIO, start: int, end: int) -> int:
    file.seek(start)
    crc = 0
    for position in range(start, end, limits.MIB):
        crc = zlib.crc32(file.read(min(limits.MIB, end - position)), crc)
    return crc


def _record(file: BinaryIO, offset: int, wanted: Opcode) -> ReadDataStream:
    if offset > file.seek(0, io.SEEK_END):
        raise ValueError("the index points past the end of the file")
    head = _head(file, offset)
    opcode, length = _PREFIX.unpack_from(head)
    if opcode != wanted or not _is_believable(head):
        raise ValueError("it cannot be read")
    if length > limits.CHUNK_BYTES:
        raise ValueError(f"it is longer than the limit of {limits.CHUNK_BYTES:,} bytes")
    file.seek(offset + _PREFIX.size)
    return ReadDataStream(io.BytesIO(file.read(length)))
