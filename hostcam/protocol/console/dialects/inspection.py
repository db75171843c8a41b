"""The header lines of the Neuro N6's tensor-inspection sketch.

    out[0] Transpose_633_out_0 shape=1x116x1344x1 bytes=155904 scale=0.020020 zp=25

The line names no type, and its shape is not the memory order. Both are worked out here.
"""

import math
import re
from collections.abc import Callable
from typing import TypeVar

from hostcam.events import Log
from hostcam.protocol.console.dialects.base import Dialect, Meaning
from hostcam.tensors.spec import STORAGE, Shape, TensorSpec, usable_scale

_Number = TypeVar("_Number", int, float)

_SHAPE = r"\d{1,18}(?:x\d{1,18}){0,31}"
# Junk from a reset may come before the line, but not the first letters of a longer word.
_HEADER = re.compile(
    rf"(?<![A-Za-z_])(?P<io>in|out)\[(?P<index>\d{{1,9}})\] (?:(?P<name>\S*) )?"
    rf"shape=(?P<shape>{_SHAPE}) bytes=(?P<bytes>\d{{1,24}})(?P<fields>(?: \w+=[^\s\[]*)*+)$"
)
# Where the sketch dies when an output has no quantisation.
CUT_AT_SCALE = re.compile(r"out\[\d+\] \S* shape=\S+ bytes=\d+ scale=(?:\S+ zp=)?$")


class Inspection(Dialect):
    title = "the Neuro N6's inspection sketch"
    cues = ("shape=",)

    def read(self, t: float, line: str) -> Meaning | None:
        spec = parse_header(line) if "shape=" in line else None
        if spec is None:
            return None
        return [spec, Log(t, line, "warning")] if CUT_AT_SCALE.search(line) else [spec]


def parse_header(line: str) -> TensorSpec | None:
    found = _HEADER.search(line)
    if not found:
        return None
    fields = dict(field.split("=", 1) for field in found["fields"].split(" ")[1:])
    shape, nbytes = _shape(found["shape"]), int(found["bytes"])
    if "mem" in fields and not re.fullmatch(_SHAPE, fields["mem"]):
        return None
    memory = _shape(fields["mem"]) if "mem" in fields else memory_shape(shape)
    scale, zero_point = _numbers(fields.get("scale"), float), _numbers(fields.get("zp"), int)
    axis = _numbers(fields.get("axis"), int)

    stated = fields.get("type") in STORAGE
    if stated:
        dtype, assumed = fields["type"], False
    else:
        width = nbytes / (math.prod(memory) or math.inf)
        dtype, assumed = _infer_type(width, usable_scale(scale), zero_point)

    # A float has no scale, so whatever the sketch printed for it is garbage.
    quantised = "float" not in dtype and (not stated or "scale" in fields)
    if not quantised or not _can_hold(dtype, zero_point):
        zero_point = None
    lengths = {len(value) for value in (scale, zero_point) if isinstance(value, tuple)}
    per_axis = isinstance(axis, int) and 0 <= axis < len(memory) and lengths == {memory[axis]}
    if lengths and not per_axis:
        zero_point = None
    usable = usable_scale(scale) and zero_point is not None
    q_format = quantised and fields.get("format") == "q"
    return TensorSpec(
        io="in" if found["io"] == "in" else "out",
        index=int(found["index"]),
        name=found["name"] or "",
        shape=shape,
        memory_shape=memory,
        dtype=dtype,
        nbytes=nbytes,
        scale=scale if usable else None,
        zero_point=zero_point,
        axis=axis if per_axis and isinstance(axis, int) else None,
        dtype_assumed=assumed,
        scale_unusable=quantised and not usable,
        q_format=q_format,
        layout=fields.get("layout"),
    )


def memory_shape(printed: Shape) -> Shape:
    """Undoes ST's compiler, which pads every shape to four axes and moves the second to the end."""
    if len(printed) != 4:
        return printed
    memory: Shape = (printed[0], printed[3], printed[1], printed[2])
    # The true rank is lost. One leading axis of 1 stays, as the batch.
    while len(memory) > 2 and memory[:2] == (1, 1):
        memory = memory[1:]
    return memory


def _infer_type(width: float, has_scale: bool, zero_point: object) -> tuple[str, bool]:
    """The type of elements `width` bytes wide, and whether it is only assumed."""
    if width == 4:
        return "float32", False
    if width == 2:
        return "int16" if has_scale else "float16", True
    if width == 8:
        return "int64", True
    if isinstance(zero_point, int) and -128 <= zero_point <= 255 and not 0 <= zero_point <= 127:
        return "int8" if zero_point < 0 else "uint8", width != 1
    return "int8", True


def _can_hold(dtype: str, zero_point: int | tuple[int, ...] | None) -> bool:
    span = 1 << min(32, 8 * STORAGE[dtype].itemsize)
    points = zero_point if isinstance(zero_point, tuple) else (zero_point,)
    return all(point is not None and -span // 2 <= point < span for point in points)


def _shape(text: str) -> Shape:
    return tuple(map(int, text.split("x")))


def _numbers(
    text: str | None, kind: Callable[[str], _Number]
) -> _Number | tuple[_Number, ...] | None:
    try:
        numbers = tuple(map(kind, (text or "").split(",")))
    except ValueError:
        return None
    return numbers if len(numbers) > 1 else numbers[0]
