"""The anchors and priors of well-known models, for use when the user gives none."""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from hostcam.decoding.detectors.head import Anchors
from hostcam.tensors.spec import Array


class StockAnchors(NamedTuple):
    owner: str
    sizes: Anchors
    strides: tuple[int, ...] = (8, 16, 32)
    input_sides: tuple[int, ...] = ()  # where one grid fits several strides, its model's inputs
    # Darknet's public models have these numbers of classes, and anchors of their own.
    not_for_classes: tuple[int, ...] = ()


ST_YOLOX = (
    StockAnchors("ST's 192x192 model", ((0.5, 0.5),)),
    StockAnchors("ST's 480x480 model", ((0.5, 0.5), (0.07, 0.25), (0.23, 0.7))),
)
_TINY_YOLOV2 = (
    (0.9883, 3.3606),
    (2.1194, 5.3759),
    (3.052, 9.1336),
    (5.5517, 9.3066),
    (9.726, 11.1422),
)
_YOLO_LC = (
    (0.076023, 0.258508),
    (0.163031, 0.413531),
    (0.234769, 0.702585),
    (0.427054, 0.715892),
    (0.748154, 0.857092),
)
YOLOV2 = (
    StockAnchors("ST's Tiny YOLOv2", _TINY_YOLOV2, (32,), (224, 416), not_for_classes=(20, 80)),
    StockAnchors("ST's yolo_lc", _YOLO_LC, (16,), (192, 224, 256), not_for_classes=(20, 80)),
)
_YOLOV5 = (
    *((10, 13), (16, 30), (33, 23)),
    *((30, 61), (62, 45), (59, 119)),
    *((116, 90), (156, 198), (373, 326)),
)
YOLOV5 = (StockAnchors("YOLOv5 and YOLOv7-tiny", _YOLOV5),)

SSD_300_ROWS = 3000
# Cells a side, then in pixels: the step, and the small and the large prior.
_SSD_300 = (
    (19, 16, 60, 105),
    (10, 32, 105, 150),
    (5, 64, 150, 195),
    (3, 100, 195, 240),
    (2, 150, 240, 285),
    (1, 300, 285, 330),
)


@functools.cache
def ssd_300_priors() -> Array:
    priors: list[tuple[float, ...]] = []
    for side, step, small, large in _SSD_300:
        sizes = [(length, length) for length in (small, math.sqrt(small * large))]
        for root in map(math.sqrt, (2, 3)):
            sizes += [(small * root, small / root), (small / root, small * root)]
        centres = [(index + 0.5) * step for index in range(side)]
        priors += [(x, y, *size) for y, x, size in itertools.product(centres, centres, sizes)]
    fractions: Array = np.clip(priors, 0, 300) / 300
    return fractions
