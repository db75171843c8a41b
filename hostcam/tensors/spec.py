"""The one description of a tensor that every runtime's convention is turned into."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from hostcam import limits
from hostcam.errors import LimitError, refuse_bytes

Array = NDArray[Any]
Shape = tuple[int, ...]
Io = Literal["in", "out"]
Scale = float | tuple[float, ...] | None  # a tuple has one for each channel
ZeroPoint = int | tuple[int, ...] | None

_NUMPY_TYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64"
# How each type's elements are held. NumPy has no bfloat16, so its bits travel as uint16.
STORAGE: dict[str, np.dtype[Any]] = {name: np.dtype(name) for name in _NUMPY_TYPES.split()}
STORAGE["bfloat16"] = np.dtype("uint16")


@dataclass(frozen=True)
class TensorSpec:
    """real = (raw - zero_point) * scale. Without a scale, raw values are the real ones."""

    io: Io
    index: int
    name: str
    shape: Shape  # as the runtime printed it
    memory_shape: Shape  # the row-major layout of the bytes
    dtype: str  # a key of STORAGE
    nbytes: int
    scale: Scale = None
    zero_point: ZeroPoint = None
    axis: int | None = None  # the axis of memory_shape that tuples run along
    dtype_assumed: bool = False
    scale_unusable: bool = False  # quantised, but nothing says by how much
    q_format: bool = False  # fixed point: the scale is a power of two, and is shown as Qm.n
    layout: str | None = None  # the runtime's name for the axes of memory_shape, such as CHW

    def __post_init__(self) -> None:
        if self.index >= limits.TENSORS:
            raise LimitError(f"{self.key} is past the limit of {limits.TENSORS} tensors.")
        if max(len(self.shape), len(self.memory_shape)) > limits.TENSOR_RANK:
            raise LimitError(f"{self.key} has more than the limit of {limits.TENSOR_RANK} axes.")
        refuse_bytes(self.key, max(self.nbytes, self.size), limits.TENSOR_BYTES)
        for parameter in (self.scale, self.zero_point):
            if isinstance(parameter, tuple) and len(parameter) != self._channels:
                raise ValueError(f"{self.key}: {len(parameter)} per-axis values fit no axis")

    @property
    def key(self) -> str:
        return f"{self.io}[{self.index}]"

    @property
    def size(self) -> int:
        return math.prod(self.memory_shape)

    @property
    def storage(self) -> np.dtype[Any]:
        return STORAGE[self.dtype]

    @property
    def is_float(self) -> bool:
        return "float" in self.dtype

    @property
    def channels_first(self) -> bool | None:
        """None unless the runtime has said."""
        return {"CHW": True, "HWC": False}.get((self.layout or "").removeprefix("N"))

    @property
    def fits(self) -> bool:
        """Whether the byte count is what the shape and the type need."""
        return self.size > 0 and self.size * self.storage.itemsize == self.nbytes

    @property
    def real_range(self) -> tuple[float, float] | None:
        """The lowest and highest real value that a quantised tensor can hold."""
        if self.scale is None or self.storage.kind not in "iu":
            return None
        bounds = np.iinfo(self.storage)
        ends = np.array([[bounds.min], [bounds.max]], float) - np.array(self.zero_point or 0)
        with np.errstate(over="ignore"):
            ends = ends * self.scale
        return float(ends.min()), float(ends.max())

    def with_scale(self, scale: Scale, zero_point: ZeroPoint, axis: int | None = None) -> Self:
        """The same tensor, quantised. Whatever a runtime gives for a float means nothing."""
        if self.is_float:
            return self
        usable = usable_scale(scale)
        return replace(
            self,
            scale=scale if usable else None,
            zero_point=zero_point,
            axis=axis,
            scale_unusable=not usable,
            q_format=False,
        )

    def reshaped(self, shape: Shape) -> Self:
        nbytes = math.prod(shape) * self.storage.itemsize
        return replace(self, shape=shape, memory_shape=shape, nbytes=nbytes)

    def with_fraction_bits(self, bits: int | None) -> Self:
        """The same tensor in fixed point: real = raw / 2**bits. None if they are not known."""
        scaled = self.with_scale(None, None) if bits is None else self.with_scale(2.0**-bits, 0)
        return replace(scaled, q_format=not self.is_float)

    def dequantize(self, raw: Array, precision: type[np.floating[Any]] = np.float32) -> Array:
        """Real values of the whole tensor or, unless it is per-axis, of any part of it."""
        if self.axis is None:
            return self._real(raw, self.scale, self.zero_point, precision)
        along_axis = [-1] + [1] * (len(self.memory_shape) - 1 - self.axis)
        scale, zero_point = (
            np.reshape(value, along_axis) if isinstance(value, tuple) else value
            for value in (self.scale, self.zero_point)
        )
        return self._real(raw, scale, zero_point, precision)

    def dequantize_first(self, rows: Array) -> Array:
        """Real values of rows that each hold the tensor's first elements."""
        if self.axis is None:
            return self._real(rows, self.scale, self.zero_point, np.float64)
        stride = max(1, math.prod(self.memory_shape[self.axis + 1 :]))
        channels = np.arange(rows.shape[-1]) // stride
        scale, zero_point = (
            np.take(value, channels, mode="wrap") if isinstance(value, tuple) else value
            for value in (self.scale, self.zero_point)
        )
        return self._real(rows, scale, zero_point, np.float64)

    @property
    def _channels(self) -> int | None:
        known = self.axis is not None and 0 <= self.axis < len(self.memory_shape)
        return self.memory_shape[self.axis or 0] if known else None

    def _real(self, raw: Array, scale: Any, zero_point: Any, precision: Any) -> Array:
        if self.dtype == "bfloat16":
            raw = (raw.astype(np.uint32) << 16).view(np.float32)
        # NaN and overflow are the findings' to report, not NumPy's.
        with np.errstate(all="ignore"):
            real = raw.astype(precision)  # widen first: in int8, 127 - (-128) wraps
            if scale is not None:
                real -= 0 if zero_point is None else zero_point
                real *= scale
        return real


@dataclass(frozen=True, eq=False)
class Tensor:
    """A whole tensor. `raw` has the spec's memory shape and storage type."""

    spec: TensorSpec
    raw: Array

    @property
    def values(self) -> Array:
        """The real values as float32; the raw ones where the scale is unusable."""
        return self.spec.dequantize(self.raw)

    @property
    def shared_values(self) -> Array:
        """The same, but not to be changed: plain floats are not copied."""
        return self.raw if self.spec.dtype == "float32" and self.spec.scale is None else self.values


def usable_scale(scale: Scale) -> bool:
    scales = scale if isinstance(scale, tuple) else (scale,)
    return all(value is not None and 0 < value < math.inf for value in scales)


def sides(spec: TensorSpec) -> Shape:
    """The shape without its axes of 1, which exports add, and compilers and printouts drop."""
    return tuple(side for side in spec.memory_shape if side != 1)


def format_shape(shape: Shape) -> str:
    return "x".join(map(str, shape))


def format_shapes(specs: Sequence[TensorSpec], most: int = 8) -> str:
    shown = ", ".join(format_shape(spec.memory_shape) for spec in specs[:most])
    return f"{shown}, ..." if len(specs) > most else shown


def finite_range(values: Array) -> tuple[float | None, float | None, float | None]:
    """The lowest, the highest and the mean of the values that are finite, if there are any."""
    are_finite = np.isfinite(values)
    finite = values if are_finite.all() else values[are_finite]
    if not finite.size:
        return None, None, None
    return float(finite.min()), float(finite.max()), float(finite.mean(dtype=float))
