"""What is known of the model's tensors: the board's word, filled in by the user's."""

import math
from dataclasses import dataclass, replace

from hostcam.events import Described, Event, Notice
from hostcam.tensors.spec import STORAGE, TensorSpec


@dataclass(frozen=True)
class Hints:
    dtype: str | None = None  # the outputs' type, where the printout leaves it open
    tensors: tuple[TensorSpec, ...] = ()  # stand in until the board describes its own
    model_outputs: tuple[TensorSpec, ...] = ()  # the file's, whose types the board's may not be

    def correct(self, spec: TensorSpec) -> TensorSpec:
        """`spec` with the type that the user knows it to have."""
        # Four bytes wide is taken as float32, but could be a class map of integers.
        if spec.io == "in" or not (spec.dtype_assumed or spec.dtype == "float32"):
            return spec
        types = (_type_by_twin(spec, twin) for twin in (*self.tensors, *self.model_outputs))
        dtype = self.dtype or next(filter(None, types), None)
        if dtype is None or STORAGE[dtype].itemsize != spec.storage.itemsize:
            return spec
        if "float" in dtype:
            spec = replace(spec, scale=None, zero_point=None, axis=None, scale_unusable=False)
        return replace(spec, dtype=dtype, dtype_assumed=False)


class Description:
    """The tensors of the model that is running, as far as they are known."""

    def __init__(self, hints: Hints) -> None:
        self._hints = hints
        self._specs: dict[tuple[str, int], TensorSpec] = {}
        self.tensors: tuple[TensorSpec, ...] = ()
        self.changes: dict[float, tuple[TensorSpec, ...]] = {}  # by time, until somebody clears it
        self._stand_ins = False
        self.listed = 0  # how many outputs the board's latest list has had
        self._list_has_ended = False
        self._lists_between_values = False

    @property
    def is_boards_own(self) -> bool:
        return bool(self._specs) and not self._stand_ins

    def get(self, io: str, index: int) -> TensorSpec | None:
        return self._specs.get((io, index))

    def forget(self, t: float) -> None:
        self._specs.clear()
        self._note_change(t)
        self._stand_ins = False

    def end_list(self, t: float) -> list[Event]:
        """The board has listed its outputs. Any known beyond those were an earlier model's."""
        self._list_has_ended = True
        gone = [key for key in self._specs if key[0] == "out" and key[1] >= self.listed]
        first = self.get("out", 0)
        if not (gone and first) or self._lists_between_values:
            return []
        for key in gone:
            del self._specs[key]
        self._note_change(t)
        return [Described(t, first, self.tensors)]

    def assume(self, t: float, tensors: tuple[TensorSpec, ...]) -> list[Event]:
        events = [event for spec in tensors for event in self.learn(t, spec)]
        self._stand_ins = bool(tensors)
        return events

    def learn(self, t: float, spec: TensorSpec) -> list[Event]:
        spec = self._hints.correct(spec)
        known = self.get(spec.io, spec.index)
        if spec.io == "out":
            self._count_listed(spec.index)
        if self._stand_ins:
            self._specs.clear()
            self._stand_ins = False
        elif known == spec:
            return []
        elif known and spec.index == 0 and not _completes(spec, known):
            # Another model: its tensors are listed in order, so the rest will follow.
            self._specs = {key: old for key, old in self._specs.items() if old.io != spec.io}
        self._specs[spec.io, spec.index] = spec
        self._note_change(t)
        events: list[Event] = [Described(t, spec, self.tensors)]
        if spec.io == "out" and self._hints.dtype not in (None, spec.dtype):
            text = f"--dtype does not apply to {spec.key}: its description shows {spec.dtype}."
            events.append(Notice(t, text))
        return events

    def _note_change(self, t: float) -> None:
        self.tensors = self.changes[t] = tuple(self._specs[key] for key in sorted(self._specs))

    def _count_listed(self, index: int) -> None:
        if index == 0:
            self.listed = 0
        elif self._list_has_ended and index == self.listed:
            # A sketch that prints values after each header. Its list has no end to go by.
            self._lists_between_values = True
        self.listed, self._list_has_ended = max(self.listed, index + 1), False


def _completes(spec: TensorSpec, known: TensorSpec) -> bool:
    """Whether `spec` brings the scale that was missing, as NNoM's last table does."""
    return known.scale_unusable and (known.name, known.shape) == (spec.name, spec.shape)


def _type_by_twin(spec: TensorSpec, twin: TensorSpec) -> str | None:
    """The type of `spec`, if `twin` is the same tensor with its type known."""
    if isinstance(spec.scale, float) and isinstance(twin.scale, float):
        same_scale = math.isclose(spec.scale, twin.scale, abs_tol=1e-6)  # six printed decimals
    else:
        same_scale = spec.scale == twin.scale
    if twin.dtype_assumed or not same_scale or (spec.key, spec.nbytes) != (twin.key, twin.nbytes):
        return None
    if spec.zero_point == twin.zero_point:
        return twin.dtype
    if isinstance(spec.zero_point, int) and isinstance(twin.zero_point, int):
        # A board's compiler can change the sign, which moves the zero point by 128.
        shift = spec.zero_point - twin.zero_point
        return {("int8", 128): "uint8", ("uint8", -128): "int8"}.get((twin.dtype, shift))
    return None
