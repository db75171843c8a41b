"""An open SOURCE, as its user sees it."""

import dataclasses
import math
import os
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from hostcam.errors import HostcamError, LimitError, naming_wrong_arguments
from hostcam.events import Event, Finding, Skipped, Summary
from hostcam.packets import End, Notice, Packet
from hostcam.protocol.console.plain_lines import Lines
from hostcam.recording.checkpoints import CheckpointTimer
from hostcam.session import stored_options
from hostcam.session.capture import THREAD_NAME, Capture
from hostcam.session.kinds import Kind
from hostcam.session.pipeline import Pipeline
from hostcam.session.queue import BATCH_BYTES
from hostcam.session.settings import Settings
from hostcam.sources.base import Device, Source
from hostcam.sources.serial_port import SerialPort

if TYPE_CHECKING:
    from hostcam.session.recorder import Recorder

# Parsers that keep up have finished 0.2 s after the readers. Longer would be felt after a key.
_QUITTING_S = 1.0
_WAIT_S = 0.25  # for packets, if nothing else has to be looked at meanwhile
_CONDITION_S = 0.05  # how late `events` may notice that its condition holds

_E = TypeVar("_E", bound=Event)
_S = TypeVar("_S", bound=Source)


class Session:
    """The events of a board or a file. `hostcam.open` makes one.

    Threads read the sources into a queue, and record them, whether or not anybody takes events.
    Parsing happens on the thread that takes them: by iterating, `wait_for`, `events` or `poll`.
    """

    def __init__(self, kind: Kind, capture: Capture, settings: Settings) -> None:
        self.kind = kind
        self.name = capture.sources[0].name
        self.settings = settings
        self.recorder: Recorder | None = None  # while it is recording
        self.finished = False  # the last event has been given
        self._capture = capture
        self._since = settings.options.since or 0.0
        self._pipeline = Pipeline(settings.hints, settings.decoding, settings.options.since)
        self._recorders: list[Recorder] = []
        self._waiting: deque[Event | Lines] = deque()
        self._checkpoints = CheckpointTimer()
        self._quit_at = math.inf
        self._unread_packets = 0  # left in the queue by `quit`
        self._lock = threading.Lock()  # a recording starts between two batches, never inside one
        # A script may drop its session, or exit, without closing it.
        self._finalizer = weakref.finalize(self, _abandon, capture, self._recorders, os.getpid())

    def __iter__(self) -> Iterator[Event]:
        """Every event, until the source ends. A live one never does."""
        return self.events(until=lambda: False)

    def events(self, until: Callable[[], bool]) -> Iterator[Event]:
        """The events until the source ends or, with none waiting, the condition holds."""
        for item in self.in_bulk(until):
            if isinstance(item, Lines):
                self._waiting.extendleft(reversed(item.events()))
            else:
                yield item

    def in_bulk(self, until: Callable[[], bool] = lambda: False) -> Iterator[Event | Lines]:
        """As `events`, but ordinary lines of the console stay together, which is much faster."""
        while self._waiting or not (self.finished or until()):
            if self._waiting:
                yield self._waiting.popleft()
            else:
                self._waiting += self.poll(_CONDITION_S)

    def wait_for(self, kind: type[_E], timeout: float = 10) -> _E:
        """The next event of a kind. Those before it are passed over."""
        with naming_wrong_arguments("wait_for"):
            deadline = self.now + timeout
            for event in self.events(until=lambda: self.now > deadline):
                if isinstance(event, kind):
                    return event
        when = "before the end" if self.finished else f"within {timeout:g} s"
        raise HostcamError(f"No {getattr(kind, '__name__', kind)} event came {when}.")

    def poll(
        self,
        timeout: float = _WAIT_S,
        linger: float = 0,
        pictures_now: bool = False,
        most_bytes: int = BATCH_BYTES,
    ) -> list[Event | Lines]:
        """The events of the next batch of packets, in bulk, or none after the timeout.

        A consumer in no hurry saves CPU by letting packets gather for `linger` seconds. With
        `pictures_now`, a picture ends that wait. The last event of all is a Summary.
        """
        self._capture.queue.await_packets(timeout, linger, pictures_now)
        with self._lock:
            events: list[Event | Lines] = []
            if time.monotonic() > self._quit_at:
                events += self._give_up_backlog()
            packets = self._capture.take(most_bytes)
            events += self._parse(packets or [])
            if packets is None and not self.finished:
                self.finished = True
                events += [*self._pipeline.finish(), self.summary]
            if self.recorder and self.recorder.error:
                events.insert(0, Notice(self.summary.t, str(self.recorder.error), "error"))
                self.recorder = None
        # A saved log can be put right. A live stream, or a recording of one, skips the item.
        is_saved_log = self.kind == Kind.LOG and not self._capture.sources[0].is_live
        for event in events if is_saved_log else ():
            if isinstance(event, Skipped):
                raise LimitError(f"{self.name} is refused. {event.text}", "Is it a console log?")
        return events

    def packets(self) -> Iterator[Packet]:
        """What arrives, unparsed. Take these or the events, not both."""
        while (packets := self._capture.take(BATCH_BYTES)) is not None:
            yield from (packet for packet in packets if packet.t >= self._since)
            self._capture.queue.await_packets(_WAIT_S)

    @property
    def now(self) -> float:
        """Seconds since the session was opened."""
        return self._capture.clock.now()

    @property
    def summary(self) -> Summary:
        summary = self._pipeline.summary
        unrecorded = max((recorder.dropped for recorder in self._recorders), default=0)
        unparsed = summary.dropped + self._unread_packets
        return dataclasses.replace(summary, dropped=max(unparsed, unrecorded))

    @property
    def findings(self) -> Iterable[Finding]:
        """The first finding of each code. The view stays up to date."""
        return self._pipeline.findings.values()

    @property
    def flaws(self) -> list[str]:
        """What was wrong with a file that was read, such as being cut off."""
        return [flaw for source in self._capture.sources for flaw in source.flaws]

    @property
    def unfinished_line(self) -> str:
        return self._pipeline.unfinished_line

    @property
    def is_live(self) -> bool:
        """Whether the data comes as it happens, rather than from a file."""
        return self._capture.is_live

    @property
    def is_behind(self) -> bool:
        """Whether packets are waiting to be parsed."""
        return not self._capture.queue.is_empty()

    @property
    def progress(self) -> float:
        """The share of a file that has been read."""
        return self._capture.sources[0].progress

    @property
    def has_missed_lines(self) -> bool:
        """Whether some of the console was dropped, lost to damage, or left unparsed."""
        return self._pipeline.has_lost_console or self._unread_packets > 0

    def source(self, kind: type[_S]) -> _S:
        """The source of the console, or the file, which is known to be of this kind."""
        source = self._capture.sources[0]
        assert isinstance(source, kind)
        return source

    def send(self, line: str) -> None:
        """Sends one line to the sketch, in one write."""
        port = self._capture.sources[0]
        if not isinstance(port, SerialPort):
            raise HostcamError("There is no serial port to send to.")
        with naming_wrong_arguments("send"):
            port.send((line + "\n").encode(errors="replace"))

    @property
    def video_link(self) -> Device | None:
        """The device that gives the pictures, while it is connected."""
        video = self._capture.sources[-1]
        if isinstance(video, Device) and video.kind == "video" and video.is_open:
            return video
        return None

    def release(self, released: bool) -> None:
        """Lets go of the port and the video, as an upload needs, or takes them back."""
        for source in self._capture.sources:
            if isinstance(source, Device):
                source.released = released

    def start_recording(self, path: Path) -> None:
        from hostcam.session.recorder import Recorder  # mcap and protobuf take 0.1 s to import

        options = stored_options.to_json(self.settings)
        with self._lock:
            queue = self._capture.tap(self._pipeline.opening_packets())
            self.recorder = Recorder(path, self._capture.clock.start_ns, options, queue)
            self._recorders.append(self.recorder)

    def stop_recording(self) -> None:
        recorder, self.recorder = self.recorder, None
        if recorder and (error := recorder.close(End(self.now) if self.is_live else None)):
            raise error

    @property
    def recording_error(self) -> HostcamError | None:
        return next((recorder.error for recorder in self._recorders if recorder.error), None)

    @property
    def is_stopping(self) -> bool:
        return self._capture.stopping.is_set()

    def stop(self) -> None:
        """Stops the sources. The events of all that has arrived still come. Any thread may call."""
        self._capture.stop()

    def stop_at(self, t: float) -> None:
        timer = threading.Timer(t - self.now, self._capture.stop)
        timer.daemon = True
        timer.start()

    def quit(self) -> None:
        """As `stop`, but a long backlog is only recorded, and not parsed."""
        self.stop()
        self._quit_at = min(self._quit_at, time.monotonic() + _QUITTING_S)

    def close(self) -> None:
        """Lets go of the board and finishes the recording. Raises if that has failed."""
        self._finalizer.detach()
        _close(self._capture, self._recorders)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            self.close()
        except HostcamError:
            if failure is None:  # else the earlier failure is the one to report
                raise

    def _parse(self, packets: list[Packet]) -> list[Event | Lines]:
        events = self._pipeline.feed(packets)
        for t, tensors in self._pipeline.tensors_by_time:
            if self.recorder and (due := self._checkpoints.after(t, tensors)):
                self.recorder.note(due)
        return events

    def _give_up_backlog(self) -> Iterator[Notice]:
        self._capture.close()
        if count := self._capture.queue.discard():
            self._unread_packets += count
            text = "hostcam was stopped before it had parsed all that arrived."
            if self.recorder and not self.recorder.dropped:
                text += " The recording has all of it."
            yield Notice(self.summary.t, text)


def _close(capture: Capture, recorders: list["Recorder"]) -> None:
    capture.close()
    errors = [error for recorder in recorders if (error := recorder.close(None))]
    if errors:
        raise errors[0]


def _abandon(capture: Capture, recorders: list["Recorder"], process: int) -> None:
    if os.getpid() != process:
        return  # a forked child has none of the threads, and must leave the parent's file alone
    # The garbage collector can call this on one of the session's own threads, which must not wait.
    if threading.current_thread().name == THREAD_NAME:
        capture.stop()
    else:
        _close(capture, recorders)
