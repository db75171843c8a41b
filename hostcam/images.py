"""JPEG to pixels and back. Images are BGR, as OpenCV has them."""

import os
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]

_SHRINK_FLAGS = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
    1: cv2.IMREAD_COLOR,
}


def decode(jpeg: bytes, shrink: float = 1) -> Image | None:
    """The picture, up to `shrink` times smaller, which is far cheaper. None if it is broken."""
    flag = next(flag for factor, flag in _SHRINK_FLAGS.items() if factor <= max(shrink, 1))
    # Coordinates refer to the sensor's rows and columns, so an EXIF rotation must not apply.
    image = cv2.imdecode(np.frombuffer(jpeg, np.uint8), flag | cv2.IMREAD_IGNORE_ORIENTATION)
    return cast(Image | None, image)


def decode_upright(photo: bytes) -> Image | None:
    return cast(Image | None, cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_COLOR))


def encode(image: Image, ending: str = ".jpg") -> bytes:
    return cv2.imencode(ending, image)[1].tobytes()


def resize(image: Image, width: int, height: int) -> Image:
    # Averaging is slow, and only pays once interpolation would skip pixels.
    method = cv2.INTER_AREA if image.shape[1] > 2 * width else cv2.INTER_LINEAR
    return cast(Image, cv2.resize(image, (width, height), interpolation=method))


def opencv_path(path: str | os.PathLike[str]) -> str:
    """As bytes, since OpenCV crashes on text that is not UTF-8. Its type hints know only text.

    An absolute path cannot be taken for one of FFmpeg's network protocols.
    """
    return cast(str, os.fsencode(os.path.abspath(path)))
