"""Packets that are parsed together, since a block of lines costs hardly more than one line.

The pictures that came among a group's console bytes are put back in their places afterwards.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator

from hostcam.events import Event
from hostcam.packets import Console, Packet, Video
from hostcam.protocol.console.plain_lines import Lines

_GROUP_S = 1.0  # a longer group would hold the next checkpoint back


def groups(packets: Iterable[Packet], border: float | None) -> Iterator[list[Packet]]:
    """Console bytes and pictures that follow each other. Any other packet stands alone.

    No group has packets from both sides of the time `border`.
    """
    group: list[Packet] = []
    until = -math.inf
    for packet in packets:
        if group and not (packet.t < until and _follows(packet, group[-1])):
            yield group
            group = []
        if not group:
            until = packet.t + _GROUP_S if isinstance(packet, Console | Video) else -math.inf
            if border is not None and packet.t < border:
                until = min(until, border)
        group.append(packet)
    if group:
        yield group


def _follows(packet: Packet, earlier: Packet) -> bool:
    """Whether their times will give their order back. Of equal times, a picture's is first."""
    if isinstance(packet, Video) and isinstance(earlier, Console):
        return packet.t > earlier.t
    return isinstance(packet, Console | Video) and packet.t >= earlier.t


def interleaved(
    console: Iterable[Event | Lines], pictures: Iterable[Video]
) -> Iterator[Event | Lines | Video]:
    waiting = deque(pictures)
    for item in console:
        rest: Event | Lines | None = item
        while rest is not None:
            while waiting and waiting[0].t <= rest.t:
                yield waiting.popleft()
            if waiting and isinstance(rest, Lines):
                before, rest = rest.split(waiting[0].t)
                yield before
            else:
                yield rest
                rest = None
    yield from waiting
