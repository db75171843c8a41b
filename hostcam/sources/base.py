"""The contract of a source, and the reconnecting that all devices share."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence

from hostcam.errors import AbsentError, HostcamError
from hostcam.packets import Clock, Link, LinkKind, Notice, Packet


class Source(ABC):
    """One way in: a port, a camera, a stream or a file. It gives packets, and parses nothing."""

    name: str
    can_wait = False  # a file waits for a slow consumer; a device would lose data
    is_live = True
    progress = 0.0  # the share of a file that has been read
    flaws: Sequence[str] = ()  # what was wrong with the data. It can grow as that is read

    def connect(self) -> None:  # noqa: B027
        """Raises, with the cause, if this source cannot work."""

    @abstractmethod
    def packets(self, clock: Clock, stop: threading.Event) -> Iterator[Packet]:
        """Runs on a thread of its own, until the data ends or `stop` is set."""


class Device(Source):
    """A source that can go away and come back."""

    kind: LinkKind
    retry_s = 0.2  # between attempts to open it again
    # Opening often fails for a moment after a plug, until udev has set the permissions.
    _PATIENCE_S = 1.0

    def __init__(self, name: str) -> None:
        self.name = name
        self.released = False  # set from any thread, to let another program have the device
        self.is_open = False

    def send_commands(self, commands: Iterable[bytes]) -> threading.Event:
        """The event is set once the board has them all. It never is if the link drops first."""
        raise HostcamError(f"{self.name} takes no commands.")

    @abstractmethod
    def open(self) -> None:
        """Raises HostcamError; AbsentError if the device is simply not there."""

    @abstractmethod
    def read(self, clock: Clock) -> Iterable[Packet]:
        """Waits a moment at most. Raises OSError once the device has gone."""

    @abstractmethod
    def close(self) -> None: ...

    def remainder(self, clock: Clock, cut_off: bool) -> Iterable[Packet]:
        """What was held back in the hope of more data, now that none will come."""
        return ()

    def connect(self) -> None:
        if not self.is_open:
            self.open()
            self.is_open = True

    def packets(self, clock: Clock, stop: threading.Event) -> Iterator[Packet]:
        while True:
            yield from self._await_return(clock, stop)
            if not self.is_open:
                return
            yield Link(clock.now(), self.kind, "up", self.name)
            reason = "released"
            try:
                while not stop.is_set() and not self.released:
                    yield from self.read(clock)
            except OSError as error:
                reason = str(error)
            finally:
                # With the old handle still open, the device would return under another name.
                self.is_open = False
                self.close()
            yield from self.remainder(clock, cut_off=not (stop.is_set() or self.released))
            if not stop.is_set():
                yield Link(clock.now(), self.kind, "down", self.name, reason)
                stop.wait(self.retry_s)

    def _await_return(self, clock: Clock, stop: threading.Event) -> Iterator[Packet]:
        failing_since, reported = clock.now(), ""
        while not self.is_open and not stop.is_set():
            try:
                if not self.released:
                    self.open()
                    self.is_open = True
                    return
                failing_since = clock.now()
            except AbsentError:
                failing_since = clock.now()
            except HostcamError as error:
                if clock.now() - failing_since > self._PATIENCE_S and str(error) != reported:
                    reported = str(error)
                    yield Notice(clock.now(), reported)
            stop.wait(self.retry_s)
