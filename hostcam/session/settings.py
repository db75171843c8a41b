"""What the user knows that the board does not say, and the pipeline made from it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hostcam.decoding.decoders.table import DECODERS
from hostcam.decoding.options import DecodeOptions
from hostcam.errors import UsageError
from hostcam.models.tflite import ModelFile, read_model
from hostcam.protocol.console.description import Hints
from hostcam.session.pipeline import Pipeline
from hostcam.session.user_files import read_labels, read_priors, read_spec
from hostcam.tensors.spec import STORAGE


@dataclass(frozen=True)
class Settings:
    """The options that apply wherever tensors are read, under their command-line names."""

    dtype: str | None = None
    spec: Path | str | None = None
    model: Path | str | None = None
    family: str | None = None
    labels: Path | str | None = None
    conf: float | None = None
    iou: float | None = None
    anchors: tuple[tuple[float, float], ...] | None = None
    priors: Path | str | None = None

    def pipeline(self) -> Pipeline:
        return Pipeline(self.hints, self.decode_options)

    @cached_property
    def hints(self) -> Hints:
        if self.dtype not in (None, *STORAGE):
            raise UsageError(f"{self.dtype} is not a type.", f"Choose from {', '.join(STORAGE)}.")
        tensors = read_spec(Path(self.spec)) if self.spec else ()
        return Hints(
            self.dtype, tensors, self.model_file.quantised_outputs if self.model_file else ()
        )

    @cached_property
    def model_file(self) -> ModelFile | None:
        return read_model(Path(self.model)) if self.model else None

    @cached_property
    def decode_options(self) -> DecodeOptions:
        if self.family not in (None, *DECODERS):
            known = ", ".join(sorted(DECODERS))
            raise UsageError(f"{self.family} is not a family.", f"Choose from {known}.")
        options = DecodeOptions(
            family=self.family,
            labels=read_labels(Path(self.labels)) if self.labels else (),
            conf=self.conf,
            iou=self.iou,
            anchors=self.anchors or (),
            priors=read_priors(Path(self.priors)) if self.priors else None,
        )
        return self.model_file.complete(options) if self.model_file else options
