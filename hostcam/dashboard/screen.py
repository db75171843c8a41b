"""The terminal itself: taking it over, sending only the rows that changed, and giving it back."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from functools import cache
from typing import TypeVarTuple

from rich.cells import cell_len
from rich.console import COLOR_SYSTEMS, RenderableType
from rich.segment import Segment
from rich.style import Style

from hostcam.dashboard.layout import Area
from hostcam.muting import stderr_muted
from hostcam.render.tables import output
from hostcam.signals import no_suspending

Line = list[Segment]
_Args = TypeVarTuple("_Args")

CUT_MARK = "…"

_ENTER = b"\x1b[?1049h\x1b[?25l\x1b[?7l"  # the other screen, no cursor, no wrapping
_LEAVE = b"\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l"
_CLEAR = b"\x1b[0m\x1b[2J"

_console = cache(output)
_style = cache(Style.parse)  # styles are ours, never a device's, so they are few


def line(*parts: str | tuple[str, str]) -> Line:
    """A row from pieces of text, each alone or with its style."""
    return [
        Segment(part) if isinstance(part, str) else Segment(part[0], _style(part[1]))
        for part in parts
    ]


def fits(row: Line, width: int) -> bool:
    return cell_len("".join(segment.text for segment in row).rstrip()) <= width


def render(renderable: RenderableType, width: int) -> list[Line]:
    return _console().render_lines(renderable, _console().options.update(width=width), pad=False)


class Screen:
    def __init__(self) -> None:
        if sys.platform == "win32":
            from jinxed.win32 import enable_vt_mode  # comes with blessed

            enable_vt_mode()  # the classic console obeys no escape sequence until asked to
        self._console = _console()
        system = None if self._console.no_color else self._console.color_system
        self.colours = {"truecolor": 1 << 24, "256": 256}.get(system or "", 0)
        self._painted: dict[Area, tuple[object, list[bytes]]] = {}
        self._pending: list[bytes] = []

    @contextlib.contextmanager
    def taken_over(self) -> Iterator[None]:
        with stderr_muted(), no_suspending():
            try:
                self.add(_ENTER)
                self.flush()
                yield
            finally:
                self.add(_LEAVE)
                self.flush()

    def size(self) -> tuple[int, int]:
        width, height = os.get_terminal_size(sys.stdout.fileno())
        return width or 80, height or 24  # a serial line tells no size

    def clear(self) -> None:
        self.forget_panels()
        self.add(_CLEAR)

    def forget_panels(self) -> None:
        self._painted.clear()

    def paint(self, area: Area, panel: Callable[[Area, *_Args], list[Line]], *args: *_Args) -> None:
        """Fills `area` with a panel's rows. It is called again only if its arguments change."""
        call = panel, args
        old_call, old_rows = self._painted.get(area, (None, []))
        if call == old_call or not (area.height and area.width):
            return
        lines = panel(area, *args)[: area.height]
        rows = [self._encode(segments, area.width) for segments in lines]
        rows += [b" " * area.width] * (area.height - len(rows))
        for index, row in enumerate(rows):
            if not old_rows or row != old_rows[index]:
                self.add(move(area.row + index, area.column) + row)
        self._painted[area] = call, rows

    def write(self, area: Area, row: Line) -> None:
        self.add(move(area.row, area.column) + self._encode(row, area.width))

    def add(self, data: bytes) -> None:
        self._pending.append(data)

    def flush(self) -> None:
        data, self._pending = b"".join(self._pending), []
        if data:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()

    def _encode(self, segments: Line, width: int) -> bytes:
        spare = width - cell_len("".join([segment.text for segment in segments]))
        if spare < 0:
            mark = [] if fits(segments, width) else line(CUT_MARK)
            segments = Segment.adjust_line_length(segments, width - len(mark)) + mark
        if self._console.no_color:
            segments = list(Segment.remove_color(segments))
        system = COLOR_SYSTEMS.get(self._console.color_system or "")
        pieces = (
            style.render(text, color_system=system) if style else text
            for text, style, _ in segments
        )
        return "".join(pieces).encode(errors="replace") + b" " * spare


def move(row: int, column: int) -> bytes:
    return b"\x1b[%d;%dH" % (row + 1, column + 1)
