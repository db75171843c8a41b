"""Evidence for boxes that are coded from a cell, an anchor or a prior.

Any such coding puts a box near its cell. The right one also makes the candidates that see one
object agree: from cell to cell the box stays where it is, and from anchor to anchor it keeps its
size.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hostcam.decoding.detectors.candidates import Candidates, promising
from hostcam.decoding.detectors.head import Head
from hostcam.decoding.detectors.placed_boxes import INSIDE_OUT
from hostcam.decoding.detectors.suppression import overlap, strongest
from hostcam.decoding.part import spread_rows
from hostcam.decoding.reading import BORNE_OUT, OPEN, Outputs, Standing, Verdict, ruled_out
from hostcam.tensors.spec import Array

_SEEN, _SURE = 0.1, 0.25  # scores: of a candidate that sees something, and of one that is reported
_WITNESSES, _MOST_SEEN = 8, 64  # candidates
_VALID_SHARE = 0.9
_SMALLEST_CELLS = 1  # of the typical box of the coarsest level, where real ones span 3 or more
_LARGEST_PICTURES = 1.5  # of the typical box of the finest level
_LARGEST_SQUASHED = 0.55  # distances in cells come to 0.7 or more if they are given a sigmoid
_SPECK = 0.002  # of the picture: two pixels of the largest usual input
_OVERHANG = 0.5  # of a reported box past the picture's edge
_LARGEST_OFFSET = 8  # typically, from a prior
# How far a box moves when its cell moves by one, in cells.
_STAYS, _MOVES = 0.3, 0.7
_YOLOV5_STAYS = 0.2
_SEES_IT_TOO = 0.25  # of the best one's score
_KEYPOINTS_STAY = 0.45
# The overlap of two anchors' or priors' boxes for one object.
_AGREE, _DISAGREE = 0.75, 0.6
_STOCK_ANCHORS_AGREE = 0.82

_WRONG_ANCHORS = (
    "The boxes that different anchors give for one object differ in size, or do not fit the "
    "picture, so the anchors are not this model's. Give its own with --anchors."
)


class Seen(NamedTuple):
    """The best candidates of one level, best first."""

    found: Candidates
    scores: Array
    classes: Array


def judge(sample: Candidates, doubtful_anchors: bool) -> Verdict:
    head = sample.head
    if head.box.point.origin == "prior":
        return _judge_priors(sample)
    needs_anchors = head.box.sigmoids and head.box.form != "distances"
    needs_anchors = needs_anchors or head.box.form == "root_size"
    seen = best_seen(head, sample.outputs)
    if not needs_anchors:
        return _unlikely_sizes(sample, seen) or _judge_drift(seen)
    # A centre that a sigmoid keeps in its cell has to move with it.
    centres = _judge_drift(seen, _YOLOV5_STAYS) if head.box.form == "root_size" else OPEN
    if centres.standing == Standing.RULED_OUT or not sample.level.anchor_sizes:
        return centres
    agreement = _agreement(seen)
    least = _STOCK_ANCHORS_AGREE if doubtful_anchors and centres == BORNE_OUT else _DISAGREE
    if _unlikely_sizes(sample, seen) or agreement < least:
        return Verdict(Standing.FLAWED if centres == BORNE_OUT else Standing.OPEN, _WRONG_ANCHORS)
    shares_anchors = len({level.anchor_sizes for level in head.levels}) == 1
    if agreement > _AGREE and (centres == BORNE_OUT or (shares_anchors and _is_the_grid(seen))):
        return BORNE_OUT
    return BORNE_OUT if centres == BORNE_OUT and not doubtful_anchors else OPEN


def best_seen(head: Head, outputs: Outputs) -> list[Seen]:
    seen = []
    for level in head.levels:
        found = promising(head, level, outputs, _SEEN)
        scores, classes = found.best()
        order = strongest(scores, _SEEN)[:_MOST_SEEN]
        if len(order):
            seen.append(Seen(found.at(found.rows[order]), scores[order], classes[order]))
    return seen


def _judge_priors(sample: Candidates) -> Verdict:
    head = sample.head
    if not np.median(abs(sample.values(sample.level.box))) < _LARGEST_OFFSET:
        return ruled_out("They hold no offsets from priors: the values are too large.")
    if head.priors is None and not sample.level.priors:
        return OPEN
    seen = best_seen(head, sample.outputs)
    if not (sample.frame(head.box.point)[1] > 0).mean() > _VALID_SHARE:
        return ruled_out("They hold no priors: many would be inside out.")
    agreement = _agreement(seen)
    if agreement < _DISAGREE or _unlikely_sizes(sample, seen):
        return ruled_out("Under these priors, those that see one object give different boxes.")
    return BORNE_OUT if agreement > _AGREE else OPEN


def _unlikely_sizes(sample: Candidates, seen: list[Seen]) -> Verdict | None:
    head, sizes = sample.head, _sizes(sample)
    if (sizes < 0).any(axis=1).mean() > 1 - _VALID_SHARE:
        return INSIDE_OUT
    is_too_small, largest = False, _LARGEST_PICTURES
    if head.box.form == "distances":
        level = head.levels[-1]
        coarsest = (
            _sizes(replace(sample, level=level, rows=spread_rows(level.rows))) / level.cell_size
        )
        is_blank = np.ptp(np.quantile(coarsest, (0.1, 0.9))) < _SPECK
        is_too_small = not is_blank and np.median(coarsest.max(axis=1)) < _SMALLEST_CELLS
        largest = _LARGEST_SQUASHED if head.box.sigmoids else largest
    if is_too_small or np.median(sizes.max(axis=1)) > largest:
        return ruled_out("They hold no boxes of a size that a model would give.")
    boxes = [each.found.boxes()[each.scores > _SURE] for each in seen]
    reported = np.concatenate([np.empty((0, 4)), *boxes])
    if len(reported) and np.median(abs(reported - 0.5).max(axis=1)) > 0.5 + _OVERHANG:
        return ruled_out("The best boxes would lie far outside the picture.")
    if len(reported) and np.median((reported[:, 2:] - reported[:, :2]).max(axis=1)) < _SPECK:
        return ruled_out("The best boxes would be mere specks.")
    return None


def _sizes(found: Candidates) -> Array:
    boxes = np.nan_to_num(found.boxes())
    sizes: Array = boxes[:, 2:] - boxes[:, :2]
    return sizes


def _judge_drift(seen: list[Seen], stays: float = _STAYS) -> Verdict:
    if not seen:
        return OPEN
    verdict = _by_drift(drift(seen, _centres), stays, "boxes")
    if verdict.standing == Standing.RULED_OUT or not seen[0].found.head.keypoints:
        return verdict
    # Keypoints that stay well in place make up for a box that wavers.
    moved = drift(seen, lambda found: found.keypoints()[..., :2])
    return _by_drift(moved, _KEYPOINTS_STAY if verdict == BORNE_OUT else stays, "keypoints")


def _by_drift(moved: tuple[Array, Array], stays: float, what: str) -> Verdict:
    """A neighbour with a low score can bear a coding out, but cannot rule it out."""
    drifts, is_sure = moved
    if np.median(drifts) < stays and np.median(drifts, axis=0).max() < _MOVES:
        return BORNE_OUT
    if is_sure.sum() >= 2 and np.median(drifts[is_sure]) > _MOVES:
        return ruled_out(f"Neighbouring cells that see one object would give different {what}.")
    return OPEN


def drift(seen: list[Seen], places: Callable[[Candidates], Array]) -> tuple[Array, Array]:
    """For each of the best candidates, along x and y: how far its places lie from those of its
    better neighbour, in cells, and whether that neighbour sees the object too.
    """
    least = np.sort(np.concatenate([each.scores for each in seen]))[-_WITNESSES:][0]
    drifts, is_sure = [], []
    for found, scores, _ in seen:
        chosen = np.flatnonzero(scores >= least)[:_WITNESSES]
        if len(chosen):
            best, scores = found.at(found.rows[chosen]), scores[chosen, None]
            pairs = [_better_neighbours(best, axis) for axis in (0, 1)]
            moved = [abs(places(pairs[axis]) - places(best))[..., axis] for axis in (0, 1)]
            drifts.append(np.median(moved, axis=2).T / found.level.cell_size)
            theirs = np.column_stack([neighbours.best()[0] for neighbours in pairs])
            is_sure.append((scores > _SURE) & (theirs > _SEES_IT_TOO * scores))
    return np.concatenate(drifts), np.concatenate(is_sure)


def _is_the_grid(seen: list[Seen]) -> bool:
    """Under a grid of the wrong width, the cells above and below a best one see nothing."""
    return bool(drift(seen, _centres)[1][:, 1].mean() > 0.5)


def _better_neighbours(found: Candidates, axis: int) -> Candidates:
    level = found.level
    assert level.grid
    lines, columns = np.divmod(found.rows // level.anchors, level.grid[0])
    cells, step = (lines, level.anchors * level.grid[0]) if axis else (columns, level.anchors)
    before = np.where(cells > 0, found.rows - step, found.rows + step)
    after = np.where(cells < level.grid[axis] - 1, found.rows + step, before)
    before_score, after_score = (found.at(rows).best()[0] for rows in (before, after))
    return found.at(np.where(after_score > before_score, after, before))


def _centres(found: Candidates) -> Array:
    boxes = found.boxes()
    centres: Array = ((boxes[:, :2] + boxes[:, 2:]) / 2)[:, None]
    return centres


def _agreement(seen: list[Seen]) -> float:
    """The typical overlap of a best box with that of another anchor or prior at the same place.

    It is NaN if there is no such pair.
    """
    if not seen:
        return np.nan
    columns = zip(*map(_for_pairing, seen), strict=True)
    scores, classes, boxes, origins, radii, kinds = map(np.concatenate, columns)
    order = np.argsort(-scores, kind="stable")
    overlaps = []
    for best in order[:_WITNESSES][scores[order[:_WITNESSES]] > _SURE]:
        is_near = (abs(origins - origins[best]) < np.maximum(radii, radii[best])).all(axis=1)
        is_fellow = is_near & (classes == classes[best]) & (kinds != kinds[best])
        if is_fellow.any():
            overlaps.append(overlap(boxes[best], boxes[order[is_fellow[order]][0]]))
    return float(np.median(overlaps)) if overlaps else np.nan


def _for_pairing(seen: Seen) -> tuple[Array, ...]:
    """Also each candidate's origin, how far a fellow's may be from it, and what must differ."""
    found, head = seen.found, seen.found.head
    boxes = found.boxes()
    origins, unit = found.frame(head.box.point)
    if head.box.point.origin == "prior":
        return (
            seen.scores,
            seen.classes,
            boxes,
            origins,
            unit / 2,
            found.level.first_row + found.rows,
        )
    half_sizes = (boxes[:, 2:] - boxes[:, :2]) / 2
    centred = np.concatenate([-half_sizes, half_sizes], axis=1)
    anchors = found.level.first_row + found.rows % found.level.anchors
    radii = np.broadcast_to(0.75 * unit, half_sizes.shape)
    return seen.scores, seen.classes, centred, boxes[:, :2] + half_sizes, radii, anchors
