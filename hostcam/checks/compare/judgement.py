"""From the measurement and any diagnosis to the verdict. A match has to be earned."""

from typing import NamedTuple

import numpy as np

from hostcam.checks.compare import output_faults
from hostcam.checks.compare.diagnosis import Diagnosis
from hostcam.checks.compare.measurement import Measurement
from hostcam.checks.compare.metric import COARSEST_SCORE_STEP, ROUNDING, beyond, step_of
from hostcam.checks.compare.verdict import Cause, Verdict
from hostcam.tensors.spec import format_shapes, sides

_LIVE_SCORE_STEPS = 16

_MATCH = "The board computes what the model computes."
_FAR_OFF = "The outputs are far further off than correct runs are."
_NO_CAUSE = (
    "No known fault explains it. Check that the flashed weights are this model's, and that both "
    "sides were given the same input."
)
_TRY_MORE = "Compare more passes, of a lit and colourful scene that changes."
_A_LITTLE_OFF = (
    "The outputs are further off than correct runs are, but not by enough to rule out a board that "
    f"only rounds differently. Check that the file is the very one that was flashed. {_TRY_MORE}"
)
_BLIND_TO_DEAD = (
    "The outputs agree, but the model finds so little here that a dead output would agree too. "
    "Show it something that it knows, and compare again."
)
_BLIND_TO_PICTURE = (
    f"The outputs agree, but so would those of another picture: they differ too little. {_TRY_MORE}"
)
_COARSE_LIST = (
    "The lists of objects differ, but their scores move in steps so coarse that rounding alone "
    "makes objects come and go. Export with the scores as their own output, or cut the model at "
    "its last convolutions."
)
_DEAD = "The board's scores are all the same, where the host's are not."


class Judgement(NamedTuple):
    verdict: Verdict
    cause: Cause | None
    text: str
    notes: tuple[str, ...] = ()


def from_the_description(measured: Measurement) -> Judgement | None:
    """Faults that are certain, however small the distance."""
    metric = measured.metric
    if list(map(sides, metric.board)) != list(map(sides, metric.host)):
        theirs, ours = format_shapes(metric.board), format_shapes(metric.host)
        shapes = f"The board puts out {theirs}, and the host {ours}."
        return Judgement("mismatch", "channel_order", f"{shapes} {output_faults.TRANSPOSED}")
    # A zero point that is one off looks like rounding, so the bytes have to speak first.
    for host in measured.plain:
        if fault := output_faults.misdescribed(metric, measured.sent, host):
            errors = np.stack(
                [
                    ours.values - theirs.values
                    for ours, theirs in zip(fault.board, host, strict=True)
                ]
            )
            if not beyond(errors):
                return Judgement("mismatch", fault.cause, fault.text)
    return None


def judge(measured: Measurement, diagnosis: Diagnosis | None) -> Judgement:
    excess = measured.excess.max()
    dead = _dead_scores(measured)
    is_rounded_away = dead and dead.cause == "quantization"
    if _is_a_coarse_list(measured) and not (measured.is_exact or is_rounded_away):
        return Judgement("inconclusive", None, _COARSE_LIST)
    if dead:
        return dead
    if diagnosis and diagnosis.is_close and diagnosis.is_no_chance:
        return _diagnosed(diagnosis, is_within_limits=bool(excess <= 1))
    could_be = (
        f"The cause {diagnosis.best.cause} fits better than a correct run, but that may be chance."
        if diagnosis and diagnosis.best.cause != "unknown"
        else ""
    )
    if measured.is_far_off:
        return Judgement("mismatch", "unknown", f"{_FAR_OFF} {could_be or _NO_CAUSE}")
    if could_be:
        return Judgement("inconclusive", None, f"{could_be} {_TRY_MORE}")
    if excess > 1:
        return Judgement("inconclusive", None, _A_LITTLE_OFF)
    if changed := measured.changed_passes:
        text = (
            f"The outputs are near, but in pass {changed[0]} they decode to another result than "
            f"any correct run gives. {_TRY_MORE}"
        )
        return Judgement("inconclusive", None, text)
    if not measured.rejects_a_dead_output:
        return Judgement("inconclusive", None, _BLIND_TO_DEAD)
    if not measured.rejects_another_picture:
        return Judgement("inconclusive", None, _BLIND_TO_PICTURE)
    return Judgement("match", None, _MATCH)


def _diagnosed(diagnosis: Diagnosis, is_within_limits: bool) -> Judgement:
    best = diagnosis.best
    if diagnosis.rivals:
        causes = " and ".join((best.cause, *diagnosis.rivals))
        text = f"The board is wrong, and the causes {causes} explain it about equally. {_TRY_MORE}"
        return Judgement("mismatch", "unknown", text)
    within = (
        "The errors are within the limits, but this fault explains them far better than any "
        "correct run. Other scenes would confirm it."
    )
    return Judgement("mismatch", best.cause, best.text, (within,) * is_within_limits)


def _is_a_coarse_list(measured: Measurement) -> bool:
    metric = measured.metric
    scores = (each for each in metric.sections if each.is_list and each.is_scores)
    return metric.has_probabilities and any(
        (step_of(metric.board[each.output]) or 0) > COARSEST_SCORE_STEP for each in scores
    )


def _dead_scores(measured: Measurement) -> Judgement | None:
    for section in measured.metric.sections:
        if not section.is_scores:
            continue
        spec = measured.metric.board[section.output]
        step = step_of(spec) or section.step
        board, *plain = (
            max(np.ptp(run.values[section.columns]) for run in runs)
            for runs in (measured.board, *measured.plain)
        )
        is_coarse = section.step == COARSEST_SCORE_STEP < step
        is_flat = board * section.step <= (step / 2 if is_coarse else 2 * ROUNDING * step)
        if not (is_flat and min(plain) >= _LIVE_SCORE_STEPS and measured.rejects_a_dead_output):
            continue
        if is_coarse and min(plain) * section.step < step:
            advice = (
                f"{spec.key} moves in steps of {step:.3g}, which rounds them away. Export with "
                "normalised boxes, or with the scores as their own output."
            )
            return Judgement("mismatch", "quantization", f"{_DEAD} {advice}")
        advice = (
            f"Check that all of {spec.key} is written, and that its scores kept a scale of their "
            "own when the model was compiled."
        )
        return Judgement("mismatch", "unknown", f"{_DEAD} {advice}")
    return None
