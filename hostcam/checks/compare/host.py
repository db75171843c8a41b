"""The model, run on this computer on the inputs that the board sent: rightly, and with faults."""

from collections.abc import Sequence

import numpy as np

from hostcam.checks.compare import input_faults
from hostcam.checks.compare.input_faults import InputFault
from hostcam.checks.compare.inputs import InputScaling
from hostcam.checks.compare.shapes import transposed_to
from hostcam.models.model_file import ModelFile, Runner
from hostcam.tensors.spec import Array, Tensor, sides

Outputs = tuple[Tensor, ...]

# Kernels that round to the nearest step and kernels that round down differ by half of one.
_BIAS_STEPS = (0.25, -0.25)
_DITHERED_SHARES = (0.05, 0.2, 0.5, 1.0)  # of an input's values, which move by one level


class Runners:
    """Starting one takes long, so each is kept. A model with a state starts afresh each time."""

    def __init__(self, model: ModelFile) -> None:
        self.model = model
        self.runs = 0
        self._started: dict[tuple[str, float], Runner] = {}
        self.get(model.kernels[0])  # refuses a model that cannot run before any waiting

    def get(self, kernels: str, bias_steps: float = 0) -> Runner:
        if (kernels, bias_steps) not in self._started or self.model.has_state:
            self._started[kernels, bias_steps] = Runner(self.model, kernels, bias_steps)
        return self._started[kernels, bias_steps]


class Host:
    """It holds each input as a picture whose black is 0 and whose white is 1."""

    def __init__(self, runners: Runners, scaling: InputScaling, inputs: Sequence[Tensor]) -> None:
        self._runners, self._scaling = runners, scaling
        self.kernels = runners.model.kernels
        reals = list(map(scaling.real, inputs))
        self.span = scaling.span(reals)
        self.pictures = list(map(self._as_picture, reals))

    def picture_of(self, given: Tensor) -> Array:
        return self._as_picture(self._scaling.real(given))

    def correct_runs(self) -> list[list[Outputs]]:
        """By each of the kernels, then with the input's lowest bit shaken."""
        fastest = self.kernels[0]
        runs = [self.run(self.pictures, kernels) for kernels in self.kernels]
        for seed, share in enumerate(_DITHERED_SHARES):
            random = np.random.default_rng(seed)
            runs.append(
                self.run([_dithered(each, share, random) for each in self.pictures], fastest)
            )
        return runs

    def runs_that_round_otherwise(self) -> list[list[Outputs]]:
        return [self.run(self.pictures, self.kernels[0], steps) for steps in _BIAS_STEPS]

    def another_picture(self) -> list[Outputs]:
        following = [*self.pictures[1:], self.pictures[0]]
        return self.run(list(map(input_faults.another_picture, following)), self.kernels[0])

    def with_fault(self, fault: InputFault, picture: Array, kernels: str) -> Outputs:
        return self.run([fault.apply(picture)], kernels)[0]

    def run(self, pictures: Sequence[Array], kernels: str, bias_steps: float = 0) -> list[Outputs]:
        runner = self._runners.get(kernels, bias_steps)
        low, high = np.array(self._scaling.ranges or [self.span], np.float32).T
        outputs = []
        for picture in pictures:
            real = picture * (high - low) + low
            outputs.append(runner.run(transposed_to(real, sides(self._scaling.model))))
            self._runners.runs += 1
        return outputs

    def _as_picture(self, real: Array) -> Array:
        low, high = self.span
        picture: Array = (real - np.float32(low)) / np.float32(high - low or 1)
        return picture


def _dithered(picture: Array, share: float, random: np.random.Generator) -> Array:
    """This shakes the rounding of every layer."""
    chance = random.random(picture.shape, np.float32)
    levels = (chance < share / 2).astype(np.float32) - (chance >= 1 - share / 2)
    dithered: Array = (picture + levels / 255).clip(0, 1)
    return dithered
