"""`*_mpk.json`, the whole pipeline. The stages after the last MLA say what its buffer holds."""

import math
from collections.abc import Iterator
from dataclasses import replace

from hostcam.tensors.sima.fields import Field, invalid
from hostcam.tensors.sima.plan import TILE_ALIGNMENT, Plan, Stored, refuse_batches
from hostcam.tensors.tiling import Encoding

_RESHAPES = ("reshape_transform", "batch_flatten_transform")


def pipeline(document: Field) -> Plan:
    stages = sorted(document.get("plugins").items(), key=lambda item: item.get("sequence").signed())
    on_mla = [stage.get("processor").text("").upper() == "MLA" for stage in stages]
    if not any(on_mla):
        raise invalid("none of its plugins has the processor MLA")
    mla, *later = stages[len(stages) - 1 - on_mla[::-1].index(True) :]
    refuse_batches(mla.get("config_params").get("actual_batch_size"))

    # A node's shape and type stay empty until a stage gives them.
    nodes = {node.name: node for node in _split(mla, 0)}
    used = set()
    for stage in later:
        source = stage.get("input_nodes").items()[0].get("name").text()
        if source in nodes and (results := _follow(stage, nodes[source])):
            used.add(source)
            used -= {node.name for node in results}
            nodes |= {node.name: node for node in results}
    ends = [node for name, node in nodes.items() if name not in used]
    for node in ends:
        if not (node.shape and node.dtype):
            raise invalid(f"no stage after the MLA gives the shape and type of {node.name!r}")
    return Plan(sorted(ends, key=lambda node: node.offset or 0))


def _split(stage: Field, offset: int) -> Iterator[Stored]:
    """A stage's outputs, which lie back to back."""
    for node in stage.get("output_nodes").per_tensor():
        yield Stored(node.get("name").text(), "", (), offset=offset)
        offset += node.get("size").integer()


def _follow(stage: Field, source: Stored) -> list[Stored]:
    """What the stage makes of `source`; nothing if it does more than rearrange or dequantise."""
    kernel = stage.get("config_params").get("kernel").text("")
    params = stage.get("config_params").get("params")
    if kernel == "unpack_transform":
        return _unpacked(stage, params, source)
    if kernel == "detessellation_transform":
        result = _tiled(stage, params, source)
    elif kernel == "dequantization_transform":
        result = _dequantized(params, _filled(params, source, "input_data_type"))
    elif kernel == "cast_transform":
        # All that the MLA puts out to be cast is bfloat16, and some files leave that unsaid.
        result = _filled(params, replace(source, dtype=source.dtype or "bfloat16"), "in_dtype")
    elif kernel == "slice_transform":
        result = _sliced(params, _filled(params, source))
    elif kernel in _RESHAPES:
        result = _reshaped(params, _filled(params, source))
    else:
        return []
    return [replace(result, name=stage.get("output_nodes").items()[0].get("name").text())]


def _filled(params: Field, source: Stored, type_key: str = "input_data_type") -> Stored:
    shape = source.shape or params.get("input_shapes").items()[0].shape()
    stated = params.get(type_key)
    return replace(source, shape=shape, dtype=stated.dtype() if stated else source.dtype)


def _unpacked(stage: Field, params: Field, source: Stored) -> list[Stored]:
    parts = list(_split(stage, source.offset or 0))
    shapes = params.get("tensor_shapes", "output_shapes").per_tensor(len(parts))
    types = params.get("tensor_types").per_tensor(len(parts))
    return [
        replace(part, shape=shape.shape() if shape else (), dtype=name.dtype() if name else "")
        for part, shape, name in zip(parts, shapes, types, strict=True)
    ]


def _tiled(stage: Field, params: Field, source: Stored) -> Stored:
    frame = params.get("frame_shape") or params.get("output_shapes").items()[0]
    tile = params.get("slice_shape") or params.get("slice_shapes")
    if isinstance(tile.value, list) and isinstance(tile.value[0], list):
        tile = tile.per_tensor(1)[0]
    aligned, blocked = params.get("align_c16").flag(), params.get("cblock").flag()
    encoding: Encoding | None = None
    if blocked:
        encoding = "cblock16"
    elif aligned is False:
        encoding = "compact"
    elif aligned and blocked is False:
        encoding = "hwc"
    dtype = params.get("frame_type").dtype()
    tiled = Stored("", dtype, frame.shape(), tile.shape(), encoding, TILE_ALIGNMENT, source.offset)
    # The file gives no alignment, but the node's size shows whether there is room for one.
    size = stage.get("input_nodes").items()[0].get("size")
    return replace(tiled, alignment=1) if size and size.integer() < tiled.nbytes else tiled


def _dequantized(params: Field, source: Stored) -> Stored:
    if not params.get("channel_params"):
        divisor = params.get("dq_scale", "q_scale", "quant_scale").per_tensor(1)[0]
        if not divisor:
            raise params.get("channel_params").wrong("a list of [scale, zero point]")
        zero_point = params.get("dq_zp", "q_zp", "zero_point").per_tensor(1)[0]
        return source.dequantized_by(divisor, zero_point)
    pairs = params.get("channel_params").items()
    for pair in pairs:
        if len(pair.items()) != 2:
            raise pair.wrong("[scale, zero point]")
    divisors = tuple(pair.items()[0].divisor() for pair in pairs)
    zero_points = tuple(pair.items()[1].signed() for pair in pairs)
    return replace(source, divisors=divisors, zero_points=zero_points)


def _sliced(params: Field, source: Stored) -> Stored:
    begin, end = params.get("begin").shape(least=0), params.get("end").shape()
    if source.crop or source.reshaped:
        raise invalid(f"{params.path} slices a tensor that is already sliced or reshaped")
    if not len(begin) == len(end) == len(source.shape) or not all(
        first < last <= whole for first, last, whole in zip(begin, end, source.shape, strict=True)
    ):
        raise invalid(f"begin and end of {params.path} do not lie inside {list(source.shape)}")
    return replace(source, crop=tuple(map(slice, begin, end)))


def _reshaped(params: Field, source: Stored) -> Stored:
    shape = params.get("output_shapes").items()[0]
    if math.prod(shape.shape()) != math.prod(source.dense_shape):
        raise shape.wrong(f"a shape with as many elements as {list(source.dense_shape)}")
    return replace(source, reshaped=shape.shape())
