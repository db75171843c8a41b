"""One model over its passes: its family is tried until it is settled, and then checked."""

from collections.abc import Sequence

import numpy as np

from hostcam.decoding import custom, score_faults
from hostcam.decoding.choice import Choice, Doubts, by_shapes, by_values
from hostcam.decoding.detectors.suppression import MOST_DETECTIONS
from hostcam.decoding.families import model_of
from hostcam.decoding.options import DecodeOptions
from hostcam.decoding.part import Part, is_written
from hostcam.decoding.reading import Outputs, Reading
from hostcam.predictions import Prediction
from hostcam.tensors.spec import Tensor, TensorSpec

# Trying every reading takes tens of milliseconds. It is done for the first passes, then for one in
# so many, and whenever something comes into view, until that has been in vain too often.
_FIRST_TRIALS, _PASSES_BETWEEN_TRIALS = 4, 8
_MOST_VAIN_TRIALS = 8
_LOWEST_USUAL_CONF = 0.1  # below this, real scenes fill the list
_UNCHALLENGED_PASSES = 8  # with a result, after which a reading is settled without being borne out


class ModelDecoding:
    """`specs` are the model's outputs, and its input if that is known."""

    def __init__(self, specs: tuple[TensorSpec, ...], options: DecodeOptions) -> None:
        self.specs = specs
        self._options = options
        self.choice = Choice()
        if specs and options.decoder:
            self.choice = Choice((custom.FAMILY,), is_usable=True)
        elif specs:
            self.choice = by_shapes(model_of(specs, options))
        self.is_settled = False
        self.prediction: Prediction | None = None  # of the last pass
        self.faults = self.choice.faults  # of the last pass, or else of the description
        self.notes: tuple[str, ...] = ()  # that are new with the last pass
        self._noted: set[tuple[Reading | None, bool]] = set()
        self._doubts = Doubts()
        self._written_passes = 0
        self._vain_trials = 0
        self._unchallenged_passes = 0

    def read(self, tensors: Sequence[Tensor]) -> None:
        """Takes the outputs of one pass."""
        if self._options.decoder:
            self.prediction, self.faults, self.notes = custom.run(self._options, tensors)
            return
        outputs = list(map(Part.of, tensors))
        with np.errstate(all="ignore"):  # NaN and overflow are the findings' to report
            if not self.is_settled and self._is_trial_due(outputs):
                self._try_readings(tensors)
            self.prediction, self.faults, self.notes = None, self.choice.faults, ()
            if self.choice.best and self.choice.is_usable:
                self._decode(self.choice.best, outputs)
        if self.choice.note and (self.choice.best, self.choice.is_usable) not in self._noted:
            self._noted.add((self.choice.best, self.choice.is_usable))
            self.notes = (self.choice.note,)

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

    def _try_readings(self, tensors: Sequence[Tensor]) -> None:
        model = model_of(self.specs, self._options, tensors)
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
