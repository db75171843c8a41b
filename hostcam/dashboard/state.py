"""What the dashboard shows, kept up to date from events and handed out as frozen snapshots."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hostcam import events
from hostcam.dashboard.rates import Rate
from hostcam.dashboard.scrollback import Scrollback
from hostcam.protocol.console.block import Kind
from hostcam.protocol.console.plain_lines import Lines
from hostcam.render.pace import Pace
from hostcam.render.scene import Scene
from hostcam.session.session import Session
from hostcam.tensors.spec import TensorSpec

_HISTORY_ROWS, _HISTORY_COLUMNS = 240, 64  # fill the sparklines of the largest window
_MOST_FINDINGS = 32  # more than a window shows
_PACE_PASSES = 16  # enough to even out a sketch that sends its input only now and then
Points = dict[str, tuple[float, ...]]  # the latest of each named series
_Numbers = events.Values | events.Series | Lines


@dataclass(frozen=True)
class Snapshot:
    links: dict[str, events.Link] = field(default_factory=dict)
    tensors: tuple[TensorSpec, ...] = ()
    family: events.FamilyChoice = field(default_factory=events.FamilyChoice)
    history: events.Values | None = None  # the latest value lines, oldest first
    series: Points = field(default_factory=dict)
    layers: tuple[events.Layer, ...] = ()
    scene: Scene = field(default_factory=Scene)
    now: float = 0.0
    controls: events.Controls | None = None
    console: Sequence[events.Log] = ()
    lines_seen: int = 0  # including those that have left the scrollback
    unfinished_line: str = ""
    findings: tuple[events.Finding, ...] = ()
    summary: events.Summary = field(default_factory=events.Summary)
    rates: dict[str, float | None] = field(default_factory=dict)  # by the summary's names
    pace: Pace = field(default_factory=Pace)


class State:
    """One thread updates it. Any other may read `snapshot`, which is only ever replaced."""

    def __init__(self, session: Session) -> None:
        self.snapshot = Snapshot()
        self._session = session
        self._console = Scrollback()
        self._has_named_the_link = False
        self._start_timing()

    def update(self, batch: list[events.Event | Lines]) -> None:
        shown = self.snapshot
        scene = shown.scene
        numbers: list[_Numbers] = []
        for event in batch:
            if isinstance(event, Lines):
                self._console.add(event)
                if count := event.count(Kind.VALUES):
                    self._rates["value_lines"].add(event.time_of_last(Kind.VALUES), count)
                numbers.append(event)
            elif isinstance(event, events.Values | events.Series):
                numbers.append(event)
            elif isinstance(event, events.Log):
                self._console.add(event)
            else:
                self._time(event, scene)
                shown, scene = self._apply(shown, event), scene.after(event)
        summary = self._session.summary
        new_bytes = summary.console_bytes - shown.summary.console_bytes
        self._rates["console_bytes"].add(summary.t, new_bytes)
        now = self._session.now if self._session.is_live else summary.t
        # While parsing is behind, what has not been seen yet is no silence.
        heard_until = summary.t if self._session.is_behind else now
        self.snapshot = replace(
            shown,
            scene=scene,
            series=_with_points(shown.series, numbers),
            now=now,
            history=_extended(shown.history, numbers),
            console=self._console.logs(),
            lines_seen=self._console.seen,
            unfinished_line=self._session.unfinished_line,
            summary=summary,
            rates={name: rate.per_second(heard_until) for name, rate in self._rates.items()},
            pace=self._pace,
        )

    def _apply(self, shown: Snapshot, event: events.Event) -> Snapshot:
        match event:
            case events.Controls():
                return replace(shown, controls=event)
            case events.Layers(_, layers):
                return replace(shown, layers=layers)
            case events.Described(tensors=tensors, family=family):
                findings = tuple(old for old in shown.findings if old.code != "header_missed")
                return replace(shown, tensors=tensors, findings=findings, family=family)
            case events.Pass(family=family) if family != shown.family:  # settled by its values
                return replace(shown, family=family)
            case events.Finding():
                return replace(shown, findings=(*shown.findings, event)[-_MOST_FINDINGS:])
            case events.Link(t, source, state, name, reason):
                what = "connected" if state == "up" else reason
                self._console.add(events.Log(t, f"── {name}: {what} ──"))
                shown = replace(shown, links=shown.links | {source: event})
                if source == "console" and state == "up":
                    shown = replace(shown, tensors=(), layers=(), family=events.FamilyChoice())
                    return replace(shown, history=None, findings=())
            case events.Notice(t, text, level):
                for line in text.splitlines():
                    self._console.add(events.Log(t, f"hostcam: {line}", level))
            case events.Skipped(t, text):
                self._console.add(events.Log(t, f"hostcam: {text}", "warning"))
        return shown

    def _time(self, event: events.Event, before: Scene) -> None:
        match event:
            case events.Frame(t):
                self._rates["frames"].add(t, 1)
            case events.Pass(t):
                self._rates["passes"].add(t, 1)
                if earlier := before.latest and before.latest.tensors:
                    self._paces.append(Pace.between(earlier, event))
                    self._pace = sum(self._paces, Pace())
                if self._pace.limit == "link" and not self._has_named_the_link:
                    self._console.add(events.Log(t, f"hostcam: {self._pace.text()}"))
                    self._has_named_the_link = True
            case events.Link(source="console", state="up"):
                self._start_timing()  # also after a seek
            case events.Link(source="video", state="up"):
                self._rates.pop("frames", None)

    def _start_timing(self) -> None:
        self._rates: dict[str, Rate] = defaultdict(Rate)
        self._paces: deque[Pace] = deque(maxlen=_PACE_PASSES)
        self._pace = Pace()


def _with_points(series: Points, batch: list[_Numbers]) -> Points:
    """A flood has far more points than can be shown, so only its last are read."""
    newest_first: list[events.Series] = []
    for item in reversed(batch):
        if isinstance(item, events.Series):
            newest_first.append(item)
        elif isinstance(item, Lines) and (room := _HISTORY_ROWS - len(newest_first)) > 0:
            newest_first += reversed(item.series(item.of_kind(Kind.SERIES)[-room:]))
    new: dict[str, list[float]] = defaultdict(list)
    for line in reversed(newest_first):
        for name, value in line.series.items():
            new[name].append(value)
    grown = {name: (*series.get(name, ()), *ys)[-_HISTORY_ROWS:] for name, ys in new.items()}
    return dict(list((series | grown).items())[-_HISTORY_COLUMNS:]) if grown else series


def _extended(history: events.Values | None, batch: list[_Numbers]) -> events.Values | None:
    """The last rows that have the description and the width of the newest."""
    runs: list[events.Values] = []  # newest first
    room = _HISTORY_ROWS
    for item in reversed(batch):
        if isinstance(item, events.Values):
            runs.append(item)
        elif isinstance(item, Lines) and room > 0:
            lines = item.of_kind(Kind.VALUES)[-room:]
            by_width = sorted(item.values(lines), key=lambda part: -part[0][-1])
            runs += (values for _, values in by_width)
            room -= len(lines)
    if not runs:
        return history
    newest = runs[0]
    width = min(newest.raw.shape[1], _HISTORY_COLUMNS)
    alike = (run.raw for run in (history, *runs[::-1]) if run and run.spec is newest.spec)
    blocks = [raw[-_HISTORY_ROWS:, :_HISTORY_COLUMNS] for raw in alike]
    rows = np.concatenate([block for block in blocks if block.shape[1] == width])
    return events.Values(newest.t, rows[-_HISTORY_ROWS:], newest.spec)
