"""Decoded results side by side: detections as sets of objects, in whatever order they come."""

from collections.abc import Sequence

import numpy as np

from hostcam.decoding.detectors.suppression import overlap
from hostcam.predictions import Detection, Prediction
from hostcam.tensors.spec import Array

FAINT = 0.05  # objects are followed down to this score, so that one at the threshold has its twin
_SAME_OBJECT = 0.3  # the least overlap of two boxes of one object
_SAME_BOX = 0.5
_MARGIN = 0.001  # of the picture: too little to change the overlap of real boxes
_SHORTEST_FULL_LIST = 10  # as in TensorFlow's detection post-process
_SHAPE_WEIGHT = 0.5  # a box that half overlaps its twin counts as a quarter of its score


def squared_distance(first: Sequence[Detection], second: Sequence[Detection]) -> float:
    """In scores. An object without a twin counts with its score, and one with a twin by how much
    their scores and their boxes differ.
    """
    overlaps, total = _overlaps(first, second), 0.0
    free, cut = set(range(len(second))), _cut(first, second)
    for position, found in enumerate(first):
        twin = max(free, key=overlaps[position].__getitem__, default=None)
        if twin is None or overlaps[position, twin] < _SAME_OBJECT:
            total += (found.score - cut) ** 2
            continue
        free.remove(twin)
        other = second[twin]
        shape = 1 - overlaps[position, twin] + _point_error(found, other)
        total += (found.score - other.score) ** 2
        total += (_SHAPE_WEIGHT * min(found.score, other.score) * min(shape, 1)) ** 2
    return total + sum((second[position].score - cut) ** 2 for position in free)


def change(first: Prediction, second: Prediction, conf: float) -> float:
    """How far one result is from being the other, from 0 to 1. It is 0 if a user sees no change.

    For an object that only one reports, this is its lead over its faint twin in the other.
    """
    if first.detections is not None and second.detections is not None:
        ours, theirs = first.detections, second.detections
        return max(_unshared(ours, theirs, conf), _unshared(theirs, ours, conf))
    if first.top and second.top:
        return max(_lead(first, second), _lead(second, first))
    if first.class_map is not None and second.class_map is not None:
        return float(np.mean(first.class_map != second.class_map))
    if first.keypoints and second.keypoints:
        ours_, theirs_ = np.array(first.keypoints), np.array(second.keypoints)
        seen = np.minimum(ours_[:, 2], theirs_[:, 2]).clip(0, 1)
        return float((abs(ours_[:, :2] - theirs_[:, :2]).max(axis=1) * seen).max())
    return 0.0


def _unshared(ours: Sequence[Detection], theirs: Sequence[Detection], conf: float) -> float:
    reported = [found for found in ours if found.score > conf]
    is_twin = _overlaps(reported, theirs) > _SAME_BOX
    twins = (is_twin * [found.score for found in theirs]).max(axis=1, initial=0)
    cut = _cut(ours, theirs)
    leads = [
        found.score - max(twin, cut)
        for found, twin in zip(reported, twins, strict=True)
        if twin <= conf
    ]
    return float(max(leads, default=0))


def _cut(first: Sequence[Detection], second: Sequence[Detection]) -> float:
    """The score below which an object can be missing: full lists leave out their weakest."""
    are_full = len(first) == len(second) >= _SHORTEST_FULL_LIST
    return min(found.score for found in (*first, *second)) if are_full else FAINT


def _lead(ours: Prediction, theirs: Prediction) -> float:
    """Of our best class over theirs, in our scores. One sigmoid leads by how far it is off."""
    assert ours.top and theirs.top
    best, their_best = ours.top[0], theirs.top[0]
    if len(ours.top) == 1:
        is_flipped = (best.score > 0.5) != (their_best.score > 0.5)
        return abs(best.score - their_best.score) if is_flipped else 0.0
    scores = {entry.class_id: entry.score for entry in ours.top}
    return best.score - scores.get(their_best.class_id, 0.0)


def _overlaps(first: Sequence[Detection], second: Sequence[Detection]) -> Array:
    """Intersection over union, and 0 between classes."""
    overlaps = overlap(_boxes(first)[:, None], _boxes(second))
    classes = [np.array([found.class_id for found in each]) for each in (first, second)]
    same_class: Array = (classes[0][:, None] == classes[1]) * overlaps
    return same_class


def _boxes(detections: Sequence[Detection]) -> Array:
    """With a margin, so that even a box with no area overlaps its twin."""
    boxes = np.array([found.box or found.box_pixels for found in detections], float)
    corners = np.sort(boxes.reshape(-1, 2, 2), axis=1).reshape(-1, 4)
    widened: Array = corners + _MARGIN * np.array([-1, -1, 1, 1])
    return widened


def _point_error(first: Detection, second: Detection) -> float:
    """The mean distance of their keypoints or corners, in lengths of the box."""
    ours, theirs = (np.array(found.corners or found.keypoints) for found in (first, second))
    if not ours.size or not first.box:
        return 0.0
    length = max(first.box[2] - first.box[0], first.box[3] - first.box[1])
    # A rotated box can be given from any of its corners.
    turns = range(len(ours)) if first.corners else (0,)
    errors = (abs(np.roll(ours, turn, axis=0) - theirs)[:, :2].mean() for turn in turns)
    return float(min(errors) / length) if length else 0.0
