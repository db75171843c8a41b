"""Where the channels are: last (HWC), first (CHW), or in blocks (NC1HWC2)."""

from dataclasses import replace

import numpy as np

from hostcam.tensors.spec import Array, Shape, Tensor


def chw_shape(hwc: Shape) -> Shape:
    return hwc[-1:] + hwc[:-1]


def hwc_to_chw(array: Array) -> Array:
    return np.ascontiguousarray(np.moveaxis(array, -1, -3))


def chw_to_hwc(array: Array) -> Array:
    return np.ascontiguousarray(np.moveaxis(array, -3, -1))


def dense(tensor: Tensor) -> Tensor:
    """The tensor as its model has it, if the runtime stores it another way: channels last.

    NC1HWC2 keeps the channels that pad its last block, since nothing says how many are real.
    """
    spec, rank = tensor.spec, tensor.raw.ndim
    if spec.layout == "CHW" and rank >= 3:
        raw = chw_to_hwc(tensor.raw)
        moved = {rank - 3: rank - 1, rank - 2: rank - 3, rank - 1: rank - 2}
        axis = spec.axis if spec.axis is None else moved.get(spec.axis, spec.axis)
        return Tensor(replace(spec, memory_shape=raw.shape, layout="HWC", axis=axis), raw)
    if spec.layout == "NC1HWC2" and rank == 5 and spec.axis is None:
        batch, _, height, width, _ = tensor.raw.shape
        raw = np.moveaxis(tensor.raw, 1, 3).reshape(batch, height, width, -1)
        return Tensor(replace(spec, memory_shape=raw.shape, layout="NHWC"), raw)
    return tensor
