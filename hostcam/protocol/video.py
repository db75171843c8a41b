"""Video packets into events: the picture, and whatever the board's records say."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from hostcam.events import Event, Frame, Result
from hostcam.packets import Video
from hostcam.predictions import Prediction
from hostcam.protocol import jpeg
from hostcam.protocol.neuro_n6 import annotations, records
from hostcam.protocol.neuro_n6 import commands as controls
from hostcam.protocol.neuro_n6.commands import Controls
from hostcam.protocol.neuro_n6.records import Record
from hostcam.protocol.neuro_n6.stream_log import StreamLog


class VideoParser:
    def __init__(self, name: annotations.Namer) -> None:
        self.bad_frames = 0
        self.record_counts = Counter[int]()
        self._name = name
        self._log = StreamLog()
        self._controls = Controls(0)
        self._results = 0

    def reconnect(self) -> None:
        """The log goes on, since its window repeats lines from before the break."""
        self._controls = Controls(0)

    def feed(self, packet: Video) -> Iterator[Event]:
        t, found = packet.t, list(records.walk(packet.records))
        if found:
            self.record_counts.update(kind for kind, _ in found)
            yield from self._log.read(t, found)
            yield from self._announcements(t, found)
        prediction = annotations.read_prediction(found, self._name)
        inference_ms = annotations.read_inference_ms(found)
        if header := jpeg.read_header(packet.jpeg):
            yield Frame(t, packet.jpeg, header.width, header.height, prediction, inference_ms)
            return
        if packet.jpeg:
            self.bad_frames += 1
        if prediction and prediction.top is not None:  # unlike boxes, classes need no picture
            self._results += 1
            timing = {} if inference_ms is None else {"inference": float(inference_ms)}
            yield Result(t, self._results, "board", Prediction(top=prediction.top), timing)

    def _announcements(self, t: float, found: list[tuple[int, bytes]]) -> Iterator[Controls]:
        before = now = self._controls
        for kind, value in found:
            if kind == Record.TUNABLES:
                now = replace(now, tunables=tuple(controls.read_tunables(value)))
            elif kind == Record.CAMERA_CONTROLS:
                now = replace(now, camera=controls.read_camera_controls(value))
        if now != before:
            self._controls = replace(now, t=t)
            yield self._controls
