"""Lines for the Arduino serial plotter: `idle:0.93,wave:0.01`, or bare numbers.

Several labelled fields are never anything else. A lone `port:8080` or a bare `1.5` often is, so
such a line counts only once it has come again shortly after, with another value.
"""

import re

from hostcam.events import Series
from hostcam.protocol.console.dialects.base import Dialect, Meaning
from hostcam.protocol.console.dialects.patterns import DECIMAL

_NOT_FINITE = ("nan", "inf", "ovf")  # as Arduino prints them
_VALUE = rf"(?:{DECIMAL}|-?(?:{'|'.join(_NOT_FINITE)}))"
_END = r"(?:[, \t]++|$)"
_LABELLED = re.compile(rf"[ \t]*+(?:[^\W\d][^\s:,=]{{0,63}}+:{_VALUE}{_END}){{1,256}}+")
# The plotter has eight colours. Longer rows of numbers are dumps.
_BARE = re.compile(rf"[ \t]*+(?:{_VALUE}{_END}){{1,8}}+")
_PRINTED_BYTES = re.compile(r"[-\d ]+")  # a damaged value line, or a counter
_NEARBY_LINES = 12  # a loop that prints each of eight series on its own line, and a little text


class Plotter(Dialect):
    title = "the Arduino plotter"

    def __init__(self) -> None:
        self._line_number = 0
        # By its names, the line on which a doubtful kind was last seen, and its unreported first.
        self._seen: dict[tuple[str, ...], tuple[int, Series | None]] = {}

    def read(self, t: float, line: str) -> Meaning | None:
        self._line_number += 1
        if line[-1] not in "0123456789,nf" or ": " in line:
            return None
        labelled = ":" in line
        if not labelled and line[0] not in "-0123456789 \t":
            return None
        if not (_LABELLED if labelled else _BARE).fullmatch(line) or _PRINTED_BYTES.fullmatch(line):
            return None
        words = line.replace(",", " ").split()
        if labelled:
            fields = dict(word.split(":") for word in words)
        else:
            fields = {f"value {place}": word for place, word in enumerate(words, 1)}
        finite = {name: float(text) for name, text in fields.items() if text[-1].isdigit()}
        if not finite:
            return None
        series = Series(t, finite)
        return [series] if labelled and len(fields) > 1 else self._doubtful(tuple(fields), series)

    def _doubtful(self, names: tuple[str, ...], series: Series) -> Meaning | None:
        now = self._line_number
        self._seen = {key: old for key, old in self._seen.items() if now - old[0] <= _NEARBY_LINES}
        _, first = self._seen.get(names, (now, series))
        if first and first.series == series.series:  # text repeats too, but never changes
            self._seen[names] = now, first
            return None
        self._seen[names] = now, None
        return [first, series] if first else [series]
