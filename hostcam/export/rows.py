"""Value lines in long runs, for the formats that leave the console's text out."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from hostcam.events import Event, Values
from hostcam.protocol.console.block import Kind
from hostcam.protocol.console.plain_lines import Lines
from hostcam.protocol.console.value_lines import stretches


class Rows(NamedTuple):
    times: list[float]  # one for each row
    run: Values


def without_text(batch: Iterable[Event | Lines]) -> Iterator[Event | Rows]:
    """In order, with every value line as part of some Rows."""
    for item in batch:
        if isinstance(item, Lines):
            yield from _numbers(item)
        elif isinstance(item, Values):
            yield Rows([item.t] * len(item.raw), item)
        else:
            yield item


def _numbers(lines: Lines) -> Iterator[Event | Rows]:
    values, series = lines.of_kind(Kind.VALUES), lines.of_kind(Kind.SERIES)
    if not len(values):
        yield from lines.series(series)
        return
    indexes = np.sort(np.concatenate([values, series]))
    widths = lines.block.values.widths[indexes]  # 0 for a series
    for start, end in stretches(widths):
        some = indexes[start:end]
        if widths[start]:
            yield from (Rows(lines.times(some), run) for _, run in lines.values(some))
        else:
            yield from lines.series(some)
