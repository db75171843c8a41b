"""What the YOLO heads share that put every cell of three levels into one tensor."""

from typing import ClassVar

import numpy as np

from hostcam.decoding.decoders.base import Decoder, Fit, Outputs, Size, require
from hostcam.decoding.decoders.boxes import corners, detections, strongest
from hostcam.decoding.decoders.layout import Rows, assumed_input, input_sizes
from hostcam.decoding.decoders.part import Part
from hostcam.predictions import Prediction
from hostcam.tensors.spec import Array

COCO_CLASSES = 80
_LARGEST_FRACTION = 3  # a position beyond this is in pixels


class YoloHead(Decoder):
    probability_scores = True
    default_conf = 0.25
    rows_per_cell: ClassVar[int] = 1
    first_class: ClassVar[int] = 4  # 5 where objectness comes first
    usually_channels_first: ClassVar[bool] = False

    def match(self) -> None:
        self.model.only(2)
        self.match_head(0)
        self.classes = self.head.channels - self.first_class

    def match_head(self, position: int) -> None:
        ways = Rows.both_ways(position, self.model.shapes[position])
        self.head = next(filter(self._sizes_for, ways), ways[0])
        require(self.head.channels > self.first_class)
        self.sizes = self._sizes_for(self.head)
        short, long = sorted(self.sizes[0]) if self.sizes else (0, 1)
        usual_order = self.head.channels_first == self.usually_channels_first
        if self.sizes and (self.model.input_size or short == long):
            self.fit = Fit.LIKELY
        elif long <= 2 * short:
            self.fit = Fit.LIKELY if usual_order else Fit.PLAUSIBLE
        else:
            self.fit = Fit.POSSIBLE if self.sizes else Fit.REMOTE
        if self.head.channels == self.first_class + COCO_CLASSES and self.head.count > 100:
            self.fit = Fit.SURE if self.sizes else Fit.POSSIBLE
        span = self.model.outputs[position].real_range
        if self.sizes and short != long and (span is None or span[1] > short / 2):
            self.assumed = assumed_input(self.sizes[0], self.model)
            self.assumed = self.assumed and f"Boxes may be in pixels. {self.assumed}"

    def judge(self, outputs: Outputs) -> Fit:
        if self.fit == Fit.SURE or self.scores(outputs)[0].within(-0.5, 1.5):
            return self.fit
        return min(self.fit, Fit.POSSIBLE)

    def scores(self, outputs: Outputs) -> list[Part]:
        return [self.head.of(outputs)[:, 4 : self.first_class + self.classes]]

    def decode(self, outputs: Outputs) -> Prediction:
        head = self.head.of(outputs)
        rows, scores, classes = self.candidates(head)
        found = detections(self, scores, classes, self.boxes(head, rows))
        return Prediction(detections=tuple(found.values()))

    def candidates(self, head: Part) -> tuple[Array, Array, Array]:
        """The rows that pass, best first, with their scores and classes."""
        classes = head[:, self.first_class : self.first_class + self.classes]
        if self.first_class == 4:
            rows = classes.rows_above(self.conf)
            scores = classes[rows].best()
        else:
            rows = head[:, 4].rows_above(self.conf)
            scores = head[rows, 4].real() * classes[rows].best()
        order = strongest(scores, self.conf)
        return rows[order], scores[order], classes.raw[rows[order]].argmax(axis=1)

    def boxes(self, head: Part, rows: Array) -> Array:
        values = head[rows, :4].real()
        unit = self.unit(head, values[:, :2])
        return corners(values[:, :2] / unit, values[:, 2:] / unit)

    def unit(self, head: Part, points: Array) -> Size:
        """What to divide by: the input's size if the points are in pixels, else nothing."""
        if 2 * np.count_nonzero(points > _LARGEST_FRACTION) < max(points.size, 1):
            return 1, 1
        if self.model.input_size:
            return self.model.input_size
        # Cells predict boxes near themselves, so the centres reach as far as the input does.
        reach = np.fmax.reduce(head[:, :2].real())
        roomy = (size for size in self.sizes if (reach < 1.1 * np.array(size)).all())
        side = 32 * max(1, round((self.head.count / self.rows_per_cell / 21) ** 0.5))
        return next(roomy, self.sizes[0] if self.sizes else (side, side))

    def _sizes_for(self, way: Rows) -> list[Size]:
        cells, rest = divmod(way.count, self.rows_per_cell)
        return [] if rest else input_sizes(cells, self.model)
