"""What every decoder offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import ClassVar

from hostcam.decoding.decoders.part import Part
from hostcam.decoding.labels import line_up
from hostcam.decoding.options import DecodeOptions
from hostcam.predictions import Prediction
from hostcam.tensors.spec import Shape, TensorSpec

Size = tuple[int, int]  # width, height
Outputs = Sequence[Part]


class Fit(IntEnum):
    """How well a model fits a family."""

    REMOTE = 0  # the maths can be applied, but only --family would suggest it
    POSSIBLE = 1  # listed, but not decoded unless asked for
    PLAUSIBLE = 2
    LIKELY = 3
    SURE = 4
    ASKED_FOR = 5


class MisfitError(Exception):
    """The outputs cannot be this family's."""


def require(condition: object) -> None:
    if not condition:
        raise MisfitError


@dataclass(frozen=True)
class Model:
    outputs: tuple[TensorSpec, ...]
    input_size: Size | None

    @cached_property
    def shapes(self) -> list[Shape]:
        """Without axes of 1, which exports add and printouts lose."""
        return [tuple(side for side in spec.memory_shape if side != 1) for spec in self.outputs]

    def only(self, *ranks: int) -> Shape:
        """The shape of the one output."""
        require(len(self.shapes) == 1 and len(self.shapes[0]) in ranks)
        return self.shapes[0]


class Decoder(ABC):
    """One family's reading of one model. It knows the outputs only by position and shape."""

    family: ClassVar[str]
    needs: ClassVar[str]  # the outputs, in words
    probability_scores: ClassVar[bool] = False  # always, as opposed to logits or either
    needs_scale: ClassVar[bool] = True

    fit = Fit.LIKELY
    classes = 0  # how many names it takes
    has_background = False  # as its class 0
    default_conf = 0.5
    default_iou = 0.5
    assumed = ""  # what the shapes left open, and the option that settles it
    obstacle = ""  # why it cannot decode

    def __init__(self, model: Model, options: DecodeOptions) -> None:
        self.model = model
        self.options = options
        self.match()

    @abstractmethod
    def match(self) -> None:
        """Works out the layout from the description, or raises MisfitError."""

    @abstractmethod
    def decode(self, outputs: Outputs) -> Prediction: ...

    def judge(self, outputs: Outputs) -> Fit:
        """The fit, now that there are values to go by."""
        return self.fit

    def scores(self, outputs: Outputs) -> list[Part]:
        """The parts that hold scores, where others hold coordinates."""
        return []

    @property
    def conf(self) -> float:
        return self.default_conf if self.options.conf is None else self.options.conf

    @property
    def iou(self) -> float:
        return self.default_iou if self.options.iou is None else self.options.iou

    @cached_property
    def names(self) -> tuple[str, ...]:
        if not self.classes:
            return ()
        return line_up(self.options.labels, self.classes, self.has_background)

    def label(self, class_id: int) -> str:
        return (self.names[class_id] if class_id < len(self.names) else "") or str(class_id)
