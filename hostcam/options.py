"""All that a user can say about a SOURCE. The command line and the Python API both build this."""

from collections.abc import Sized
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any, Literal, get_args

from hostcam.errors import UsageError

Padding = Literal["cblock16", "hwc"]  # how a SiMa dump fills out its channels
Colours = Literal["rgb", "bgr"]
# What black and white become: for all colours, or for each.
Ranges = tuple[tuple[float, float], ...]
IMAGENET_RANGES: Ranges = tuple(
    (-mean / deviation, (1 - mean) / deviation)
    for mean, deviation in ((0.485, 0.229), (0.456, 0.224), (0.406, 0.225))
)
DEFAULT_BAUD = 115200
_TINY, _HUGE = 1e-9, 1e9  # stand for "above 0" and "finite"
# For each option that holds numbers: its shape, their range, and that in words.
_NUMBERS: dict[str, tuple[tuple[int | None, ...], float, float, str]] = {
    "baud": ((), 1, _HUGE, "a rate above 0"),
    "size": ((2,), 1, _HUGE, "a width and a height"),
    "input_size": ((2,), 1, _HUGE, "a width and a height"),
    "input_range": ((None, 2), -_HUGE, _HUGE, "pairs of a lowest and a highest number"),
    "anchors": ((None, 2), _TINY, _HUGE, "pairs of a width and a height above 0"),
    **dict.fromkeys(("fps", "speed"), ((), _TINY, _HUGE, "a number above 0")),
    **dict.fromkeys(("since", "until"), ((), 0, _HUGE, "a number of seconds")),
    **dict.fromkeys(("conf", "iou"), ((), 0, 1, "a number from 0 to 1")),
}


@dataclass(frozen=True, eq=False, repr=False)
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
    padding: Padding | None = None
    family: str | None = None
    labels: Path | None = None
    conf: float | None = None
    iou: float | None = None
    anchors: tuple[tuple[float, float], ...] | None = None
    priors: Path | None = None
    input_size: tuple[int, int] | None = None
    decoder: Path | None = None
    arrays: tuple[str, ...] | None = None
    # A picture to run a model file on.
    image: Path | None = None
    input_range: Ranges | None = None
    colours: Colours | None = None

    def __post_init__(self) -> None:
        for name, (shape, low, high, wanted) in _NUMBERS.items():
            value = getattr(self, name)
            if value is not None and not _fits(value, shape, low, high):
                flag = {"since": "from", "until": "to"}.get(name, name.replace("_", "-"))
                raise UsageError(f"--{flag} takes {wanted}, not {value!r}.")
        if self.padding not in (None, *get_args(Padding)):
            raise UsageError(f"--padding takes cblock16 or hwc, not {self.padding!r}.")
        if self.colours not in (None, *get_args(Colours)):
            raise UsageError(f"--colours takes rgb or bgr, not {self.colours!r}.")
        if self.input_range is not None and len(self.input_range) not in (1, 3):
            raise UsageError("--input-range takes one range for all colours, or one for each.")
        if self.family and self.decoder:
            raise UsageError("Give either --family or --decoder.")
        if self.until is not None and (self.since or 0) > self.until:
            raise UsageError("--from is later than --to.")


def _fits(value: Any, shape: tuple[int | None, ...], low: float, high: float) -> bool:
    if not shape:
        return isinstance(value, Real) and low <= float(value) <= high
    has_length = isinstance(value, Sized) and shape[0] in (None, len(value))
    return has_length and all(_fits(part, shape[1:], low, high) for part in value)


def check_compared_with(model: object, reference: object) -> None:
    if (model is None) == (reference is None):
        raise UsageError("Give either --model FILE or --reference FILE.")
