"""Packets into events."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from hostcam.decoding.options import DecodeOptions
from hostcam.decoding.results import Decoding
from hostcam.events import COUNTERS, Described, Event, Finding, Pass, Summary, Values
from hostcam.findings.descriptions import DescriptionFindings
from hostcam.findings.inputs import InputFindings
from hostcam.findings.neuro_n6 import FirmwareFindings
from hostcam.findings.passes import PassFindings
from hostcam.packets import Checkpoint, Console, Jump, Link, Loss, Notice, Packet, Parsed, Video
from hostcam.protocol.console.description import Description, Hints
from hostcam.protocol.console.parser import ConsoleParser
from hostcam.protocol.video import VideoParser
from hostcam.recording.checkpoints import checkpoint, known_tensors
from hostcam.tensors.spec import TensorSpec


class Pipeline:
    """Parses each packet, then adds the findings and results that follow from its events.

    It does no I/O and reads no clock, so the same packets always give the same events.
    """

    def __init__(self, hints: Hints, options: DecodeOptions, since: float | None = None) -> None:
        """Packets before `since` give no events. They are parsed only to be in step by then."""
        self.findings: dict[str, Finding] = {}  # the first of each code
        self.has_lost_console = False
        self._hints = hints
        self._options = options
        self._since = since
        self._run_up = Summary()  # what was counted before `since`
        self._counts = Counter[str]()
        self._t = 0.0
        self._description = Description(hints)
        self._console = ConsoleParser(self._description)
        self._video = VideoParser(options.name)
        self._links: dict[str, Link] = {}  # the latest of each source
        self._may_have_new_model = False  # its description may be among lost bytes
        self._start_analysis()

    @property
    def tensors(self) -> tuple[TensorSpec, ...]:
        return self._description.tensors

    @property
    def unfinished_line(self) -> str:
        return self._console.unfinished

    @property
    def summary(self) -> Summary:
        counts = Counter(dict(self._counts))  # a copy, since other threads ask too
        counts.update(damaged_lines=self._console.damaged_lines, bad_frames=self._video.bad_frames)
        total = Summary(self._t, **counts, records=self._video.records.counts)
        return total.since(self._run_up if self._since is None else total)

    def opening_packets(self) -> list[Packet]:
        """What a recording that starts now has to be told of the time before."""
        packets: list[Packet] = []
        if self.tensors:
            packets.append(checkpoint(self._t, self.tensors))
        if "video" in self._links:
            packets.append(replace(self._links["video"], t=self._t))
        if self._counts["console_bytes"] and not self.unfinished_line:
            packets.append(Console(self._t, b"", starts_line=True))
        return packets

    def feed(self, packet: Packet) -> list[Event]:
        self._t = max(self._t, packet.t)
        events: list[Event] = []
        if self._since is not None and packet.t >= self._since:
            start, self._since = self._since, None
            self._run_up = self.summary
            self._start_analysis()  # a finding is raised once, so those that still hold come again
            events += self.analyse(Described(start, spec, self.tensors) for spec in self.tensors)
        events += self.analyse(self._parse(packet))
        return events if self._since is None else []

    def finish(self) -> list[Event]:
        # A summary is the cue for findings that were being held back.
        events = self.analyse([*self._console.close(self._t, cut_off=False), Summary(self._t)])
        return [event for event in events if not isinstance(event, Summary)]

    def analyse(self, parsed: Iterable[Event]) -> list[Event]:
        events: list[Event] = []
        for plain_event in parsed:
            event = self._decoding.with_family(plain_event)
            findings = [finding for check in self._checks for finding in check(event)]
            for finding in findings if self._since is None else ():
                self.findings.setdefault(finding.code, finding)
            if isinstance(event, Values):
                # Where a run of lines ends depends on the reads, so its findings go before it.
                events += [*findings, event]
                self._counts["value_lines"] += len(event.raw)
                continue
            events += [event, *findings]
            if isinstance(event, Pass):
                events += self._decoding.results(event)
            if counter := COUNTERS.get(type(event)):
                self._counts[counter] += 1
        return events

    def _start_analysis(self) -> None:
        self._decoding = Decoding(self._options)
        self._checks = [
            DescriptionFindings().check,
            FirmwareFindings().check,
            InputFindings().check,
            PassFindings(self._decoding).check,
        ]

    def _parse(self, packet: Packet) -> Iterator[Event]:
        if isinstance(packet, Link):
            self._links[packet.source] = packet
        match packet:
            case Console(t, data, starts_line):
                if self._may_have_new_model and self._description.is_boards_own:
                    name = self._links["console"].name if "console" in self._links else "console"
                    yield from self._forget_model(Link(t, "console", "up", name))
                self._may_have_new_model = False
                self._counts["console_bytes"] += len(data)
                yield from self._console.feed(t, data, starts_line)
            case Video():
                yield from self._video.feed(packet)
            case Parsed():
                yield packet.event
            case Link(t, "console"):
                yield from self._restart_console(t)
                yield from self._forget_model(packet)  # the board may have been reflashed
            case Link():
                self._video.records.reconnect()
                yield packet
            case Notice():
                yield packet
            case Jump(t):
                self._t = t
                self._console = ConsoleParser(self._description)
                yield from self._forget_model(Link(t, "console", "up", "recording"))
            case Checkpoint(t):
                self._may_have_new_model, tensors = False, known_tensors(packet)
                if self._description.is_boards_own and tensors != self.tensors:
                    yield from self._forget_model(Link(t, "console", "up", "recording"))
                for spec in tensors:
                    yield from self._description.learn(t, spec)
            case Loss(t, what, count):
                self._counts["bad_frames" if what == "bad_frames" else "dropped"] += count
                if what == "console":  # the lines on either side of the gap must not be joined
                    yield from self._restart_console(t)
                    self._may_have_new_model = True
                    self.has_lost_console |= self._since is None

    def _forget_model(self, link: Link) -> Iterator[Event]:
        """A link event is how all that takes events learns that the tensors no longer hold."""
        self._description.forget()
        yield link
        if link.state == "up":
            yield from self._description.assume(link.t, self._hints.tensors)

    def _restart_console(self, t: float) -> Iterator[Event]:
        yield from self._console.close(t, cut_off=True)
        self._counts["damaged_lines"] += self._console.damaged_lines
        self._console = ConsoleParser(self._description)
