"""Google's MoveNet: y, x and a score for each keypoint."""

from hostcam.decoding.decoders.base import Decoder, Fit, Outputs, require
from hostcam.decoding.decoders.boxes import triples
from hostcam.decoding.decoders.layout import Rows
from hostcam.decoding.decoders.part import Part
from hostcam.decoding.decoders.skeletons import SKELETONS
from hostcam.predictions import Prediction


class MovenetKeypoints(Decoder):
    family = "movenet_keypoints"
    needs = "one output of keypoints x 3"
    probability_scores = True

    def match(self) -> None:
        self._rows = Rows.both_ways(0, self.model.only(2))[0]
        require(self._rows.channels == 3)
        if self._rows.count not in SKELETONS:
            self.fit = Fit.REMOTE

    def scores(self, outputs: Outputs) -> list[Part]:
        return [self._rows.of(outputs)[:, 2]]

    def decode(self, outputs: Outputs) -> Prediction:
        points = self._rows.of(outputs).real()[:, [1, 0, 2]]
        return Prediction(keypoints=triples(points.tolist()), bones=SKELETONS.get(len(points), ()))
