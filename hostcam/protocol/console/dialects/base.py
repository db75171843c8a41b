"""The contract of a console dialect."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from hostcam.events import Event, Skipped
from hostcam.tensors.spec import TensorSpec

Meaning = Sequence[Event | TensorSpec]

MOST_ROWS = 10_000  # a result that nothing ends is reported at this size
CACHED = 64  # descriptions, which a program may print again before every run


class Dialect(ABC):
    """Reads one runtime's printout. Each connection gets a new one."""

    title: str  # for the list of what hostcam reads
    # Unless the dialect is listening, a line that holds none of these is nothing to it. Each has
    # three characters or more. The rarer they are in ordinary text, the faster that is read.
    cues: tuple[str, ...]

    def is_listening(self) -> bool:
        """Whether a printout is under way, so that any line could continue it or end it."""
        return False

    @abstractmethod
    def read(self, t: float, line: str) -> Meaning | None:
        """What a line means, or None if it is not this dialect's. No line is blank.

        Other dialects' lines come through here too, so refuse those with a substring test.
        """

    def interrupt(self, t: float) -> Meaning:
        """While it was listening, a line was not its own, or the connection has ended."""
        return ()


def unknown_type(t: float, key: str, name: str) -> Skipped:
    return Skipped(t, f"{key} is left out: its type, {name}, is not one that hostcam reads.")
