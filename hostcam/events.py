"""Events: what the packets meant. All are frozen, and `t` is seconds into the session."""

from collections import Counter
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING

from hostcam.finding_codes import FindingCode
from hostcam.packets import Level, LinkKind
from hostcam.packets import Link as Link
from hostcam.packets import Notice as Notice
from hostcam.predictions import Prediction
from hostcam.tensors.pictures import View
from hostcam.tensors.spec import Array, Shape, Tensor, TensorSpec

if TYPE_CHECKING:
    from hostcam.images import Image


@dataclass(frozen=True, slots=True)
class FamilyChoice:
    """The families that a model fits, best first, and what was assumed in choosing."""

    names: tuple[str, ...] = ()
    note: str = ""
    is_decoded: bool = False  # as the first of them. Shapes alone never settle that


@dataclass(frozen=True, slots=True)
class Described:
    """A tensor was described for the first time, or differently. `tensors` is all now known."""

    t: float
    spec: TensorSpec
    tensors: tuple[TensorSpec, ...]
    family: FamilyChoice = field(default_factory=FamilyChoice)


@dataclass(frozen=True, slots=True, eq=False)
class Values:
    """A run of value lines, one row of `raw` each: the first elements of out[0]."""

    t: float
    raw: Array
    spec: TensorSpec | None

    @property
    def values(self) -> Array | None:
        """The real values, or None while no description is known or its scale is unusable."""
        if self.spec is None or self.spec.scale_unusable:
            return None
        return self.spec.dequantize_first(self.raw)


@dataclass(frozen=True, slots=True)
class Log:
    """A line of text from the device. It may hold control characters."""

    t: float
    text: str
    level: Level = "info"
    source: LinkKind = "console"


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """One picture of the video."""

    t: float
    jpeg: bytes
    width: int
    height: int
    prediction: Prediction | None = None  # from the sketch's own post-processor
    inference_ms: int | None = None

    def image(self) -> "Image | None":
        """The picture as height x width x BGR, or None if its data cannot be decoded."""
        from hostcam import images  # OpenCV loads only once somebody looks

        return images.decode(self.jpeg)


@dataclass(frozen=True, slots=True, eq=False)
class Pass:
    """One run of the model, with every output whole."""

    t: float
    number: int
    outputs: tuple[Tensor, ...]
    input: Tensor | None = None
    view: View | None = None
    npu_ms: float | None = None
    npu_error: bool = False  # the NPU gave this pass up, so the outputs are not the model's
    family: FamilyChoice = field(default_factory=FamilyChoice)
    line_bytes: int = 0  # of the `@hc` lines that brought it
    sending_s: float = 0.0  # how long those took to arrive

    @property
    def tensors(self) -> tuple[Tensor, ...]:
        """The input, if it was sent, and the outputs."""
        return (self.input, *self.outputs) if self.input else self.outputs


@dataclass(frozen=True, slots=True)
class DamagedPass:
    """A pass that did not arrive whole, and is left out."""

    t: float
    number: int


@dataclass(frozen=True, slots=True, eq=False)
class Result:
    """A pass decoded. Coordinates are fractions of the model's input."""

    t: float
    number: int
    family: str
    prediction: Prediction
    timing_ms: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class TensorStatistics:
    tensor: str
    min: float | None
    max: float | None
    mean: float | None
    values: tuple[float, ...] | None = None  # all of them, in a small tensor


@dataclass(frozen=True, slots=True)
class Statistics:
    """A pass that could not be decoded gets these in place of a result."""

    t: float
    number: int
    tensors: tuple[TensorStatistics, ...]


@dataclass(frozen=True, slots=True)
class Layer:
    number: int
    kind: str
    shape: Shape
    activation: str = ""
    macs: int | None = None
    time_us: int | None = None
    q_dec: int | None = None


@dataclass(frozen=True, slots=True)
class Layers:
    """All that is known of the model's layers so far."""

    t: float
    layers: tuple[Layer, ...]


@dataclass(frozen=True, slots=True)
class Series:
    """One line of named numbers, as for the Arduino plotter."""

    t: float
    series: dict[str, float]


@dataclass(frozen=True)
class Tunable:
    id: int
    name: str
    kind: str
    low: float
    high: float
    value: float


@dataclass(frozen=True)
class Controls:
    """What the board lets a host change, when that is first announced or has changed."""

    t: float
    tunables: tuple[Tunable, ...] | None = None  # None until announced
    camera: tuple[str, ...] | None = None

    @property
    def values(self) -> dict[str, float]:
        return {tunable.name: tunable.value for tunable in self.tunables or ()}


@dataclass(frozen=True, slots=True)
class Finding:
    """Something is wrong: `text` gives the likely cause and the next step."""

    t: float
    code: FindingCode
    text: str


@dataclass(frozen=True, slots=True)
class Skipped:
    """An item was past one of the limits, and was left out."""

    t: float
    text: str


@dataclass(frozen=True, slots=True)
class Summary:
    """The counts so far. The last event of a session is one of these."""

    t: float = 0.0
    console_bytes: int = 0
    value_lines: int = 0
    damaged_lines: int = 0
    frames: int = 0
    bad_frames: int = 0
    passes: int = 0
    damaged_passes: int = 0
    skipped: int = 0
    dropped: int = 0
    records: dict[str, int] = field(default_factory=dict)  # the board's, counted by name

    def since(self, earlier: "Summary") -> "Summary":
        names = (count.name for count in fields(self) if count.type is int)
        counts = {name: getattr(self, name) - getattr(earlier, name) for name in names}
        records = Counter(self.records) - Counter(earlier.records)
        return Summary(self.t, **counts, records=dict(records))

    def rates(self, seconds: float) -> dict[str, float]:
        names = ("console_bytes", "value_lines", "frames", "passes")
        return {name: round(getattr(self, name) / seconds, 3) if seconds else 0 for name in names}


# The field of a Summary that counts each of these events.
COUNTERS = {Frame: "frames", Pass: "passes", DamagedPass: "damaged_passes", Skipped: "skipped"}

_FromBoard = Described | Values | Log | Frame | Pass | DamagedPass | Layers | Series | Controls
Event = _FromBoard | Link | Result | Statistics | Finding | Notice | Skipped | Summary
