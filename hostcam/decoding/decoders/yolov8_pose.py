"""YOLOv8 pose: a box, one score, then x, y and a confidence for each keypoint."""

import numpy as np

from hostcam.decoding.decoders.base import Fit, Outputs, require
from hostcam.decoding.decoders.boxes import detections
from hostcam.decoding.decoders.skeletons import SKELETONS
from hostcam.decoding.decoders.yolo_head import YoloHead
from hostcam.predictions import Prediction

_USUAL_FIT = {17: Fit.LIKELY, 13: Fit.POSSIBLE, 21: Fit.POSSIBLE}  # by keypoints; 21 is a hand


class Yolov8Pose(YoloHead):
    family = "yolov8_pose"
    needs = "one output of (5 + 3 x keypoints) x cells"
    usually_channels_first = True

    def match(self) -> None:
        super().match()
        self.classes = 1
        self._keypoints, rest = divmod(self.head.channels - 5, 3)
        require(self._keypoints and not rest)
        self.fit = min(self.fit, _USUAL_FIT.get(self._keypoints, Fit.REMOTE))

    def judge(self, outputs: Outputs) -> Fit:
        """Even where it sees nobody, a cell puts its keypoints around its own box."""
        rows = self.head.of(outputs).sample()
        x, keypoint_x = rows[:, 0], rows[:, 5::3].mean(axis=1)
        follow = np.median(abs(keypoint_x - x)) < np.median(abs(x - np.median(x))) / 2
        return Fit.SURE if follow and self.sizes else super().judge(outputs)

    def decode(self, outputs: Outputs) -> Prediction:
        head = self.head.of(outputs)
        rows, scores, classes = self.candidates(head)
        keypoints = head[rows, 5:].real().reshape(-1, self._keypoints, 3)
        keypoints[..., :2] /= self.unit(head, keypoints[..., :2])
        found = detections(self, scores, classes, self.boxes(head, rows), keypoints)
        return Prediction(
            detections=tuple(found.values()), bones=SKELETONS.get(self._keypoints, ())
        )
