"""An output that is a grid of cells with some channels, and which way round it lies."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from hostcam.decoding.options import Size
from hostcam.decoding.part import Part
from hostcam.decoding.reading import Model, Outputs

_CHANNELS_FIRST_HANDICAP = 0.2  # channel-last is far more common, so the other has to fit better
_LONGEST_SAMPLE_SIDE = 64


class Map(NamedTuple):
    output: int
    size: Size
    channels: int
    channels_first: bool

    def of(self, outputs: Outputs) -> Part:
        """Height x width x channels."""
        part, (width, height) = outputs[self.output], self.size
        if self.channels_first:
            return Part(part.raw.reshape(-1, height, width).transpose(1, 2, 0), part.spec)
        return Part(part.raw.reshape(height, width, -1), part.spec)

    def patch(self, outputs: Outputs) -> Part:
        """A coarser grid over the whole map, which is enough to judge it by."""
        step = math.ceil(max(self.size) / _LONGEST_SAMPLE_SIDE)
        return self.of(outputs)[::step, ::step]


def likeliest_map(model: Model, position: int, usual_channels: Collection[int] = ()) -> Map:
    """For a shape of two or three sides. The runtime's word counts first, then the channels."""
    shape = model.shapes[position]
    if len(shape) == 2:
        return Map(position, (shape[1], shape[0]), 1, False)
    first, middle, last = shape
    ways = [Map(position, (middle, first), last, False), Map(position, (last, middle), first, True)]
    stated = model.specs[position].channels_first
    ways = [way for way in ways if way.channels_first == stated] or ways
    ways = [way for way in ways if way.channels in usual_channels] or ways
    if model.outputs and len(ways) == 2 and first == last:
        return min(ways, key=lambda way: _roughness(way, model.outputs))
    return min(ways, key=lambda way: _skew(way, model))


def _skew(way: Map, model: Model) -> float:
    """How unlike the input's its shape is."""
    width, height = model.input_size or (1, 1)
    handicap = _CHANNELS_FIRST_HANDICAP if way.channels_first else 0
    return abs(math.log(way.size[0] * height / (way.size[1] * width))) + handicap


def _roughness(way: Map, outputs: Outputs) -> float:
    """Read the right way round, neighbouring cells are alike."""
    values = way.of(outputs).real()
    return float(sum(abs(np.diff(values, axis=axis)).mean() for axis in (0, 1)))
