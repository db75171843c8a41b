"""Evidence for boxes that are ready to use: in a row for every cell, or in a finished list."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from hostcam.decoding.activations import from_0_to_1
from hostcam.decoding.detectors.candidates import Candidates
from hostcam.decoding.detectors.detections import detect
from hostcam.decoding.detectors.head import Head
from hostcam.decoding.reading import BORNE_OUT, OPEN, Outputs, Standing, Verdict, ruled_out
from hostcam.tensors.spec import Array

# The share of a coordinate's variance that is left in the means of runs of rows. Real heads keep
# 0.5 to 0.9 of y and under 0.1 of x.
_SLOW_SHARE = 0.35
_RISING_SHARE = 0.7  # of those means. They fall only where a new grid begins
_FEWEST_RUNS = 4
_TAKING_TURNS = 1.2  # sizes in the next row against those three rows on. Without anchors, under 0.7
_FAR_DOWN = 0.6
_BLANK_SHARE = 0.9
_VALID_SHARE = 0.95  # in an empty scene, a few real boxes are inside out
_FOLLOWS = 0.7  # size against position: up to 0.4 under the right coding, and 0.9 under a wrong one
_REACH = (0.7, 1.25)  # of the furthest centres, as a fraction of the input
_OFF_CENTRE = 0.3  # in sizes. A corner that is read as a centre is 0.5 off, and a centre under 0.2
_EVEN_SPREAD, _SPREAD_TOLERANCE = 1 / math.sqrt(12), 0.03  # offsets within a cell spread under 0.25
_SURE = 0.25
_FEWEST_TO_TELL = 3  # objects, none of which is seen twice

INSIDE_OUT = ruled_out("They hold no boxes: many would be inside out.")


class Sweep:
    """How the centres move from row to row. Cells in reading order move x quickly and y slowly."""

    def __init__(self, boxes: Array) -> None:
        self.boxes = np.nan_to_num(boxes, posinf=0, neginf=0)
        self.centres = (self.boxes[:, :2] + self.boxes[:, 2:]) / 2

    @cached_property
    def is_blank(self) -> bool:
        """Whether nearly every row holds the same box, as rows that were cleared do."""
        repeats = (self.boxes[1:] == self.boxes[:-1]).all(axis=1)
        return bool(np.count_nonzero(repeats) >= _BLANK_SHARE * len(repeats))

    @cached_property
    def reach(self) -> Array:
        """The furthest x and y, leaving a few strays out."""
        strays = 0 if self.is_blank else len(self.centres) // 200
        furthest: Array = np.partition(self.centres, -1 - strays, axis=0)[-1 - strays]
        return furthest

    @cached_property
    def slow_axis(self) -> int | None:
        """1 if the rows are cells in reading order, and 0 if their x and y are swapped."""
        run = round(2 * math.sqrt(len(self.centres)))  # two or more lines of the finest grid
        runs = self.centres[: len(self.centres) // run * run].reshape(-1, run, 2)
        if len(runs) < _FEWEST_RUNS or self.is_blank:
            return None
        means = runs.mean(axis=1)
        shares = means.var(axis=0) / self.centres.var(axis=0)
        slow = int(shares.argmax())
        rises = (np.diff(means[:, slow]) > 0).mean() >= _RISING_SHARE
        return slow if rises and shares[slow] > _SLOW_SHARE > 2 * shares[1 - slow] else None

    @property
    def has_three_rows_a_cell(self) -> bool:
        """Either three sizes take turns, or the rows cross the picture once for each size."""
        if self.slow_axis != 1:
            return False
        finest = self.boxes[: len(self.boxes) // 2]
        sizes = (finest[:, 2:] - finest[:, :2]).sum(axis=1)
        next_row, next_cell = (abs(sizes[step:] - sizes[:-step]).mean() for step in (1, 3))
        fifth = self.centres[len(self.centres) // 5 :][: round(math.sqrt(len(self.centres)))]
        # A fifth of the way through its rows, a head of one row a cell is at 0.26 of the height.
        is_far_down = fifth[:, 1].mean() > _FAR_DOWN * self.reach[1]
        return bool(next_row > _TAKING_TURNS * next_cell or is_far_down)


def every_box(head: Head, outputs: Outputs) -> Array:
    every = (Candidates(head, level, outputs, np.arange(level.rows)) for level in head.levels)
    return np.concatenate([found.boxes() for found in every])


def judge_dense(head: Head, outputs: Outputs) -> Verdict:
    """Every cell predicts a box around itself, whether or not it sees anything."""
    sweep = Sweep(every_box(head, outputs))
    sizes = sweep.boxes[:, 2:] - sweep.boxes[:, :2]
    if _valid_share(sizes[sweep.boxes.any(axis=1)]) < _VALID_SHARE:
        return INSIDE_OUT
    if sweep.is_blank:
        return OPEN
    if sweep.slow_axis != 1 and not _could_be_shuffled(head, outputs, sweep):
        return ruled_out("They hold no box for each cell: the rows do not move across the picture.")
    follows = [np.corrcoef(sweep.centres[:, axis], sizes[:, axis])[0, 1] for axis in (0, 1)]
    if min(follows) > _FOLLOWS:
        return ruled_out("They hold no centres and sizes: the sizes would grow with the position.")
    is_known = head.box.point.unit != "pixels" or head.input_size
    if is_known and not _REACH[0] < sweep.reach.min() <= sweep.reach.max() < _REACH[1]:
        x, y = sweep.reach
        reason = (
            f"The boxes reach to {x:.2g} of the input's width and {y:.2g} of its height, and "
            "not to 1. Check the output's type, scale and zero point, and the input's size."
        )
        return Verdict(Standing.FLAWED, reason) if sweep.slow_axis == 1 else ruled_out(reason)
    if is_known and (sweep.centres.mean(axis=0) < 0.5 - _OFF_CENTRE * sizes.mean(axis=0)).all():
        return ruled_out("The boxes would lie half their size up and left of their cells.")
    return BORNE_OUT if sweep.slow_axis == 1 else OPEN


def _could_be_shuffled(head: Head, outputs: Outputs, sweep: Sweep) -> bool:
    """Rows in another order still cover the picture evenly, and still see an object many times."""
    spread = sweep.centres.std(axis=0) / sweep.reach
    if head.levels[0].objectness or not (abs(spread - _EVEN_SPREAD) < _SPREAD_TOLERANCE).all():
        return False
    every, distinct = (
        len(detect(replace(head, conf=_SURE, iou=iou), outputs, str)) for iou in (1, 0.5)
    )
    return distinct <= max(every / 2, _FEWEST_TO_TELL)


def judge_list(head: Head, outputs: Outputs) -> Verdict:
    (level,) = head.levels
    rows = np.arange(level.rows)
    if head.count_output is not None:
        (count,) = outputs[head.count_output].real()
        if not (0 <= count <= level.rows and abs(count - round(count)) < 0.5):
            return ruled_out("The single value is no count of the rows.")
        rows = rows[: round(count)]
    found = Candidates(head, level, outputs, rows)
    if not len(rows):
        return OPEN
    if not from_0_to_1(found.part(level.classes)):
        return ruled_out("They hold no list of boxes: the scores would not be from 0 to 1.")
    scores, boxes = found.best()[0], found.boxes()
    sweep = Sweep(boxes)
    if sweep.slow_axis is not None:
        return ruled_out("They hold no list of the best boxes: there is a row for every cell.")
    used = (scores > 0) & boxes.any(axis=1)
    sizes = (boxes[:, 2:] - boxes[:, :2])[used]
    if not sizes.any():
        return OPEN
    if _valid_share(sizes) < _VALID_SHARE:
        return INSIDE_OUT
    is_known = head.box.point.unit != "pixels" or head.input_size
    if is_known and np.median(abs(sweep.centres[used] - 0.5).max(axis=1)) >= 0.5:
        return ruled_out("They hold no list of boxes: most would lie outside the picture.")
    is_sorted = (np.diff(scores) <= 0).all()
    return BORNE_OUT if is_sorted and scores.max() > scores.min() else OPEN


def _valid_share(sizes: Array) -> float:
    return float((sizes >= 0).all(axis=1).mean()) if len(sizes) else 1.0
