"""The one place where a model's family is chosen, and where its passes become results."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from hostcam.decoding.families import Reading, families, why_undecoded
from hostcam.decoding.options import DecodeOptions
from hostcam.decoding.statistics import statistics
from hostcam.events import Described, Event, FamilyChoice, Link, Notice, Pass, Result, Statistics
from hostcam.tensors.spec import Tensor, TensorSpec


class Decoding:
    """Goes by a model's shapes as it is described, and by its values once a pass has come."""

    def __init__(self, options: DecodeOptions) -> None:
        self.reading: Reading | None = None  # the best for the current model, if any family fits
        self._options = options
        self._model: list[TensorSpec] = []  # its outputs, then in[0]
        self._choice = FamilyChoice()
        self._is_settled = False
        self._noted_model: list[TensorSpec] = []
        self._notes: set[str] = set()  # already given for that model

    def with_family(self, event: Event) -> Event:
        """Takes every event. A description or a pass comes back with the choice filled in."""
        match event:
            case Described(tensors=specs):
                self._choose(specs, ())
                return replace(event, family=self._choice)
            case Pass():
                self.read(event)
                return replace(event, family=self._choice)
            case Link(source="console", state="up"):
                self._choose((), ())
        return event

    def read(self, whole: Pass) -> Reading | None:
        """The best reading of this pass's model."""
        inputs = [spec for spec in self._model if spec.io == "in" and not whole.input]
        specs = inputs + [tensor.spec for tensor in whole.tensors]
        self._choose(specs, () if whole.npu_error else whole.outputs)
        return self.reading

    def results(self, whole: Pass) -> Iterator[Notice | Result | Statistics]:
        """Of the pass that `with_family` has just given. What was assumed is said once a model."""
        if whole.npu_error:
            return
        if self._model != self._noted_model:
            self._noted_model, self._notes = self._model, set()
        reading = self.reading
        note = reading.note if reading else why_undecoded(self._model, self._options)
        if note and note not in self._notes:
            self._notes.add(note)
            yield Notice(whole.t, note, "info")
        if reading and not reading.obstacle:
            yield Result(whole.t, whole.number, reading.family, reading.decode(whole.outputs))
        else:
            yield Statistics(whole.t, whole.number, tuple(map(statistics, whole.outputs)))

    def _choose(self, specs: Iterable[TensorSpec], outputs: Sequence[Tensor]) -> None:
        model = [spec for spec in specs if spec.io == "out" or spec.index == 0]
        model.sort(key=lambda spec: spec.io == "in")
        if model == self._model and self._is_settled:
            return
        readings = families(model, self._options, outputs)
        best = readings[0] if readings else None
        self._model, self.reading = model, best
        names = tuple(reading.family for reading in readings)
        self._choice = FamilyChoice(names, best.note if best else "")
        # The family must not change with the scene, nor be fixed by buffers not yet written.
        varies = any(tensor.raw.min() < tensor.raw.max() for tensor in outputs)
        self._is_settled = best is not None and not best.obstacle and varies
