"""The one rule for whether a tensor is a picture, and where that lies in the camera's frame."""

from dataclasses import dataclass
from typing import NamedTuple

from hostcam.tensors.spec import TensorSpec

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
