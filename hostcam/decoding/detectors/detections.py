"""From a head and one pass to its detections."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from hostcam.decoding.detectors.candidates import Candidates, promising, turn
from hostcam.decoding.detectors.head import Head
from hostcam.decoding.detectors.suppression import strongest, suppress
from hostcam.decoding.part import Part
from hostcam.decoding.reading import Outputs
from hostcam.decoding.skeletons import triples
from hostcam.predictions import Box, Detection, Namer, clipped
from hostcam.tensors.spec import Array

_ROUND_A_BOX = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


def detect(head: Head, outputs: Outputs, label: Namer) -> tuple[Detection, ...]:
    passing = [promising(head, level, outputs, head.conf) for level in head.levels]
    picked = [_picked(found) for found in passing if len(found.rows)]
    if not picked:
        return ()
    levels, level_scores, level_classes = zip(*picked, strict=True)
    scores = _joined(level_scores)
    order = strongest(scores, head.conf)

    def gather(read: Callable[[Candidates], Array]) -> Array:
        return _joined(list(map(read, levels))).take(order, axis=0)

    boxes, corners = gather(Candidates.boxes), None
    if head.angle:
        corners = _corners(head, boxes, gather(Candidates.angles))
        boxes = np.concatenate([corners.min(axis=1), corners.max(axis=1)], axis=1)
    rows, classes = boxes.tolist(), _joined(level_classes)[order].tolist()
    kept = suppress(rows, classes, head.iou, corners)
    has_fractions = head.box.point.unit != "pixels" or head.input_size is not None
    found = [
        Detection(classes[at], label(classes[at]), score, clipped(rows[at]))
        if has_fractions
        else Detection(classes[at], label(classes[at]), score, box_pixels=_in_pixels(rows[at]))
        for at, score in zip(kept, scores.take(order.take(kept)).tolist(), strict=True)
    ]
    if corners is not None:
        outlines = (tuple(map(tuple, outline)) for outline in corners[kept].tolist())
        found = [replace(each, corners=next(outlines)) for each in found]
    if head.keypoints:
        points = map(triples, gather(Candidates.keypoints)[kept].tolist())
        found = [replace(each, keypoints=next(points)) for each in found]
    if head.prototypes:
        prototypes, weights = head.prototypes.of(outputs), iter(gather(Candidates.weights)[kept])
        found = [replace(each, mask=_mask(each, prototypes, next(weights))) for each in found]
    return tuple(found)


def _joined(arrays: Sequence[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _picked(found: Candidates) -> tuple[Candidates, Array, Array]:
    """The candidates, their scores and their classes."""
    picks = found.head.score.picks
    if picks == "every class":
        table = found.class_scores()
        which, classes = np.nonzero(table > found.head.conf)
        return found.at(found.rows[which]), table[which, classes], classes
    scores, classes = found.best()
    if picks == "peaks":
        is_peak = _peaks(found, scores)
        return found.at(found.rows[is_peak]), scores[is_peak], classes[is_peak]
    return found, scores, classes


def _peaks(found: Candidates, scores: Array) -> Array:
    """Where none of the eight neighbours is higher."""
    assert found.level.grid
    columns, lines = found.level.grid
    heights = np.zeros((lines + 2, columns + 2))
    y, x = np.divmod(found.rows, columns)
    heights[y + 1, x + 1] = scores
    around = np.lib.stride_tricks.sliding_window_view(heights, (3, 3))[y, x]
    is_peak: Array = scores >= np.fmax.reduce(around, axis=(1, 2))
    return is_peak


def _corners(head: Head, boxes: Array, angles: Array) -> Array:
    """A box turns in pixels, which differ from fractions where the input is not square."""
    scale = np.array(head.input_size or (1, 1))
    centres, sizes = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) * scale
    corners: Array = centres[:, None] + turn(_ROUND_A_BOX * sizes[:, None], angles[:, None]) / scale
    return corners


def _mask(found: Detection, prototypes: Part, weights: Array) -> Array:
    """It is made of the prototypes' pixels whose centres are in the box."""
    assert found.box
    height, width = prototypes.raw.shape[:2]
    left, top, right, bottom = np.rint(np.multiply(found.box, (width, height) * 2)).astype(int)
    left, top = min(left, width - 1), min(top, height - 1)
    inside = prototypes[top : max(bottom, top + 1), left : max(right, left + 1)]
    mask: Array = inside.real() @ weights > 0
    return mask


def _in_pixels(box: Sequence[float]) -> Box:
    left, top, right, bottom = (round(side, 2) for side in box)
    return left, top, right, bottom
