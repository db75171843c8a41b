"""A reading is one way to understand a model's outputs. This is what every reading offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple, Self

from hostcam.decoding.labels import line_up
from hostcam.decoding.options import DecodeOptions, Size, Task
from hostcam.decoding.part import Part
from hostcam.finding_codes import FindingCode
from hostcam.predictions import Prediction
from hostcam.tensors.spec import Shape, TensorSpec, sides

Outputs = Sequence[Part]

LARGEST_FRACTION = 3  # a position beyond this is in pixels


@dataclass(frozen=True, eq=False)
class Model:
    """What there is to go by. `outputs` are those of one pass, and empty until a pass has come."""

    specs: tuple[TensorSpec, ...]
    input_size: Size | None
    options: DecodeOptions
    outputs: Outputs = ()

    @cached_property
    def shapes(self) -> tuple[Shape, ...]:
        return tuple(map(sides, self.specs))


class Fit(IntEnum):
    """How far the shapes alone speak for a reading."""

    REMOTE = 0  # the maths can be applied, but nobody would think of it
    POSSIBLE = 1
    LIKELY = 2  # enough to decode by, while the values neither bear it out nor rule it out
    USUAL = 3  # the very shapes of a well-known model


class Standing(IntEnum):
    """How far the values speak for a reading."""

    RULED_OUT = 0
    OPEN = 1  # they say nothing either way, as in an empty scene
    FLAWED = 2  # it is this kind of model, but something would make the results wrong
    BORNE_OUT = 3


class Verdict(NamedTuple):
    standing: Standing
    reason: str = ""  # why it must not be decoded, as a sentence
    code: FindingCode | None = None  # if that is a fault of the model or the board


OPEN = Verdict(Standing.OPEN)
BORNE_OUT = Verdict(Standing.BORNE_OUT)


def ruled_out(reason: str) -> Verdict:
    return Verdict(Standing.RULED_OUT, reason)


@dataclass(frozen=True, kw_only=True)
class Reading(ABC):
    """It knows the outputs by position and shape, so it applies whatever their type."""

    family: str
    fit: Fit = field(compare=False)
    options: DecodeOptions = field(compare=False)
    classes: int = 0  # how many names it takes
    has_background: bool = False  # as its class 0
    task: Task | None = None
    # What neither shapes nor values settle, and the option that does.
    assumed: str = field(default="", compare=False)
    obstacle: str = ""  # why it cannot decode, whatever the values are
    needs_scale: bool = True
    is_list: bool = False  # the model has picked its best candidates, in an order that can vary

    @abstractmethod
    def judge(self, outputs: Outputs) -> Verdict:
        """Holds the reading against one pass."""

    @abstractmethod
    def decode(self, outputs: Outputs) -> Prediction: ...

    def coarse_fault(self, model: Model) -> Verdict | None:
        """If the description alone shows that the scores are rounded away."""
        return None

    def at_conf(self, conf: float) -> Self:
        return replace(self, options=replace(self.options, conf=conf))

    def finds_nothing(self, outputs: Outputs) -> bool:
        """Only a detector can."""
        return False

    def scores(self, outputs: Outputs) -> list[Part]:
        """The parts that hold scores or their logits, where others hold coordinates."""
        return []

    def probabilities(self, outputs: Outputs) -> list[Part]:
        """The parts that are taken as probabilities just as they are."""
        return []

    @property
    def conf(self) -> float:
        """The score that a detection has to pass."""
        return 0.0

    @property
    def title(self) -> str:
        if not self.classes:
            return self.family
        return f"{self.family} with {classes_in_words(self.classes)}"

    @cached_property
    def names(self) -> tuple[str, ...]:
        if not self.classes:
            return ()
        return line_up(self.options.labels, self.classes, self.has_background)

    @property
    def fits_labels(self) -> bool:
        """Whether the number of labels speaks for this reading."""
        return bool(self.names)

    @property
    def steady_outputs(self) -> set[int]:
        """Those in which a working model may write one value throughout."""
        return set()

    def label(self, class_id: int) -> str:
        return (self.names[class_id] if class_id < len(self.names) else "") or str(class_id)


def classes_in_words(count: int) -> str:
    return "1 class" if count == 1 else f"{count:,} classes"
