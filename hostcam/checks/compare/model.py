"""A board against its model, run here on the inputs that the board sent."""

import functools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hostcam.checks.compare import causes, inputs
from hostcam.checks.compare.causes import Suspect
from hostcam.checks.compare.evidence import Evidence
from hostcam.checks.compare.shapes import another_model, pair, sides
from hostcam.checks.compare.trial import Trial
from hostcam.checks.compare.verdict import Comparison
from hostcam.decoding.options import DecodeOptions
from hostcam.errors import HostcamError
from hostcam.models.model_file import ModelFile, Runner
from hostcam.tensors.spec import Array, Tensor, TensorSpec

_NUDGES = 4
_GREY_SHARE = 1 / 255


class AgainstModel:
    def __init__(self, model: ModelFile, options: DecodeOptions) -> None:
        if len(model.quantised_inputs) > 1:
            raise HostcamError(
                f"{model.path} takes {len(model.quantised_inputs)} inputs, and a board sends one.",
                "Run it yourself, and pass its outputs with --reference.",
            )
        self._model, self._options = model, options
        self._runners = {kernels: Runner(model, kernels) for kernels in model.kernels}

    def _conflict(self, described: Sequence[TensorSpec]) -> Comparison | None:
        """The verdict, if the board's description alone shows another model."""
        model = self._model
        given = [spec for spec in described if spec.key == "in[0]"]
        outputs = [spec for spec in described if spec.io == "out"]
        known = [sorted(sides(spec)) for spec in model.quantised_outputs]
        if any(sorted(sides(spec)) not in known for spec in outputs):
            return another_model(outputs, model.quantised_outputs, model.path.name)
        if given and inputs.held_shape(given[0]) != inputs.held_shape(model.quantised_inputs[0]):
            return another_model(given, model.quantised_inputs, model.path.name)
        return None

    def compare(self, evidence: Evidence) -> Comparison:
        if conflict := self._conflict(evidence.described):
            return conflict
        if not evidence.passes:
            return Comparison("inconclusive", None, evidence.why_none)
        given, *outputs = evidence.described
        if not pair(outputs, self._model.quantised_outputs):
            return another_model(outputs, self._model.quantised_outputs, self._model.path.name)
        readings = inputs.feeds(given, self._model.quantised_inputs[0])
        tried = [self._try(feed, evidence) for feed in readings]
        return min(tried, key=lambda one: one[0])[1]

    def _try(self, feed: inputs.Feed, evidence: Evidence) -> tuple[float, Comparison]:
        """The verdict under one reading of the input, after how much it leaves unexplained."""
        reals = [feed.real(one.input) for one in evidence.passes if one.input]
        fastest, *_ = every = self._model.kernels
        runs = [[self._run(kernels, feed, real) for real in reals] for kernels in every]
        shaken = [
            [self._run(fastest, feed, feed.nudged(real, seed)) for real in reals]
            for seed in range(_NUDGES)
        ]
        trial = Trial(evidence.passes, self._model.quantised_outputs, runs, shaken, self._options)
        trial.notes += filter(None, [feed.note, *evidence.omissions])

        def suspect(fault: inputs.InputFault, given: dict[int, Array], kernels: str) -> Suspect:
            outputs = functools.cache(lambda at: self._run(kernels, feed, fault.apply(given[at])))

            def error(at: int) -> Array:
                return np.asarray(trial.board[at] - trial.ruler.rows([outputs(at)])[0])

            return Suspect(fault.cause, fault.text, error, list(given), kernels == "reference")

        before = enumerate(evidence.before)
        earlier = {at: feed.real(one.input) for at, one in before if one and one.input}
        faults = [(fault, dict(enumerate(reals))) for fault in feed.faults(reals[0])]
        faults.append((inputs.InputFault("stale_output", causes.STALE, np.asarray), earlier))
        comparison = trial.judge([suspect(*one, kernels) for one in faults for kernels in every])
        if comparison.verdict == "match":
            blind = _blind_spots(trial, [suspect(*one, fastest) for one in faults], reals)
            comparison = replace(comparison, notes=(*comparison.notes, *blind))
        return trial.misfit, comparison

    def _run(self, kernels: str, feed: inputs.Feed, real: Array) -> tuple[Tensor, ...]:
        return self._runners[kernels].run(feed.for_model(real))


def _blind_spots(trial: Trial, suspects: Sequence[Suspect], reals: Sequence[Array]) -> list[str]:
    """The faults that would have left these passes as they are."""
    hidden = {
        one.cause
        for one in suspects
        if not any(trial.would_show(at, trial.board[at] - one.error(at)) for at in one.passes)
    }
    notes = []
    if "bgr" in hidden and all(map(_is_grey, reals)):
        hidden.remove("bgr")
        notes.append("The picture is grey, so it cannot show red and blue swapped (BGR).")
    if "stale_output" in hidden:
        hidden.remove("stale_output")
        notes.append("Outputs a pass late would not show: that takes passes of a changing scene.")
    if hidden:
        notes.append(f"This scene would not show {' or '.join(sorted(hidden))}. Try another too.")
    return notes


def _is_grey(picture: Array) -> bool:
    return bool(np.abs(picture[..., 0] - picture[..., 2]).mean() <= _GREY_SHARE * np.ptp(picture))
