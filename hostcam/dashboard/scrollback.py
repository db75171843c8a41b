"""The console's last lines. Only those that are looked at become objects."""

from bisect import bisect_right
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter
from typing import overload

from hostcam.dashboard.screen import CUT_MARK
from hostcam.events import Log
from hostcam.protocol.console.block import Kind
from hostcam.protocol.console.plain_lines import Lines

_MOST_LINES = 5000
# A line is cut to this length. Lines stay in their block only if that is no larger for each.
_LINE_BYTES = 1000

_Part = tuple[int, Log | Lines]  # with the number of lines that came before it


class Logs(Sequence[Log]):
    """The scrollback as it was at one time."""

    def __init__(self, parts: tuple[_Part, ...], seen: int) -> None:
        self._parts = parts
        self._numbers = range(seen)[-_MOST_LINES:]

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, index: int) -> Log: ...
    @overload
    def __getitem__(self, index: slice) -> list[Log]: ...
    def __getitem__(self, index: int | slice) -> Log | list[Log]:
        if isinstance(index, int):
            return self._between(self._numbers[index], self._numbers[index] + 1)[0]
        numbers = self._numbers[index]
        return self._between(min(numbers), max(numbers) + 1)[:: numbers.step] if numbers else []

    def _between(self, start: int, end: int) -> list[Log]:
        logs: list[Log] = []
        place = bisect_right(self._parts, start, key=itemgetter(0)) - 1
        while start + len(logs) < end:
            before, part = self._parts[place]
            logs += _logs(part, max(0, start - before), end - before)
            place += 1
        return logs


class Scrollback:
    def __init__(self) -> None:
        self.seen = 0  # including the lines that have left
        self._parts: deque[_Part] = deque()
        self._logs: Logs | None = None

    def add(self, part: Log | Lines) -> None:
        count = part.count(Kind.TEXT) if isinstance(part, Lines) else 1
        if isinstance(part, Lines) and part.block.size > count * _LINE_BYTES:
            for log in _logs(part, 0, count):
                self.add(log)
            return
        self._parts.append((self.seen, _shortened(part) if isinstance(part, Log) else part))
        self.seen += count
        while len(self._parts) > 1 and self.seen - self._parts[1][0] >= _MOST_LINES:
            self._parts.popleft()
        self._logs = None

    def logs(self) -> Logs:
        """The same object for as long as nothing is added."""
        if self._logs is None:
            self._logs = Logs(tuple(self._parts), self.seen)
        return self._logs


def _logs(part: Log | Lines, start: int, end: int) -> list[Log]:
    if isinstance(part, Log):
        return [part]
    texts = part.texts(part.of_kind(Kind.TEXT)[start:end])
    return [_shortened(Log(t, text)) for t, text in texts]


def _shortened(log: Log) -> Log:
    if len(log.text) <= _LINE_BYTES:
        return log
    return replace(log, text=log.text[:_LINE_BYTES] + CUT_MARK)
