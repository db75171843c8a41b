"""Outputs that stay the same while the picture changes."""

from dataclasses import dataclass

import numpy as np

from hostcam.decoding.activations import PROBABILITY_RANGE
from hostcam.decoding.segmenters import is_class_map
from hostcam.events import Frame, Pass
from hostcam.tensors.pictures import View
from hostcam.tensors.spec import Array, Tensor

_PASSES = 5  # a sensor's noise moves some value of a working model in every pass
# A few quantised values have so few steps that they can repeat by chance for a while.
_FEW_VALUES, _PASSES_OF_FEW_VALUES = 8, 30
_DECIDED = 0.05  # a probability this near to 0 or 1
_LAG_PASSES = 2  # video can run ahead of the model
_CHANGED_LEVEL, _CHANGED_SHARE = 8 / 255, 0.005  # above a sensor's noise, once averaged
_SHRINK = 8  # the cheapest JPEG decoding, and it averages the noise away


@dataclass
class _Run:
    """Passes with the same outputs, and the first picture of each kind that came with them."""

    outputs: tuple[Tensor, ...]
    frame: Frame | None
    input: Tensor | None
    length: int = 1
    enough: float | None = None
    changed_at: int | None = None


class Freeze:
    """Looks at pictures only once outputs repeat, which in a live scene they rarely do."""

    def __init__(self) -> None:
        self._frame: Frame | None = None
        self._run: _Run | None = None

    def see(self, frame: Frame) -> None:
        self._frame = frame

    def is_frozen(self, whole: Pass, family: str | None) -> bool:
        run = self._run
        if run is None or not all(map(_same_bytes, run.outputs, whole.outputs)):
            self._run = _Run(whole.outputs, self._frame, whole.input)
            return False
        run.length += 1
        run.frame, run.input = run.frame or self._frame, run.input or whole.input
        run.enough = run.enough or _telling_repeats(whole.outputs, family)
        if run.changed_at is None and run.enough < np.inf and self._picture_changed(run, whole):
            run.changed_at = run.length
        if run.changed_at is None:
            return False
        return run.length >= max(run.enough, run.changed_at + _LAG_PASSES)

    def _picture_changed(self, run: _Run, whole: Pass) -> bool:
        if run.input and whole.input and _differ(*_pixels(run.input, whole.input)):
            return True
        if not (run.frame and self._frame) or run.frame.jpeg == self._frame.jpeg:
            return False
        return _differ(_thumbnail(run.frame, whole.view), _thumbnail(self._frame, whole.view))


def _same_bytes(first: Tensor, second: Tensor) -> bool:
    """Not the same values: NaN differs from itself."""
    return np.array_equal(first.raw.ravel().view(np.uint8), second.raw.ravel().view(np.uint8))


def _telling_repeats(outputs: tuple[Tensor, ...], family: str | None) -> float:
    """How many such passes in a row are suspect: no number, if a working model can rest there."""
    values = np.concatenate([tensor.values.ravel() for tensor in outputs])
    lowest, highest = values.min(), values.max()
    if family == "semseg" and is_class_map(outputs[0].spec) and lowest == highest:
        return np.inf
    if not PROBABILITY_RANGE[0] <= lowest <= highest <= PROBABILITY_RANGE[1]:
        return _PASSES_OF_FEW_VALUES if values.size < _FEW_VALUES else _PASSES
    undecided = np.count_nonzero(abs(values - 0.5) < 0.5 - _DECIDED)
    if family == "classifier" and (between := _between_the_ends(outputs[0])):
        # Even a sure one's small scores flicker with the picture.
        return _PASSES if between >= _FEW_VALUES and undecided else _PASSES_OF_FEW_VALUES
    sure_of_something = lowest < _DECIDED and highest > 1 - _DECIDED
    if not undecided and (sure_of_something or family == "movenet_heatmaps" or values.size == 1):
        return np.inf
    return _PASSES_OF_FEW_VALUES if 0 < undecided < _FEW_VALUES else _PASSES


def _between_the_ends(tensor: Tensor) -> int:
    """How many probabilities are more than a step of an 8-bit scale from both 0 and 1."""
    return int(np.count_nonzero(abs(tensor.values - 0.5) < 0.5 - 1.5 / 256))


def _pixels(*inputs: Tensor) -> list[Array]:
    """The inputs on a scale where black to white is about 1."""
    if inputs[0].raw.itemsize == 1:
        return [tensor.raw / np.float32(255) for tensor in inputs]
    span = max(float(np.ptp(inputs[0].values)), 1)
    return [tensor.values / span for tensor in inputs]


def _thumbnail(frame: Frame, view: View | None) -> Array | None:
    """The part of the frame that the model sees, small."""
    from hostcam import images  # OpenCV loads only once somebody looks

    image = images.decode(frame.jpeg, _SHRINK)
    if image is not None and view:
        corners = np.clip([view.to_frame(0, 0), view.to_frame(1, 1)], 0, 1) * image.shape[1::-1]
        (left, top), (right, bottom) = corners.astype(int)
        image = image[top:bottom, left:right]
    return None if image is None else image / np.float32(255)


def _differ(before: Array | None, now: Array | None) -> bool:
    if before is None or now is None or before.shape != now.shape:
        return False
    return bool(np.count_nonzero(abs(now - before) > _CHANGED_LEVEL) > _CHANGED_SHARE * now.size)
