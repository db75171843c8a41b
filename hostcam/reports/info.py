"""What `info` says of a recording, gathered from its events."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from rich.text import Text

from hostcam.events import Described, Event, Finding, Frame, Link, Notice, Pass, Summary
from hostcam.protocol.console.plain_lines import Lines
from hostcam.recording.reader import LOSS_NOTICE, Recording
from hostcam.render import tables
from hostcam.render.jsonl import dumps, finding_json
from hostcam.render.pace import Pace
from hostcam.render.plain import summary_text
from hostcam.render.text import byte_size, clock_time, printable
from hostcam.tensors import spec_json
from hostcam.tensors.spec import TensorSpec

_EPOCH = datetime.fromtimestamp(0, UTC)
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
    findings: Iterable[Finding]  # the session's, which it keeps up to date
    devices: dict[tuple[str, str], None] = field(default_factory=dict)  # source and name
    tensors: dict[TensorSpec, None] = field(default_factory=dict)
    sizes: dict[tuple[int, int], None] = field(default_factory=dict)
    gaps: list[Gap] = field(default_factory=list)
    summary: Summary = field(default_factory=Summary)
    pace: Pace = field(default_factory=Pace)
    _last_pass: Pass | None = None
    _down: dict[str, Link] = field(default_factory=dict)
    _last_frame: float | None = None
    _lost_at: float | None = None

    def add(self, event: Event | Lines) -> None:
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
            case Pass():
                if self._last_pass:
                    self.pace += Pace.between(self._last_pass, event)
                self._last_pass = event
            case Link(t, source, "up", name):
                self._last_pass = None if source == "console" else self._last_pass
                self.devices[source, name] = None
                if down := self._down.pop(source, None):
                    self._gap(Gap(source, down.t, t, down.reason))
            case Link(_, source):
                self._down[source] = event
                self._last_frame = None if source == "video" else self._last_frame
            case Described(_, spec) if len(self.tensors) < _MOST_ITEMS:
                self.tensors[spec] = None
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


def _as_json(recording: Recording, facts: Facts) -> dict[str, Any]:
    duration = round(recording.end - recording.begin, 6)
    counts = asdict(facts.summary)
    del counts["t"]
    start = _EPOCH + timedelta(microseconds=recording.start_ns // 1000, seconds=recording.begin)
    return {
        "format": recording.version,
        "cut_off": recording.cut_off,
        "damage": recording.damage,
        "start": start.isoformat(timespec="seconds"),
        "duration": duration,
        "devices": [{"source": source, "name": name} for source, name in facts.devices],
        "tensors": list(map(spec_json.to_json, facts.tensors)),
        "picture_sizes": list(facts.sizes),
        **counts,
        "rates": facts.summary.rates(duration),
        "pass_time": facts.pace.to_json(),
        "gaps": list(map(asdict, facts.gaps)),
        "findings": list(map(finding_json, facts.findings)),
    }


def print_info(recording: Recording, facts: Facts, as_json: bool) -> None:
    info, console = _as_json(recording, facts), tables.output()
    if as_json:
        print(dumps(info))
        return
    rates = info["rates"]
    speeds = [f"{byte_size(rates.pop('console_bytes'))}/s of console"]
    speeds += [f"{rate:.1f} {name.replace('_', ' ')}/s" for name, rate in rates.items() if rate]
    gaps = [
        f"{gap.source} at {clock_time(gap.start)} for {gap.end - gap.start:.1f} s ({gap.cause})"
        for gap in facts.gaps
    ]
    states = {"cut off": recording.cut_off, "damaged": recording.damage}
    state = " and ".join(name for name, holds in states.items() if holds) or "whole"
    rows = [
        ("Recording", f"{recording.path}: format {recording.version}, {state}"),
        ("Started", info["start"]),
        ("Duration", clock_time(info["duration"])),
        *((source.capitalize(), name) for source, name in facts.devices),
        *(("Pictures", f"{width}x{height}") for width, height in facts.sizes),
        ("Counts", summary_text(facts.summary)),
        ("Rates", ", ".join(speeds)),
        *([("Passes", facts.pace.text())] if facts.pace.is_known else []),
        *(("Gap", gap) for gap in gaps or ["none"]),
    ]
    for name, text in rows:
        console.print(Text.assemble((f"{name:10}", "bold"), printable(text)))
    if facts.tensors:
        console.print("", tables.tensor_table(list(facts.tensors), console.width))
    for finding in facts.findings:
        console.print(tables.finding_text(finding))
