"""A recording as a source: as fast as it is taken, or paced and under a user's control."""

import threading
import time
from collections.abc import Iterator
from pathlib import Path

from hostcam.options import Options
from hostcam.packets import Clock, Packet, Video
from hostcam.recording.reader import Recording
from hostcam.sources.base import Source

_SLOWEST, _FASTEST = 1 / 64, 1024  # from a frame a second to an hour in four seconds
_NEARLY_ALL = 0.999  # more packets may have the last time
_LOOK_UP_S = 0.1  # how soon a wait notices that the session is stopping


class Player(Source):
    """`packets` runs on a reader's thread. The other methods are for the user's to call."""

    can_wait = True
    is_live = False

    def __init__(self, path: Path, options: Options) -> None:
        self.name = str(path)
        self.recording = Recording(path)
        self.flaws = self.recording.flaws
        self.speed = options.speed or 0.0  # 0 for as fast as it is taken
        self.paused = False
        self._options = options
        self._changed = threading.Condition()
        self._target = options.since
        self._steps = 0
        self._has_pictures = False
        self._anchor(self.recording.begin if options.since is None else options.since)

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
            for packet in self.recording.packets(since, self._options.until):
                if stop.is_set() or (self.speed and not self._await_turn(packet, stop)):
                    break
                self.progress = min(packet.t / (self.recording.end or 1), _NEARLY_ALL)
                yield packet
            else:
                self.progress = 1.0
            with self._changed:
                while self._target is None and self._options.waits_at_end and not stop.is_set():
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
                due_in = _LOOK_UP_S if self.paused else early / self.speed
                self._changed.wait(min(due_in, _LOOK_UP_S))
        return False

    def _set(self, speed: float, paused: bool) -> None:
        with self._changed:
            self._anchor(self.position)
            self.speed, self.paused = speed, paused
            self._changed.notify()

    def _anchor(self, t: float) -> None:
        self._anchor_t, self._anchored_at = t, time.monotonic()
