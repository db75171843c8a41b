"""SSD with prior boxes that are not in the model."""

import functools
import itertools
import math

import numpy as np

from hostcam.decoding.decoders.base import Fit
from hostcam.decoding.decoders.boxes import corners
from hostcam.decoding.decoders.part import Part
from hostcam.decoding.decoders.ssd_head import SsdHead
from hostcam.tensors.spec import Array

_CENTRE_VARIANCE, _SIZE_VARIANCE = 0.1, 0.2
# Cells a side, then in pixels: the step, and the small and the large prior.
_SSD_300 = (
    (19, 16, 60, 105),
    (10, 32, 105, 150),
    (5, 64, 150, 195),
    (3, 100, 195, 240),
    (2, 150, 240, 285),
    (1, 300, 285, 330),
)
_OPTION = "--priors FILE.npy (rows of centre x, centre y, width and height, as fractions)"


class Ssd(SsdHead):
    family = "ssd"
    needs = "scores of priors x (1 + classes) and offsets of priors x 4"

    def match(self) -> None:
        count, given = self.match_rows(outputs=2), self.options.priors
        self._priors = _ssd_300_priors() if given is None else given
        if len(self._priors) != count:
            have = "none were given" if given is None else f"--priors holds {len(given):,}"
            self.obstacle = f"It needs its {count:,} priors, and {have}. Give {_OPTION}."
        elif given is None:
            self.assumed = f"The priors are taken as those of SSD 300: {_OPTION} gives others."
        else:
            self.fit = Fit.SURE

    def boxes(self, geometry: list[Part], rows: Array) -> Array:
        offsets, priors = geometry[0][rows].real(), self._priors[rows]
        centres = priors[:, :2] + _CENTRE_VARIANCE * offsets[:, :2] * priors[:, 2:]
        return corners(centres, priors[:, 2:] * np.exp(_SIZE_VARIANCE * offsets[:, 2:]))


@functools.cache
def _ssd_300_priors() -> Array:
    priors: list[tuple[float, ...]] = []
    for side, step, small, large in _SSD_300:
        sizes = [(length, length) for length in (small, math.sqrt(small * large))]
        for root in map(math.sqrt, (2, 3)):
            sizes += [(small * root, small / root), (small / root, small * root)]
        centres = [(index + 0.5) * step for index in range(side)]
        priors += [(x, y, *size) for y, x, size in itertools.product(centres, centres, sizes)]
    fractions: Array = np.clip(priors, 0, 300) / 300
    return fractions
