"""A board against its model, run here on the inputs that the board sent."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from hostcam.checks.compare import input_faults, judgement
from hostcam.checks.compare.diagnosis import Diagnoser, Diagnosis, suspect_passes
from hostcam.checks.compare.host import Host, Runners
from hostcam.checks.compare.input_faults import InputFault
from hostcam.checks.compare.inputs import InputScaling, levels, scalings
from hostcam.checks.compare.judgement import Judgement
from hostcam.checks.compare.measurement import Measurement, NoiseShares
from hostcam.checks.compare.metric import Run
from hostcam.checks.compare.passes import UsablePasses
from hostcam.checks.compare.shapes import input_sides, misfit_text, pair
from hostcam.decoding.options import DecodeOptions
from hostcam.errors import HostcamError
from hostcam.models.model_file import ModelFile
from hostcam.models.pictures import as_picture
from hostcam.options import Ranges
from hostcam.tensors.spec import Array, Tensor, TensorSpec, sides

_USUAL_RUNS_A_PASS = 16  # for the progress bar: seven correct runs, and some with faults
_GREY_SHARE = 1 / 255
# Even a model in floats has to be allowed the noise of a board that computes in fewer bits.
_LEAST_NOISE = NoiseShares(undecoded=0.08, decoded=0.08)
_GUESSED = "That holds for the input range in the note: give --input-range if it should be another."
_WIDER_LIMITS = (
    "The board is further from the host than the host's runtimes are from each other. Rounding of "
    "its own would do that, and so would a mild fault."
)
_HAS_STATE = (
    "The outputs differ, but the model carries a state from run to run, and the host does not know "
    "the board's. Compare from the board's first pass on, with no pass left out."
)


class AgainstModel:
    needs_input = True

    def __init__(
        self, model: ModelFile, options: DecodeOptions, input_range: Ranges | None = None
    ) -> None:
        if len(model.quantised_inputs) > 1:
            raise HostcamError(
                f"{model.path} takes {len(model.quantised_inputs)} inputs, and a board sends one.",
                "Run it yourself, and pass its outputs with --reference.",
            )
        self._model, self._options, self._input_range = model, options, input_range
        self._runners = Runners(model)
        self._passes = 1

    @property
    def progress(self) -> float:
        """How many runs the faults take is not known beforehand, so it only draws near to 1."""
        return 1 - math.pow(0.2, self._runners.runs / (_USUAL_RUNS_A_PASS * self._passes))

    def misfit(self, specs: Sequence[TensorSpec], are_all: bool) -> str:
        model = self._model
        given = [spec for spec in specs if spec.key == "in[0]"]
        outputs = [spec for spec in specs if spec.io == "out"]
        known = [sorted(sides(spec)) for spec in model.quantised_outputs]
        has_another = any(sorted(sides(spec)) not in known for spec in outputs)
        if has_another or (are_all and not pair(outputs, model.quantised_outputs)):
            return misfit_text(outputs, model.quantised_outputs, model.path.name)
        if given and input_sides(given[0]) != input_sides(model.quantised_inputs[0]):
            return misfit_text(given, model.quantised_inputs, model.path.name)
        return ""

    def compare(self, usable: UsablePasses) -> tuple[Measurement, Judgement]:
        self._passes = len(usable.passes)
        inputs = [whole.input for whole in usable.passes if whole.input]
        tried = []
        for scaling in scalings(inputs[0].spec, self._model, self._input_range):
            measured, found = self._compare_as(scaling, inputs, usable)
            found = found._replace(notes=(scaling.note, *found.notes))
            if found.verdict == "match":
                text = f"{found.text} {_GUESSED}" if scaling.is_guess else found.text
                return measured, found._replace(text=text)
            tried.append((measured, found))
        return min(tried, key=_how_unexplained)

    def _compare_as(
        self, scaling: InputScaling, inputs: list[Tensor], usable: UsablePasses
    ) -> tuple[Measurement, Judgement]:
        """A board that is not as near as the runtimes are to each other gets wider limits."""
        host = Host(self._runners, scaling, inputs)
        measure = functools.partial(
            Measurement,
            usable.passes,
            self._model.quantised_outputs,
            kernels=len(host.kernels),
            another_picture=host.another_picture(),
            options=self._options,
            least_noise=_LEAST_NOISE,
        )
        correct = host.correct_runs()
        measured = measure(correct, is_final=False)
        found = self._judge(measured, host, scaling, usable)
        is_near = measured.excess.max() <= 1 and not measured.changed_passes
        if is_near or found.cause not in (None, "unknown"):
            return measured, found
        measured = measure(correct + host.runs_that_round_otherwise())
        found = self._judge(measured, host, scaling, usable)
        wider = (_WIDER_LIMITS,) if found.verdict == "match" else ()
        return measured, found._replace(notes=(*wider, *found.notes))

    def _judge(
        self, measured: Measurement, host: Host, scaling: InputScaling, usable: UsablePasses
    ) -> Judgement:
        if certain := judgement.from_the_description(measured):
            return certain
        if self._model.has_state:
            found = judgement.judge(measured, None)
            return (
                found
                if found.verdict != "mismatch"
                else Judgement("inconclusive", None, _HAS_STATE)
            )
        is_picture = as_picture(self._model) is not None
        faults = input_faults.known_faults(host.pictures[0].shape, is_picture, host.span)
        if scaling.read_as != scaling.described and not scaling.model.is_float:
            described = scaling.described.real_range or levels(scaling.described)
            faults.append(input_faults.described_range_fault(described, host.span))
        found = judgement.judge(measured, _diagnose(measured, host, faults, usable))
        if found.verdict != "match":
            return found
        return found._replace(notes=_blind_spots(measured, host, faults))


def _diagnose(
    measured: Measurement, host: Host, faults: list[InputFault], usable: UsablePasses
) -> Diagnosis | None:
    suspicion = None
    for positions in suspect_passes(measured):
        diagnoser = Diagnoser(measured, positions)
        diagnoser.try_earlier_runs(_earlier_runs(measured, host, usable))
        diagnoser.try_inputs(host, faults)
        if (diagnosis := diagnoser.diagnosis()) and diagnosis.is_close:
            return diagnosis
        suspicion = suspicion or diagnosis
    return suspicion


def _earlier_runs(
    measured: Measurement, host: Host, usable: UsablePasses
) -> list[list[Run] | None]:
    earlier: list[list[Run] | None] = []
    for position, before in enumerate(usable.before):
        if position and before is usable.passes[position - 1]:
            earlier.append([runs[position - 1] for runs in measured.plain])
        elif before and before.input:  # such as a flat frame, which was not compared itself
            outputs = host.run([host.picture_of(before.input)], host.kernels[0])
            earlier.append(list(map(measured.metric.run, outputs)))
        else:
            earlier.append(None)
    return earlier


def _how_unexplained(tried: tuple[Measurement, Judgement]) -> tuple[int, float]:
    measured, found = tried
    is_near = measured.excess.max() <= 1 and found.verdict != "mismatch"
    return 0 if is_near else 1 if found.cause not in (None, "unknown") else 2, measured.excess.max()


def _blind_spots(measured: Measurement, host: Host, faults: list[InputFault]) -> tuple[str, ...]:
    """The faults that would have left these passes as they are."""
    firsts = {fault.cause: fault for fault in reversed(faults)}
    hidden = {cause for cause, fault in firsts.items() if not _would_show(measured, host, fault)}
    notes = []
    if "bgr" in hidden and all(map(_is_grey, host.pictures)):
        hidden.remove("bgr")
        notes.append("The picture is grey, so it cannot show red and blue swapped (BGR).")
    right = measured.plain[0]
    if not any(measured.misfit(at, right[at], right[at - 1]) for at in range(1, len(right))):
        notes.append("Outputs a pass late would not show: that takes passes of a changing scene.")
    if hidden:
        notes.append(f"This scene would not show {' or '.join(sorted(hidden))}. Try another too.")
    return tuple(notes)


def _would_show(measured: Measurement, host: Host, fault: InputFault) -> bool:
    misfit = 0.0
    for position, (picture, right) in enumerate(zip(host.pictures, measured.plain[0], strict=True)):
        wrong = measured.metric.run(host.with_fault(fault, picture, host.kernels[0]))
        misfit += measured.misfit(position, right, wrong)
        if misfit > 1:  # as much as the noise
            return True
    return False


def _is_grey(picture: Array) -> bool:
    return bool(np.abs(picture[..., 0] - picture[..., 2]).mean() <= _GREY_SHARE)
