"""Text, values and series on their way to a consumer, with no object for each line."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from hostcam.events import Event, Log, Series, Values
from hostcam.protocol.console.block import Block, Kind
from hostcam.protocol.console.plotter import points
from hostcam.protocol.console.samples import as_elements
from hostcam.protocol.console.value_lines import stretches
from hostcam.tensors.spec import Array, TensorSpec

_Item = TypeVar("_Item")
_FEW_LINES = 8  # as many events cost about as much as the NumPy calls for a whole block
_NO_LINES = np.empty(0, np.intp)


@dataclass(frozen=True, slots=True, eq=False)
class Lines:
    """Neighbouring lines that change nothing of what is known. The first is not blank.

    They stand for the Log, Values and Series events that `events` gives. A finding can be about
    the first line only. Methods take and give a line as its index in the block.
    """

    block: Block
    first: int
    last: int  # one past the end
    spec: TensorSpec | None
    # A line that was given as text, and that the first of these shows to have been a series.
    earlier: Series | None = None

    @classmethod
    def between(cls, block: Block, first: int, last: int, spec: TensorSpec | None) -> Self | None:
        """None if they are all blank."""
        while first < last and block.kind_bytes[first] == Kind.BLANK:
            first += 1
        return cls(block, first, last, spec) if first < last else None

    def split(self, t: float) -> "tuple[Lines, Lines | None]":
        """Those before a time, which is later than the first line's, and any others."""
        cut = bisect_left(self.block.times, t, self.first, self.last)
        before = Lines(self.block, self.first, cut, self.spec, self.earlier)
        return before, Lines.between(self.block, cut, self.last, self.spec)

    @property
    def t(self) -> float:
        return float(self.block.times.item(self.first))

    @property
    def last_t(self) -> float:
        return float(self.block.times.item(self.last - 1))

    def time_of_last(self, kind: Kind) -> float:
        index = self.block.kind_bytes.rindex(kind, self.first, self.last)
        return float(self.block.times.item(index))

    def count(self, kind: Kind) -> int:
        return self.block.kind_bytes.count(kind, self.first, self.last)

    def of_kind(self, kind: Kind) -> Array:
        if self.block.kind_bytes.find(kind, self.first, self.last) < 0:
            return _NO_LINES
        places: Array = (self.block.kinds[self.first : self.last] == kind.value).nonzero()[0]
        return places + self.first

    def times(self, lines: Array) -> list[float]:
        return list(self.block.times[lines].tolist())

    def texts(self, lines: Array) -> list[tuple[float, str]]:
        if not len(lines):
            return []
        return list(zip(self.times(lines), self.block.lines(lines), strict=True))

    def series(self, lines: Array) -> list[Series]:
        return [Series(t, points(text)) for t, text in self.texts(lines)]

    def values(self, lines: Array) -> Iterator[tuple[Array, Values]]:
        """The lines of each width, and their values. Those have the time of the first line."""
        if not len(lines):
            return
        widths = self.block.values.widths[lines]
        for width in np.bincount(widths).nonzero()[0]:
            alike = lines[widths == width]
            raw = as_elements(self.block.values.rows(alike), self.spec)
            yield alike, Values(self.block.times.item(alike[0]), raw, self.spec)

    def event_at(self, index: int) -> Event:
        kind, t = self.block.kind_bytes[index], self.block.times.item(index)
        if kind == Kind.VALUES:
            return Values(t, as_elements(self.block.values.row(index), self.spec), self.spec)
        return self.block.series(index) if kind == Kind.SERIES else Log(t, self.block.line(index))

    def first_of_each_kind(self) -> list[Event]:
        kinds = Kind.TEXT, Kind.VALUES, Kind.SERIES
        firsts = (self.block.kind_bytes.find(kind, self.first, self.last) for kind in kinds)
        return [self.event_at(index) for index in sorted(firsts) if index >= 0]

    def events(self) -> list[Event]:
        if self.are_few:
            indexes, is_filled = range(self.first, self.last), self.block.kind_bytes  # BLANK is 0
            return [self.event_at(index) for index in indexes if is_filled[index]]
        text, series = self.of_kind(Kind.TEXT), self.of_kind(Kind.SERIES)
        parts: list[tuple[Array, Sequence[Event]]] = [
            (text, [Log(t, line) for t, line in self.texts(text)]),
            (series, self.series(series)),
        ]
        for lines, values in self.values(self.of_kind(Kind.VALUES)):
            times = self.block.times[lines]
            is_apart = (np.diff(lines) > 1) | (np.diff(times) != 0)
            runs = list(stretches(np.concatenate(([0], is_apart.cumsum()))))
            events = [Values(times.item(a), values.raw[a:b], self.spec) for a, b in runs]
            parts.append((lines[[start for start, _ in runs]], events))
        return _in_order(parts)

    def formatted(
        self,
        stamp: Callable[[float], str],
        log_line: Callable[[str, str], str],
        series_line: Callable[[str, dict[str, float]], str],
        value_lines: Callable[[list[str], Values], list[str]],
    ) -> list[str]:
        """Each line as its function writes it, after the time as `stamp` writes that."""
        stamps = {t: stamp(t) for t in set(self.block.times[self.first : self.last].tolist())}
        text, series = self.of_kind(Kind.TEXT), self.of_kind(Kind.SERIES)
        parts = [
            (text, [log_line(stamps[t], line) for t, line in self.texts(text)]),
            (series, [series_line(stamps[t], points(line)) for t, line in self.texts(series)]),
        ]
        for lines, values in self.values(self.of_kind(Kind.VALUES)):
            parts.append((lines, value_lines([stamps[t] for t in self.times(lines)], values)))
        return _in_order(parts)

    @property
    def are_few(self) -> bool:
        """As between two pictures, or in a printout. NumPy would cost more than it saves."""
        return self.last - self.first <= _FEW_LINES and self.count(Kind.VALUES) < 2


def _in_order(parts: Iterable[tuple[Array, Sequence[_Item]]]) -> list[_Item]:
    """Takes some lines with an item for each, several times over."""
    filled = [part for part in parts if part[1]]
    items = [item for _, some in filled for item in some]
    if len(filled) < 2:
        return items
    order = np.concatenate([lines for lines, _ in filled]).argsort(kind="stable")
    return [items[place] for place in order.tolist()]


def each_event(batch: Iterable[Event | Lines]) -> Iterator[Event]:
    for item in batch:
        if isinstance(item, Lines):
            yield from item.events()
        else:
            yield item
