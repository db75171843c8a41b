"""Tensors that an accelerator stores tile by tile, and the way back to row-major order.

Tiles follow each other by channel, then depth, row and column. Those at an edge are clipped. In a
tile of P pixels, with elements E bytes wide and channels in blocks of B, byte b of channel c of
pixel p is at

    (((c // B) * P + p) * E + b) * B + c % B

B is the tile's channel count (compact), that count rounded up to 16 (padded HWC), or 16 (CBlock16).
Along each axis there are whole tiles and perhaps one clipped one, so tiles have at most 16 sizes.
All tiles of one size are undone at once.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from hostcam.tensors.spec import Array, Shape

Encoding = Literal["compact", "hwc", "cblock16"]

_LANES = 16  # how many channels are padded to, or make a block
_TILE_ORDER = (3, 0, 1, 2)  # the frame's axes, outermost first
_RESULT_AXES = 5  # depth, height, width, channels, and the bytes of an element


@dataclass(frozen=True)
class Tiling:
    frame: Shape  # depth, height, width, channels
    tile: Shape  # likewise, and no larger
    element_bytes: int
    encoding: Encoding
    alignment: int = 1  # of each tile's size

    @cached_property
    def nbytes(self) -> int:
        return self._bytes_under(())

    def undo(self, data: Array) -> Array:
        """The frame's elements as unsigned integers. `data` holds at least `nbytes` bytes."""
        element_bytes = np.ascontiguousarray(self._undo_under((), data))
        return element_bytes.view(f"<u{self.element_bytes}")[..., 0]

    def _block(self, channels: int) -> int:
        if self.encoding == "cblock16":
            return _LANES
        return channels if self.encoding == "compact" else _round_up(channels, _LANES)

    def _bytes_under(self, sizes: Shape) -> int:
        """The size of all tiles together that have these sizes along the outermost axes."""
        if len(sizes) == len(_TILE_ORDER):
            channels = _round_up(sizes[0], self._block(sizes[0]))
            return _round_up(math.prod(sizes[1:]) * channels * self.element_bytes, self.alignment)
        axis = _TILE_ORDER[len(sizes)]
        parts = _parts(self.frame[axis], self.tile[axis])
        return sum(count * self._bytes_under((*sizes, size)) for count, size in parts)

    def _undo_under(self, sizes: Shape, data: Array) -> Array:
        """Those same tiles in row-major order. Any axes before `data`'s last are kept in front."""
        if len(sizes) == len(_TILE_ORDER):
            return self._undo_tile(sizes, data)
        axis, outer = _TILE_ORDER[len(sizes)], data.shape[:-1]
        pieces, start = [], 0
        for count, size in _parts(self.frame[axis], self.tile[axis]):
            end = start + count * self._bytes_under((*sizes, size))
            stored = data[..., start:end].reshape(*outer, count, -1)
            tiles = self._undo_under((*sizes, size), stored)
            # The tiles are laid end to end along this axis.
            shape = list(tiles.shape[-_RESULT_AXES:])
            shape[axis] *= count
            pieces.append(np.moveaxis(tiles, len(outer), len(outer) + axis).reshape(*outer, *shape))
            start = end
        return np.concatenate(pieces, len(outer) + axis) if len(pieces) > 1 else pieces[0]

    def _undo_tile(self, sizes: Shape, data: Array) -> Array:
        channels, *sides = sizes
        block, outer = self._block(channels), data.shape[:-1]
        stored = (math.ceil(channels / block), math.prod(sides), self.element_bytes, block)
        tile = data[..., : math.prod(stored)].reshape(*outer, *stored)
        tile = np.einsum("...kpel->...pkle", tile)  # block, pixel, byte of the element, lane
        padded: Array = tile.reshape(*outer, *sides, -1, self.element_bytes)
        return padded[..., :channels, :]


def _round_up(number: int, multiple: int) -> int:
    return (number + multiple - 1) // multiple * multiple


def _parts(length: int, piece: int) -> list[tuple[int, int]]:
    """How many pieces there are of which size: the whole ones, then the rest."""
    whole, rest = divmod(length, piece)
    return [(count, size) for count, size in ((whole, piece), (1, rest)) if count and size]
