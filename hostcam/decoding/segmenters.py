"""Models that put out one map: of classes, of FOMO's cells, or of one value such as a depth."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from hostcam.decoding.activations import from_0_to_1, made_for_probabilities, sums_to_one
from hostcam.decoding.detectors.suppression import MOST_DETECTIONS, strongest
from hostcam.decoding.maps import Map, likeliest_map
from hostcam.decoding.part import Part
from hostcam.decoding.reading import (
    BORNE_OUT,
    OPEN,
    Fit,
    Model,
    Outputs,
    Reading,
    Verdict,
    ruled_out,
)
from hostcam.predictions import Coverage, Detection, Namer, Prediction
from hostcam.tensors.spec import Array, TensorSpec, sides

_MOST_CLASSES = 256
_BAND_BYTES = 1 << 19  # stays in the processor's cache
_SMALLEST_SIDE, _WIDEST_ASPECT = 16, 4
_FOMO_STRIDE = 8
_FOMO_LARGEST_SIDE, _FOMO_MOST_CLASSES = 40, 16  # the side is that of the largest usual input
_FOMO_CONF = 0.5
_PICTURE_CHANNELS = 4
# The share of neighbouring cells that are of one class: 0.93 or more in real segmenters.
_IN_REGIONS = 0.85
# The squared difference of neighbours, over the variance: up to 0.5 in real masks, and 2 in noise.
_SMOOTH = 0.7
_NEGLIGIBLE = 0.02  # of the whole variance
_CLEAR_LEAD = 0.75  # of the best logit over the next, typically. Real segmenters have 3 or more
_EMPTY_MASK = 0.001  # a mean below this leaves only specks, which are not smooth
_COMPETING = 0.3  # for each rival of a class
_SMALLEST_LOGIT_RANGE = 1.5  # a picture from -1 to 1 stays within this, and logits do not


def is_class_map(spec: TensorSpec) -> bool:
    """Whether it holds plain whole numbers, on a grid."""
    is_grid = len(sides(spec)) == 2
    return is_grid and not spec.is_float and spec.scale in (None, 1) and not spec.zero_point


def segmenters(model: Model) -> Iterator[Reading]:
    if len(model.shapes) != 1 or len(model.shapes[0]) not in (2, 3):
        return
    grid, spec, options = likeliest_map(model, 0), model.specs[0], model.options
    short, long = sorted(grid.size)
    fit = Fit.LIKELY
    if long > _WIDEST_ASPECT * short or grid.channels > _WIDEST_ASPECT * short:
        fit = Fit.REMOTE
    elif short < _SMALLEST_SIDE or grid.channels > 1.5 * short:
        fit = Fit.POSSIBLE
    if grid.channels == 1 and fit == Fit.REMOTE and not options.family:
        return  # a table
    semseg = Segmenter(
        family="semseg",
        fit=fit,
        options=options,
        classes=grid.channels,
        has_background=True,
        needs_scale=False,
        map=grid,
    )
    if grid.channels == 1:
        holds_classes = is_class_map(spec)
        yield replace(semseg, fit=fit if holds_classes else Fit.REMOTE, classes=len(options.labels))
        lower = Fit.REMOTE if holds_classes else fit
        yield ValueMap(family="value_map", fit=lower, options=options, needs_scale=False, map=grid)
        return
    stride = model.input_size and round(model.input_size[0] / grid.size[0])
    is_coarse = stride >= _FOMO_STRIDE if stride else long <= _FOMO_LARGEST_SIDE
    could_be_fomo = is_coarse and grid.channels <= _FOMO_MOST_CLASSES
    holds_logits = spec.real_range is not None and not made_for_probabilities(spec)
    fomo_fit = Fit.REMOTE if not could_be_fomo else Fit.POSSIBLE if holds_logits else Fit.LIKELY
    yield Fomo(
        family="fomo",
        fit=fomo_fit,
        options=options,
        classes=grid.channels,
        has_background=True,
        map=grid,
    )
    if grid.channels <= _MOST_CLASSES:
        yield replace(semseg, could_be_fomo=could_be_fomo)


@dataclass(frozen=True, kw_only=True)
class Segmenter(Reading):
    """A score for each class at each pixel, or a finished map of class numbers."""

    map: Map
    could_be_fomo: bool = False

    @property
    def fits_labels(self) -> bool:
        return bool(self.names) and self.map.channels > 1

    def judge(self, outputs: Outputs) -> Verdict:
        patch = self.map.patch(outputs)
        if self.map.channels == 1:
            return _judge_class_numbers(self.map.of(outputs))
        if sums_to_one(_as_rows(patch)):
            return OPEN if self.could_be_fomo or self.fit < Fit.LIKELY else BORNE_OUT
        if from_0_to_1(patch) or not _could_be_logits(patch):
            return ruled_out("The channels are no scores of classes: they do not compete.")
        classes = self._class_map(outputs)
        if self.fit < Fit.LIKELY or _alike_share(classes) < _IN_REGIONS:
            return ruled_out("The channels are no scores of classes: the winners form no regions.")
        return OPEN

    def decode(self, outputs: Outputs) -> Prediction:
        class_map = self._class_map(outputs)
        return Prediction(classes=coverage(class_map, self.label), class_map=class_map)

    def _class_map(self, outputs: Outputs) -> Array:
        cells = self.map.of(outputs)
        if self.map.channels > 1:
            # In bands, since argmax copies an array that is read-only or channel-first.
            bands = np.array_split(cells.raw, 1 + cells.raw.nbytes // _BAND_BYTES)
            numbers = np.concatenate([band.argmax(axis=2) for band in bands])
        else:
            numbers = np.nan_to_num(np.rint(cells.real()[..., 0])).clip(0, _MOST_CLASSES - 1)
        class_map: Array = numbers.astype(np.uint8)
        return class_map


@dataclass(frozen=True, kw_only=True)
class ValueMap(Reading):
    """One value for each pixel. Whether it is a depth, a mask or a density, only its user knows."""

    map: Map

    def judge(self, outputs: Outputs) -> Verdict:
        whole = self.map.of(outputs)
        if _judge_class_numbers(whole) == BORNE_OUT:
            return ruled_out("The map holds class numbers.")
        values = np.nan_to_num(whole.real()[..., 0])
        is_empty_mask = values.min() >= 0 and values.mean() < _EMPTY_MASK and values.max() < 0.5
        if not (is_empty_mask or (_is_smooth_along(values, 0) and _is_smooth_along(values, 1))):
            return ruled_out("The output is no map of the picture: neighbouring values are unlike.")
        return OPEN

    def decode(self, outputs: Outputs) -> Prediction:
        cells = self.map.of(outputs)
        return Prediction(map=cells.spec.dequantize(cells.raw[..., 0]))


@dataclass(frozen=True, kw_only=True)
class Fomo(Reading):
    """Edge Impulse's FOMO: class probabilities for each cell, with the background first."""

    map: Map

    @property
    def conf(self) -> float:
        return _FOMO_CONF if self.options.conf is None else self.options.conf

    def judge(self, outputs: Outputs) -> Verdict:
        cells = _as_rows(self.map.of(outputs))
        if not sums_to_one(cells):
            return ruled_out("The channels are no probabilities that sum to 1.")
        return BORNE_OUT if self.fit > Fit.REMOTE else OPEN

    def scores(self, outputs: Outputs) -> list[Part]:
        return [self.map.of(outputs)[..., 1:]]

    def probabilities(self, outputs: Outputs) -> list[Part]:
        return self.scores(outputs)

    def decode(self, outputs: Outputs) -> Prediction:
        table = _as_rows(self.scores(outputs)[0]).real()
        width, height = self.map.size
        detections = []
        for cell in strongest(table.max(axis=1), self.conf)[:MOST_DETECTIONS].tolist():
            (y, x), best = divmod(cell, width), int(table[cell].argmax())
            box = x / width, y / height, (x + 1) / width, (y + 1) / height
            detections.append(
                Detection(best + 1, self.label(best + 1), table[cell, best].item(), box)
            )
        return Prediction(detections=tuple(detections))


def coverage(class_map: Array, label: Namer) -> tuple[Coverage, ...]:
    counts = enumerate(np.bincount(class_map.ravel()).tolist())
    return tuple(Coverage(class_id, label(class_id), count) for class_id, count in counts if count)


def _as_rows(cells: Part) -> Part:
    return Part(cells.raw.reshape(-1, cells.raw.shape[-1]), cells.spec)


def _judge_class_numbers(cells: Part) -> Verdict:
    values, (lowest, highest) = cells.real(), cells.extremes()
    if not ((values == np.rint(values)).all() and lowest >= 0 and highest < _MOST_CLASSES):
        return ruled_out("The map holds no class numbers: they are not whole, from 0 to 255.")
    if _alike_share(cells.raw[..., 0]) < _IN_REGIONS:
        return ruled_out("The map holds no class numbers: they form no regions.")
    is_a_mask = highest <= 1 and not is_class_map(cells.spec)
    return BORNE_OUT if lowest < highest and not is_a_mask else OPEN


def _could_be_logits(patch: Part) -> bool:
    """The colours of a picture rise and fall together. Where one class rises, the others fall."""
    values = _as_rows(patch).real()
    second, best = np.sort(values, axis=1)[:, -2:].T
    if not np.median(best - second) > _CLEAR_LEAD:
        return False
    if values.shape[1] > _PICTURE_CHANNELS:
        return True
    is_bare = patch.spec.scale is None and not patch.spec.is_float
    has_range = is_bare or values.min() < -_SMALLEST_LOGIT_RANGE
    # Channels that have nothing to do with each other leave 1 / their number in their mean.
    together = values.mean(axis=1).var() * values.shape[1]
    return bool(
        has_range and together <= _COMPETING * (values.shape[1] - 1) * values.var(axis=0).mean()
    )


def _is_smooth_along(values: Array, axis: int) -> bool:
    """Against the variance along that axis alone: the columns of a table differ in any case."""
    variance = max(values.var(axis=axis).mean(), _NEGLIGIBLE * values.var())
    return bool((np.diff(values, axis=axis) ** 2).mean() <= _SMOOTH * variance)


def _alike_share(classes: Array) -> float:
    return float(min((each[1:] == each[:-1]).mean() for each in (classes, classes.T)))
