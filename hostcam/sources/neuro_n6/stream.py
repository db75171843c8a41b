"""The board's own video stream, whatever carries it."""

import threading
from abc import abstractmethod
from collections import deque
from collections.abc import Iterable, Sequence

from hostcam.packets import Clock, Notice, Packet
from hostcam.protocol.neuro_n6.frames import FrameParser
from hostcam.protocol.neuro_n6.records import Scrubber
from hostcam.sources.base import Device

WAIT_S = 0.1  # for data. It is also how long a command or a stop may have to wait


class BoardStream(Device):
    kind = "video"
    silence_s: float  # a link that has carried data is opened anew after this long without

    def __init__(self, name: str) -> None:
        super().__init__(name)
        # Any thread adds to it. The reader's sends them, so a command never meets a close.
        self._outbox: deque[bytes | threading.Event] = deque()
        self._scrubber = Scrubber()

    @abstractmethod
    def open_link(self) -> None: ...

    @abstractmethod
    def receive(self) -> bytes | memoryview:
        """What arrives within WAIT_S."""

    @abstractmethod
    def transmit(self, command: bytes) -> None: ...

    def has_delivered(self) -> bool:
        """Whether all that was transmitted has reached the board, as far as the link can tell."""
        return True

    def send_commands(self, commands: Iterable[bytes]) -> threading.Event:
        delivered = threading.Event()
        self._outbox.extend([*commands, delivered])
        return delivered

    def open(self) -> None:
        self.open_link()
        self._outbox.clear()  # they were meant for the sketch that ran before
        self._parser = FrameParser(self._scrubber)
        self._progressed = 0.0  # when a frame last came, or was last searched for
        self._heard: float | None = None

    def read(self, clock: Clock) -> Sequence[Packet]:
        if self._outbox:
            self._send_next()
        data, now = self.receive(), clock.now()
        if not data and self._heard is not None and now - self._heard > self.silence_s:
            raise TimeoutError(f"silent for {self.silence_s:g} s")
        self._heard = now if data else self._heard
        packets = self._parser.feed(now, data) if data else []
        if not packets and abs(now - self._progressed) < WAIT_S:
            return []
        self._progressed = now
        return packets or self._parser.settle(now)

    def remainder(self, clock: Clock, cut_off: bool) -> Iterable[Packet]:
        yield from self._parser.close(clock.now(), cut_off)
        if any(isinstance(item, bytes) for item in self._outbox.copy()):
            yield Notice(clock.now(), f"{self.name} went down before a change was sent.", "error")

    def _send_next(self) -> None:
        """One step for each read, so that a link which has gone shows between two of them."""
        item = self._outbox[0]
        if isinstance(item, bytes):
            self.transmit(item)
        elif self.has_delivered():
            item.set()
        else:
            return
        self._outbox.popleft()
