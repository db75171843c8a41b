"""What a Neuro N6 sketch has to give a model file, as `describe` says it."""

from hostcam.models.tflite import ModelFile
from hostcam.tensors.pictures import picture_shape
from hostcam.tensors.spec import format_shapes

_RAW_ONLY_SIDE = 256  # the size of input that Vision.beginRawOnly feeds


def input_needs(model: ModelFile) -> str:
    """A sentence a line."""
    spec, *others = model.quantised_inputs
    picture = picture_shape(spec)
    if others or picture is None or picture.channels > 3:
        shapes = format_shapes(model.quantised_inputs)
        return f"The input ({shapes}) is not one picture, so your own sketch has to fill it."
    height, width, channels, is_planar = picture
    has = f"{model.tensors[0].dtype}, channel-{'first' if is_planar else 'last'}"
    lines = [
        f"The model takes {width}x{height} {'RGB' if channels > 1 else 'grey'} as {has}. "
        "The camera gives uint8, channel-last, so the compiled model has to take that."
    ]
    if span := spec.real_range:
        lines.append(
            f"Pixels 0 to 255 have to stand for {span[0]:.3g} to {span[1]:.3g}. "
            "The input's scale and zero point do that, so send them as they are."
        )
    else:
        lines.append(
            "The input is not quantised, so the file does not say how pixels are normalised. "
            "The NPU needs a model quantised to 8 bits."
        )
    fixed = f"Vision.beginRawOnly always feeds {_RAW_ONLY_SIDE}x{_RAW_ONLY_SIDE} RGB"
    if (height, width, channels) == (_RAW_ONLY_SIDE, _RAW_ONLY_SIDE, 3):
        lines.append(f"{fixed}, which will do.")
    else:
        effect = "never runs" if spec.size < 3 * _RAW_ONLY_SIDE**2 else "sees a scrambled picture"
        lines.append(f"{fixed}, so with it this model {effect}. Use `hostcam sketch`.")
    return "\n".join(lines)
