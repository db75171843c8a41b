"""A vector with a probability or a logit for each class."""

import numpy as np

from hostcam.decoding.decoders.activations import (
    are_probabilities,
    made_for_probabilities,
    softmax,
    sums_to_one,
)
from hostcam.decoding.decoders.base import Decoder, Fit, Outputs, require
from hostcam.decoding.decoders.boxes import strongest
from hostcam.decoding.decoders.part import Part
from hostcam.predictions import Prediction, Score

_TOP = 5
_IMAGENET_WITH_BACKGROUND = 1001
# Any other length is likelier something else, until values or labels say otherwise.
_USUAL_CLASSES = (*range(2, 128), 200, 365, 521, 1000, _IMAGENET_WITH_BACKGROUND)


class Classifier(Decoder):
    family = "classifier"
    needs = "a vector of 2 or more values as its largest output"
    default_conf = -np.inf  # the runners-up show how sure the model is

    def match(self) -> None:
        specs = self.model.outputs
        self._position = max(range(len(specs)), key=lambda position: specs[position].size)
        require(len(self.model.shapes[self._position]) == 1)
        spec = specs[self._position]
        self.classes = spec.size
        self.has_background = self.classes == _IMAGENET_WITH_BACKGROUND
        if len(specs) > 1:
            self.fit = Fit.REMOTE
        elif made_for_probabilities(spec):
            self.fit = Fit.SURE
        elif self.classes not in _USUAL_CLASSES:
            self.fit = Fit.POSSIBLE
        if not made_for_probabilities(spec):
            self.assumed = "Values that are not probabilities are taken as logits, with a softmax."

    def judge(self, outputs: Outputs) -> Fit:
        are_logits = not are_probabilities(self.scores(outputs)[0])
        self.assumed = "The values are no probabilities, so they get a softmax." * are_logits
        return Fit.SURE if self.fit and sums_to_one(self.scores(outputs)[0]) else self.fit

    def scores(self, outputs: Outputs) -> list[Part]:
        return [outputs[self._position][None]]

    def decode(self, outputs: Outputs) -> Prediction:
        row = self.scores(outputs)[0]
        scores = row.real()[0] if are_probabilities(row) else softmax(row.real()[0])
        best = strongest(scores, self.conf)[:_TOP].tolist()
        return Prediction(
            top=tuple(Score(one, self.label(one), float(scores[one])) for one in best)
        )
