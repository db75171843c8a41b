"""Runs a compiled sketch on the stand-in board in core/. Tensors are as in descriptors.json."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tests.device.compilers import execute

CORE = Path(__file__).with_name("core")
# ST's name and number for each type, and NumPy's name.
TYPES = {
    "FLOAT": (1, "float32"),
    "UINT8": (6, "uint8"),
    "INT8": (7, "int8"),
    "UINT16": (8, "uint16"),
    "INT16": (9, "int16"),
    "INT32": (10, "int32"),
    "INT64": (11, "int64"),
    "BOOL": (13, "bool"),
    "FLOAT16": (14, "float16"),
    "DOUBLE": (15, "float64"),
    "UINT32": (16, "uint32"),
    "UINT64": (17, "uint64"),
    "FXP": (100, "int16"),
}


def tensor(shape, kind="INT8", scale=(0.5,), offset=(-3,), **fields):
    width = np.dtype(TYPES[kind][1]).itemsize
    return {
        "name": "t",
        "type": kind,
        "shape": shape,
        "mem_shape": shape,
        "nbits": 8 * width,
        "byte_length": math.prod(shape) * width,
        "scale": scale,
        "offset": offset,
        **fields,
    }


def picture(*shape):
    return tensor((1, *shape), "UINT8", [1 / 255], [0])


def noise(*shape):
    return np.random.default_rng(shape).integers(0, 256, shape, np.uint8)


@dataclass
class Run:
    console: bytes
    calls: list[str]

    @property
    def writes(self):
        ends = np.cumsum([int(call[6:]) for call in self.calls if call.startswith("write ")])
        return [self.console[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    @property
    def kinds(self):
        """The first word of each line's body."""
        return [line.split()[1].decode() for line in self.writes]


def run_board(program, steps="loop 1", *, inputs=None, outputs=None, results=None, frame=None):
    inputs = inputs or [picture(16, 32, 3)]
    outputs = outputs or [tensor((1, 7000))]
    results = results or [noise(output["byte_length"]) for output in outputs]
    blocks = [*results, noise(16, 32, 3) if frame is None else frame]
    data = b"".join(_block(np.frombuffer(block.tobytes(), np.uint8), np.uint8) for block in blocks)
    done = execute(program, given=_table(inputs) + _table(outputs) + data + steps.encode())
    return Run(done.stdout, done.stderr.decode().splitlines())


def _block(values, dtype):
    array = np.asarray(() if values is None else values, dtype)
    return b" %d " % array.size + array.tobytes()


def _table(tensors):
    text = b" %d" % len(tensors)
    for one in tensors:
        chpos = ["UNDEFINED", "First", "Last"].index(one.get("chpos", "First"))
        flags = [one.get(key, 0) for key in ("is_param", "per_channel", "nbits", "Qn", "Qunsigned")]
        text += _block(list(one["name"].encode() + b"\0"), np.uint8)
        text += " ".join(map(str, [TYPES[one["type"]][0], chpos, *flags])).encode()
        text += _block(one["shape"], np.uint32) + _block(one["mem_shape"], np.uint32)
        text += _block(one["scale"], np.float32) + _block(one["offset"], np.int16)
        text += b" %d" % one["byte_length"]
    return text
