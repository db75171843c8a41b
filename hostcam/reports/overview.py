"""The first look that `describe` gives, gathered from events."""

import math
from collections.abc import Callable, Iterable, Iterator

from hostcam import events
from hostcam.errors import HostcamError
from hostcam.protocol.console.plain_lines import Lines
from hostcam.protocol.console.samples import SKETCH_WIDTH
from hostcam.protocol.neuro_n6 import firmware
from hostcam.reports.input_needs import input_needs
from hostcam.session.kinds import Kind, what_hostcam_reads
from hostcam.session.session import Session
from hostcam.tensors.spec import TensorSpec

_LINGER_S = 0.3  # a finding or a crash can follow close on the first values
_SETTLE_S = 3.0  # a description that no values follow has ended after this long
_MOST_NOTICES = 12  # the firmware stores six, and each can come twice
_OF_A_MODEL = (events.Described, events.Layers, events.Result, events.Pass)
_ABOUT_THE_BOARD = ("board_crash", "npu_error", "firmware_error")  # and not about one model


class Overview:
    """Of a file, its last model. Of a board, the first that it describes whole."""

    def __init__(self, session: Session, tell: Callable[[str], None]) -> None:
        """Takes the session's events. `tell` is for what the user should know meanwhile."""
        self.tensors: tuple[TensorSpec, ...] = ()
        self.family = events.FamilyChoice()
        self.layers: tuple[events.Layer, ...] = ()
        self.first: events.Values | None = None
        self.outcome: events.Result | events.Statistics | events.Series | None = None  # the first
        self.findings: list[events.Finding] = []
        model = session.settings.model if session.kind == Kind.MODEL else None
        self.input_needs = input_needs(model) if model else ""
        self.why_not_run = model.why_not_run if model else ""
        self._session = session
        self._notices: list[str] = []  # the firmware's warnings and errors
        self._is_neuro_n6 = False
        self._has_pass = False
        self._has_reconnected = False  # so what is known may be of an earlier sketch
        self._done_at = math.inf
        for event in self._events() if session.is_live else _telling(session.in_bulk()):
            match event:
                case events.Notice(text=text, level="warning" | "error"):
                    tell(text)
                case events.Finding(code="header_missed", text=text) if session.is_live:
                    tell(text)
            self._add(event)
        if self._has_reconnected and any(found.code == "header_missed" for found in self.findings):
            tell("This is the last model that was described. Later values may be another's.")

    @property
    def has_model(self) -> bool:
        return bool(self.tensors or self.layers or self.outcome)

    def why_no_model(self) -> HostcamError:
        name = self._session.name
        if self.first:
            return HostcamError(
                f"{name} gave values, but their header was missed.",
                "Press the board's reset button while hostcam is listening, or pass --spec.",
            )
        what = "described no tensors" if self._session.summary.console_bytes else "gave nothing"
        said = "".join(f"\n  {notice}" for notice in self._notices)
        cause = f"{name} {what}." + (f" The firmware said:{said}" if said else "")
        reset = "press reset while hostcam is listening."
        if not self._is_neuro_n6:
            check = f"Check --baud, and {reset} " if self._session.kind == Kind.PORT else ""
            return HostcamError(cause, check + what_hostcam_reads())
        has_failed = any(finding.code in _ABOUT_THE_BOARD for finding in self.findings)
        if has_failed and firmware.INPUT_TOO_SMALL not in said:
            return HostcamError(cause, f"Mend that, and {reset}")
        return HostcamError(
            cause,
            "The usual cause: Vision.beginRawOnly runs only 256x256 models, and with a smaller one "
            f"the sketch prints nothing. Otherwise, flash the inspection sketch, and {reset}",
        )

    def _events(self) -> Iterator[events.Event]:
        """A live source's events, until the overview is whole."""
        session, is_pipe = self._session, self._session.kind == Kind.LOG

        def is_done() -> bool:
            # A pipe that runs ahead of the parser is pouring in a file, as `zcat` does.
            return session.now > self._done_at and not (is_pipe and session.is_behind)

        def until_stopped() -> Iterator[events.Event | Lines]:
            yield from session.in_bulk(until=is_done)
            session.stop()
            yield from session.in_bulk()

        first_late = math.inf
        for event in _telling(until_stopped()):
            if is_pipe or event.t <= self._done_at:
                yield event
                continue
            first_late = min(first_late, event.t)
            if event.t > first_late:
                return
            if isinstance(event, events.Finding):  # it was held back, and is about this model
                yield event

    def _add(self, event: events.Event) -> None:
        if self._has_reconnected and isinstance(event, _OF_A_MODEL):
            self._has_reconnected = False
            self._forget_model()
            self.tensors, self.layers, self.family = (), (), events.FamilyChoice()
        match event:
            case events.Described(t, spec, tensors, family):
                has_changed = not set(self.tensors) <= set(tensors)
                came_too_soon = self._has_pass or (self.first and not self.first.spec)
                if has_changed or (spec.io == "out" and came_too_soon):
                    self._forget_model()
                self.tensors, self._done_at = tensors, t + _SETTLE_S
                self.family = self.family if self._has_pass else family
            case events.Values(t, raw, spec) if self.first is None and (spec or not self.tensors):
                self.first = events.Values(t, raw[:1], spec)
                if spec:
                    self._done_at = t + _LINGER_S
            case events.Pass(t, outputs=(output, *_), npu_error=False) if not self._has_pass:
                self._has_pass, self.family, self._done_at = True, event.family, t + _LINGER_S
                first_row = output.raw.reshape(1, -1)[:, :SKETCH_WIDTH].copy()
                self.first = events.Values(t, first_row, output.spec)
            case events.Result(t) | events.Statistics(t) | events.Series(t) if self.outcome is None:
                self.outcome, self._done_at = event, min(self._done_at, t + _SETTLE_S)
            case events.Layers(t, layers):
                self.layers, self._done_at = layers, t + _SETTLE_S
            case events.Finding():
                self._add_finding(event)
            case events.Log(_, text, level):
                self._is_neuro_n6 = self._is_neuro_n6 or firmware.has_signature(text)
                is_new = level != "info" and text not in self._notices
                if is_new and len(self._notices) < _MOST_NOTICES:
                    self._notices.append(text)
            case events.Link(t, "console", state):
                self._has_reconnected |= state == "up" and self.has_model
                if self.tensors and self.first is None:
                    self._done_at = t + _SETTLE_S  # a crash dump comes over a new connection

    def _add_finding(self, finding: events.Finding) -> None:
        is_described = self.first and self.first.spec and not self._has_reconnected
        is_outdated = finding.code == "header_missed" and is_described
        if not is_outdated and all(finding.text != known.text for known in self.findings):
            self.findings.append(finding)

    def _forget_model(self) -> None:
        self.first, self.outcome, self._has_pass = None, None, False
        self.findings = [finding for finding in self.findings if finding.code in _ABOUT_THE_BOARD]


def _telling(batch: Iterable[events.Event | Lines]) -> Iterator[events.Event]:
    """Of ordinary lines, only the first of each kind can add anything to a first look."""
    for item in batch:
        if isinstance(item, Lines):
            yield from item.first_of_each_kind()
        else:
            yield item
