"""Which lines in the plotter's form are series, and which only look like it.

Several labelled fields are never anything else. A lone `port:8080` or a bare `1.5` often is, so
such a line counts only once it has come again shortly after, with another value.
"""

import math

import numpy as np

from hostcam.events import Series
from hostcam.protocol.console.block import Block, Kind
from hostcam.protocol.console.plotter import points

_NEARBY_LINES = 12  # a loop that prints each of eight series on its own line, and a little text


class SeriesFilter:
    def __init__(self) -> None:
        self._line_number = 0  # blank lines and values are not counted
        # By what each kind is known by: the line on which it was last seen, and its first reading
        # for as long as no other has borne that out.
        self._seen_at: dict[object, int] = {}
        self._unreported: dict[object, Series] = {}

    def settle(self, block: Block, first: int, last: int) -> dict[int, Series]:
        """Marks the series among these lines. Gives each earlier one, by the line that shows it."""
        kinds = block.kind_bytes[first:last]
        before = self._line_number
        self._line_number += len(kinds) - kinds.count(Kind.BLANK) - kinds.count(Kind.VALUES)
        if Kind.DOUBTFUL_SERIES not in kinds:
            return {}
        places = np.flatnonzero(block.kinds[first:last] == Kind.DOUBTFUL_SERIES.value)
        numbers = before + np.cumsum(block.kinds[first:last] >= Kind.SERIES.value)[places]
        indexes = first + places
        names = block.series_names[indexes].tolist()

        seen_at, unreported = self._seen_at, self._unreported
        borne_out, doubtful = {}, []
        for index, number, name in zip(indexes.tolist(), numbers.tolist(), names, strict=True):
            name = name or next(iter(_read(block, index).series))
            is_near = number - seen_at.get(name, -math.inf) <= _NEARBY_LINES
            seen_at[name] = number
            if not is_near:
                unreported[name] = _read(block, index)
                doubtful.append(index)
            elif name not in unreported:
                continue
            elif unreported[name].series == _read(block, index).series:
                doubtful.append(index)  # text repeats too, but never changes
            else:
                borne_out[index] = unreported.pop(name)
        block.kinds[indexes] = Kind.SERIES
        block.kinds[doubtful] = Kind.TEXT
        self._forget_distant()
        return borne_out

    def _forget_distant(self) -> None:
        for name, number in list(self._seen_at.items()):
            if self._line_number - number > _NEARBY_LINES:
                del self._seen_at[name]
                self._unreported.pop(name, None)


def _read(block: Block, index: int) -> Series:
    return Series(block.times.item(index), points(block.line(index)))
