"""The maths of each part of a head: from some rows of a level to scores, boxes and the rest."""

import math
from dataclasses import dataclass

import numpy as np

from hostcam.decoding.activations import activate, logit, sigmoid, softmax
from hostcam.decoding.detectors.head import Field, Head, Level, PointCoding
from hostcam.decoding.detectors.layouts import view
from hostcam.decoding.part import Part, spread_rows
from hostcam.decoding.reading import Outputs
from hostcam.tensors.spec import Array

_LARGEST_EXPONENT = 16  # keeps the size of a box of junk finite
# Times a centre and a size, this gives left, top, right and bottom.
_TO_CORNERS = np.array([[1, 0, 1, 0], [0, 1, 0, 1], [-0.5, 0, 0.5, 0], [0, -0.5, 0, 0.5]])


@dataclass(slots=True)
class Candidates:
    """Some candidates of one level. Each method gives a row for each, in fractions of the input."""

    head: Head
    level: Level
    outputs: Outputs
    rows: Array

    def at(self, rows: Array) -> "Candidates":
        return Candidates(self.head, self.level, self.outputs, rows)

    def part(self, field: Field) -> Part:
        anchors = self.level.anchors
        whole = view(field, self.level.cells, anchors, self.outputs)
        return whole[self.rows, 0] if anchors == 1 else whole[np.divmod(self.rows, anchors)]

    def values(self, field: Field) -> Array:
        return self.part(field).real()

    def class_scores(self) -> Array:
        """A column for each class, before any objectness."""
        coding = self.head.score
        scores = activate(self.values(self.level.classes), coding.activation)
        return scores[:, 1:] if coding.skips_first else scores

    def objectness(self) -> Array:
        assert self.level.objectness
        values = self.values(self.level.objectness)[:, 0]
        return values if self.head.score.activation == "none" else sigmoid(values)

    def best(self) -> tuple[Array, Array]:
        """The score of the best class, and its number."""
        coding, level = self.head.score, self.level
        if coding.activation == "softmax":
            table = self.class_scores()
            scores, classes = table.max(axis=1), table.argmax(axis=1)
        else:
            part = self.part(_counted_classes(self.head, level))
            classes = part.raw.argmax(axis=1)
            scores = activate(part[np.arange(len(classes)), classes].real(), coding.activation)
        if level.objectness:
            scores = scores * self.objectness()
        if level.class_id:
            numbers = np.nan_to_num(self.values(level.class_id)[:, 0])
            classes = np.rint(numbers.clip(0, np.iinfo(np.int32).max)).astype(int)
        return np.sqrt(scores) if coding.takes_root else scores, classes

    def boxes(self) -> Array:
        """Left, top, right and bottom. For a rotated box, as it lies before it is turned."""
        coding, values = self.head.box, self._box_values()
        if coding.point.origin == "picture":
            if coding.point.unit == "pixels" and self.head.input_size:
                values /= self.head.input_size * 2
            return values if coding.form == "corners" else values @ _TO_CORNERS
        origin, unit = self.frame(coding.point)
        first, second = values[:, :2], values[:, 2:]
        if coding.form == "corner_shifts":
            return np.hstack([origin + (first - 0.5) * unit, origin + (second + 0.5) * unit])
        if coding.form == "distances":
            centres = origin + self._turned((second - first) / 2) * self.level.reach * unit
            sizes = (first + second) * self.level.reach * unit
        else:
            centres = origin + coding.point.gain * first * unit
            sizes = self._sizes(second, unit)
        corners: Array = np.concatenate([centres, sizes], axis=1) @ _TO_CORNERS
        return corners

    def angles(self) -> Array:
        coding = self.head.angle
        assert coding and self.level.angle
        values = activate(self.values(self.level.angle)[:, 0], coding.activation)
        return coding.gain * values + coding.shift

    def keypoints(self) -> Array:
        """Candidates x keypoints x (x, y, score)."""
        coding, field = self.head.keypoints, self.level.keypoints
        assert coding and field
        values = self.values(field).reshape(-1, field.width // coding.values, coding.values)
        origin, unit = (np.expand_dims(each, -2) for each in self.frame(coding.point))
        points = np.empty((*values.shape[:2], 3))
        points[..., :2] = origin + coding.point.gain * values[..., :2] * unit
        if coding.values == 3:
            points[..., 2] = activate(values[..., 2], coding.activation)
        else:
            points[..., 2] = self.best()[0][:, None]
        return points

    def weights(self) -> Array:
        assert self.level.weights
        return self.values(self.level.weights)

    def frame(self, point: PointCoding) -> tuple[Array, Array]:
        """The origin and the unit that a point is coded by: x and y, for all or for each."""
        if point.origin == "prior":
            return self._priors()
        unit = np.ones(2)
        if point.unit == "pixels" and self.head.input_size:
            unit /= self.head.input_size
        if point.origin == "picture":
            return np.zeros(2), unit
        grid, cell_size = self.level.grid, np.array(self.level.cell_size)
        assert grid
        lines, columns = np.divmod(self.rows // self.level.anchors, grid[0])
        origins = (np.column_stack([columns, lines]) + point.shift) * cell_size
        return origins, cell_size if point.unit == "cells" else unit

    def _box_values(self) -> Array:
        coding, values = self.head.box, self.values(self.level.box)
        if coding.bins > 1:
            values = softmax(values.reshape(-1, 4, coding.bins)) @ np.arange(coding.bins)
        if coding.sigmoids:
            values[:, : coding.sigmoids] = sigmoid(values[:, : coding.sigmoids])
        return values[:, [1, 0, 3, 2]] if coding.y_first else values

    def _sizes(self, values: Array, unit: Array) -> Array:
        coding, base = self.head.box, unit
        if self.level.anchor_sizes:
            base = np.array(self.level.anchor_sizes)[self.rows % self.level.anchors]
        if coding.form == "log_size":
            values = np.exp(np.minimum(coding.size_gain * values, _LARGEST_EXPONENT))
        elif coding.form == "root_size":
            values = (2 * values) ** 2
        sizes: Array = values * base
        return sizes

    def _turned(self, offsets: Array) -> Array:
        """A rotated box's distances run along its own sides."""
        return turn(offsets, self.angles()) if self.head.angle else offsets

    def _priors(self) -> tuple[Array, Array]:
        if self.level.priors:
            near, far = np.split(self.values(self.level.priors), 2, axis=1)
            return (near + far) / 2, far - near
        assert self.head.priors is not None
        priors = self.head.priors[self.level.first_row + self.rows]
        return priors[:, :2], priors[:, 2:]


def turn(offsets: Array, angles: Array) -> Array:
    x, y, cosine, sine = offsets[..., 0], offsets[..., 1], np.cos(angles), np.sin(angles)
    return np.stack([x * cosine - y * sine, x * sine + y * cosine], axis=-1)


def sample_of(head: Head, outputs: Outputs) -> Candidates:
    """From all over the finest level, and one of its best, since the others may all be blank."""
    level = head.levels[0]
    gate = view(level.objectness or level.classes.slice(0, 1), level.cells, level.anchors, outputs)
    return Candidates(head, level, outputs, np.append(spread_rows(level.rows), gate.raw.argmax()))


def promising(head: Head, level: Level, outputs: Outputs, conf: float) -> Candidates:
    """All that can score above `conf`, found in the raw values. Some may still fall short."""
    coding = head.score
    if coding.takes_root:
        conf = conf**2
    threshold = conf if coding.activation == "none" else logit(conf)
    gate = level.objectness or _counted_classes(head, level)
    scores = view(gate, level.cells, level.anchors, outputs)
    if coding.activation == "softmax" and not level.objectness:
        # No class gets more than it would against the background alone.
        background = view(level.classes.slice(0, 1), level.cells, level.anchors, outputs)
        best = Part(scores.raw.max(axis=-1, keepdims=True), scores.spec)
        rows = np.flatnonzero(best.real() - background.real() > threshold)
    else:
        rows = _rows_above(scores, threshold)
    if head.count_output is not None:
        rows = rows[rows < outputs[head.count_output].real()]
    return Candidates(head, level, outputs, rows)


def _counted_classes(head: Head, level: Level) -> Field:
    classes = level.classes
    return classes.slice(1, classes.width - 1) if head.score.skips_first else classes


def _rows_above(part: Part, threshold: float) -> Array:
    """The numbers of the candidates that hold a higher real value."""
    raw, step, zero_point = part.raw, part.step, part.spec.zero_point
    if step:
        assert not isinstance(zero_point, tuple)
        threshold = threshold / step + (zero_point or 0)
    if raw.dtype.kind in "iu" and math.isfinite(threshold):
        threshold = math.floor(threshold)  # against a float, every element would be widened
    # NumPy reduces quickly across rows that lie side by side, but slowly along short ones.
    if raw.strides[0] < raw.strides[2] or raw.shape[2] == 1:
        passes = np.maximum.reduce(raw, 2) > threshold
    else:
        passes = np.zeros(raw.shape[:2], bool)
        passes.flat[np.flatnonzero(raw > threshold) // raw.shape[2]] = True
    rows: Array = passes.ravel().nonzero()[0]
    return rows
