"""The one place where a session's passes become results."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from hostcam import events
from hostcam.decoding.options import DecodeOptions
from hostcam.decoding.settling import ModelDecoding
from hostcam.tensors.spec import Tensor, TensorSpec, finite_range

SMALL_TENSOR = 256  # values, which are then given in full
_REMEMBERED_DESCRIPTIONS = 64  # a model of twelve outputs has twelve, as they arrive


class Decoding:
    """Follows the board from model to model. Two that take turns each keep their family."""

    def __init__(self, options: DecodeOptions) -> None:
        self._model_of = functools.lru_cache(_REMEMBERED_DESCRIPTIONS)(
            functools.partial(ModelDecoding, options=options)
        )
        self.model = self._model_of(())

    def with_family(self, event: events.Event) -> events.Event:
        """Takes every event. A description or a pass comes back with the choice filled in."""
        match event:
            case events.Described(tensors=specs):
                self._turn_to(specs)
            case events.Pass(outputs=outputs, input=sent):
                inputs = [spec for spec in self.model.specs if spec.io == "in" and not sent]
                self._turn_to([*inputs, *(tensor.spec for tensor in event.tensors)])
                if not event.npu_error:
                    self.model.read(outputs)
            case events.Link(source="console", state="up"):
                self._model_of.cache_clear()
                self._turn_to(())
        if isinstance(event, events.Described):
            return events.Described(event.t, event.spec, event.tensors, self._family())
        return replace(event, family=self._family()) if isinstance(event, events.Pass) else event

    def results(self, whole: events.Pass) -> Iterator[events.Event]:
        """Of the pass that `with_family` has just given."""
        if whole.npu_error:
            return
        model = self.model
        yield from (events.Notice(whole.t, text, "info") for text in model.notes)
        if model.prediction:
            yield events.Result(whole.t, whole.number, model.choice.families[0], model.prediction)
        else:
            yield events.Statistics(whole.t, whole.number, tuple(map(statistics, whole.outputs)))

    def _family(self) -> events.FamilyChoice:
        choice = self.model.choice
        return events.FamilyChoice(choice.families, choice.note, choice.is_usable)

    def _turn_to(self, specs: Sequence[TensorSpec]) -> None:
        outputs = [spec for spec in specs if spec.io == "out"]
        ordered = (*outputs, *[spec for spec in specs if spec.io == "in" and spec.index == 0])
        if ordered != self.model.specs:
            self.model = self._model_of(ordered)


def statistics(tensor: Tensor) -> events.TensorStatistics:
    """For a tensor whose meaning is unknown. They are of its finite values, or else None."""
    spec, raw = tensor.spec, tensor.raw
    if raw.size > SMALL_TENSOR and not spec.is_float and spec.axis is None:
        # Dequantising is linear, so three numbers can stand for the whole tensor.
        three = np.array([raw.min(), raw.max(), raw.mean()], float)
        return events.TensorStatistics(spec.key, *spec.dequantize(three, np.float64).tolist())
    values = tensor.shared_values
    every = tuple(values.ravel().tolist()) if raw.size <= SMALL_TENSOR else None
    return events.TensorStatistics(spec.key, *finite_range(values), every)
