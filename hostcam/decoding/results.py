"""The one place where a model's family is settled, and where its passes become results."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from hostcam import events
from hostcam.decoding import custom, score_faults
from hostcam.decoding.choice import Choice, Doubts, by_shapes, by_values
from hostcam.decoding.detectors.suppression import MOST_DETECTIONS
from hostcam.decoding.families import model_of
from hostcam.decoding.options import DecodeOptions
from hostcam.decoding.part import Part, is_written
from hostcam.decoding.reading import Outputs, Reading, Verdict
from hostcam.predictions import Prediction
from hostcam.tensors.spec import Tensor, TensorSpec, finite_range

SMALL_TENSOR = 256  # values, which are then given in full
# Trying every reading takes tens of milliseconds. It is done for the first passes, then for one in
# so many, and whenever something comes into view, until that has been in vain too often.
_FIRST_TRIALS, _PASSES_BETWEEN_TRIALS = 4, 8
_MOST_VAIN_TRIALS = 8
_LOWEST_USUAL_CONF = 0.1  # below this, real scenes fill the list
_UNCHALLENGED_PASSES = 8  # with a result, after which a reading is settled without being borne out


class Decoding:
    """Goes by a model's shapes as it is described, and by its values once passes have come."""

    def __init__(self, options: DecodeOptions) -> None:
        self._options = options
        self.prediction: Prediction | None = None  # of the last pass
        self.faults: tuple[Verdict, ...] = ()  # of the last pass, or else of the description
        self._printed: tuple[str, ...] = ()  # by the user's own decoder, for the last pass
        self._start([])

    def with_family(self, event: events.Event) -> events.Event:
        """Takes every event. A description or a pass comes back with the choice filled in."""
        match event:
            case events.Described(tensors=specs):
                self._describe(specs)
            case events.Pass():
                self.read(event)
            case events.Link(source="console", state="up"):
                self._start([])
        if isinstance(event, events.Described | events.Pass):
            families, note = self.choice.families, self.choice.note
            return replace(event, family=events.FamilyChoice(families, note, self.choice.is_usable))
        return event

    def read(self, whole: events.Pass) -> None:
        inputs = [spec for spec in self._specs if spec.io == "in" and not whole.input]
        self._describe(inputs + [tensor.spec for tensor in whole.tensors])
        self.prediction, self.faults = None, ()
        if whole.npu_error:
            return
        if self._options.decoder:
            self.prediction, self.faults, self._printed = custom.run(self._options, whole.outputs)
            return
        outputs = list(map(Part.of, whole.outputs))
        with np.errstate(all="ignore"):  # NaN and overflow are the findings' to report
            if not self.is_settled and self._is_trial_due(outputs):
                self._try_readings(whole)
            if self.choice.best and self.choice.is_usable:
                self._decode(self.choice.best, outputs)
            else:
                self.faults = self.choice.faults

    def results(self, whole: events.Pass) -> Iterator[events.Event]:
        """Of the pass that was read last. Each note is given once for a model."""
        if whole.npu_error:
            return
        choice = self.choice
        if choice.note and (choice.best, choice.is_usable) not in self._noted:
            self._noted.add((choice.best, choice.is_usable))
            yield events.Notice(whole.t, choice.note, "info")
        yield from (events.Notice(whole.t, text, "info") for text in self._printed)
        if self.prediction:
            yield events.Result(whole.t, whole.number, choice.families[0], self.prediction)
        else:
            yield events.Statistics(whole.t, whole.number, tuple(map(statistics, whole.outputs)))

    def as_settled(self, outputs: Sequence[Tensor]) -> Prediction | None:
        """Decodes other outputs of the same shapes just as the last pass was, right or wrong."""
        if self._options.decoder:
            return custom.run(self._options, outputs)[0]
        if not (self.choice.best and self.choice.is_usable):
            return None
        with np.errstate(all="ignore"):
            return self.choice.best.decode(list(map(Part.of, outputs)))

    @property
    def is_list_full(self) -> bool:
        """Whether the last pass gave as many boxes as there can be, with no help from --conf."""
        found, conf = self.prediction and self.prediction.detections, self._options.conf
        return len(found or ()) == MOST_DETECTIONS and (conf is None or conf >= _LOWEST_USUAL_CONF)

    def _start(self, specs: list[TensorSpec]) -> None:
        self._specs = specs  # the outputs, then in[0]
        self.choice = Choice()
        if specs and self._options.decoder:
            self.choice = Choice((custom.FAMILY,), is_usable=True)
        elif specs:
            self.choice = by_shapes(model_of(specs, self._options))
        self.is_settled = False
        self.prediction, self.faults = None, self.choice.faults
        self._doubts = Doubts()
        self._written_passes = 0
        self._vain_trials = 0
        self._unchallenged_passes = 0
        self._noted: set[tuple[Reading | None, bool]] = set()

    def _describe(self, specs: Iterable[TensorSpec]) -> None:
        wanted = [spec for spec in specs if spec.io == "out" or spec.index == 0]
        wanted.sort(key=lambda spec: spec.io == "in")
        if wanted != self._specs:
            self._start(wanted)

    def _is_trial_due(self, outputs: Outputs) -> bool:
        passes = self._written_passes
        if is_written(outputs):
            self._written_passes += 1
        if passes < _FIRST_TRIALS or passes % _PASSES_BETWEEN_TRIALS == 0:
            return True
        if self._vain_trials >= _MOST_VAIN_TRIALS:
            return False
        is_due = not all(reading.finds_nothing(outputs) for reading in self.choice.open_ones)
        if is_due:
            self._vain_trials += 1
        return is_due

    def _try_readings(self, whole: events.Pass) -> None:
        model = model_of(self._specs, self._options, whole.outputs)
        earlier, choice = self.choice, by_values(model, self._doubts)
        self.choice = choice
        if choice.is_usable:
            self._vain_trials = 0
        sole = choice.best if choice.is_usable and not choice.has_rivals else None
        if sole is None or sole != earlier.best:
            self._unchallenged_passes = 0
        if sole and is_written(model.outputs) and not sole.finds_nothing(model.outputs):
            self._unchallenged_passes += 1
        has_lasted = self._unchallenged_passes >= _UNCHALLENGED_PASSES
        self.is_settled = sole is not None and (choice.is_borne_out or has_lasted)

    def _decode(self, reading: Reading, outputs: Outputs) -> None:
        """A pass with a fault gives no result, unless the user has asked for the family."""
        prediction, probabilities = reading.decode(outputs), reading.probabilities(outputs)
        fault = (
            score_faults.double_sigmoid(probabilities)
            or score_faults.out_of_range(probabilities)
            or score_faults.boxes_outside(prediction)
        )
        self.faults = (*self.choice.faults, fault) if fault else self.choice.faults
        self.prediction = prediction if self._options.family or not fault else None


def statistics(tensor: Tensor) -> events.TensorStatistics:
    """For a tensor whose meaning is unknown. They are of its finite values, or else None."""
    spec, raw = tensor.spec, tensor.raw
    if raw.size > SMALL_TENSOR and not spec.is_float and spec.axis is None:
        # Dequantising is linear, so three numbers can stand for the whole tensor.
        three = np.array([raw.min(), raw.max(), raw.mean()], float)
        return events.TensorStatistics(spec.key, *spec.dequantize(three, np.float64).tolist())
    values = tensor.values
    every = tuple(values.ravel().tolist()) if raw.size <= SMALL_TENSOR else None
    return events.TensorStatistics(spec.key, *finite_range(values), every)
