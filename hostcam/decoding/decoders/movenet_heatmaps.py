"""ST's MoveNet: a heat map for each keypoint, which lies at the centre of its peak cell."""

import numpy as np

from hostcam.decoding.decoders.activations import made_for_probabilities, sums_to_one
from hostcam.decoding.decoders.base import Decoder, Fit, Outputs
from hostcam.decoding.decoders.boxes import triples
from hostcam.decoding.decoders.layout import Map, locate
from hostcam.decoding.decoders.skeletons import SKELETONS
from hostcam.predictions import Prediction

_LARGEST_SIDE = 128  # at stride 4, a finer map is a segmenter's


class MovenetHeatmaps(Decoder):
    family = "movenet_heatmaps"
    needs = "one map with a channel for each keypoint"

    def match(self) -> None:
        shape, spec = self.model.only(3), self.model.outputs[0]
        known = shape[0] in SKELETONS or shape[-1] in SKELETONS
        self._map = Map.likeliest(self.model, 0, lambda way: way.channels in SKELETONS or not known)
        if not known or not self._map.channels < min(self._map.size) <= _LARGEST_SIDE:
            self.fit = Fit.REMOTE
        elif spec.real_range and not made_for_probabilities(spec):
            self.fit = Fit.POSSIBLE

    def judge(self, outputs: Outputs) -> Fit:
        cells = self._map.of(outputs)
        are_heat = cells.within(-0.1, 1.1) and not sums_to_one(cells)
        return self.fit and (Fit.SURE if are_heat else Fit.POSSIBLE)

    def decode(self, outputs: Outputs) -> Prediction:
        cells = self._map.of(outputs)
        peaks = cells.raw.argmax(axis=0)
        places, grid = locate(peaks, [(self._map.size, 1)])
        points = np.column_stack(
            [(places + 0.5) / grid, cells[peaks, np.arange(len(peaks))].real()]
        )
        return Prediction(keypoints=triples(points.tolist()), bones=SKELETONS.get(len(points), ()))
