"""The grids of a head's levels, and the sizes of input that a set of outputs can have come from."""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from hostcam.decoding.options import Size
from hostcam.tensors.spec import Array, Shape

_SIDE_STEP, _LONGEST_SIDE = 16, 2048  # of an input that is not described
_WIDEST_ASPECT = 4
_USUAL_SIDE_STEP = 32
FEWEST_CELLS_A_SIDE = 2  # an axis of 1 would be lost from the shape


class Pyramid(NamedTuple):
    """For each level, finest first: the pixels of a cell's side, and the anchors of a cell."""

    strides: tuple[int, ...]
    anchors: tuple[int, ...]

    def grids(self, size: Size) -> list[Size]:
        width, height = size
        return [(math.ceil(width / stride), math.ceil(height / stride)) for stride in self.strides]

    def rows(self, size: Size) -> int:
        cells = map(math.prod, self.grids(size))
        return sum(count * anchors for count, anchors in zip(cells, self.anchors, strict=True))


@functools.lru_cache(256)
def sizes_with_rows(pyramid: Pyramid, rows: int) -> list[Size]:
    """The inputs that have so many candidates, squarest first."""
    sizes, cells = _every_size(pyramid.strides)
    return _likeliest(sizes[cells @ pyramid.anchors == rows], pyramid)


@functools.lru_cache(256)
def sizes_with_shapes(pyramid: Pyramid, shapes: tuple[Shape, ...]) -> list[Size]:
    """The inputs for which every shape has room for one level or for all, squarest first."""
    sizes, cells = _every_size(pyramid.strides)
    for shape in shapes:
        rows = cells * pyramid.anchors
        counts = np.column_stack([cells, rows, rows.sum(axis=1)])
        sides = {*shape, *(first * second for first, second in itertools.pairwise(shape))}
        fits = np.isin(counts, list(sides)).any(axis=1)
        sizes, cells = sizes[fits], cells[fits]
    return _likeliest(sizes, pyramid)


@functools.cache
def _every_size(strides: tuple[int, ...]) -> tuple[Array, Array]:
    """Rows of width and height, and for each the number of cells at every stride."""
    shortest = FEWEST_CELLS_A_SIDE * max(strides[-1], _SIDE_STEP)
    sides = np.arange(shortest, _LONGEST_SIDE + 1, _SIDE_STEP)
    widths, heights = (grid.ravel() for grid in np.meshgrid(sides, sides))
    is_sane = np.maximum(widths, heights) <= _WIDEST_ASPECT * np.minimum(widths, heights)
    widths, heights = widths[is_sane], heights[is_sane]
    cells = [-(-widths // stride) * -(-heights // stride) for stride in strides]
    return np.column_stack([widths, heights]), np.column_stack(cells)


def _likeliest(sizes: Array, pyramid: Pyramid) -> list[Size]:
    """Nearly any number of rows has some odd size, so those count only if no even one fits."""
    step = _USUAL_SIDE_STEP if len(pyramid.strides) > 1 else pyramid.strides[0]
    is_usual = (sizes % step == 0).all(axis=1)
    found = (sizes[is_usual] if is_usual.any() else sizes).tolist()
    found.sort(key=lambda size: (max(size) / min(size), size[1]))
    return [(width, height) for width, height in found]
