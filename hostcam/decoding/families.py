"""Which families a model's outputs fit, and what it takes to read them as one."""

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from hostcam.decoding.decoders.base import Decoder, Fit, MisfitError, Model
from hostcam.decoding.decoders.part import Part
from hostcam.decoding.decoders.table import DECODERS
from hostcam.decoding.options import DecodeOptions
from hostcam.errors import HostcamError
from hostcam.predictions import Prediction
from hostcam.tensors.pictures import picture_shape
from hostcam.tensors.spec import Array, Tensor, TensorSpec, format_shapes


@dataclass(frozen=True, eq=False)
class Reading:
    """One way to read a model. It applies to outputs of the same shapes, whatever their type."""

    decoder: Decoder
    fit: Fit
    note: str  # what was assumed, and which option chooses another reading
    obstacle: str  # why it cannot be decoded; empty if it can

    @property
    def family(self) -> str:
        return self.decoder.family

    def decode(self, outputs: Sequence[Tensor]) -> Prediction:
        if self.obstacle:
            raise HostcamError(self.note)
        with np.errstate(all="ignore"):  # NaN and overflow are the findings' to report
            return self.decoder.decode(list(map(Part.of, outputs)))

    def scores(self, outputs: Sequence[Tensor]) -> Array:
        """The real values that are scores or their logits, as opposed to coordinates, in a row."""
        with np.errstate(all="ignore"):
            parts = [] if self.obstacle else self.decoder.scores(list(map(Part.of, outputs)))
        return np.concatenate([np.empty(0), *(part.real().ravel() for part in parts)])


def families(
    specs: Iterable[TensorSpec],
    options: DecodeOptions | None = None,
    outputs: Sequence[Tensor] = (),
) -> list[Reading]:
    """The readings, best first. With a pass's `outputs`, values settle what shapes cannot."""
    model, options = _model(specs), options or DecodeOptions()
    if [spec.index for spec in model.outputs] != list(range(len(model.outputs) or 1)):
        return []  # part of one model can look like the whole of another
    if not all(spec.size for spec in model.outputs):
        return []
    parts = list(map(Part.of, outputs))
    fits: dict[Decoder, Fit] = {}
    for kind in DECODERS.values():
        with contextlib.suppress(MisfitError), np.errstate(all="ignore"):
            decoder = kind(model, options)
            fit = decoder.judge(parts) if parts and not decoder.obstacle else decoder.fit
            if fit > Fit.REMOTE or kind.family == options.family:
                fits[decoder] = fit

    def rank(decoder: Decoder) -> tuple[Fit, bool, Fit]:
        return _with_users_word(decoder, fits[decoder]), bool(decoder.names), fits[decoder]

    ranked = sorted(fits, key=rank, reverse=True)
    return [_reading(decoder, rank(decoder)[0], ranked) for decoder in ranked]


def why_undecoded(specs: Iterable[TensorSpec], options: DecodeOptions) -> str:
    """What to tell the user about outputs for which `families` gives no reading."""
    model = _model(specs)
    if options.family:
        return f"Not decoded. {_misfit(model, options.family)}"
    return (
        f"The outputs ({format_shapes(model.outputs)}) fit no family that hostcam knows, so they "
        "are not decoded. If the model is a variant of one, name that with --family."
    )


def _with_users_word(decoder: Decoder, fit: Fit) -> Fit:
    """--family decides. Labels that fit speak for a reading, but not against its values."""
    if decoder.family == decoder.options.family:
        return Fit.ASKED_FOR
    return max(fit, Fit.LIKELY) if decoder.names else fit


def _reading(decoder: Decoder, fit: Fit, ranked: list[Decoder]) -> Reading:
    obstacle = _obstacle(decoder, fit)
    sentences = [obstacle or decoder.assumed]
    if decoder.options.labels and decoder.classes and not decoder.names:
        count = sum(map(bool, decoder.options.labels))
        sentences.append(f"--labels has {count:,} names, which do not fit: classes go by number.")
    if decoder.options.family != decoder.family:
        sentences += [
            f"The shapes also fit {_title(other)}: choose it with --family {other.family}."
            for other in ranked
            if other is not decoder
        ]
    body = " ".join(filter(None, sentences))
    opening = f"Not decoded as {_title(decoder)}." if obstacle else f"Read as {_title(decoder)}."
    return Reading(decoder, fit, body and f"{opening} {body}", obstacle)


def _obstacle(decoder: Decoder, fit: Fit) -> str:
    asked_for = decoder.options.family
    if asked_for not in (None, decoder.family):
        return _misfit(decoder.model, asked_for)
    for spec in decoder.model.outputs:
        if not spec.fits:
            return f"The bytes of {spec.key} do not fit its shape."
        if spec.scale_unusable or (decoder.needs_scale and not (spec.is_float or spec.scale)):
            return f"{spec.key} has no usable scale."
    if fit < Fit.PLAUSIBLE and not decoder.obstacle:
        return f"That would be a guess: if it is right, give --family {decoder.family}."
    return decoder.obstacle


def _misfit(model: Model, family: str) -> str:
    needs = DECODERS[family].needs
    return f"--family {family} needs {needs}, and the outputs are {format_shapes(model.outputs)}."


def _title(decoder: Decoder) -> str:
    count = decoder.classes
    if not count:
        return decoder.family
    return f"{decoder.family} with {count:,} {'classes' if count > 1 else 'class'}"


def _model(specs: Iterable[TensorSpec]) -> Model:
    known = sorted(specs, key=lambda spec: spec.index)
    picture = next((picture_shape(spec) for spec in known if spec.key == "in[0]"), None)
    size = (picture.width, picture.height) if picture else None
    return Model(tuple(spec for spec in known if spec.io == "out"), size)
