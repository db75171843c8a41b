"""Known faults, each held against the board, and the one that explains it clearly best."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hostcam.checks.compare import input_faults, output_faults
from hostcam.checks.compare.host import Host
from hostcam.checks.compare.input_faults import InputFault
from hostcam.checks.compare.measurement import Measurement
from hostcam.checks.compare.metric import ROUNDING, Run
from hostcam.checks.compare.verdict import Cause
from hostcam.tensors.spec import Array

# The share of the misfit that a fault may leave, to be suspected and to be found. Few values can
# agree by chance, so they have to agree far better.
_SHARES_OF_MANY, _SHARES_OF_FEW, _MANY = (0.85, 0.5), (0.4, 0.11), 200
_LEFT_IN_NOISE = 3  # for each section and pass. Two correct runs are twice the noise apart, squared
_CLEARLY_BETTER = 0.5
_LUCK = 0.5  # in the same unit: by this much, one explanation can beat another through rounding
_FITTED_HANDICAP = 4  # a gain and an offset that are fitted to the board explain some of anything
_LEAST_KNOWN = 0.1  # of the misfit has to lie in passes whose forerunner is known
_FAR_PASS = 4  # times the noise
_PASSES_AGAINST_CHANCE = 3
_CLEAR_STEPS = 4  # any slight change of the input can make a smaller difference vanish
_EXACT, _SOME = 0.002, 6  # a share so small is no chance either, if so many values clearly differed
_FINALISTS = 3  # that are also run with the slower kernels
_FIT_STEPS = (0.2, 0.1, 0.05, 0.025)

_REFRESH = (
    "Wait for the run to finish before reading them, clean the data cache over the input before "
    "it, and invalidate it over the outputs after it."
)
_STALE = f"The outputs belong to the pass before. {_REFRESH}"
_DEAD = (
    "The board's scores are dead, where the host's are not. Check that the outputs are written "
    "whole, and that the scores kept a scale of their own when the model was compiled."
)
_FROZEN = f"The outputs stay the same while the input changes. {_REFRESH}"


class Explanation(NamedTuple):
    cause: Cause
    text: str
    misfits: Array  # that are left in each pass. Where it says nothing, those of a correct run
    is_fitted: bool = False


class Diagnosis(NamedTuple):
    best: Explanation
    rivals: tuple[Cause, ...]  # that explain the board nearly as well
    is_close: bool  # and no mere suspicion
    is_no_chance: bool  # so many values bear it out


def suspect_passes(measured: Measurement) -> list[list[int]]:
    """All passes, then for a fault that comes and goes the far ones. None if all is rounding."""
    if not measured.unexplained.any():
        return []
    every = list(range(len(measured.board)))
    ratios = (measured.squared / measured.tolerance.noise).max(axis=1)
    far = [position for position in every if ratios[position] > _FAR_PASS**2]
    return [every, far] if 0 < len(far) < len(every) else [every]


class Diagnoser:
    """It goes by `positions`, which are all the passes or the faulty ones."""

    def __init__(self, measured: Measurement, positions: Sequence[int]) -> None:
        self._measured, self._positions = measured, list(positions)
        self._unexplained = measured.unexplained
        self._telling = sorted(positions, key=lambda position: -self._unexplained[position])
        self._found = list(self._of_the_outputs())

    def try_earlier_runs(self, earlier: Sequence[Sequence[Run] | None]) -> None:
        """`earlier` holds the plain runs of the pass before each, where that is known."""
        measured, misfits = self._measured, self._unexplained
        known = {at: runs for at in self._positions if (runs := earlier[at])}
        unexplained = misfits[list(known)].sum()
        if unexplained > _LEAST_KNOWN * self._total(misfits):
            # The first pass has none before it, and is taken to be explained as well as the rest.
            left = sum(self._least_misfit(position, runs) for position, runs in known.items())
            self._found.append(Explanation("stale_output", _STALE, misfits * left / unexplained))
        firsts = [runs[0] for runs in measured.plain]
        frozen = [self._least_misfit(position, firsts) for position in range(len(earlier))]
        self._found.append(Explanation("stale_output", _FROZEN, np.array(frozen)))

    def try_inputs(self, host: Host, faults: Sequence[InputFault]) -> None:
        """Each is first run on the most telling pass, and goes on only if it helps there."""
        usual = input_faults.usual_range_faults(host.span)
        ranges = [each for each in usual if not any(map(each.is_like, faults))]
        screened = {fault: self._screen(host, fault) for fault in (*faults, *ranges)}
        unexplained = self._unexplained[self._telling[0]]
        promising = [fault for fault, left in screened.items() if left < unexplained]
        tried = {fault: self._misfits(host, fault, host.kernels[0]) for fault in promising}
        for fault in sorted(tried, key=lambda each: self._total(tried[each]))[:_FINALISTS]:
            if self._total(tried[fault]) < self._total(self._unexplained):
                slower = (self._misfits(host, fault, kernels) for kernels in host.kernels[1:])
                tried[fault] = min([tried[fault], *slower], key=self._total)
        self._found += [Explanation(each.cause, each.text, left) for each, left in tried.items()]
        if not ((found := self.diagnosis()) and found.is_close):
            start = min(ranges, key=screened.__getitem__)
            fitted = self._fit_range(host, start if screened[start] < unexplained else None)
            misfits = self._misfits(host, fitted, host.kernels[0])
            self._found.append(Explanation(fitted.cause, fitted.text, misfits, is_fitted=True))

    def diagnosis(self) -> Diagnosis | None:
        measured, passes = self._measured, len(self._positions)
        differing, clearly_differing = map(self._differing_values, (ROUNDING, _CLEAR_STEPS))
        unexplained = self._total(self._unexplained)
        suspect, close = _SHARES_OF_MANY if differing >= _MANY else _SHARES_OF_FEW
        noise = len(measured.metric.sections) * passes
        ranked = sorted(self._found, key=self._left)
        least = self._left(ranked[0])
        if least >= min(suspect * unexplained, _LEFT_IN_NOISE * noise):
            return None
        if differing < _MANY and not clearly_differing:
            return None
        is_exact = least < _EXACT * unexplained and clearly_differing >= _SOME
        bar = least / _CLEARLY_BETTER + _LUCK * noise * (differing < _MANY and not is_exact)
        near = [each for each in ranked if self._left(each) <= min(bar, suspect * unexplained)]
        # What is fitted to the board gives way to a fault that explains it about as well.
        best, *others = [each for each in near if not each.is_fitted] or near
        rivals = tuple(sorted({each.cause for each in others} - {best.cause}))
        repeats = passes >= _PASSES_AGAINST_CHANCE and measured.is_past_all_rounding
        is_no_chance = is_exact or differing >= _MANY or repeats
        return Diagnosis(best, rivals, self._left(best) < close * unexplained, is_no_chance)

    def _left(self, explanation: Explanation) -> float:
        return self._total(explanation.misfits) * (_FITTED_HANDICAP if explanation.is_fitted else 1)

    def _of_the_outputs(self) -> Iterator[Explanation]:
        measured = self._measured
        metric, board = measured.metric, measured.board
        dead = list(map(measured.misfit, range(len(board)), board, measured.dead))
        yield Explanation("unknown", _DEAD, np.array(dead))
        # With many values, the kernels differ too little to matter here.
        for host in measured.plain if len(metric.steps) < 100 * _MANY else [measured.nearest]:
            for fault in (
                output_faults.misdescribed(metric, measured.sent, host),
                output_faults.transposed(metric, board, host),
                output_faults.exchanged(metric, board, host),
                output_faults.rescaled(metric, board, host),
            ):
                if fault:
                    misfits = list(map(measured.misfit, range(len(board)), fault.board, fault.host))
                    yield Explanation(fault.cause, fault.text, np.array(misfits), fault.is_fitted)

    def _fit_range(self, host: Host, start: InputFault | None) -> InputFault:
        """Moves black and white, in ever smaller steps, while that brings the board nearer."""
        ends = start.apply(np.array([0.0, 1.0])) if start else np.array([0.0, 1.0])
        best = input_faults.range_fault(ends[1] - ends[0], ends[0], host.span)
        least = self._screen(host, best)
        for step in _FIT_STEPS:
            for move in np.array([(1, 1), (-1, -1), (0, 1), (0, -1), (1, 0), (-1, 0)]) * step:
                black, white = (ends + move).tolist()
                fault = input_faults.range_fault(white - black, black, host.span)
                if (left := self._screen(host, fault)) < least:
                    ends, best, least = ends + move, fault, left
        return best

    def _screen(self, host: Host, fault: InputFault) -> float:
        return self._misfit(host, fault, host.kernels[0], self._telling[0])

    def _misfits(self, host: Host, fault: InputFault, kernels: str) -> Array:
        misfits = self._unexplained.copy()
        for position in self._positions:
            misfits[position] = self._misfit(host, fault, kernels, position)
        return misfits

    def _misfit(self, host: Host, fault: InputFault, kernels: str, position: int) -> float:
        outputs = host.with_fault(fault, host.pictures[position], kernels)
        return self._least_misfit(position, [self._measured.metric.run(outputs)])

    def _least_misfit(self, position: int, runs: Sequence[Run]) -> float:
        board = self._measured.board[position]
        return min(self._measured.misfit(position, board, run) for run in runs)

    def _total(self, misfits: Array) -> float:
        return float(misfits[self._positions].sum())

    def _differing_values(self, steps: float) -> int:
        measured = self._measured
        pairs = ((measured.board[at], measured.nearest[at]) for at in self._positions)
        errors = np.array([ours.values - theirs.values for ours, theirs in pairs])
        count = int(np.count_nonzero(abs(errors) > steps))
        # However long a list is, it is judged by its few objects.
        is_list = all(section.is_list for section in measured.metric.sections)
        return min(count, _MANY - 1) if is_list else count
