"""Logits and probabilities, and telling one from the other."""

import math
from typing import Literal

import numpy as np

from hostcam.decoding.part import Part
from hostcam.tensors.spec import Array, TensorSpec

Activation = Literal["none", "sigmoid", "softmax"]
PROBABILITY_RANGE = (-0.01, 1.01)  # the firmware's bounds
_RESTING_SCORE, _RESTING_LOGIT = 0.02, -3  # the median of a real class is 0.017 or -4 at most
_SUM_TOLERANCE = 0.02  # float16 and approximate exponentials stay well within this


def sigmoid(logits: Array) -> Array:
    probabilities: Array = 1 / (1 + np.exp(-logits))
    return probabilities


def logit(probability: float) -> float:
    if 0 < probability < 1:
        return math.log(probability / (1 - probability))
    return math.inf if probability >= 1 else -math.inf


def softmax(logits: Array) -> Array:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    shares: Array = powers / powers.sum(axis=-1, keepdims=True)
    return shares


def activate(values: Array, activation: Activation) -> Array:
    if activation == "none":
        return values
    return sigmoid(values) if activation == "sigmoid" else softmax(values)


def made_for_probabilities(spec: TensorSpec) -> bool:
    """Whether the quantisation can hold nothing else."""
    span = spec.real_range
    return span is not None and PROBABILITY_RANGE[0] <= span[0] and span[1] <= PROBABILITY_RANGE[1]


def holds_probabilities(part: Part) -> bool:
    """Also true of Q0.7 with nothing negative, which is what NNoM's softmax and sigmoid give."""
    is_q0_7 = part.spec.real_range == (-1, 127 / 128)
    return made_for_probabilities(part.spec) or (is_q0_7 and from_0_to_1(part))


def from_0_to_1(part: Part) -> bool:
    """Rounding to a step can carry a probability half a step past either end."""
    lowest, highest = part.extremes()
    floor, ceiling = PROBABILITY_RANGE
    return not (lowest < floor - part.step / 2 or highest > ceiling + part.step / 2)


def could_be_scores(column: Array) -> bool:
    """Whether it is mostly at rest, as a detector's probability or logit is where nothing is."""
    return bool(np.median(abs(column)) < _RESTING_SCORE or np.median(column) < _RESTING_LOGIT)


def sums_to_one(rows: Part) -> bool:
    """Whether the rows are distributions, as after a softmax."""
    # Each value is rounded on its own, and those errors add up as the root of their number.
    tolerance = _SUM_TOLERANCE + rows.step * math.sqrt(rows.raw.shape[-1])
    return from_0_to_1(rows) and bool(np.median(abs(rows.sample().sum(axis=-1) - 1)) < tolerance)
