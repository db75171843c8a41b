"""Where the candidates lie: the outputs as levels, each with some blocks of values a candidate.

The outputs may be maps or tables, for one level or for all, in any order and either way round.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hostcam.decoding.detectors.grids import FEWEST_CELLS_A_SIDE, Pyramid, sizes_with_shapes
from hostcam.decoding.detectors.head import Field
from hostcam.decoding.options import Size
from hostcam.decoding.part import Part
from hostcam.decoding.reading import Model, Outputs
from hostcam.tensors.spec import Array, Shape

Shapes = tuple[tuple[int, Shape], ...]  # each with the position of its output
_MOST_BLOCKS = 4  # of a level: a box, objectness, classes, and one thing that rides along
_WIDEST_ROW = 2048  # LVIS has 1,203 classes
_WIDEST_GUESS = 2.5  # as tables, three anchors a cell look just like a grid three times as wide
_SHORTEST_GUESS = 96  # the 84 cells of 64x64 are as likely a box and 80 classes
_CLEARLY_SMOOTHER = 0.9  # on real maps a wrong width is 1.3 times as rough or more


class Band(NamedTuple):
    """A level whose blocks have no meaning yet."""

    cells: int
    anchors: int
    grid: Size | None
    blocks: tuple[Field, ...]  # narrowest first


class Layout(NamedTuple):
    bands: tuple[Band, ...]
    input_size: Size | None

    @property
    def rows(self) -> int:
        return sum(band.cells * band.anchors for band in self.bands)


def view(field: Field, cells: int, anchors: int, outputs: Outputs) -> Part:
    """Cells x anchors x values, without a copy."""
    part = outputs[field.output]
    raw, size = part.raw, part.raw.itemsize
    steps = field.cell_step * size, field.anchor_step * size, field.value_step * size
    shape = cells, anchors, field.width
    return Part(np.ndarray(shape, raw.dtype, raw.data, field.offset * size, steps), part.spec)


def table_layouts(model: Model, shapes: Shapes) -> list[Layout]:
    """For boxes that do not depend on their cells: outputs with as many rows form a level."""
    return [_in_order_of_values(layout, model) for layout in _table_layouts(shapes)]


def grid_layout(model: Model, shapes: Shapes, pyramid: Pyramid) -> Layout | None:
    """Shapes may allow several grids. Under the right one, a cell is like the cell below it."""
    orders = tuple(spec.channels_first for spec in model.specs)
    layouts = _grid_layouts(shapes, orders, pyramid, model.input_size)
    if not layouts:
        return None
    best = layouts[0]
    if model.outputs and len(layouts) > 1:
        roughness = [_roughness(layout.bands[0], model.outputs) for layout in layouts]
        if min(roughness) < _CLEARLY_SMOOTHER * roughness[0]:
            best = layouts[roughness.index(min(roughness))]
    return _in_order_of_values(best, model)


@functools.lru_cache(64)
def _table_layouts(shapes: Shapes) -> list[Layout]:
    if not all(1 <= len(shape) <= 2 for _, shape in shapes):
        return []
    layouts = []
    for pick_rows in (max, lambda shape: shape[0], lambda shape: shape[-1]):
        by_rows: dict[int, list[Field]] = {}
        for position, shape in shapes:
            rows = pick_rows(shape)
            width = math.prod(shape) // rows
            steps = (width, 0, 1) if rows == shape[0] else (1, 0, rows)
            by_rows.setdefault(rows, []).append(Field(position, 0, width, *steps))
        bands = [Band(rows, 1, None, tuple(by_rows[rows])) for rows in sorted(by_rows)[::-1]]
        layouts += _as_layout(bands, None)
    return list(dict.fromkeys(layouts))


@functools.lru_cache(256)
def _grid_layouts(
    shapes: Shapes, orders: tuple[bool | None, ...], pyramid: Pyramid, known_size: Size | None
) -> list[Layout]:
    """`orders` is whether each output has its channels first, if the runtime has said."""
    bare = tuple(shape for _, shape in shapes)
    sizes = [known_size] if known_size else sizes_with_shapes(pyramid, bare)
    if not known_size and max(map(len, bare)) < 3:
        sizes = [size for size in sizes if max(size) < _WIDEST_GUESS * min(size)]
        sizes = [size for size in sizes if min(size) >= _SHORTEST_GUESS]
    layouts: list[Layout] = []
    for size in sizes:
        grids = pyramid.grids(size)
        ways = [
            _as_the_runtime_says(_ways(position, shape, grids, pyramid.anchors), orders[position])
            for position, shape in shapes
        ]
        if not all(ways) or min(grids[-1]) < FEWEST_CELLS_A_SIDE:
            continue
        either_way = []
        for is_planar in (False, True):
            chosen = [min(each, key=lambda way: way.is_planar != is_planar) for each in ways]
            bands = [
                Band(math.prod(grid), anchors, grid, _blocks_of(chosen, level))
                for level, (grid, anchors) in enumerate(zip(grids, pyramid.anchors, strict=True))
            ]
            either_way += _as_layout(bands, size)
        # A map of 80x80x80 lies the same way round as those of the other levels.
        layouts += sorted(either_way, key=_kinds_of_block)[:1]
    return layouts


def _kinds_of_block(layout: Layout) -> int:
    blocks = (block for band in layout.bands for block in band.blocks)
    return len({(block.width, block.value_step > 1) for block in blocks if block.width > 1})


class _Way(NamedTuple):
    """One way to read one output."""

    blocks: dict[int, Field]  # by level
    is_planar: bool


def _as_the_runtime_says(ways: list[_Way], channels_first: bool | None) -> list[_Way]:
    return [way for way in ways if way.is_planar == channels_first] or ways


def _blocks_of(ways: list[_Way], level: int) -> tuple[Field, ...]:
    return tuple(way.blocks[level] for way in ways if level in way.blocks)


def _ways(position: int, shape: Shape, grids: list[Size], anchors: Sequence[int]) -> list[_Way]:
    """As a map if it has a level's height and width. Otherwise, as a table."""
    maps, tables = [], list(_ways_for_all_levels(position, shape, grids, anchors))
    for level, ((columns, lines), count) in enumerate(zip(grids, anchors, strict=True)):
        cells = columns * lines
        width, rest = divmod(math.prod(shape), cells * count)
        if rest:
            continue
        packed = _Way({level: Field(position, 0, width, count * width, width, 1)}, False)
        planar = _Way({level: Field(position, 0, width, 1, width * cells, cells)}, True)
        by_anchor = _Way({level: Field(position, 0, width, width, cells * width, 1)}, False)
        if shape[:2] == (lines, columns):
            maps.append(packed)
        if shape[-2:] == (lines, columns):
            maps.append(planar)
        if count > 1 and shape in ((count, lines, columns, width), (count, cells, width)):
            maps.append(by_anchor)
        if len(shape) <= 2 and shape[0] in (cells, cells * count):
            tables.append(packed)
        if len(shape) == 2 and count > 1 and shape[1] == cells:
            tables.append(planar)
        if len(shape) == 2 and shape[1] == cells * count:
            tables.append(_Way({level: Field(position, 0, width, count, 1, cells * count)}, True))
    return maps or tables


def _ways_for_all_levels(
    position: int, shape: Shape, grids: list[Size], anchors: Sequence[int]
) -> Iterator[_Way]:
    counts = [math.prod(grid) * count for grid, count in zip(grids, anchors, strict=True)]
    rows = sum(counts)
    width = math.prod(shape) // rows
    for side, row_step, value_step in ((shape[0], width, 1), (shape[-1], 1, rows)):
        if side == rows and len(grids) > 1:
            starts = [sum(counts[:level]) * row_step for level in range(len(counts))]
            blocks = {
                level: Field(position, start, width, count * row_step, row_step, value_step)
                for level, (start, count) in enumerate(zip(starts, anchors, strict=True))
            }
            yield _Way(blocks, is_planar=value_step > 1)


def _as_layout(bands: list[Band], size: Size | None) -> list[Layout]:
    """Nothing, unless all levels have blocks of the same widths."""
    widths = {tuple(sorted(block.width for block in band.blocks)) for band in bands}
    if len(widths) != 1 or not 0 < len(bands[0].blocks) <= _MOST_BLOCKS:
        return []
    if sum(block.width for block in bands[0].blocks) > _WIDEST_ROW:
        return []
    ordered = [
        band._replace(blocks=tuple(sorted(band.blocks, key=lambda block: block.width)))
        for band in bands
    ]
    return [Layout(tuple(ordered), size)]


def _roughness(band: Band, outputs: Outputs) -> float:
    """How much the first values of each block differ between a cell and the one below it."""
    assert band.grid
    columns, total = band.grid[0], 0.0
    for block in band.blocks:
        values = view(block, band.cells, band.anchors, outputs)[:, 0, :4].real()
        total += np.nan_to_num(abs(values[columns:] - values[:-columns]).mean() / values.std())
    return total


def _in_order_of_values(layout: Layout, model: Model) -> Layout:
    """Blocks of one width are ordered by their values, so that they line up across the levels."""
    widths = [block.width for block in layout.bands[0].blocks]
    if not model.outputs or len(set(widths)) == len(widths):
        return layout

    def ordered(band: Band) -> Band:
        def typical(block: Field) -> tuple[int, float]:
            values: Array = view(block, band.cells, band.anchors, model.outputs).sample()
            return block.width, float(np.median(values))

        return band._replace(blocks=tuple(sorted(band.blocks, key=typical)))

    return layout._replace(bands=tuple(map(ordered, layout.bands)))
