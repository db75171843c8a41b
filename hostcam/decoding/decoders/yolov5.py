"""YOLOv5: three rows for each cell, of a finished box, objectness and class probabilities."""

import numpy as np

from hostcam.decoding.decoders.base import Fit, Outputs
from hostcam.decoding.decoders.yolo_head import YoloHead


class Yolov5(YoloHead):
    family = "yolov5"
    needs = "one output of (3 x cells) x (5 + classes)"
    rows_per_cell = 3
    first_class = 5
    default_iou = 0.45

    def judge(self, outputs: Outputs) -> Fit:
        """Behind objectness, some class scores well even in cells that see nothing."""
        scores = self.scores(outputs)[0]
        rows = scores.sample()
        lead = np.median(rows[:, 1:].max(axis=1) - rows[:, 0])
        sure = self.sizes and lead > 0.1 and scores.within(-0.5, 1.5)
        return Fit.SURE if sure else super().judge(outputs)
