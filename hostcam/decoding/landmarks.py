"""Models that put out the keypoints of one body, face or hand."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hostcam.decoding.activations import (
    Activation,
    activate,
    from_0_to_1,
    made_for_probabilities,
    sums_to_one,
)
from hostcam.decoding.classifiers import Undecoded
from hostcam.decoding.maps import Map, likeliest_map
from hostcam.decoding.notes import input_taken_as
from hostcam.decoding.options import Size
from hostcam.decoding.part import Part
from hostcam.decoding.reading import (
    BORNE_OUT,
    LARGEST_FRACTION,
    OPEN,
    Fit,
    Model,
    Outputs,
    Reading,
    Verdict,
    ruled_out,
)
from hostcam.decoding.skeletons import SKELETONS, triples
from hostcam.predictions import Prediction
from hostcam.tensors.spec import Array

_BODY_POINTS = (17, 13)
_HAND_POINTS = 21
_FACE_INPUTS = {468: (192, 192), 478: (256, 256)}  # MediaPipe's, by the number of points
_HAND_INPUT = (224, 224)  # of MediaPipe's models that also give points in metres
_LARGEST_HEAT_MAP = 128  # at stride 4, a finer map is a segmenter's
_COLD = 0.1  # nearly every cell of a heat map is below this
_OVERHANG, _INSIDE_SHARE = 0.25, 0.7  # a face or a hand can reach past the edge
_CORNER = 0.05  # where small numbers end up if they are taken for pixels
_UNDECIDED, _DECIDED = 0.1, 0.005  # from 0 or 1. On 66 photos a presence was at most 0.08 from 0
_CENTERFACE_CHANNELS = [1, 2, 2, 10]


def landmarks(model: Model) -> Iterator[Reading]:
    yield from _faces(model)
    yield from _hands(model)
    if len(model.shapes) == 1:
        yield from _bodies(model)
    if len(model.shapes) == len(_CENTERFACE_CHANNELS):
        pixels = min(spec.size for spec in model.specs)
        if sorted(spec.size / pixels for spec in model.specs) == _CENTERFACE_CHANNELS:
            obstacle = "hostcam has no decoder for this family."
            yield Undecoded(
                family="centerface", fit=Fit.USUAL, options=model.options, obstacle=obstacle
            )


@dataclass(frozen=True, kw_only=True)
class Points(Reading):
    """A row for each point: x and y, then its score or its depth."""

    output: int
    count: int
    is_transposed: bool
    y_first: bool = False
    has_scores: bool = False
    unit: Size = (1, 1)  # what to divide by
    presence: int | None = None  # the output with one score for all the points
    activation: Activation = "none"

    def judge(self, outputs: Outputs) -> Verdict:
        points = self._points(outputs)
        inside = (abs(points[:, :2] - 0.5) < 0.5 + _OVERHANG).all(axis=1).mean()
        is_in_a_corner = (abs(points[:, :2]) < _CORNER).all()
        if inside < _INSIDE_SHARE or is_in_a_corner:
            return ruled_out("They hold no keypoints: those would not lie on the picture.")
        if not all(map(from_0_to_1, self.probabilities(outputs))):
            return ruled_out("They hold no keypoints: the scores would not be from 0 to 1.")
        is_spread = np.ptp(points[:, :2], axis=0).min() > 0
        return BORNE_OUT if is_spread and self.fit == Fit.USUAL and self.has_scores else OPEN

    def scores(self, outputs: Outputs) -> list[Part]:
        if self.has_scores:
            return [self._rows(outputs)[:, 2]]
        return [] if self.presence is None else [outputs[self.presence]]

    def probabilities(self, outputs: Outputs) -> list[Part]:
        return self.scores(outputs) if self.activation == "none" else []

    def decode(self, outputs: Outputs) -> Prediction:
        keypoints = triples(self._points(outputs).tolist())
        return Prediction(keypoints=keypoints, bones=SKELETONS.get(self.count, ()))

    def _rows(self, outputs: Outputs) -> Part:
        raw = outputs[self.output].raw
        rows = raw.T if self.is_transposed else raw.reshape(self.count, -1)
        return Part(rows, outputs[self.output].spec)

    def _points(self, outputs: Outputs) -> Array:
        points = np.ones((self.count, 3))
        points[:, :2] = (
            self._rows(outputs).real()[:, [1, 0] if self.y_first else [0, 1]] / self.unit
        )
        for part in self.scores(outputs):
            points[:, 2] = activate(part.real(), self.activation)
        return points


@dataclass(frozen=True, kw_only=True)
class HeatMaps(Reading):
    """A map for each keypoint, which lies at the centre of its peak cell."""

    map: Map

    def judge(self, outputs: Outputs) -> Verdict:
        cells = self._cells(outputs)
        lowest, highest = cells.extremes()
        is_cold = np.median(cells.sample(), axis=0).max() < _COLD
        if lowest < -_COLD or highest > 1 + _COLD or not is_cold or sums_to_one(cells):
            return ruled_out("The channels are no heat maps: they are not near 0 with a peak.")
        return BORNE_OUT if self.fit > Fit.REMOTE and highest > _COLD else OPEN

    def decode(self, outputs: Outputs) -> Prediction:
        cells = self._cells(outputs)
        peaks = cells.raw.argmax(axis=0)
        y, x = np.divmod(peaks, self.map.size[0])
        places = (np.column_stack([x, y]) + 0.5) / self.map.size
        points = np.column_stack([places, cells[peaks, np.arange(len(peaks))].real()])
        return Prediction(keypoints=triples(points.tolist()), bones=SKELETONS.get(len(points), ()))

    def _cells(self, outputs: Outputs) -> Part:
        cells = self.map.of(outputs)
        return Part(cells.raw.reshape(-1, self.map.channels), cells.spec)


def _bodies(model: Model) -> Iterator[Reading]:
    (shape,), options = model.shapes, model.options
    if len(shape) == 2 and min(shape) == 3:
        yield Points(
            family="movenet_keypoints",
            fit=Fit.USUAL if max(shape) in _BODY_POINTS else Fit.REMOTE,
            options=options,
            output=0,
            count=max(shape),
            is_transposed=shape[1] != 3,
            y_first=True,
            has_scores=True,
        )
    if len(shape) == 3:
        grid = likeliest_map(model, 0, _BODY_POINTS)
        is_usual = (
            grid.channels in _BODY_POINTS and grid.channels < min(grid.size) <= _LARGEST_HEAT_MAP
        )
        fit = Fit.USUAL if is_usual else Fit.REMOTE
        if is_usual and model.specs[0].real_range and not made_for_probabilities(model.specs[0]):
            fit = Fit.POSSIBLE
        yield HeatMaps(family="movenet_heatmaps", fit=fit, options=options, map=grid)


def _faces(model: Model) -> Iterator[Reading]:
    sizes = [spec.size for spec in model.specs]
    output = sizes.index(max(sizes))
    singles = [index for index, size in enumerate(sizes) if size == 1]
    for count, usual_input in _FACE_INPUTS.items():
        if sizes[output] in (2 * count, 3 * count) and len(singles) == len(sizes) - 1 <= 2:
            presence = singles[0] if singles else None
            is_logit = presence is not None and not _is_a_probability(model, presence)
            activation: Activation = "sigmoid" if is_logit else "none"
            yield _points(model, "face_landmarks", output, count, usual_input, presence, activation)


def _is_a_probability(model: Model, output: int) -> bool:
    """MediaPipe's face gives a logit, which is hardly ever just above 0 or just below 1."""
    if made_for_probabilities(model.specs[output]) or not model.outputs:
        return made_for_probabilities(model.specs[output])
    return 0 <= _doubt(model.outputs[output]) < _UNDECIDED


def _doubt(single: Part) -> float:
    """How far it is from 0 or 1. Outside that range, this is negative."""
    return float(0.5 - abs(single.real().item() - 0.5))


def _hands(model: Model) -> Iterator[Reading]:
    sizes = [spec.size for spec in model.specs]
    if set(sizes) != {1, 3 * _HAND_POINTS} or len(sizes) > 4:
        return
    vectors = [index for index, size in enumerate(sizes) if size > 1]
    singles = [index for index, size in enumerate(sizes) if size == 1]
    output = vectors[0]
    if model.outputs:  # the others are in metres
        output = max(vectors, key=lambda index: float(np.median(abs(model.outputs[index].real()))))
    presence = _presence(model, singles, output)
    is_logit = model.outputs and not from_0_to_1(model.outputs[presence])
    usual_input = _HAND_INPUT if len(vectors) == 2 else None
    activation: Activation = "sigmoid" if is_logit else "none"
    yield _points(model, "hand_landmarks", output, _HAND_POINTS, usual_input, presence, activation)


def _presence(model: Model, singles: list[int], points: int) -> int:
    """Exports put it beside the points. Unlike which hand it is, it is nearly always 0 or 1."""
    nearest, *others = sorted(singles, key=lambda index: (abs(index - points), -index))
    if not (model.outputs and others):
        return nearest
    doubts = [_doubt(model.outputs[index]) for index in (nearest, others[0])]
    return others[0] if doubts[0] > _UNDECIDED and doubts[1] < _DECIDED else nearest


def _points(
    model: Model,
    family: str,
    output: int,
    count: int,
    usual_input: Size | None,
    presence: int | None,
    activation: Activation,
) -> Points:
    in_pixels = bool(model.outputs) and model.outputs[output].extremes()[1] > LARGEST_FRACTION
    unit = (model.input_size or usual_input) if in_pixels else (1, 1)
    notes = []
    if unit and in_pixels and not model.input_size:
        notes.append(input_taken_as(unit))
    if presence is not None and sum(spec.size == 1 for spec in model.specs) > 1:
        notes.append(f"{model.specs[presence].key} is taken as the score of the keypoints.")
    return Points(
        family=family,
        fit=Fit.USUAL,
        options=model.options,
        assumed=" ".join(notes),
        obstacle="" if unit else "Its points are in pixels of the input: give --input-size WxH.",
        output=output,
        count=count,
        is_transposed=len(model.shapes[output]) == 2 and model.shapes[output][1] == count,
        unit=unit or (256, 256),
        presence=presence,
        activation=activation,
    )
