"""Semantic segmentation: a score for each class at each pixel, or a finished map of classes."""

import numpy as np

from hostcam.decoding.decoders.base import Decoder, Fit, Outputs, require
from hostcam.decoding.decoders.layout import Map
from hostcam.predictions import Coverage, Prediction
from hostcam.tensors.spec import TensorSpec

_MOST_CLASSES = 256
_SMALLEST_SIDE = 16


def is_class_map(spec: TensorSpec) -> bool:
    """Whether it holds plain whole numbers, on a grid."""
    is_grid = sum(side != 1 for side in spec.memory_shape) == 2
    return is_grid and not spec.is_float and spec.scale in (None, 1) and not spec.zero_point


class Semseg(Decoder):
    family = "semseg"
    needs = "one map with a channel for each class, or of whole class numbers"
    needs_scale = False
    has_background = True

    def match(self) -> None:
        self.model.only(2, 3)
        self._map = Map.likeliest(self.model, 0, lambda way: way.channels <= _MOST_CLASSES)
        short, long = sorted(self._map.size)
        channels = self._map.channels
        self.classes = channels if channels > 1 else len(self.options.labels)
        require(channels > 1 or is_class_map(self.model.outputs[0]))
        if long > 4 * short or channels > 4 * short:
            self.fit = Fit.REMOTE
        elif short < _SMALLEST_SIDE or channels > 1.5 * short:
            self.fit = Fit.POSSIBLE
        else:
            self.fit = Fit.PLAUSIBLE

    def judge(self, outputs: Outputs) -> Fit:
        if self._map.channels > 1 or outputs[0].within(0, _MOST_CLASSES - 1):
            return self.fit
        return Fit.REMOTE

    def decode(self, outputs: Outputs) -> Prediction:
        cells = self._map.of(outputs).raw
        ids = cells.argmax(axis=1) if self._map.channels > 1 else cells.astype(np.int64)
        class_map = ids.clip(0, _MOST_CLASSES - 1).astype(np.uint8).reshape(self._map.size[::-1])
        counts = enumerate(np.bincount(class_map.ravel()).tolist())
        classes = tuple(Coverage(one, self.label(one), pixels) for one, pixels in counts if pixels)
        return Prediction(classes=classes, class_map=class_map)
