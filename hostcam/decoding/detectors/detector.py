"""A head as a reading."""

from collections.abc import Sequence
from dataclasses import dataclass

from hostcam.decoding import score_faults
from hostcam.decoding.detectors import columns, placed_boxes, relative_boxes
from hostcam.decoding.detectors.candidates import sample_of
from hostcam.decoding.detectors.detections import detect
from hostcam.decoding.detectors.head import Head
from hostcam.decoding.detectors.layouts import view
from hostcam.decoding.detectors.table import Design
from hostcam.decoding.labels import count_classes
from hostcam.decoding.options import DecodeOptions, Task
from hostcam.decoding.part import Part
from hostcam.decoding.reading import (
    OPEN,
    Fit,
    Outputs,
    Reading,
    Standing,
    Verdict,
    classes_in_words,
    ruled_out,
)
from hostcam.decoding.skeletons import SKELETONS
from hostcam.predictions import Prediction
from hostcam.tensors.spec import TensorSpec

_NEARLY_ZERO = -0.03
_TASKS: dict[str, Task] = {"keypoints": "pose", "angle": "obb", "weights": "segment"}


@dataclass(frozen=True, kw_only=True)
class Detector(Reading):
    head: Head
    is_list: bool
    stock_anchors: bool  # as opposed to the user's, or none

    @classmethod
    def of(
        cls, design: Design, head: Head, fit: Fit, options: DecodeOptions, stock_anchors: bool
    ) -> "Detector":
        level = head.levels[0]
        classes = level.classes.width - (1 if head.score.skips_first else 0)
        return cls(
            family=design.family,
            fit=fit,
            options=options,
            classes=count_classes(options.labels) if level.class_id else classes,
            task=next((_TASKS[role] for role in design.roles if role in _TASKS), "detect"),
            head=head,
            is_list=design.is_list,
            stock_anchors=stock_anchors,
        )

    @property
    def title(self) -> str:
        level = self.head.levels[0]
        facts = [] if level.class_id else [classes_in_words(self.classes)]
        if level.anchor_sizes and level.anchors > 1:
            facts.insert(0, f"{level.anchors} anchors")
        if self.head.box.bins > 1:
            facts.insert(0, f"{level.box.width} box channels")
        if self._keypoint_count:
            facts.append(f"{self._keypoint_count} keypoints")
        if level.score_sum:
            facts.append("a score sum")
        listed = " and ".join(filter(None, [", ".join(facts[:-1]), *facts[-1:]]))
        return f"{self.family} with {listed}" if listed else self.family

    @property
    def fits_labels(self) -> bool:
        """Any number of labels fits class numbers, and one label fits too many heads."""
        return bool(self.names) and self.classes > 1 and not self.head.levels[0].class_id

    @property
    def steady_outputs(self) -> set[int]:
        """Behind an objectness, a lone class is always certain."""
        return {
            level.classes.output
            for level in self.head.levels
            if level.objectness and level.classes.width == 1
        } - {
            field.output
            for level in self.head.levels
            for field in (level.box, level.objectness)
            if field
        }

    def coarse_fault(self, specs: Sequence[TensorSpec]) -> Verdict | None:
        level = self.head.levels[0]
        is_placed = self.head.box.point.origin == "picture"
        if not is_placed or level.box.output != level.classes.output or self.fit < Fit.LIKELY:
            return None
        return score_faults.coarse_fault(specs[level.classes.output])

    def judge(self, outputs: Outputs) -> Verdict:
        probabilities = self.probabilities(outputs)
        if self.fit > Fit.REMOTE and (fault := score_faults.double_sigmoid(probabilities)):
            return fault
        sample = sample_of(self.head, outputs)
        if reason := columns.misfit(sample, self.is_list):
            return ruled_out(reason)
        if self.is_list:
            verdict = placed_boxes.judge_list(self.head, outputs)
        elif self.head.box.point.origin == "picture":
            verdict = placed_boxes.judge_dense(self.head, outputs)
        else:
            verdict = relative_boxes.judge(sample, self.stock_anchors)
            # The shape of one table fits too many heads to go by.
            needs_proof = len(outputs) == 1 and outputs[0].raw.ndim == 2 and not self.obstacle
            if verdict == OPEN and needs_proof and self.decode(outputs).detections:
                verdict = Verdict(Standing.OPEN, "The values so far do not show that.")
        if verdict.standing == Standing.RULED_OUT:
            return verdict
        if not (fault := score_faults.out_of_range(probabilities)):
            return verdict
        # Scores that are only too high were given a wrong scale. Negative values are no scores.
        is_too_high = min(part.extremes()[0] for part in probabilities) > _NEARLY_ZERO
        return (
            fault if is_too_high and verdict.standing > Standing.OPEN else ruled_out(fault.reason)
        )

    def decode(self, outputs: Outputs) -> Prediction:
        bones = SKELETONS.get(self._keypoint_count, ())
        return Prediction(detections=detect(self.head, outputs, self.label), bones=bones)

    def scores(self, outputs: Outputs) -> list[Part]:
        return [
            view(field, level.cells, level.anchors, outputs)
            for level in self.head.levels
            for field in (level.objectness, level.classes)
            if field
        ]

    def probabilities(self, outputs: Outputs) -> list[Part]:
        return self.scores(outputs) if self.head.score.activation == "none" else []

    @property
    def _keypoint_count(self) -> int:
        field, coding = self.head.levels[0].keypoints, self.head.keypoints
        return field.width // coding.values if field and coding else 0
