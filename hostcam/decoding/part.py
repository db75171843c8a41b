"""Pieces of an output that stay raw until asked, so that only what passes is dequantised."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hostcam.tensors.spec import Array, Tensor, TensorSpec

_SAMPLE_ROWS = 256  # enough to place a median within a few percent of the rows
_GOLDEN_RATIO = 0.6180339887


@dataclass(slots=True, eq=False)
class Part:
    raw: Array
    spec: TensorSpec  # with one scale or none, so that raw values are ordered as real ones are

    @classmethod
    def of(cls, tensor: Tensor) -> "Part":
        """The whole tensor, in row-major order and without its axes of 1."""
        spec, raw = tensor.spec, tensor.raw
        if spec.axis is not None or spec.dtype in ("bfloat16", "float16", "bool"):
            spec = replace(spec, dtype="float32", scale=None, zero_point=None, axis=None)
            raw = tensor.values
        return cls(np.ascontiguousarray(raw.squeeze()), spec)

    def __getitem__(self, index: Any) -> "Part":
        return Part(self.raw[index], self.spec)

    def __len__(self) -> int:
        return len(self.raw)

    @property
    def step(self) -> float:
        """Between neighbouring real values; 0 for floats."""
        return self.spec.scale if isinstance(self.spec.scale, float) else 0.0

    def real(self) -> Array:
        return self.spec.dequantize(self.raw, np.float64)

    def sample(self) -> Array:
        """The real values of rows from all over."""
        return self[spread_rows(len(self))].real()

    def extremes(self) -> tuple[float, float]:
        """The lowest and the highest real value, leaving NaN out."""
        ends = [reduce(self.raw, axis=None) for reduce in (np.fmin.reduce, np.fmax.reduce)]
        lowest, highest = self.spec.dequantize(np.array(ends), np.float64).tolist()
        return lowest, highest


def is_written(outputs: Sequence[Part]) -> bool:
    """Buffers that hold one value throughout say nothing about the model."""
    return any(
        part.raw.size == 1 or np.ptp(part.extremes()) > 0 for part in outputs if part.raw.size
    )


@functools.lru_cache(64)
def spread_rows(count: int) -> Array:
    """Row numbers from all over a table. An even step could fall on one column of a grid."""
    if count <= _SAMPLE_ROWS:
        return np.arange(count)
    return np.unique((np.arange(_SAMPLE_ROWS) * _GOLDEN_RATIO % 1 * count).astype(int))
