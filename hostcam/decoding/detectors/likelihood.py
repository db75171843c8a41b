"""How far the shapes alone speak for a head."""

from hostcam.decoding.detectors.calibration import whole_input_sizes
from hostcam.decoding.detectors.frames import Frame
from hostcam.decoding.detectors.head import Head, Level
from hostcam.decoding.detectors.table import THREE_LEVELS, Design
from hostcam.decoding.reading import Fit, Model

_FEWEST_PRIORS = 400  # fewer rows are a transformer's queries, or finished boxes
_USUAL_KEYPOINT_VALUES = 17 * 3


def fit_of(design: Design, frame: Frame, model: Model, head: Head, has_all_it_needs: bool) -> Fit:
    level, origin = head.levels[0], design.box.point.origin
    is_usual = bool(design.classes) or level.classes.width in design.usual_classes
    if level.keypoints and not has_usual_keypoints(design, level):
        return Fit.REMOTE
    is_joined = level.box.output == level.classes.output
    has_scores_first = is_joined and level.classes.offset < level.box.offset
    if has_scores_first and not (design.scores_first or design.is_list):
        return Fit.REMOTE
    if is_joined and level.class_id and not design.is_list:
        return Fit.REMOTE
    if is_joined and (design.keypoint_count or origin == "prior"):
        return Fit.REMOTE  # no export comes this way
    if origin == "picture" and len(head.levels) > 1:
        return Fit.REMOTE  # nor this
    if design.is_list:
        has_every_cell = whole_input_sizes([THREE_LEVELS], frame.layout.rows, model)
        fit = Fit.POSSIBLE if has_every_cell else Fit.USUAL
    elif origin == "picture":
        fit = _fit_of_rows(design, frame.layout.rows, model, is_usual)
    elif origin == "cell":
        fit = _fit_of_grids(design, frame, model, is_usual)
    elif frame.layout.rows < _FEWEST_PRIORS:
        fit = Fit.REMOTE
    else:
        fit = Fit.LIKELY if has_all_it_needs else Fit.POSSIBLE
    return Fit(fit - 1) if design.is_rare and fit > Fit.POSSIBLE else fit


def has_usual_keypoints(design: Design, level: Level) -> bool:
    assert level.keypoints
    widths = level.classes.width, level.keypoints.width
    return bool(design.keypoint_count) or widths == (1, _USUAL_KEYPOINT_VALUES)


def _fit_of_grids(design: Design, frame: Frame, model: Model, is_usual: bool) -> Fit:
    assert frame.layout.input_size
    width, height = frame.layout.input_size
    has_maps = max(map(len, model.shapes)) > 2
    if not has_maps and (design.anchors or (len(model.shapes) == 1 and not design.comes_as_one)):
        return Fit.REMOTE  # no export comes this way
    # Nearly any number of rows fits some grid that is not square.
    is_far_fetched = width != height and not (model.input_size or has_maps)
    if not (is_usual or (design.anchors and model.options.anchors)):
        return Fit.REMOTE if is_far_fetched else Fit.POSSIBLE
    return Fit.LIKELY if is_far_fetched or frame.pyramid != design.pyramids[0] else Fit.USUAL


def _fit_of_rows(design: Design, rows: int, model: Model, is_usual: bool) -> Fit:
    sizes = whole_input_sizes(design.pyramids[:1], rows, model)
    if sizes and is_usual:
        return Fit.USUAL
    any_sizes = whole_input_sizes(design.pyramids, rows, model)
    likely_sizes = any_sizes if is_usual else sizes
    if any(model.input_size or width == height for width, height in likely_sizes):
        return Fit.LIKELY
    return Fit.POSSIBLE if any_sizes else Fit.REMOTE
