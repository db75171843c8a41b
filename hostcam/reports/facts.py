"""What `info` says of a recording, gathered from its events."""

from dataclasses import dataclass, field

from hostcam.events import Described, Event, Finding, Frame, Summary
from hostcam.packets import Link, Notice
from hostcam.recording.reader import LOSS_NOTICE
from hostcam.tensors.spec import TensorSpec

_VIDEO_GAP_S = 0.5  # seven frames at the slowest rate of the board's cameras
_MOST_ITEMS = 1000  # of tensors or gaps. It bounds the memory, and nobody reads more


@dataclass(frozen=True)
class Gap:
    source: str
    start: float
    end: float
    cause: str


@dataclass
class Facts:
    devices: dict[tuple[str, str], None] = field(default_factory=dict)  # source and name
    tensors: dict[TensorSpec, None] = field(default_factory=dict)
    sizes: dict[tuple[int, int], None] = field(default_factory=dict)
    findings: dict[str, Finding] = field(default_factory=dict)
    gaps: list[Gap] = field(default_factory=list)
    summary: Summary = field(default_factory=Summary)
    _down: dict[str, Link] = field(default_factory=dict)
    _last_frame: float | None = None
    _lost_at: float | None = None

    def add(self, event: Event) -> None:
        if self._lost_at is not None:
            self._gap(Gap("recording", self._lost_at, event.t, "damage"))
            self._lost_at = None
        match event:
            case Notice(t, text) if text.startswith(LOSS_NOTICE):
                self._lost_at = t
            case Frame(t, _, width, height):
                self._check_pictures(t)
                self._last_frame = t
                self.sizes[width, height] = None
            case Link(t, source, "up", name):
                self.devices[source, name] = None
                if down := self._down.pop(source, None):
                    self._gap(Gap(source, down.t, t, down.reason))
            case Link(_, source):
                self._down[source] = event
                self._last_frame = None if source == "video" else self._last_frame
            case Described(_, spec) if len(self.tensors) < _MOST_ITEMS:
                self.tensors[spec] = None
            case Finding(_, code):
                self.findings.setdefault(code, event)
            case Summary(t):
                self.summary = event
                self._check_pictures(t)
                for down in self._down.values():
                    if t - down.t > _VIDEO_GAP_S:
                        self._gap(Gap(down.source, down.t, t, down.reason))

    def _check_pictures(self, t: float) -> None:
        if self._last_frame is not None and t - self._last_frame > _VIDEO_GAP_S:
            self._gap(Gap("video", self._last_frame, t, "no pictures"))

    def _gap(self, gap: Gap) -> None:
        if len(self.gaps) < _MOST_ITEMS:
            self.gaps.append(gap)
