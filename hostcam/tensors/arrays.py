"""NumPy's .npy and .npz files. Nothing is unpickled, or allocated on a header's word."""

import contextlib
import io
import math
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from hostcam import limits
from hostcam.errors import HostcamError, LimitError, refuse_bytes
from hostcam.tensors.spec import STORAGE, Array, Shape

_HEADER_BYTES = 4096  # NumPy writes 128 for any array of plain numbers
# Deflate shrinks at most about 1,030 times, and comes near that only on one repeated value.
_BOMB_RATIO = 950
_HEADER_READERS = {1: np.lib.format.read_array_header_1_0, 2: np.lib.format.read_array_header_2_0}
# What zipfile, zlib and NumPy's header parser raise on damage.
_DAMAGE = (
    *(ValueError, TypeError, EOFError, SyntaxError, RuntimeError, OverflowError),
    *(zipfile.BadZipFile, zlib.error, tokenize.TokenError),
)


def read_npy(path: Path) -> Array:
    with open(path, "rb") as file, _refusing(path, "Save the array with numpy.save."):
        return Npy.begin(file, path.name).whole()


@contextlib.contextmanager
def open_arrays(path: Path) -> Iterator["Arrays"]:
    """Damage that is met while the file is open is refused with its name."""
    hint = "Save the outputs with numpy.save, or with numpy.savez as out0, out1 and so on."
    with open(path, "rb") as file, _refusing(path, hint):
        if file.peek().startswith(np.lib.format.MAGIC_PREFIX):
            yield Arrays(file, None)
        else:
            with zipfile.ZipFile(file) as archive:
                yield Arrays(file, archive)


@contextlib.contextmanager
def _refusing(path: Path, hint: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, OSError) as error:
        cause = str(error).partition("\n")[0][:200] or "it is cut off"
        raise HostcamError(f"{path} cannot be read: {cause.rstrip('.')}.", hint) from error


@dataclass
class Npy:
    """An array whose header has been read."""

    name: str
    shape: Shape
    fortran_order: bool
    dtype: np.dtype[Any]
    header_bytes: int
    _file: IO[bytes]
    _read_ahead: io.BytesIO

    @classmethod
    def begin(cls, file: IO[bytes], name: str) -> "Npy":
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


class Arrays:
    """The arrays of an .npz by name. An .npy has one, named out0."""

    def __init__(self, file: IO[bytes], archive: zipfile.ZipFile | None) -> None:
        self._file = file
        self._archive = archive
        members = archive.namelist() if archive else ["out0.npy"]
        self.names = [member.removesuffix(".npy") for member in members if member.endswith(".npy")]

    def open(self, name: str) -> Npy:
        if self._archive is None:
            size = self._file.seek(0, io.SEEK_END)
            self._file.seek(0)
            return _whole_npy(self._file, name, size)
        entry = self._archive.getinfo(f"{name}.npy")
        # zipfile puts no bound on what one read of the other methods unpacks.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{name} is compressed in a way that NumPy never uses")
        if entry.file_size > max(limits.PASS_BYTES, _BOMB_RATIO * entry.compress_size):
            raise LimitError(
                f"{name} would unpack from {entry.compress_size:,} bytes to {entry.file_size:,}.",
                "That is past the limit for compressed data. Save it with numpy.savez.",
            )
        return _whole_npy(self._archive.open(entry), name, entry.file_size)

    def numbers(self, name: str, limit: int = limits.MIB) -> list[Any]:
        if name not in self.names:
            return []
        npy = self.open(name)
        refuse_bytes(name, npy.nbytes, limit)
        return list(npy.whole().ravel().tolist())

    def check_sum(self, name: str) -> None:
        """It is at the end of the array, so only reading all of it shows damage."""
        if self._archive:
            with self._archive.open(f"{name}.npy") as member:
                while member.read(limits.MIB):
                    pass


def _whole_npy(file: IO[bytes], name: str, size: int) -> Npy:
    npy = Npy.begin(file, name)
    if size != npy.header_bytes + npy.nbytes:
        raise ValueError(f"{name} claims {npy.nbytes:,} bytes, which it does not hold")
    return npy
