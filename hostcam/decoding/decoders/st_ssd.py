"""ST's SSD, which puts out its anchors beside the offsets of their corners."""

import numpy as np

from hostcam.decoding.decoders.part import Part
from hostcam.decoding.decoders.ssd_head import SsdHead
from hostcam.tensors.spec import Array


class StSsd(SsdHead):
    family = "st_ssd"
    needs = "scores of rows x (1 + classes), offsets of rows x 4 and anchors of rows x 4"

    def match(self) -> None:
        self.match_rows(outputs=3)

    def boxes(self, geometry: list[Part], rows: Array) -> Array:
        offsets, anchors = (part[rows].real() for part in sorted(geometry, key=_share_of_boxes))
        boxes: Array = anchors + offsets * np.tile(anchors[:, 2:] - anchors[:, :2], 2)
        return boxes


def _share_of_boxes(table: Part) -> float:
    """An anchor is a box whose centre is in the picture. Offsets are so only by chance."""
    near, far = np.split(table.sample(), 2, axis=1)
    return float(np.mean((near < far) & (abs(near + far - 1) < 1)))
