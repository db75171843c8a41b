"""The board's passes beside correct runs of the same inputs."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hostcam.checks.compare import objects
from hostcam.checks.compare.metric import Metric, Run, Section, with_nan
from hostcam.checks.compare.shapes import pair
from hostcam.checks.compare.tolerance import Runs, Tolerance
from hostcam.checks.compare.verdict import Decoded, Errors, OutputErrors
from hostcam.decoding.options import DecodeOptions
from hostcam.decoding.part import Part
from hostcam.decoding.settling import ModelDecoding
from hostcam.events import Pass
from hostcam.predictions import Prediction
from hostcam.tensors.spec import Array, Tensor, TensorSpec

Outputs = Sequence[Tensor]

_FAR_OFF = 3.5  # times the limit. Between the limit and this, the verdict is inconclusive
# From a reference, as shares of the distance to another input's outputs. In a part of an output
# that has little to say, rounding alone changes as much as another picture does.
_FAR_IN_ALL, _FAR_IN_ONE, _LEAST_FAR_STEPS = 0.6, 5, 64
_EXACT, _PLAIN_STEPS = 1e-4, 48  # a squared share of the noise, and a fifth of an output's range
_LEAST_CHANGE = 0.01  # of a result: a step up in one score and a step down in another


class NoiseShares(NamedTuple):
    """The least noise, as a share of the distance to another picture's outputs."""

    undecoded: float
    decoded: float  # more can be forgiven where the decoded results are checked too


class Measurement:
    """`correct` holds ways to run every pass, of which the first `kernels` are plain runs."""

    def __init__(
        self,
        passes: Sequence[Pass],
        host: Sequence[TensorSpec],
        correct: Sequence[Sequence[Outputs]],
        kernels: int,
        another_picture: Sequence[Outputs],
        options: DecodeOptions,
        least_noise: NoiseShares,
        is_final: bool = True,
    ) -> None:
        """Unless it `is_final`, a board that is too far off gets another try with wider limits."""
        order = pair([tensor.spec for tensor in passes[0].outputs], host)
        assert order
        self.is_reordered = order != sorted(order)
        self._numbers = [whole.number for whole in passes]
        self.sent = [[whole.outputs[at] for at in order] for whole in passes]
        self.decoding = _settled(correct[0], passes[0].input, options)
        if not self.decoding.choice.best:
            # Saved as floats, a list loses the scale that explains its class numbers.
            boards = _settled(self.sent, passes[0].input, options)
            if boards.choice.best and boards.choice.best.is_list:
                self.decoding = boards
        best = self.decoding.choice.best
        self._reading = best if best and not best.obstacle else None
        board = [tensor.spec for tensor in self.sent[0]]
        self.metric = metric = Metric(board, host, correct[0], self._reading)
        self.board = list(map(metric.run, self.sent))
        self._correct = [list(map(metric.run, each)) for each in correct]
        self.plain = self._correct[:kernels]
        self._is_decoded = bool(self._reading and self.decoding.choice.is_usable)
        share = least_noise.decoded if self._is_decoded else least_noise.undecoded
        self.tolerance = Tolerance(
            metric, self._correct, [*map(metric.run, another_picture)], share
        )
        from_each = self.tolerance.from_each(self.board)
        self.squared = self.tolerance.middle_of(from_each)
        self.excess = self.tolerance.excess(self.squared)
        self.is_past_all_rounding = is_final and self.excess.max() > 1
        misfits = (from_each[:kernels] / self.tolerance.noise).sum(axis=2)  # plain runs x passes
        self.unexplained: Array = misfits.min(axis=0)  # in each pass, by its nearest plain run
        self.is_exact = bool(misfits.max(axis=1).min() < _EXACT)
        self.nearest = self.plain[int(misfits.sum(axis=1).argmin())]

    def misfit(self, position: int, board: Run, host: Run) -> float:
        """The squared distance of two runs of one pass, with each section in its own noise."""
        return float((self.metric.squared(board, host) / self.tolerance.noise[position]).sum())

    @cached_property
    def dead(self) -> Runs:
        """A correct run with no score in it, or with no value at all where scores are unknown."""
        sections = [each for each in self.metric.sections if each.is_scores] or self.metric.sections
        runs = [run.values.copy() for run in self.plain[0]]
        for values in runs:
            for section in sections:
                is_logits = section.is_scores and not self.metric.has_probabilities
                values[section.columns] = values[section.columns].min() if is_logits else 0
        return list(map(self.metric.run_of, runs))

    @property
    def is_far_off(self) -> bool:
        """Whether no rounding could explain the board."""
        if len(self._correct) > 1:
            return bool(self.excess.max() > _FAR_OFF)
        signal = self.tolerance.signal
        # The rows of a list can change places, so it is held against an empty list too.
        is_list = np.array([section.is_list for section in self.metric.sections])
        signal = np.maximum(signal, self.tolerance.from_the_middle(self.dead) * is_list)
        shares = np.sqrt(self.squared.mean(axis=0) / (signal.mean(axis=0) + _LEAST_FAR_STEPS**2))
        return bool(shares.min() > _FAR_IN_ALL or shares.max() > _FAR_IN_ONE)

    @property
    def rejects_a_dead_output(self) -> bool:
        return self._tells_apart(self.tolerance.from_the_middle(self.dead))

    @property
    def rejects_another_picture(self) -> bool:
        return self._tells_apart(self.tolerance.signal)

    @cached_property
    def changed_passes(self) -> list[int]:
        """The numbers of those whose result is further from all correct runs' than they differ."""
        if not (self._reading and self._is_decoded):
            return []
        conf, changes, usual = self._reading.conf, {}, _LEAST_CHANGE
        faint = self._reading.at_conf(min(objects.FAINT, conf))
        boards = map(self.metric.without_rounding, self.board, self.nearest)
        for number, board, *correct in zip(self._numbers, boards, *self._correct, strict=True):
            with np.errstate(all="ignore"):
                theirs, *ours = (
                    faint.decode([*map(Part.of, self.metric.tensors(run.values))])
                    for run in (board, *correct)
                )
            usual = max([usual, *(objects.change(*both, conf) for both in combinations(ours, 2))])
            changes[number] = min(objects.change(theirs, each, conf) for each in ours)
        return [number for number, change in changes.items() if change > usual]

    def output_errors(self) -> tuple[OutputErrors, ...]:
        measured: dict[int, list[Errors]] = {}
        for position, section in enumerate(self.metric.sections):
            measured.setdefault(section.output, []).append(self._errors(position, section))
        outputs = (
            OutputErrors(self.metric.board[output], errors, scores[0] if scores else None)
            for output, (errors, *scores) in measured.items()
        )
        return tuple(sorted(outputs, key=lambda output: output.spec.index))

    def results(self) -> tuple[Decoded, ...]:
        results = []
        for number, *runs in zip(self._numbers, self.board, self.nearest, strict=True):
            board, host = map(self._decode, runs)
            if board and host:
                results.append(Decoded(number, self.decoding.choice.families[0], board, host))
        return tuple(results)

    def _tells_apart(self, squared: Array) -> bool:
        """A board that equals one run to the last step has passed a far finer test."""
        is_plain_to_see = squared.sum(axis=0).max() > _PLAIN_STEPS**2
        return bool(self.is_exact and is_plain_to_see) or self.tolerance.clearly_rejects(squared)

    def _decode(self, run: Run) -> Prediction | None:
        return self.decoding.as_settled(self.metric.tensors(run.values))

    def _errors(self, position: int, section: Section) -> Errors:
        board, host = (
            with_nan(np.stack([run.values[section.columns] for run in runs])).astype(float)
            for runs in (self.board, self.nearest)
        )
        errors = abs(board - host) * section.step
        with np.errstate(invalid="ignore", divide="ignore"):
            lengths = np.linalg.norm(board, axis=1) * np.linalg.norm(host, axis=1)
            cosine = float(((board * host).sum(axis=1) / lengths).clip(-1, 1).min())
        # The distance is that of the worst pass, and the limit is in proportion.
        squared = self.squared[:, position]
        worst = int((squared / self.tolerance.noise[:, position]).argmax())
        distance = float(np.sqrt(squared[worst]))
        limit = (
            distance / self.excess[position] if distance else self.tolerance.limit(worst, position)
        )
        return Errors(errors.max(), errors.mean(), section.step, cosine, distance, float(limit))


def _settled(
    runs: Sequence[Outputs], given: Tensor | None, options: DecodeOptions
) -> ModelDecoding:
    specs = tuple(tensor.spec for tensor in (*runs[0], *filter(None, [given])))
    decoding = ModelDecoding(specs, options)
    for outputs in runs:
        decoding.read(outputs)
    return decoding
