"""NNoM's three layer tables, from version 0.1 on. Each adds to what is known of a layer.

    #2   Conv2D     - ReLU     - (  28,  28,  12,)      84k (   784,  9408,     0)    1 1 - -
    #2  Conv2D     -       698          84k     121.30
    #2  Conv2D     -    0. 7      1. 6      (  28,  28,  12,)

They come from model_compile(), model_stat() and model_io_format(). The model's tensors are its
Input and Output layers.
"""

import math
import re
from dataclasses import replace
from typing import Any

from hostcam.events import Layer, Layers, Log
from hostcam.protocol.console.dialects.base import Dialect, Meaning
from hostcam.protocol.console.dialects.patterns import COUNT, shape_of
from hostcam.tensors.layouts import chw_shape
from hostcam.tensors.spec import Io, TensorSpec

_MOST_LAYERS = 999  # the number's field is three wide
_KIND = r"(?P<kind>[A-Za-z][\w/]{0,23}) *+-"
_ROW = rf" *+#(?P<number>\d{{1,3}}) *+{_KIND}"
_SHAPE = rf"\((?P<shape>(?: *+{COUNT}(?:,|(?=\)))){{1,8}}) *+\)"
_MACS = rf"(?: ++(?P<macs>{COUNT}(?:\.\d\d(?=[MG]))?)(?P<unit>[kMG]?))?"
_COMPILED = re.compile(
    rf" *+(?:#(?P<number>\d{{1,3}}) *+)?{_KIND} ++(?:(?P<activation>\w{{1,24}}) *+)?- {_SHAPE}"
    rf"{_MACS} *+\( *+\d+, *+\d+, *+\d+\)"
)
_TIMED = re.compile(rf"{_ROW} ++(?P<us>{COUNT}){_MACS}(?: ++\d+\.\d\d)?$")
_Q = r" ++-?\d{1,3}\. ?"  # "0. 7", "-3.10" and "8.-1" are pairs of integers
_FORMATTED = re.compile(rf"{_ROW}{_Q}-?\d{{1,3}}{_Q}(?P<dec>-?\d{{1,3}}) ++{_SHAPE}")
_UNITS = {None: 0, "": 1, "k": 10**3, "M": 10**6, "G": 10**9}
_HEADINGS = ("Layer", "Data format: Channel ", "NNoM version ", " blk_0:", "blk_0:")
_ENDS: dict[Io, str] = {"in": "Input", "out": "Output"}


class Nnom(Dialect):
    title = "NNoM"
    cues = (
        *("Time(us)", "Activation", "Data format: Channel ", "NNoM version ", "blk_0:", "- ("),
        *(f"{before}#{digit}" for before in ("\n", "\n ", "  ", ": ") for digit in range(10)),
    )

    def __init__(self) -> None:
        self._layers: dict[int, Layer] = {}
        self._layout: str | None = None  # not printed before 0.4
        self._last_number: int | None = None  # known once a table has ended
        self._under_time_heading = False
        self._unreported = False

    def is_listening(self) -> bool:
        return self._unreported or self._under_time_heading

    def read(self, t: float, line: str) -> Meaning | None:
        if line.startswith(_HEADINGS):
            return self._heading(t, line)
        if "- " not in line:
            return None
        if row := _COMPILED.match(line):
            return self._compiled(row)
        if row := _FORMATTED.match(line):
            return self._update(t, row, shape=shape_of(row["shape"]), q_dec=int(row["dec"]))
        # On its own, "#1 Alice - 20" could be anybody's.
        if (row := _TIMED.match(line)) and (self._under_time_heading or self._known(row)):
            return self._update(t, row, macs=_macs(row), time_us=int(row["us"]))
        return None

    def interrupt(self, t: float) -> Meaning:
        self._under_time_heading = False
        if self._unreported:
            self._last_number = max(self._layers, default=None)
        return self._report(t)

    def _heading(self, t: float, line: str) -> Meaning | None:
        if "blk_0:" in line:
            return [Log(t, line)]  # the sizes of memory blocks, which look like a plotter's line
        if "Time(us)" in line:
            self._under_time_heading = True
        elif "Activation" in line:
            self._layers, self._last_number = {}, None
        elif not line.startswith("Layer"):
            self._layout = next((name for name in ("HWC", "CHW") if name in line), None)
        return None

    def _compiled(self, row: re.Match[str]) -> Meaning | None:
        number = int(row["number"] or len(self._layers) + 1)
        if number > _MOST_LAYERS:
            return None
        if number in self._layers:  # compiled again, and the heading was lost
            self._layers.clear()
        shape, activation = shape_of(row["shape"]), row["activation"] or ""
        self._layers[number] = Layer(number, row["kind"], shape, activation, _macs(row))
        self._unreported = True
        return ()

    def _known(self, row: re.Match[str]) -> Layer | None:
        layer = self._layers.get(int(row["number"]))
        return layer if layer and layer.kind == row["kind"] else None

    def _update(self, t: float, row: re.Match[str], **news: Any) -> Meaning:
        number, known = int(row["number"]), self._known(row)
        if number in self._layers and not known:  # another model
            self._layers, self._last_number = {}, None
        self._layers[number] = replace(known or Layer(number, row["kind"], ()), **news)
        self._unreported = True
        # Nothing need follow these tables. With no earlier one to go by, any Output may be the end.
        is_last = number == self._last_number if self._last_number else row["kind"] == "Output"
        return self._report(t) if is_last else ()

    def _report(self, t: float) -> Meaning:
        unreported, self._unreported = self._unreported, False
        layers = tuple(layer for _, layer in sorted(self._layers.items()))
        if not (unreported and layers):
            return ()
        specs = [
            self._spec(io, index, layer)
            for io, kind in _ENDS.items()
            for index, layer in enumerate(end for end in layers if end.kind == kind)
            if layer.shape
        ]
        return [Layers(t, layers), *specs]

    def _spec(self, io: Io, index: int, layer: Layer) -> TensorSpec:
        shape, layout = layer.shape, self._layout
        # A CHW build's Input reorders the user's HWC data, but its Output is a plain copy.
        if layout and io == "in":
            layout = "HWC"
        memory = chw_shape(shape) if layout == "CHW" else shape
        name, size = f"layer{layer.number}", math.prod(shape)
        layout = layout if len(shape) == 3 else None
        spec = TensorSpec(io, index, name, shape, memory, "int8", size, layout=layout)
        return spec.with_fraction_bits(layer.q_dec)


def _macs(row: re.Match[str]) -> int:
    """From 10,000 up NNoM prints only the leading digits."""
    return round(float(row["macs"] or 0) * _UNITS[row["unit"]])
