"""The table of what can be set on the board."""

from rich.table import Table

from hostcam.protocol.neuro_n6.commands import CAMERA_CHOICES, Controls, Tunable
from hostcam.render.tables import table


def controls_table(controls: Controls) -> Table:
    rows = [(one.name, f"{one.value:.10g}", _choices(one)) for one in controls.tunables or ()]
    rows += [(name, "", CAMERA_CHOICES[name]) for name in controls.camera or ()]
    return table(["setting", "now", "takes"], rows)


def _choices(tunable: Tunable) -> str:
    span = f"{tunable.kind}, {tunable.low:.10g} to {tunable.high:.10g}"
    return "on or off" if tunable.kind == "bool" else span
