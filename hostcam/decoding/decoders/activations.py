"""Logits and probabilities, and telling one from the other."""

import math

import numpy as np

from hostcam.decoding.decoders.part import Part
from hostcam.tensors.spec import Array, TensorSpec

PROBABILITY_RANGE = (-0.01, 1.01)  # the firmware's bounds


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


def made_for_probabilities(spec: TensorSpec) -> bool:
    """Whether the quantisation can hold nothing else."""
    span = spec.real_range
    return span is not None and PROBABILITY_RANGE[0] <= span[0] and span[1] <= PROBABILITY_RANGE[1]


def holds_probabilities(part: Part) -> bool:
    """Also true of Q0.7 with nothing negative, which is what NNoM's softmax and sigmoid give."""
    is_q0_7 = part.spec.real_range == (-1, 127 / 128)
    return made_for_probabilities(part.spec) or (is_q0_7 and part.within(0, 1))


def sums_to_one(rows: Part) -> bool:
    """Whether each row is a distribution, as after a softmax."""
    return rows.within(*PROBABILITY_RANGE) and bool(np.median(abs(rows.sample().sum(-1) - 1)) < 0.1)


def are_probabilities(rows: Part) -> bool:
    if rows.spec.real_range is None:
        return rows.within(*PROBABILITY_RANGE)
    return holds_probabilities(rows) or sums_to_one(rows)
