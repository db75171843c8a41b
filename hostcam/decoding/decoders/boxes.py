"""From scored candidates to detections: box maths and suppression."""

from collections.abc import Sequence

import numpy as np

from hostcam.decoding.decoders.base import Decoder
from hostcam.predictions import Box, Detection, Keypoint
from hostcam.tensors.spec import Array

MOST_DETECTIONS = 100  # as in the firmware
# In a tensor of junk every row passes. No real scene comes near this many.
_MOST_CANDIDATES = 2000


def corners(centres: Array, sizes: Array) -> Array:
    return np.concatenate([centres - sizes / 2, centres + sizes / 2], axis=1)


def strongest(scores: Array, conf: float) -> Array:
    """The positions of the scores above `conf`, best first; among equals, the lowest first."""
    passing = ((scores > conf) & (scores < np.inf)).nonzero()[0]
    return passing[np.argsort(-scores[passing], kind="stable")[:_MOST_CANDIDATES]]


def suppress(boxes: Array, classes: Array, iou: float) -> list[int]:
    """Which of the boxes, given best first, no better box of their class overlaps by over `iou`."""
    # Plain Python: for the few dozen boxes of a real scene, NumPy's calls cost more than they save.
    kept: list[int] = []
    rivals: dict[int, list[tuple[float, float, float, float, float]]] = {}
    for index, (box, class_id) in enumerate(zip(boxes.tolist(), classes.tolist(), strict=True)):
        left, top, right, bottom = box
        area = (right - left) * (bottom - top)
        if not (left <= right and 0 <= area < np.inf):  # inside out, or not a number
            continue
        for x1, y1, x2, y2, other_area in rivals.setdefault(class_id, []):
            if x1 < right and left < x2 and y1 < bottom and top < y2:
                shared = (min(right, x2) - max(left, x1)) * (min(bottom, y2) - max(top, y1))
                if shared > iou * (area + other_area - shared):
                    break
        else:
            rivals[class_id].append((left, top, right, bottom, area))
            kept.append(index)
            if len(kept) == MOST_DETECTIONS:
                break
    return kept


def detections(
    decoder: Decoder, scores: Array, classes: Array, boxes: Array, keypoints: Array | None = None
) -> dict[int, Detection]:
    """The candidates, given best first, that survive suppression, each under its position."""
    kept = suppress(boxes, classes, decoder.iou)
    points = [[]] * len(kept) if keypoints is None else keypoints[kept].tolist()
    columns = classes[kept].tolist(), scores[kept].tolist(), boxes[kept].tolist(), points
    return {
        index: Detection(class_id, decoder.label(class_id), score, _clipped(box), triples(dots))
        for index, class_id, score, box, dots in zip(kept, *columns, strict=True)
    }


def triples(points: Sequence[Sequence[float]]) -> tuple[Keypoint, ...]:
    """A point that is not a number gets no score, so that nobody draws it."""
    return tuple(
        (x, y, score) if abs(x + y + score) < np.inf else (0.0, 0.0, 0.0) for x, y, score in points
    )


def _clipped(box: Sequence[float]) -> Box:
    left, top, right, bottom = (min(max(side, 0.0), 1.0) for side in box)
    return left, top, right, bottom
