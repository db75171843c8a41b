"""Edge Impulse's FOMO: class probabilities for each cell at stride 8, with the background first."""

import numpy as np

from hostcam.decoding.decoders.activations import PROBABILITY_RANGE, made_for_probabilities
from hostcam.decoding.decoders.base import Decoder, Fit, Outputs
from hostcam.decoding.decoders.boxes import detections, strongest
from hostcam.decoding.decoders.layout import Map, locate
from hostcam.decoding.decoders.part import Part
from hostcam.predictions import Prediction

_STRIDE = 8
_LARGEST_SIDE = 40  # of the grid, for the largest usual input
_MOST_CLASSES = 16


class Fomo(Decoder):
    family = "fomo"
    needs = "one map with a channel for the background and each class"
    has_background = True

    def match(self) -> None:
        self.model.only(3)
        self._map = Map.likeliest(self.model, 0, lambda way: True)
        self.classes = self._map.channels
        spec, stride = self.model.outputs[0], self._map.stride(self.model)
        coarse = stride >= _STRIDE if stride else max(self._map.size) <= _LARGEST_SIDE
        holds_logits = spec.real_range and not made_for_probabilities(spec)
        if not coarse or self.classes > _MOST_CLASSES:
            self.fit = Fit.REMOTE
        elif holds_logits:
            self.fit = Fit.POSSIBLE

    def judge(self, outputs: Outputs) -> Fit:
        are_probabilities = outputs[0].within(*PROBABILITY_RANGE)
        return self.fit and (Fit.LIKELY if are_probabilities else Fit.POSSIBLE)

    def scores(self, outputs: Outputs) -> list[Part]:
        return [self._map.of(outputs)[:, 1:]]

    def decode(self, outputs: Outputs) -> Prediction:
        table = self.scores(outputs)[0]
        scores = table.best()
        rows = strongest(scores, self.conf)
        cells, grid = locate(rows, [(self._map.size, 1)])
        boxes = np.concatenate([cells / grid, (cells + 1) / grid], axis=1)
        found = detections(self, scores[rows], 1 + table.raw[rows].argmax(axis=1), boxes)
        return Prediction(detections=tuple(found.values()))
