"""A .tflite file: what it says of itself, and runs of it. The only importer of LiteRT."""

import contextlib
import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hostcam import limits
from hostcam.decoding.families import families
from hostcam.decoding.options import DecodeOptions
from hostcam.errors import HostcamError
from hostcam.files import read_bounded
from hostcam.models.notes import read_notes
from hostcam.muting import stderr_muted
from hostcam.tensors.spec import STORAGE, Array, Io, Tensor, TensorSpec

# Three correct ways to run a model, fastest first, and LiteRT's name for each.
KERNELS = {
    "xnnpack": "BUILTIN",
    "optimised": "BUILTIN_WITHOUT_DEFAULT_DELEGATES",
    "reference": "BUILTIN_REF",
}
_IDENTIFIER = b"TFL3"


@dataclass(frozen=True, eq=False)
class ModelFile:
    path: Path
    tensors: tuple[TensorSpec, ...]  # inputs, then outputs, as the file has them
    # A board's compiler drops a first QUANTIZE and a final DEQUANTIZE. These are what is left.
    quantised_inputs: tuple[TensorSpec, ...]
    quantised_outputs: tuple[TensorSpec, ...]
    family: str | None
    labels: tuple[str, ...]
    content: bytes = field(repr=False)


class Runner:
    """Runs a model of one input, with one of the KERNELS."""

    def __init__(self, model: ModelFile, kernels: str) -> None:
        self._model = model
        with _litert(model.path):
            self._interpreter = _interpreter(model.content, kernels)
            self._interpreter.allocate_tensors()
        self._input = self._interpreter.get_input_details()[0]["index"]
        self._outputs = [details["index"] for details in self._interpreter.get_output_details()]

    def run(self, real: Array) -> tuple[Tensor, ...]:
        """The outputs for an input of real values, in the file's order of axes."""
        spec = self._model.tensors[0]
        if spec.storage.kind in "iu":
            bounds = np.iinfo(spec.storage)
            levels = np.rint(real / (spec.scale or 1)) + (spec.zero_point or 0)
            real = levels.clip(bounds.min, bounds.max)
        raw = np.ascontiguousarray(real, spec.storage).reshape(spec.memory_shape)
        specs = [output for output in self._model.tensors if output.io == "out"]
        with _litert(self._model.path):
            self._interpreter.set_tensor(self._input, raw)
            self._interpreter.invoke()
            return tuple(
                Tensor(output, self._interpreter.get_tensor(index).reshape(output.memory_shape))
                for output, index in zip(specs, self._outputs, strict=True)
            )


def read_model(path: Path) -> ModelFile:
    content = read_bounded(path, limits.MODEL_BYTES)
    if content[4:8] != _IDENTIFIER:
        raise HostcamError(
            f"{path} is not a .tflite model.",
            "For a C array, give the .tflite itself. For other kinds, see `compare --reference`.",
        )
    with _litert(path):
        interpreter = _interpreter(content, "optimised")
        _ends(interpreter, {})  # refuses a size past the limit before it is allocated
        interpreter.allocate_tensors()
        inputs, outputs = _ends(interpreter, {})
        quantised = _ends(interpreter, _quantised_twins(content))
    if not inputs or not outputs:
        raise HostcamError(f"{path} has no {'outputs' if inputs else 'inputs'}.")
    family, labels = read_notes(content)
    # Another head can be exported under the same task, and then the names do not fit its shape.
    readings = families(inputs + outputs, DecodeOptions(family, labels))
    if not any(reading.family == family and reading.decoder.names for reading in readings):
        family = None
    return ModelFile(path, inputs + outputs, *quantised, family, labels, content)


@contextlib.contextmanager
def _litert(path: Path) -> Iterator[None]:
    """Translates LiteRT's errors, and hides what its native code prints on standard error."""
    try:
        with stderr_muted():
            yield
    except ImportError as error:
        raise HostcamError(
            f"Reading {path} needs LiteRT, which is not installed.",
            'In hostcam\'s checkout, run: pip install ".[model]"',
        ) from error
    except (ValueError, RuntimeError, TypeError, IndexError, MemoryError, struct.error) as error:
        cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
        raise HostcamError(
            f"LiteRT cannot run {path}: {cause or 'it gives no reason'}.",
            "The file is damaged, or was compiled for an accelerator. Use the plain export.",
        ) from error


def _interpreter(content: bytes, kernels: str) -> Any:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    resolver = OpResolverType[KERNELS[kernels]]
    return Interpreter(model_content=content, experimental_op_resolver_type=resolver)


def _quantised_twins(content: bytes) -> dict[int, int]:
    """By number, the tensor on the other side of each QUANTIZE or DEQUANTIZE."""
    from ai_edge_litert.schema_py_generated import BuiltinOperator, Model

    model = Model.GetRootAs(content)
    graph, twins = model.Subgraphs(0), {}
    for operator in map(graph.Operators, range(graph.OperatorsLength())):
        code = model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode()
        if code == BuiltinOperator.QUANTIZE:
            twins[operator.Inputs(0)] = operator.Outputs(0)
        elif code == BuiltinOperator.DEQUANTIZE:
            twins[operator.Outputs(0)] = operator.Inputs(0)
    return twins


def _ends(
    interpreter: Any, twins: dict[int, int]
) -> tuple[tuple[TensorSpec, ...], tuple[TensorSpec, ...]]:
    """The inputs and the outputs. A float one takes the type and scale of its twin."""
    listed = interpreter.get_tensor_details() if twins else ()
    every = {details["index"]: details for details in listed}

    def spec(io: Io, index: int, details: dict[str, Any]) -> TensorSpec:
        own = _spec(io, index, details)
        twin = every.get(twins.get(details["index"])) if own.is_float else None
        return _spec(io, index, twin | {"name": own.name}) if twin else own

    return (
        tuple(spec("in", *numbered) for numbered in enumerate(interpreter.get_input_details())),
        tuple(spec("out", *numbered) for numbered in enumerate(interpreter.get_output_details())),
    )


def _spec(io: Io, index: int, details: dict[str, Any]) -> TensorSpec:
    dtype, shape = np.dtype(details["dtype"]), tuple(details["shape"].tolist()) or (1,)
    if dtype.name not in STORAGE or min(shape) < 1:
        raise ValueError(f"{io}[{index}] is no array of numbers with a fixed size")
    nbytes = math.prod(shape) * dtype.itemsize
    spec = TensorSpec(io, index, details["name"], shape, shape, dtype.name, nbytes)
    parameters = details["quantization_parameters"]
    scales, points = parameters["scales"].tolist(), parameters["zero_points"].tolist()
    if len(scales) > 1:
        return spec.with_scale(tuple(scales), tuple(points), parameters["quantized_dimension"])
    return spec.with_scale(scales[0], points[0]) if scales else spec
