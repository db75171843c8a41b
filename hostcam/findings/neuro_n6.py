"""Findings in what the Neuro N6's firmware prints: a crash, an NPU error, a fatal notice."""

from collections.abc import Sequence

from hostcam.events import Described, Event, Finding, Link, Log, Values
from hostcam.findings.once import Once
from hostcam.protocol.console.dialects.inspection import CUT_AT_SCALE
from hostcam.protocol.neuro_n6 import firmware
from hostcam.tensors.spec import TensorSpec

_NPU_ERROR = (
    "The NPU reported an error and gave up a pass, so that pass's outputs are not the model's. "
    "If it repeats, check that the model's memory fits, and rebuild it with the current core."
)
_ASSERTION = (
    "An assertion failed and its task has stopped. The line that names it is in the console. "
    "Fix that and reset the board."
)


class FirmwareFindings:
    def __init__(self) -> None:
        self._once = Once()
        self._latest: TensorSpec | None = None
        # This outlives a connection, because a crashing board reconnects to send its dump.
        self._died_describing: TensorSpec | None = None

    def check(self, event: Event) -> Sequence[Finding]:
        match event:
            case Log(t, line, level):
                return () if level == "info" else self._in_line(t, line)
            case Values(spec=TensorSpec(is_float=True)):
                self._died_describing = None
            case Described(spec=spec):
                self._latest, self._died_describing = spec, None
            case Link(source="console", state="up"):
                self._once = Once()
        return ()

    def _in_line(self, t: float, line: str) -> Sequence[Finding]:
        if CUT_AT_SCALE.search(line):
            self._died_describing = self._latest
        elif found := firmware.CRASH_DUMP.match(line):
            text = f"The board crashed ({found['fault']}). {self._crash_advice()}"
            return self._once.report(t, "board_crash", "now", text)
        elif found := firmware.EARLIER_CRASH.match(line):
            text = f"The board's last reset followed a crash ({found['fault']})."
            return self._once.report(t, "board_crash", "earlier", f"{text} {self._crash_advice()}")
        elif line.startswith(firmware.ASSERTION):
            return self._once.report(t, "board_crash", "now", _ASSERTION)
        elif line.startswith(firmware.NPU_ERROR):
            return self._once.report(t, "npu_error", None, _NPU_ERROR)
        elif notice := firmware.fatal_notice(line):
            text = f"The firmware cannot do its job. It says: {line}"
            return self._once.report(t, "firmware_error", notice, text)
        return ()

    def _crash_advice(self) -> str:
        spec = self._died_describing
        if spec is None:
            return "Look up its PC and LR with arm-none-eabi-addr2line on the sketch's .elf."
        kind = "a float output" if spec.is_float else "not quantised"
        return (
            f"The sketch read the scale of {spec.key}, which is {kind}, so its scale and offset "
            "pointers are NULL. Guard both reads with `if (out[i].scale) { ... }`."
        )
