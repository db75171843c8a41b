"""The one place where a model's family is chosen, and where its passes become results."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from hostcam import events
from hostcam.decoding.families import Reading, families, why_undecoded
from hostcam.decoding.options import DecodeOptions
from hostcam.tensors.spec import Tensor, TensorSpec


class Decoding:
    """Goes by a model's shapes as it is described, and by its values once a pass has come."""

    def __init__(self, options: DecodeOptions) -> None:
        self.reading: Reading | None = None  # the best for the current model, if any family fits
        self._options = options
        self._model: list[TensorSpec] = []  # its outputs, then in[0]
        self._choice = events.FamilyChoice()
        self._is_settled = False
        self._noted_model: list[TensorSpec] = []
        self._notes: set[str] = set()  # already given for that model

    def with_family(self, event: events.Event) -> events.Event:
        """Takes every event. A description or a pass comes back with the choice filled in."""
        match event:
            case events.Described(tensors=specs):
                self._choose(specs, ())
                return replace(event, family=self._choice)
            case events.Pass():
                self.read(event)
                return replace(event, family=self._choice)
            case events.Link(source="console", state="up"):
                self._choose((), ())
        return event

    def read(self, whole: events.Pass) -> Reading | None:
        """The best reading of this pass's model."""
        inputs = [spec for spec in self._model if spec.io == "in" and not whole.input]
        specs = inputs + [tensor.spec for tensor in whole.tensors]
        self._choose(specs, () if whole.npu_error else whole.outputs)
        return self.reading

    def results(self, whole: events.Pass) -> Iterator[events.Event]:
        """Of the pass that `with_family` has just given. What was assumed is said once a model."""
        if whole.npu_error:
            return
        if self._model != self._noted_model:
            self._noted_model, self._notes = self._model, set()
        reading = self.reading
        note = reading.note if reading else why_undecoded(self._model, self._options)
        if note and note not in self._notes:
            self._notes.add(note)
            yield events.Notice(whole.t, note, "info")
        if reading and not reading.obstacle:
            prediction = reading.decode(whole.outputs)
            yield events.Result(whole.t, whole.number, reading.family, prediction)
        else:
            yield events.Statistics(whole.t, whole.number, tuple(map(statistics, whole.outputs)))

    def _choose(self, specs: Iterable[TensorSpec], outputs: Sequence[Tensor]) -> None:
        model = [spec for spec in specs if spec.io == "out" or spec.index == 0]
        model.sort(key=lambda spec: spec.io == "in")
        if model == self._model and self._is_settled:
            return
        readings = families(model, self._options, outputs)
        best = readings[0] if readings else None
        self._model, self.reading = model, best
        names = tuple(reading.family for reading in readings)
        self._choice = events.FamilyChoice(names, best.note if best else "")
        # The family must not change with the scene, nor be fixed by buffers not yet written.
        varies = any(tensor.raw.min() < tensor.raw.max() for tensor in outputs)
        self._is_settled = best is not None and not best.obstacle and varies


def statistics(tensor: Tensor) -> events.TensorStatistics:
    """For a tensor whose meaning is unknown. They are of its finite values, or else None."""
    spec, raw = tensor.spec, tensor.raw
    if not spec.is_float and spec.axis is None:
        # Dequantising is linear, so three numbers can stand for the whole tensor.
        three = np.array([raw.min(), raw.max(), raw.mean()], float)
        return events.TensorStatistics(spec.key, *spec.dequantize(three, np.float64).tolist())
    values = tensor.values
    finite = values[np.isfinite(values)]
    if not finite.size:
        return events.TensorStatistics(spec.key, None, None, None)
    low, high, mean = finite.min(), finite.max(), finite.mean(dtype=float)
    return events.TensorStatistics(spec.key, float(low), float(high), float(mean))
