"""Ohm Lab's Nia: at each level, class logits and the distances to a box's four sides."""

import numpy as np

from hostcam.decoding.decoders.activations import logit, sigmoid
from hostcam.decoding.decoders.base import Decoder, Outputs, require
from hostcam.decoding.decoders.boxes import detections, strongest
from hostcam.decoding.decoders.layout import STRIDES, Map, pyramid
from hostcam.decoding.decoders.part import Part
from hostcam.predictions import Prediction
from hostcam.tensors.spec import Array

_REACH_256 = (13.605808, 11.974828, 8.355366)  # the longest distance at each level, in cells


class NiaLtrb(Decoder):
    family = "nia_ltrb"
    needs = "a map of classes and a map of 4 distances at each of strides 8, 16 and 32"
    default_conf, default_iou = 0.25, 0.7

    def match(self) -> None:
        levels = pyramid(self.model, maps_per_level=2)
        self._levels = [sorted(maps, key=lambda one: one.channels == 4) for maps in levels]
        classes, distances = self._levels[0]
        require(distances.channels == 4)
        self.classes = classes.channels
        # The 256 model's distances are logits. A range with no negative values cannot hold those.
        span = self.model.outputs[distances.position].real_range
        self._is_256 = distances.size == (32, 32) and (span is None or span[0] < 0)
        if self._is_256:
            self.default_iou = np.inf  # peaks stand in for suppression

    def scores(self, outputs: Outputs) -> list[Part]:
        return [_classes_first(maps, outputs)[0] for maps in self._levels]

    def decode(self, outputs: Outputs) -> Prediction:
        levels = [self._candidates(level, outputs) for level in range(len(STRIDES))]
        scores, classes, boxes = map(np.concatenate, zip(*levels, strict=True))
        order = strongest(scores, self.conf)
        found = detections(self, scores[order], classes[order], boxes[order])
        return Prediction(detections=tuple(found.values()))

    def _candidates(self, level: int, outputs: Outputs) -> tuple[Array, Array, Array]:
        logits, distances = _classes_first(self._levels[level], outputs)
        width, height = self._levels[level][0].size
        cells = logits.rows_above(logit(self.conf))
        if self._is_256:
            cells = cells[_peaks(logits.best().reshape(height, width)).ravel()[cells]]
            classes = logits.raw[cells].argmax(axis=1)
        else:
            which, classes = np.nonzero(logits[cells].real() > logit(self.conf))
            cells = cells[which]
        scores = sigmoid(logits[cells, classes].real())
        order = strongest(scores, self.conf)
        reach = distances[cells[order]].real()
        reach = sigmoid(reach) * _REACH_256[level] if self._is_256 else reach / STRIDES[level]
        centres = np.stack(np.divmod(cells[order], width)[::-1], axis=1) + 0.5
        boxes = np.concatenate([centres - reach[:, :2], centres + reach[:, 2:]], axis=1)
        return scores[order], classes[order], boxes / ((width, height) * 2)


def _classes_first(maps: list[Map], outputs: Outputs) -> list[Part]:
    """With four classes both maps have one shape. Most cells see nothing, so logits are lower."""
    parts = [one.of(outputs) for one in maps]
    if maps[0].channels == maps[1].channels:
        parts.sort(key=lambda part: float(np.median(part.sample())))
    return parts


def _peaks(heights: Array) -> Array:
    """Where none of the eight neighbours is higher."""
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(heights, 1, "edge"), (3, 3))
    peaks: Array = heights >= np.fmax.reduce(windows, axis=(2, 3))
    return peaks
