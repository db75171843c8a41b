"""The first look that `describe` gives, gathered from events."""

import math
from collections.abc import Callable, Iterable

from hostcam.decoding.families import Reading, families
from hostcam.decoding.options import DecodeOptions
from hostcam.events import (
    Described,
    Event,
    Finding,
    Layer,
    Layers,
    Log,
    Pass,
    Result,
    Series,
    Statistics,
    Values,
)
from hostcam.packets import Link, Notice
from hostcam.session.session import Session
from hostcam.tensors.spec import TensorSpec

_LINGER_S = 0.3  # a finding or a crash can follow close on the first values
_SETTLE_S = 3.0  # a description that no values follow has ended after this long
_MOST_NOTICES = 12
_FIRST_ELEMENTS = 4
_ABOUT_THE_BOARD = ("board_crash", "npu_error", "firmware_error")  # and not about one model


class Overview:
    def __init__(self, options: DecodeOptions) -> None:
        self.tensors: tuple[TensorSpec, ...] = ()
        self.layers: tuple[Layer, ...] = ()
        self.first: Values | None = None
        self.first_pass: Pass | None = None
        self.outcome: Result | Statistics | Series | None = None  # the first
        self.findings: list[Finding] = []
        self.notices: list[Log] = []  # the firmware's warnings and errors
        self.input_needs = ""  # of a model file
        self._options = options
        self._done_at = math.inf
        self._has_reconnected = False  # so what is known may be of an earlier sketch

    @property
    def has_model(self) -> bool:
        return bool(self.tensors or self.layers or self.outcome)

    @property
    def readings(self) -> list[Reading]:
        outputs = self.first_pass.outputs if self.first_pass else ()
        return families(self.tensors, self._options, outputs)

    def gather(self, session: Session, timeout: float, tell: Callable[[str], None]) -> None:
        """Reads a file to its end, for its last model, and a board until the picture is whole."""
        clock, live = session.capture.clock, session.is_live
        is_pipe = live and session.capture.sources[0].can_wait
        while not session.finished:
            events = session.poll(0.05)
            for event in events:
                if live and not is_pipe and event.t > self._done_at:
                    # What was held back until now is still about this description.
                    self.add(one for one in events if type(one) is Finding and one.t <= event.t)
                    return
                match event:
                    case Notice(text=text, level="warning" | "error"):
                        tell(text)
                    case Finding(code="header_missed", text=text) if live:
                        tell(text)
                self._add(event)
            # A pipe that runs ahead of the parser is pouring in a file, as `zcat` does.
            is_pouring = is_pipe and not session.capture.queue.is_empty()
            if live and clock.now() > (timeout if is_pouring else min(timeout, self._done_at)):
                session.capture.stop()

    def add(self, events: Iterable[Event]) -> None:
        for event in events:
            self._add(event)

    def _add(self, event: Event) -> None:
        if self._has_reconnected and isinstance(event, Described | Layers | Result | Pass):
            self._has_reconnected = False
            self._forget_model()
            self.tensors, self.layers = (), ()
        match event:
            case Described(t, spec, tensors):
                if not set(self.tensors) <= set(tensors):
                    self._forget_model()
                elif spec.io == "out" and (self.first_pass or (self.first and not self.first.spec)):
                    self._forget_model()  # those were not all of this model's outputs
                self.tensors, self._done_at = tensors, t + _SETTLE_S
            case Values(t, raw, spec) if self.first is None and (spec or not self.tensors):
                self.first = Values(t, raw[:1], spec)
                self._done_at = t + _LINGER_S if spec else self._done_at
            case Pass(t, outputs=(output, *_), npu_error=False) if self.first_pass is None:
                self.first_pass, self._done_at = event, t + _LINGER_S
                first_elements = output.raw.reshape(1, -1)[:, :_FIRST_ELEMENTS]
                self.first = Values(t, first_elements, output.spec)
            case Result(t) | Statistics(t) | Series(t) if self.outcome is None:
                self.outcome, self._done_at = event, min(self._done_at, t + _SETTLE_S)
            case Layers(t, layers):
                self.layers, self._done_at = layers, t + _SETTLE_S
            case Finding(t, code) if event.text not in (one.text for one in self.findings):
                is_described = self.first and self.first.spec and not self._has_reconnected
                if code != "header_missed" or not is_described:
                    self.findings.append(event)
            case Log(_, text, "warning" | "error") if len(self.notices) < _MOST_NOTICES:
                if text not in (notice.text for notice in self.notices):
                    self.notices.append(event)
            case Link(t, "console", state):
                self._has_reconnected |= state == "up" and self.has_model
                if self.tensors and self.first is None:
                    self._done_at = t + _SETTLE_S  # a crash dump comes over a new connection

    def _forget_model(self) -> None:
        self.first = self.first_pass = self.outcome = None
        self.findings = [one for one in self.findings if one.code in _ABOUT_THE_BOARD]
