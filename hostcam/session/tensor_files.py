"""An .npz, a raw dump or a model file as a source of the events that a board would have given."""

import threading
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from hostcam import limits
from hostcam.errors import HostcamError
from hostcam.events import Described, Pass
from hostcam.files import read_bounded
from hostcam.packets import Clock, Notice, Packet, Parsed
from hostcam.session.kinds import Kind
from hostcam.session.settings import Settings
from hostcam.sources.base import Source
from hostcam.tensors.layouts import dense
from hostcam.tensors.npz import read_npz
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
            passes = (Pass(0, number, *saved) for number, saved in enumerate(read_npz(path), 1))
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

    def _read_dump(self, data: bytes, settings: Settings) -> Iterator[Pass]:
        if not is_sima(settings.spec_document):
            hints = settings.hints
            return _split(data, [hints.correct(spec) for spec in hints.tensors if spec.io == "out"])
        dump = read_dump(data, settings.spec_document, settings.options.padding)
        self._notes = dump.notes
        outputs = tuple(tensor for tensor in dump.tensors if tensor.spec.io == "out")
        given = next((tensor for tensor in dump.tensors if tensor.spec.io == "in"), None)
        return iter([Pass(0, 1, outputs, given, dump.view)])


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
