"""The queue between the readers and each consumer, bounded in bytes."""

import threading
from collections import deque

from hostcam.limits import MIB
from hostcam.packets import Console, Link, Loss, Packet, Parsed, Video

_OVERHEAD_BYTES = 200  # what any packet costs, so that tiny ones are bounded too
_BACKLOG_BYTES = 4 * MIB  # a source that can wait has no reason to run further ahead
# How full the queue may be for each kind to get in. Pictures are dropped first.
# A link change outlasts the rest, since without it a new model would be read with the old scale.
_SHARES = {Video: 0.75, Link: 1.25}
BATCH_BYTES = MIB // 2  # parsed in a fraction of a second, so that a consumer stays responsive
_ROOM_WAIT_S = 0.1  # how soon a waiting source notices a stop


class PacketQueue:
    """Never holds a device up. When full it drops pictures first, and leaves a count instead."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._packets: deque[Packet] = deque()
        self._bytes = 0
        self._losses: dict[str, Loss] = {}
        self._pictures = 0
        self._closed = self._lingering = self._pictures_now = self._is_flowing = False
        self._changed = threading.Condition(threading.Lock())

    def put(self, packet: Packet) -> None:
        with self._changed:
            if self._closed:
                return
            if self._bytes > self._capacity * _SHARES.get(type(packet), 1):
                self._drop(packet)
            else:
                self._report_losses(only_console=self._bytes > self._capacity // 2)
                self._append(packet)
                if self._is_due():
                    self._changed.notify_all()

    def await_room(self, stop: threading.Event) -> None:
        with self._changed:
            while self._bytes > _BACKLOG_BYTES and not self._closed and not stop.is_set():
                self._changed.wait(_ROOM_WAIT_S)

    def await_packets(self, timeout: float, linger: float = 0, pictures_now: bool = False) -> None:
        """Waits for a packet, then up to `linger` for more: each waking is costly."""
        with self._changed:
            # In a steady stream the next packet is sure to come, so it need not wake anybody.
            if not (linger > 0 and self._is_flowing):
                self._changed.wait_for(self._is_due, timeout)
            if linger > 0 and (self._packets or self._is_flowing):
                self._lingering, self._pictures_now = True, pictures_now
                self._changed.wait_for(self._is_due, linger)
                self._lingering = False
            self._is_flowing = bool(self._packets)

    def take(self, most_bytes: int = BATCH_BYTES) -> list[Packet] | None:
        """The next few packets, if any. None once the queue is closed and empty."""
        with self._changed:
            batch, floor = [], self._bytes - most_bytes
            while self._packets and self._bytes > floor:
                self._split_first(most_bytes)
                batch.append(self._packets.popleft())
                self._bytes -= _cost(batch[-1])
                self._pictures -= 1 if isinstance(batch[-1], Video) else 0
            if not self._packets:
                self._report_losses()
            self._changed.notify_all()
            return None if self._closed and not batch else batch

    def discard(self) -> int:
        """Empties the queue. Gives the number of console and video packets that it held."""
        with self._changed:
            count = sum(isinstance(packet, Console | Video) for packet in self._packets)
            count += sum(loss.count for loss in self._losses.values())
            self._packets.clear()
            self._losses.clear()
            self._bytes = self._pictures = 0
            return count

    def is_empty(self) -> bool:
        return not self._packets

    def fork(self, capacity: int, opening: list[Packet]) -> "PacketQueue":
        """A second queue that starts with `opening`, then what this one still holds."""
        with self._changed:
            twin = PacketQueue(capacity)
            for packet in [*opening, *self._packets]:
                twin._append(packet)
            twin._losses, twin._closed = self._losses.copy(), self._closed
            return twin

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _is_due(self) -> bool:
        if self._closed or not self._lingering:
            return self._closed or bool(self._packets)
        return self._bytes > MIB or (self._pictures_now and self._pictures > 0)

    def _split_first(self, most_bytes: int) -> None:
        first = self._packets[0]
        if isinstance(first, Console) and len(first.data) > most_bytes:
            self._packets[0] = Console(first.t, first.data[most_bytes:])
            self._packets.appendleft(Console(first.t, first.data[:most_bytes], first.starts_line))
            self._bytes += _OVERHEAD_BYTES

    def _append(self, packet: Packet) -> None:
        self._packets.append(packet)
        self._bytes += _cost(packet)
        self._pictures += 1 if isinstance(packet, Video) else 0

    def _drop(self, packet: Packet) -> None:
        # Anything but a picture may have mattered to the console's parser, which must start over.
        loss = Loss(packet.t, "video" if isinstance(packet, Video | Loss) else "console")
        earlier = self._losses.get(loss.what)
        self._losses[loss.what] = Loss(loss.t, loss.what, earlier.count + 1) if earlier else loss

    def _report_losses(self, only_console: bool = False) -> None:
        for what in list(self._losses):
            if what == "console" or not only_console:
                self._append(self._losses.pop(what))


def _cost(packet: Packet) -> int:
    if isinstance(packet, Console):
        return _OVERHEAD_BYTES + len(packet.data)
    if isinstance(packet, Video):
        return _OVERHEAD_BYTES + len(packet.jpeg) + len(packet.records)
    return _OVERHEAD_BYTES + (packet.nbytes if isinstance(packet, Parsed) else 0)
