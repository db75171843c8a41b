"""Passes into results."""

from collections.abc import Iterator

from hostcam.decoding.families import Reading, families, why_undecoded
from hostcam.decoding.options import DecodeOptions
from hostcam.decoding.statistics import statistics
from hostcam.events import Described, Event, Pass, Result, Statistics
from hostcam.packets import Link, Notice
from hostcam.tensors.spec import Tensor, TensorSpec


class Decoding:
    """Chooses a reading for each model, says once what it assumed, and decodes every pass."""

    def __init__(self, options: DecodeOptions) -> None:
        self._options = options
        self._input: TensorSpec | None = None
        self._specs: list[TensorSpec] = []
        self._settled: Reading | None = None
        self._said: set[str] = set()

    def check(self, event: Event) -> Iterator[Notice | Result | Statistics]:
        match event:
            case Described(spec=TensorSpec(io="in", index=0) as spec):
                self._input = spec
            case Link(source="console", state="up"):
                self._input = None
            case Pass(t, number, outputs, npu_error=False):
                reading = self.reading(event)
                note = reading.note if reading else why_undecoded(self._specs, self._options)
                if note and note not in self._said:
                    self._said.add(note)
                    yield Notice(t, note, "info")
                if reading and not reading.obstacle:
                    yield Result(t, number, reading.family, reading.decode(outputs))
                else:
                    yield Statistics(t, number, tuple(map(statistics, outputs)))

    def reading(self, one: Pass) -> Reading | None:
        """The best reading of this pass's model, or None if no family fits."""
        if one.input:
            self._input = one.input.spec
        specs = [tensor.spec for tensor in one.outputs] + ([self._input] if self._input else [])
        if specs != self._specs:
            self._specs, self._settled = specs, None
            self._said.clear()
        if self._settled:
            return self._settled
        best = next(iter(families(specs, self._options, one.outputs)), None)
        # The family must not change with the scene, nor be fixed by buffers not yet written.
        if best and not best.obstacle and any(map(_varies, one.outputs)):
            self._settled = best
        return best


def _varies(tensor: Tensor) -> bool:
    return bool(tensor.raw.min() < tensor.raw.max())
