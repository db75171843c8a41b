"""The families of detectors. Each row puts a head together from parts; a family may have several.

Of two rows that fit equally well, the earlier is named first.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from hostcam.decoding.detectors import stock_anchors
from hostcam.decoding.detectors.grids import Pyramid
from hostcam.decoding.detectors.head import (
    AngleCoding,
    BoxCoding,
    KeypointCoding,
    PointCoding,
    ScoreCoding,
    Unit,
)
from hostcam.decoding.detectors.stock_anchors import StockAnchors

_SIGMOID = ScoreCoding("sigmoid")


class AnchorRule(NamedTuple):
    unit: Unit  # of --anchors
    per_level: bool  # or else all levels share them
    stock: tuple[StockAnchors, ...] = ()


@dataclass(frozen=True)
class Design:
    """What values simply show is left out: logits or probabilities, and fractions or pixels."""

    family: str
    fields: str  # names of a Level's fields, in the order in which they lie when joined
    box: BoxCoding
    pyramids: tuple[Pyramid, ...] = ()  # the first is the usual one
    score: ScoreCoding = _SIGMOID
    keypoints: KeypointCoding | None = None
    angle: AngleCoding | None = None
    anchors: AnchorRule | None = None
    conf: float = 0.25
    iou: float = 0.5
    classes: int | None = None  # if their number is fixed
    usual_classes: tuple[int, ...] = (80,)
    keypoint_count: int | None = None  # if it is fixed
    apart: bool | None = None  # whether boxes and scores must be, or must not be, two outputs
    comes_as_one: bool = False  # whether exports join all its raw levels into one table
    scores_first: bool = False  # whether that is usual where they are joined to the box
    origin_varies: bool = False  # between a cell's centre and its corner
    is_list: bool = False  # the model has already picked its best candidates
    has_count: bool = False
    is_rare: bool = False  # beside another row of the same shapes
    reaches: tuple[float, ...] = ()  # a Level's `reach`, for a model of one size only

    @property
    def roles(self) -> list[str]:
        return self.fields.split()


THREE_LEVELS = Pyramid((8, 16, 32), (1, 1, 1))
_FOUR_LEVELS = Pyramid((8, 16, 32, 64), (1, 1, 1, 1))
_ONE_EACH = (THREE_LEVELS, _FOUR_LEVELS, Pyramid((4, 8, 16, 32), (1, 1, 1, 1)))
_THREE_EACH = (
    Pyramid((8, 16, 32), (3, 3, 3)),
    Pyramid((8, 16, 32, 64), (3, 3, 3, 3)),
    Pyramid((16, 32), (3, 3)),
)
_TWO_EACH = (Pyramid((8, 16, 32), (2, 2, 2)),)
_MEDIAPIPE = (Pyramid((8, 16), (2, 6)), Pyramid((16, 32), (2, 6)))

_IN_PICTURE = PointCoding("picture", "fractions")
_FROM_CORNER = PointCoding("cell", "cells")
_FROM_CENTRE = PointCoding("cell", "cells", shift=0.5)
_PIXELS_FROM_CENTRE = PointCoding("cell", "pixels", shift=0.5)
_FROM_PRIOR = PointCoding("prior", "priors")

_CENTRE_AND_SIZE = BoxCoding("size", _IN_PICTURE)
_CORNERS = BoxCoding("corners", _IN_PICTURE)
_DISTANCES = BoxCoding("distances", _FROM_CENTRE)
_YOLOX_BOX = BoxCoding("log_size", _FROM_CORNER)
_YOLOV2_BOX = BoxCoding("log_size", _FROM_CORNER, sigmoids=2)
_YOLOV5_BOX = BoxCoding("root_size", PointCoding("cell", "cells", -0.5, 2), sigmoids=4)
_SSD_BOX = BoxCoding("log_size", _FROM_PRIOR._replace(gain=0.1), size_gain=0.2)

_SOFTMAX = ScoreCoding("softmax")
_BACKGROUND_FIRST = ScoreCoding("softmax", skips_first=True)
_POINTS_IN_PICTURE = KeypointCoding(_IN_PICTURE, 3)
_RADIANS = AngleCoding()
_NO_SUPPRESSION = 1.0


def _posing(design: Design, family: str, point: PointCoding = _IN_PICTURE) -> list[Design]:
    """The same head with keypoints after it, which have a score each or none."""
    pose = replace(design, family=family, fields=f"{design.fields} keypoints", apart=None)
    return [
        replace(pose, keypoints=KeypointCoding(point, values), usual_classes=(1,))
        for values in (3, 2)
    ]


def _masking(design: Design, family: str) -> Design:
    return replace(design, family=family, fields=f"{design.fields} weights", apart=None)


def _turning(design: Design, family: str, angle: AngleCoding = _RADIANS) -> Design:
    fields = f"{design.fields} angle"
    return replace(design, family=family, fields=fields, angle=angle, apart=None, usual_classes=())


_YOLOV8 = Design("yolov8_detect", "box classes", _CENTRE_AND_SIZE, _ONE_EACH, apart=False)
_YOLO26 = replace(_YOLOV8, family="yolo26_detect", box=_CORNERS, iou=0.7, is_rare=True)
_YOLOV5 = Design(
    "yolov5", "box objectness classes", _CENTRE_AND_SIZE, _THREE_EACH + _ONE_EACH, iou=0.45
)
_APART = Design(
    "boxes_and_scores", "box classes", _CENTRE_AND_SIZE, _ONE_EACH + _THREE_EACH, apart=True
)
_FINISHED = Design(
    "finished_boxes", "box classes class_id", _CORNERS, iou=_NO_SUPPRESSION, is_list=True
)
_YOLOV8_SPLIT = Design("yolov8_split", "box classes", _DISTANCES._replace(bins=16), _ONE_EACH)
_YOLO26_SPLIT = Design("yolo26_split", "box classes", _DISTANCES, _ONE_EACH, iou=0.7)
_NIA = Design(
    "nia_ltrb",
    "box classes",
    BoxCoding("distances", _PIXELS_FROM_CENTRE),
    (THREE_LEVELS,),
    ScoreCoding("sigmoid", picks="every class"),
    iou=0.7,
    apart=True,
)
_NANODET = Design(
    "nanodet",
    "box classes",
    _DISTANCES._replace(bins=8),
    (THREE_LEVELS, _FOUR_LEVELS),
    conf=0.4,
    comes_as_one=True,
    scores_first=True,
    origin_varies=True,
)
_SSD = Design("ssd", "box classes", _SSD_BOX, score=_BACKGROUND_FIRST, conf=0.5)
_SCRFD = Design(
    "scrfd",
    "box classes",
    BoxCoding("distances", _FROM_CORNER),
    _TWO_EACH,
    conf=0.5,
    iou=0.4,
    classes=1,
)
_BLAZEFACE = Design(
    "blazeface",
    "box keypoints classes",
    BoxCoding("size", _PIXELS_FROM_CENTRE),
    _MEDIAPIPE,
    keypoints=KeypointCoding(_PIXELS_FROM_CENTRE, 2),
    conf=0.5,
    iou=0.3,
    classes=1,
    keypoint_count=6,
)
_ST_YOLOX = Design(
    "st_yolox",
    "box objectness classes",
    _YOLOV2_BOX,
    (THREE_LEVELS,),
    _SOFTMAX,
    anchors=AnchorRule("fractions", per_level=False, stock=stock_anchors.ST_YOLOX),
    conf=0.5,
    usual_classes=(1,),
)

DESIGNS = (
    # Every candidate has a box that is ready to use.
    _YOLOV8,
    *_posing(_YOLOV8, "yolov8_pose"),
    _masking(replace(_YOLOV8, conf=0.5, iou=0.4), "yolov8_seg"),
    _turning(_YOLOV8, "yolov8_obb"),
    _YOLO26,
    *_posing(_YOLO26, "yolo26_pose"),
    _masking(_YOLO26, "yolo26_seg"),
    _YOLOV5,
    _masking(_YOLOV5, "yolov5_seg"),
    _APART,
    replace(_APART, box=_CORNERS),
    replace(_APART, box=_CORNERS, score=_BACKGROUND_FIRST, conf=0.5),
    replace(_APART, fields="box classes class_id", apart=None),
    replace(_APART, box=_CORNERS, fields="box classes class_id", apart=None),
    # The model has picked the best candidates itself.
    _FINISHED,
    # One class, then the orders of YOLOv7, of PaddleDetection and of OpenVINO.
    replace(_FINISHED, fields="box classes", classes=1, apart=False),
    replace(_FINISHED, fields="batch box class_id classes", apart=False),
    replace(_FINISHED, fields="class_id classes box", apart=False),
    replace(_FINISHED, fields="batch class_id classes box", apart=False),
    *_posing(_FINISHED, "finished_boxes"),
    _masking(_FINISHED, "finished_boxes"),
    _turning(replace(_FINISHED, box=_CENTRE_AND_SIZE), "finished_boxes"),
    replace(
        _FINISHED,
        family="tflite_postprocess",
        box=_CORNERS._replace(y_first=True),
        conf=0.5,
        has_count=True,
    ),
    # Distances from a cell.
    _YOLOV8_SPLIT,
    replace(_YOLOV8_SPLIT, fields="box classes score_sum"),
    *_posing(_YOLOV8_SPLIT, "yolov8_split_pose", _FROM_CORNER._replace(gain=2)),
    *_posing(replace(_YOLOV8_SPLIT, is_rare=True), "yolov8_split_pose"),
    _masking(_YOLOV8_SPLIT, "yolov8_split_seg"),
    _masking(replace(_YOLOV8_SPLIT, fields="box classes score_sum"), "yolov8_split_seg"),
    _turning(_YOLOV8_SPLIT, "yolov8_split_obb", AngleCoding("sigmoid", math.pi, -math.pi / 4)),
    _NIA,
    replace(
        _NIA,
        box=_DISTANCES._replace(sigmoids=4),
        score=ScoreCoding("sigmoid", picks="peaks"),
        iou=_NO_SUPPRESSION,
        reaches=(13.605808, 11.974828, 8.355366),
    ),
    _YOLO26_SPLIT,
    replace(_YOLO26_SPLIT, fields="box classes score_sum"),
    *_posing(_YOLO26_SPLIT, "yolo26_split_pose", _FROM_CENTRE),
    _masking(_YOLO26_SPLIT, "yolo26_split_seg"),
    _turning(_YOLO26_SPLIT, "yolo26_split_obb"),
    _NANODET,
    _SCRFD,
    replace(
        _SCRFD,
        fields="box classes keypoints",
        keypoints=KeypointCoding(_FROM_CORNER, 2),
        keypoint_count=5,
    ),
    # Offsets from a cell.
    Design(
        "pixelkit_yolox",
        "box objectness classes",
        _YOLOX_BOX,
        _ONE_EACH,
        conf=0.5,
        iou=0.45,
        comes_as_one=True,
    ),
    Design(
        "yunet",
        "box objectness classes keypoints",
        _YOLOX_BOX,
        (THREE_LEVELS,),
        ScoreCoding("sigmoid", takes_root=True),
        KeypointCoding(_FROM_CORNER, 2),
        conf=0.6,
        iou=0.3,
        classes=1,
        keypoint_count=5,
    ),
    _BLAZEFACE,
    replace(_BLAZEFACE, pyramids=(Pyramid((4,), (1,)),)),
    replace(_BLAZEFACE, family="palm_detector", keypoint_count=7),
    # Offsets from an anchor.
    _ST_YOLOX,
    replace(
        _ST_YOLOX,
        family="yolov2_grid",
        pyramids=(Pyramid((32,), (1,)), Pyramid((16,), (1,)), Pyramid((8,), (1,))),
        anchors=AnchorRule("cells", per_level=False, stock=stock_anchors.YOLOV2),
        usual_classes=tuple(range(1, 21)),
    ),
    Design(
        "yolov5_maps",
        "box objectness classes",
        _YOLOV5_BOX,
        _THREE_EACH,
        anchors=AnchorRule("pixels", per_level=True, stock=stock_anchors.YOLOV5),
        iou=0.45,
    ),
    Design(
        "yolov3_maps",
        "box objectness classes",
        _YOLOV2_BOX,
        _THREE_EACH,
        anchors=AnchorRule("pixels", per_level=True),
        iou=0.45,
    ),
    # Offsets from a prior.
    _SSD,
    replace(
        _SSD,
        family="ssd_tensorflow",
        box=_SSD_BOX._replace(y_first=True),
        score=ScoreCoding("sigmoid", skips_first=True),
    ),
    Design(
        "efficientdet", "box classes", BoxCoding("log_size", _FROM_PRIOR, y_first=True), conf=0.4
    ),
    replace(
        _SSD,
        family="st_ssd",
        fields="box classes priors",
        box=BoxCoding("corner_shifts", _FROM_PRIOR),
    ),
)
