"""A recording or a saved log through the pipeline, on the caller's own thread."""

import math
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from hostcam.errors import HostcamError
from hostcam.events import Event
from hostcam.packets import Clock, Console, Packet
from hostcam.recording.playback import Playback
from hostcam.recording.reader import Progress
from hostcam.session.pipeline import Pipeline
from hostcam.session.session import refusing_oversize
from hostcam.session.wiring import console_source
from hostcam.sources.base import Source


class SavedSession:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.recording = source.recording if isinstance(source, Playback) else None

    @classmethod
    def open(cls, name: str) -> Self:
        if name != "-" and not Path(name).is_file():
            raise HostcamError(f"There is no file {name}.", "Name a recording or a saved log.")
        source = console_source(name)
        source.connect()
        return cls(source)

    def console(self, progress: Progress, since: float | None, until: float) -> Iterator[Console]:
        for packet in self._packets(progress, since, until):
            if isinstance(packet, Console) and packet.t >= (since or 0):
                yield packet

    def events(
        self,
        pipeline: Pipeline,
        progress: Progress,
        since: float | None = None,
        until: float = math.inf,
    ) -> Iterator[Event]:
        pipeline.report_from = since
        for packet in self._packets(progress, since, until):
            yield from refusing_oversize(self.source, pipeline.feed(packet))
        yield from pipeline.finish()
        yield pipeline.summary

    def _packets(self, progress: Progress, since: float | None, until: float) -> Iterator[Packet]:
        if self.recording:
            yield from self.recording.packets(since, until, progress)
            return
        path, done = Path(self.source.name), 0
        size = path.stat().st_size if path.is_file() else math.inf
        for packet in self.source.packets(Clock(), threading.Event()):
            done += len(packet.data) if isinstance(packet, Console) else 0
            progress(done / (size or 1))
            yield packet
