"""What both kinds of SSD share: a row of scores for each prior, with the background first."""

from abc import abstractmethod

import numpy as np

from hostcam.decoding.decoders.activations import are_probabilities, sigmoid, softmax, sums_to_one
from hostcam.decoding.decoders.base import Decoder, Fit, Outputs, require
from hostcam.decoding.decoders.boxes import detections, strongest
from hostcam.decoding.decoders.layout import Rows
from hostcam.decoding.decoders.part import Part
from hostcam.predictions import Prediction
from hostcam.tensors.spec import Array

_FEWEST_PRIORS = 400  # fewer rows are a transformer's queries, or finished detections


class SsdHead(Decoder):
    def match_rows(self, outputs: int) -> int:
        """Expects the scores, and otherwise rows of four. Gives the number of rows."""
        require(len(self.model.shapes) == outputs)
        self._all = Rows.all_of(self.model)
        others = [rows for rows in self._all if rows.channels != 4]
        require(len({rows.count for rows in self._all}) == 1 and len(others) <= 1)
        self._maybe_scores = others or self._all
        self.classes = self._maybe_scores[0].channels - 1
        require(self.classes)
        if self._all[0].count < _FEWEST_PRIORS:
            self.fit = Fit.POSSIBLE
        return self._all[0].count

    @abstractmethod
    def boxes(self, geometry: list[Part], rows: Array) -> Array:
        """The corners for these rows, from the outputs other than the scores."""

    def scores(self, outputs: Outputs) -> list[Part]:
        return [self._score_rows(outputs).of(outputs)]

    def decode(self, outputs: Outputs) -> Prediction:
        chosen = self._score_rows(outputs)
        table = chosen.of(outputs)
        if are_probabilities(table):
            rows = table[:, 1:].rows_above(self.conf)
            shares = table[rows, 1:].real()
        else:
            # No class gets more than it would against the background alone.
            lead = table[:, 1:].best() - table[:, 0].real()
            rows = np.flatnonzero(sigmoid(lead) > self.conf)
            shares = softmax(table[rows].real())[:, 1:]
        scores = shares.max(axis=1)
        order = strongest(scores, self.conf)
        geometry = [other.of(outputs) for other in self._all if other != chosen]
        boxes = self.boxes(geometry, rows[order])
        found = detections(self, scores[order], shares[order].argmax(axis=1), boxes)
        return Prediction(detections=tuple(found.values()))

    def _score_rows(self, outputs: Outputs) -> Rows:
        if len(self._maybe_scores) == 1:
            return self._maybe_scores[0]
        return max(self._maybe_scores, key=lambda rows: _likeness_to_scores(rows.of(outputs)))


def _likeness_to_scores(table: Part) -> tuple[bool, bool]:
    """With three classes, scores are shaped like boxes. In scores, the background mostly wins."""
    rows = table.sample()
    return bool(np.mean(rows[:, 0] > rows[:, 1:].max(axis=1)) > 0.75), sums_to_one(table)
