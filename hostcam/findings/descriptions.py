"""Findings about the tensors' descriptions and the value lines, whichever runtime printed them."""

from collections.abc import Iterator

import numpy as np

from hostcam.events import Described, Event, Finding, Link, Summary, Values
from hostcam.findings.once import Once
from hostcam.tensors.spec import TensorSpec, format_shape

_HEADER_MISSED = (
    "Values are arriving, but the header that describes them was missed: the sketch prints it "
    "once, about a second after reset. Press the board's reset button while hostcam is running."
)
_NO_Q_FORMAT = (
    "No Q-format was printed, so only raw values are shown. In NNoM 0.4.1 or later, "
    "model_io_format(model) prints it."
)
_Q_FORMAT_S = 2.0  # a table of 200 layers takes about that long at 115200 baud


class DescriptionFindings:
    def __init__(self) -> None:
        self._once = Once()
        self.due_at: float | None = None  # any event after this time brings a finding

    def check(self, event: Event) -> Iterator[Finding]:
        t = event.t
        if self._q_format_is_overdue(event):
            yield from self._once.report(t, "zero_scale", None, _NO_Q_FORMAT)
        match event:
            case Values(spec=None):
                yield from self._once.report(t, "header_missed", None, _HEADER_MISSED)
            case Values(spec=TensorSpec(is_float=True) as spec, raw=raw):
                if not np.isfinite(spec.dequantize_first(raw)).all():
                    yield from self._once.report(t, "not_finite", spec.key, not_finite_text(spec))
            case Described(spec=spec):
                if not spec.fits:
                    yield from self._once.report(t, "size_mismatch", spec, _size_text(spec))
                if spec.scale_unusable and not spec.q_format:
                    yield from self._once.report(t, "zero_scale", spec, _scale_text(spec))
            case Link(source="console", state="up"):
                self._once = Once()

    def _q_format_is_overdue(self, event: Event) -> bool:
        """NNoM prints Q-formats in a later table than shapes, so that is given time to come."""
        if isinstance(event, Described):
            lacking = any(spec.q_format and spec.scale_unusable for spec in event.tensors)
            self.due_at = event.t + _Q_FORMAT_S if lacking else None
        elif self.due_at is not None and (
            event.t > self.due_at or isinstance(event, Summary | Link | Values)
        ):
            self.due_at = None
            return True
        return False


def not_finite_text(spec: TensorSpec) -> str:
    return (
        f"{spec.key} holds NaN or infinity. Either it is not {spec.dtype} (see --dtype), the "
        "buffer was overwritten, or the model overflows on this input: run it on the host to see."
    )


def _size_text(spec: TensorSpec) -> str:
    return (
        f"{spec.key} has {spec.nbytes:,} bytes, which do not fit {spec.size:,} {spec.dtype} "
        f"elements ({format_shape(spec.memory_shape)}). The line may be damaged or the buffer "
        "padded: reset the board, and check that the sketch prints the tensor's own length."
    )


def _scale_text(spec: TensorSpec) -> str:
    return (
        f"{spec.key} has no usable scale and zero point, so only raw values are shown. "
        "A scale under 0.0000005 prints as zero: print more decimals, and check that the "
        "model was calibrated when it was quantised."
    )
