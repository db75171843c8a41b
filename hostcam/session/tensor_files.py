"""A NumPy file, a raw dump or a model file as a source of the events that a board would give."""

import threading
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from hostcam import limits
from hostcam.decoding.activations import sums_to_one
from hostcam.decoding.part import Part
from hostcam.decoding.settling import ModelDecoding
from hostcam.errors import HostcamError
from hostcam.events import Described, Pass
from hostcam.files import read_bounded
from hostcam.models.model_file import ModelFile, Runner
from hostcam.models.pictures import fit_picture, read_photo
from hostcam.options import Options
from hostcam.packets import Clock, Notice, Packet, Parsed
from hostcam.session.kinds import Kind
from hostcam.session.settings import Settings
from hostcam.sources.base import Source
from hostcam.tensors.layouts import dense
from hostcam.tensors.npz import could_be_one_pass, read_npz
from hostcam.tensors.sima.dump import is_sima, read_dump
from hostcam.tensors.spec import Tensor, TensorSpec


class TensorFile(Source):
    can_wait = True
    is_live = False

    def __init__(self, path: Path, kind: Kind, settings: Settings) -> None:
        self.name = str(path)
        self._notes: tuple[str, ...] = ()
        passes: Iterator[Pass] = iter(())
        if kind == Kind.NPZ:
            passes = self._read_arrays(path, settings)
        elif kind == Kind.MODEL and settings.model and settings.options.image:
            passes = self._run_model(settings.model, settings.options.image, settings.options)
        elif kind == Kind.DUMP:
            passes = self._read_dump(read_bounded(path, limits.PASS_BYTES), settings)
        first = next(passes, None)  # so that a bad file is refused as it is opened
        self._passes = chain([first], passes) if first else passes
        self._specs = settings.model.tensors if settings.model else ()
        if first:
            self._specs = tuple(tensor.spec for tensor in first.tensors)

    def packets(self, clock: Clock, stop: threading.Event) -> Iterator[Packet]:
        yield from (Notice(0, note) for note in self._notes)
        yield from (Parsed(0, Described(0, spec, self._specs)) for spec in self._specs)
        for saved in self._passes:
            if stop.is_set():
                return
            yield Parsed(0, saved, sum(tensor.spec.nbytes for tensor in saved.tensors))
        self.progress = 1.0

    def _read_arrays(self, path: Path, settings: Settings) -> Iterator[Pass]:
        chosen = settings.options.arrays or ()
        one_pass = could_be_one_pass(path, chosen) and _is_one_pass(path, settings)
        if one_pass:
            self._notes = ("The arrays are read as one pass, saved without its batch axis.",)
        for number, saved in enumerate(read_npz(path, chosen, one_pass), 1):
            yield Pass(0, number, saved.outputs, saved.input, saved.view)
            self.progress = number / saved.total

    def _run_model(self, model: ModelFile, image: Path, options: Options) -> Iterator[Pass]:
        runner = Runner(model)
        fitted = fit_picture(model, read_photo(image), options)
        self._notes = (fitted.note,)
        outputs = runner.run(fitted.real)
        if empty := next((tensor for tensor in outputs if not tensor.raw.size), None):
            raise HostcamError(f"The model found nothing in {image}: {empty.spec.key} has no rows.")
        return iter([Pass(0, 1, outputs, fitted.pixels)])

    def _read_dump(self, data: bytes, settings: Settings) -> Iterator[Pass]:
        if not is_sima(settings.spec_document):
            hints = settings.hints
            return _split(data, [hints.correct(spec) for spec in hints.tensors if spec.io == "out"])
        dump = read_dump(data, settings.spec_document, settings.options.padding)
        self._notes = dump.notes
        outputs = tuple(tensor for tensor in dump.tensors if tensor.spec.io == "out")
        given = next((tensor for tensor in dump.tensors if tensor.spec.io == "in"), None)
        return iter([Pass(0, 1, outputs, given, dump.view)])


def _is_one_pass(path: Path, settings: Settings) -> bool:
    """Whether the arrays can be decoded whole, and not a row of their first axis at a time."""

    def can_be_decoded(outputs: tuple[Tensor, ...]) -> bool:
        unaided = replace(settings.decoding, family=None, decoder=None)
        decoding = ModelDecoding(tuple(tensor.spec for tensor in outputs), unaided)
        decoding.read(outputs)
        return decoding.prediction is not None

    chosen = settings.options.arrays or ()
    first = next(read_npz(path, chosen)).outputs
    # A row of a detector's table can pass for independent scores, but not for a distribution.
    if max(tensor.raw.ndim for tensor in first) > 2 and can_be_decoded(first):
        return False
    whole = next(read_npz(path, chosen, one_pass=True)).outputs
    return not sums_to_one(Part.of(whole[0])) and can_be_decoded(whole)


def _split(data: bytes, outputs: list[TensorSpec]) -> Iterator[Pass]:
    """The outputs lie back to back, one pass after another."""
    needed = sum(spec.nbytes for spec in outputs)
    if not outputs or not all(spec.fits for spec in outputs):
        raise HostcamError("--spec has no outputs whose bytes fit their shapes.")
    if len(data) % needed:
        raise HostcamError(
            f"The dump has {len(data):,} bytes, but its description needs {needed:,} a pass.",
            "Check that the dump is whole, and that --spec is of the same model.",
        )
    position = 0
    for number in range(1, len(data) // needed + 1):
        tensors = []
        for spec in outputs:
            raw = np.frombuffer(data, spec.storage, spec.size, position)
            tensors.append(dense(Tensor(spec, raw.reshape(spec.memory_shape))))
            position += spec.nbytes
        yield Pass(0, number, tuple(tensors))
