"""The board's input bytes as the model's real values."""

from dataclasses import dataclass, replace

import numpy as np

from hostcam.checks.compare.shapes import input_sides, transposed_to
from hostcam.models.model_file import ModelFile
from hostcam.models.pictures import is_imagenet_range
from hostcam.options import IMAGENET_RANGES, Ranges
from hostcam.tensors.spec import Array, Tensor, TensorSpec

Span = tuple[float, float]

_USUAL_SPANS = ((0.0, 1.0), (-1.0, 1.0))


@dataclass(frozen=True)
class InputScaling:
    """One way to take the board's input."""

    read_as: TensorSpec
    described: TensorSpec
    model: TensorSpec
    note: str = ""
    is_guess: bool = False  # another range may be the one that the model was trained on
    ranges: Ranges | None = None  # for each colour, in place of the span of `read_as`

    def real(self, given: Tensor) -> Array:
        """With any colours last."""
        values = np.nan_to_num(self.read_as.dequantize(given.raw))
        return transposed_to(values, input_sides(self.model))

    def span(self, reals: list[Array]) -> Span:
        """What black and white are. Floats show only which of the usual spans holds them."""
        if span := self.read_as.real_range or self.model.real_range:
            return span
        if self.read_as.storage.kind in "iu":
            return levels(self.read_as)
        low, high = min(real.min() for real in reals), max(real.max() for real in reals)
        holding = (
            span for span in (*_USUAL_SPANS, (0.0, 255.0)) if span[0] <= low <= high <= span[1]
        )
        return next(holding, (float(low), float(high)))


def scalings(board: TensorSpec, file: ModelFile, stated: Ranges | None) -> list[InputScaling]:
    """Those that a correct board can have, likeliest first. `stated` is the user's word."""
    model = file.quantised_inputs[0]
    model_span = model.real_range or ((0.0, 1.0) if file.notes.task else None)
    if board.is_float or board.dtype == "bool" or not (model.is_float or model_span):
        return [InputScaling(board, board, model)]
    low, high = board.real_range or levels(board)
    said = f"The board describes in[0] as {low:.3g} to {high:.3g}"
    if model_span and np.allclose((low, high), model_span, 0, np.ptp(model_span) / 255 / 4):
        exact = _spread(board, model, model_span, said).read_as  # six decimals leave it a bit off
        return [InputScaling(exact, exact, model)]
    if stated:
        return [_as_pixels(board, model, stated, f"{said}.")]
    has_colours = input_sides(model)[2:] == (3,)
    if model_span is None:
        said += ", and the file does not say how its input is normalised."
        guesses = [InputScaling(board, board, model, f"{said} The board's values were taken.")]
        if board.scale in (None, 1):
            guesses += [_spread(board, model, span, said) for span in _USUAL_SPANS]
            guesses += [_as_pixels(board, model, IMAGENET_RANGES, said)] * has_colours
        return [replace(each, is_guess=len(guesses) > 1) for each in guesses]
    least, most = model_span
    said += f", and the model takes {least:.3g} to {most:.3g}."
    found = [_spread(board, model, model_span, said)]
    if has_colours and is_imagenet_range(model_span):
        by_colour = _as_pixels(board, model, IMAGENET_RANGES, said)
        return [by_colour, replace(found[0], is_guess=True)]
    # Values that use a fair part of the model's range, and little else, may be what is meant.
    if min(high, most) - max(low, least) > max(0.4 * (most - least), 0.9 * (high - low)):
        note = f"{said} The board's values were taken: check that the model was trained on such."
        found.append(InputScaling(board, board, model, note))
    return found


def levels(spec: TensorSpec) -> tuple[int, int]:
    return np.iinfo(spec.storage).min, np.iinfo(spec.storage).max


def _as_pixels(board: TensorSpec, model: TensorSpec, ranges: Ranges, said: str) -> InputScaling:
    span = min(low for low, _ in ranges), max(high for _, high in ranges)
    scaling = _spread(board, model, span, said)
    if len(ranges) == 1 or input_sides(model)[2:] != (3,):
        return scaling
    note = f"{said} Its levels were taken as pixels, with a mean and a deviation for each colour."
    return replace(scaling, note=note, ranges=ranges)


def _spread(board: TensorSpec, model: TensorSpec, span: Span, said: str) -> InputScaling:
    (first, last), (low, high) = levels(board), span
    scale = (high - low) / (last - first)
    note = f"{said} Its levels {first} to {last} were taken to stand for {low:.3g} to {high:.3g}."
    return InputScaling(board.with_scale(scale, round(first - low / scale)), board, model, note)
