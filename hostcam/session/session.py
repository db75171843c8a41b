"""A running session: the sources, the pipeline and, if asked, a recording."""

import dataclasses
import math
import threading
import time
import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from hostcam.errors import HostcamError, LimitError
from hostcam.events import Event, Finding, Skipped, Summary
from hostcam.packets import Console, End, Notice, Packet
from hostcam.recording.checkpoints import CheckpointTimer, checkpoint
from hostcam.session.capture import Capture
from hostcam.session.pipeline import Pipeline
from hostcam.session.queue import BATCH_BYTES
from hostcam.sources.base import Device, Source
from hostcam.sources.serial_port import SerialPort

if TYPE_CHECKING:
    from hostcam.session.recorder import Recorder
    from hostcam.sources.neuro_n6.stream import BoardStream

# Parsers that keep up have finished 0.2 s after the readers. Longer would be felt after a key.
_QUITTING_S = 1.0

_E = TypeVar("_E", bound=Event)
_S = TypeVar("_S", bound=Source)


class Session:
    def __init__(self, capture: Capture, pipeline: Pipeline) -> None:
        self.capture = capture
        self.pipeline = pipeline
        self.recorder: Recorder | None = None
        self.finished = False
        self._recorders: list[Recorder] = []
        self._unread: deque[Event] = deque()
        self.unread_packets = 0  # left in the queue by `quit`
        self._checkpoints = CheckpointTimer()
        self._quit_at = math.inf
        # A script may drop its session, or exit, without closing it.
        self._finalizer = weakref.finalize(self, _close_abandoned, capture, self._recorders)
        self._lock = threading.Lock()  # a recording starts between two batches, never inside one

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            self.close()
        except HostcamError:
            if kind is None:  # else the earlier failure is the one to report
                raise

    def __iter__(self) -> Iterator[Event]:
        """Every event, until the source ends. A live one never does."""
        while self._unread or not self.finished:
            if self._unread:
                yield self._unread.popleft()
            else:
                self._unread += self.poll()

    def wait_for(self, kind: type[_E], timeout: float = 10) -> _E:
        """The next event of a kind. Those before it are passed over."""
        deadline = time.monotonic() + timeout
        while self._unread or not (self.finished or time.monotonic() > deadline):
            if not self._unread:
                self._unread += self.poll(min(timeout, 0.1))
            elif isinstance(event := self._unread.popleft(), kind):
                return event
        when = "before the end" if self.finished else f"within {timeout:g} s"
        raise HostcamError(f"No {kind.__name__} event came {when}.")

    def poll(
        self,
        timeout: float = 0.25,
        linger: float = 0,
        pictures_now: bool = False,
        most_bytes: int = BATCH_BYTES,
    ) -> list[Event]:
        """The next events, or none after the timeout. The last of all is a Summary.

        A consumer in no hurry saves CPU by letting packets gather for `linger` seconds.
        """
        self.capture.queue.await_packets(timeout, linger, pictures_now)
        with self._lock:
            events: list[Event] = []
            if time.monotonic() > self._quit_at:
                events += self._give_up_backlog()
            packets = self.capture.queue.take(most_bytes)
            for packet in packets or ():
                events += self.pipeline.feed(packet)
                if self.recorder and (
                    note := self._checkpoints.after(packet.t, self.pipeline.tensors)
                ):
                    self.recorder.note(note)
            if packets is None and not self.finished:
                events += self._finish()
            if self.recorder and self.recorder.error:
                events.insert(0, Notice(self.pipeline.summary.t, str(self.recorder.error), "error"))
                self.recorder = None
        return refusing_oversize(self.capture.sources[0], events)

    @property
    def summary(self) -> Summary:
        summary = self.pipeline.summary
        unrecorded = max((recorder.dropped for recorder in self._recorders), default=0)
        unparsed = summary.dropped + self.unread_packets
        return dataclasses.replace(summary, dropped=max(unparsed, unrecorded))

    @property
    def findings(self) -> Iterable[Finding]:
        """The first finding of each code. The view stays up to date."""
        return self.pipeline.findings.values()

    @property
    def recording_error(self) -> HostcamError | None:
        return next((recorder.error for recorder in self._recorders if recorder.error), None)

    @property
    def flaws(self) -> list[str]:
        """What was wrong with a file that was read, such as being cut off."""
        return [flaw for source in self.capture.sources for flaw in source.flaws]

    @property
    def is_live(self) -> bool:
        """Whether the data comes as it happens, rather than from a file."""
        return any(source.is_live for source in self.capture.sources)

    @property
    def stream(self) -> "BoardStream | None":
        """The video link, while it is up and takes commands."""
        devices = (one for one in self.capture.sources if isinstance(one, Device) and one.is_open)
        return next((device.stream for device in devices if device.stream), None)

    def source(self, kind: type[_S]) -> _S | None:
        return next((one for one in self.capture.sources if isinstance(one, kind)), None)

    def send(self, line: str) -> None:
        """Sends one line to the sketch, in one write."""
        port = self.source(SerialPort)
        if port is None:
            raise HostcamError("There is no serial port to send to.")
        port.send(line.encode() + b"\n")

    def release(self, released: bool) -> None:
        """Lets go of the port and the video, as an upload needs, or takes them back."""
        for source in self.capture.sources:
            if isinstance(source, Device):
                source.released = released

    def start_recording(self, path: Path) -> None:
        from hostcam.session.recorder import Recorder  # mcap and protobuf take 0.1 s to import

        with self._lock:
            pipeline, opening = self.pipeline, list[Packet]()
            if pipeline.tensors:
                opening.append(checkpoint(self.summary.t, pipeline.tensors))
            if pipeline.video_link:
                opening.append(dataclasses.replace(pipeline.video_link, t=self.summary.t))
            if self.summary.console_bytes and not pipeline.unfinished_line:
                opening.append(Console(self.summary.t, b"", starts_line=True))
            self.recorder = Recorder(path, self.capture.clock.start_ns, self.capture.tap(opening))
            self._recorders.append(self.recorder)

    def stop_recording(self) -> None:
        recorder, self.recorder = self.recorder, None
        if recorder:
            recorder.close(End(self.capture.clock.now()) if self.is_live else None)

    def quit(self) -> None:
        """Stops the sources. All that arrived is recorded, but a long backlog is not parsed."""
        self.capture.stop()
        self._quit_at = min(self._quit_at, time.monotonic() + _QUITTING_S)

    def close(self) -> None:
        """Lets go of the board and finishes the recording. Raises if that has failed."""
        self._finalizer.detach()
        _close(self.capture, self._recorders)

    def _give_up_backlog(self) -> Iterator[Notice]:
        self.capture.close()
        if count := self.capture.queue.discard():
            self.unread_packets += count
            text = "hostcam was stopped before it had parsed all that arrived."
            if self.recorder:
                text += " The recording has all of it."
            yield Notice(self.pipeline.summary.t, text)

    def _finish(self) -> list[Event]:
        self.finished = True
        if self.capture.error:
            raise self.capture.error
        return [*self.pipeline.finish(), self.summary]


def _close(capture: Capture, recorders: list["Recorder"]) -> None:
    capture.close()
    for recorder in recorders:
        recorder.close(None)
    for recorder in recorders:
        if recorder.error:
            raise recorder.error


def _close_abandoned(capture: Capture, recorders: list["Recorder"]) -> None:
    # The garbage collector can call this on one of the session's own threads, which must not wait.
    if threading.current_thread().daemon:
        capture.stop()
    else:
        _close(capture, recorders)


def refusing_oversize(source: Source, events: list[Event]) -> list[Event]:
    for event in events if source.is_saved else ():
        if isinstance(event, Skipped):
            raise LimitError(f"{source.name} is refused. {event.text}", "Is it a console log?")
    return events
