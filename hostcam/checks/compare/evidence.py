"""The passes that are worth comparing, and why the others are not."""

from collections import Counter
from dataclasses import replace

import numpy as np

from hostcam import limits
from hostcam.checks.compare.inputs import held_shape
from hostcam.checks.compare.shapes import turned
from hostcam.checks.compare.verdict import Comparison
from hostcam.events import DamagedPass, Described, Event, Finding, Pass
from hostcam.tensors.pictures import picture_shape
from hostcam.tensors.spec import Tensor, TensorSpec

_MOST_VALUES = 8 * limits.MIB  # a comparison holds each of them some thirty times, as floats
_FLAT_LEVELS = 3  # a sensor's noise in the dark, as a standard deviation out of 255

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


class Evidence:
    """Takes events until it has enough passes of one model."""

    def __init__(self, wanted: int, needs_input: bool) -> None:
        self.passes: list[Pass] = []
        self.positions: list[int] = []  # of each among all passes, of use or not
        self.before: list[Pass | None] = []  # the pass that came before each
        self.described: tuple[TensorSpec, ...] = ()
        self._left_out = Counter[str]()
        self._board_fault = ""
        self.is_complete = False
        self._wanted, self._needs_input = wanted, needs_input
        self._last: Pass | None = None
        self._finished = 0

    def add(self, event: Event) -> str | None:
        """The reason for leaving a pass out, the first time that it applies."""
        reason = None
        match event:
            case _ if self.is_complete:
                pass
            case Described(tensors=tensors) if not self.passes:
                self.described = tensors
            case Finding(code="firmware_error" | "board_crash", text=text):
                self._board_fault = text
                return text
            case DamagedPass() | Pass(npu_error=True):
                reason = _NPU_ERROR if isinstance(event, Pass) else _DAMAGED
                self._last = None
                self._finished += 1  # it had its input, and so its place in a reference
            case Pass():
                if event.input is None and self._needs_input:
                    reason = _NO_INPUT
                elif event.input and _is_flat(event.input):
                    reason = _FLAT
                else:
                    self._keep(event)
                self._last = event
                self._finished += 1
        if reason:
            self._left_out[reason] += 1
        return reason if reason and self._left_out[reason] == 1 else None

    @property
    def why_none(self) -> str:
        """The reason of the pass that came nearest to being of use."""
        reasons = (_FLAT, _NO_INPUT, _NPU_ERROR, _DAMAGED)
        no_passes = (
            f"No whole pass arrived. {self._board_fault}" if self._board_fault else _NO_PASSES
        )
        return next((reason for reason in reasons if self._left_out[reason]), no_passes)

    def with_board_fault(self, comparison: Comparison) -> Comparison:
        """The passes before a crash may match, but the board that crashed is not right."""
        if not (self._board_fault and self.passes):
            return comparison
        if comparison.verdict != "match":
            return replace(comparison, notes=(*comparison.notes, self._board_fault))
        text = f"The passes that came match, but then the board failed. {self._board_fault}"
        return replace(comparison, verdict="inconclusive", text=text)

    @property
    def omissions(self) -> list[str]:
        return [f"Passes left out: {count:,}. {why}" for why, count in self._left_out.items()]

    def _keep(self, one: Pass) -> None:
        specs = self._specs(one)
        if self.passes and specs != self._specs(self.passes[0]):
            self._left_out["The board's description changed, so the comparison ends there."] += 1
            self.is_complete = True
            return
        self.described, self._board_fault = specs, ""
        self.passes.append(one)
        self.positions.append(self._finished)
        self.before.append(self._last if self._last and self._specs(self._last) == specs else None)
        room = max(2, _MOST_VALUES // sum(spec.size for spec in specs))
        self.is_complete = len(self.passes) >= min(self._wanted, room)

    def _specs(self, one: Pass) -> tuple[TensorSpec, ...]:
        inputs = [one.input] if one.input and self._needs_input else []
        return tuple(tensor.spec for tensor in (*inputs, *one.outputs))


def _is_flat(given: Tensor) -> bool:
    values = np.nan_to_num(given.values).astype(float)
    if not (shape := picture_shape(given.spec)):
        return bool(values.size > 1 and values.min() == values.max())
    colours = turned(values, held_shape(given.spec)).reshape(-1, shape[2])
    low, high = given.spec.real_range or (0, 1 if given.spec.is_float else 255)
    return bool(colours.std(axis=0).max() < _FLAT_LEVELS * (high - low) / 255)
