"""Packets into events."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from hostcam.decoding.options import DecodeOptions
from hostcam.decoding.results import Decoding
from hostcam.events import COUNTERS, Described, Event, Finding, Pass, Summary
from hostcam.findings.descriptions import DescriptionFindings
from hostcam.findings.inputs import InputFindings
from hostcam.findings.neuro_n6 import FirmwareFindings
from hostcam.findings.passes import PassFindings
from hostcam.packets import Checkpoint, Console, Jump, Link, Loss, Notice, Packet, Parsed, Video
from hostcam.protocol.console.block import Kind
from hostcam.protocol.console.description import Description, Hints
from hostcam.protocol.console.parser import ConsoleParser
from hostcam.protocol.console.plain_lines import Lines
from hostcam.protocol.video import VideoParser
from hostcam.recording.checkpoints import checkpoint, known_tensors
from hostcam.session.groups import groups, interleaved
from hostcam.tensors.spec import TensorSpec


class Pipeline:
    """Parses each packet, then adds the findings and results that follow from its events.

    It does no I/O and reads no clock, so the same packets always give the same events.
    """

    def __init__(self, hints: Hints, options: DecodeOptions, since: float | None = None) -> None:
        """Packets before `since` give no events. They are parsed only to be in step by then."""
        self.findings: dict[str, Finding] = {}  # the first of each code
        self.has_lost_console = False
        # What was described at each change, and at short intervals, during the latest `feed`.
        self.tensors_by_time: list[tuple[float, tuple[TensorSpec, ...]]] = []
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

    def feed(self, packets: Iterable[Packet]) -> list[Event | Lines]:
        events: list[Event | Lines] = []
        self.tensors_by_time = []
        for group in groups(packets, self._since):
            events += self._feed_group(group)
            changes, self._description.changes = self._description.changes, {}
            self.tensors_by_time += [*changes.items(), (group[-1].t, self.tensors)]
        return events

    def finish(self) -> list[Event | Lines]:
        # A summary is the cue for findings that were being held back.
        events = self.analyse([*self._console.close(self._t, cut_off=False), Summary(self._t)])
        return [event for event in events if not isinstance(event, Summary)]

    def analyse(self, parsed: Iterable[Event | Lines]) -> list[Event | Lines]:
        events: list[Event | Lines] = []
        for item in parsed:
            if isinstance(item, Lines):
                events += [item.earlier] if item.earlier else []
                events += self._analyse_lines(item)
                continue
            event = self._decoding.with_family(item)
            events += [event, *self._check(event)]
            if isinstance(event, Pass):
                events += self._decoding.results(event)
            if counter := COUNTERS.get(type(event)):
                self._counts[counter] += 1
        return events

    def _feed_group(self, group: list[Packet]) -> list[Event | Lines]:
        self._t = max(self._t, group[-1].t)
        events: list[Event | Lines] = []
        if self._since is not None and group[0].t >= self._since:
            start, self._since = self._since, None
            self._run_up = self.summary
            self._start_analysis()  # a finding is raised once, so those that still hold come again
            events += self.analyse(Described(start, spec, self.tensors) for spec in self.tensors)
        events += self.analyse(self._parse_group(group))
        return events if self._since is None else []

    def _analyse_lines(self, lines: Lines) -> list[Event | Lines]:
        """Where lines are cut depends on the reads, so a finding goes before the line it is on."""
        self._counts["value_lines"] += lines.count(Kind.VALUES)
        due_at = self._description_findings.due_at
        if due_at is not None and lines.last_t > due_at:
            return [item for event in lines.events() for item in (*self._check(event), event)]
        if lines.block.kind_bytes[lines.first] == Kind.VALUES:
            return [*self._check(lines.event_at(lines.first)), lines]
        return [lines]

    def _check(self, event: Event) -> list[Finding]:
        findings = [finding for check in self._checks for finding in check(event)]
        for finding in findings if self._since is None else ():
            self.findings.setdefault(finding.code, finding)
        return findings

    def _start_analysis(self) -> None:
        self._decoding = Decoding(self._options)
        self._description_findings = DescriptionFindings()
        self._checks = [
            self._description_findings.check,
            FirmwareFindings().check,
            InputFindings().check,
            PassFindings(self._decoding).check,
        ]

    def _parse_group(self, group: list[Packet]) -> Iterator[Event | Lines]:
        if not isinstance(group[0], Console | Video):
            yield from self._parse(group[0])
            return
        console = [packet for packet in group if isinstance(packet, Console)]
        pictures = [packet for packet in group if isinstance(packet, Video)]
        for item in interleaved(self._parse_console(console) if console else (), pictures):
            if isinstance(item, Video):
                yield from self._video.feed(item)
            else:
                yield item

    def _parse_console(self, packets: list[Console]) -> Iterator[Event | Lines]:
        if self._may_have_new_model and self._description.is_boards_own:
            name = self._links["console"].name if "console" in self._links else "console"
            yield from self._forget_model(Link(packets[0].t, "console", "up", name))
        self._may_have_new_model = False
        self._counts["console_bytes"] += sum(len(packet.data) for packet in packets)
        yield from self._console.feed(packets)

    def _parse(self, packet: Packet) -> Iterator[Event | Lines]:
        if isinstance(packet, Link):
            self._links[packet.source] = packet
        match packet:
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
        self._description.forget(link.t)
        yield link
        if link.state == "up":
            yield from self._description.assume(link.t, self._hints.tensors)

    def _restart_console(self, t: float) -> Iterator[Event | Lines]:
        yield from self._console.close(t, cut_off=True)
        self._counts["damaged_lines"] += self._console.damaged_lines
        self._console = ConsoleParser(self._description)
