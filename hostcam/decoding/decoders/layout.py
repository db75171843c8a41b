"""Which axis is which, and the grids that a number of rows can have come from."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from hostcam.decoding.decoders.base import MisfitError, Model, Outputs, Size, require
from hostcam.decoding.decoders.part import Part
from hostcam.tensors.spec import Array, Shape

STRIDES = (8, 16, 32)  # of every three-level head here
_CELLS_PER_COARSEST = 21  # 16 + 4 + 1


@dataclass(frozen=True)
class Rows:
    """An output with a row for each candidate."""

    position: int
    count: int
    channels: int
    channels_first: bool

    @classmethod
    def both_ways(cls, position: int, shape: Shape) -> list["Rows"]:
        """The longer axis as the rows, then the shorter."""
        require(len(shape) in (1, 2))
        one, other = (*shape, 1)[:2]
        ways = [cls(position, other, one, len(shape) == 2), cls(position, one, other, False)]
        return ways if other >= one else ways[::-1]

    @classmethod
    def all_of(cls, model: Model) -> list["Rows"]:
        return [cls.both_ways(*output)[0] for output in enumerate(model.shapes)]

    def of(self, outputs: Outputs) -> Part:
        part = outputs[self.position].channels_last(self.channels_first)
        return part.reshape(self.count, self.channels)


@dataclass(frozen=True)
class Map:
    """An output with channels for each cell of a grid."""

    position: int
    size: Size
    channels: int
    channels_first: bool

    @classmethod
    def both_ways(cls, position: int, shape: Shape) -> list["Map"]:
        """Channel-last, then channel-first."""
        require(len(shape) in (2, 3))
        if len(shape) == 2:
            return [cls(position, (shape[1], shape[0]), 1, False)] * 2
        a, b, c = shape
        return [cls(position, (b, a), c, False), cls(position, (c, b), a, True)]

    @classmethod
    def likeliest(cls, model: Model, position: int, fits: Callable[["Map"], bool]) -> "Map":
        """The way round that the runtime names, else the one shaped most like the input."""
        ways, stated = cls.both_ways(position, model.shapes[position]), model.outputs[position]
        ways = [way for way in ways if way.channels_first == stated.channels_first] or ways
        ways = list(filter(fits, ways))
        require(ways)
        # Channel-last is far more common, so the other way has to be clearly better.
        return min(ways, key=lambda way: _skew(way.size, model) + 0.2 * way.channels_first)

    def stride(self, model: Model) -> int | None:
        return model.input_size and round(model.input_size[0] / self.size[0])

    def of(self, outputs: Outputs) -> Part:
        """A row for each cell, in reading order."""
        part = outputs[self.position].channels_last(self.channels_first)
        return part.reshape(-1, self.channels)


def pyramid(model: Model, maps_per_level: int) -> list[list[Map]]:
    """The outputs as three levels, finest first, each with half the side of the one before."""
    require(len(model.shapes) == len(STRIDES) * maps_per_level)
    ways = (Map.both_ways(*output) for output in enumerate(model.shapes))
    for maps in zip(*ways, strict=True):
        sizes = sorted({one.size for one in maps}, reverse=True)
        levels = [[one for one in maps if one.size == size] for size in sizes]
        halved = [_cells(sizes[0], step) for step in (1, 2, 4)]
        channels = {tuple(sorted(one.channels for one in level)) for level in levels}
        if sizes == halved and len(channels) == 1:
            return levels
    raise MisfitError


def grids(cells: int, model: Model) -> list[Size]:
    """Every grid of so many cells, those shaped most like the input first; else landscape first."""
    sides = [side for side in range(1, math.isqrt(cells) + 1) if cells % side == 0]
    sizes = [(cells // side, side) for side in sides] + [(side, cells // side) for side in sides]
    return sorted(sizes, key=lambda size: _skew(size, model))


def input_sizes(cells: int, model: Model) -> list[Size]:
    """The inputs that have so many cells at strides 8, 16 and 32, likeliest first."""
    if size := model.input_size:
        counted = sum(math.prod(_cells(size, stride)) for stride in STRIDES)
        return [size] if counted == cells else []
    coarsest, rest = divmod(cells, _CELLS_PER_COARSEST)
    sizes = [] if rest else grids(coarsest, model)
    return [(32 * columns, 32 * rows) for columns, rows in sizes if min(columns, rows) > 2]


def level_sizes(size: Size) -> list[Size]:
    return [_cells(size, stride) for stride in STRIDES]


def locate(rows: Array, levels: Sequence[tuple[Size, int]]) -> tuple[Array, Array]:
    """The column and row of each row's cell, and the size of that cell's grid.

    `levels` gives each grid in turn, with the number of rows for each of its cells.
    """
    sizes, per_cell = map(np.array, zip(*levels, strict=True))
    counts = sizes.prod(axis=1) * per_cell
    level = np.searchsorted(counts.cumsum(), rows, side="right")
    cell = (rows - (counts.cumsum() - counts)[level]) // per_cell[level]
    return np.stack(np.divmod(cell, sizes[level, 0])[::-1], axis=1), sizes[level]


def assumed_input(size: Size, model: Model) -> str:
    if model.input_size:
        return ""
    return f"The input is taken as {size[0]}x{size[1]}; a description of in[0] would settle it."


def _cells(size: Size, stride: int) -> Size:
    return math.ceil(size[0] / stride), math.ceil(size[1] / stride)


def _skew(size: Size, model: Model) -> float:
    width, height = model.input_size or (1, 1)
    one, other = size[0] * height, size[1] * width
    return math.log(max(one, other) / min(one, other))
