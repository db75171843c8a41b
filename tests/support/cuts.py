"""Real models ended early, as people end them for an NPU."""

from pathlib import Path

import flatbuffers
import onnx
from ai_edge_litert import schema_py_generated as schema

OPERATOR = schema.BuiltinOperator


def at_last_convolutions(model: Path, folder: Path) -> Path:
    cut = folder / f"{model.stem}_maps{model.suffix}"
    if model.suffix == ".onnx":
        _cut_onnx(model, cut)
    else:
        _cut_tflite(model, cut, _last_convolutions)
    return cut


def before_last_operator(model: Path, folder: Path) -> Path:
    """For TFLite's detection post-process, whose third input is its priors."""
    cut = folder / f"{model.stem}_raw.tflite"
    _cut_tflite(model, cut, lambda graph, codes: list(graph.operators[-1].inputs[:2]))
    return cut


def before_selection(model: Path, folder: Path) -> Path:
    """For YOLO26: the last tensor of boxes and scores before the best rows are picked."""

    def ends(graph, codes):
        kinds = [codes[operator.opcodeIndex] for operator in graph.operators]
        earlier = zip(graph.operators, kinds[: kinds.index(OPERATOR.TOPK_V2)], strict=False)
        joins = [operator for operator, kind in earlier if kind == OPERATOR.CONCATENATION]
        return [joins[-1].outputs[0]]

    cut = folder / f"{model.stem}_dense.tflite"
    _cut_tflite(model, cut, ends)
    return cut


def _last_convolutions(graph, codes):
    def describe(operator):
        return codes[operator.opcodeIndex], list(operator.inputs)

    makers = {made: describe(operator) for operator in graph.operators for made in operator.outputs}
    return _walk_back(graph.outputs, makers, OPERATOR.CONV_2D, OPERATOR.SOFTMAX)


def _walk_back(outputs, makers, convolution, softmax):
    """A convolution just after a softmax only weighs a box's bins, and is walked through."""

    def follows_softmax(tensor, steps=3):
        kind, inputs = makers.get(tensor, (None, []))
        return kind == softmax or bool(steps and inputs and follows_softmax(inputs[0], steps - 1))

    ends, seen, waiting = [], set(), list(outputs)
    while waiting:
        tensor = waiting.pop()
        if tensor in makers and tensor not in seen:
            seen.add(tensor)
            kind, inputs = makers[tensor]
            if kind == convolution and not follows_softmax(inputs[0]):
                ends.append(tensor)
            else:
                waiting += inputs
    return sorted(ends, key=list(makers).index)


def _cut_tflite(source, target, find_ends):
    model = schema.ModelT.InitFromPackedBuf(source.read_bytes())
    codes = [max(code.builtinCode, code.deprecatedBuiltinCode) for code in model.operatorCodes]
    graph = model.subgraphs[0]
    graph.outputs = find_ends(graph, codes)
    needed, kept = set(graph.outputs), []
    for operator in reversed(graph.operators):
        if needed & set(operator.outputs):
            needed |= set(operator.inputs)
            kept.insert(0, operator)
    graph.operators, model.signatureDefs = kept, None
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    target.write_bytes(builder.Output())


def _cut_onnx(source, target):
    graph = onnx.load(source).graph
    makers = {made: (node.op_type, list(node.input)) for node in graph.node for made in node.output}
    ends = _walk_back([output.name for output in graph.output], makers, "Conv", "Softmax")
    onnx.utils.extract_model(source, target, [graph.input[0].name], ends, check_model=False)
