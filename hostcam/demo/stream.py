"""The simulated board's video stream, with a post-processor that follows the sun."""

import struct
import time

from hostcam import images
from hostcam.demo import scene
from hostcam.protocol.neuro_n6.frames import pack_frame
from hostcam.protocol.neuro_n6.records import Record, pack

_FRAMES_BETWEEN_ANNOUNCEMENTS = 30
_TUNE = struct.Struct("<20x4s2xi")  # a whole command frame
_SPEED_RANGE = 0, 4000  # in thousandths
_FAR_EDGE = 65535


class Tunables:
    """The one tunable value: how fast the scene moves."""

    def __init__(self, now: float) -> None:
        self.speed = 1000
        self._since, self._reached = now, 0.0

    def scene_time(self) -> float:
        return self._reached + (time.monotonic() - self._since) * self.speed / 1000

    def set_speed(self, speed: int) -> None:
        self._since, self._reached, self.speed = time.monotonic(), self.scene_time(), speed


class Stream:
    def __init__(self, tunables: Tunables) -> None:
        self._tunables = tunables
        self._number = 0

    def tick(self, received: bytes) -> bytes:
        frames = b""
        if len(received) >= _TUNE.size:
            command, speed = _TUNE.unpack(received[-_TUNE.size :])
            if command == b"TUN0":
                self._tunables.set_speed(speed)
        if self._number % _FRAMES_BETWEEN_ANNOUNCEMENTS == 0:
            frames += pack_frame(self._number, self._announcement(), b"")
        self._number += 1
        picture = images.encode(scene.draw(self._tunables.scene_time()))
        return frames + pack_frame(self._number, _sun(), picture, flags=1)

    def _announcement(self) -> bytes:
        name, line = b"speed", b"The stream is simulated too. Press c to set its speed."
        speed = bytes([1, 0, 1, 0, len(name)]) + name
        speed += struct.pack("<3i", *_SPEED_RANGE, self._tunables.speed)
        log = struct.pack("<IBB", 0, 1, len(line)) + line
        return pack(Record.TUNABLES, speed) + pack(Record.NUMBERED_LOG, log)


def _sun() -> bytes:
    (x, y), side = scene.SUN_CENTRE, 2 * scene.SUN_RADIUS
    fractions = x / scene.WIDTH, y / scene.HEIGHT, side / scene.WIDTH, side / scene.HEIGHT
    box = struct.pack("<B4H2B", 1, *(round(part * _FAR_EDGE) for part in fractions), 250, 4)
    label, time_ms = pack(Record.LABEL, b"\0sun\0"), pack(Record.INFERENCE_TIME, b"\3\0")
    return pack(Record.BOXES, box) + label + time_ms
