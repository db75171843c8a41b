"""The YOLOv2 formula, which ST's YOLOX also uses: for each anchor, five logits and the classes'."""

import numpy as np

from hostcam.decoding.decoders.activations import logit, sigmoid, softmax
from hostcam.decoding.decoders.base import Decoder, Outputs
from hostcam.decoding.decoders.boxes import corners, detections, strongest
from hostcam.decoding.decoders.layout import Map, locate
from hostcam.decoding.decoders.part import Part
from hostcam.predictions import Prediction

Anchors = tuple[tuple[float, float], ...]


class AnchorGrid(Decoder):
    def use(self, levels: list[Map], default: Anchors, origin: str, in_cells: bool) -> None:
        """Takes --anchors, or else the default and says so."""
        anchors = self.options.anchors or default
        self._levels = levels
        self._anchors = np.array(anchors) / (levels[0].size if in_cells else 1)
        self._width, rest = divmod(levels[0].channels, len(anchors))
        unit = "grid cells" if in_cells else "fractions of the input"
        option = f"--anchors W,H,W,H,... in {unit}"
        if rest or self._width < 6:
            self.obstacle = (
                f"{levels[0].channels} channels are not {len(anchors)} anchors of 5 + classes "
                f"each. Give the model's own with {option}."
            )
            return
        self.classes = self._width - 5
        if not self.options.anchors:
            listed = ",".join(f"{side:g}" for anchor in anchors for side in anchor)
            self.assumed = (
                f"The anchors are taken as those of {origin} ({listed}). Their number decides the "
                f"number of classes, and their values the size of the boxes: {option} gives others."
            )

    def scores(self, outputs: Outputs) -> list[Part]:
        return [rows[:, 4:] for rows in self._rows(outputs)]

    def decode(self, outputs: Outputs) -> Prediction:
        passing, values, start = [], [], 0
        for level in self._rows(outputs):
            rows = level[:, 4].rows_above(logit(self.conf))
            passing.append(start + rows)
            values.append(level[rows].real())
            start += len(level)
        rows, logits = np.concatenate(passing), np.concatenate(values)
        scores = sigmoid(logits[:, 4]) * softmax(logits[:, 5:]).max(axis=1)
        order = strongest(scores, self.conf)
        rows, logits, count = rows[order], logits[order], len(self._anchors)
        cells, grid = locate(rows, [(level.size, count) for level in self._levels])
        sizes = self._anchors[rows % count] * np.exp(logits[:, 2:4])
        boxes = corners((cells + sigmoid(logits[:, :2])) / grid, sizes)
        found = detections(self, scores[order], logits[:, 5:].argmax(axis=1), boxes)
        return Prediction(detections=tuple(found.values()))

    def _rows(self, outputs: Outputs) -> list[Part]:
        return [level.of(outputs).reshape(-1, self._width) for level in self._levels]
