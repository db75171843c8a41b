"""How far apart two runs of one pass are, in steps of the outputs' quantisation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hostcam.checks.compare import objects
from hostcam.checks.compare.shapes import transposed_to
from hostcam.decoding.part import Part
from hostcam.decoding.reading import Reading
from hostcam.predictions import Prediction
from hostcam.tensors.spec import Array, Tensor, TensorSpec, sides

ROUNDING = 1.05  # a step, and what a scale printed with six decimals adds to it
COARSEST_SCORE_STEP = 0.025  # real models that work reach this
SCORE_STEP = 1 / 255
_FAR = 1e9  # stands for NaN and infinity, and can still be squared
_CLASS_STEP = 0.25  # in a map of class numbers, off by one is wrong


@dataclass(frozen=True, eq=False)
class Section:
    """What is judged as one: an output, or its scores, or the rest of it."""

    output: int
    columns: Array | slice
    step: float
    is_scores: bool
    is_list: bool  # a part of a list of objects, which is judged as a whole


class Run(NamedTuple):
    """The outputs of one pass."""

    values: Array  # in steps, one after another, in the host's order of axes
    listed: Prediction | None  # if the model gives a list of objects, down to the faint ones


class Metric:
    """`board` and `host` describe the outputs, paired. `sample` is a correct run's."""

    def __init__(
        self,
        board: Sequence[TensorSpec],
        host: Sequence[TensorSpec],
        sample: Sequence[Sequence[Tensor]],
        reading: Reading | None,
    ) -> None:
        self.board, self.host = board, host
        self._reading = reading
        self._list = reading.at_conf(objects.FAINT) if reading and reading.is_list else None
        ends = np.cumsum([spec.size for spec in host]).tolist()
        self.spans = [slice(end - spec.size, end) for end, spec in zip(ends, host, strict=True)]
        self.steps = np.empty(ends[-1], np.float32)
        self.sections: list[Section] = []
        is_score = self._score_columns()
        self.has_probabilities = bool(reading and reading.probabilities([*map(Part.of, sample[0])]))
        for output, span in enumerate(self.spans):
            values = np.stack([outputs[output].values.ravel() for outputs in sample])
            # Only a mask's prototypes, which are a map, are no part of a list.
            is_list = self._list is not None and len(sides(host[output])) < 3
            for is_scores in np.unique(is_score[span]).tolist():
                within = np.flatnonzero(is_score[span] == is_scores)
                columns = _as_slice(within)
                step = _step(board[output], host[output], values[:, columns])
                if is_scores and self.has_probabilities:
                    # A scale that rounds every score away must not excuse that.
                    step = min(max(step, SCORE_STEP), COARSEST_SCORE_STEP)
                columns = _as_slice(span.start + within)
                self.steps[columns] = step
                self.sections.append(Section(output, columns, step, is_scores, is_list))

    def run(self, outputs: Sequence[Tensor]) -> Run:
        flat = [
            transposed_to(tensor.values, sides(like)).ravel()
            for tensor, like in zip(outputs, self.host, strict=True)
        ]
        with np.errstate(over="ignore"):
            steps = np.concatenate(flat) / self.steps
        return self.run_of(np.nan_to_num(steps, copy=False, nan=_FAR).clip(-_FAR, _FAR))

    def run_of(self, values: Array) -> Run:
        if not self._list:
            return Run(values, None)
        with np.errstate(all="ignore"):
            return Run(values, self._list.decode([*map(Part.of, self.tensors(values))]))

    def tensors(self, values: Array) -> list[Tensor]:
        return self._as_floats(with_nan(values) * self.steps)

    def squared(self, first: Run, second: Run) -> Array:
        """For each section, the squared distance that is left once rounding is forgiven."""
        of_objects = 0.0
        if first.listed and second.listed:
            ours, theirs = first.listed.detections or (), second.listed.detections or ()
            of_objects = objects.squared_distance(ours, theirs) / SCORE_STEP**2
        errors = first.values - second.values
        return np.array(
            [of_objects if each.is_list else beyond(errors[each.columns]) for each in self.sections]
        )

    def without_rounding(self, run: Run, towards: Run) -> Run:
        """Each value is up to a step nearer. A list stays, since its rows can be in any order."""
        if run.listed:
            return run
        return Run(run.values - (run.values - towards.values).clip(-ROUNDING, ROUNDING), None)

    def _as_floats(self, row: Array) -> list[Tensor]:
        floats = (spec.with_scale(None, None) for spec in self.host)
        return [
            Tensor(
                replace(spec, dtype=row.dtype.name, nbytes=row[span].nbytes, scale_unusable=False),
                row[span].reshape(spec.memory_shape),
            )
            for spec, span in zip(floats, self.spans, strict=True)
        ]

    def _score_columns(self) -> Array:
        """Found by asking for the scores of outputs that hold their own column numbers."""
        is_score = np.zeros(len(self.steps), bool)
        if self._reading and self._reading.task != "classify":
            numbered = self._as_floats(np.arange(len(is_score), dtype=float))
            for part in self._reading.scores([*map(Part.of, numbered)]):
                is_score[part.raw.astype(int)] = True
        return is_score


def beyond(errors: Array, slack: float = ROUNDING) -> float:
    """The sum of squares of what is left of the errors after the slack."""
    left = np.abs(errors).ravel()
    left -= np.float32(slack)
    np.maximum(left, 0, out=left)
    return float(left @ left)


def with_nan(values: Array) -> Array:
    """A run's values, with NaN back wherever they were not finite."""
    return np.where(abs(values) < _FAR, values, np.float32("nan"))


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


def _as_slice(columns: Array) -> Array | slice:
    """A slice where possible, because that copies nothing."""
    first, last = int(columns[0]), int(columns[-1])
    return slice(first, last + 1) if last - first + 1 == len(columns) else columns
