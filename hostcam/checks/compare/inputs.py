"""The board's input bytes as the model's real values."""

from dataclasses import dataclass

import numpy as np

from hostcam.checks.compare.shapes import input_sides, transposed_to
from hostcam.models.model_file import ModelFile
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


def scalings(board: TensorSpec, file: ModelFile) -> list[InputScaling]:
    """Those that a correct board can have, likeliest first."""
    model = file.quantised_inputs[0]
    model_span = model.real_range or ((0.0, 1.0) if file.notes.task else None)
    if board.is_float or board.dtype == "bool" or not (model.is_float or model_span):
        return [InputScaling(board, board, model)]
    low, high = board.real_range or levels(board)
    said = f"The board describes in[0] as {low:.3g} to {high:.3g}"
    if model_span is None:
        said += ", and the file does not say how its input is normalised."
        plain = InputScaling(board, board, model, f"{said} The board's values were taken.")
        usual = () if board.scale not in (None, 1) else _USUAL_SPANS
        return [plain, *(_spread(board, model, span, said) for span in usual)]
    least, most = model_span
    level = (most - least) / 255
    if max(abs(low - least), abs(high - most)) < level / 4:  # as six decimals leave it
        exact = _spread(board, model, model_span, said).read_as
        return [InputScaling(exact, exact, model)]
    said += f", and the model takes {least:.3g} to {most:.3g}."
    found = [_spread(board, model, model_span, said)]
    # Values that use a fair part of the model's range, and little else, may be what is meant.
    if min(high, most) - max(low, least) > max(0.4 * (most - least), 0.9 * (high - low)):
        note = f"{said} The board's values were taken: check that the model was trained on such."
        found.append(InputScaling(board, board, model, note))
    return found


def levels(spec: TensorSpec) -> tuple[int, int]:
    return np.iinfo(spec.storage).min, np.iinfo(spec.storage).max


def _spread(board: TensorSpec, model: TensorSpec, span: Span, said: str) -> InputScaling:
    (first, last), (low, high) = levels(board), span
    scale = (high - low) / (last - first)
    note = f"{said} Its levels {first} to {last} were taken to stand for {low:.3g} to {high:.3g}."
    return InputScaling(board.with_scale(scale, round(first - low / scale)), board, model, note)
