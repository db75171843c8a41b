"""Outputs as one row of numbers for each pass, counted in steps, and distances between such."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hostcam.checks.compare.shapes import sides, turned
from hostcam.decoding.part import Part
from hostcam.decoding.reading import Reading
from hostcam.tensors.spec import Array, Tensor, TensorSpec

ROUNDING = 1.05  # a step, and what a scale printed with six decimals adds to it
COARSEST_SCORE_STEP = 0.025  # real models that work reach this
_FAR = 1e9  # stands for NaN and infinity, and can still be squared
_CLASS_STEP = 0.25  # in a map of class numbers, off by one is wrong


@dataclass(frozen=True, eq=False)
class Piece:
    """What is judged as one: an output, or its scores, or the rest of it."""

    output: int
    columns: Array | slice
    step: float
    is_scores: bool  # of a detector


class Ruler:
    """`board` and `host` are the outputs, paired. Rows are in the host's order of axes."""

    def __init__(
        self,
        board: Sequence[TensorSpec],
        host: Sequence[TensorSpec],
        sample: Sequence[Tensor],
        reading: Reading | None,
    ) -> None:
        self.board, self.host = board, host
        ends = np.cumsum([spec.size for spec in host]).tolist()
        self.spans = [slice(end - spec.size, end) for end, spec in zip(ends, host, strict=True)]
        self.steps = np.empty(ends[-1], np.float32)
        self.pieces: list[Piece] = []
        is_score = self._score_columns(reading)
        for output, span in enumerate(self.spans):
            for is_scores in np.unique(is_score[span]).tolist():
                within = np.flatnonzero(is_score[span] == is_scores)
                step = _step(board[output], host[output], sample[output].values.ravel()[within])
                # A scale that rounds every score away must not excuse that.
                if is_scores and reading and reading.probabilities([*map(Part.of, sample)]):
                    step = min(step, COARSEST_SCORE_STEP)
                columns = _as_slice(span.start + within)
                self.steps[columns] = step
                self.pieces.append(Piece(output, columns, step, is_scores))

    def rows(self, passes: Iterable[Sequence[Tensor]]) -> Array:
        real = [np.concatenate(list(map(_flat, outputs, self.host))) for outputs in passes]
        with np.errstate(over="ignore"):
            steps: Array = np.nan_to_num(np.stack(real) / self.steps, nan=_FAR).clip(-_FAR, _FAR)
        return steps

    def tensors(self, row: Array) -> list[Tensor]:
        real = np.where(abs(row) < _FAR, row * self.steps, np.float32("nan"))
        return self._plain(real)

    def _plain(self, row: Array) -> list[Tensor]:
        floats = (spec.with_scale(None, None) for spec in self.host)
        return [
            Tensor(
                replace(spec, dtype=row.dtype.name, nbytes=row[span].nbytes, scale_unusable=False),
                row[span].reshape(spec.memory_shape),
            )
            for spec, span in zip(floats, self.spans, strict=True)
        ]

    def _score_columns(self, reading: Reading | None) -> Array:
        """Found by asking for the scores of outputs that hold their own column numbers."""
        is_score = np.zeros(len(self.steps), bool)
        if reading and reading.family != "classifier":
            numbered = self._plain(np.arange(len(is_score), dtype=float))
            for part in reading.scores([*map(Part.of, numbered)]):
                is_score[part.raw.astype(int)] = True
        return is_score


def beyond(errors: Array, slack: float = ROUNDING) -> Array:
    """For each pass, the sum of squares of what is left of the errors after the slack."""
    left = np.maximum(np.abs(errors) - np.float32(slack), 0)
    total: Array = np.einsum("ij,ij->i", left, left, dtype=float)
    return total


def step_of(spec: TensorSpec) -> float | None:
    """A 255th of the range, since wider types are no more exact after 8-bit layers."""
    span = spec.real_range
    return span and (span[1] - span[0]) / 255


def _step(board: TensorSpec, host: TensorSpec, sample: Array) -> float:
    ours, theirs = step_of(host), step_of(board)
    if ours and theirs and not np.isclose(ours, theirs, rtol=1e-3):
        # Rounding a second time adds half a step. A far coarser scale is a fault in itself.
        return min(max(ours, 1.5 * theirs), 4 * ours)
    if step := ours or theirs:
        return step
    if not host.is_float:
        return _CLASS_STEP
    return float(np.abs(sample[np.isfinite(sample)]).max(initial=1e-6)) / 255


def _flat(tensor: Tensor, like: TensorSpec) -> Array:
    return turned(tensor.values, sides(like)).ravel()


def _as_slice(columns: Array) -> Array | slice:
    """A slice where possible, because that copies nothing."""
    first, last = int(columns[0]), int(columns[-1])
    return slice(first, last + 1) if last - first + 1 == len(columns) else columns
