"""The parts of a head that its values simply show: logits or not, pixels or not, x or y first."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hostcam.decoding.activations import Activation, from_0_to_1
from hostcam.decoding.detectors.candidates import Candidates, sample_of
from hostcam.decoding.detectors.detector import Detector
from hostcam.decoding.detectors.grids import Pyramid, sizes_with_rows
from hostcam.decoding.detectors.head import Head, PointCoding
from hostcam.decoding.detectors.placed_boxes import Sweep, every_box
from hostcam.decoding.detectors.table import Design
from hostcam.decoding.notes import input_taken_as
from hostcam.decoding.options import Size
from hostcam.decoding.reading import LARGEST_FRACTION, Model, Outputs

_TYPICAL_LOGIT = -1  # most candidates see nothing: real heads have a median of -4 to -20
_PROTOTYPE_STRIDE = 4
_REACH_TOLERANCE = 0.2  # the furthest centres of real heads lie within 0.1 of the input's edge
_LONGEST_TFLITE_LIST = 100
_EDGE_TOLERANCE = 0.15  # in cells. PicoDet's edges lie within 0.05 of the picture's
_GIVE_SIZE = "Give --input-size WxH or --model, or have the board describe in[0]."


def calibrated(detector: Detector, design: Design, model: Model) -> Detector:
    if not model.outputs:
        return detector
    head, outputs = detector.head, model.outputs
    sample = sample_of(head, outputs)
    activation = "none" if design.is_list else _activation(sample)
    head = replace(head, score=head.score._replace(activation=activation))
    if activation == "none" and head.box.form == "root_size":  # Rockchip's has every sigmoid inside
        head = replace(head, box=head.box._replace(sigmoids=0))
    notes = [detector.assumed]
    if head.box.point.origin == "picture":
        head, note = _placed(head, design, model)
        notes.append(note)
        if design.is_list:
            head, note = _with_order_of_a_list(head, model)
            notes.append(note)
        if activation != "none":
            notes.append("The scores are logits: the export has no sigmoid or softmax at its end.")
    elif head.box.point.unit == "pixels" and not model.input_size and head.input_size:
        notes.append(input_taken_as(head.input_size))
    elif design.origin_varies and len(head.levels) > 3:
        head, note = _with_origin(head, outputs)
        notes.append(note)
    if head.keypoints:
        head = _with_keypoints(head, sample)
    assumed = " ".join(filter(None, notes))
    return replace(detector, head=head, assumed=assumed, obstacle=detector.obstacle or _lack(head))


def whole_input_sizes(pyramids: Sequence[Pyramid], rows: int, model: Model) -> list[Size]:
    """The inputs for which one of the pyramids has so many rows."""
    if size := model.input_size:
        return [size] if any(pyramid.rows(size) == rows for pyramid in pyramids) else []
    return [size for pyramid in pyramids for size in sizes_with_rows(pyramid, rows)]


def _activation(sample: Candidates) -> Activation:
    head, level = sample.head, sample.level
    if head.box.form == "log_size" and head.box.sigmoids:
        return head.score.activation  # these are only ever exported raw
    scores = sample.part(level.objectness or level.classes)
    if head.score.activation == "softmax":
        return "none" if from_0_to_1(scores) else "softmax"
    return "sigmoid" if np.median(scores.real()) < _TYPICAL_LOGIT else "none"


def _placed(head: Head, design: Design, model: Model) -> tuple[Head, str]:
    """For boxes that are ready to use: their unit and order, and what had to be assumed."""
    boxes = every_box(head, model.outputs)
    sweep = Sweep(boxes)
    if not design.is_list and sweep.slow_axis == 0:
        head = replace(head, box=head.box._replace(y_first=True))
        sweep = Sweep(boxes[:, [1, 0, 3, 2]])
    in_pixels = bool(sweep.reach.max() > LARGEST_FRACTION)
    if in_pixels:
        head = replace(head, box=head.box._replace(point=PointCoding("picture", "pixels")))
    if head.input_size:
        return head, ""
    if head.prototypes:
        columns, lines = head.prototypes.size
        return replace(
            head, input_size=(_PROTOTYPE_STRIDE * columns, _PROTOTYPE_STRIDE * lines)
        ), ""
    sizes = whole_input_sizes(design.pyramids, len(boxes), model)
    if not in_pixels:
        is_square = design.is_list or any(width == height for width, height in sizes[:1])
        if head.angle and is_square:
            return replace(head, input_size=(1, 1)), f"The input is taken as square. {_GIVE_SIZE}"
        return replace(head, input_size=sizes[0] if is_square and sizes else None), ""
    if size := _size_by_reach(sweep, sizes):
        return replace(head, input_size=size), input_taken_as(size) if sweep.is_blank else ""
    return head, f"The boxes are in pixels of an input whose size is not known. {_GIVE_SIZE}"


def _with_order_of_a_list(head: Head, model: Model) -> tuple[Head, str]:
    """No value shows whether x or y comes first. TFLite's operator has y, and gives only floats."""
    (level,) = head.levels
    if head.count_output is not None:
        count = model.specs[head.count_output]
        if count.is_float or count.scale:
            return head, ""
        head = replace(head, box=head.box._replace(y_first=False))
    is_apart = level.box.output != level.classes.output
    return head, "Its boxes are taken to give x first, which no value shows." if is_apart else ""


def _size_by_reach(sweep: Sweep, sizes: list[Size]) -> Size | None:
    """Cells predict boxes near themselves, so the centres reach as far as the input does."""
    if sweep.is_blank:
        return next((size for size in sizes if (sweep.reach <= size).all()), None)
    errors = [abs(sweep.reach / size - 1).max() for size in sizes]
    return sizes[np.argmin(errors)] if errors and min(errors) < _REACH_TOLERANCE else None


def _with_origin(head: Head, outputs: Outputs) -> tuple[Head, str]:
    """PicoDet measures from a cell's centre and NanoDet-Plus, of the same shapes, from its corner.

    Both are trained on boxes that are cut at the picture's edge, so the first cells of each line
    show where that edge is.
    """
    edges = []
    for level in head.levels[:-1]:
        assert level.grid
        first_cells = Candidates(head, level, outputs, np.arange(0, level.cells, level.grid[0]))
        edges.append(np.quantile(first_cells.boxes()[:, 0], 0.75) / level.cell_size[0])
    shift = head.box.point.shift - float(np.median(edges))
    is_joined = head.levels[0].box.output == head.levels[0].classes.output
    shown = next((usual for usual in (0.0, 0.5) if abs(shift - usual) < _EDGE_TOLERANCE), None)
    taken = shown if shown is not None else 0.0 if is_joined else 0.5
    head = replace(head, box=head.box._replace(point=head.box.point._replace(shift=taken)))
    if shown is not None:
        return head, ""
    owner = "NanoDet-Plus" if is_joined else "PicoDet"
    return head, f"It is taken as {owner}. The other of the two has its boxes half a cell apart."


def _with_keypoints(head: Head, sample: Candidates) -> Head:
    coding, field = head.keypoints, sample.level.keypoints
    assert coding and field
    values = sample.values(field).reshape(len(sample.rows), -1, coding.values)
    if coding.values == 3 and np.nanmin(values[..., 2], initial=0) < _TYPICAL_LOGIT:
        coding = coding._replace(activation="sigmoid")
    if (
        coding.point.origin == "picture"
        and np.nanmax(values[..., :2], initial=0) > LARGEST_FRACTION
    ):
        coding = coding._replace(point=PointCoding("picture", "pixels"))
    return replace(head, keypoints=coding)


def _lack(head: Head) -> str:
    """Plain boxes can be given in pixels. What rides along with them cannot."""
    points = head.keypoints and head.keypoints.point
    needs_size = head.angle or (points and "pixels" in (points.unit, head.box.point.unit))
    if needs_size and not head.input_size:
        return f"Its results depend on the size of the input, which is not known. {_GIVE_SIZE}"
    level, has_count = head.levels[0], head.count_output is not None
    is_apart = level.class_id and level.box.output != level.classes.output
    is_like_tflites = is_apart and not has_count and level.rows <= _LONGEST_TFLITE_LIST
    if is_like_tflites or (has_count and head.box.y_first and head.box.point.unit == "pixels"):
        return "Such exports differ in whether x or y comes first, and no value shows which."
    return ""
