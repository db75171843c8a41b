"""Which tensors were described when a recording goes on after a damaged part.

The board may have been reflashed in the lost time, and values read with the scale of another model
are wrong. So a description is given only where the checkpoints prove it.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from hostcam.packets import Checkpoint, Console, Link, Loss, Packet
from hostcam.protocol.console.description import Description, Hints
from hostcam.protocol.console.parser import ConsoleParser
from hostcam.recording.checkpoints import INTERVAL_S, NOTHING_KNOWN


class Recovery:
    def __init__(self, stored: Iterable[Checkpoint | None], end: float) -> None:
        """`stored` is in the file's order, with None wherever checkpoints may have been lost."""
        self.checkpoints: list[Checkpoint] = []
        self._before_a_loss: set[Checkpoint] = set()
        self._end = end
        for checkpoint in stored:
            if checkpoint:
                self.checkpoints.append(checkpoint)
            elif self.checkpoints:
                self._before_a_loss.add(self.checkpoints[-1])
        self.checkpoints.sort(key=lambda checkpoint: checkpoint.t)
        self._times = [checkpoint.t for checkpoint in self.checkpoints]

    def latest_by(self, t: float) -> Checkpoint | None:
        count = bisect_right(self._times, t)
        return self.checkpoints[count - 1] if count else None

    def tensors_at(self, t: float, following: Iterable[Packet]) -> str:
        """What was described just before `t`, the time of the first of the `following` packets."""
        count = bisect_left(self._times, t)
        earlier = self.checkpoints[count - 1] if count else None
        later = self.latest_by(self._times[count]) if count < len(self._times) else None
        # Every change has its checkpoint, unless that was lost or parsing never got so far. After
        # the last checkpoint, less than an interval is too short for an upload and a reset.
        is_latest = earlier and (later or self._end - earlier.t < INTERVAL_S)
        if earlier and is_latest and earlier not in self._before_a_loss:
            return earlier.tensors
        if later and _keeps_its_model(following, until=later.t):
            return later.tensors
        return NOTHING_KNOWN


def _keeps_its_model(packets: Iterable[Packet], until: float) -> bool:
    description = Description(Hints())
    parser = ConsoleParser(description)
    for packet in packets:
        match packet:
            case _ if packet.t > until:
                break
            case Link(source="console") | Loss(what="console"):
                return False
            case Console():
                if any(description.get("out", 0) for _ in parser.feed([packet])):
                    return False
    return True
