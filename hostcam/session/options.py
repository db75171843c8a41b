"""All that a user can say about a SOURCE. The command line and the Python API both build this."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal

from hostcam.errors import UsageError
from hostcam.sources.serial_port import DEFAULT_BAUD


@dataclass(frozen=True)
class Options:
    """The fields have the names of the command line's options. docs/commands.md explains them."""

    # The board's links, and the recording of them.
    baud: int = DEFAULT_BAUD
    video: str = "none"
    size: tuple[int, int] | None = None
    fps: float | None = None
    log: str | None = None
    force: bool = False
    # The part of a recording that is read, and how fast. With no speed, as fast as it is taken.
    since: float | None = None
    until: float | None = None
    speed: float | None = None
    waits_at_end: bool = False  # for a user who may still seek back
    # What the board does not say of its tensors.
    dtype: str | None = None
    spec: Path | None = None
    model: Path | None = None
    padding: Literal["cblock16", "hwc"] | None = None
    family: str | None = None
    labels: Path | None = None
    conf: float | None = None
    iou: float | None = None
    anchors: tuple[tuple[float, float], ...] | None = None
    priors: Path | None = None

    def __post_init__(self) -> None:
        for name, value, is_valid, wanted in (
            ("baud", self.baud, _is_count, "a whole number above 0"),
            ("size", self.size, _is_pair, "a width and a height"),
            ("fps", self.fps, _is_positive, "a number above 0"),
            ("speed", self.speed, _is_positive, "a number above 0"),
            ("from", self.since, _is_time, "a number of seconds"),
            ("to", self.until, _is_time, "a number of seconds"),
            ("padding", self.padding, _is_padding, "cblock16 or hwc"),
            ("conf", self.conf, _is_fraction, "a number from 0 to 1"),
            ("iou", self.iou, _is_fraction, "a number from 0 to 1"),
            ("anchors", self.anchors, _are_pairs, "a width and a height above 0 for each"),
        ):
            if value is not None and not is_valid(value):
                raise UsageError(f"--{name} takes {wanted}, not {value!r}.")
        if self.until is not None and (self.since or 0) > self.until:
            raise UsageError("--from is later than --to.")


def _is_time(value: object) -> bool:
    return isinstance(value, Real) and 0 <= float(value) < math.inf


def _is_positive(value: Any) -> bool:
    return _is_time(value) and bool(value > 0)


def _is_count(value: Any) -> bool:
    return _is_positive(value) and isinstance(value, Integral)


def _is_fraction(value: Any) -> bool:
    return _is_time(value) and bool(value <= 1)


def _is_padding(value: object) -> bool:
    return value in ("cblock16", "hwc")


def _is_pair(value: Any) -> bool:
    return hasattr(value, "__len__") and len(value) == 2 and all(map(_is_positive, value))


def _are_pairs(value: Any) -> bool:
    return hasattr(value, "__len__") and all(map(_is_pair, value))
