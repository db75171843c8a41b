"""The lines that the Neuro N6 core prints beside the sketch's own, and how grave each is.

Other boards print tags such as `[NET]` too, and mean something else by them. So these rules apply
to a console only from the first line that no other firmware would print.
"""

import re

from hostcam.packets import Level

_OWN_TAGS = (
    "VISION WARN|NNSNAP|NeuroN6|MayaW476|EthernetN6|VD66GY|hostcam|JPGBUF|LBINIT|LCDBUF|LBALLOC|"
    "OVREG|CSIRAW|CSIDEC|CAMDBG|LCDDBG|LBDBG|LBGEO|CSILIVE|JAMBREAK|VENCDUMP|VENCCFG|VENCBUD|"
    "WDGTEST|PSRAMBW"
)
_COMMON_TAGS = (
    r"BOOT|VISION|CAM|NN|NPU|NET|CSI|ASSERT|DIAG|CLK|XSPI|RATE|VENC|VSWR ?\d+|QOS|LCD|DREG(?: \w+)?"
)
# How the core's lines go on after a common tag.
_OWN_WORDS = {
    "BOOT": r"reset: (?:power-on|reset pin|software reset \(|watchdog \(|window watchdog"
    r"|CPU lockup|wake from standby|brown-out \(|unknown\n|.{1,60} \| prev crash: )",
    "VISION": r"camera '\w+' did not start|no camera (?:sensor declared|frame in 1 s)|cfg\.nn is "
    r"|not enough memory|the encoder line buffer|begin\(\) called again|more than 32 post",
    "CAM": r"\d+ fps is not supported|unknown sensor pixel format",
    "NN": r"the camera resolution is too high|inference o(?:n\n|ff;)",
    "NPU": "a model keeps |ATON error",
    "NET": "host (?:attached|detached|sent something)|the host stopped reading",
    "CSI": "PHY (?:bitrate re-config|set for) ",
    "ASSERT": r"\S{1,200}:\d+ in .{1,200}\(\): '",
    "DIAG": r"hdcmipp\.State=|no camera; ",
    "RATE": r"cap=\d+fps enc=",
}
# What only this firmware prints: those lines, a crash dump, or the inspection sketch's header.
SIGNATURE = re.compile(
    (
        rf"\[(?:(?:{_OWN_TAGS}|ERRDUMP)\] |(?<=out\[)(?<!@hc out\[)\d+\] \S{{1,200}} shape=|"
        + "|".join(rf"{tag}\] (?:{words})" for tag, words in _OWN_WORDS.items())
        + ")"
    ).encode()
)

_TAGS = f"{_OWN_TAGS}|{_COMMON_TAGS}"
LINE_START = re.compile(rf"\[(?:{_TAGS})\] |=== \[ERRDUMP\] ".encode())
# The same tags, where something comes before them on their line.
INTERRUPTION = re.compile(rf"\[(?<=[^\n]\[)(?:{_TAGS}|ERRDUMP)\] ".encode())

CRASH_DUMP = re.compile(r"=== \[ERRDUMP\] Neuro N6 (?P<fault>.{1,40}?) +tick=")
EARLIER_CRASH = re.compile(r"\[BOOT\] .*prev crash: (?P<fault>\S+)")
NPU_ERROR = "[NPU] ATON error"
ASSERTION = "[ASSERT] "
INPUT_TOO_SMALL = "[VISION] cfg.nn is "

# After one of these the model gets no picture, or the host no video.
_FATAL = (
    "[VISION] camera '",
    "[VISION] no camera ",
    "[VISION] not enough memory",
    INPUT_TOO_SMALL,
    "[VISION] the encoder line buffer",
    "[NN] the camera",
    "[NNSNAP] ",
    "[NeuroN6] No camera",
    "[VD66GY] the sensor did not start",
    "[EthernetN6] video consumer task",
    "[hostcam] The model's input",
)
_ERRORS = (*_FATAL, "[VISION] ", "[NeuroN6] ", NPU_ERROR, ASSERTION)
# These go before the errors, some of whose tags they share.
_WARNINGS = (
    "[VISION WARN] ",
    "[VISION] begin() called again",
    "[VISION] more than 32",
    "[NNSNAP] the sensor is not streaming yet",  # usual while a VD66GY starts
    "[CAM] ",
    "[NN] inference off",
    "[NET] the host stopped",
    "[NET] host sent",
    "[CSI] PHY bitrate re-config failed",
    "[JAMBREAK] ",
    "[VENCDUMP] ",
    "[VD66GY] setStrobe",
    "[EthernetN6] ETH1 ",
    "[EthernetN6] bring-up FAILED",
    "[EthernetN6] no Ethernet link",
    "[hostcam] The debug console",
    "[BOOT] reset: watchdog",
    "[BOOT] reset: window watchdog",
    "[BOOT] reset: CPU lockup",
    "[BOOT] reset: brown-out",
)
_DUMP_TAGS = ("SCB]", "CLK]", "HAL]", "DCMIPP]", "CSI]", "CSIDEC]", "APP]", "DBG]", "STK+")
_DUMP_LINES = ("PC=", *(f"[{tag}" for tag in _DUMP_TAGS))
# Outside a crash dump, a line that holds none of these is only information.
CUES = (*_WARNINGS, *_ERRORS, "prev crash: ", "=== [ERRDUMP]")


def has_signature(line: str) -> bool:
    return "[" in line and bool(SIGNATURE.search(f"{line}\n".encode()))


def fatal_notice(line: str) -> str | None:
    """The words by which the line is known, if it is one of the fatal notices."""
    if line.startswith(_WARNINGS):
        return None
    return next((start for start in _FATAL if line.startswith(start)), None)


class Levels:
    """Grades lines in order, since a crash dump's register lines look harmless on their own."""

    def __init__(self) -> None:
        self.in_dump = False

    def of(self, line: str) -> Level:
        if line.startswith("=== [ERRDUMP]"):
            self.in_dump = not line.endswith("end ===")
            return "error"
        self.in_dump = self.in_dump and line.startswith(_DUMP_LINES)
        if self.in_dump:
            return "error"
        if not line.startswith("["):
            return "info"
        if EARLIER_CRASH.match(line):
            return "error"
        if line.startswith(_WARNINGS):
            return "warning"
        return "error" if line.startswith(_ERRORS) else "info"
