"""What the records of one frame say: log lines, announcements, and the sketch's own results."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from hostcam.events import Controls, Event
from hostcam.predictions import Namer, Prediction
from hostcam.protocol.neuro_n6 import annotations, commands, records
from hostcam.protocol.neuro_n6.records import Record, Records
from hostcam.protocol.neuro_n6.stream_log import StreamLog


class Metadata(NamedTuple):
    events: Sequence[Event] = ()
    prediction: Prediction | None = None
    inference_ms: int | None = None


class MetadataReader:
    def __init__(self, name_of_class: Namer) -> None:
        self._name_of_class = name_of_class
        self._counts = Counter[int]()
        self._log = StreamLog()
        self._controls = Controls(0)

    @property
    def counts(self) -> dict[str, int]:
        by_name = Counter[str]()
        for kind, count in dict(self._counts).items():  # a copy, since other threads ask too
            by_name[records.name(kind)] += count
        return dict(by_name)

    def reconnect(self) -> None:
        """The log goes on, since its window repeats lines from before the break."""
        self._controls = Controls(0)

    def read(self, t: float, block: bytes) -> Metadata:
        found = list(records.walk(block))
        self._counts.update(kind for kind, _ in found)
        return Metadata(
            [*self._log.read(t, found), *self._announcements(t, found)],
            annotations.read_prediction(found, self._name_of_class),
            annotations.read_inference_ms(found),
        )

    def _announcements(self, t: float, found: Records) -> list[Controls]:
        now = self._controls
        for kind, value in found:
            if kind == Record.TUNABLES:
                now = replace(now, tunables=tuple(commands.read_tunables(value)))
            elif kind == Record.CAMERA_CONTROLS:
                now = replace(now, camera=commands.read_camera_controls(value))
        if now == self._controls:
            return []
        self._controls = replace(now, t=t)
        return [self._controls]
