"""The one rule for whether a tensor is a picture, and where that lies in the camera's frame."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hostcam.tensors.layouts import chw_to_hwc
from hostcam.tensors.spec import Array, Tensor, TensorSpec

_COLOUR_CHANNELS = (1, 3, 4)


class PictureShape(NamedTuple):
    height: int
    width: int
    channels: int
    is_planar: bool  # the channels come first in memory, and there are several


def picture_shape(spec: TensorSpec) -> PictureShape | None:
    """A picture has an axis of channels besides any batch. 1x49x40 is as likely a spectrogram."""
    shape = spec.memory_shape
    if len(shape) < 3 or any(side != 1 for side in shape[:-3]):
        return None
    first, middle, last = shape[-3:]
    if last in _COLOUR_CHANNELS and min(first, middle) > 1 and not spec.channels_first:
        return PictureShape(first, middle, last, is_planar=False)
    first_is_batch = len(shape) == 3 and first == 1
    if first in _COLOUR_CHANNELS and min(middle, last) > 1 and not first_is_batch:
        return PictureShape(middle, last, first, is_planar=first > 1)
    return None


def pixels_of(tensor: Tensor) -> Array | None:
    """As uint8, with one or three colours last. None if the tensor is no picture."""
    if not (shape := picture_shape(tensor.spec)):
        return None
    height, width, channels, is_planar = shape
    if is_planar:
        pixels = chw_to_hwc(tensor.raw.reshape(channels, height, width))[..., :3]
    else:
        pixels = tensor.raw.reshape(height, width, channels)[..., :3]
    if pixels.dtype == np.int8:
        return pixels.view(np.uint8) ^ 0x80
    if pixels.dtype == np.uint8:
        return pixels
    # Nothing says how a float input was normalised, so its own range is stretched.
    values = np.nan_to_num(pixels.astype(float), posinf=0, neginf=0)
    stretched: Array = np.rint((values - values.min()) / (np.ptp(values) or 1) * 255)
    return stretched.astype(np.uint8)


def planes_as_pixels(picture: Array) -> Array:
    """What a picture of three colours becomes if it is stored as planes and read as pixels."""
    return picture.transpose(2, 0, 1).reshape(picture.shape)


def pixels_as_planes(picture: Array) -> Array:
    return picture.reshape(3, *picture.shape[:2]).transpose(1, 2, 0)


def turns(picture: Array) -> dict[str, Array]:
    """By name, each other way up that leaves the picture its shape."""
    turned = {
        "mirrored from left to right": picture[:, ::-1],
        "mirrored from top to bottom": picture[::-1],
        "turned upside down": picture[::-1, ::-1],
        "turned to the left": np.rot90(picture),
        "turned to the right": np.rot90(picture, -1),
        "mirrored along its falling diagonal": picture.swapaxes(0, 1),
        "mirrored along its rising diagonal": picture[::-1, ::-1].swapaxes(0, 1),
    }
    return {name: each for name, each in turned.items() if each.shape == picture.shape}


@dataclass(frozen=True)
class View:
    """`window` is x, y, width and height in camera pixels. A letterbox reaches past the frame."""

    width: int
    height: int
    window: tuple[float, float, float, float]

    def to_frame(self, x: float, y: float) -> tuple[float, float]:
        """Fractions of the model's input to fractions of the frame."""
        left, top, width, height = self.window
        return (left + x * width) / self.width, (top + y * height) / self.height
