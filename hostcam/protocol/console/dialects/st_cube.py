"""What ST's X-CUBE-AI test applications and ST.AI runtime print: tensors and timing.

    I[0]  s8, scale=0.058037, zero=31, 6144 bytes, shape=(96,64,1) (USER domain)
    I[0] (1,1,1,130)130/i8 1:(0.003921,-128), @0x20000400/130
    i[0]  name=Input_0_out_0 (1,96,64,1) i8(7.0) (fmt=0x00840440) @0x2FFB0000/6144
          scale=0.058037 zeropoint=31

All three give the shape in memory order.
"""

import re
from functools import lru_cache

from hostcam.events import Log, Result
from hostcam.predictions import Prediction
from hostcam.protocol.console.dialects.base import CACHED, Dialect, Meaning, unknown_type
from hostcam.protocol.console.dialects.patterns import COUNT, DECIMAL, DIMS, INTEGER, shape_of
from hostcam.tensors.spec import STORAGE, Io, TensorSpec

_START = rf"\s*+(?P<io>[IOio])\[(?P<index>{COUNT})\] ++"
_TYPE = r"(?P<type>(?:[siu]|float|bool)\d{0,2})"
_SHAPE = rf"\((?P<shape>{DIMS}),?\)"
_Q = r"-?\d{1,3}\.(?P<fraction>-?\d{1,3})"
_PLACE = rf" *+(?:@\w{{1,18}}|\(User Domain\))/(?P<bytes>{COUNT})$"
_PAIR = rf"\(({DECIMAL}), ?({INTEGER})\)"
_LAYOUTS = [
    re.compile(
        rf"{_START}{_TYPE}, ?(?:scale=(?P<scale>{DECIMAL}), zero=(?P<zp>{INTEGER}), |Q{_Q}, )?"
        rf"(?P<bytes>{COUNT}) bytes, shape={_SHAPE}"
    ),
    re.compile(
        rf"{_START}{_SHAPE}{COUNT}/{_TYPE}"
        rf"(?: (?P<channels>{COUNT}):(?P<pairs>(?:{_PAIR},? ?)++)\.*+| ?Q{_Q})?{_PLACE}"
    ),
    re.compile(
        rf"{_START}(?:name=(?P<name>\S*+) ++)?{_SHAPE} {_TYPE}(?:\({_Q}\))? "
        rf"\(fmt=(?P<format>\w{{1,18}})\){_PLACE}"
    ),
]
_OTHER_BUFFER = re.compile(r"\s*+[aws]\[\d+\] ")
_SCALE = re.compile(rf"\s*+scale=({DECIMAL}) zeropoint=({INTEGER})$")
_DURATION = re.compile(rf"\s*+duration *+: ({DECIMAL}) ?ms")
_KINDS = {"s": "int", "i": "int", "u": "uint"}


class StCube(Dialect):
    title = "ST's X-CUBE-AI"
    cues = (
        *("shape=(", "(fmt=", " @0x", "zeropoint=", "/float", "/bool"),
        *('Results for "', "duration  ", "duration :", "duration:"),
        *(f"/{kind}{digit}" for kind in _KINDS for digit in range(10)),
    )

    def __init__(self) -> None:
        self._awaiting_scale: TensorSpec | None = None
        self._is_given = False  # that tensor has been given out as it is
        self._awaiting_duration = False
        self._results = 0

    def is_listening(self) -> bool:
        return bool(self._awaiting_scale) and not self._is_given

    def read(self, t: float, line: str) -> Meaning | None:
        if ("] " in line and "/" in line) or "shape=(" in line:
            return self._buffer(t, line)
        if self._awaiting_scale and (found := _SCALE.match(line)):
            spec, self._awaiting_scale = self._awaiting_scale, None
            return [spec.with_scale(float(found[1]), int(found[2]))]
        if 'Results for "' in line:
            self._awaiting_duration = " inferences @" in line
        elif self._awaiting_duration and (found := _DURATION.match(line)):
            self._awaiting_duration = False
            self._results += 1
            timing = {"inference": float(found[1])}
            return [Result(t, self._results, "st_timing", Prediction(), timing)]
        return None

    def interrupt(self, t: float) -> Meaning:
        # It stays open, in case only a stray line has come between it and its scale.
        self._is_given = True
        return [self._awaiting_scale] if self._awaiting_scale else ()

    def _buffer(self, t: float, line: str) -> Meaning | None:
        found = _layout(line)
        if not found and not (self._awaiting_scale and _OTHER_BUFFER.match(line)):
            return None
        earlier, self._awaiting_scale = self.interrupt(t), None
        return [*earlier, *(self._tensor(t, found) if found else [Log(t, line)])]

    def _tensor(self, t: float, found: re.Match[str]) -> Meaning:
        io: Io = "in" if found["io"] in "Ii" else "out"
        kind = found["type"]
        dtype = _KINDS[kind[0]] + kind[1:] if kind[0] in _KINDS else kind.replace("bool8", "bool")
        if dtype not in STORAGE:
            return [unknown_type(t, f"{io}[{int(found['index'])}]", kind)]
        spec = _spec(io, dtype, found)
        if "format" in found.re.groupindex and not spec.is_float:
            # i8(7.0) is the whole story only if no scale follows.
            self._awaiting_scale, self._is_given = spec, False
            return ()
        return [spec]


@lru_cache(CACHED)
def _layout(line: str) -> re.Match[str] | None:
    return next(filter(None, (layout.match(line) for layout in _LAYOUTS)), None)


@lru_cache(CACHED)
def _spec(io: Io, dtype: str, found: re.Match[str]) -> TensorSpec:
    fields = found.groupdict()
    index, name, nbytes = int(fields["index"]), fields.get("name") or "", int(fields["bytes"])
    shape = shape_of(fields["shape"])
    return _quantised(TensorSpec(io, index, name, shape, shape, dtype, nbytes), fields)


def _quantised(spec: TensorSpec, fields: dict[str, str]) -> TensorSpec:
    if fields["fraction"]:
        return spec.with_fraction_bits(int(fields["fraction"]))
    if fields.get("scale"):
        return spec.with_scale(float(fields["scale"]), int(fields["zp"]))
    if not fields.get("pairs"):
        return spec
    pairs = re.findall(_PAIR, fields["pairs"])
    scales, points = tuple(float(scale) for scale, _ in pairs), tuple(int(zp) for _, zp in pairs)
    if int(fields["channels"]) == 1:
        return spec.with_scale(scales[0], points[0])
    if int(fields["channels"]) == len(pairs) == spec.shape[-1]:
        return spec.with_scale(scales, points, axis=len(spec.shape) - 1)
    return spec.with_scale(None, None)  # the list stops after four channels
