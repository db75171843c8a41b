"""An .onnx file: what it says of itself, and runs of it. The only importer of ONNX Runtime."""

import contextlib
import functools
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hostcam.decoding.options import Size
from hostcam.errors import HostcamError, UsageError
from hostcam.models.model_file import Invoke, ModelFile, first_line, missing_library, moved_bias
from hostcam.models.notes import onnx_notes
from hostcam.muting import stderr_muted
from hostcam.tensors.spec import STORAGE, Array, Io, Shape, TensorSpec

# ONNX Runtime's name for each correct way to run a model. Only the first fuses quantised operators.
_KERNELS = {"optimised": "ORT_ENABLE_ALL", "reference": "ORT_DISABLE_ALL"}
# A model's first field is the format's version, and one of these follows.
_START = re.compile(rb"\x08[\x01-\x20][\x12\x1a\x22\x28\x32\x3a\x42]")
_MOVES_VALUES = ("Transpose", "Reshape", "Squeeze", "Unsqueeze", "Flatten", "Identity")
_ONLY_FATAL_LOGS = 4


def recognises(content: bytes) -> bool:
    return _START.match(content) is not None


def read(path: Path, content: bytes, input_size: Size | None) -> ModelFile:
    try:
        import onnx
        from google.protobuf.message import DecodeError
    except ImportError as error:
        raise missing_library(path, "onnx") from error
    try:
        model = onnx.load_model_from_string(content)
    except DecodeError as error:
        hint = "Check that the file is whole, or export it again."
        raise HostcamError(f"{path} cannot be read as an ONNX model.", hint) from error
    graph = model.graph
    notes = onnx_notes({entry.key: entry.value for entry in model.metadata_props})
    weights = {tensor.name for tensor in graph.initializer}  # older files list these as inputs
    given = [value for value in graph.input if value.name not in weights]
    inputs = tuple(
        _spec(path, "in", index, value, _input_shape(path, value, input_size or notes.input_size))
        for index, value in enumerate(given)
    )
    start = functools.partial(_start, path, inputs)
    shapes, why_not_run = list(map(_sides, graph.output)), ""
    try:
        invoke = start("reference", 0)
        if inputs and not all(shape and min(shape) > 0 for shape in shapes):
            blank = np.zeros(inputs[0].shape, inputs[0].storage)
            shapes = [raw.shape for raw in invoke(blank)]
    except _CannotRunError as error:
        why_not_run = str(error)
    outputs = tuple(
        _spec(path, "out", index, value, tuple(max(side, 1) for side in shape) or (1,))
        for index, (value, shape) in enumerate(zip(graph.output, shapes, strict=True))
    )
    quantised_inputs, quantised_outputs = (
        tuple(_quantised(spec, graph) for spec in specs) for specs in (inputs, outputs)
    )
    # Where the file itself takes or gives integers, it is the same step that says what they mean.
    tensors = tuple(
        own if own.is_float else quantised
        for own, quantised in zip(
            inputs + outputs, quantised_inputs + quantised_outputs, strict=True
        )
    )
    return ModelFile(
        path,
        tensors,
        quantised_inputs,
        quantised_outputs,
        notes,
        why_not_run,
        tuple(_KERNELS),
        has_state=False,
        start=start,
    )


class _CannotRunError(HostcamError):
    pass


def _start(path: Path, inputs: tuple[TensorSpec, ...], kernels: str, bias_steps: float) -> Invoke:
    with _runtime(path):
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _ONLY_FATAL_LOGS
        options.graph_optimization_level = getattr(
            onnxruntime.GraphOptimizationLevel, _KERNELS[kernels]
        )
        # By its path, so that weights in files beside it are found.
        source = _with_moved_biases(path, bias_steps) if bias_steps else path
        session = onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])

    def invoke(raw: Array) -> list[Array]:
        others = {spec.name: np.zeros(spec.shape, spec.storage) for spec in inputs[1:]}
        with _runtime(path):
            return list(session.run(None, {inputs[0].name: raw, **others}))

    return invoke


@contextlib.contextmanager
def _runtime(path: Path) -> Iterator[None]:
    try:
        with stderr_muted():
            yield
    except ImportError as error:
        raise missing_library(path, "ONNX Runtime") from error
    except Exception as error:  # its errors have no closer base class
        cause = first_line(error).rpartition(" failed:")[2].strip()
        raise _CannotRunError(f"ONNX Runtime cannot run {path}: {cause}.") from error


def _with_moved_biases(path: Path, steps: float) -> bytes:
    """In a quantised file, a bias is dequantised before its layer, and the result quantised."""
    import onnx
    from onnx import numpy_helper

    model = onnx.load(path)
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    makers = {node.output[0]: node for node in model.graph.node}
    takers = {node.input[0]: node for node in model.graph.node if node.input}
    for node in model.graph.node:
        before = makers.get(node.input[2]) if node.input[2:] else None
        after = takers.get(node.output[0])
        if node.op_type not in ("Conv", "Gemm") or before is None or after is None:
            continue
        names = (*before.input[:2], *after.input[1:2])
        if after.op_type == "QuantizeLinear" and len(names) == 3 and set(names) <= set(stored):
            bias, bias_scales, output_scale = (
                numpy_helper.to_array(stored[name]) for name in names
            )
            if bias.dtype == np.int32 and output_scale.size == 1:
                moved = moved_bias(bias, steps, output_scale.item(), bias_scales)
                stored[names[0]].CopyFrom(numpy_helper.from_array(moved, names[0]))
    return bytes(model.SerializeToString())


def _sides(value: Any) -> Shape:
    """A side that is not fixed is 0 or less."""
    return tuple(side.dim_value for side in value.type.tensor_type.shape.dim)


def _input_shape(path: Path, value: Any, size: Size | None) -> Shape:
    shape = _sides(value) or (1,)
    has_no_batch = len(shape) == 3 and 3 in (shape[0], shape[2]) and shape[1] <= 0
    batch, sides = ([], list(shape)) if has_no_batch else ([shape[0]], list(shape[1:]))
    is_open_picture = len(sides) == 3 and min(sides) <= 0
    if is_open_picture and size:
        is_planar = sides[0] in (1, 3) or sides[2] not in (1, 3)
        channels = max(sides[0 if is_planar else 2], 0) or 3
        sides = [channels, *size[::-1]] if is_planar else [*size[::-1], channels]
    elif is_open_picture:
        hint = "Give the size that the board uses with --input-size WxH."
        raise UsageError(f"{path} takes pictures of any size.", hint)
    return tuple(max(side, 1) for side in (*batch, *sides))


def _spec(path: Path, io: Io, index: int, value: Any, shape: Shape) -> TensorSpec:
    from onnx import helper

    element = value.type.tensor_type.elem_type
    is_known = element in helper.get_all_tensor_dtypes()
    dtype = helper.tensor_dtype_to_np_dtype(element).name if is_known else ""
    if dtype not in STORAGE:
        raise HostcamError(f"{io}[{index}] of {path} is no array of numbers.")
    nbytes = math.prod(shape) * STORAGE[dtype].itemsize
    return TensorSpec(io, index, str(value.name), shape, shape, dtype, nbytes)


def _quantised(spec: TensorSpec, graph: Any) -> TensorSpec:
    """With the type and scale of the nearest quantising step, if only moves lie between."""
    from onnx import numpy_helper

    name, node = spec.name, None
    for _ in range(len(graph.node)):
        if spec.io == "in":
            node = next((each for each in graph.node if name in each.input[:1]), None)
        else:
            node = next((each for each in graph.node if name in each.output), None)
        if node is None or node.op_type not in _MOVES_VALUES:
            break
        name = node.output[0] if spec.io == "in" else node.input[0]
    if node is None or node.op_type not in ("QuantizeLinear", "DequantizeLinear"):
        return spec
    stored = {tensor.name: tensor for tensor in graph.initializer if not tensor.external_data}
    if len(node.input) < 3 or not all(name in stored for name in node.input[1:]):
        return spec
    scale, zero_point = (numpy_helper.to_array(stored[name]) for name in node.input[1:])
    if scale.size > 1 or zero_point.dtype.name not in STORAGE:
        return spec
    narrow = replace(spec, dtype=zero_point.dtype.name, nbytes=spec.size * zero_point.itemsize)
    return narrow.with_scale(float(scale.item()), int(zero_point.item()))
