"""The text panels: each turns part of a snapshot into rows."""

from functools import lru_cache

from rich.cells import cell_len
from rich.console import Group

from hostcam.dashboard.fitting import cut_to, paragraph
from hostcam.dashboard.layout import Area
from hostcam.dashboard.screen import Line, line, render
from hostcam.events import Controls, FamilyChoice, Finding, Layer
from hostcam.render import tables
from hostcam.render.text import printable
from hostcam.tensors.spec import TensorSpec

_FULL_TABLE_COLUMNS = 64  # the least that a tensor's usual row needs
_NO_TENSORS = "None described yet. The inspection sketch prints them once, after a reset."


def title(text: str, width: int, note: str = "", style: str = "bold cyan") -> Line:
    note = f" {printable(note)}" if note else ""
    rest = width - cell_len(f"─ {text}{note}")
    rule = " ".ljust(rest, "─") if rest > 0 else ""
    return line(("─ ", "dim"), (text, style), (note + rule, "dim"))


def ready_rows(area: Area, rows: list[Line]) -> list[Line]:
    return rows


def tensors(area: Area, specs: tuple[TensorSpec, ...], family: FamilyChoice) -> list[Line]:
    if not specs:
        return [title("Tensors", area.width), *paragraph(_NO_TENSORS, area.width, "dim")]
    shown = specs[: max(0, area.height - 2)]
    notes = []
    if family.names:
        notes.append(f"{'likely' if family.is_decoded else 'could be'} {family.names[0]}")
    if len(shown) < len(specs):
        notes.append(f"{len(shown)} of {len(specs)} shown")
    if area.width < _FULL_TABLE_COLUMNS:
        table = tables.brief_tensor_table(shown)
    else:
        table = tables.tensor_table(shown, area.width)
    heading = title("Tensors", area.width, ", ".join(notes))
    assumption = paragraph(tables.assumption(specs), area.width, "dim")
    return [heading, *render(table, area.width), *assumption]


def tensors_height(specs: tuple[TensorSpec, ...]) -> int:
    """The title, the headings, each tensor, and any word on what was assumed."""
    return 2 + len(specs) + (1 if tables.assumption(specs) else 0)


def settings(area: Area, controls: Controls | None) -> list[Line]:
    heading = title("Settings", area.width, "type NAME=VALUE")
    if controls is None:
        return [heading, line(("The board has announced none.", "dim"))]
    return cut_to([heading, *render(tables.controls_table(controls), area.width)], area.height)


@lru_cache(1)  # Rich takes milliseconds over this and the next, and they seldom change
def layer_rows(known: tuple[Layer, ...], width: int) -> list[Line]:
    heading = title("Layers", width, f"{len(known)}; `hostcam describe` lists all")
    return [heading, *render(tables.layer_table(known), width)]


@lru_cache(1)
def finding_rows(findings: tuple[Finding, ...], width: int) -> list[Line]:
    if not findings:
        return []
    newest_first = findings[::-1]
    codes = dict.fromkeys(finding.code for finding in newest_first)
    heading = title("Findings", width, ", ".join(codes) if len(findings) > 1 else "", "bold yellow")
    return [heading, *render(Group(*map(tables.finding_text, newest_first)), width)]


def findings(area: Area, rows: list[Line]) -> list[Line]:
    return cut_to(rows, area.height, "! gives the findings the whole window")


def findings_page(area: Area, rows: list[Line]) -> list[Line]:
    heading = title("Findings", area.width, "any key closes this page", "bold yellow")
    return cut_to([heading, *(rows[1:] or [line(("None so far.", "dim"))])], area.height)
