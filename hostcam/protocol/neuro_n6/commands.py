"""What the board lets a host change, and the only commands that hostcam ever sends."""

import hmac
import math
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from hostcam.errors import UsageError
from hostcam.events import Controls, Tunable
from hostcam.protocol.neuro_n6 import records

_KINDS = ("int", "float", "bool")
_FLOAT_STEPS = 1000
_TUNABLE_HEAD, _TUNABLE_RANGE = struct.Struct("<2BxB"), struct.Struct("<3i")
_TUNE, _CAMERA = struct.Struct("<4s2Bi"), struct.Struct("<4sBIHB")
_TRUTHS = {"true": 1, "on": 1, "yes": 1, "1": 1, "false": 0, "off": 0, "no": 0, "0": 0}

_AUTOMATIC_BITS = {"exposure": 0x01, "gain": 0x02, "white_balance": 0x04}
_APPLY_EXPOSURE, _APPLY_GAIN = 0x08, 0x10
_GAIN_STEPS = 256
_CAMERA_REPEATS = 3  # the board drops the command while its I2C bus is busy
CAMERA_CHOICES = {
    "exposure": "auto, or microseconds",
    "gain": "auto, or a factor from 1 to 255",
    "white_balance": "auto or off",
}


@dataclass(frozen=True)
class Change:
    commands: list[bytes]
    expected: dict[str, float]  # the tunables' new values


def reported_forms(value: float) -> set[float]:
    """How the board may announce a value that it holds. It cuts a float32 down to thousandths."""
    (stored,) = struct.unpack("f", struct.pack("f", value))
    if isinstance(value, int) or abs(stored) >= abs(value):
        return {value}
    return {value, (round(value * _FLOAT_STEPS) - math.copysign(1, value)) / _FLOAT_STEPS}


def read_tunables(value: bytes) -> Iterator[Tunable]:
    position = 1
    for _ in range(value[0] if value else 0):
        try:
            number, kind, length = _TUNABLE_HEAD.unpack_from(value, position)
            position += _TUNABLE_HEAD.size + length
            numbers = _TUNABLE_RANGE.unpack_from(value, position)
        except struct.error:
            return
        name = records.text(value[position - length : position])
        position += _TUNABLE_RANGE.size
        if kind < len(_KINDS):
            is_float = _KINDS[kind] == "float"
            low, high, now = (steps / _FLOAT_STEPS if is_float else steps for steps in numbers)
            yield Tunable(number, name, _KINDS[kind], low, high, now)


def read_camera_controls(value: bytes) -> tuple[str, ...]:
    return tuple(name for name, bit in _AUTOMATIC_BITS.items() if value and value[0] & bit)


def answer(challenge: bytes, key: str) -> bytes:
    secret = key.encode(errors="surrogateescape")
    return b"KEY0" + hmac.digest(secret, b"N6LINK1" + challenge, "sha256")


def split_assignments(texts: Iterable[str]) -> dict[str, str]:
    wanted = {}
    for text in texts:
        name, equals, value = text.rpartition("=")
        if not (name and equals and value):
            raise UsageError(f"{text} is not NAME=VALUE.", "`hostcam set` alone lists the names.")
        wanted[name.strip()] = value.strip()
    return wanted


def plan(controls: Controls, wanted: dict[str, str]) -> Change:
    """The commands that set each name to what its text says. One wrong text refuses all."""
    tunables = {tunable.name: tunable for tunable in controls.tunables or ()}
    commands, expected, camera = [], {}, {}
    for name, text in wanted.items():
        if tunable := tunables.get(name):
            steps = _FLOAT_STEPS if tunable.kind == "float" else 1
            number = round(_tunable_value(tunable, text) * steps)
            commands.append(_TUNE.pack(b"TUN0", tunable.id, _KINDS.index(tunable.kind), number))
            expected[name] = number / steps if tunable.kind == "float" else number
        elif name in (controls.camera or ()):
            camera[name] = text.lower()
        else:
            names = ", ".join([*tunables, *(controls.camera or ())]) or "nothing"
            raise UsageError(f"The board has no value named {name}.", f"It offers: {names}.")
    if camera:
        commands += [_camera_command(camera)] * _CAMERA_REPEATS
    return Change(commands, expected)


def _tunable_value(tunable: Tunable, text: str) -> float:
    if tunable.kind == "bool":
        if text.lower() not in _TRUTHS:
            raise UsageError(f"{tunable.name} takes on or off, not {text}.")
        return _TRUTHS[text.lower()]
    return _in_range(tunable.name, text, tunable.low, tunable.high, tunable.kind == "int")


def _camera_command(wanted: dict[str, str]) -> bytes:
    automatic = sum(_AUTOMATIC_BITS[name] for name, text in wanted.items() if text == "auto")
    apply, exposure, gain = sum(_AUTOMATIC_BITS[name] for name in wanted), 0.0, 0.0
    if wanted.get("exposure", "auto") != "auto":
        exposure = _in_range("exposure", wanted["exposure"], 1, 2**32 - 1, whole=True)
        apply |= _APPLY_EXPOSURE
    if wanted.get("gain", "auto") != "auto":
        gain = _in_range("gain", wanted["gain"], 1, 255, whole=False)
        apply |= _APPLY_GAIN
    if wanted.get("white_balance", "auto") not in ("auto", "off"):
        raise UsageError(f"white_balance takes auto or off, not {wanted['white_balance']}.")
    return _CAMERA.pack(b"CAM0", automatic, round(exposure), round(gain * _GAIN_STEPS), apply)


def _in_range(name: str, text: str, low: float, high: float, whole: bool) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not low <= number <= high or (whole and not number.is_integer()):
        kind = "a whole number" if whole else "a number"
        raise UsageError(f"{name} takes {kind} from {low:.10g} to {high:.10g}, not {text}.")
    return number
