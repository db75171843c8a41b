"""Evidence that the values beside a box are what a head takes them for."""

import numpy as np

from hostcam.decoding.activations import PROBABILITY_RANGE, activate, could_be_scores
from hostcam.decoding.detectors.candidates import Candidates
from hostcam.decoding.detectors.placed_boxes import Sweep, every_box
from hostcam.tensors.spec import Array

_TYPICAL_SCORE = 0.25  # the median over all candidates: real heads reach 0.11
# Behind an objectness, the best class scores 0.11 or more even where there is nothing.
_IDLE_CLASS, _IDLE_RATIO = 0.03, 20
_MOST_CLASSES_AT_ONCE = 3  # their scores sum to about 1, and those of ten keypoint values to 5
_CERTAIN = 0.9
_CERTAIN_LOGIT = 3  # YOLOv5's lone class is at 4 to 14, and an untrained one within 1 of 0
_WHOLE = 0.01  # float16 holds class numbers exactly, and a scale with six decimals nearly so
_SUM_ERROR = 0.05
_FEWEST_FOR_A_TREND = 32  # candidates
_NEAR_ITS_BOX = 1.5  # in lengths of the box, for the few rows of a list
_KEYPOINT_SHARE = 0.9


def misfit(sample: Candidates, is_list: bool) -> str:
    """Why they cannot be, or nothing."""
    level = sample.level
    if level.class_id and not _are_class_numbers(sample, is_list):
        return "They hold no class numbers: the values are not whole."
    if level.batch and (sample.values(level.batch) > 0).any():
        return "They hold no list of boxes for one picture."
    if not is_list and not _are_mostly_low(sample):
        return "They hold no detector's scores: most would be high, where most cells see nothing."
    if not is_list and not _are_made_this_way(sample):
        return "Their scores are not made as a known detector's are."
    if level.score_sum and not _is_the_sum(sample):
        return "No map holds the sum of the scores."
    if level.angle and not is_list and not _are_angles(sample):
        return "They hold no angles: most would be the same."
    if level.keypoints and not _are_keypoints(sample, is_list):
        return "They hold no keypoints: those would not lie around their boxes."
    return ""


def _are_class_numbers(sample: Candidates, is_list: bool) -> bool:
    """Some exports mark an unused row with -1."""
    assert sample.level.class_id
    part = sample.part(sample.level.class_id)
    numbers = part.real()
    is_beside_the_score = sample.level.class_id.output == sample.level.classes.output
    if not is_list and numbers.max() < 2 and (is_beside_the_score or np.median(numbers) > _CERTAIN):
        return False  # it is as likely a second class's score, or a lone class's
    errors = abs(numbers - np.rint(numbers))
    return not (errors > _WHOLE + part.step / 2).any() and not (numbers < -1).any()


def _are_mostly_low(sample: Candidates) -> bool:
    """A softmax over many classes makes any product small, so a raw head's objectness counts."""
    is_raw = sample.level.objectness and sample.head.box.point.origin == "cell"
    scores = sample.objectness() if is_raw else sample.best()[0]
    return bool(np.median(np.nan_to_num(scores)) < _TYPICAL_SCORE)


def _are_made_this_way(sample: Candidates) -> bool:
    """With or without a background, and with or without an objectness."""
    head, level = sample.head, sample.level
    if head.score.skips_first:
        if head.box.point.origin == "prior" and head.box.y_first:
            return True  # TensorFlow can leave its background untrained
        background = activate(sample.values(level.classes), head.score.activation)[:, 0]
        return bool(np.median(np.nan_to_num(background)) > 0.5)
    table = np.nan_to_num(sample.class_scores())
    if not level.objectness:
        is_placed = head.box.point.origin == "picture"
        return not is_placed or not (_starts_with_objectness(table) or _has_anchors(sample))
    if np.median(table.sum(axis=1)) > _MOST_CLASSES_AT_ONCE:
        return False
    if head.box.point.origin == "picture":
        is_blank = not np.median(sample.values(level.box), axis=0).any()
        table = np.column_stack([sample.objectness(), table])
        return is_blank or _starts_with_objectness(table) or _has_anchors(sample)
    if level.classes.width == 1 and head.box.form == "root_size":
        return bool(np.median(table) > _CERTAIN)
    if level.classes.width == 1 and head.score.activation == "softmax":
        return bool(np.median(sample.values(level.classes)) < _CERTAIN_LOGIT)
    return True


def _starts_with_objectness(table: Array) -> bool:
    if table.shape[1] == 1:
        return False
    first, others = np.median(table[:, 0]), np.median(table[:, 1:].max(axis=1))
    is_always_one = first > _CERTAIN  # as in YOLOv6
    return bool(is_always_one or others > max(_IDLE_CLASS, _IDLE_RATIO * first))


def _has_anchors(sample: Candidates) -> bool:
    """Of the heads that come as one table, only YOLOv5's kind has three rows for each cell."""
    level = sample.level
    is_one_table = level.box.output == level.classes.output and level.classes.width > 1
    if not (is_one_table or level.objectness) or level.rows % 3:
        return False
    return Sweep(every_box(sample.head, sample.outputs)).has_three_rows_a_cell


def _is_the_sum(sample: Candidates) -> bool:
    assert sample.level.score_sum
    sums = sample.values(sample.level.score_sum)[:, 0]
    errors = abs(sums - sample.class_scores().sum(axis=1).clip(max=1))
    return bool(sums.min() > PROBABILITY_RANGE[0] and np.median(errors) < _SUM_ERROR)


def _are_angles(sample: Candidates) -> bool:
    """As opposed to one more class: at rest, or else always certain as YOLOv5's lone one is."""
    assert sample.level.angle
    part = sample.part(sample.level.angle)
    values = part.real()
    is_certain = np.median(values) > _CERTAIN and values.max() < PROBABILITY_RANGE[1] + part.step
    is_in_radians = np.median(abs(sample.angles())) < np.pi
    return bool(is_in_radians and not is_certain and not could_be_scores(values))


def _are_keypoints(sample: Candidates, is_list: bool) -> bool:
    """Even where it sees nothing, a cell puts its keypoints around its own box."""
    boxes, points = sample.boxes(), sample.keypoints()
    used = boxes.any(axis=1) & np.isfinite(points).all(axis=(1, 2))
    if not used.any():
        return True
    near, far, points = boxes[used, None, :2], boxes[used, None, 2:], points[used]
    if abs(points[..., 2] - 0.5).max() > 0.6:
        return False
    centres = (near + far) / 2
    errors = np.median(abs(points[..., :2] - centres), axis=0)
    if len(points) < _FEWEST_FOR_A_TREND or is_list:
        allowed = _NEAR_ITS_BOX * np.median((far - near).max(axis=2))
    else:
        spread = np.median(abs(centres - np.median(centres, axis=0)), axis=0)
        allowed = np.maximum(spread / 2, np.median(far - near, axis=0))
    return bool((errors < allowed).mean() > _KEYPOINT_SHARE)
