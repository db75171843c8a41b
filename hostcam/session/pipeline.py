"""Packets into events: the parsers, then the analysis. The same packets give the same events."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from hostcam.decoding.options import DecodeOptions
from hostcam.decoding.results import Decoding
from hostcam.events import (
    DamagedPass,
    Described,
    Event,
    Finding,
    Frame,
    Pass,
    Skipped,
    Summary,
    Values,
)
from hostcam.findings.console import ConsoleFindings
from hostcam.findings.passes import PassFindings
from hostcam.packets import Checkpoint, Console, Jump, Link, Loss, Notice, Packet, Video
from hostcam.protocol.console.description import Description, Hints
from hostcam.protocol.console.parser import ConsoleParser
from hostcam.protocol.neuro_n6 import records
from hostcam.protocol.video import VideoParser
from hostcam.recording.checkpoints import known_tensors
from hostcam.tensors.spec import TensorSpec

# Sees every parsed event, and gives the events that follow from it.
Analyser = Callable[[Event], Iterable[Event]]

_COUNTERS = {Frame: "frames", Pass: "passes", DamagedPass: "damaged_passes", Skipped: "skipped"}


class Pipeline:
    def __init__(self, hints: Hints, options: DecodeOptions) -> None:
        self._hints = hints
        self.options = options
        self.video_link: Link | None = None
        self.findings: dict[str, Finding] = {}  # the first of each code
        self._analysers = _new_analysers(options)
        self._counts = Counter[str]()
        self._t = 0.0
        self.report_from: float | None = None  # what comes before is parsed only to be in step
        self._run_up: Summary | None = None
        self._description = Description(hints)
        self._console = ConsoleParser(self._description)
        self._video = VideoParser(options.name)

    @property
    def tensors(self) -> tuple[TensorSpec, ...]:
        return self._description.tensors

    @property
    def unfinished_line(self) -> str:
        return self._console.unfinished

    @property
    def summary(self) -> Summary:
        counts = Counter(
            damaged_lines=self._console.damaged_lines, bad_frames=self._video.bad_frames
        )
        counts.update(dict(self._counts))  # a copy, since other threads ask too
        by_name = Counter[str]()
        for kind, count in dict(self._video.record_counts).items():
            by_name[records.name(kind)] += count
        total = Summary(self._t, **counts, records=dict(by_name))
        run_up = self._run_up if self.report_from is None else total
        return total.since(run_up) if run_up else total

    def feed(self, packet: Packet) -> list[Event]:
        self._t = max(self._t, packet.t)
        events: list[Event] = []
        if self.report_from is not None and packet.t >= self.report_from:
            # Each finding is raised once, so new analysers say again what still holds.
            start, self.report_from = self.report_from, None
            self._analysers = _new_analysers(self.options)
            events += self.analyse(Described(start, spec, self.tensors) for spec in self.tensors)
            self._run_up = self.summary
        events += self.analyse(self._parse(packet))
        return events if self.report_from is None else []

    def finish(self) -> list[Event]:
        # The analysers see the summary, as their cue to say what they were holding back.
        events = self.analyse([*self._console.close(self._t, cut_off=False), Summary(self._t)])
        return [event for event in events if not isinstance(event, Summary)]

    def _parse(self, packet: Packet) -> Iterator[Event]:
        match packet:
            case Console(t, data, starts_line):
                self._counts["console_bytes"] += len(data)
                yield from self._console.feed(t, data, starts_line)
            case Video():
                yield from self._video.feed(packet)
            case Link(t, "console", state):
                # The board may have been reflashed, so nothing that it said before still holds.
                yield from self._restart_console(t, Description(self._hints))
                yield packet
                if state == "up":
                    yield from self._description.assume(t, self._hints.tensors)
            case Link():
                self.video_link = packet
                self._video.reconnect()
                yield packet
            case Notice():
                yield packet
            case Jump(t):
                self._t = t
                self._console = ConsoleParser(self._description)
                yield from self._start_anew(t)
            case Checkpoint(t) if (tensors := known_tensors(packet)) != self.tensors:
                if self._description.is_boards_own:
                    yield from self._start_anew(t)
                for spec in tensors:
                    yield from self._description.learn(t, spec)
            case Loss(t, what, count):
                self._counts["bad_frames" if what == "bad_frames" else "dropped"] += count
                if what == "console":  # the lines on either side of the gap must not be joined
                    yield from self._restart_console(t, self._description)

    def _start_anew(self, t: float) -> Iterator[Event]:
        """To all that follows, another place in a recording is a new connection."""
        self._description.forget()
        yield Link(t, "console", "up", "recording")
        yield from self._description.assume(t, self._hints.tensors)

    def _restart_console(self, t: float, description: Description) -> Iterator[Event]:
        yield from self._console.close(t, cut_off=True)
        self._counts["damaged_lines"] += self._console.damaged_lines
        self._description = description
        self._console = ConsoleParser(description)

    def analyse(self, parsed: Iterable[Event]) -> list[Event]:
        events: list[Event] = []
        for event in parsed:
            derived = [one for analyser in self._analysers for one in analyser(event)]
            for finding in derived:
                if isinstance(finding, Finding) and self.report_from is None:
                    self.findings.setdefault(finding.code, finding)
            if isinstance(event, Values):
                # Where a run of lines ends depends on the reads, so its findings go before it.
                events += [*derived, event]
                self._counts["value_lines"] += len(event.raw)
            else:
                events += [event, *derived]
                if counter := _COUNTERS.get(type(event)):
                    self._counts[counter] += 1
        return events


def _new_analysers(options: DecodeOptions) -> list[Analyser]:
    return [ConsoleFindings().check, PassFindings(options).check, Decoding(options).check]
