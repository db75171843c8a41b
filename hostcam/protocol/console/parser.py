"""One connection's console bytes into events.

Lines are gathered into blocks. Only a line that holds a cue, or follows an unfinished printout, is
read on its own: as an `@hc` line, a dialect's, or a warning of the firmware's. All that lies
between such lines is text, values and series, and travels on as `Lines`.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from hostcam import limits
from hostcam.errors import LimitError
from hostcam.events import Event, Log, Series, Skipped, Values
from hostcam.packets import Console
from hostcam.protocol.console import passes
from hostcam.protocol.console.block import Arrival, Block, Kind
from hostcam.protocol.console.cues import Cues
from hostcam.protocol.console.description import Description, Hints
from hostcam.protocol.console.dialects.base import Meaning
from hostcam.protocol.console.dialects.inspection import CUT_AT_SCALE
from hostcam.protocol.console.lines import PREVIEW_BYTES, LineSplitter, decoded
from hostcam.protocol.console.plain_lines import Lines, each_event
from hostcam.protocol.console.printouts import DIALECTS, Printouts
from hostcam.protocol.console.samples import SKETCH_WIDTH, SampleFilter
from hostcam.protocol.console.series import SeriesFilter
from hostcam.protocol.neuro_n6 import firmware
from hostcam.protocol.neuro_n6.interruptions import Interruptions
from hostcam.tensors.spec import TensorSpec

# Stands in a .txt export where the recording has a gap. What was described before may not hold.
LOSS_MARK = "<hostcam: part of the console is lost here>"

_DIALECT_CUES = [cue for dialect in DIALECTS for cue in dialect.cues]
_CUES = Cues([LOSS_MARK, passes.PREFIX, *firmware.CUES, *_DIALECT_CUES])
_BLOCK_BYTES = 1 << 17  # NumPy's calls then cost little, and its arrays stay in the cache
_LONG_LINE_BYTES = 1000  # reading such a line, as of a pass, costs less than searching it for cues
# Ends that show a line to be whole without its newline: a bracket, or all of a number's decimals.
_WHOLE_END = re.compile(r"(?:[)\]]|zp=-?\d+,? scale=\d+\.\d{6}|:\s*\d+\.\d{5,6})$")


class ConsoleParser:
    def __init__(self, description: Description) -> None:
        self.damaged_lines = 0
        self._description = description
        self._splitter = LineSplitter(_BLOCK_BYTES)
        self._interruptions = Interruptions()
        self._is_neuro_n6 = False  # as far as the lines that have been read show
        self._gathered: list[Arrival] = []
        self._gathered_bytes = 0
        self._line_began = 0.0
        self._levels = firmware.Levels()
        self._printouts = Printouts()
        self._passes = passes.PassAssembler(description)
        self._samples = SampleFilter()
        self._series = SeriesFilter()
        self._dialect_has_listed = False  # has described tensors since the last value line

    @property
    def unfinished(self) -> str:
        return decoded(self._interruptions.fragment[:PREVIEW_BYTES] + self._splitter.unfinished)

    def feed(self, packets: Iterable[Console]) -> Iterator[Event | Lines]:
        for packet in packets:
            if not (self._splitter.is_in_a_line or self._interruptions.fragment):
                self._line_began = packet.t
            for lines, may_lack_start, too_long in self._splitter.feed(packet):
                if too_long:
                    self._interruptions.fragment.clear()
                    yield from self._read_gathered()
                    cause = f"A line is longer than the limit of {limits.LINE_BYTES:,} bytes."
                    yield Skipped(packet.t, cause)
                for text, lacks_start in self._interruptions.lift(lines, may_lack_start):
                    yield from self._gather(Arrival(self._line_began, packet.t, text), lacks_start)
                    self._line_began = packet.t
        yield from self._read_gathered()

    def close(self, t: float, cut_off: bool) -> Iterator[Event | Lines]:
        """Ends the connection. An unfinished line is only text if its numbers may be cut."""
        line = self.unfinished
        self._is_neuro_n6 |= firmware.has_signature(line)
        if line.startswith(passes.PREFIX):
            # Its checksum shows whether it is whole. An editor may have dropped the last newline.
            yield from self._pass_line(t, line, count_damage=cut_off)
        elif CUT_AT_SCALE.search(line) or _WHOLE_END.search(line):
            yield from self._read(Block([Arrival(t, t, f"{line}\n".encode())], are_whole=False))
        elif line:
            yield from self._events(t, self._printouts.interrupt(t))
            yield Log(t, line, self._levels.of(line) if self._is_neuro_n6 else "info")
        yield from self._events(t, self._printouts.interrupt(t))
        if not line:
            yield from self._end_dialects_list(t)
        yield from self._passes.close(t, cut_off)

    def _gather(self, arrival: Arrival, may_lack_start: bool) -> Iterator[Event | Lines]:
        is_full = self._gathered_bytes + len(arrival.text) > _BLOCK_BYTES
        if is_full or may_lack_start or self._is_neuro_n6 != self._interruptions.is_neuro_n6:
            yield from self._read_gathered()
            self._is_neuro_n6 = self._interruptions.is_neuro_n6
        if may_lack_start:
            line = decoded(arrival.text)
            is_rest_of_a_pass = passes.has_checksum(line) and passes.PREFIX not in line
            if not is_rest_of_a_pass:
                yield from self._read(Block([arrival], are_whole=False))
        else:
            self._gathered.append(arrival)
            self._gathered_bytes += len(arrival.text)

    def _read_gathered(self) -> Iterator[Event | Lines]:
        arrivals, self._gathered, self._gathered_bytes = self._gathered, [], 0
        return self._read(Block(arrivals)) if arrivals else iter(())

    def _read(self, block: Block) -> Iterator[Event | Lines]:
        given = 0  # how many of the lines have been given out
        for index in self._lines_to_read(block):
            t, line = block.times.item(index), block.line(index)
            if LOSS_MARK in line:
                yield from self._plain(block, given, index)
                given = index
                self._description.forget(t)
            start = line.find(passes.PREFIX)
            if start == 0 or (start > 0 and passes.has_checksum(line)):
                yield from self._plain(block, given, index)
                # The sketch may have left a line of its own unfinished.
                if before := line[:start].rstrip():
                    yield Log(t, before)
                self._passes.note_line(line[start:], t if start else block.began(index), t)
                yield from self._pass_line(t, line[start:])
                given = index + 1
                continue
            meaning, is_taken = self._meaning(t, line, block.kind_bytes[index])
            if meaning or is_taken:
                if given < index:
                    yield from self._plain(block, given, index)
                if meaning:
                    yield from self._events(t, meaning)
                given = index + 1 if is_taken else index
        yield from self._plain(block, given, len(block))

    def _lines_to_read(self, block: Block) -> Iterator[int]:
        """Each is read before the next is chosen."""
        count, is_filled = len(block), block.kind_bytes  # since BLANK is 0
        with_cues = range(count) if block.size > _LONG_LINE_BYTES * count else block.holding(_CUES)
        index = 0
        for cued in (*with_cues, count):
            while index < cued and (self._levels.in_dump or self._printouts.is_listening()):
                if is_filled[index]:
                    yield index
                index += 1
            if cued < count and is_filled[cued]:
                yield cued
            index = cued + 1

    def _meaning(self, t: float, line: str, kind: int) -> tuple[Meaning, bool]:
        """What a line means or brings to an end, and whether that stands in for the line."""
        if line.startswith(firmware.NPU_ERROR):
            self._passes.note_npu_error()
        meaning, is_taken = self._printouts.read(t, line, self._is_neuro_n6)
        if is_taken or not self._is_neuro_n6 or kind != Kind.TEXT:
            return meaning, is_taken
        level = self._levels.of(line)
        return (meaning, False) if level == "info" else ([*meaning, Log(t, line, level)], True)

    def _plain(self, block: Block, first: int, last: int) -> Iterator[Event | Lines]:
        """Lines that mean no more than they say. They are cut wherever an event has to go."""
        if first == last:
            return
        spec = self._description.get("out", 0)
        self._samples.settle(block, first, last, spec)
        earlier_series = self._series.settle(block, first, last)
        if damaged := block.kind_bytes.count(Kind.DAMAGED_VALUES, first, last):
            self.damaged_lines += damaged
            kinds = block.kinds[first:last]
            kinds[kinds == Kind.DAMAGED_VALUES.value] = Kind.TEXT
        first_sample = block.kind_bytes.find(Kind.VALUES, first, last)
        cuts = {first, last, *earlier_series}
        if first_sample >= 0:
            cuts |= {first_sample, *_first_not_finite(Lines(block, first_sample, last, spec))}
        for start, end in pairwise(sorted(cuts)):
            if start == first_sample:
                yield from self._end_dialects_list(block.times.item(start))
            if start in earlier_series:
                yield Lines(block, start, end, spec, earlier_series[start])
            elif lines := Lines.between(block, start, end, spec):
                yield lines

    def _pass_line(self, t: float, line: str, count_damage: bool = True) -> Iterator[Event]:
        try:
            meaning = self._passes.read(t, line)
        except LimitError as error:
            meaning = [Skipped(t, error.cause)]
        if meaning is None and count_damage:
            self.damaged_lines += 1
        elif meaning:
            yield from self._events(t, meaning)
            self._dialect_has_listed = False  # the end of a pass ends its list

    def _end_dialects_list(self, t: float) -> list[Event]:
        is_open, self._dialect_has_listed = self._dialect_has_listed, False
        return self._description.end_list(t) if is_open else []

    def _events(self, t: float, meaning: Meaning) -> Iterator[Event]:
        for item in meaning:
            if isinstance(item, TensorSpec):
                self._samples.in_step = self._dialect_has_listed = True
                yield from self._description.learn(t, item)
            else:
                yield item


def _first_not_finite(lines: Lines) -> Iterator[int]:
    """The first line of each width that holds a NaN, which a finding will be about."""
    if lines.spec and lines.spec.is_float:
        for indexes, values in lines.values(lines.of_kind(Kind.VALUES)):
            are_finite = np.isfinite(lines.spec.dequantize_first(values.raw)).all(axis=1)
            yield from indexes[~are_finite][:1].tolist()


def tells_of_a_model(data: bytes) -> bool:
    """Whether it has a line that neither C source nor a tensor's bytes would have by chance."""
    parser = ConsoleParser(Description(Hints()))
    for event in each_event(parser.feed([Console(0, data + b"\n", starts_line=True)])):
        is_bare_numbers = isinstance(event, Series) and "value 1" in event.series
        is_short_row = isinstance(event, Values) and event.raw.shape[1] < SKETCH_WIDTH
        if not (isinstance(event, Log) or is_bare_numbers or is_short_row):
            return True
    return b"@hc data " in data
