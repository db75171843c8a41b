"""A model file of any kind: what it says of itself, and how it is run."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from hostcam.errors import HostcamError
from hostcam.models.notes import Notes
from hostcam.tensors.spec import Array, Tensor, TensorSpec

Invoke = Callable[[Array], list[Array]]  # from the raw input to the raw outputs


@dataclass(frozen=True, eq=False)
class ModelFile:
    path: Path
    tensors: tuple[TensorSpec, ...]  # inputs, then outputs, as the file has them
    # A board's compiler drops a first quantising step and a final dequantising one. These are
    # what is left.
    quantised_inputs: tuple[TensorSpec, ...]
    quantised_outputs: tuple[TensorSpec, ...]
    notes: Notes
    why_not_run: str  # empty if it runs on this computer
    kernels: tuple[str, ...]  # correct ways to run it that round differently, fastest first
    has_state: bool  # a run depends on the runs before it, as in a streaming model
    # Takes the kernels, and by how many steps of its output to move each quantised layer's bias.
    start: Callable[[str, float], Invoke] = field(repr=False)


class Runner:
    """Runs a model of one input. With `bias_steps`, it rounds as no runtime here does."""

    def __init__(self, model: ModelFile, kernels: str | None = None, bias_steps: float = 0) -> None:
        if model.why_not_run:
            raise HostcamError(model.why_not_run, "Use an export with standard operators only.")
        self._model = model
        self._invoke = model.start(kernels or model.kernels[0], bias_steps)

    def run(self, real: Array) -> tuple[Tensor, ...]:
        """The outputs for an input of real values, in the file's order of axes."""
        spec = self._model.tensors[0]
        if spec.storage.kind in "iu":
            bounds = np.iinfo(spec.storage)
            levels = np.rint(real / (spec.scale or 1)) + (spec.zero_point or 0)
            real = levels.clip(bounds.min, bounds.max)
        outputs = self._invoke(np.ascontiguousarray(real, spec.storage).reshape(spec.memory_shape))
        specs = (spec for spec in self._model.tensors if spec.io == "out")
        return tuple(map(_as_tensor, specs, outputs))


def _as_tensor(spec: TensorSpec, raw: Array) -> Tensor:
    """A list of objects can be as long as there are objects."""
    if raw.size != spec.size:
        spec = spec.reshaped(raw.shape)
    return Tensor(spec, raw.reshape(spec.memory_shape))


def missing_library(path: Path, library: str) -> HostcamError:
    return HostcamError(
        f"Reading {path} needs {library}, which is not installed.",
        'In hostcam\'s checkout, run: pip install ".[model]"',
    )


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:300].rstrip(".") or "it gives no reason"


def moved_bias(bias: Array, steps: float, output_scale: float, bias_scales: Array) -> Array:
    bounds = np.iinfo(np.int32)
    moved = bias + np.rint(steps * output_scale / bias_scales.astype(float))
    clipped: Array = moved.clip(bounds.min, bounds.max).astype(np.int32)
    return clipped
