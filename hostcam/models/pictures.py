"""A picture fitted to a model's input, for a run on the host."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from hostcam import limits
from hostcam.errors import HostcamError, UsageError, naming_os_errors
from hostcam.files import read_bounded
from hostcam.models.model_file import ModelFile
from hostcam.options import IMAGENET_RANGES, Options, Ranges
from hostcam.protocol.jpeg import START, read_header
from hostcam.tensors.pictures import PictureShape, picture_shape
from hostcam.tensors.spec import Array, Tensor, TensorSpec, format_shapes

_WIDEST_GREY_PICTURE = 2  # a single channel that is any longer is likelier a spectrogram
_NEARLY = 0.03  # of a range's span. Calibration pictures need not reach black and white
_GREY_SHARES = (0.299, 0.587, 0.114)


class Fitted(NamedTuple):
    real: Array  # in the file's order of axes
    pixels: Tensor  # as RGB, to be shown
    note: str


def as_picture(model: ModelFile) -> PictureShape | None:
    """The shape of the model's one input, if that could be a picture."""
    spec, *others = model.quantised_inputs
    shape = picture_shape(spec)
    if others or shape is None or shape.channels > 3:
        return None
    short, long = sorted(shape[:2])
    return None if shape.channels == 1 and long > _WIDEST_GREY_PICTURE * short else shape


def is_plain_range(span: tuple[float, float]) -> bool:
    """Whether pixels come to it with one gain and one offset: it starts at 0, or lies around 0."""
    low, high = span
    return min(abs(low), abs(low + high)) <= _NEARLY * (high - low)


def is_imagenet_range(span: tuple[float, float]) -> bool:
    return bool(np.allclose(span, (IMAGENET_RANGES[0][0], IMAGENET_RANGES[2][1]), atol=0.1))


def read_photo(path: Path) -> Array:
    """As BGR, and upright as a viewer shows it."""
    from hostcam import images  # loads OpenCV

    with naming_os_errors():  # or a draft under way would take the error for its own
        data = read_bounded(path, limits.TENSOR_BYTES)
    is_safe = read_header(data) or not data.startswith(START)  # OpenCV bounds other formats itself
    image = images.decode_upright(data) if data and is_safe else None
    if image is None:
        raise HostcamError(f"{path} is not a picture, or is past the limit on size.")
    return image


def fit_picture(model: ModelFile, bgr: Array, options: Options) -> Fitted:
    from hostcam import images

    shape = as_picture(model)
    if shape is None:
        shapes = format_shapes(model.quantised_inputs)
        raise HostcamError(f"The input of {model.path} ({shapes}) is not one picture.")
    rgb = images.resize(bgr, shape.width, shape.height)[..., ::-1]
    ranges = options.input_range or _known_ranges(model)
    colours = options.colours or "rgb"
    values = rgb if colours == "rgb" else rgb[..., ::-1]
    if shape.channels == 1:
        values, ranges = rgb @ np.array(_GREY_SHARES)[:, None], ranges[:1]
    low, high = np.array(ranges, np.float32).T
    real = low + values * (high - low) / np.float32(255)
    listed = " and ".join(f"{low:.3g} to {high:.3g}" for low, high in ranges)
    note = (
        f"The picture is stretched to {shape.width}x{shape.height}, and given as "
        f"{colours.upper() if shape.channels > 1 else 'grey'} from {listed}. "
        "--input-range and --colours change that."
    )
    pixels = np.ascontiguousarray(rgb)[None]
    spec = TensorSpec(
        "in", 0, model.tensors[0].name, pixels.shape, pixels.shape, "uint8", pixels.size
    )
    return Fitted(real.transpose(2, 0, 1) if shape.is_planar else real, Tensor(spec, pixels), note)


def _known_ranges(model: ModelFile) -> Ranges:
    """Pixels span the levels of an integer input."""
    spec = model.quantised_inputs[0]
    span = spec.real_range
    if model.notes.task:
        return ((0, 1),)  # in all of Ultralytics' models
    if span and is_plain_range(span):
        return (span,)
    if span and is_imagenet_range(span):
        return IMAGENET_RANGES
    if not span and spec.storage.itemsize == 1:
        bounds = np.iinfo(spec.storage)
        return ((bounds.min, bounds.max),)
    raise UsageError(
        f"{model.path} does not say what numbers its input takes for black and for white.",
        "Give them with --input-range, such as 0,1 or 0,255 or -1,1 or imagenet. Add --colours bgr "
        "if it was trained on OpenCV's pictures.",
    )
