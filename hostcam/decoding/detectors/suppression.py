"""Of the candidates that see one object, only the best is kept."""

import math
from collections import defaultdict

import numpy as np

from hostcam.tensors.spec import Array

MOST_DETECTIONS = 100  # as in the firmware
# In a tensor of junk every row passes. No real scene comes near this many.
_MOST_CANDIDATES = 2000


def strongest(scores: Array, conf: float) -> Array:
    """The positions of the scores above `conf`, best first; among equals, the lowest first."""
    order = (-scores).argsort(kind="stable")  # NaN comes last
    skipped = np.count_nonzero(scores == math.inf)
    return order[skipped : np.count_nonzero(scores > conf)][:_MOST_CANDIDATES]


def suppress(
    boxes: list[list[float]], classes: list[int], iou: float, corners: Array | None = None
) -> list[int]:
    """Which of the boxes, given best first, no better box of their class overlaps by over `iou`.

    Rotated boxes come with their `corners`, and lie within their `boxes`.
    """
    # Plain Python, even without min and max: for the few dozen boxes of a real scene, calls cost
    # more than the sums.
    kept: list[int] = []
    rivals: dict[int, list[tuple[float, float, float, float, float, int]]] = defaultdict(list)
    for index, (left, top, right, bottom) in enumerate(boxes):
        area = (right - left) * (bottom - top)
        if not (left <= right and 0 <= area < math.inf):  # inside out, or not a number
            continue
        same_class = rivals[classes[index]]
        for x1, y1, x2, y2, other_area, other in same_class:
            if x1 < right and left < x2 and y1 < bottom and top < y2:
                if corners is None:
                    width = (right if right < x2 else x2) - (left if left > x1 else x1)
                    shared = width * ((bottom if bottom < y2 else y2) - (top if top > y1 else y1))
                    share = shared / (area + other_area - shared or 1)
                else:
                    share = _polygon_overlap(corners[index], corners[other])
                if share > iou < 1:
                    break
        else:
            same_class.append((left, top, right, bottom, area, index))
            kept.append(index)
            if len(kept) == MOST_DETECTIONS:
                break
    return kept


def overlap(first: Array, second: Array) -> Array:
    """Intersection over union, for boxes that lie along the last axis."""
    near, far = (
        np.maximum(first[..., :2], second[..., :2]),
        np.minimum(first[..., 2:], second[..., 2:]),
    )
    shared = (far - near).clip(0).prod(axis=-1)
    areas = sum((each[..., 2:] - each[..., :2]).prod(axis=-1) for each in (first, second))
    shares: Array = shared / (areas - shared)
    return shares


def _polygon_overlap(first: Array, second: Array) -> float:
    """Intersection over union, for convex shapes."""
    import cv2  # only rotated boxes need it

    # OpenCV's test for touching edges has a fixed tolerance, which suits pixels.
    first, second = ((1000 * shape).astype(np.float32) for shape in (first, second))
    shared, _ = cv2.intersectConvexConvex(first, second)
    union = cv2.contourArea(first) + cv2.contourArea(second) - shared
    return shared / union if union > 0 else 0.0
