"""One connection's console bytes into events."""

import re
from collections.abc import Iterator

from hostcam import limits
from hostcam.errors import LimitError
from hostcam.events import Event, Log, Series, Skipped, Values
from hostcam.protocol.console import passes
from hostcam.protocol.console.description import Description, Hints
from hostcam.protocol.console.dialects.base import Dialect, Meaning
from hostcam.protocol.console.dialects.edge_impulse import EdgeImpulse
from hostcam.protocol.console.dialects.inspection import CUT_AT_SCALE, Inspection
from hostcam.protocol.console.dialects.nnom import Nnom
from hostcam.protocol.console.dialects.plotter import Plotter
from hostcam.protocol.console.dialects.rknn import Rknn
from hostcam.protocol.console.dialects.st_cube import StCube
from hostcam.protocol.console.dialects.st_n6 import StN6
from hostcam.protocol.console.lines import PREVIEW_BYTES, LineSplitter
from hostcam.protocol.console.samples import SKETCH_WIDTH, SampleFilter
from hostcam.protocol.console.value_lines import Run, split_runs
from hostcam.protocol.neuro_n6 import firmware
from hostcam.protocol.neuro_n6.interruptions import Interruptions
from hostcam.tensors.spec import TensorSpec

# The first to take a line has it, so the plotter, which is the least particular, comes last.
DIALECTS: tuple[type[Dialect], ...] = (Inspection, Nnom, Rknn, StCube, StN6, EdgeImpulse, Plotter)

# Stands in a .txt export where the recording has a gap. What was described before may not hold.
LOSS_MARK = "<hostcam: part of the console is lost here>"

_DAMAGED_VALUES = re.compile(r"-?\d+(?:[ -]+\d+)+[ -]*")
_ESP_IDF_PREFIX = re.compile(r"[EWIDV] \([\d:.]{1,20}\) (?P<tag>[^:]{1,40}): (?=.)")
# Ends that show a line to be whole without its newline: a bracket, or all of a number's decimals.
_WHOLE_END = re.compile(r"(?:[)\]]|zp=-?\d+,? scale=\d+\.\d{6}|:\s*\d+\.\d{5,6})$")


class ConsoleParser:
    """Cuts the bytes into lines. Each is a value line, an `@hc` line, a dialect's, or text."""

    def __init__(self, description: Description) -> None:
        self.damaged_lines = 0
        self._description = description
        self._splitter = LineSplitter()
        self._interruptions = Interruptions()
        self._levels = firmware.Levels()
        self._dialects = [dialect() for dialect in DIALECTS]
        self._passes = passes.PassAssembler(description)
        self._speaker: Dialect | None = None  # the dialect that took the last line
        self._speaker_tag: str | None = None  # ESP-IDF's tag on that line
        self._samples = SampleFilter()
        self._dialect_has_listed = False  # has described tensors since the last value line

    @property
    def unfinished(self) -> str:
        line = self._interruptions.fragment[:PREVIEW_BYTES] + self._splitter.unfinished
        return line.decode(errors="replace").rstrip()

    def feed(self, t: float, data: bytes, starts_line: bool = False) -> Iterator[Event]:
        for block in self._splitter.feed(data, starts_line):
            if block.too_long:
                self._interruptions.fragment.clear()
                yield Skipped(t, f"A line is longer than the limit of {limits.LINE_BYTES:,} bytes.")
            for text, may_lack_start in self._interruptions.lift(block.text, block.may_lack_start):
                if may_lack_start:
                    yield from self._first_line(t, text.decode(errors="replace").rstrip())
                    continue
                for run in split_runs(text):
                    yield from self._text(t, run.text) if run.rows is None else self._values(t, run)

    def close(self, t: float, cut_off: bool) -> Iterator[Event]:
        """Ends the connection. An unfinished line is only text if its numbers may be cut."""
        line = self.unfinished
        self._interruptions.is_neuro_n6 |= firmware.has_signature(line)
        if line.startswith(passes.PREFIX):
            # Its checksum shows whether it is whole. An editor may have dropped the last newline.
            yield from self._pass_line(t, line, count_damage=cut_off)
        elif CUT_AT_SCALE.search(line) or _WHOLE_END.search(line):
            yield from self._line(t, line)
        elif line:
            yield from self._interrupt(t)
            yield self._log(t, line)
        yield from self._interrupt(t)
        if not line:
            yield from self._end_dialects_list(t)
        yield from self._passes.close(t, cut_off)

    def _first_line(self, t: float, line: str) -> Iterator[Event]:
        is_rest_of_a_pass = passes.has_checksum(line) and passes.PREFIX not in line
        if line and not is_rest_of_a_pass:
            yield from self._line(t, line)

    def _values(self, t: float, run: Run) -> Iterator[Event]:
        for part in self._samples.sort(t, run, self._description.get("out", 0)):
            if isinstance(part, bytes):
                yield from self._text(t, part)
            else:
                yield from self._interrupt(t)
                yield from self._end_dialects_list(t)
                yield part

    def _text(self, t: float, text: bytes) -> Iterator[Event]:
        for line in text.decode(errors="replace").split("\n"):
            if line := line.rstrip():
                if line[-1] <= "9" and _DAMAGED_VALUES.fullmatch(line):
                    self.damaged_lines += 1
                yield from self._line(t, line)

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

    def _line(self, t: float, line: str) -> Iterator[Event]:
        if LOSS_MARK in line:
            self._description.forget()
        # The sketch may have left a line of its own unfinished.
        start = line.find(passes.PREFIX)
        if start == 0 or (start > 0 and passes.has_checksum(line)):
            if before := line[:start].rstrip():
                yield Log(t, before)
            yield from self._pass_line(t, line[start:])
            return
        if line.startswith(firmware.NPU_ERROR):
            self._passes.note_npu_error()
        prefix = _ESP_IDF_PREFIX.match(line) if line[1:3] == " (" else None
        tag, message = (prefix["tag"], line[prefix.end() :]) if prefix else (None, line)
        for dialect in self._dialects:
            try:
                meaning = dialect.read(t, message)
            except LimitError as error:
                meaning = [Skipped(t, error.cause)]
            if meaning is not None:
                if dialect is not self._speaker:
                    yield from self._interrupt(t)
                self._speaker, self._speaker_tag = dialect, tag
                yield from self._events(t, meaning)
                return
        if self._speaker and not self._is_aside(line, tag):
            yield from self._interrupt(t)
        yield self._log(t, line)

    def _log(self, t: float, line: str) -> Log:
        return Log(t, line, self._levels.of(line) if self._interruptions.is_neuro_n6 else "info")

    def _end_dialects_list(self, t: float) -> list[Event]:
        is_open, self._dialect_has_listed = self._dialect_has_listed, False
        return self._description.end_list(t) if is_open else []

    def _is_aside(self, line: str, tag: str | None) -> bool:
        """Whether another task printed the line, so that the speaker may not have finished."""
        from_firmware = self._interruptions.is_neuro_n6 and firmware.LINE_START.match(line.encode())
        return bool(from_firmware) or tag not in (None, self._speaker_tag)

    def _interrupt(self, t: float) -> Iterator[Event]:
        speaker, self._speaker = self._speaker, None
        try:
            meaning = speaker.interrupt(t) if speaker else ()
        except LimitError as error:
            meaning = [Skipped(t, error.cause)]
        yield from self._events(t, meaning)

    def _events(self, t: float, meaning: Meaning) -> Iterator[Event]:
        for item in meaning:
            if isinstance(item, TensorSpec):
                self._samples.in_step = self._dialect_has_listed = True
                yield from self._description.learn(t, item)
            else:
                yield item


def tells_of_a_model(data: bytes) -> bool:
    """Whether it has a line that neither C source nor a tensor's bytes would have by chance."""
    for event in ConsoleParser(Description(Hints())).feed(0, data + b"\n", starts_line=True):
        is_bare_numbers = isinstance(event, Series) and "value 1" in event.series
        is_short_row = isinstance(event, Values) and event.raw.shape[1] < SKETCH_WIDTH
        if not (isinstance(event, Log) or is_bare_numbers or is_short_row):
            return True
    return b"@hc data " in data
