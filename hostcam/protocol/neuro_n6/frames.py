"""The board's video stream into packets: `DNV0`, four u32, the records, then the JPEG.

There is no checksum, and the magic can occur inside a picture. So a frame is believed only once it
has arrived whole and swallows no other. If not, the search goes on just after its magic, which
finds every frame behind a cut one. Nothing of a bad frame's picture is kept: it could hold the
next frame's records, passphrase and all.
"""

import struct
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from hostcam import limits
from hostcam.packets import Loss, Video
from hostcam.protocol import jpeg
from hostcam.protocol.neuro_n6 import records

MAGIC = b"DNV0"
_HEADER = struct.Struct("<4s4I")  # magic, id, length of the records and of the JPEG, flags
_SMALLEST_JPEG = 200  # as the vendor's own viewer has it
_SEARCHED_RECORD_BYTES = 4096  # the passphrase rides in a short frame of its own
_MOST_INNER_MAGICS = 256  # keeps the work linear on a stream made of nothing else


class _Span(NamedTuple):
    start: int
    picture: int
    end: int


def pack_frame(number: int, block: bytes, payload: bytes, flags: int = 0) -> bytes:
    return _HEADER.pack(MAGIC, number, len(block), len(payload), flags) + block + payload


class FrameParser:
    def __init__(self, scrubber: records.Scrubber) -> None:
        self._scrubber = scrubber
        self._buffer = bytearray()
        self._in_step = True  # the buffer starts where a frame should
        self._joined = False  # until the first good frame, junk is just the frame under way
        self._settled = True

    def feed(self, t: float, data: bytes | memoryview) -> list[Video | Loss]:
        self._buffer += data
        self._settled = False
        return list(self._drain(t, overdue=0))

    def settle(self, t: float) -> list[Video | Loss]:
        """No frame has come for a while. One that waits with a whole one behind it was cut."""
        if self._settled:
            return []
        self._settled = True
        spans = filter(None, map(self._span, self._magics(0, len(self._buffer))))
        whole = [span.start for span in spans if self._judge(span, patient=False)]
        return list(self._drain(t, overdue=whole[-1] + 1)) if whole else []

    def close(self, t: float, cut_off: bool) -> list[Video | Loss]:
        packets = self.settle(t)
        was_arriving = self._buffer.startswith(MAGIC) and (self._joined or self._in_step)
        return [*packets, Loss(t, "bad_frames")] if cut_off and was_arriving else packets

    def _drain(self, t: float, overdue: int) -> Iterator[Video | Loss]:
        """Takes frames from the buffer. Those that start before `overdue` get no more time."""
        buffer, position = self._buffer, 0
        while True:
            start = buffer.find(MAGIC, position)
            if start < 0:
                start = max(position, len(buffer) - len(MAGIC) + 1)
            if start > position:
                if self._in_step and self._joined:
                    yield Loss(t, "bad_frames")
                self._in_step = False
            if len(buffer) - start < _HEADER.size:
                break
            span = self._span(start)
            whole = self._judge(span, patient=start >= overdue) if span else False
            if whole is None and start >= overdue:
                break
            if span and whole:
                yield Video(t, self._picture(span), self._records(span))
                position, self._in_step, self._joined = span.end, True, True
            else:
                yield from self._reject(t, span)
                position, self._in_step = start + len(MAGIC), False
        del buffer[:start]

    def _reject(self, t: float, span: _Span | None) -> Iterator[Video | Loss]:
        has_picture = span is not None and self._buffer.startswith(jpeg.START, span.picture)
        if not (self._in_step or has_picture or (span and self._joined)):
            return  # a magic inside a frame whose start was missed
        yield Loss(t, "bad_frames")
        # Log lines must outlive the picture that they rode on.
        if span and span.picture < span.end and span.picture <= len(self._buffer):
            is_cut = self._buffer.find(MAGIC, span.start + 1, span.picture + 3) >= 0
            block = b"" if is_cut else self._bytes(span.start + _HEADER.size, span.picture)
            if block and records.is_whole(block):
                yield Video(t, b"", self._scrubber.clean(block))

    def _span(self, start: int) -> _Span | None:
        """Where the frame at `start` claims to lie, unless its header is false or unfinished."""
        if len(self._buffer) - start < _HEADER.size:
            return None
        _, _, block, picture, _ = _HEADER.unpack_from(self._buffer, start)
        if block > limits.RECORDS_BYTES or picture > limits.JPEG_BYTES or not (block or picture):
            return None
        return _Span(start, start + _HEADER.size + block, start + _HEADER.size + block + picture)

    def _judge(self, span: _Span, patient: bool) -> bool | None:
        """Whether a frame is whole, or None until enough has arrived to tell."""
        buffer = self._buffer
        if span.picture == span.end:
            return self._judge_by_headers(span, patient) if len(buffer) >= span.end else None
        if not jpeg.START.startswith(buffer[span.picture : span.picture + 2]):
            return False
        if len(buffer) < span.end:
            return None
        if span.end - span.picture < _SMALLEST_JPEG:
            return False
        if not buffer.endswith(jpeg.END, 0, span.end):
            # What seems to be padding can be the frames that came after a cut.
            return self._judge_by_headers(span, patient) and bool(self._picture(span))
        inner = list(islice(self._magics(span.start + 1, span.end), _MOST_INNER_MAGICS))
        are_few = len(inner) < _MOST_INNER_MAGICS
        return are_few and not any(self._is_swallowed(start, span) for start in inner)

    def _judge_by_headers(self, span: _Span, patient: bool) -> bool | None:
        """With no end marker to check, a cut shows only as another header inside the frame."""
        buffer, reach = self._buffer, span.end + len(MAGIC) - 1
        for start in self._magics(span.start + 1, reach):
            if self._span(start):
                return False
            if patient and len(buffer) - start < _HEADER.size:
                return None
        tails = (buffer[start:reach] for start in range(span.end - 3, span.end))
        may_start_magic = any(len(tail) < len(MAGIC) and MAGIC.startswith(tail) for tail in tails)
        return None if patient and may_start_magic else True

    def _is_swallowed(self, start: int, outer: _Span) -> bool:
        """Whether a magic inside a frame starts a real one, rather than being picture data."""
        inner = self._span(start) if start + _HEADER.size <= outer.end else None
        if inner is None:
            return False
        if inner.end == outer.end or self._buffer.startswith(MAGIC, inner.end, outer.end):
            return True
        end = min(inner.picture, outer.end, start + _SEARCHED_RECORD_BYTES)
        block = self._bytes(start + _HEADER.size, end)
        return any(kind == records.Record.ACCESS_POINT for kind, _ in records.walk(block))

    def _magics(self, start: int, end: int) -> Iterator[int]:
        while (start := self._buffer.find(MAGIC, start, end)) >= 0:
            yield start
            start += len(MAGIC)

    def _picture(self, span: _Span) -> bytes:
        """Without any padding after its end marker. Empty if it has no such marker."""
        data = self._bytes(span.picture, span.end)
        return data if data.endswith(jpeg.END) else jpeg.whole_picture(data) or b""

    def _records(self, span: _Span) -> bytes:
        block = self._bytes(span.start + _HEADER.size, span.picture)
        return block and self._scrubber.clean(block)

    def _bytes(self, start: int, end: int) -> bytes:
        return bytes(memoryview(self._buffer)[start:end])
