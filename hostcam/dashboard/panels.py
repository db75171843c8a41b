"""The text panels: each turns part of a snapshot into rows."""

from functools import lru_cache

from rich.console import Group

from hostcam.dashboard.layout import Area
from hostcam.dashboard.screen import Line, line, render
from hostcam.events import Controls, FamilyChoice, Finding, Layer, Log
from hostcam.render import tables
from hostcam.render.text import clock_time, printable
from hostcam.tensors.spec import TensorSpec

_LEVEL_STYLES = {"info": "none", "warning": "yellow", "error": "bold red"}


def title(text: str, width: int, note: str = "", style: str = "bold cyan") -> Line:
    note = f"{printable(note)} " if note else ""
    return line(("─ ", "dim"), (f"{text} ", style), (note + "─" * width, "dim"))


def ready_rows(area: Area, rows: list[Line]) -> list[Line]:
    return rows


def tensors(area: Area, specs: tuple[TensorSpec, ...], family: FamilyChoice) -> list[Line]:
    if not specs:
        waiting = "None described yet. The inspection sketch prints them once, after a reset."
        return [title("Tensors", area.width), line((waiting, "dim"))]
    shown = specs[: max(0, area.height - 2)]
    hidden = len(specs) - len(shown)
    note = f"{hidden} more in a taller window" if hidden else tables.assumption(specs)
    if family.names:
        note = f"{'likely' if family.is_decoded else 'could be'} {family.names[0]}  {note}".rstrip()
    table = tables.tensor_table(shown, area.width)
    return [title("Tensors", area.width, note), *render(table, area.width)]


def settings(area: Area, controls: Controls | None) -> list[Line]:
    heading = title("Settings", area.width, "type NAME=VALUE")
    if controls is None:
        return [heading, line(("The board has announced none.", "dim"))]
    return [heading, *render(tables.controls_table(controls), area.width)]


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


def console(area: Area, logs: tuple[Log, ...], unfinished: Log | None, back: int) -> list[Line]:
    """The console, `back` lines before its end."""
    room = max(0, area.height - 1)
    end = len(logs) - back
    shown = list(logs[max(0, end - room) : end])
    if unfinished and not back:
        shown.append(unfinished)
    rows = []
    for log in shown[max(0, len(shown) - room) :]:
        text = printable(log.text[: area.width])
        rows.append(line((f"{clock_time(log.t)} ", "dim"), (text, _LEVEL_STYLES[log.level])))
    note = f"{back} newer lines below, End returns" if back else ""
    return [title("Console", area.width, note), *rows]
