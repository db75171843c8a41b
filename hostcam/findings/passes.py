"""Findings about whole tensors: frozen, unwritten, saturated, not finite, too coarse."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from hostcam.decoding.decoders import activations
from hostcam.decoding.decoders.base import Fit
from hostcam.decoding.decoders.part import Part
from hostcam.decoding.decoders.semseg import is_class_map
from hostcam.decoding.families import Reading
from hostcam.decoding.results import Decoding
from hostcam.events import Described, Event, Finding, Frame, Link, Pass, Summary, Values
from hostcam.finding_codes import FindingCode
from hostcam.findings.descriptions import not_finite_text
from hostcam.findings.frozen import Freeze
from hostcam.findings.once import Once
from hostcam.tensors.spec import Array, Tensor, TensorSpec

_FEWEST_FOR_A_RUN = 256  # in a smaller tensor, a quarter can be alike by chance
_PROBES = 128  # spread over a tensor, so that most are cleared without a full search
_SATURATED_SHARE, _FEWEST_SATURATED = 0.05, 8  # real models reach 0.3% on bright photos
_COARSEST_STEP = 0.08  # real models that work reach 0.025

_FROZEN = (
    "Every output has stayed the same, byte for byte, while the picture changed. The NPU is likely "
    "reading a stale input, or the sketch a stale output: check that each frame is copied to the "
    "input buffer, and that the data cache is cleaned before a run and invalidated after it."
)


class PassFindings:
    """Goes by the family that `decoding` has chosen by the time of each event."""

    def __init__(self, decoding: Decoding) -> None:
        self._decoding = decoding
        self._once = Once()
        self._start(())

    def check(self, event: Event) -> Sequence[Finding]:
        match event:
            case Frame():
                self._freeze.see(event)
            case Described(tensors=specs):
                self._start(specs)
                # More outputs may follow and change the family, unless there is no mistaking it.
                if self._decoding.reading and self._decoding.reading.fit == Fit.SURE:
                    return self._of_description(event.t)
            case Link(source="console", state="up"):
                self._once = Once()
                self._start(())
            case Values() | Summary() | Link(source="console"):
                return self._of_description(event.t)
            case Pass(npu_error=False):
                outputs = [tensor.spec for tensor in event.outputs]
                if outputs != self._outputs:
                    self._start(outputs)
                with np.errstate(all="ignore"):
                    return [*self._of_description(event.t), *self._of_pass(event)]
        return ()

    def _start(self, specs: Sequence[TensorSpec]) -> None:
        self._outputs = [spec for spec in specs if spec.io == "out"]
        self._freeze = Freeze()
        self._description_checked = False

    def _of_description(self, t: float) -> list[Finding]:
        findings = []
        if self._decoding.reading and not self._description_checked:
            self._description_checked = True
            for spec, text in _coarse_scores(self._decoding.reading):
                findings += self._once.report(t, "coarse_scale", spec, text)
        return findings

    def _of_pass(self, whole: Pass) -> Iterator[Finding]:
        for tensor in whole.outputs:
            for code, look in _TENSOR_CHECKS.items():
                if (code, tensor.spec) not in self._once and (text := look(tensor)):
                    yield from self._once.report(whole.t, code, tensor.spec, text)
        if whole.outputs and ("frozen", whole.outputs[0].spec) not in self._once:
            family = self._decoding.reading.family if self._decoding.reading else None
            if self._freeze.is_frozen(whole, family):
                yield from self._once.report(whole.t, "frozen", whole.outputs[0].spec, _FROZEN)


def _coarse_scores(reading: Reading) -> Iterator[tuple[TensorSpec, str]]:
    decoder = reading.decoder
    if reading.obstacle or not decoder.probability_scores:
        return
    # Tensors that hold each element's step show the scores' own, even where scales are per-axis.
    for steps in decoder.scores(list(map(_steps, decoder.model.outputs))):
        if (step := float(steps.raw.max())) > _COARSEST_STEP:
            text = (
                f"The scores in {steps.spec.key} move in steps of {step:.3g}, too coarse for "
                "probabilities: most will round to zero. They likely share one scale with boxes in "
                "pixels. Export with normalised boxes, or with the scores as their own output."
            )
            yield steps.spec, text


def _steps(spec: TensorSpec) -> Part:
    shape = [1] * len(spec.memory_shape)
    if isinstance(spec.scale, tuple):
        shape[spec.axis or 0] = -1
    steps = np.broadcast_to(np.reshape(spec.scale or 0.0, shape), spec.memory_shape)
    return Part(steps.squeeze(), spec)


def _not_finite(tensor: Tensor) -> str:
    spec = tensor.spec
    if not spec.is_float:
        return ""
    values = tensor.raw if tensor.raw.dtype.kind == "f" else tensor.values
    return "" if np.isfinite(values).all() else not_finite_text(spec)


def _constant(tensor: Tensor) -> str:
    spec, flat = tensor.spec, tensor.raw.ravel()
    if flat.size < _FEWEST_FOR_A_RUN or is_class_map(spec):
        return ""
    # A run over a quarter of the tensor has to cover a quarter of any evenly spaced probes.
    for value, hits in itertools.groupby(flat[:: flat.size // _PROBES].tolist()):
        if 4 * len(list(hits)) < _PROBES or value in _resting_values(spec):
            continue
        start, length = _longest_run(flat == value)
        if 4 * length >= flat.size and not _is_certainty(tensor, start, length):
            return (
                f"{spec.key} holds the raw value {value:g} in {length:,} of its {flat.size:,} "
                f"elements in a row, from element {start:,}. That part was likely never written: "
                "check that the run has finished before the buffer is read, that the data cache "
                "is invalidated, and that the weights are flashed."
            )
    return ""


def _resting_values(spec: TensorSpec) -> tuple[int, ...]:
    """What a working model writes where it has nothing to say: the zero point, or the floor."""
    if spec.storage.kind not in "iu" or spec.is_float:
        return (0,)
    points = spec.zero_point if isinstance(spec.zero_point, tuple) else (spec.zero_point or 0,)
    return np.iinfo(spec.storage).min, *points


def _longest_run(flags: Array) -> tuple[int, int]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    starts, lengths = edges[::2], edges[1::2] - edges[::2]
    return int(starts[lengths.argmax()]), int(lengths.max())


def _is_certainty(tensor: Tensor, start: int, length: int) -> bool:
    """Channel-first, the background of an empty scene is one run of the probability 1."""
    values, (low, high) = tensor.values.ravel(), activations.PROBABILITY_RANGE
    are_probabilities = low <= values.min() and values.max() <= high
    is_map = tensor.raw.squeeze().ndim > 2
    return bool(is_map and are_probabilities and values[start] > 0.99 and 2 * length <= values.size)


def _saturated(tensor: Tensor) -> str:
    spec = tensor.spec
    if spec.scale is None or spec.storage.kind not in "iu" or is_class_map(spec):
        return ""
    bounds = np.iinfo(spec.storage)
    top = np.count_nonzero(tensor.raw == bounds.max) if tensor.raw.max() == bounds.max else 0
    # The floor alone is where a working model's activations and hopeless logits come to rest.
    if top < max(_FEWEST_SATURATED, _SATURATED_SHARE / 2 * spec.size):
        return ""
    span, resting = spec.real_range, _resting_values(spec)[1:]
    assert span
    if activations.made_for_probabilities(spec) or activations.holds_probabilities(Part.of(tensor)):
        return ""
    clipped = top + (0 if bounds.min in resting else np.count_nonzero(tensor.raw == bounds.min))
    if clipped < _SATURATED_SHARE * spec.size or bounds.max in resting:
        return ""
    return (
        f"{clipped / spec.size:.0%} of {spec.key} is at the end of its range ({span[0]:.4g} to "
        f"{span[1]:.4g}), so those values are cut off. The input is likely scaled differently from "
        "the calibration pictures: check the preprocessing, or quantise with pictures like these."
    )


_TENSOR_CHECKS: dict[FindingCode, Callable[[Tensor], str]] = {
    "not_finite": _not_finite,
    "constant": _constant,
    "saturated": _saturated,
}
