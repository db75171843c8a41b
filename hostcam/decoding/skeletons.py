"""Keypoints as results, and which of them to join."""

import math
from collections.abc import Sequence

from hostcam.predictions import Keypoint

Bones = tuple[tuple[int, int], ...]

_FACE = ((0, 1), (0, 2), (1, 3), (2, 4), (3, 5), (4, 6))
_ARMS = ((5, 7), (7, 9), (6, 8), (8, 10))
_TRUNK = ((5, 6), (5, 11), (6, 12), (11, 12))
_LEGS = ((11, 13), (13, 15), (12, 14), (14, 16))
_BODY = _ARMS + _TRUNK + _LEGS
_HAND = tuple(
    (0 if joint == 1 else 4 * finger + joint - 1, 4 * finger + joint)
    for finger in range(5)
    for joint in range(1, 5)
)

# By the number of keypoints: COCO's 17, ST's 13, which leave out the eyes and ears, and a hand's.
SKELETONS: dict[int, Bones] = {
    17: _FACE + _BODY,
    13: ((0, 1), (0, 2), *((start - 4, end - 4) for start, end in _BODY)),
    21: _HAND,
}


def triples(points: Sequence[Sequence[float]]) -> tuple[Keypoint, ...]:
    """A point that is not a number gets no score, so that nobody draws it."""
    return tuple(
        (x, y, score) if math.isfinite(x + y + score) else (0.0, 0.0, 0.0) for x, y, score in points
    )
