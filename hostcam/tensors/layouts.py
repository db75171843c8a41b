"""Where the channels are: last (HWC), first (CHW), or in blocks (NC1HWC2)."""

from dataclasses import replace

import numpy as np

from hostcam.tensors.spec import Array, Shape, Tensor
from hostcam.tensors.tiling import Tiling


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
        raw = _unblock(tensor.raw)
        return Tensor(replace(spec, memory_shape=raw.shape, layout="NHWC"), raw)
    return tensor


def _unblock(raw: Array) -> Array:
    """Each image is one CBlock tile. Elements are not split into planes, so bytes are channels."""
    batch, blocks, height, width, lanes = raw.shape
    image = (height, width, blocks * lanes * raw.itemsize)
    tiling = Tiling((batch, *image), (1, *image), 1, "cblock16", lanes=lanes * raw.itemsize)
    return tiling.undo(raw.ravel().view(np.uint8)).view(raw.dtype)
