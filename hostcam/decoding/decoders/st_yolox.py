"""ST's YOLOX: three maps that, unlike the original's, have anchors, shared by all levels."""

from hostcam.decoding.decoders.anchor_grid import AnchorGrid
from hostcam.decoding.decoders.base import Fit, require
from hostcam.decoding.decoders.layout import pyramid
from hostcam.decoding.labels import line_up

_ONE_ANCHOR = ((0.5, 0.5),)
_THREE_ANCHORS = ((0.5, 0.5), (0.07, 0.25), (0.23, 0.7))
_MOST_CHANNELS = 85  # wider maps are the raw heads of YOLOv3, v5 or v8, whose maths differ


class StYolox(AnchorGrid):
    family = "st_yolox"
    needs = "three maps of anchors x (5 + classes) channels, at strides 8, 16 and 32"

    def match(self) -> None:
        levels = [maps[0] for maps in pyramid(self.model, maps_per_level=1)]
        channels = levels[0].channels
        require(channels > 5)
        if channels > _MOST_CHANNELS and not self.options.anchors:
            self.fit = Fit.POSSIBLE
        if self._has_three_anchors(channels):
            self.use(levels, _THREE_ANCHORS, "ST's 480x480 model", in_cells=False)
        else:
            self.use(levels, _ONE_ANCHOR, "ST's 192x192 model", in_cells=False)

    def _has_three_anchors(self, channels: int) -> bool:
        labels = self.options.labels
        if channels % 3 or not 18 <= channels <= _MOST_CHANNELS:
            return False
        if len(labels) == channels - 5:
            return False
        return channels == 18 or bool(line_up(labels, channels // 3 - 5, has_background=False))
