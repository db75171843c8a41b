"""A head as a reading."""

from dataclasses import dataclass, replace
from typing import Self

from hostcam.decoding import score_faults
from hostcam.decoding.detectors import columns, placed_boxes, relative_boxes
from hostcam.decoding.detectors.candidates import Candidates, promising, sample_of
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
    Model,
    Outputs,
    Reading,
    Standing,
    Verdict,
    classes_in_words,
    ruled_out,
)
from hostcam.decoding.skeletons import SKELETONS
from hostcam.predictions import Prediction

_TASKS: dict[str, Task] = {"keypoints": "pose", "angle": "obb", "weights": "segment"}


@dataclass(frozen=True, kw_only=True)
class Detector(Reading):
    head: Head
    doubtful_anchors: bool  # those of a well-known model, which has other shapes than this one

    @classmethod
    def of(
        cls, design: Design, head: Head, fit: Fit, options: DecodeOptions, doubtful_anchors: bool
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
            doubtful_anchors=doubtful_anchors,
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
            if level.objectness
            and level.classes.width == 1
            and level.classes.output not in (level.box.output, level.objectness.output)
        }

    @property
    def conf(self) -> float:
        return self.head.conf

    def at_conf(self, conf: float) -> Self:
        return replace(self, head=replace(self.head, conf=conf))

    def finds_nothing(self, outputs: Outputs) -> bool:
        """It takes only the scores, and so neither anchors nor priors."""
        head = self.head
        passing = (promising(head, level, outputs, head.conf) for level in head.levels)
        return not any(len(found.rows) and (found.best()[0] > head.conf).any() for found in passing)

    def coarse_fault(self, model: Model) -> Verdict | None:
        level = self.head.levels[0]
        is_placed = self.head.box.point.origin == "picture"
        if not is_placed or level.box.output != level.classes.output or self.fit < Fit.LIKELY:
            return None
        if level.objectness and not score_faults.are_misscaled(self.probabilities(model.outputs)):
            return None  # Swift-YOLO gives percentages, which a step of 1 suits
        return score_faults.coarse_fault(model.specs[level.classes.output])

    def judge(self, outputs: Outputs) -> Verdict:
        probabilities = self.probabilities(outputs)
        if self.fit > Fit.REMOTE and (fault := score_faults.double_sigmoid(probabilities)):
            return fault
        sample = sample_of(self.head, outputs)
        if reason := columns.misfit(sample, self.is_list):
            return ruled_out(reason)
        verdict = self._judge_boxes(sample)
        if verdict.standing == Standing.RULED_OUT:
            return verdict
        if not (fault := score_faults.out_of_range(probabilities)):
            return verdict
        is_fault = verdict.standing > Standing.OPEN and score_faults.are_misscaled(probabilities)
        return fault if is_fault else ruled_out(fault.reason)

    def _judge_boxes(self, sample: Candidates) -> Verdict:
        outputs = sample.outputs
        if self.is_list:
            return placed_boxes.judge_list(self.head, outputs)
        if self.head.box.point.origin == "picture":
            return placed_boxes.judge_dense(self.head, outputs)
        verdict = relative_boxes.judge(sample, self.doubtful_anchors)
        is_one_table = len(outputs) == 1 and outputs[0].raw.ndim == 2
        if verdict == OPEN and is_one_table and not self.finds_nothing(outputs):
            # The shape of one table fits too many heads to go by.
            return Verdict(Standing.OPEN, "The values so far do not show that.")
        return verdict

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
        return self.scores(outputs) if outputs and self.head.score.activation == "none" else []

    @property
    def _keypoint_count(self) -> int:
        field, coding = self.head.levels[0].keypoints, self.head.keypoints
        return field.width // coding.values if field and coding else 0
