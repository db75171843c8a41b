"""What the dashboard shows, kept up to date from events and handed out as frozen snapshots."""

from collections import deque
from dataclasses import dataclass, field, replace

import numpy as np

from hostcam.events import (
    Controls,
    Described,
    Event,
    FamilyChoice,
    Finding,
    Layer,
    Layers,
    Log,
    Pass,
    Series,
    Skipped,
    Summary,
    Values,
)
from hostcam.packets import Link, Notice
from hostcam.render.scene import Scene
from hostcam.session.session import Session
from hostcam.tensors.spec import TensorSpec

_SCROLLBACK = 5000  # lines
_LINE_CHARACTERS = 1000  # wider than any window, and it bounds the scrollback's memory
_HISTORY_ROWS, _HISTORY_COLUMNS = 240, 64  # fill the sparklines of the largest window
_MOST_FINDINGS = 32  # more than a window shows
_RATE_WINDOW_S, _RATE_STEP_S = 2.0, 0.5  # steady enough to read, and quick to show a stall


@dataclass(frozen=True)
class Rates:
    console_bytes: float = 0.0
    value_lines: float = 0.0
    frames: float = 0.0
    passes: float = 0.0


@dataclass(frozen=True)
class Snapshot:
    links: dict[str, Link] = field(default_factory=dict)
    tensors: tuple[TensorSpec, ...] = ()
    family: FamilyChoice = field(default_factory=FamilyChoice)
    history: Values | None = None  # the latest value lines, oldest first
    series: dict[str, tuple[float, ...]] = field(default_factory=dict)
    layers: tuple[Layer, ...] = ()
    scene: Scene = field(default_factory=Scene)
    now: float = 0.0
    controls: Controls | None = None
    console: tuple[Log, ...] = ()
    lines_seen: int = 0  # including those that have left the scrollback
    unfinished_line: str = ""
    findings: tuple[Finding, ...] = ()
    summary: Summary = field(default_factory=Summary)
    rates: Rates = field(default_factory=Rates)


class State:
    """One thread updates it. Any other may read `snapshot`, which is only ever replaced."""

    def __init__(self, session: Session) -> None:
        self.snapshot = Snapshot()
        self._session = session
        self._console: deque[Log] = deque(maxlen=_SCROLLBACK)
        self._lines_seen = 0
        self._samples: deque[tuple[float, Summary]] = deque()

    def update(self, events: list[Event]) -> None:
        shown = self.snapshot
        scene, series = shown.scene, shown.series
        values: list[Values] = []
        for event in events:
            if isinstance(event, Values):
                values.append(event)
            elif isinstance(event, Log):
                self._print(event)
            elif isinstance(event, Series):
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
            rates=self._rates(summary) or shown.rates,
        )

    def _apply(self, shown: Snapshot, event: Event) -> Snapshot:
        match event:
            case Controls():
                return replace(shown, controls=event)
            case Layers(_, layers):
                return replace(shown, layers=layers)
            case Described(tensors=tensors, family=family):
                findings = tuple(old for old in shown.findings if old.code != "header_missed")
                return replace(shown, tensors=tensors, findings=findings, family=family)
            case Pass(family=family) if family != shown.family:
                return replace(
                    shown, family=family
                )  # the values have settled what shapes could not
            case Finding():
                return replace(shown, findings=(*shown.findings, event)[-_MOST_FINDINGS:])
            case Link(t, source, state, name, reason):
                self._print(Log(t, f"── {name}: {'connected' if state == 'up' else reason} ──"))
                shown = replace(shown, links=shown.links | {source: event})
                if source == "console" and state == "up":
                    return replace(
                        shown,
                        tensors=(),
                        history=None,
                        findings=(),
                        layers=(),
                        family=FamilyChoice(),
                    )
            case Notice(t, text, level):
                for line in text.splitlines():
                    self._print(Log(t, f"hostcam: {line}", level))
            case Skipped(t, text):
                self._print(Log(t, f"hostcam: {text}", "warning"))
        return shown

    def _print(self, line: Log) -> None:
        if len(line.text) > _LINE_CHARACTERS:
            line = replace(line, text=line.text[:_LINE_CHARACTERS])
        self._console.append(line)
        self._lines_seen += 1

    def _rates(self, summary: Summary) -> Rates | None:
        now, samples = self._session.now, self._samples
        if samples and now - samples[-1][0] < _RATE_STEP_S:
            return None
        samples.append((now, summary))
        while len(samples) > 2 and now - samples[1][0] >= _RATE_WINDOW_S:
            samples.popleft()
        then, before = samples[0]
        growth = (getattr(summary, name) - getattr(before, name) for name in vars(Rates()))
        return Rates(*(count / (now - then) for count in growth)) if now > then else None


def _with_points(series: dict[str, tuple[float, ...]], new: Series) -> dict[str, tuple[float, ...]]:
    grown = {name: (*series.get(name, ())[-_HISTORY_ROWS:], y) for name, y in new.series.items()}
    return dict(list((series | grown).items())[-_HISTORY_COLUMNS:])


def _extended(history: Values | None, runs: list[Values]) -> Values | None:
    """The last rows that have the description and the width of the newest."""
    if not runs:
        return history
    newest = runs[-1]
    width = min(newest.raw.shape[1], _HISTORY_COLUMNS)
    recent = [history, *runs[-_HISTORY_ROWS:]] if history else runs[-_HISTORY_ROWS:]
    blocks = [
        run.raw[-_HISTORY_ROWS:, :_HISTORY_COLUMNS] for run in recent if run.spec is newest.spec
    ]
    rows = np.concatenate([block for block in blocks if block.shape[1] == width])
    return Values(newest.t, rows[-_HISTORY_ROWS:], newest.spec)
