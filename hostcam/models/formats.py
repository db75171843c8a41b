"""The kinds of model file."""

from pathlib import Path

from hostcam import limits
from hostcam.decoding.options import Size
from hostcam.errors import HostcamError
from hostcam.files import read_bounded
from hostcam.models import onnx_file, tflite
from hostcam.models.model_file import ModelFile

_FORMATS = (tflite, onnx_file)


def read_model(path: Path, input_size: Size | None = None) -> ModelFile:
    """`input_size` is for a model that takes pictures of any size."""
    content = read_bounded(path, limits.MODEL_BYTES)
    for kind in _FORMATS:
        if kind.recognises(content):
            model: ModelFile = kind.read(path, content, input_size)
            if not (model.quantised_inputs and model.quantised_outputs):
                raise HostcamError(
                    f"{path} has no {'outputs' if model.quantised_inputs else 'inputs'}."
                )
            return model
    raise HostcamError(
        f"{path} is neither a .tflite nor an .onnx model.",
        "For a C array, give the file that it was made from. For other kinds, see "
        "`compare --reference`.",
    )
