"""The contract of a console dialect."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from hostcam.events import Event, Skipped
from hostcam.tensors.spec import TensorSpec

Meaning = Sequence[Event | TensorSpec]

MOST_ROWS = 10_000  # a result that nothing ends is reported at this size


class Dialect(ABC):
    """Reads one runtime's printout. Each connection gets a new one."""

    title: str  # for the list of what hostcam reads

    @abstractmethod
    def read(self, t: float, line: str) -> Meaning | None:
        """What a line means, or None if it is not this dialect's. No line is blank.

        Every line of ordinary text comes through here, so refuse those with a substring test.
        """

    def interrupt(self, t: float) -> Meaning:
        """The line after this dialect's last is not its own, or the connection has ended."""
        return ()


def unknown_type(t: float, key: str, name: str) -> Skipped:
    return Skipped(t, f"{key} is left out: its type, {name}, is not one that hostcam reads.")
