"""YOLOv8 and YOLO11: a centre, a size and a probability for each class, with no objectness."""

from hostcam.decoding.decoders.base import Fit
from hostcam.decoding.decoders.yolo_head import COCO_CLASSES, YoloHead

_POSE_CLASSES = 52  # a score and 17 keypoints, read as classes


class Yolov8Detect(YoloHead):
    family = "yolov8_detect"
    needs = "one output of (4 + classes) x cells"
    usually_channels_first = True

    def match(self) -> None:
        super().match()
        if self.classes in (_POSE_CLASSES, COCO_CLASSES + 1):  # the second has objectness
            self.fit = min(self.fit, Fit.POSSIBLE)
        elif self.classes == COCO_CLASSES and self.fit == Fit.POSSIBLE:
            self.fit = Fit.PLAUSIBLE  # this head needs no grid, so any strides will do
