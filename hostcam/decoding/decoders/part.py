"""Pieces of an output that stay raw until asked, so that only what passes is dequantised."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hostcam.tensors.spec import Array, Tensor, TensorSpec

_SAMPLE_ROWS = 512


@dataclass(frozen=True, slots=True, eq=False)
class Part:
    raw: Array
    spec: TensorSpec  # with one scale or none, so that raw values are ordered as real ones are

    @classmethod
    def of(cls, tensor: Tensor) -> "Part":
        """The whole tensor, without its axes of 1."""
        if tensor.spec.axis is None and tensor.spec.dtype not in ("bfloat16", "float16", "bool"):
            return cls(tensor.raw.squeeze(), tensor.spec)
        plain = replace(tensor.spec, dtype="float32", scale=None, zero_point=None, axis=None)
        return cls(tensor.values.squeeze(), plain)

    def __getitem__(self, index: Any) -> "Part":
        return Part(self.raw[index], self.spec)

    def __len__(self) -> int:
        return len(self.raw)

    def reshape(self, *shape: int) -> "Part":
        return Part(self.raw.reshape(shape), self.spec)

    def channels_last(self, are_first: bool) -> "Part":
        return (
            Part(self.raw.transpose(*range(1, self.raw.ndim), 0), self.spec) if are_first else self
        )

    def real(self) -> Array:
        return self.spec.dequantize(self.raw, np.float64)

    def sample(self) -> Array:
        """The real values of evenly spread rows."""
        return self[:: 1 + len(self) // _SAMPLE_ROWS].real()

    def best(self) -> Array:
        """The highest real value of each row."""
        return self.spec.dequantize(self.raw.max(axis=-1), np.float64)

    def rows_above(self, threshold: float) -> Array:
        """The numbers of the rows, or of a vector's elements, that hold a higher real value."""
        raw, scale, zero_point = self.raw, self.spec.scale, self.spec.zero_point
        assert not isinstance(scale, tuple) and not isinstance(zero_point, tuple)
        if scale:
            threshold = threshold / scale + (zero_point or 0)
        if raw.dtype.kind in "iu" and math.isfinite(threshold):
            threshold = math.floor(threshold)  # against a float, every element would be widened
        if raw.ndim == 1:
            return np.flatnonzero(raw > threshold)
        # NumPy reduces quickly across rows that lie side by side, but slowly along short ones.
        if raw.strides[0] < raw.strides[1]:
            return np.flatnonzero(raw.max(axis=1) > threshold)
        passes = np.zeros(len(raw), bool)
        passes[np.flatnonzero(raw > threshold) // raw.shape[1]] = True
        return np.flatnonzero(passes)

    def within(self, low: float, high: float) -> bool:
        """Whether no real value is outside the bounds. NaN is not."""
        ends = [reduce(self.raw, axis=None) for reduce in (np.fmin.reduce, np.fmax.reduce)]
        lowest, highest = self.spec.dequantize(np.array(ends))
        return not (lowest < low or highest > high)
