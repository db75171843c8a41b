"""Where the time between one pass and the next goes: to the NPU, to the link, or to the rest."""

from dataclasses import dataclass
from typing import Literal

from hostcam.events import Pass
from hostcam.packets import GATHER_S
from hostcam.render.text import byte_size, short_time

Limit = Literal["link", "npu", "sketch"]

LEAST_SENDING_S = 2 * GATHER_S  # a shorter time could be the error of its two ends alone
_FEWEST_PASSES = 2  # one alone may have waited for the host to attach

_ADVICE: dict[Limit, str] = {
    "link": "The link is the limit. Send less, as by leaving the input out, or use a faster link.",
    "npu": "The model is the limit.",
    "sketch": "The rest of the sketch is the limit: its own printing, the camera, or a delay.",
}


@dataclass(frozen=True)
class Pace:
    """Sums over passes, each of which came directly after another."""

    passes: int = 0
    seconds: float = 0.0
    sending_s: float = 0.0
    npu_s: float | None = 0.0  # None if the sketch does not say
    line_bytes: int = 0

    @classmethod
    def between(cls, earlier: Pass, later: Pass) -> "Pace":
        if later.number != earlier.number + 1 or later.t < earlier.t or not later.line_bytes:
            return cls()
        npu_s = None if later.npu_ms is None else later.npu_ms / 1000
        return cls(1, later.t - earlier.t, later.sending_s, npu_s, later.line_bytes)

    def __add__(self, other: "Pace") -> "Pace":
        return Pace(
            self.passes + other.passes,
            self.seconds + other.seconds,
            self.sending_s + other.sending_s,
            None if self.npu_s is None or other.npu_s is None else self.npu_s + other.npu_s,
            self.line_bytes + other.line_bytes,
        )

    @property
    def is_known(self) -> bool:
        """A saved log has no times. Passes that were poured in have times that are not theirs."""
        is_possible = self.seconds > 0 and (self.npu_s or 0) < self.seconds + GATHER_S
        return self.passes >= _FEWEST_PASSES and is_possible

    @property
    def limit(self) -> Limit | None:
        """What takes more than half of the time, if the clock is fine enough to show that."""
        if not self.is_known:
            return None
        half, doubt = self.seconds / 2, self.passes * GATHER_S
        if self.sending_s > max(half, self.passes * LEAST_SENDING_S, self.npu_s or 0):
            return "link"
        if self.npu_s is not None and self.npu_s > half:
            return "npu"
        if self.npu_s is not None and self.npu_s + self.sending_s + doubt < half:
            return "sketch"
        return None

    def to_json(self) -> dict[str, object] | None:
        if not self.is_known:
            return None
        sums = {"interval_ms": self.seconds, "sending_ms": self.sending_s, "npu_ms": self.npu_s}
        means = {
            name: None if seconds is None else round(1000 * seconds / self.passes, 1)
            for name, seconds in sums.items()
        }
        return {**means, "bytes": self.line_bytes // self.passes, "limit": self.limit}

    def sending_text(self) -> str:
        sending_s = self.sending_s / self.passes
        is_resolved = sending_s >= LEAST_SENDING_S
        return short_time(sending_s) if is_resolved else f"under {short_time(3 * GATHER_S)}"

    def text(self) -> str:
        size = byte_size(self.line_bytes / self.passes)
        parts = [f"sending its {size} takes {self.sending_text()}"]
        if self.npu_s is not None:
            parts.append(f"the NPU takes {short_time(self.npu_s / self.passes)}")
        interval = short_time(self.seconds / self.passes)
        text = f"A pass comes every {interval}: {' and '.join(parts)}."
        return f"{text} {_ADVICE[self.limit]}" if self.limit else text
