"""Notes in a recording of the tensors that were described by then.

A board may describe its tensors only once. A checkpoint gives them to a reader that starts later,
after a seek or after a damaged part.
"""

import json
import math

from hostcam.errors import LimitError
from hostcam.packets import Checkpoint
from hostcam.tensors import spec_json
from hostcam.tensors.spec import TensorSpec

INTERVAL_S = 2.0  # the most that a seek has to parse before its target
NOTHING_KNOWN = "[]"


class CheckpointTimer:
    """A checkpoint is due at every change of the tensors, and at intervals."""

    def __init__(self) -> None:
        self._t = -math.inf
        self._tensors: tuple[TensorSpec, ...] = ()

    def after(self, t: float, tensors: tuple[TensorSpec, ...]) -> Checkpoint | None:
        """The checkpoint that is due, if any, once the packet of this time has been parsed."""
        if tensors == self._tensors and t - self._t < INTERVAL_S:
            return None
        self._t, self._tensors = t, tensors
        return checkpoint(t, tensors)


def checkpoint(t: float, tensors: tuple[TensorSpec, ...]) -> Checkpoint:
    return Checkpoint(t, json.dumps([spec_json.to_json(spec) for spec in tensors]))


def known_tensors(note: Checkpoint) -> tuple[TensorSpec, ...]:
    try:
        return tuple(map(spec_json.from_json, json.loads(note.tensors)))
    except (ValueError, TypeError, RecursionError, LimitError):
        return ()  # a damaged note: values stay raw, and a finding says so
