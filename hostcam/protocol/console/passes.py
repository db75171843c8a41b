"""`@hc` lines into whole passes. docs/formats.md specifies the lines."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pybase64

from hostcam import limits
from hostcam.events import DamagedPass, Event, Pass
from hostcam.protocol.console.description import Description
from hostcam.protocol.console.dialects.inspection import parse_header
from hostcam.tensors.pictures import View
from hostcam.tensors.spec import Tensor, TensorSpec

PREFIX = "@hc "
_CHECKSUM = re.compile(r" \*[0-9a-fA-F]{8}")
_CHECKSUM_LENGTH = 10
_DATA = re.compile(r"data (\d{1,18}) (in|out)(\d{1,9}) (\d{1,18}) ")
_END = re.compile(r"end (\d{1,18})(?: |$)")
_NPU_TIME = re.compile(r" npu_ms=(\d{1,9}(?:\.\d+)?)(?: |$)")
_SIZE, _PLACE = r"([1-9]\d{0,5})", r"(-?\d{1,6})"
_VIEW = re.compile(rf"view {_SIZE}x{_SIZE} (?:.* )?window={_PLACE},{_PLACE},{_SIZE},{_SIZE}(?: |$)")
_PIECE_OVERHEAD_BYTES = 100  # what Python spends on any piece, so that tiny ones are bounded too


def has_checksum(line: str) -> bool:
    return bool(_CHECKSUM.fullmatch(line[-_CHECKSUM_LENGTH:]))


class _Pieces:
    """One tensor's bytes. Each piece joins the rest as soon as it can, so none is held twice."""

    def __init__(self, size: int) -> None:
        self._joined = np.empty(size, np.uint8).data  # which takes memory only as it is filled
        self._filled = 0
        self._ends: dict[int, int] = {}  # of the pieces in that, by their offsets
        self._loose: dict[int, bytes] = {}  # that have come before their turn, or fit nowhere

    def add(self, offset: int, data: bytes) -> bool:
        """False if another piece has come for the same place."""
        if offset in self._ends:
            return self._joined[offset : self._ends[offset]] == data
        is_alone = self._loose.setdefault(offset, data) == data
        while (start := self._filled) in self._loose:
            end = start + len(self._loose[start])
            if end > len(self._joined):
                break
            self._joined[start:end] = self._loose.pop(start)
            self._filled = self._ends[start] = end
        return is_alone

    def whole(self) -> memoryview | None:
        """None if the pieces leave a gap, overlap or run past the end."""
        is_whole = self._filled == len(self._joined) and not self._loose
        return self._joined.toreadonly() if is_whole else None


@dataclass
class _Gathering:
    number: int
    counts: bool  # false for the pass that was under way when the host attached
    pieces: dict[TensorSpec, _Pieces] = field(default_factory=dict)
    size: int = 0
    reserved: int = 0  # for the tensors of which any piece has come
    spoiled: bool = False


class PassAssembler:
    """Gathers the pieces of one pass at a time, and gives it out only if all of it has come."""

    def __init__(self, description: Description) -> None:
        self._description = description
        self._view: View | None = None
        self._pass: _Gathering | None = None
        self._between_passes = False  # has been seen at least once on this connection
        self._npu_error = False
        self._before_shortening: tuple[TensorSpec, ...] = ()  # the list, if the latest was shorter
        self._list_is_whole = False  # no line has been damaged since out[0] was described
        # Of the lines since the last pass ended.
        self._line_bytes = 0
        self._sending_s = 0.0
        self._last_line_t = 0.0

    def note_line(self, line: str, began: float, t: float) -> None:
        """Before a tensor's first line the sketch may do other things, such as run the model."""
        data = _DATA.match(line, len(PREFIX))
        goes_on = int(data[4]) > 0 if data else line.startswith("end ", len(PREFIX))
        self._sending_s += t - (self._last_line_t if goes_on and self._line_bytes else began)
        self._line_bytes += len(line) + 1
        self._last_line_t = t

    def note_npu_error(self) -> None:
        self._npu_error = True

    def read(self, t: float, line: str) -> list[Event | TensorSpec] | None:
        """What a line that starts with PREFIX means, or None if it is damaged."""
        body, checksum = line[len(PREFIX) : -_CHECKSUM_LENGTH], line[-_CHECKSUM_LENGTH:]
        if not has_checksum(line) or zlib.crc32(body.encode()) != int(checksum[2:], 16):
            if self._pass and body.startswith("data ") and has_checksum(line):
                self._pass.spoiled = True
            self._list_is_whole = False
            return None
        if found := _DATA.match(body):
            return list(self._add(t, found, body[found.end() :]))
        if found := _END.match(body):
            return list(self._end(t, int(found[1]), body))
        if found := _VIEW.match(body):
            width, height, x, y, *size = map(int, found.groups())
            self._view = View(width, height, (x, y, size[0], size[1]))
        elif body.startswith(("in[", "out[")) and (spec := parse_header(body)):
            self._between_passes = True
            if spec.key == "out[0]":
                self._list_is_whole, self._before_shortening = True, ()
            return [spec]
        return []

    def close(self, t: float, cut_off: bool) -> Iterator[Event]:
        """When the user stops hostcam, a pass that was arriving well has come to no harm."""
        gathering = self._pass
        if gathering and (cut_off or gathering.spoiled or self._tensors(gathering)):
            yield from self._give_up(t)

    def _current(self, t: float, number: int) -> Iterator[Event]:
        if self._pass and self._pass.number != number:
            yield from self._give_up(t)
        if self._pass is None:
            counts = self._between_passes and self._description.get("out", 0) is not None
            self._pass, self._between_passes = _Gathering(number, counts), True

    def _add(self, t: float, found: re.Match[str], payload: str) -> Iterator[Event]:
        yield from self._current(t, int(found[1]))
        gathering, offset = self._pass, int(found[4])
        assert gathering
        spec = self._description.get(found[2], int(found[3]))
        if spec is None and found[2] == "out" and self._before_shortening:
            # The output is still there, so its lines had only been lost.
            for known in self._before_shortening:
                yield from self._description.learn(t, known)
            self._before_shortening = ()
            spec = self._description.get(found[2], int(found[3]))
        if spec is None or gathering.spoiled:
            gathering.spoiled |= found[2] == "out"
            return
        try:
            data = pybase64.b64decode(payload.partition(" ")[0], validate=True)
        except ValueError:
            gathering.spoiled = True
            return
        if (pieces := gathering.pieces.get(spec)) is None:
            gathering.reserved += spec.nbytes
            if gathering.reserved > limits.PASS_BYTES:
                gathering.spoiled = True
                return
            pieces = gathering.pieces[spec] = _Pieces(spec.nbytes)
        agrees = pieces.add(offset, data)
        gathering.size += len(data) + _PIECE_OVERHEAD_BYTES
        gathering.spoiled = not agrees or gathering.size > limits.PASS_BYTES

    def _end(self, t: float, number: int, body: str) -> Iterator[Event]:
        yield from self._current(t, number)
        assert self._pass
        line_bytes, sending_s = self._line_bytes, round(self._sending_s, 6)
        self._line_bytes, self._sending_s = 0, 0.0
        # An output that was neither listed nor sent is no longer the model's.
        sent = sum(spec.io == "out" for spec in self._pass.pieces)
        if self._list_is_whole and not self._pass.spoiled and sent == self._description.listed:
            known = self._description.tensors
            if shortened := self._description.end_list(t):
                self._before_shortening = known
                yield from shortened
        tensors = self._tensors(self._pass)
        if not tensors:
            yield from self._give_up(t)
            self._npu_error = False
            return
        npu_time = _NPU_TIME.search(body)
        yield Pass(
            t,
            number,
            outputs=tuple(tensor for tensor in tensors if tensor.spec.io == "out"),
            input=next((tensor for tensor in tensors if tensor.spec.key == "in[0]"), None),
            view=self._view,
            npu_ms=float(npu_time[1]) if npu_time else None,
            npu_error=self._npu_error,
            line_bytes=line_bytes,
            sending_s=sending_s,
        )
        self._pass, self._npu_error = None, False

    def _give_up(self, t: float) -> Iterator[Event]:
        if self._pass and self._pass.counts:
            yield DamagedPass(t, self._pass.number)
        self._pass = None

    def _tensors(self, gathering: _Gathering) -> list[Tensor]:
        """Every described output, and the inputs that were sent; none unless all are whole."""
        described = self._description.tensors
        outputs = [spec.index for spec in described if spec.io == "out"]
        if gathering.spoiled or not outputs or outputs != list(range(len(outputs))):
            return []
        tensors = []
        for spec in described:
            if spec.io == "out" or spec in gathering.pieces:
                data = gathering.pieces[spec].whole() if spec in gathering.pieces else None
                if data is None or not spec.fits:
                    return []
                raw = np.frombuffer(data, spec.storage).reshape(spec.memory_shape)
                tensors.append(Tensor(spec, raw))
        return tensors
