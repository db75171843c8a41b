"""The text panels: each turns part of a snapshot into rows."""

from rich.console import Group

from hostcam.dashboard.layout import Area
from hostcam.dashboard.screen import Line, Screen, line
from hostcam.dashboard.state import Snapshot
from hostcam.events import Finding, Layer, Log
from hostcam.protocol.neuro_n6.commands import Controls
from hostcam.render import tables
from hostcam.render.controls_table import controls_table
from hostcam.render.text import clock_time, printable
from hostcam.tensors.spec import TensorSpec

_LEVEL_STYLES = {"info": "none", "warning": "yellow", "error": "bold red"}


def title(text: str, width: int, note: str = "", style: str = "bold cyan") -> Line:
    note = f"{printable(note)} " if note else ""
    return line(("─ ", "dim"), (f"{text} ", style), (note + "─" * width, "dim"))


def tensors(screen: Screen, specs: tuple[TensorSpec, ...], family: str, area: Area) -> list[Line]:
    if not specs:
        waiting = "None described yet. The inspection sketch prints them once, after a reset."
        return [title("Tensors", area.width), line((waiting, "dim"))]
    shown = specs[: max(0, area.height - 2)]
    hidden = len(specs) - len(shown)
    note = f"{hidden} more in a taller window" if hidden else tables.assumption(specs)
    note = "  ".join(filter(None, [family and f"likely {family}", note]))
    table = tables.tensor_table(shown, area.width)
    return [title("Tensors", area.width, note), *screen.render(table, area.width)]


def settings(screen: Screen, controls: Controls | None, area: Area) -> list[Line]:
    heading = title("Settings", area.width, "type NAME=VALUE")
    if controls is None:
        return [heading, line(("The board has announced none.", "dim"))]
    return [heading, *screen.render(controls_table(controls), area.width)]


def layers(screen: Screen, known: tuple[Layer, ...], width: int) -> list[Line]:
    if not known:
        return []
    heading = title("Layers", width, f"{len(known)}; `hostcam describe` lists all")
    return [heading, *screen.render(tables.layer_table(known), width)]


def findings(screen: Screen, found: tuple[Finding, ...], width: int) -> list[Line]:
    if not found:
        return []
    newest_first = Group(*map(tables.finding_text, reversed(found)))
    codes = ", ".join(dict.fromkeys(one.code for one in reversed(found))) if found[1:] else ""
    return [title("Findings", width, codes, "bold yellow"), *screen.render(newest_first, width)]


def console(snapshot: Snapshot, area: Area, back: int) -> list[Line]:
    """The console, `back` lines before its end."""
    room = max(0, area.height - 1)
    end = len(snapshot.console) - back
    shown = list(snapshot.console[max(0, end - room) : end])
    if snapshot.unfinished_line and not back:
        shown.append(Log(snapshot.summary.t, snapshot.unfinished_line))
    rows = [
        line(
            (clock_time(log.t) + " ", "dim"),
            (printable(log.text[: area.width]), _LEVEL_STYLES[log.level]),
        )
        for log in shown[max(0, len(shown) - room) :]
    ]
    note = f"{back} newer lines below, End returns" if back else ""
    return [title("Console", area.width, note), *rows]
