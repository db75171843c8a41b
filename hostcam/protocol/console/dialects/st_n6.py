"""The model summary of ST's STM32N6 audio application.

     n_inputs      : 1
     name    : Input_0_out_0
      addr   : 0x34350000 (6144 bytes)  (8 bits)
      type   : 3 shape(4)=(1,64,96,1)
      quant  : scale=0.030531, zp=33

Unlike the inspection sketch, it puts the shape into memory order before printing it.
"""

import re

from hostcam.protocol.console.dialects.base import Dialect, Meaning, unknown_type
from hostcam.protocol.console.dialects.patterns import COUNT, DECIMAL, DIMS, INTEGER, shape_of
from hostcam.tensors.spec import Io, TensorSpec

_ADDRESS = re.compile(rf"0x\w+ \(({COUNT}) bytes\) +\(({COUNT}) bits\)")
_TYPE = re.compile(rf"({COUNT}) shape\(\d+\)=\(({DIMS})\)")
_QUANTISATION = re.compile(rf"scale=({DECIMAL}), zp=({INTEGER})")

# The codes were renumbered in version 2.1.0. The bit count tells the two sets apart.
_TYPES = {
    8: {2: "uint8", 6: "uint8", 3: "int8", 7: "int8", 9: "bool", 13: "bool"},
    16: {4: "uint16", 8: "uint16", 5: "int16", 9: "int16", 10: "float16", 14: "float16"}
    | {16: "bfloat16", 20: "bfloat16"},
    32: {1: "float32", 6: "int32", 10: "int32", 12: "uint32", 16: "uint32"},
    64: {7: "int64", 11: "int64", 13: "uint64", 17: "uint64", 15: "float64"},
}
_FIXED_POINT = 100  # neither its sign nor its fraction bits are printed


class StN6(Dialect):
    title = "ST's STM32N6 applications"
    cues = ("n_inputs", "n_outputs", "name  ", "name :", " bits)", " shape(", ", zp=")

    def __init__(self) -> None:
        self._io: Io | None = None
        self._index = 0
        self._name = ""
        self._size: tuple[int, int] | None = None  # bytes in all, and bits in an element
        self._awaiting_scale: TensorSpec | None = None
        self._is_given = False  # that tensor has been given out as it is

    def is_listening(self) -> bool:
        return bool(self._awaiting_scale) and not self._is_given

    def read(self, t: float, line: str) -> Meaning | None:
        if " : " not in line:
            return None
        key, _, value = map(str.strip, line.partition(":"))
        if key in ("n_inputs", "n_outputs"):
            self._io, self._index = "in" if key == "n_inputs" else "out", 0
        elif key == "name":
            self._name = value
        elif key == "addr" and self._io and (found := _ADDRESS.fullmatch(value)):
            earlier, self._awaiting_scale = self.interrupt(t), None
            self._size = int(found[1]), int(found[2])
            return earlier
        elif key == "type" and self._io and self._size and (found := _TYPE.fullmatch(value)):
            size, self._size = self._size, None
            return self._tensor(t, self._io, *size, found)
        elif key == "quant" and (found := _QUANTISATION.fullmatch(value)):
            spec, self._awaiting_scale = self._awaiting_scale, None
            return [spec.with_scale(float(found[1]), int(found[2]))] if spec else None
        return None

    def interrupt(self, t: float) -> Meaning:
        # It stays open, in case only a stray line has come between it and its scale.
        self._is_given = True
        return [self._awaiting_scale] if self._awaiting_scale else ()

    def _tensor(self, t: float, io: Io, nbytes: int, bits: int, found: re.Match[str]) -> Meaning:
        code, shape = int(found[1]), shape_of(found[2])
        index, self._index = self._index, self._index + 1
        fixed = code == _FIXED_POINT and bits in _TYPES
        dtype = f"int{bits}" if fixed else _TYPES.get(bits, {}).get(code)
        if dtype is None:
            return [unknown_type(t, f"{io}[{index}]", f"code {code} of {bits} bits")]
        spec = TensorSpec(io, index, self._name, shape, shape, dtype, nbytes, dtype_assumed=fixed)
        if spec.is_float:
            return [spec]
        self._awaiting_scale = spec.with_scale(None, None) if fixed else spec
        self._is_given = False
        return ()
