"""Reads saved tensors a pass at a time. Nothing is unpickled, or allocated on a header's word."""

import contextlib
import io
import math
import re
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from hostcam import limits
from hostcam.errors import HostcamError, LimitError, refuse_bytes
from hostcam.tensors.pictures import View
from hostcam.tensors.spec import STORAGE, Array, Io, Shape, Tensor, TensorSpec, usable_scale

_HEADER_BYTES = 4096  # NumPy writes 128 for any array of plain numbers
# Deflate shrinks at most about 1,030 times, and comes near that only on one repeated value.
_BOMB_RATIO = 950
_OUTPUT = re.compile(r"out(0|[1-9]\d{0,8})\.npy")
_HEADER_READERS = {1: np.lib.format.read_array_header_1_0, 2: np.lib.format.read_array_header_2_0}
# What zipfile, zlib and NumPy's header parser raise on damage.
_DAMAGE = (
    *(ValueError, TypeError, EOFError, SyntaxError, RuntimeError, OverflowError),
    *(zipfile.BadZipFile, zlib.error, tokenize.TokenError),
)


class SavedPass(NamedTuple):
    outputs: tuple[Tensor, ...]
    input: Tensor | None
    view: View | None


def read_npz(path: Path) -> Iterator[SavedPass]:
    hint = "An .npz of tensors holds out0, scale0, zero_point0, out1 and so on."
    with open(path, "rb") as file, _refusing(path, hint), zipfile.ZipFile(file) as archive:
        matches = map(_OUTPUT.fullmatch, archive.namelist())
        indices = sorted({int(found[1]) for found in matches if found})
        if indices != list(range(len(indices) or 1)):
            raise ValueError(f"it has no out{min(set(range(len(indices) + 1)) - set(indices))}")
        if len(indices) > limits.TENSORS:
            raise LimitError(f"{path} has more than the limit of {limits.TENSORS} tensors.")
        stacks = [_Stack(archive, "out", index) for index in indices]
        sent = _Stack(archive, "in", 0) if "in0.npy" in archive.namelist() else None
        # Where only some passes came with their input, in0_rows says which.
        rows = set(sent.numbers("in0_rows", 8 * limits.PASSES)) if sent else set()
        if sent and rows and len(rows) != sent.passes:
            raise ValueError("its in0_rows does not match its in0")
        stacks += [sent] if sent and not rows else []
        if len({stack.passes for stack in stacks}) > 1:
            counts = ", ".join(f"{stack.name} {stack.passes:,}" for stack in stacks)
            raise ValueError(f"its first axes give different numbers of passes ({counts})")
        held = sum(stack.held_bytes for stack in stacks)
        refuse_bytes(f"A pass of {path}", held, limits.PASS_BYTES)
        view = _view(stacks[0].numbers("view"))
        inputs = sent.tensors() if sent else iter(())
        passes = zip(*(stack.tensors() for stack in stacks[: len(indices)]), strict=True)
        for row, outputs in enumerate(passes):
            yield SavedPass(outputs, next(inputs, None) if not rows or row in rows else None, view)


def _view(numbers: list[Any]) -> View | None:
    if not numbers:
        return None
    width, height, x, y, *size = map(float, numbers)
    if len(size) != 2 or not all(1 <= side < 1e6 for side in (width, height, *size)):
        raise ValueError("its view is not a frame's width and height, and a window")
    return View(round(width), round(height), (x, y, size[0], size[1]))


def read_npy(path: Path) -> Array:
    with open(path, "rb") as file, _refusing(path, "Save the array with numpy.save."):
        return _Npy.begin(file, path.name).whole()


@contextlib.contextmanager
def _refusing(path: Path, hint: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, OSError) as error:
        cause = str(error).partition("\n")[0][:200] or "it is cut off"
        raise HostcamError(f"{path} cannot be read: {cause.rstrip('.')}.", hint) from error


@dataclass
class _Npy:
    """An array whose header has been read."""

    name: str
    shape: Shape
    fortran_order: bool
    dtype: np.dtype[Any]
    header_bytes: int
    _file: IO[bytes]
    _read_ahead: io.BytesIO

    @classmethod
    def begin(cls, file: IO[bytes], name: str) -> "_Npy":
        # NumPy would read as much of a header as the header claims.
        start = io.BytesIO(file.read(_HEADER_BYTES))
        version, _ = np.lib.format.read_magic(start)
        shape, fortran_order, dtype = _HEADER_READERS[min(max(version, 1), 2)](start)
        if dtype.name not in STORAGE or min(shape, default=0) < 0:
            raise ValueError(f"{name} is no array of plain numbers")
        return cls(name, shape, fortran_order, dtype, start.tell(), file, start)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def whole(self) -> Array:
        return self.take(self.shape)

    def take(self, shape: Shape) -> Array:
        wanted = math.prod(shape) * self.dtype.itemsize
        refuse_bytes(self.name, wanted, limits.TENSOR_BYTES)
        data = self._read_ahead.read(wanted)
        data += self._file.read(wanted - len(data))
        if len(data) < wanted:
            raise ValueError(f"{self.name} is cut off")
        array = np.ndarray(shape, self.dtype, data, order="F" if self.fortran_order else "C")
        return array.astype(STORAGE[self.dtype.name], order="C", copy=False)


class _Stack:
    """One tensor of every pass."""

    def __init__(self, archive: zipfile.ZipFile, side: Io, index: int) -> None:
        self._archive = archive
        self.name = f"{side}{index}"
        self._npy = npy = self._open(self.name)
        # A bare vector has no batch axis for passes to take the place of.
        self.passes, *rest = npy.shape if len(npy.shape) > 1 else (1, *npy.shape)
        shape = (1, *rest)
        if not npy.nbytes:
            raise ValueError(f"{self.name} is empty")
        if self.passes > limits.PASSES:
            raise LimitError(f"{self.name} has more than the limit of {limits.PASSES:,} passes.")
        nbytes = npy.nbytes // self.passes
        key = f"{'in_' if side == 'in' else ''}{{}}{index}"
        fields = {} if npy.dtype.kind == "f" else self._quantisation(key, shape)
        for first in self.numbers(key.format("channels_first")):
            fields["layout"] = "CHW" if first else "HWC"
        dtype = npy.dtype.name
        self.spec = TensorSpec(side, index, self.name, shape, shape, dtype, nbytes, **fields)
        # In column-major order the passes are interleaved, so all are read at once.
        self.held_bytes = npy.nbytes if npy.fortran_order else nbytes

    def tensors(self) -> Iterator[Tensor]:
        shape = self.spec.memory_shape
        if self._npy.fortran_order or self.passes == 1:
            for raw in self._npy.whole().reshape(-1, *shape):
                yield Tensor(self.spec, raw)
            return
        # The checksum is at the end, and no pass may be given out before it has been checked.
        with self._archive.open(f"{self.name}.npy") as member:
            while member.read(limits.MIB):
                pass
        for _ in range(self.passes):
            yield Tensor(self.spec, self._npy.take(shape))

    def _open(self, name: str) -> _Npy:
        entry = self._archive.getinfo(f"{name}.npy")
        # zipfile puts no bound on what one read of the other methods unpacks.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{name} is compressed in a way that NumPy never uses")
        if entry.file_size > max(limits.PASS_BYTES, _BOMB_RATIO * entry.compress_size):
            raise LimitError(
                f"{name} would unpack from {entry.compress_size:,} bytes to {entry.file_size:,}.",
                "That is past the limit for compressed data. Save it with numpy.savez.",
            )
        npy = _Npy.begin(self._archive.open(entry), name)
        if entry.file_size != npy.header_bytes + npy.nbytes:
            raise ValueError(f"{name} claims {npy.nbytes:,} bytes, which it does not hold")
        return npy

    def numbers(self, name: str, limit: int = limits.MIB) -> list[Any]:
        if f"{name}.npy" not in self._archive.namelist():
            return []
        npy = self._open(name)
        refuse_bytes(name, npy.nbytes, limit)
        return list(npy.whole().ravel().tolist())

    def _quantisation(self, key: str, shape: Shape) -> dict[str, Any]:
        scales = list(map(float, self.numbers(key.format("scale"))))
        if not any(scales):
            return {}
        points = self.numbers(key.format("zero_point")) or [0]
        if not usable_scale(tuple(scales)) or not all(abs(point) < 2**32 for point in points):
            return {"scale_unusable": True}
        channels = max(len(scales), len(points))
        if channels == 1:
            return {"scale": scales[0], "zero_point": round(points[0])}
        fitting = [axis for axis, side in enumerate(shape) if side == channels]
        axes = self.numbers(key.format("axis")) or fitting
        if len(axes) != 1 or not -len(shape) <= axes[0] < len(shape):
            raise ValueError(f"it needs {key.format('axis')} to place its {channels} scales")
        return {
            "scale": tuple(scales if scales[1:] else scales * channels),
            "zero_point": tuple(map(round, points if points[1:] else points * channels)),
            "axis": int(axes[0]) % len(shape),
        }
