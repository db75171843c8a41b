"""MediaPipe's BlazeFace and palm detector, which differ only in their number of keypoints."""

from typing import ClassVar

import numpy as np

from hostcam.decoding.decoders.activations import logit, sigmoid
from hostcam.decoding.decoders.base import Decoder, Outputs, require
from hostcam.decoding.decoders.boxes import corners, detections, strongest
from hostcam.decoding.decoders.layout import Rows, assumed_input, grids, locate
from hostcam.decoding.decoders.part import Part
from hostcam.predictions import Prediction

_FINE_ANCHORS, _COARSE_ANCHORS = 2, 6  # for each cell, all at its centre
_ROWS_PER_COARSE_CELL = 4 * _FINE_ANCHORS + _COARSE_ANCHORS
_COARSE_STRIDE = 16


class _Detector(Decoder):
    keypoints: ClassVar[int]
    classes = 1
    default_iou = 0.3

    def match(self) -> None:
        tables = sorted(Rows.all_of(self.model), key=lambda rows: -rows.count)
        self._logits = [rows for rows in tables if rows.channels == 1]
        self._offsets = [rows for rows in tables if rows.channels == 4 + 2 * self.keypoints]
        counts = [rows.count for rows in self._logits]
        require(2 * len(counts) == len(tables) and counts == [one.count for one in self._offsets])
        cells, rest = divmod(sum(counts), _ROWS_PER_COARSE_CELL)
        require(not rest and counts[1:] in ([], [_COARSE_ANCHORS * cells]))
        columns, rows = grids(cells, self.model)[0]
        self._levels = [
            ((2 * columns, 2 * rows), _FINE_ANCHORS),
            ((columns, rows), _COARSE_ANCHORS),
        ]
        self._size = self.model.input_size or (_COARSE_STRIDE * columns, _COARSE_STRIDE * rows)
        require(columns * self._size[1] == rows * self._size[0])
        self.assumed = assumed_input(self._size, self.model)

    def scores(self, outputs: Outputs) -> list[Part]:
        return [rows.of(outputs) for rows in self._logits]

    def decode(self, outputs: Outputs) -> Prediction:
        passing, logits, offsets, start = [], [], [], 0
        for level, table in zip(self.scores(outputs), self._offsets, strict=True):
            rows = level[:, 0].rows_above(logit(self.conf))
            passing.append(start + rows)
            logits.append(level[rows, 0].real())
            offsets.append(table.of(outputs)[rows].real())
            start += len(level)
        scores = sigmoid(np.concatenate(logits))
        order = strongest(scores, self.conf)
        cells, grid = locate(np.concatenate(passing)[order], self._levels)
        anchors = (cells + 0.5) / grid
        pairs = np.concatenate(offsets)[order].reshape(-1, 2 + self.keypoints, 2) / self._size
        # The model gives a keypoint no score of its own, so it takes the detection's.
        keypoints = np.empty((len(order), self.keypoints, 3))
        keypoints[..., :2], keypoints[..., 2] = anchors[:, None] + pairs[:, 2:], scores[order, None]
        boxes = corners(anchors + pairs[:, 0], pairs[:, 1])
        found = detections(self, scores[order], np.zeros_like(order), boxes, keypoints)
        return Prediction(detections=tuple(found.values()))


class BlazeFace(_Detector):
    family = "blazeface"
    needs = "boxes of anchors x 16 and a score for each anchor, whole or split by level"
    keypoints = 6


class PalmDetector(_Detector):
    family = "palm_detector"
    needs = "boxes of anchors x 18 and a score for each anchor, whole or split by level"
    keypoints = 7
