"""Which lines in the plotter's form are series, and which only look like it.

Several labelled fields are never anything else. A lone `port:8080` or a bare `1.5` often is, so
such a line counts only once it has come again shortly after, with another value.
"""

from hostcam.events import Series
from hostcam.protocol.console.block import Block, Kind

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
        if Kind.DOUBTFUL_SERIES not in kinds:
            self._line_number += len(kinds) - kinds.count(Kind.BLANK) - kinds.count(Kind.VALUES)
            return {}
        borne_out = {}
        # Local names, since this loop can run for every line of a flood.
        number, seen_at, unreported = self._line_number, self._seen_at, self._unreported
        series, text, doubtful = Kind.SERIES.value, Kind.TEXT.value, Kind.DOUBTFUL_SERIES.value
        for place, name in enumerate(block.series_names[first:last].tolist()):
            if kinds[place] >= series:
                number += 1
            if kinds[place] != doubtful:
                continue
            name = name or next(iter(block.series(first + place).series))
            is_near = name in seen_at and number - seen_at[name] <= _NEARBY_LINES
            seen_at[name], kinds[place] = number, series
            if not is_near:
                unreported[name], kinds[place] = block.series(first + place), text
            elif name not in unreported:
                continue
            elif unreported[name].series == block.series(first + place).series:
                kinds[place] = text  # text repeats too, but never changes
            else:
                borne_out[first + place] = unreported.pop(name)
        block.kind_bytes[first:last], self._line_number = kinds, number
        self._forget_distant()
        return borne_out

    def _forget_distant(self) -> None:
        for name, number in list(self._seen_at.items()):
            if self._line_number - number > _NEARBY_LINES:
                del self._seen_at[name]
                self._unreported.pop(name, None)
