"""Models that put out one vector: a score for each class, one score, or an embedding."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from hostcam.decoding import score_faults
from hostcam.decoding.activations import (
    Activation,
    activate,
    from_0_to_1,
    holds_probabilities,
    made_for_probabilities,
    sums_to_one,
)
from hostcam.decoding.detectors.suppression import strongest
from hostcam.decoding.part import Part
from hostcam.decoding.reading import (
    BORNE_OUT,
    OPEN,
    Fit,
    Model,
    Outputs,
    Reading,
    Standing,
    Verdict,
    ruled_out,
)
from hostcam.predictions import Prediction, Score
from hostcam.tensors.spec import Array

_TOP = 5
_IMAGENET, _IMAGENET_WITH_BACKGROUND = 1000, 1001
_EMBEDDING_WIDTHS = (64, 128, 192, 256, 384, 512, 768, 1024, 1280, 1536, 2048)
_OFF, _SURE = 0.05, 0.8  # of a score. Few coordinates lie this near to an edge
_NEARLY_ONE = 0.01
_MANY_CLASSES, _FLOOR_HEIGHT, _FLOOR_SHARE = 100, 0.01, 0.9  # an embedding is at most 0.6 zeros
_LARGEST_LOGIT = 100  # real ones stay under 40, and pixels do not


def classifiers(model: Model) -> Iterator[Reading]:
    """Of several outputs, the largest is read, and only if the user asks."""
    options = model.options
    position = max(range(len(model.specs)), key=lambda index: model.specs[index].size)
    spec, is_alone = model.specs[position], len(model.specs) == 1
    if len(model.shapes[position]) > 1 or not (is_alone or options.family == "classifier"):
        return
    is_imagenet = spec.size in (_IMAGENET, _IMAGENET_WITH_BACKGROUND)
    fit = Fit.LIKELY if is_imagenet or options.task == "classify" else Fit.POSSIBLE
    as_they_are = Classifier(
        family="classifier",
        fit=Fit.LIKELY if spec.size == 1 else fit,
        options=options,
        classes=spec.size,
        has_background=spec.size == _IMAGENET_WITH_BACKGROUND,
        task="classify",
        assumed="Its one value is taken as a probability." if spec.size == 1 else "",
        output=position,
        activation="none",
    )
    if not model.outputs:
        yield replace(as_they_are, fit=Fit.USUAL) if made_for_probabilities(spec) else as_they_are
    else:
        part = model.outputs[position]
        is_a_distribution = spec.size == 1 or sums_to_one(part[None])
        independent = "The values do not sum to 1, so they are taken as independent scores."
        yield as_they_are if is_a_distribution else replace(as_they_are, assumed=independent)
        activation: Activation = "softmax" if spec.size > 1 else "sigmoid"
        yield replace(
            as_they_are,
            fit=Fit.REMOTE if _are_probabilities(part) else fit,
            assumed=f"The values are no probabilities, so they get a {activation}.",
            activation=activation,
        )
    if spec.size in _EMBEDDING_WIDTHS or (options.family == "embedding" and spec.size > 1):
        yield Undecoded(
            family="embedding",
            fit=Fit.REMOTE if made_for_probabilities(spec) else Fit.LIKELY,
            options=options,
            obstacle="An embedding means something only beside another.",
        )


@dataclass(frozen=True, kw_only=True)
class Classifier(Reading):
    output: int
    activation: Activation

    def judge(self, outputs: Outputs) -> Verdict:
        part = outputs[self.output]
        values = part.real()
        if self.activation != "none":
            if abs(values).max() > _LARGEST_LOGIT or _lie_on_a_floor(values):
                return ruled_out("The values are no scores of classes, and no logits of them.")
            is_log_softmax = len(values) > 1 and abs(np.exp(values).sum() - 1) < _NEARLY_ONE
            return BORNE_OUT if is_log_softmax else OPEN
        if not _are_probabilities(part):
            fault = score_faults.out_of_range([part]) if _lie_on_a_floor(values) else None
            return fault or ruled_out("The values are no scores of classes.")
        if len(values) == 1:
            return OPEN
        if sums_to_one(part[None]):
            return BORNE_OUT
        return score_faults.double_sigmoid([part]) or _judge_independent_scores(values)

    def scores(self, outputs: Outputs) -> list[Part]:
        return [outputs[self.output]]

    def probabilities(self, outputs: Outputs) -> list[Part]:
        return self.scores(outputs) if self.activation == "none" else []

    def decode(self, outputs: Outputs) -> Prediction:
        scores = activate(outputs[self.output].real(), self.activation)
        # With no threshold, the runners-up show how sure the model is.
        conf = -np.inf if self.options.conf is None else self.options.conf
        best = strongest(scores, conf)[:_TOP].tolist()
        top = (Score(class_id, self.label(class_id), float(scores[class_id])) for class_id in best)
        return Prediction(top=tuple(top))

    def label(self, class_id: int) -> str:
        is_yes_or_no = self.classes == 1 and len(self.options.labels) == 2
        return self.options.labels[1] if is_yes_or_no else super().label(class_id)


@dataclass(frozen=True, kw_only=True)
class Undecoded(Reading):
    """A family that is only named, so that its user knows why there is no result."""

    def judge(self, outputs: Outputs) -> Verdict:
        return OPEN

    def decode(self, outputs: Outputs) -> Prediction:
        raise AssertionError(self.obstacle)


def _are_probabilities(part: Part) -> bool:
    """A range with room for negative values was made for logits, even while none shows."""
    if part.spec.real_range is None or holds_probabilities(part):
        return from_0_to_1(part)
    has_room_for_logits = part.spec.real_range[0] < -1 or part.spec.real_range[1] > 2
    return sums_to_one(part[None]) or (from_0_to_1(part) and not has_room_for_logits)


def _lie_on_a_floor(values: Array) -> bool:
    """Nearly all of many probabilities are 0, whatever their scale. Logits are never so alike."""
    on_the_floor = values - values.min() <= _FLOOR_HEIGHT * np.ptp(values)
    return (
        len(values) >= _MANY_CLASSES and np.ptp(values) > 0 and on_the_floor.mean() > _FLOOR_SHARE
    )


def _judge_independent_scores(values: Array) -> Verdict:
    """With a sigmoid for each class, most are off. Coordinates lie all over the range."""
    has_length_1 = abs(np.linalg.norm(values) - 1) < _NEARLY_ONE
    if has_length_1 and values.max() < _SURE:
        return Verdict(Standing.OPEN, "The values have a length of 1, as an embedding's do.")
    return BORNE_OUT if values.any() and (values < _OFF).mean() > 0.5 else OPEN
