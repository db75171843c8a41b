"""The board's input bytes as the model's real values, and the ways in which that goes wrong."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hostcam.checks.compare.shapes import sides, turned
from hostcam.checks.compare.verdict import Cause
from hostcam.tensors.pictures import picture_shape
from hostcam.tensors.spec import Array, Shape, Tensor, TensorSpec

Span = tuple[float, float]

_USUAL_SPANS = ((0.0, 1.0), (-1.0, 1.0))
_NUDGED_SHARE = 0.05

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
_RANGE = (
    "The board's in[0] has a scale or zero point other than the file's, and the model is given "
    "those values. Compile the model with the file's own input quantisation."
)


@dataclass(frozen=True)
class InputFault:
    cause: Cause
    text: str
    apply: Callable[[Array], Array]


@dataclass(frozen=True)
class Feed:
    """One reading of the board's input."""

    read_as: TensorSpec
    described: TensorSpec
    model: TensorSpec
    note: str = ""

    def real(self, given: Tensor) -> Array:
        values = np.nan_to_num(self.read_as.dequantize(given.raw))
        return turned(values, held_shape(self.model))

    def for_model(self, real: Array) -> Array:
        return turned(real, sides(self.model))

    def nudged(self, real: Array, seed: int) -> Array:
        """Some values a level off, which shakes the rounding of every layer."""
        random = np.random.default_rng(seed)
        chance = random.random(real.shape, np.float32)
        moves = (chance < _NUDGED_SHARE / 2) * 1.0 - (chance > 1 - _NUDGED_SHARE / 2)
        low, high = self._span(real)
        return (real + moves * (high - low) / 255).clip(low, high)

    def faults(self, sample: Array) -> list[InputFault]:
        low, high = self._span(sample)
        half = 128 * (high - low) / 255
        middle = low + half * 127.5 / 128
        shifts: list[Callable[[Array], Array]] = [
            lambda real: np.where(real > middle, real - half, real + half),
            lambda real: real - half,
            lambda real: real + half,
            lambda real: np.where(real > middle, real - 2 * half, real),  # uint8 read as int8
        ]
        faults = [InputFault("input_shift", _SHIFT, shift) for shift in shifts]
        if sample.shape[2:] == (3,):
            faults = [
                InputFault("bgr", _BGR, lambda real: real[..., ::-1]),
                faults[0],
                InputFault("channel_order", _ORDER.format("CHW", "HWC"), _planes_as_pixels),
                InputFault("channel_order", _ORDER.format("HWC", "CHW"), _pixels_as_planes),
                *faults[1:],
            ]
        if self.read_as != self.described:
            span = self.described.real_range or _levels(self.described)
            gain = (span[1] - span[0]) / (high - low)
            faults.append(InputFault("quantization", _RANGE, lambda x: (x - low) * gain + span[0]))
        return faults

    def _span(self, real: Array) -> Span:
        return self.read_as.real_range or self.model.real_range or (real.min(), real.max())


def held_shape(spec: TensorSpec) -> Shape:
    """An input's shape without axes of 1, and with its colours last."""
    shape = picture_shape(spec)
    return shape[:3] if shape and shape[2] > 1 else sides(spec)


def feeds(board: TensorSpec, model: TensorSpec) -> list[Feed]:
    """The readings that a correct board can have, likeliest first."""
    if board.is_float or board.dtype == "bool" or not (model.is_float or model.real_range):
        return [Feed(board, board, model)]
    low, high = board.real_range or _levels(board)
    said = f"The board describes in[0] as {low:.3g} to {high:.3g}"
    if model.real_range is None:
        said += ", and the file does not say how its input is normalised."
        plain = Feed(board, board, model, f"{said} The board's values were taken.")
        usual = () if board.scale not in (None, 1) else _USUAL_SPANS
        return [plain, *(_spread(board, model, span, said) for span in usual)]
    least, most = model.real_range
    level = (most - least) / 255
    if max(abs(low - least), abs(high - most)) < level / 4:  # as six decimals leave it
        exact = _spread(board, model, model.real_range, said).read_as
        return [Feed(exact, exact, model)]
    said += f", and the model takes {least:.3g} to {most:.3g}."
    found = [_spread(board, model, model.real_range, said)]
    # Values that use a fair part of the model's range, and little else, may be what is meant.
    if min(high, most) - max(low, least) > max(0.4 * (most - least), 0.9 * (high - low)):
        note = f"{said} The board's values were taken: check that the model was trained on such."
        found.append(Feed(board, board, model, note))
    return found


def _spread(board: TensorSpec, model: TensorSpec, span: Span, said: str) -> Feed:
    (first, last), (low, high) = _levels(board), span
    scale = (high - low) / (last - first)
    note = f"{said} Its levels {first} to {last} were taken to stand for {low:.3g} to {high:.3g}."
    return Feed(board.with_scale(scale, round(first - low / scale)), board, model, note)


def _levels(spec: TensorSpec) -> tuple[int, int]:
    return np.iinfo(spec.storage).min, np.iinfo(spec.storage).max


def _planes_as_pixels(picture: Array) -> Array:
    return picture.transpose(2, 0, 1).reshape(picture.shape)


def _pixels_as_planes(picture: Array) -> Array:
    return picture.reshape(3, *picture.shape[:2]).transpose(1, 2, 0)
