"""Text fitted to a panel: wrapped where there are rows for it, and marked where it is cut."""

import textwrap

from rich.cells import cell_len, chop_cells

from hostcam.dashboard.screen import CUT_MARK, Line, line
from hostcam.render.text import counted, printable


def wrap(text: str, width: int) -> list[str]:
    """Printable rows, and at least one."""
    text, width = printable(text), max(2, width)  # a character may be two cells wide
    if cell_len(text) <= width:
        return [text]
    rows = textwrap.wrap(text, width, break_on_hyphens=False)  # an option must stay whole
    # textwrap counts characters, not cells.
    return [part for row in rows for part in chop_cells(row, width)] or [""]


def paragraph(text: str, width: int, style: str = "none") -> list[Line]:
    return [line((row, style)) for row in wrap(text, width)]


def cut_to(rows: list[Line], height: int, advice: str = "") -> list[Line]:
    """A title and its rows. If they are too many, the last says how many are left out."""
    if len(rows) <= height or height < 2:
        return rows[:height]
    kept = rows[: height - 1]
    note = f"{CUT_MARK} {counted(len(rows) - len(kept), 'more row')}"
    return [*kept, line((f"{note}; {advice}" if advice else note, "dim"))]
