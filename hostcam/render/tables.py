"""The tables that both the reports and the dashboard show, and the console that lays them out."""

import sys
from collections.abc import Iterable, Sequence
from typing import Literal

from rich.console import Console
from rich.table import Table
from rich.text import Text

from hostcam.events import Controls, Finding, Layer, Tunable
from hostcam.protocol.neuro_n6.commands import CAMERA_CHOICES
from hostcam.render.plain import parameter_text, q_text, scale_text
from hostcam.render.text import printable
from hostcam.tensors.spec import TensorSpec, format_shape

_WIDE = 110  # columns, from which a usual tensor's row has room for its range
_RIGHT_ALIGNED = {"bytes", "scale", "zp", "MACs", "time", "share"}
_TENSOR_HEADINGS = (
    "tensor",
    "name",
    "printed",
    "in memory",
    "type",
    "bytes",
    "scale",
    "zp",
    "range",
)
_LAYER_HEADINGS = ("#", "layer", "activation", "output", "format", "MACs", "time", "share")


def output() -> Console:
    """Into a pipe nothing is wrapped, so that a search finds each line whole."""
    width = None if sys.stdout.isatty() else 10_000
    return Console(markup=False, highlight=False, emoji=False, width=width)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], gap: int = 2) -> Table:
    """Cells are literal text. In a narrow window the name gives way, and never a number."""
    grid = Table(box=None, padding=(0, gap, 0, 0), pad_edge=False)
    grid.header_style = "dim"
    for heading in headings:
        justify: Literal["left", "right"] = "right" if heading in _RIGHT_ALIGNED else "left"
        grid.add_column(heading, justify=justify, no_wrap=heading != "name")
    for row in rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    grid.columns[0].style = "bold"
    return grid


def tensor_table(specs: Sequence[TensorSpec], width: int) -> Table:
    if width >= _WIDE:
        return _tensor_columns(specs, _TENSOR_HEADINGS, gap=2)
    return _tensor_columns(specs, _TENSOR_HEADINGS[:-1], gap=1)


def range_table(specs: Sequence[TensorSpec], width: int) -> Table | None:
    """What `tensor_table` has no room for in a narrow window."""
    return None if width >= _WIDE else _tensor_columns(specs, ("tensor", "name", "range"), gap=2)


def brief_tensor_table(specs: Sequence[TensorSpec]) -> Table:
    """Only what it takes to read a tensor's bytes."""
    return _tensor_columns(specs, ("tensor", "in memory", "type", "scale", "zp"), gap=1)


def layer_table(layers: Sequence[Layer]) -> Table:
    """A column that the runtime printed nothing for is left out."""
    total_us = sum(layer.time_us or 0 for layer in layers)  # 0 on a port with no timer
    rows = [_layer_row(layer, total_us) for layer in layers]
    headings = [key for key in _LAYER_HEADINGS if key == "#" or any(row[key] for row in rows)]
    return table(headings, ([row[key] for key in headings] for row in rows))


def controls_table(controls: Controls) -> Table:
    tunables = controls.tunables or ()
    rows = [(tunable.name, f"{tunable.value:.10g}", _choices(tunable)) for tunable in tunables]
    rows += [(name, "", CAMERA_CHOICES[name]) for name in controls.camera or ()]
    return table(["setting", "now", "takes"], rows)


def assumption(specs: Sequence[TensorSpec]) -> str:
    """What the question mark in the table means, if there is one."""
    assumed = [spec for spec in specs if spec.dtype_assumed]
    if any(spec.q_format and spec.scale_unusable for spec in specs):
        return "Q? is not known until the sketch calls model_io_format()."
    if not assumed:
        return ""
    other = "uint8" if assumed[0].dtype == "int8" else "TYPE"
    return f"? {assumed[0].dtype} is assumed: the line has no type. --dtype {other} corrects it."


def finding_text(finding: Finding) -> Text:
    return Text.assemble((finding.code, "bold yellow"), "  ", printable(finding.text))


def _choices(tunable: Tunable) -> str:
    span = f"{tunable.kind}, {tunable.low:.10g} to {tunable.high:.10g}"
    return "on or off" if tunable.kind == "bool" else span


def _tensor_columns(specs: Sequence[TensorSpec], headings: Sequence[str], gap: int) -> Table:
    rows = map(_tensor_row, specs)
    return table(headings, ([row[key] for key in headings] for row in rows), gap)


def _tensor_row(spec: TensorSpec) -> dict[str, str]:
    ends = spec.real_range
    cells = [
        spec.key,
        spec.name,
        format_shape(spec.shape),
        f"{format_shape(spec.memory_shape)} {spec.layout or ''}".rstrip(),
        f"{spec.dtype}?" if spec.dtype_assumed else spec.dtype,
        str(spec.nbytes),
        scale_text(spec),
        parameter_text(spec.zero_point),
        "{:.4g} to {:.4g}".format(*ends) if ends else "-",
    ]
    return dict(zip(_TENSOR_HEADINGS, cells, strict=True))


def _layer_row(layer: Layer, total_us: int) -> dict[str, str]:
    timed = total_us and layer.time_us is not None
    cells = [
        str(layer.number),
        layer.kind,
        layer.activation,
        format_shape(layer.shape),
        "" if layer.q_dec is None else q_text(layer.q_dec),
        f"{layer.macs:,}" if layer.macs else "",
        f"{layer.time_us:,} us" if timed else "",
        f"{(layer.time_us or 0) / total_us:.0%}" if timed else "",
    ]
    return dict(zip(_LAYER_HEADINGS, cells, strict=True))
