"""What can be said of a tensor whose meaning is unknown."""

import numpy as np

from hostcam.events import TensorStatistics
from hostcam.tensors.spec import Tensor


def statistics(tensor: Tensor) -> TensorStatistics:
    """Of the finite real values. All are None if there are none."""
    spec, raw = tensor.spec, tensor.raw
    if not spec.is_float and spec.axis is None:
        # Dequantising is linear, so three numbers can stand for the whole tensor.
        three = np.array([raw.min(), raw.max(), raw.mean()], float)
        return TensorStatistics(spec.key, *spec.dequantize(three, np.float64).tolist())
    values = tensor.values
    finite = values[np.isfinite(values)]
    if not finite.size:
        return TensorStatistics(spec.key, None, None, None)
    low, high, mean = finite.min(), finite.max(), finite.mean(dtype=float)
    return TensorStatistics(spec.key, float(low), float(high), float(mean))
