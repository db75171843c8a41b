"""Findings that the console alone can show: a missed header, a bad description, a crash."""

from collections.abc import Iterator

import numpy as np

from hostcam.events import Described, Event, Finding, Log, Summary, Values
from hostcam.finding_codes import FindingCode
from hostcam.packets import Link
from hostcam.protocol.console.dialects.inspection import CUT_AT_SCALE
from hostcam.protocol.neuro_n6 import firmware
from hostcam.tensors.spec import TensorSpec, format_shape

# A code, what it is about, and its text. Each code is reported once for each such subject.
_Suspicion = tuple[FindingCode, object, str]

_HEADER_MISSED = (
    "Values are arriving, but the header that describes them was missed: the sketch prints it "
    "once, about a second after reset. Press the board's reset button while hostcam is running."
)
_NPU_ERROR = (
    "The NPU reported an error and gave up a pass, so that pass's outputs are not the model's. "
    "If it repeats, check that the model's memory fits, and rebuild it with the current core."
)
_NO_Q_FORMAT = (
    "No Q-format was printed, so only raw values are shown. In NNoM 0.4.1 or later, "
    "model_io_format(model) prints it."
)
_Q_FORMAT_S = 2.0


class ConsoleFindings:
    """Reports each finding once for a connection."""

    def __init__(self) -> None:
        self._reported: set[tuple[str, object]] = set()
        self._latest: TensorSpec | None = None
        self._q_format_due: float | None = None
        # This outlives a connection, because a crashing board reconnects to send its dump.
        self._died_describing: TensorSpec | None = None

    def check(self, event: Event) -> Iterator[Finding]:
        for code, subject, text in self._suspicions(event):
            if (code, subject) not in self._reported:
                self._reported.add((code, subject))
                yield Finding(event.t, code, text)

    def _suspicions(self, event: Event) -> Iterator[_Suspicion]:
        yield from self._missing_q_format(event)
        match event:
            case Log(level="info"):
                pass
            case Log(text=line, level="error") if line.startswith(firmware.FATAL):
                subject = next(start for start in firmware.FATAL if line.startswith(start))
                yield "firmware_error", subject, f"The firmware cannot do its job. It says: {line}"
            case Log(text=line):
                yield from self._in_line(line)
            case Values(spec=None):
                yield "header_missed", None, _HEADER_MISSED
            case Values(spec=TensorSpec(is_float=True) as spec, raw=raw):
                self._died_describing = None
                if not np.isfinite(spec.dequantize_first(raw)).all():
                    yield "not_finite", spec.key, not_finite_text(spec)
            case Described(spec=spec):
                self._latest, self._died_describing = spec, None
                yield from _in_description(spec)
            case Link(source="console", state="up"):
                self._reported.clear()

    def _missing_q_format(self, event: Event) -> Iterator[_Suspicion]:
        """NNoM prints Q-formats in a later table than shapes, so that is given time to come."""
        if isinstance(event, Described):
            lacking = any(spec.q_format and spec.scale_unusable for spec in event.tensors)
            self._q_format_due = event.t + _Q_FORMAT_S if lacking else None
        elif self._q_format_due is not None and (
            event.t > self._q_format_due or isinstance(event, Summary | Link | Values)
        ):
            self._q_format_due = None
            yield "zero_scale", None, _NO_Q_FORMAT

    def _in_line(self, line: str) -> Iterator[_Suspicion]:
        if CUT_AT_SCALE.search(line):
            self._died_describing = self._latest
        elif found := firmware.CRASH_DUMP.match(line):
            what = f"The board crashed ({found['fault']})."
            yield "board_crash", "now", f"{what} {self._crash_advice()}"
        elif found := firmware.EARLIER_CRASH.match(line):
            what = f"The board's last reset followed a crash ({found['fault']})."
            yield "board_crash", "earlier", f"{what} {self._crash_advice()}"
        elif line.startswith(firmware.ASSERTION):
            advice = "The line that names it is in the console. Fix that and reset the board."
            yield "board_crash", "now", f"An assertion failed and its task has stopped. {advice}"
        elif line.startswith(firmware.NPU_ERROR):
            yield "npu_error", None, _NPU_ERROR

    def _crash_advice(self) -> str:
        spec = self._died_describing
        if spec is None:
            return "Look up its PC and LR with arm-none-eabi-addr2line on the sketch's .elf."
        kind = "a float output" if spec.is_float else "not quantised"
        return (
            f"The sketch read the scale of {spec.key}, which is {kind}, so its scale and offset "
            "pointers are NULL. Guard both reads with `if (out[i].scale) { ... }`."
        )


def not_finite_text(spec: TensorSpec) -> str:
    return (
        f"{spec.key} holds NaN or infinity. Either it is not {spec.dtype} (see --dtype), the "
        "buffer was overwritten, or the model overflows on this input: run it on the host to see."
    )


def _in_description(spec: TensorSpec) -> Iterator[_Suspicion]:
    if not spec.fits:
        text = (
            f"{spec.key} has {spec.nbytes:,} bytes, which do not fit {spec.size:,} {spec.dtype} "
            f"elements ({format_shape(spec.memory_shape)}). The line may be damaged or the buffer "
            "padded: reset the board, and check that the sketch prints the tensor's own length."
        )
        yield "size_mismatch", spec, text
    if spec.scale_unusable and not spec.q_format:
        text = (
            f"{spec.key} has no usable scale and zero point, so only raw values are shown. "
            "A scale under 0.0000005 prints as zero: print more decimals, and check that the "
            "model was calibrated when it was quantised."
        )
        yield "zero_scale", spec, text
