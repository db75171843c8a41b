"""The JSON of a single stage: box decoder, MLA, detessellate, preproc, or a stage request."""

from dataclasses import replace

from hostcam.tensors.sima.fields import Field, invalid
from hostcam.tensors.sima.plan import TILE_ALIGNMENT, Plan, Stored, refuse_batches
from hostcam.tensors.spec import Shape

_TYPE_KEYS = ("data_type", "input_dtype", "canonical_input_dtype", "frame_type")
_NO_TYPE = 'The file names no type, so INT8 is assumed. Add "input_dtype" to it if that is wrong.'


def heads(document: Field) -> Plan:
    """A box decoder's inputs or an MLA's outputs. Their "depth" is the channels."""
    sides = ("height", "width", "depth")
    end = "input" if document.get("input_depth") else "output"
    frames = _shapes(document, end, sides)
    declared = document.get("num_in_tensor")
    if declared and declared.integer() != len(frames):
        raise invalid(f"num_in_tensor is {declared.value}, but {len(frames)} are described")
    refuse_batches(document.get("simaai__params").get("batch_size"))
    return _padded(document, frames, _shapes(document, "slice", sides, len(frames)))


def detessellate(document: Field) -> Plan:
    sides = ("depth", "height", "width", "channels")
    frames = _shapes(document, "input", sides)
    return _padded(document, frames, _shapes(document, "tile", sides, len(frames)))


def preproc(document: Field) -> Plan:
    """What the stage puts out, which is the model's input."""

    def shape(end: str) -> Shape:
        sides = (document.get(f"{end}_height"), document.get(f"{end}_width"))
        channels = document.get(f"{end}_channels", f"{end}_depth")
        return (*(side.integer() for side in sides), channels.integer(default=3))

    tiled = document.get("tile_width") and document.get("tessellate").flag() is not False
    tile, dtype = shape("tile") if tiled else None, document.get("output_dtype").dtype()
    stored = Stored("", dtype, shape("output"), tile, "compact", TILE_ALIGNMENT)
    return Plan([stored.dequantized_by(document.get("q_scale"), document.get("q_zp"))], io="in")


def request(document: Field) -> Plan:
    """hostcam's own file, with the field names of SiMa's GraphProcessCvuStageRequest."""
    tensors = document.get("input_tensors").per_tensor()
    tiles = document.get("slice_shapes").per_tensor(len(tensors))
    divisors = document.get("dq_scale_array").per_tensor(len(tensors))
    zero_points = document.get("dq_zp_array").per_tensor(len(tensors))
    names = document.get("runtime_output_slot_names").per_tensor(len(tensors))
    layouts = document.get("runtime_output_logical_layout_list").per_tensor(len(tensors))
    tessellated, padded = document.get("tessellate").flag(), document.get("c16_packed_io").flag()
    byte_align = document.get("byte_align").signed()
    # All zeros are the fields' defaults, and mean one after another.
    offsets = [tensor.get("byte_offset").integer(0, default=0) for tensor in tensors]
    plan = Plan([])
    for index, tensor in enumerate(tensors):
        shape, tile = tensor.get("shape").shape(), None
        if tessellated or (tessellated is None and tiles[index]):
            tile = tiles[index].shape()
        elif padded:
            tile = shape
        layout = layouts[index].text("HWC").upper()
        if layout not in ("HWC", "CHW", "HW"):
            raise layouts[index].wrong("HWC, CHW or HW")
        stored = Stored(
            name=(names[index] or tensor.get("name")).text(""),
            dtype=_dtype(tensor.get("dtype") or document.get(*_TYPE_KEYS), plan),
            shape=shape,
            tile=tile,
            encoding=None if padded else "compact",
            alignment=TILE_ALIGNMENT if byte_align == 1 else max(1, byte_align),
            offset=offsets[index] if any(offsets) and tensor.get("byte_offset") else None,
        )
        stored = replace(stored, to_chw=layout == "CHW" and tile is not None and len(shape) > 2)
        plan.stored.append(stored.dequantized_by(divisors[index], zero_points[index]))
    return plan


def _shapes(document: Field, end: str, sides: tuple[str, ...], count: int = 0) -> list[Shape]:
    """Shapes from parallel lists, such as input_height, input_width and input_depth."""
    count = count or len(document.get(f"{end}_{sides[0]}").per_tensor())
    columns = (document.get(f"{end}_{side}").per_tensor(count) for side in sides)
    return [tuple(size.integer() for size in sizes) for sizes in zip(*columns, strict=True)]


def _padded(document: Field, frames: list[Shape], tiles: list[Shape]) -> Plan:
    types = document.get(*_TYPE_KEYS)
    count = len(frames)
    divisors, zero_points = (document.get(key).per_tensor(count) for key in ("dq_scale", "dq_zp"))
    each_type = [types] * count if isinstance(types.value, str) else types.per_tensor(count)
    plan = Plan([])
    for index, frame in enumerate(frames):
        stored = Stored("", _dtype(each_type[index], plan), frame, tiles[index])
        plan.stored.append(stored.dequantized_by(divisors[index], zero_points[index]))
    return plan


def _dtype(name: Field, plan: Plan) -> str:
    if not name and _NO_TYPE not in plan.notes:
        plan.notes.append(_NO_TYPE)
    return name.dtype() if name else "int8"
