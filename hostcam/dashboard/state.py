"""What the dashboard shows, kept up to date from events and handed out as frozen snapshots."""

from collections import deque
from dataclasses import dataclass, field, replace

import numpy as np

from hostcam import events
from hostcam.render.scene import Scene
from hostcam.session.session import Session
from hostcam.tensors.spec import TensorSpec

_SCROLLBACK = 5000  # lines
_LINE_CHARACTERS = 1000  # wider than any window, and it bounds the scrollback's memory
_HISTORY_ROWS, _HISTORY_COLUMNS = 240, 64  # fill the sparklines of the largest window
_MOST_FINDINGS = 32  # more than a window shows
_RATE_WINDOW_S, _RATE_STEP_S = 2.0, 0.5  # steady enough to read, and quick to show a stall
Points = dict[str, tuple[float, ...]]  # the latest of each named series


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
    console: tuple[events.Log, ...] = ()
    lines_seen: int = 0  # including those that have left the scrollback
    unfinished_line: str = ""
    findings: tuple[events.Finding, ...] = ()
    summary: events.Summary = field(default_factory=events.Summary)
    rates: dict[str, float] = field(default_factory=lambda: events.Summary().rates(0))


class State:
    """One thread updates it. Any other may read `snapshot`, which is only ever replaced."""

    def __init__(self, session: Session) -> None:
        self.snapshot = Snapshot()
        self._session = session
        self._console: deque[events.Log] = deque(maxlen=_SCROLLBACK)
        self._lines_seen = 0
        self._samples: deque[tuple[float, events.Summary]] = deque()

    def update(self, batch: list[events.Event]) -> None:
        shown = self.snapshot
        scene, series = shown.scene, shown.series
        values: list[events.Values] = []
        for event in batch:
            if isinstance(event, events.Values):
                values.append(event)
            elif isinstance(event, events.Log):
                self._print(event)
            elif isinstance(event, events.Series):
                series = _with_points(series, event)
            else:
                shown, scene = self._apply(shown, event), scene.after(event)
        if self._lines_seen != shown.lines_seen:
            shown = replace(shown, console=tuple(self._console), lines_seen=self._lines_seen)
        summary = self._session.summary
        self.snapshot = replace(
            shown,
            scene=scene,
            series=series,
            now=self._session.now if self._session.is_live else summary.t,
            history=_extended(shown.history, values),
            unfinished_line=self._session.unfinished_line,
            summary=summary,
            rates=self._rates(summary),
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
                self._print(events.Log(t, f"── {name}: {what} ──"))
                shown = replace(shown, links=shown.links | {source: event})
                if source == "console" and state == "up":
                    shown = replace(shown, tensors=(), layers=(), family=events.FamilyChoice())
                    return replace(shown, history=None, findings=())
            case events.Notice(t, text, level):
                for line in text.splitlines():
                    self._print(events.Log(t, f"hostcam: {line}", level))
            case events.Skipped(t, text):
                self._print(events.Log(t, f"hostcam: {text}", "warning"))
        return shown

    def _print(self, line: events.Log) -> None:
        if len(line.text) > _LINE_CHARACTERS:
            line = replace(line, text=line.text[:_LINE_CHARACTERS])
        self._console.append(line)
        self._lines_seen += 1

    def _rates(self, summary: events.Summary) -> dict[str, float]:
        now, samples = self._session.now, self._samples
        if samples and now - samples[-1][0] < _RATE_STEP_S:
            return self.snapshot.rates
        samples.append((now, summary))
        while len(samples) > 2 and now - samples[1][0] >= _RATE_WINDOW_S:
            samples.popleft()
        then, before = samples[0]
        return summary.since(before).rates(now - then)


def _with_points(series: Points, new: events.Series) -> Points:
    grown = {name: (*series.get(name, ())[-_HISTORY_ROWS:], y) for name, y in new.series.items()}
    return dict(list((series | grown).items())[-_HISTORY_COLUMNS:])


def _extended(history: events.Values | None, runs: list[events.Values]) -> events.Values | None:
    """The last rows that have the description and the width of the newest."""
    if not runs:
        return history
    newest = runs[-1]
    width = min(newest.raw.shape[1], _HISTORY_COLUMNS)
    recent = [history, *runs[-_HISTORY_ROWS:]] if history else runs[-_HISTORY_ROWS:]
    alike = (run.raw for run in recent if run.spec is newest.spec)
    blocks = [raw[-_HISTORY_ROWS:, :_HISTORY_COLUMNS] for raw in alike]
    rows = np.concatenate([block for block in blocks if block.shape[1] == width])
    return events.Values(newest.t, rows[-_HISTORY_ROWS:], newest.spec)
