"""The log lines and warnings that ride on frames. Each repeats on many, and is shown once."""

from collections.abc import Iterator

from hostcam.events import Event, Log, Notice
from hostcam.protocol.neuro_n6 import firmware, records
from hostcam.protocol.neuro_n6.records import Record, Records

_WARNING_MEMORY_S = 5.0  # a warning that was away for longer has happened anew
_NUMBERED_HEAD_BYTES = 5


class StreamLog:
    def __init__(self) -> None:
        self._levels = firmware.Levels()
        self._next: int | None = None  # the number of the next new line
        self._boot: bytes = b""
        self._last_line = b""
        self._warnings: dict[bytes, float] = {}

    def read(self, t: float, found: Records) -> Iterator[Event]:
        for kind, value in found:
            if kind == Record.NUMBERED_LOG and len(value) >= _NUMBERED_HEAD_BYTES:
                yield from self._numbered(t, value)
        oldest = t - _WARNING_MEMORY_S
        self._warnings = {text: seen for text, seen in self._warnings.items() if seen > oldest}
        for kind, value in found:
            if kind == Record.LAST_LOG_LINE and self._next is None and value != self._last_line:
                self._last_line = value
                yield from self._lines(t, value)
            elif kind == Record.WARNING:
                if value not in self._warnings and (text := records.text(value).rstrip()):
                    yield Log(t, text, "warning", "video")
                self._warnings[value] = t

    def _numbered(self, t: float, value: bytes) -> Iterator[Event]:
        first, count = int.from_bytes(value[:4], "little"), value[4]
        lines, position = [], _NUMBERED_HEAD_BYTES
        for _ in range(count):
            if position >= len(value) or position + value[position] >= len(value):
                position = len(value)  # cut short, so what follows is no boot byte
                break
            lines.append(value[position + 1 : position + 1 + value[position]])
            position += 1 + value[position]
        boot = value[position : position + 1]
        rebooted = bool(boot and self._boot and boot != self._boot)
        self._boot = boot or self._boot

        if self._next is None:
            # The line that the older record has shown is the window's too.
            stripped, shown = [line.strip() for line in lines], self._last_line.strip()
            if stripped.count(shown) == 1:
                lines[stripped.index(shown)] = b""
        if self._next is None or rebooted or first + count < self._next:
            self._next = first
        if first > self._next:
            yield Notice(t, f"{first - self._next} of the board's log lines were lost.")
        for line in lines[max(0, self._next - first) :]:
            yield from self._lines(t, line)
        self._next = max(self._next, first + len(lines))

    def _lines(self, t: float, value: bytes) -> Iterator[Log]:
        for line in records.text(value).split("\n"):
            if line := line.rstrip():
                yield Log(t, line, self._levels.of(line), "video")
