"""What a Neuro N6 sketch has to give a model file, as `describe` says it."""

from hostcam.models.model_file import ModelFile
from hostcam.models.pictures import as_picture, is_plain_range
from hostcam.tensors.spec import TensorSpec, format_shapes

_RAW_ONLY_SIDE = 256  # the size of input that Vision.beginRawOnly feeds


def input_needs(model: ModelFile) -> str:
    """A sentence a line."""
    spec, picture = model.quantised_inputs[0], as_picture(model)
    shapes, span = format_shapes(model.quantised_inputs), spec.real_range
    if picture is None:
        return f"The input ({shapes}) is not one picture, so your own sketch has to fill it."
    height, width, channels, is_planar = picture
    if channels == 1 and not (span and is_plain_range(span)):
        held = f" from {span[0]:.3g} to {span[1]:.3g}" if span else ""
        return (
            f"The input ({shapes}) holds numbers{held}. The file does not show whether they are a "
            "grey picture or features, such as a spectrogram, so your own sketch has to fill it."
        )
    has = f"{model.tensors[0].dtype}, channel-{'first' if is_planar else 'last'}"
    lines = [
        f"The model takes {width}x{height} {'in colour' if channels > 1 else 'in grey'} as {has}. "
        "The camera gives RGB as uint8, channel-last, so the compiled model has to take that.",
        _about_the_range(spec),
    ]
    fixed = f"Vision.beginRawOnly always feeds {_RAW_ONLY_SIDE}x{_RAW_ONLY_SIDE} RGB"
    if (height, width, channels) == (_RAW_ONLY_SIDE, _RAW_ONLY_SIDE, 3):
        lines.append(f"{fixed}, which will do.")
    else:
        effect = "never runs" if spec.size < 3 * _RAW_ONLY_SIDE**2 else "sees a scrambled picture"
        lines.append(f"{fixed}, so with it this model {effect}. Use `hostcam sketch`.")
    return "\n".join(lines)


def _about_the_range(spec: TensorSpec) -> str:
    span = spec.real_range
    if span is None and spec.is_float:
        return (
            "The input is not quantised, so the file does not say how pixels are normalised. "
            "The NPU needs a model whose inputs and activations are quantised to 8 bits."
        )
    if span is None:
        return "The input takes plain integers, so any normalising is inside the model."
    low, high = (f"{end:.3g}" for end in span)
    if is_plain_range(span):
        return (
            f"Pixels 0 to 255 have to stand for {low} to {high}. "
            "The input's scale and zero point do that, so send them as they are."
        )
    return (
        f"The input's range of {low} to {high} suggests per-colour normalisation, with a mean and "
        "a deviation for each colour, which one scale and zero point cannot do. Normalise each "
        "colour before it is quantised, or move that step into the model."
    )
