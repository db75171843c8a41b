"""The reader threads. Nothing here imports NumPy, so the port is being read before that loads."""

import threading
from collections.abc import Iterable
from dataclasses import replace

from hostcam.errors import naming_os_errors
from hostcam.limits import MIB
from hostcam.packets import Clock, End, Packet
from hostcam.session.queue import PacketQueue
from hostcam.sources.base import Source

_QUEUE_BYTES = 64 * MIB  # about 20 s of video at 60 fps
_TAP_BYTES = 128 * MIB  # more, since what the recorder drops is lost for good
THREAD_NAME = "hostcam session"  # of the readers and the recorder
_JOIN_S = 3.0  # a camera's read takes up to a second to give up


class Capture:
    """Runs each source on a thread, and gives every packet to the recorder's tap and the queue."""

    def __init__(self, sources: Iterable[Source]) -> None:
        self.clock = Clock()
        self.queue = PacketQueue(_QUEUE_BYTES)
        self.sources: list[Source] = []
        self._error: Exception | None = None
        self.stopping = threading.Event()
        self._tap: PacketQueue | None = None
        self._lock = threading.Lock()  # gives both queues the same order
        self._latest = 0.0
        self._threads: list[threading.Thread] = []
        self._running = 1  # this constructor, so that a quick first source cannot end the capture
        try:
            for source in sources:
                source.connect()
                self._start(source)
        except BaseException:
            self.close()
            raise
        self._source_ended()

    @property
    def is_live(self) -> bool:
        return any(source.is_live for source in self.sources)

    def take(self, most_bytes: int) -> list[Packet] | None:
        """As the queue's, but after the last packet a source's failure is raised, once."""
        packets = self.queue.take(most_bytes)
        if packets is None and (error := self._error):
            self._error = None
            raise error
        return packets

    def tap(self, opening: list[Packet]) -> PacketQueue:
        """A second queue, of `opening` and every packet not yet taken from the first."""
        with self._lock:
            self._tap = self.queue.fork(_TAP_BYTES, opening)
            return self._tap

    def stop(self) -> None:
        """Asks the sources to end. The queues close after their last packet."""
        self.stopping.set()

    def close(self) -> None:
        self.stop()
        for thread in self._threads:
            thread.join(_JOIN_S)
        self._close_queues()

    def _start(self, source: Source) -> None:
        with self._lock:
            self._running += 1
        thread = threading.Thread(target=self._run, args=[source], name=THREAD_NAME, daemon=True)
        self.sources.append(source)
        self._threads.append(thread)
        thread.start()

    def _run(self, source: Source) -> None:
        try:
            with naming_os_errors(source.name):
                for packet in source.packets(self.clock, self.stopping):
                    for queue in self._put(packet, source.is_live):
                        if source.can_wait:
                            queue.await_room(self.stopping)
        except Exception as error:
            self._error = error
            self.stop()
        finally:
            self._source_ended()

    def _put(self, packet: Packet, is_live: bool) -> list[PacketQueue]:
        with self._lock:
            if is_live:
                # Another reader can overtake this one while it gathers bytes.
                if packet.t < self._latest:
                    packet = replace(packet, t=self._latest)
                self._latest = packet.t
            queues = [self._tap, self.queue] if self._tap else [self.queue]
            for queue in queues:
                queue.put(packet)
            return queues

    def _source_ended(self) -> None:
        with self._lock:
            self._running -= 1
            finished = self._running == 0
        if finished:
            self._close_queues()

    def _close_queues(self) -> None:
        with self._lock:
            end = End(self.clock.now())
            for queue in filter(None, [self._tap, self.queue]):
                if self.is_live:
                    queue.put(end)
                queue.close()
