"""The console panel. Lines are wrapped, so it scrolls by rows, and reads only the lines in view."""

import re
from functools import lru_cache
from typing import NamedTuple

from hostcam.dashboard.fitting import wrap
from hostcam.dashboard.layout import Area
from hostcam.dashboard.panels import title
from hostcam.dashboard.screen import CUT_MARK, Line, line
from hostcam.dashboard.state import Snapshot
from hostcam.events import Log
from hostcam.protocol.console.passes import PREFIX
from hostcam.render.text import clock_time, counted

_LEVEL_STYLES = {"info": "none", "warning": "yellow", "error": "bold red"}
_UNFINISHED_CHARACTERS = 200  # a line that never ends must not push all others out of view
_CACHED_LINES = 256  # more than a window shows
_START_OF_PREFIX = re.compile(r"@(?:hc?)?$")
# The port may have been opened in the middle of an `@hc` line. No word is 32 letters long.
_REST_OF_DATA_LINE = re.compile(r"(?:\w* ){0,5}[A-Za-z0-9+/]{32}")


class Place(NamedTuple):
    number: int  # of a line, counted from the session's first
    row: int  # of that line, once wrapped


class Row(NamedTuple):
    place: Place
    text: Line


class ConsolePanel:
    def __init__(self) -> None:
        self.page = 1  # how many rows are in view
        self._width = 80
        self._top: Place | None = None  # the first row in view, or None to follow the end

    def rows(self, area: Area, snapshot: Snapshot, message: str = "") -> list[Line]:
        """`message` is shown after the last line, without becoming one."""
        self.page, self._width = max(1, area.height - 1), area.width
        if self._top:
            self.scroll(snapshot, 0)  # a panel that has grown may reach the end
        if self._top is None:
            shown = self._last_page(snapshot, message)
            note = ""
        else:
            shown = self._rows_from(snapshot, self._top, self.page)
            newer = snapshot.lines_seen - 1 - shown[-1].place.number if shown else 0
            below = counted(newer, "newer line") if newer else "the rest is"
            note = f"{below} below, End returns"
        texts = [row.text for row in shown]
        if shown and shown[0].place.row:
            indent, *rest = texts[0]
            texts[0] = line((f"{CUT_MARK} ".rjust(len(indent.text)), "dim")) + rest
        return [title("Console", area.width, note), *texts]

    def scroll(self, snapshot: Snapshot, rows_down: int) -> None:
        last_page = self._last_page(snapshot)
        if not last_page:
            return
        end = last_page[0].place
        top = max(self._top or end, Place(_oldest(snapshot), 0))
        if rows_down > 0:
            passed = self._rows_from(snapshot, top, rows_down + 1)
            top = passed[-1].place if passed else end
        elif passed := self._rows_before(snapshot, top, -rows_down):
            top = passed[0].place
        self._top = top if top < end else None

    def to_start(self, snapshot: Snapshot) -> None:
        self._top = Place(_oldest(snapshot), 0)

    def to_end(self) -> None:
        self._top = None

    def _last_page(self, snapshot: Snapshot, message: str = "") -> list[Row]:
        rows = self._rows_before(snapshot, Place(snapshot.lines_seen, 0), self.page)
        for text in (_sketch_text(snapshot.unfinished_line), message):
            if text:
                rows += _log_rows(Log(snapshot.summary.t, text), snapshot.lines_seen, self._width)
        return rows[-self.page :]

    def _rows_from(self, snapshot: Snapshot, place: Place, count: int) -> list[Row]:
        first = max(place.number, _oldest(snapshot))
        rows = self._line_rows(snapshot, first, first + count + 1)
        return [row for row in rows if row.place >= place][:count]

    def _rows_before(self, snapshot: Snapshot, place: Place, count: int) -> list[Row]:
        rows = self._line_rows(snapshot, place.number - count, place.number + 1)
        rows = [row for row in rows if row.place < place]
        return rows[max(0, len(rows) - count) :]

    def _line_rows(self, snapshot: Snapshot, start: int, end: int) -> list[Row]:
        """Of those among the lines of these numbers that are kept. Each has at least one row."""
        oldest = _oldest(snapshot)
        start = max(start, oldest)
        logs = enumerate(snapshot.console[start - oldest : max(0, end - oldest)], start)
        return [row for number, log in logs for row in _log_rows(log, number, self._width)]


def _oldest(snapshot: Snapshot) -> int:
    """The number of the first line that is still kept."""
    return snapshot.lines_seen - len(snapshot.console)


def _sketch_text(unfinished_line: str) -> str:
    """What is left of a line under way without any part of an `@hc` line."""
    text, prefix, _ = unfinished_line.partition(PREFIX)
    if not prefix:
        text = _START_OF_PREFIX.sub("", text)
    if _REST_OF_DATA_LINE.match(text):
        return ""
    if len(text) > _UNFINISHED_CHARACTERS:
        return text[:_UNFINISHED_CHARACTERS] + CUT_MARK
    return text.rstrip()


@lru_cache(_CACHED_LINES)
def _log_rows(log: Log, number: int, width: int) -> list[Row]:
    stamp, style = f"{clock_time(log.t)} ", _LEVEL_STYLES[log.level]
    # The parser takes an `@hc` line for text if it follows other text and has lost its end.
    text = log.text.partition(f"{PREFIX}data ")[0]
    rows = []
    for index, part in enumerate(wrap(text, width - len(stamp))):
        margin = " " * len(stamp) if index else stamp
        rows.append(Row(Place(number, index), line((margin, "dim"), (part, style))))
    return rows
