"""The console's last lines. Only those that are looked at become objects."""

from collections import deque
from collections.abc import Sequence
from typing import overload

from hostcam.events import Log
from hostcam.packets import Level
from hostcam.protocol.console.block import Kind
from hostcam.protocol.console.plain_lines import Lines

_MOST_LINES = 5000
_LINE_CHARACTERS = 1000  # it bounds the memory

_Row = tuple[float, str, Level]


class Logs(Sequence[Log]):
    """The scrollback as it was at one time."""

    def __init__(self, rows: tuple[_Row, ...]) -> None:
        self._rows = rows

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Log: ...
    @overload
    def __getitem__(self, index: slice) -> list[Log]: ...
    def __getitem__(self, index: int | slice) -> Log | list[Log]:
        if isinstance(index, slice):
            return [Log(*row) for row in self._rows[index]]
        return Log(*self._rows[index])


class Scrollback:
    def __init__(self) -> None:
        self.seen = 0  # including the lines that have left
        self._rows: deque[_Row] = deque(maxlen=_MOST_LINES)
        self._new: list[Log | Lines] = []
        self._logs = Logs(())

    def add(self, item: Log | Lines) -> None:
        if count := item.count(Kind.TEXT) if isinstance(item, Lines) else 1:
            self._new.append(item)
            self.seen += count

    def logs(self) -> Logs:
        """The same object for as long as nothing is added."""
        if self._new:
            newest_first: list[_Row] = []
            while self._new and (room := _MOST_LINES - len(newest_first)):
                newest_first += reversed(_last_rows(self._new.pop(), room))
            self._new.clear()
            self._rows += reversed(newest_first)
            self._logs = Logs(tuple(self._rows))
        return self._logs


def _last_rows(item: Log | Lines, count: int) -> list[_Row]:
    if isinstance(item, Log):
        return [(item.t, item.text[:_LINE_CHARACTERS], item.level)]
    texts = item.texts(item.of_kind(Kind.TEXT)[-count:])
    return [(t, text[:_LINE_CHARACTERS], "info") for t, text in texts]
