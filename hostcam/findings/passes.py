"""Findings about whole tensors: frozen, unwritten, saturated, not finite, or no scores."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from hostcam.decoding import activations
from hostcam.decoding.detectors.suppression import MOST_DETECTIONS
from hostcam.decoding.part import Part
from hostcam.decoding.reading import Fit
from hostcam.decoding.results import Decoding
from hostcam.decoding.segmenters import is_class_map
from hostcam.events import Described, Event, Finding, Frame, Link, Pass, Summary, Values
from hostcam.finding_codes import FindingCode
from hostcam.findings.descriptions import not_finite_text
from hostcam.findings.frozen import Freeze
from hostcam.findings.once import Once
from hostcam.tensors.spec import Array, Tensor, TensorSpec

_FEWEST_FOR_A_RUN = 256  # in a smaller tensor, a quarter can be alike by chance
_PROBES = 128  # spread over a tensor, so that most are cleared without a full search
_SATURATED_SHARE, _FEWEST_SATURATED = 0.05, 8  # real models reach 0.3% on bright photos
_ODD_SCORES = ("double_sigmoid", "score_range")
_FULL_PASSES = 5  # a crowd can fill the list for a moment

_FROZEN = (
    "Every output has stayed the same, byte for byte, while the picture changed. The NPU is likely "
    "reading a stale input, or the sketch a stale output: check that each frame is copied to the "
    "input buffer, and that the data cache is cleaned before a run and invalidated after it."
)
_FULL = (
    f"Every pass fills the list of {MOST_DETECTIONS} boxes. Unless the scene holds that many "
    "objects, these are no scores: the family or the output's scale is wrong, or the model was "
    "given junk. Look at the numbers with `hostcam decode --numbers`."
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
                best = self._decoding.model.choice.best
                if best and best.fit == Fit.USUAL:
                    return self._of_decoding(event.t)
            case Link(source="console", state="up"):
                self._once = Once()
                self._start(())
            case Values():
                return self._of_decoding(event.t)
            case Summary() | Link(source="console"):
                # Few passes tell only where the values have not borne the family out.
                is_always_full = self._full_passes == self._passes > 0
                is_always_full = is_always_full and not self._decoding.model.choice.is_borne_out
                full = self._report(event.t, "full_list", _FULL) if is_always_full else []
                return [*self._of_decoding(event.t), *full]
            case Pass(npu_error=False):
                outputs = [tensor.spec for tensor in event.outputs]
                if outputs != self._outputs:
                    self._start(outputs)
                with np.errstate(all="ignore"):
                    return [*self._of_decoding(event.t), *self._of_pass(event)]
        return ()

    def _start(self, specs: Sequence[TensorSpec]) -> None:
        self._outputs = [spec for spec in specs if spec.io == "out"]
        self._freeze = Freeze()
        self._passes = 0
        self._full_passes = 0  # in a row

    def _report(self, t: float, code: FindingCode, text: str) -> list[Finding]:
        return self._once.report(t, code, self._outputs[0], text) if self._outputs else []

    def _of_decoding(self, t: float) -> list[Finding]:
        faults = ((fault.code, fault.reason) for fault in self._decoding.model.faults if fault.code)
        return [finding for code, text in faults for finding in self._report(t, code, text)]

    def _of_pass(self, whole: Pass) -> Iterator[Finding]:
        reading = self._decoding.model.choice.best
        steady = reading.steady_outputs if reading else set()
        # Such scores rest at another value than 0.
        has_odd_scores = any(fault.code in _ODD_SCORES for fault in self._decoding.model.faults)
        for tensor in whole.outputs:
            for code, look in _TENSOR_CHECKS.items():
                if code == "constant" and (tensor.spec.index in steady or has_odd_scores):
                    continue
                if (code, tensor.spec) not in self._once and (text := look(tensor)):
                    yield from self._once.report(whole.t, code, tensor.spec, text)
        if whole.outputs and ("frozen", whole.outputs[0].spec) not in self._once:
            family = next(iter(self._decoding.model.choice.families), None)
            if self._freeze.is_frozen(whole, family):
                yield from self._report(whole.t, "frozen", _FROZEN)
        self._passes += 1
        self._full_passes = self._full_passes + 1 if self._decoding.model.is_list_full else 0
        if self._full_passes >= _FULL_PASSES:
            yield from self._report(whole.t, "full_list", _FULL)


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
        is_the_floor = spec.is_float and value == flat.min() and length < flat.size
        if 4 * length >= flat.size and not (is_the_floor or _is_certainty(tensor, start, length)):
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
        f"{span[1]:.4g}), so those values are cut off. Unless the model always does that, the "
        "input is likely scaled differently from the calibration pictures: check the "
        "preprocessing, or quantise with pictures like these."
    )


_TENSOR_CHECKS: dict[FindingCode, Callable[[Tensor], str]] = {
    "not_finite": _not_finite,
    "constant": _constant,
    "saturated": _saturated,
}
