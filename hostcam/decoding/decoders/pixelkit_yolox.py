"""PixelKit's YOLOX: offsets and log sizes in cells, then objectness and class probabilities."""

import numpy as np

from hostcam.decoding.decoders.base import Fit, Outputs, require
from hostcam.decoding.decoders.boxes import corners
from hostcam.decoding.decoders.layout import assumed_input, level_sizes, locate
from hostcam.decoding.decoders.part import Part
from hostcam.decoding.decoders.yolo_head import YoloHead
from hostcam.tensors.spec import Array

_LARGEST_EXPONENT = 16


class PixelkitYolox(YoloHead):
    family = "pixelkit_yolox"
    needs = "one output of cells x (5 + classes), for strides 8, 16 and 32"
    first_class = 5
    default_conf, default_iou = 0.5, 0.45

    def match(self) -> None:
        super().match()
        require(self.sizes)
        width, height = self.sizes[0]
        self.assumed = "" if width == height else assumed_input(self.sizes[0], self.model)
        # Its shape is that of a YOLOv8 head, which is far more common.
        listed = self.fit == Fit.SURE or (self.fit == Fit.LIKELY and not self.head.channels_first)
        self.fit = Fit.POSSIBLE if listed else Fit.REMOTE

    def judge(self, outputs: Outputs) -> Fit:
        """A finished box is never this negative in fractions, nor are all this small in pixels."""
        head = self.head.of(outputs)
        raw_boxes = head[:, :4].within(-np.inf, _LARGEST_EXPONENT)
        raw_boxes &= not head[:, :4].within(-0.25, np.inf)
        return Fit.SURE if raw_boxes and head[:, 4:].within(-0.1, 1.1) else self.fit

    def boxes(self, head: Part, rows: Array) -> Array:
        cells, grid = locate(rows, [(size, 1) for size in level_sizes(self.sizes[0])])
        values = head[rows, :4].real()
        sizes = np.exp(values[:, 2:].clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT))
        return corners((cells + values[:, :2]) / grid, sizes / grid)
