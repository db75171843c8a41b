"""YOLOv8 seg: a detection head whose last channels weigh a stack of prototype masks."""

from dataclasses import replace

import numpy as np

from hostcam.decoding.decoders.base import Fit, Outputs, require
from hostcam.decoding.decoders.boxes import detections
from hostcam.decoding.decoders.layout import Map
from hostcam.decoding.decoders.part import Part
from hostcam.decoding.decoders.yolo_head import YoloHead
from hostcam.predictions import Detection, Prediction
from hostcam.tensors.spec import Array

_PROTOTYPE_STRIDE = 4
_USUAL_WEIGHTS = 32


class Yolov8Seg(YoloHead):
    family = "yolov8_seg"
    needs = "a head of (4 + classes + weights) x cells, and prototypes of height x width x weights"
    usually_channels_first = True
    default_conf, default_iou = 0.5, 0.4

    def match(self) -> None:
        ranks = list(map(len, self.model.shapes))
        require(sorted(ranks) == [2, 3])
        self.match_head(ranks.index(2))
        room = self.head.channels - 4
        ways = Map.both_ways(ranks.index(3), self.model.shapes[ranks.index(3)])
        prototypes = min(ways, key=lambda way: (way.channels != _USUAL_WEIGHTS, way.channels))
        require(prototypes.channels < room)
        self._ways = [way for way in ways if way.channels == prototypes.channels]
        self.classes = room - prototypes.channels
        width, height = (_PROTOTYPE_STRIDE * side for side in prototypes.size)
        if (width, height) in self.sizes:
            self.fit, self.sizes, self.assumed = Fit.SURE, [(width, height)], ""
        else:
            self.fit = min(self.fit, Fit.POSSIBLE)

    def decode(self, outputs: Outputs) -> Prediction:
        head = self.head.of(outputs)
        rows, scores, classes = self.candidates(head)
        found = detections(self, scores, classes, self.boxes(head, rows))
        stacks = [way.of(outputs).reshape(*way.size[::-1], -1) for way in self._ways]
        prototypes = min(stacks, key=_roughness) if len(stacks) > 1 else stacks[0]
        return Prediction(
            detections=tuple(
                _masked(one, prototypes, head[rows[index], 4 + self.classes :].real())
                for index, one in found.items()
            )
        )


def _roughness(stack: Part) -> float:
    """Where either end axis could be the channels: read rightly, neighbouring rows are alike."""
    return float(abs(np.diff(stack.real(), axis=0)).mean())


def _masked(found: Detection, prototypes: Part, weights: Array) -> Detection:
    """The mask is the prototypes' pixels whose centres are in the box."""
    assert found.box
    height, width = prototypes.raw.shape[:2]
    left, top, right, bottom = np.rint(np.multiply(found.box, (width, height) * 2)).astype(int)
    left, top = min(left, width - 1), min(top, height - 1)
    inside = prototypes[top : max(bottom, top + 1), left : max(right, left + 1)]
    return replace(found, mask=inside.real() @ weights > 0)
