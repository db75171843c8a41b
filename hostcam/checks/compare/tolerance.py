"""How far a correct board may be from the host, on these very passes."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from hostcam.checks.compare.metric import Metric, Run
from hostcam.tensors.spec import Array

Runs = Sequence[Run]  # one for each pass

_FLOOR_STEPS = 3.0
_SHARED_NOISE = 0.25  # a few runs can agree by chance, so each pass gets some of the others' noise
_OF_THE_LOUDEST = 0.1  # an output that rests at its floor shows no noise until one value stirs
# Times the noise. A correct board is seldom as far off as the most unusual run is in every pass.
_OVER_ALL, _IN_ONE_PASS = 0.87, 2.0
_CLEARLY = 1.5  # times the limit


class Tolerance:
    """The noise is the distance of the most unusual correct run from the middle of the others.

    Every array has a row for each pass and a column for each section, and holds squared distances.
    """

    def __init__(
        self, metric: Metric, correct: Sequence[Runs], another_picture: Runs, least_share: float
    ) -> None:
        """`least_share` is the least noise, as a share of the distance to another picture."""
        self._metric, self._correct = metric, correct
        count = len(correct)
        between = np.zeros((count, count, len(correct[0]), len(metric.sections)))
        for first, second in combinations(range(count), 2):
            between[first, second] = between[second, first] = self._apart(
                correct[first], correct[second]
            )
        self._spread = _spread(between)
        self.signal = self.from_the_middle(another_picture)
        noise = np.zeros_like(self.signal)
        for left_out in range(count) if count > 2 else ():
            others = np.delete(np.delete(between, left_out, 0), left_out, 1)
            own = between[left_out].sum(axis=0) / (count - 1) - _spread(others)
            noise = np.maximum(noise, own)
        noise = np.maximum(noise, least_share**2 * self.signal)
        is_scores = np.array([section.is_scores for section in metric.sections])
        for kind in (is_scores, ~is_scores):
            loudest = noise[:, kind].max(axis=1, keepdims=True, initial=0)
            noise[:, kind] = np.maximum(noise[:, kind], _OF_THE_LOUDEST**2 * loudest)
        self.noise: Array = noise + _SHARED_NOISE * noise.mean(axis=0) + _FLOOR_STEPS**2

    def from_each(self, runs: Runs) -> Array:
        """With a first axis for the correct runs."""
        return np.array([self._apart(runs, each) for each in self._correct])

    def from_the_middle(self, runs: Runs) -> Array:
        """Sets of objects have no mean, but the distance from it follows from those to each."""
        return self.middle_of(self.from_each(runs))

    def middle_of(self, from_each: Array) -> Array:
        """Or from the nearest correct run, if that is nearer."""
        squared: Array = (from_each.mean(axis=0) - self._spread).clip(0, from_each.min(axis=0))
        return squared

    def excess(self, squared: Array) -> Array:
        """For each section, the distance as a multiple of its limit."""
        over_all = np.sqrt(squared.sum(axis=0) / self.noise.sum(axis=0))
        in_one_pass = np.sqrt((squared / self.noise).max(axis=0))
        excess: Array = np.maximum(over_all / _OVER_ALL, in_one_pass / _IN_ONE_PASS)
        return excess

    def limit(self, position: int, section: int) -> float:
        """For one pass on its own, as a distance."""
        return float(_IN_ONE_PASS * np.sqrt(self.noise[position, section]))

    def clearly_rejects(self, squared: Array) -> bool:
        return bool(self.excess(squared).max() > _CLEARLY)

    def _apart(self, first: Runs, second: Runs) -> Array:
        return np.array(list(map(self._metric.squared, first, second)))


def _spread(between: Array) -> Array:
    """The mean squared distance of some runs from their own middle."""
    spread: Array = between.mean(axis=(0, 1)) / 2
    return spread
