"""A whole comparison, from a session's events to the verdict."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from hostcam.checks.compare.against_model import AgainstModel
from hostcam.checks.compare.against_reference import AgainstReference
from hostcam.checks.compare.passes import UsablePasses
from hostcam.checks.compare.verdict import Comparison
from hostcam.session.session import Session

_REORDERED = "The board has its outputs in another order. They went by shape."


class Comparer:
    """Against `reference` if there is one, and else against the session's model."""

    is_live = False  # its own work has an end, whatever the source

    def __init__(self, session: Session, reference: Path | None) -> None:
        self._session, settings = session, session.settings
        self._host: AgainstModel | AgainstReference
        if reference:
            self._host = AgainstReference(
                reference, settings.options.arrays or (), settings.decoding
            )
        else:
            assert settings.model
            self._host = AgainstModel(
                settings.model, settings.decoding, settings.options.input_range
            )

    @property
    def progress(self) -> float:
        return self._host.progress

    def gather(self, wanted: int, timeout: float, tell: Callable[[str], None]) -> UsablePasses:
        """`tell` is for what the user should know in time to do something about it."""
        session, usable = self._session, UsablePasses(wanted, self._host)
        if session.is_live:
            session.stop_at(timeout)
        for event in session:
            if (reason := usable.add(event)) and session.is_live:
                tell(f"Waiting for a usable pass. {reason}")
            if usable.is_complete:
                break
        return usable

    def compare(self, usable: UsablePasses) -> Comparison:
        return replace(compare(self._host, usable), findings=tuple(self._session.findings))


def compare(host: AgainstModel | AgainstReference, usable: UsablePasses) -> Comparison:
    if usable.another_model:
        return Comparison("mismatch", "unknown", usable.another_model)
    if not usable.passes:
        return Comparison("inconclusive", None, usable.why_none)
    measured, (verdict, cause, text, notes) = host.compare(usable)
    choice = measured.decoding.choice
    remarks = [choice.note if choice.best else "", _REORDERED if measured.is_reordered else ""]
    remarks += [*notes, *usable.omissions]
    # The passes before a crash may match, but the board that crashed is not right.
    if usable.board_fault and verdict == "match":
        verdict = "inconclusive"
        text = f"The passes that came match, but then the board failed. {usable.board_fault}"
    else:
        remarks.append(usable.board_fault)
    outputs, results = measured.output_errors(), measured.results()
    passes = len(measured.board)
    return Comparison(verdict, cause, text, passes, outputs, results, tuple(filter(None, remarks)))
