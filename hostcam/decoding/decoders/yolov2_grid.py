"""Tiny YOLOv2 and ST's yolo_lc: one map, with anchors in grid cells."""

from hostcam.decoding.decoders.anchor_grid import AnchorGrid
from hostcam.decoding.decoders.base import Fit
from hostcam.decoding.decoders.layout import Map

_YOLO_LC = (
    (0.076023, 0.258508),
    (0.163031, 0.413531),
    (0.234769, 0.702585),
    (0.427054, 0.715892),
    (0.748154, 0.857092),
)
_TINY_YOLOV2 = (
    (0.9883, 3.3606),
    (2.1194, 5.3759),
    (3.052, 9.1336),
    (5.5517, 9.3066),
    (9.726, 11.1422),
)
_TINY_STRIDE, _TINY_SIDES = 32, (7, 13)  # yolo_lc has stride 16
_LARGEST_SIDE = 26
_USUAL_CLASSES = (*range(1, 21), 80)  # more channels than these make are likelier features


class Yolov2Grid(AnchorGrid):
    family = "yolov2_grid"
    needs = "one map of anchors x (5 + classes) channels"

    def match(self) -> None:
        self.model.only(3)
        count = len(self.options.anchors) or len(_YOLO_LC)

        def divides(way: Map) -> bool:
            return way.channels % count == 0 and way.channels > 5 * count

        any_divides = any(map(divides, Map.both_ways(0, self.model.shapes[0])))
        grid = Map.likeliest(self.model, 0, divides if any_divides else lambda way: True)
        stride = grid.stride(self.model)
        if stride >= _TINY_STRIDE if stride else grid.size[0] in _TINY_SIDES:
            self.use([grid], _TINY_YOLOV2, "ST's Tiny YOLOv2", in_cells=True)
        else:
            self.use([grid], _YOLO_LC, "ST's yolo_lc", in_cells=True)
        coarse = stride >= 16 if stride else max(grid.size) <= _LARGEST_SIDE
        if self.options.anchors and (coarse or any_divides):
            self.fit = Fit.SURE if any_divides else Fit.LIKELY
        elif not (coarse and any_divides):
            self.fit = Fit.REMOTE
        elif self.classes not in _USUAL_CLASSES:
            self.fit = Fit.POSSIBLE
