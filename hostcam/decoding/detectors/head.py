"""A detector's head as plain data: enough to decode it, in any language, with no family's name.

A candidate is one possible object. A level has a candidate for each anchor of each of its cells.
"""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from hostcam.decoding.activations import Activation
from hostcam.decoding.maps import Map
from hostcam.decoding.options import Size
from hostcam.tensors.spec import Array

Anchors = tuple[tuple[float, float], ...]  # width and height
Unit = Literal["fractions", "pixels", "cells", "priors"]


class Field(NamedTuple):
    """`width` values of each candidate. The offset and the steps count elements of the output."""

    output: int
    offset: int
    width: int
    cell_step: int
    anchor_step: int
    value_step: int

    def slice(self, start: int, width: int) -> "Field":
        return self._replace(offset=self.offset + start * self.value_step, width=width)


class Level(NamedTuple):
    cells: int
    anchors: int  # for each cell
    grid: Size | None  # None where a box does not depend on its cell
    first_row: int  # how many candidates the levels before it have
    box: Field
    classes: Field  # with `class_id`, the one score
    objectness: Field | None = None
    class_id: Field | None = None
    angle: Field | None = None
    keypoints: Field | None = None
    weights: Field | None = None  # of the mask prototypes
    priors: Field | None = None  # as corners, where the model puts them out itself
    score_sum: Field | None = None  # Rockchip's short cut, which decoding does not need
    batch: Field | None = None  # the number of the picture, which is always the first
    cell_size: tuple[float, float] = (1, 1)  # in fractions. The last cells may reach past the edge
    anchor_sizes: Anchors = ()  # as fractions of the input
    reach: float = 1.0  # multiplies distances

    @property
    def rows(self) -> int:
        return self.cells * self.anchors


class PointCoding(NamedTuple):
    """point = origin + gain * value * unit. A cell's origin is (index + shift) * its size."""

    origin: Literal["picture", "cell", "prior"]
    unit: Unit
    shift: float = 0.0
    gain: float = 1.0


class BoxCoding(NamedTuple):
    """The forms, where a base is the anchor's size if there is one, and else the unit:

    corners        two points
    size           a centre, then value * unit
    log_size       a centre, then exp(size_gain * value) * base
    root_size      a centre, then (2 * value) ** 2 * base
    distances      from the origin to the left, top, right and bottom
    corner_shifts  the prior's corners, each moved by value * the prior's size
    """

    form: Literal["corners", "size", "log_size", "root_size", "distances", "corner_shifts"]
    point: PointCoding
    bins: int = 1  # with more, a value is the mean bin under a softmax
    sigmoids: int = 0  # how many of the four values, from the first, get a sigmoid
    size_gain: float = 1.0
    y_first: bool = False


class ScoreCoding(NamedTuple):
    """A class's score is its activation, times the objectness if there is one."""

    activation: Activation  # the objectness gets a sigmoid, unless this is "none"
    skips_first: bool = False  # the first class is the background, and is not counted
    takes_root: bool = False
    picks: Literal["best class", "every class", "peaks"] = "best class"


class KeypointCoding(NamedTuple):
    point: PointCoding
    values: int  # x, y and, if there are 3, a score. Otherwise a keypoint has its box's score
    activation: Activation = "none"


class AngleCoding(NamedTuple):
    """radians = gain * activation(value) + shift, clockwise in the picture."""

    activation: Activation = "none"
    gain: float = 1.0
    shift: float = 0.0


@dataclass(frozen=True)
class Head:
    levels: tuple[Level, ...]
    box: BoxCoding
    score: ScoreCoding
    keypoints: KeypointCoding | None
    angle: AngleCoding | None
    prototypes: Map | None
    count_output: int | None  # says how many rows are in use
    input_size: Size | None  # without it, boxes in pixels stay in pixels
    conf: float
    iou: float
    priors: Array | None = field(compare=False)  # centre x, centre y, width and height
