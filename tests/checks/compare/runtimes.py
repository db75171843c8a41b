"""The real runtimes as a board's NPU, with none of hostcam's code between.

`npu` is one of LiteRT's sets of kernels, one of ROUNDINGS, or WRONG_WEIGHTS.
"""

import functools

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

KERNELS = ("BUILTIN", "BUILTIN_WITHOUT_DEFAULT_DELEGATES", "BUILTIN_REF")
ROUNDS_OTHERWISE, WRONG_WEIGHTS = "rounds otherwise", "wrong weights"
# By how many steps of a layer's output each of its biases is moved: by one of these, at random.
ROUNDINGS = {ROUNDS_OTHERWISE: (-0.25, 0.25), "rounds up": (0.25,), "rounds down": (-0.25,)}
_LAYERS = (
    schema.BuiltinOperator.CONV_2D,
    schema.BuiltinOperator.DEPTHWISE_CONV_2D,
    schema.BuiltinOperator.FULLY_CONNECTED,
)


def run(path, npu, inputs):
    """The outputs for each input in turn. A model with a state starts with a fresh one."""
    start = _onnx if path.suffix == ".onnx" else _tflite
    if "okay_nabu" in path.name:
        return list(map(start.__wrapped__(path, npu), inputs))
    return [_once(start, path, npu, raw.tobytes(), raw.shape, raw.dtype) for raw in inputs]


@functools.lru_cache(400)
def _once(start, path, npu, data, shape, dtype):
    return start(path, npu)(np.frombuffer(data, dtype).reshape(shape))


@functools.lru_cache(32)
def _tflite(path, npu):
    content = path.read_bytes() if npu in KERNELS else _changed_tflite(path.read_bytes(), npu)
    kernels = npu if npu in KERNELS else KERNELS[1]
    interpreter = Interpreter(
        model_content=content, experimental_op_resolver_type=OpResolverType[kernels]
    )
    interpreter.allocate_tensors()

    def invoke(raw):
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], raw)
        interpreter.invoke()
        return [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]

    return invoke


def _changed_tflite(content, npu):
    model = schema.ModelT.InitFromPackedBuf(content)
    graph, random = model.subgraphs[0], np.random.default_rng(0)
    codes = [max(code.builtinCode, code.deprecatedBuiltinCode) for code in model.operatorCodes]
    layers = [each for each in graph.operators if codes[each.opcodeIndex] in _LAYERS]
    for layer in layers if npu in ROUNDINGS else ():
        bias, output = graph.tensors[layer.inputs[-1]], graph.tensors[layer.outputs[0]]
        if bias.type == schema.TensorType.INT32:
            buffer = model.buffers[bias.buffer]
            step = output.quantization.scale[0] / bias.quantization.scale
            buffer.data = _moved(buffer.data.view(np.int32), step, npu, random).view(np.uint8)
    if npu == WRONG_WEIGHTS:
        buffer = model.buffers[graph.tensors[layers[len(layers) // 4].inputs[1]].buffer]
        quarter = len(buffer.data) // 4
        buffer.data = np.concatenate([~buffer.data[:quarter], buffer.data[quarter:]])
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


@functools.lru_cache(32)
def _onnx(path, npu):
    import onnx
    import onnxruntime

    model, options = onnx.load(path), onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 3, 1
    if npu == "BUILTIN_REF":
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    if npu not in KERNELS:
        _change_onnx(model.graph, npu)
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda raw: session.run(None, {session.get_inputs()[0].name: raw})


def _change_onnx(graph, npu):
    """A model in floats rounds otherwise by having its weights in 16 bits."""
    from onnx.numpy_helper import from_array, to_array

    stored, random = {each.name: each for each in graph.initializer}, np.random.default_rng(0)
    makers = {node.output[0]: node for node in graph.node}
    takers = {node.input[0]: node for node in graph.node if node.input}
    layers = [node for node in graph.node if node.op_type == "Conv"]

    def change(name, how):
        stored[name].CopyFrom(from_array(how(to_array(stored[name])), name))

    if npu == WRONG_WEIGHTS:
        name = layers[len(layers) // 4].input[1]
        change(name if name in stored else makers[name].input[0], _quarter_negated)
    for layer in layers if npu in ROUNDINGS else ():
        if layer.input[1] in stored:
            change(layer.input[1], lambda weights: weights.astype("f2").astype("f4"))
        elif layer.input[2:]:
            bias, scales = makers[layer.input[2]].input[:2]
            step = to_array(stored[takers[layer.output[0]].input[1]]) / to_array(stored[scales])
            change(bias, functools.partial(_moved, step=step, npu=npu, random=random))


def _moved(bias, step, npu, random):
    moved = bias + np.rint(random.choice(ROUNDINGS[npu], bias.shape) * step)
    return moved.clip(-(2**31), 2**31 - 1).astype(np.int32)


def _quarter_negated(weights):
    return np.concatenate([-weights[: len(weights) // 4], weights[len(weights) // 4 :]])
