"""Packets: what arrived and when, before anything has read it. `t` is seconds into the session."""

import time
from dataclasses import dataclass, field
from typing import Any, Literal

LinkKind = Literal["console", "video"]
Level = Literal["info", "warning", "error"]

# A port's bytes are gathered for this long and get one time, so that a trickle costs 50 packets a
# second and not 1,000.
GATHER_S = 0.02


class Clock:
    """Monotonic time for every source of a session, anchored once to the wall clock."""

    def __init__(self) -> None:
        self.start_ns = time.time_ns()
        self._zero = time.monotonic()

    def now(self) -> float:
        # Whole microseconds survive the trip through a recording unchanged.
        return round(time.monotonic() - self._zero, 6)


@dataclass(frozen=True, slots=True)
class Console:
    """Bytes of the console, cut anywhere."""

    t: float
    data: bytes
    # A recording knows this, so that the line at which a seek lands is not doubted.
    starts_line: bool = field(default=False, compare=False)


@dataclass(frozen=True, slots=True)
class Video:
    """One picture, the board's records that rode with it, or both."""

    t: float
    jpeg: bytes
    records: bytes = b""


@dataclass(frozen=True, slots=True)
class Link:
    """A connection came or went. This is an event too."""

    t: float
    source: LinkKind
    state: Literal["up", "down"]
    name: str
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Notice:
    """Something that hostcam itself has to say. This is an event too."""

    t: float
    text: str
    level: Level = "warning"


@dataclass(frozen=True, slots=True)
class Loss:
    """Pictures that arrived broken, or packets that a full queue had no room for."""

    t: float
    what: Literal["bad_frames", "console", "video"]
    count: int = 1


@dataclass(frozen=True, slots=True)
class Jump:
    """A recording is taken up in its middle, so nothing that came before leads up to this."""

    t: float


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """`tensors` is the JSON of all that was described by this time."""

    t: float
    tensors: str


@dataclass(frozen=True, slots=True)
class Parsed:
    """An event from a file of tensors, which needs no parser. It is never recorded."""

    t: float
    event: Any
    nbytes: int = 0


@dataclass(frozen=True, slots=True)
class End:
    """Listening stopped. Without it, a silence at the end would not show."""

    t: float


Packet = End | Console | Video | Link | Notice | Loss | Jump | Checkpoint | Parsed
