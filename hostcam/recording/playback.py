"""A recording as a source: as fast as it is taken, or paced and under a user's control."""

import math
import threading
import time
from collections.abc import Iterator

from hostcam.packets import Clock, Packet, Video
from hostcam.recording.reader import Recording
from hostcam.sources.base import Source

_SLOWEST, _FASTEST = 1 / 64, 1024
_LOOK_UP_S = 0.1  # how soon a wait notices that the session is stopping


class Playback(Source):
    can_wait = True
    is_live = False

    def __init__(
        self, recording: Recording, since: float | None = None, until: float | None = None
    ) -> None:
        self.name = str(recording.path)
        self.recording = recording
        self._since = since
        self._until = math.inf if until is None else until

    @property
    def flaws(self) -> list[str]:
        return self.recording.flaws

    def packets(self, clock: Clock, stop: threading.Event) -> Iterator[Packet]:
        for packet in self._from(self._since):
            if stop.is_set():
                return
            yield packet

    def _from(self, since: float | None) -> Iterator[Packet]:
        first, last = max(since or 0, self.recording.begin), min(self._until, self.recording.end)
        for packet in self.recording.packets(since, self._until):
            yield packet
            if first < packet.t < last:
                self.progress = (packet.t - first) / (last - first)
        self.progress = 1.0


class Player(Playback):
    """Its methods are for another thread to call."""

    def __init__(self, recording: Recording, speed: float, start: float | None, hold: bool) -> None:
        """With `hold` it waits at the end, where a user may still seek back."""
        super().__init__(recording)
        self.speed = speed
        self.paused = False
        self._hold = hold
        self._changed = threading.Condition()
        self._target = start
        self._steps = 0
        self._has_pictures = False
        self._anchor(recording.begin if start is None else start)

    @property
    def position(self) -> float:
        # Counted from one anchor, so that the errors of each wait do not add up.
        played = 0 if self.paused else (time.monotonic() - self._anchored_at) * self.speed
        return min(self._anchor_t + played, self.recording.end)

    def toggle_pause(self) -> None:
        self._set(self.speed, not self.paused)

    def double_speed(self, times: int) -> None:
        self._set(min(max(self.speed * 2.0**times, _SLOWEST), _FASTEST), self.paused)

    def skip(self, seconds: float) -> None:
        self.seek(self.position + seconds)

    def step(self) -> None:
        """Pauses, and goes on by one picture; by one packet if there are no pictures."""
        with self._changed:
            self._steps += 1
            self._set(self.speed, paused=True)

    def seek(self, t: float) -> None:
        with self._changed:
            self._target = min(max(t, self.recording.begin), self.recording.end)
            self._anchor(self._target)
            self._changed.notify()

    def packets(self, clock: Clock, stop: threading.Event) -> Iterator[Packet]:
        while not stop.is_set():
            with self._changed:
                since, self._target = self._target, None
            for packet in self._from(since):
                if not self._await_turn(packet, stop):
                    break
                yield packet
            with self._changed:
                while self._target is None and self._hold and not stop.is_set():
                    self._changed.wait(_LOOK_UP_S)
                if self._target is None:
                    return

    def _await_turn(self, packet: Packet, stop: threading.Event) -> bool:
        """False if a seek or a stop came first."""
        is_picture = isinstance(packet, Video) and bool(packet.jpeg)
        self._has_pictures |= is_picture
        with self._changed:
            while self._target is None and not stop.is_set():
                early = min(packet.t, self.recording.end) - self.position
                if early <= 0:
                    return True
                if self._steps:
                    if is_picture or not self._has_pictures:
                        self._steps -= 1
                    self._anchor(packet.t)
                    return True
                self._changed.wait(
                    _LOOK_UP_S if self.paused else min(early / self.speed, _LOOK_UP_S)
                )
        return False

    def _set(self, speed: float, paused: bool) -> None:
        with self._changed:
            self._anchor(self.position)
            self.speed, self.paused = speed, paused
            self._changed.notify()

    def _anchor(self, t: float) -> None:
        self._anchor_t, self._anchored_at = t, time.monotonic()
