"""A .tflite file: what it says of itself, and runs of it. The only importer of LiteRT."""

import contextlib
import functools
import math
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hostcam.decoding.options import Size
from hostcam.errors import HostcamError
from hostcam.models.model_file import Invoke, ModelFile, first_line, missing_library, moved_bias
from hostcam.models.notes import appended_notes
from hostcam.muting import stderr_muted
from hostcam.tensors.spec import STORAGE, Array, Io, Shape, TensorSpec

# LiteRT's name for each correct way to run a model.
_KERNELS = {
    "xnnpack": "BUILTIN",
    "optimised": "BUILTIN_WITHOUT_DEFAULT_DELEGATES",
    "reference": "BUILTIN_REF",
}
_FAILURES = (ValueError, RuntimeError, TypeError, IndexError, MemoryError, struct.error)
_MOST_NAMED_OPERATORS = 3


def recognises(content: bytes) -> bool:
    return content[4:8] == b"TFL3"


def read(path: Path, content: bytes, input_size: Size | None) -> ModelFile:
    """The tensors come from the file itself, since LiteRT lists none of a model it cannot load."""
    with _litert(path):
        from ai_edge_litert.schema_py_generated import Model

        try:
            interpreter, failure = _interpreter(content, "optimised"), None
        except _FAILURES as error:
            if "flatbuffer" in str(error).lower():
                raise
            interpreter, failure = None, error
        model = Model.GetRootAs(content)
        graph = model.Subgraphs(0)
        _ends(graph, {}, {})  # refuses a size past the limit before it is allocated
        shapes: dict[int, Shape] = {}
        try:
            if interpreter:
                interpreter.allocate_tensors()
                # A custom operator gives its outputs their shapes only now.
                details = interpreter.get_output_details()
                shapes = {each["index"]: tuple(each["shape"].tolist()) for each in details}
        except _FAILURES as error:
            failure = error
        inputs, outputs = _ends(graph, shapes, {})
        quantised = _ends(graph, shapes, _quantised_twins(model))
        has_state = _has_state(model)
        why_not_run = _why_not_run(path, model, failure) if failure else ""
    start = functools.partial(_start, path, content)
    notes, kernels = appended_notes(content), tuple(_KERNELS)
    return ModelFile(
        path, inputs + outputs, *quantised, notes, why_not_run, kernels, has_state, start
    )


def _start(path: Path, content: bytes, kernels: str, bias_steps: float) -> Invoke:
    with _litert(path):
        content = _with_moved_biases(content, bias_steps) if bias_steps else content
        interpreter = _interpreter(content, kernels)
        interpreter.allocate_tensors()
    first_input = interpreter.get_input_details()[0]["index"]
    outputs = [details["index"] for details in interpreter.get_output_details()]

    def invoke(raw: Array) -> list[Array]:
        with _litert(path):
            interpreter.set_tensor(first_input, raw)
            interpreter.invoke()
            return list(map(interpreter.get_tensor, outputs))

    return invoke


@contextlib.contextmanager
def _litert(path: Path) -> Iterator[None]:
    """Translates LiteRT's errors, and hides what its native code prints on standard error."""
    try:
        with stderr_muted():
            yield
    except ImportError as error:
        raise missing_library(path, "LiteRT") from error
    except _FAILURES as error:
        raise HostcamError(
            f"LiteRT cannot run {path}: {first_line(error)}.",
            "Check that the file is whole, or export it again.",
        ) from error


def _interpreter(content: bytes, kernels: str) -> Any:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    resolver = OpResolverType[_KERNELS[kernels]]
    return Interpreter(model_content=content, experimental_op_resolver_type=resolver)


def _why_not_run(path: Path, model: Any, failure: Exception) -> str:
    codes = map(model.OperatorCodes, range(model.OperatorCodesLength()))
    names = [code.CustomCode().decode(errors="replace") for code in codes if code.CustomCode()]
    if names and "custom op" in str(failure):
        listed = ", ".join(names[:_MOST_NAMED_OPERATORS])
        return f"{path} cannot be run here: it has a custom operator that LiteRT lacks ({listed})."
    return f"LiteRT cannot run {path}: {first_line(failure)}."


def _operators(model: Any) -> Iterator[tuple[int, Any]]:
    """Each with its code, which older files keep only in a field that is now deprecated."""
    graph = model.Subgraphs(0)
    for operator in map(graph.Operators, range(graph.OperatorsLength())):
        entry = model.OperatorCodes(operator.OpcodeIndex())
        yield max(entry.BuiltinCode(), entry.DeprecatedBuiltinCode()), operator


def _has_state(model: Any) -> bool:
    from ai_edge_litert.schema_py_generated import BuiltinOperator

    return any(code == BuiltinOperator.ASSIGN_VARIABLE for code, _ in _operators(model))


def _with_moved_biases(content: bytes, steps: float) -> bytes:
    from ai_edge_litert.schema_py_generated import BuiltinOperator, Model, TensorType

    with_a_bias = (
        BuiltinOperator.CONV_2D,
        BuiltinOperator.DEPTHWISE_CONV_2D,
        BuiltinOperator.FULLY_CONNECTED,
    )
    moved = bytearray(content)
    model = Model.GetRootAs(moved)
    graph = model.Subgraphs(0)
    for code, operator in _operators(model):
        if code not in with_a_bias or operator.InputsLength() < 3 or operator.Inputs(2) < 0:
            continue
        bias, output = graph.Tensors(operator.Inputs(2)), graph.Tensors(operator.Outputs(0))
        buffer = model.Buffers(bias.Buffer())
        if bias.Type() == TensorType.INT32 and buffer.DataLength():
            values = buffer.DataAsNumpy().view(np.int32)
            scales = output.Quantization().Scale(0), bias.Quantization().ScaleAsNumpy()
            values[:] = moved_bias(values, steps, *scales)
    return bytes(moved)


def _quantised_twins(model: Any) -> dict[int, int]:
    """By number, the tensor on the other side of each QUANTIZE or DEQUANTIZE."""
    from ai_edge_litert.schema_py_generated import BuiltinOperator

    twins = {}
    for code, operator in _operators(model):
        if code == BuiltinOperator.QUANTIZE:
            twins[operator.Inputs(0)] = operator.Outputs(0)
        elif code == BuiltinOperator.DEQUANTIZE:
            twins[operator.Outputs(0)] = operator.Inputs(0)
    return twins


def _ends(
    graph: Any, shapes: dict[int, Shape], twins: dict[int, int]
) -> tuple[tuple[TensorSpec, ...], tuple[TensorSpec, ...]]:
    """The inputs and the outputs. A float one takes the type and scale of its twin."""

    def spec(io: Io, index: int, number: int) -> TensorSpec:
        tensor = graph.Tensors(number)
        name = (tensor.Name() or b"").decode(errors="replace")
        shape = shapes.get(number) or tuple(map(tensor.Shape, range(tensor.ShapeLength())))
        own = _spec(io, index, name, shape or (1,), tensor)
        if own.is_float and number in twins:
            return _spec(io, index, name, own.shape, graph.Tensors(twins[number]))
        return own

    return (
        tuple(spec("in", index, graph.Inputs(index)) for index in range(graph.InputsLength())),
        tuple(spec("out", index, graph.Outputs(index)) for index in range(graph.OutputsLength())),
    )


def _spec(io: Io, index: int, name: str, shape: Shape, tensor: Any) -> TensorSpec:
    from ai_edge_litert.schema_py_generated import TensorType

    types = {getattr(TensorType, dtype.upper()): dtype for dtype in STORAGE}
    dtype = types.get(tensor.Type())
    if dtype is None or min(shape) < 1:
        raise ValueError(f"{io}[{index}] is no array of numbers with a fixed size")
    spec = TensorSpec(
        io, index, name, shape, shape, dtype, math.prod(shape) * STORAGE[dtype].itemsize
    )
    quantisation = tensor.Quantization()
    if not (quantisation and quantisation.ScaleLength() and quantisation.ZeroPointLength()):
        return spec
    scales, points = quantisation.ScaleAsNumpy().tolist(), quantisation.ZeroPointAsNumpy().tolist()
    if len(scales) > 1:
        return spec.with_scale(tuple(scales), tuple(points), quantisation.QuantizedDimension())
    return spec.with_scale(scales[0], points[0])
