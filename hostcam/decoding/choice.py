"""Holds every reading of a model against one pass, and keeps one only if the values allow it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hostcam.decoding import notes
from hostcam.decoding.families import readings
from hostcam.decoding.part import is_written
from hostcam.decoding.reading import OPEN, Fit, Model, Reading, Standing, Verdict, ruled_out
from hostcam.predictions import Detection, Prediction

_DEEPEST_DOUBT = 3  # a reading that was ruled out is taken again after so many passes bear it out
_SAME = 1e-6


@dataclass(frozen=True)
class Choice:
    """What is made of a model after its description, or after one of its passes."""

    families: tuple[str, ...] = ()  # that are not ruled out, best first
    note: str = ""
    best: Reading | None = None  # even if nothing is decoded by it
    is_usable: bool = False  # whether this pass is decoded by `best`
    is_borne_out: bool = False
    has_rivals: bool = False  # that are as good as `best`, and give its result for this pass
    open_ones: tuple[Reading, ...] = ()  # while none of these finds anything, the choice stands
    faults: tuple[Verdict, ...] = ()


class Doubts(Counter[Reading]):
    """How often each reading was ruled out, so that one odd pass does not outweigh the others."""

    def weigh(self, reading: Reading, verdict: Verdict) -> Verdict:
        if verdict.standing == Standing.RULED_OUT:
            self[reading] = min(self[reading] + 1, _DEEPEST_DOUBT)
            return verdict
        if verdict.standing > Standing.OPEN and self[reading]:
            self[reading] -= 1
        return ruled_out("Earlier passes ruled that out.") if self[reading] else verdict


class _Judged(NamedTuple):
    reading: Reading
    verdict: Verdict

    @property
    def rank(self) -> tuple[Standing, bool, Fit]:
        """Labels that fit break a tie. Shapes do so only where the values say nothing."""
        fit = Fit.USUAL if self.is_borne_out else self.reading.fit
        return self.verdict.standing, self.reading.fits_labels, fit

    @property
    def is_borne_out(self) -> bool:
        return self.verdict.standing == Standing.BORNE_OUT

    @property
    def is_alive(self) -> bool:
        """A far-fetched reading counts only once the values speak for it."""
        is_possible = self.verdict.standing > Standing.RULED_OUT and self.reading.fit > Fit.REMOTE
        return self.is_borne_out or is_possible


def by_shapes(model: Model) -> Choice:
    ranked = _ranked([_Judged(reading, OPEN) for reading in _allowed(model)])
    alive = [judged.reading for judged in ranked if judged.is_alive]
    if family := model.options.family:
        asked_for = [judged.reading for judged in ranked if judged.reading.family == family]
        if not asked_for:
            return Choice(_families(alive), notes.wrong_shapes(model))
        alive = asked_for[:1]
    if not alive:
        return Choice(note=notes.unknown(model))
    likeliest = [reading for reading in alive if reading.fit >= min(alive[0].fit, Fit.LIKELY)]
    fault = alive[0].coarse_fault(model)
    faults = (fault,) if fault else ()
    return Choice(_families(likeliest), notes.could_be(likeliest), alive[0], faults=faults)


def by_values(model: Model, doubts: Doubts) -> Choice:
    doubts = doubts if is_written(model.outputs) else Doubts()
    with np.errstate(all="ignore"):  # NaN and overflow are the findings' to report
        ranked = _ranked([_judge(reading, model, doubts) for reading in _allowed(model)])
        return _as_asked(model, ranked) if model.options.family else _unaided(model, ranked)


def _allowed(model: Model) -> list[Reading]:
    """The task in a model's file rules the others out, unless the user names a family."""
    task = None if model.options.family else model.options.task
    return [reading for reading in readings(model) if task in (None, reading.task)]


def _judge(reading: Reading, model: Model, doubts: Doubts) -> _Judged:
    if _lacking_scale(reading, model):
        return _Judged(reading, OPEN)
    verdict = reading.coarse_fault(model) or reading.judge(model.outputs)
    return _Judged(reading, doubts.weigh(reading, verdict))


def _ranked(judged: list[_Judged]) -> list[_Judged]:
    return sorted(judged, key=lambda each: (each.rank, each.reading.fit), reverse=True)


def _as_asked(model: Model, ranked: list[_Judged]) -> Choice:
    """The user's family is decoded even against the values, but not in silence."""
    alive = [judged.reading for judged in ranked if judged.is_alive]
    borne_out = next((judged.reading for judged in ranked if judged.is_borne_out), None)
    asked_for = [judged for judged in ranked if judged.reading.family == model.options.family]
    if not asked_for:
        return Choice(_families(alive), notes.wrong_shapes(model, borne_out))
    reading, verdict = asked_for[0]
    families = _families([reading, *alive])
    if obstacle := _lacking_scale(reading, model) or reading.obstacle:
        return Choice(families, notes.hindered(reading, obstacle), reading)
    faults = [verdict] if verdict.code else []
    reason = "" if verdict.code else verdict.reason
    is_against = reason and verdict.standing != Standing.OPEN
    if not asked_for[0].is_borne_out and (borne_out or is_against):
        text = notes.wrong_family(reading.family, reason, borne_out)
        faults.append(Verdict(Standing.FLAWED, text, "wrong_family"))
    choice = Choice(families, notes.read_as(reading), reading, is_usable=True, faults=tuple(faults))
    return replace(choice, is_borne_out=asked_for[0].is_borne_out, open_ones=(reading,))


def _unaided(model: Model, ranked: list[_Judged]) -> Choice:
    alive = [judged for judged in ranked if judged.is_alive]
    if not alive:
        return _none_fits(model, ranked)
    first, possible = alive[0], [judged.reading for judged in alive]
    equals = [judged for judged in alive if judged.rank == first.rank]
    best, *rivals = (judged.reading for judged in equals)
    choice = Choice(_families(possible), best=best, open_ones=tuple(possible))
    if all(_hindrance(judged, model) for judged in equals):
        note = notes.hindered(best, _hindrance(first, model), possible[1:])
        return replace(choice, note=note, faults=(first.verdict,) if first.verdict.code else ())
    if not (first.is_borne_out or best.fit >= Fit.LIKELY or best.fits_labels):
        return replace(choice, note=notes.unproven(possible))
    if not _give_one_result(equals, model):
        say = notes.ambiguous if first.is_borne_out else notes.unproven
        return replace(choice, note=say([best, *rivals]))
    return replace(
        choice,
        families=_families([best, *rivals] if first.is_borne_out else possible),
        note=notes.read_as(best),
        is_usable=True,
        is_borne_out=first.is_borne_out,
        has_rivals=bool(rivals),
    )


def _none_fits(model: Model, ranked: list[_Judged]) -> Choice:
    far_fetched = [judged.reading for judged in ranked if judged.verdict == OPEN]
    if open_ones := tuple(reading for reading in far_fetched if reading.task == "pose"):
        return Choice(note=notes.unknown(model, notes.MAY_YET_SHOW), open_ones=open_ones)
    reasons = (judged.verdict.reason for judged in ranked if judged.reading.fit >= Fit.LIKELY)
    return Choice(note=notes.unknown(model, next(reasons, "")))


def _hindrance(judged: _Judged, model: Model) -> str:
    reading, verdict = judged
    return _lacking_scale(reading, model) or verdict.reason or reading.obstacle


def _give_one_result(equals: list[_Judged], model: Model) -> bool:
    """A rival that cannot decode is in agreement only while it finds nothing."""
    best, *rivals = (judged.reading for judged in equals)
    if _hindrance(equals[0], model):
        return False
    if not rivals or all(reading.finds_nothing(model.outputs) for reading in (best, *rivals)):
        return True
    if any(_hindrance(judged, model) for judged in equals):
        return False
    prediction = best.decode(model.outputs)
    return all(_agree(prediction, rival.decode(model.outputs)) for rival in rivals)


def _agree(first: Prediction, second: Prediction) -> bool:
    if first.detections is None or second.detections is None:
        return False
    ours, theirs = (list(_numbers(each)) for each in (first.detections, second.detections))
    return len(ours) == len(theirs) and np.allclose(ours, theirs, atol=_SAME)


def _numbers(detections: Sequence[Detection]) -> Iterator[float]:
    for found in detections:
        yield from (found.class_id or 0, found.score, *(found.box or found.box_pixels or ()))
        yield from (*np.ravel(found.keypoints), *np.ravel(found.corners))


def _lacking_scale(reading: Reading, model: Model) -> str:
    for spec in model.specs:
        # Wider integers are plain numbers, such as a count or a class.
        is_bare = not spec.is_float and not spec.scale and spec.storage.itemsize < 4
        if spec.scale_unusable or (reading.needs_scale and is_bare):
            return f"{spec.key} has no usable scale."
    return ""


def _families(ranked: Sequence[Reading]) -> tuple[str, ...]:
    return tuple(reading.family for reading in notes.first_of_each_family(ranked))
