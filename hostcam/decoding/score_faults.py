"""Scores that cannot be what a working model means, and the likely cause."""

from collections.abc import Sequence

import numpy as np

from hostcam.decoding.activations import from_0_to_1
from hostcam.decoding.part import Part
from hostcam.decoding.reading import Standing, Verdict
from hostcam.predictions import Prediction
from hostcam.tensors.spec import TensorSpec

_COARSEST_STEP = 0.08  # real models that work reach 0.025
# Logits reach about as far below zero as above. Boxes in pixels go a tenth as far.
_NEGATIVE_SHARE_OF_LOGITS = 0.25
_SIGMOID_OF_0, _SIGMOID_OF_1 = 0.5, 0.7311
_NEARLY_ZERO, _LARGEST_GAIN = -0.03, 10
_ROUNDING = 0.005
_FEWEST_FOR_A_BAND = 5  # fewer scores can all lie in that band by chance


def double_sigmoid(probabilities: Sequence[Part]) -> Verdict | None:
    if not (all(map(_is_in_band, probabilities)) and _rest_at_a_half(probabilities)):
        return None
    text = (
        f"Every score in {probabilities[0].spec.key} lies between 0.5 and 0.73, which is what a "
        "sigmoid makes of probabilities. The sigmoid was likely applied twice: take one out of the "
        "export or the sketch."
    )
    return Verdict(Standing.FLAWED, text, "double_sigmoid")


def out_of_range(probabilities: Sequence[Part]) -> Verdict | None:
    part = next((part for part in probabilities if not from_0_to_1(part)), None)
    if part is None:
        return None
    lowest, highest = part.extremes()
    text = (
        f"The scores in {part.spec.key} run from {lowest:.3g} to {highest:.3g}, and not from 0 to "
        "1. Either some of these values are no scores (an angle, keypoints, logits), or the "
        "output's type, scale or zero point is wrong."
    )
    return Verdict(Standing.FLAWED, text, "score_range")


def are_misscaled(probabilities: Sequence[Part]) -> bool:
    """Whether a wrong scale could explain them. Others are no probabilities at all."""
    ends = [(*part.extremes(), part.step) for part in probabilities]
    return all(
        low > _NEARLY_ZERO - step and high < _LARGEST_GAIN + step for low, high, step in ends
    )


def boxes_outside(prediction: Prediction) -> Verdict | None:
    """Once they are clipped, nothing is left of such boxes."""
    boxes = [found.box for found in prediction.detections or () if found.box]
    if not boxes or not all(left == 1 or top == 1 for left, top, _, _ in boxes):
        return None
    text = (
        "Every box lies outside the picture. The output's scale or unit has changed since the "
        "family was settled: reset the board, and check that nothing writes over the output."
    )
    return Verdict(Standing.FLAWED, text, "box_range")


def coarse_fault(spec: TensorSpec) -> Verdict | None:
    """For an output that holds both boxes and scores. It takes only the description."""
    span = spec.real_range
    if not (span and isinstance(spec.scale, float) and spec.scale > _COARSEST_STEP):
        return None
    if -span[0] > _NEGATIVE_SHARE_OF_LOGITS * span[1]:
        return None
    text = (
        f"The scores in {spec.key} move in steps of {spec.scale:.3g}, too coarse for "
        "probabilities: most will round to zero, unless they are percentages. They "
        "share one scale with larger numbers, such as "
        "boxes in pixels or class numbers. Export with normalised boxes, with the scores as their "
        "own output, or cut at the last convolutions."
    )
    return Verdict(Standing.FLAWED, text, "coarse_scale")


def _is_in_band(part: Part) -> bool:
    slack = _ROUNDING + part.step / 2
    low, high = _SIGMOID_OF_0 - slack, _SIGMOID_OF_1 + slack
    # Nearly every tensor is cleared by its first value.
    if not low <= part[(slice(1),) * part.raw.ndim].real().item() <= high:
        return False
    lowest, highest = part.extremes()
    return low <= lowest and highest <= high


def _rest_at_a_half(probabilities: Sequence[Part]) -> bool:
    """Most scores of a working model are near 0, so after a second sigmoid they are near 0.5."""
    if sum(part.raw.size for part in probabilities) < _FEWEST_FOR_A_BAND:
        return False
    return min(float(np.median(part.sample())) for part in probabilities) < _SIGMOID_OF_0 + 0.05
