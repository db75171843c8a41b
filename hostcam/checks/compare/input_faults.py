"""The ways in which an input goes wrong between the sketch and the model.

Each works on a picture whose black is 0 and whose white is 1, with its colours last.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from hostcam.checks.compare.verdict import Cause
from hostcam.options import IMAGENET_RANGES
from hostcam.tensors.pictures import pixels_as_planes, planes_as_pixels, turns
from hostcam.tensors.spec import Array, Shape

_HALF = 128 / 255

_BGR = (
    "The model sees the picture with red and blue swapped. Remove the swap from the sketch, or "
    "from the preprocessing that was compiled into the model."
)
_SHIFT = (
    "The model is given its input shifted by 128: uint8 and int8 are mixed up. Compile the model "
    "for a uint8 input, or subtract 128 from each pixel, once, for an int8 one."
)
_ORDER = (
    "The input's bytes are in {} order, and the model reads them as {}. Reorder the frame, or "
    "compile the model for the other channel position."
)
_MIRRORED = (
    "The model sees the picture {}. Check the order in which the sketch copies rows and columns "
    "into the input."
)
_RANGE = (
    "The model is given its input in the wrong range: {}. Check the gain and the offset, or the "
    "mean and the deviation, by which the sketch normalises it."
)
_DESCRIBED_RANGE = (
    "The board's in[0] has a scale or zero point other than the file's, and the model is given "
    "those values. Compile the model with the file's own input quantisation."
)


@dataclass(frozen=True)
class InputFault:
    """The values are changed, and then go through a gain and an offset, for all colours or each."""

    cause: Cause
    text: str
    change: Callable[[Array], Array] = np.asarray
    gain: float | tuple[float, ...] = 1.0
    offset: float | tuple[float, ...] = 0.0

    def apply(self, picture: Array) -> Array:
        gain, offset = (np.array(each, np.float32) for each in (self.gain, self.offset))
        changed: Array = self.change(picture) * gain + offset
        return changed

    def is_like(self, other: "InputFault") -> bool:
        ends = np.array([[0.0], [1.0]])
        return self.change is other.change and np.allclose(
            self.apply(ends), other.apply(ends), 0.01
        )


def known_faults(shape: Shape, is_picture: bool, span: tuple[float, float]) -> list[InputFault]:
    """`span` is what the model takes for black and white."""
    faults = [
        InputFault("input_shift", _SHIFT, _wrapped),
        InputFault("input_shift", _SHIFT, offset=-_HALF),
        InputFault("input_shift", _SHIFT, offset=_HALF),
        InputFault("input_shift", _SHIFT, _read_as_signed),
    ]
    for name in turns(np.empty(shape, bool)) if is_picture else ():
        faults.append(InputFault("mirrored", _MIRRORED.format(name), partial(_turned, name)))
    if is_picture and shape[2:] == (3,):
        faults += [
            InputFault("bgr", _BGR, _swapped_colours),
            InputFault("channel_order", _ORDER.format("CHW", "HWC"), planes_as_pixels),
            InputFault("channel_order", _ORDER.format("HWC", "CHW"), pixels_as_planes),
            _imagenet_normalised(span),
        ]
    return faults


def usual_range_faults(span: tuple[float, float]) -> list[InputFault]:
    """One usual range given for another, and plain gains."""
    lines = [(0.5, 0.0), (2.0, 0.0), (0.5, 0.5), (2.0, -1.0), (0.5, 0.25), (2.0, -0.5)]
    lines += [_line(given, span) for given in ((0, 1), (0, 255), (-1, 1))]
    distinct = dict.fromkeys((round(gain, 3), round(offset, 3)) for gain, offset in lines)
    faults = [range_fault(*line, span) for line in distinct if abs(line[0] - 1) > 0.02]
    # A sketch halves a pixel with a shift, which rounds down.
    lower = replace(range_fault(0.5, 0.0, span), change=_even)
    return [*faults, lower, replace(range_fault(0.5, 0.5, span), change=_even, offset=_HALF)]


def range_fault(gain: float, offset: float, span: tuple[float, float]) -> InputFault:
    low, high = span
    black, white = (low + (high - low) * end for end in (offset, offset + gain))
    given = f"about {black:.3g} to {white:.3g}, where it takes {low:.3g} to {high:.3g}"
    return InputFault("input_range", _RANGE.format(given), gain=gain, offset=offset)


def described_range_fault(described: tuple[float, float], span: tuple[float, float]) -> InputFault:
    gain, offset = _line(described, span)
    return InputFault("quantization", _DESCRIBED_RANGE, gain=gain, offset=offset)


def another_picture(picture: Array) -> Array:
    """As unlike it as a picture of the same kind can be made."""
    return np.roll(picture[::-1], np.array(picture.shape[:2]) // 3, range(min(picture.ndim, 2)))


def _line(given: tuple[float, float], span: tuple[float, float]) -> tuple[float, float]:
    """The gain and the offset that put black and white at `given`, in place of `span`."""
    low, high = span
    return (given[1] - given[0]) / (high - low), (given[0] - low) / (high - low)


def _imagenet_normalised(span: tuple[float, float]) -> InputFault:
    gains, offsets = zip(*(_line(given, span) for given in IMAGENET_RANGES), strict=True)
    text = _RANGE.format("each colour has ImageNet's mean and deviation taken out")
    return InputFault("input_range", text, gain=gains, offset=offsets)


def _even(picture: Array) -> Array:
    even: Array = np.rint(picture * 255) // 2 * np.float32(2 / 255)
    return even


def _wrapped(picture: Array) -> Array:
    return np.where(picture > 0.5, picture - _HALF, picture + _HALF)


def _read_as_signed(picture: Array) -> Array:
    return np.where(picture > 0.5, picture - 2 * _HALF, picture)


def _turned(name: str, picture: Array) -> Array:
    return turns(picture)[name]


def _swapped_colours(picture: Array) -> Array:
    return picture[..., ::-1]
