"""The passes that are worth comparing, and why the others are not."""

from collections import Counter
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from hostcam import limits
from hostcam.checks.compare.shapes import input_sides, transposed_to
from hostcam.events import DamagedPass, Described, Event, Finding, Pass
from hostcam.tensors.pictures import picture_shape
from hostcam.tensors.spec import Tensor, TensorSpec

_MOST_VALUES = 16 * limits.MIB  # a comparison holds each of them some fifteen times, as floats
_FLAT_LEVELS = 3  # a sensor's noise in the dark, as a standard deviation out of 255
_MOST_OF_ANOTHER_MODEL = 64  # passes, before the one that is wanted is taken to be absent

_NO_PASSES = (
    "No whole pass arrived. Flash a sketch from `hostcam sketch --with-input`: the inspection "
    "sketch sends only a few values."
)
_DAMAGED = "The pass arrived damaged. Close other programs on the port, and check the cable."
_NPU_ERROR = (
    "The NPU reported an error, so the outputs are not the model's. Check that the weights are "
    "flashed."
)
_NO_INPUT = (
    "The board sent no input, so the model cannot be run on it. Flash a sketch from "
    "`hostcam sketch --with-input`."
)
_FLAT = (
    "The input is a black or flat frame, which cannot tell right from wrong. Point the camera at "
    "a lit, colourful scene."
)
_ANOTHER_MODEL = "The pass is of a model with other shapes."
_REPLACED = (
    "The board described this model, and then another before a pass of this one came. If two "
    "models take turns, describe each before each of its passes."
)
_DESCRIBED_ANEW = "The board described the model with other types or scales than at first."


class Expected(Protocol):
    """What the board is compared with."""

    needs_input: bool

    def misfit(self, specs: Sequence[TensorSpec], are_all: bool) -> str:
        """Why these tensors are another model's, or nothing."""


class UsablePasses:
    """Takes events until it has enough passes of the expected model."""

    def __init__(self, wanted: int, expected: Expected) -> None:
        self.passes: list[Pass] = []
        self.positions: list[int] = []  # of each among all of that model's passes, usable or not
        self.before: list[Pass | None] = []  # that model's pass before each
        self.board_fault = ""  # a crash since the last usable pass
        self.is_complete = False
        self._wanted, self._expected = wanted, expected
        self._left_out = Counter[str]()
        self._misfit = ""
        self._was_described = False
        self._last: Pass | None = None
        self._finished = 0

    def add(self, event: Event) -> str | None:
        """The reason for leaving a pass out, the first time that it applies."""
        reason = None
        match event:
            case _ if self.is_complete:
                pass
            case Described(tensors=specs):
                self._misfit = self._expected.misfit(specs, are_all=False)
                self._was_described |= not self._expected.misfit(specs, are_all=True)
            case Finding(code="firmware_error" | "board_crash", text=text):
                self.board_fault = text
                return text
            case DamagedPass() if not self._misfit:
                reason, self._last = _DAMAGED, None
                self._finished += 1  # it had its input, and so its place in a reference
            case Pass():
                reason = self._take(event)
        if reason:
            self._left_out[reason] += 1
        if not self._finished and self._left_out[_ANOTHER_MODEL] >= _MOST_OF_ANOTHER_MODEL:
            self.is_complete = True
        return reason if reason and self._left_out[reason] == 1 else None

    @property
    def another_model(self) -> str:
        """What shows that the expected model is not on the board at all, or nothing."""
        return "" if self._finished or self._was_described else self._misfit

    @property
    def why_none(self) -> str:
        """The reason of the pass that came nearest to being usable."""
        for reason in (_FLAT, _NO_INPUT, _NPU_ERROR, _DAMAGED):
            if self._left_out[reason]:
                return reason
        if self._misfit:
            return _REPLACED
        return f"No whole pass arrived. {self.board_fault}" if self.board_fault else _NO_PASSES

    @property
    def omissions(self) -> list[str]:
        return [f"Passes left out: {count:,}. {why}" for why, count in self._left_out.items()]

    def _take(self, whole: Pass) -> str | None:
        specs = self._specs(whole)
        self._misfit = self._expected.misfit(specs, are_all=True)
        if self._misfit:
            return _ANOTHER_MODEL
        reason = self._why_unusable(whole)
        if not reason:
            self.board_fault = ""
            self.passes.append(whole)
            self.positions.append(self._finished)
            self.before.append(
                self._last if self._last and self._specs(self._last) == specs else None
            )
            room = max(2, _MOST_VALUES // sum(spec.size for spec in specs))
            self.is_complete = len(self.passes) >= min(self._wanted, room)
        self._last = None if whole.npu_error else whole
        self._finished += 1
        return reason

    def _why_unusable(self, whole: Pass) -> str | None:
        if whole.npu_error:
            return _NPU_ERROR
        if whole.input is None and self._expected.needs_input:
            return _NO_INPUT
        if whole.input and _is_flat(whole.input):
            return _FLAT
        if self.passes and self._specs(whole) != self._specs(self.passes[0]):
            return _DESCRIBED_ANEW
        return None

    def _specs(self, whole: Pass) -> tuple[TensorSpec, ...]:
        tensors = whole.tensors if self._expected.needs_input else whole.outputs
        return tuple(tensor.spec for tensor in tensors)


def _is_flat(given: Tensor) -> bool:
    values = np.nan_to_num(given.values)
    if not (shape := picture_shape(given.spec)):
        return bool(values.size > 1 and values.min() == values.max())
    colours = transposed_to(values, input_sides(given.spec)).reshape(-1, shape.channels)
    low, high = given.spec.real_range or (0, 1 if given.spec.is_float else 255)
    spread = colours[:: 1 + len(colours) // 10_000].std(axis=0, dtype=float).max()
    return bool(spread < _FLAT_LEVELS * (high - low) / 255)
