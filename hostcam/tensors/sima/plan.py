"""Where each tensor lies in a buffer and how it is stored, whichever kind of file said so."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from hostcam.tensors.layouts import chw_shape, hwc_to_chw
from hostcam.tensors.pictures import View
from hostcam.tensors.sima.fields import Field, invalid
from hostcam.tensors.spec import STORAGE, Array, Io, Shape, TensorSpec, format_shape
from hostcam.tensors.tiling import Encoding, Tiling

TILE_ALIGNMENT = 16


@dataclass(frozen=True)
class Stored:
    """One tensor of a buffer."""

    name: str
    dtype: str
    shape: Shape  # channels last, if it is tiled
    tile: Shape | None = None
    encoding: Encoding | None = None  # None: padded, but the file does not say how
    alignment: int = 1
    offset: int | None = None  # None: straight after the tensor before
    divisors: tuple[float, ...] = ()  # one, or one a channel
    zero_points: tuple[int, ...] = ()
    # What is done to it once it is dense, in this order.
    crop: tuple[slice, ...] = ()
    reshaped: Shape | None = None
    to_chw: bool = False

    @cached_property
    def tiling(self) -> Tiling | None:
        if self.tile is None:
            return None
        frame, tile = _four_axes(self.shape), _four_axes(self.tile)
        if any(side > whole for side, whole in zip(tile, frame, strict=True)):
            sizes = f"{format_shape(self.tile)} is larger than its frame"
            raise invalid(f"the tile {sizes}, {format_shape(self.shape)}")
        width = STORAGE[self.dtype].itemsize
        return Tiling(frame, tile, width, self.encoding or "cblock16", self.alignment)

    @property
    def nbytes(self) -> int:
        tiling = self.tiling
        return tiling.nbytes if tiling else math.prod(self.shape) * STORAGE[self.dtype].itemsize

    @property
    def dense_shape(self) -> Shape:
        cropped = tuple(part.stop - part.start for part in self.crop)
        return self.reshaped or cropped or self.shape

    def dequantized_by(self, divisor: Field, zero_point: Field) -> "Stored":
        if not divisor or "float" in self.dtype:
            return self
        return replace(self, divisors=(divisor.divisor(),), zero_points=(zero_point.signed(),))

    def spec(self, io: Io, index: int) -> TensorSpec:
        memory = self._batch_shape
        if self.to_chw:
            memory = memory[:-3] + chw_shape(memory[-3:])
        dtype = "float32" if self.dtype == "bfloat16" else self.dtype
        nbytes = math.prod(memory) * STORAGE[dtype].itemsize
        spec = TensorSpec(io, index, self.name, self.dense_shape, memory, dtype, nbytes)
        if self.tile and not self.reshaped:  # only pictures are tiled, channels last
            spec = replace(spec, layout="CHW" if self.to_chw else "HWC")
        scales = tuple(1 / divisor for divisor in self.divisors)  # SiMa's dq_scale divides
        if not scales:
            return spec.with_scale(None, None)
        if len(scales) == 1:
            return spec.with_scale(scales[0], self.zero_points[0])
        if len(scales) != memory[-1]:
            raise invalid(f"{spec.key} has {len(scales)} scales for {memory[-1]} channels")
        return spec.with_scale(scales, self.zero_points, axis=len(memory) - 1)

    def read(self, data: Array) -> Array:
        """The dense elements, from bytes that start with this tensor's."""
        tiling = self.tiling
        raw = (tiling.undo(data) if tiling else data[: self.nbytes]).view(STORAGE[self.dtype])
        raw = raw.reshape(self.shape)[self.crop].reshape(self._batch_shape)
        if self.dtype == "bfloat16":
            raw = np.left_shift(raw, 16, dtype=np.uint32).view(np.float32)
        return hwc_to_chw(raw) if self.to_chw else np.ascontiguousarray(raw)

    @property
    def _batch_shape(self) -> Shape:
        """Three axes are height, width and channels. In other ranks a leading 1 is the batch."""
        shape = self.dense_shape
        while len(shape) > 4 and shape[0] == 1:
            shape = shape[1:]
        return shape if shape[0] == 1 and len(shape) in (2, 4) else (1, *shape)


@dataclass
class Plan:
    """What a description says of a buffer. `notes` has what it left open, for the user."""

    stored: list[Stored]
    io: Io = "out"
    view: View | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def specs(self) -> tuple[TensorSpec, ...]:
        return tuple(stored.spec(self.io, index) for index, stored in enumerate(self.stored))

    @property
    def spans(self) -> list[slice]:
        spans, end = [], 0
        for stored in self.stored:
            start = end if stored.offset is None else stored.offset
            spans.append(slice(start, end := start + stored.nbytes))
        return spans


def refuse_batches(size: Field) -> None:
    if size.signed() > 1:
        raise invalid(f"{size.path} is {size.value}, and only a batch of 1 can be read")


def _four_axes(shape: Shape) -> Shape:
    if math.prod(shape[:-4]) > 1:
        raise invalid(f"{format_shape(shape)} has more axes than depth, height, width and channels")
    return (1, 1, 1, *shape)[-4:]
