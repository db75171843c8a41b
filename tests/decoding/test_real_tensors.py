"""Real models on real photos, in every form that an export can give them."""

import functools
import random
import threading

import numpy as np
import pytest

from hostcam.decoding.detectors.layouts import view
from hostcam.decoding.options import DecodeOptions
from hostcam.decoding.part import Part
from hostcam.decoding.settling import ModelDecoding
from hostcam.events import Pass, Result
from hostcam.render import jsonl
from tests.support import cases, shared
from tests.support.cases import CASES, check, saved
from tests.support.command import events
from tests.support.samples import hc_description, hc_pass, of_type
from tests.support.tensors import analyse, codes, floats, only, tensor

pytestmark = shared.needed
every_case = pytest.mark.parametrize("name", cases.DECODED)
# One photo of each model is enough for the many forms.
ONE_A_MODEL = list({name.partition("__")[0]: name for name in cases.DECODED}.values())
every_model = pytest.mark.parametrize("name", ONE_A_MODEL)
DETECTORS = [name for name in ONE_A_MODEL if "detections" in CASES[name]]
LABELS = {
    "mobilenet": "imagenet1001",
    "vww": "vww",
    "resnet8": "cifar10",
    "deeplabv3": "pascal_voc_segmentation_labels",
    "fomo": "fomo_face",
    "yolov8n_coco": "coco80",
    "yolov8n_seg": "coco90",
    "yolov5n_coco": "coco80",
}
ROLES = ("box", "objectness", "classes", "class_id", "angle", "keypoints", "weights", "priors")


def result_of(name, outputs, input=None):
    made = analyse([Pass(0, 1, cases.numbered(outputs), input)], **cases.options(name))
    assert codes(made) == []
    assert only(Result, made), made[0].text
    return jsonl.to_json(only(Result, made)[0])


def like(original, raw):
    return tensor(np.ascontiguousarray(raw), original.spec.scale, original.spec.zero_point)


def holds_class_numbers(output):
    return output.spec.dtype == "int64"


def transposed(output):
    """A picture's rows and columns stay as they are."""
    core = output.raw.squeeze()
    is_plane = core.ndim == 2 and core.shape[0] == core.shape[1]
    if core.ndim == 0 or is_plane:
        return output
    is_planar = core.ndim == 3 and core.shape[1] == core.shape[2] != core.shape[0]
    return like(output, (np.moveaxis(core, 0, -1) if is_planar else np.moveaxis(core, -1, 0))[None])


def as_float(output):
    return tensor(output.values)


def other_sign(output):
    if output.spec.dtype not in ("int8", "uint8"):
        return tensor(output.raw.astype(np.uint8)) if holds_class_numbers(output) else output
    dtype, shift = (np.uint8, 128) if output.spec.dtype == "int8" else (np.int8, -128)
    raw = (output.raw.astype(int) + shift).astype(dtype)
    return tensor(raw, output.spec.scale, output.spec.zero_point + shift)


def per_axis(output):
    if holds_class_numbers(output) or output.spec.is_float:
        return output
    factors = 1 + np.arange(output.raw.shape[-1]) % 3
    raw = ((output.raw.astype(int) - output.spec.zero_point) * factors).astype(np.int16)
    scales = tuple((output.spec.scale / factors).tolist())
    return tensor(raw, scales, (0,) * len(scales), axis=raw.ndim - 1)


def requantised(output, dtype):
    """As a converter would, from the values' own range."""
    if holds_class_numbers(output):
        return output
    values, levels = output.values.astype(float), np.iinfo(dtype)
    low, high = min(values.min(), 0), max(values.max(), 0)
    scale = (high - low or 1) / (levels.max - levels.min)
    zero_point = round(levels.min - low / scale)
    raw = (np.rint(values / scale) + zero_point).clip(levels.min, levels.max)
    return tensor(raw.astype(dtype), scale, zero_point)


@every_case
def test_as_saved(name):
    check(result_of(name, *saved(name)[:2]), name)


@pytest.mark.parametrize("name", cases.DECLINED)
def test_what_cannot_be_decoded_is_declined(name):
    found = events("decode", cases.path(name))
    assert of_type(found, "result") == [] and of_type(found, "statistics")
    assert of_type(found, "notice", "text")[0].startswith("Not decoded")
    assert of_type(found, "finding", "code") == (["coarse_scale"] if "fullint" in name else [])


@every_model
def test_with_the_size_of_the_input_known(name):
    shape = CASES[name].get("input_shape") or CASES[name]["input"] or (1, 49, 40)
    check(result_of(name, saved(name).outputs, tensor(np.zeros(shape, np.uint8), io="in")), name)


@pytest.mark.parametrize("name", [name for name in ONE_A_MODEL if len(saved(name).outputs) > 1])
def test_in_other_orders(name):
    outputs, shuffler = saved(name).outputs, random.Random(0)
    for order in (outputs[::-1], *(shuffler.sample(outputs, len(outputs)) for _ in range(2))):
        check(result_of(name, order), name)


@every_model
@pytest.mark.parametrize(
    "change",
    [
        transposed,
        lambda output: as_float(transposed(output)),
        other_sign,
        per_axis,
        lambda output: like(output, output.raw[None, None]),
    ],
    ids=["transposed", "float too", "other sign", "per axis", "more ones"],
)
def test_in_another_form(name, change):
    check(result_of(name, list(map(change, saved(name).outputs))), name)


@every_model
def test_in_16_bits(name):
    outputs = [requantised(output, np.int16) for output in saved(name).outputs]
    check(result_of(name, outputs), name, tolerance=3e-3)


@pytest.mark.parametrize("name", [name for name in DETECTORS if name != "yolo26n_e2e"])
def test_in_8_bits_the_best_boxes_stay(name):
    """Equal scores can let a neighbour win, so the boxes are held to their overlap."""
    result = result_of(name, [requantised(output, np.int8) for output in saved(name).outputs])
    for wanted in CASES[name]["detections"][:2]:
        same = [found for found in result["detections"] if found["class_id"] == wanted["class_id"]]
        assert min(abs(np.subtract(found["box"], wanted["box"])).max() for found in same) < 0.04


@functools.lru_cache(1)
def pieces(name):
    """Each level's fields as rows x values, each level's grid, and the outputs beside them."""
    outputs = saved(name).outputs
    decoding = ModelDecoding(
        tuple(each.spec for each in outputs), DecodeOptions(**cases.options(name))
    )
    decoding.read(outputs)
    head, parts = decoding.choice.best.head, list(map(Part.of, outputs))
    levels, used = [], set()
    for level in head.levels:
        fields = sorted(
            filter(None, (getattr(level, role) for role in ROLES)),
            key=lambda field: field.offset if field.output == level.box.output else 10**9,
        )
        used |= {field.output for field in fields}
        tables = (view(field, level.cells, level.anchors, parts).real() for field in fields)
        levels.append([table.reshape(level.rows, -1) for table in tables])
    others = [output.values[0] for at, output in enumerate(outputs) if at not in used]
    return levels, [level.grid for level in head.levels], others


def as_map(table, grid):
    return table.reshape(grid[1], grid[0], -1) if grid else table


FORMS = {
    "an output for each field": lambda levels, grids: list(
        map(np.vstack, zip(*levels, strict=True))
    ),
    "an output for each level": lambda levels, grids: list(
        map(as_map, map(np.hstack, levels), grids)
    ),
    "a table for each of both": lambda levels, grids: [each for level in levels for each in level],
    "a map for each of both": lambda levels, grids: [
        as_map(each, grid) for level, grid in zip(levels, grids, strict=True) for each in level
    ],
    "one table": lambda levels, grids: [np.vstack(list(map(np.hstack, levels)))],
}


# Without its grid, nothing shows where the cells of a YOLOv2 head lie.
@pytest.mark.parametrize(
    ("name", "form"),
    [
        (name, form)
        for name in DETECTORS
        for form in FORMS
        if not name.startswith("yolo_lc") or "level" in form or "map" in form
    ],
)
def test_split_and_joined(name, form):
    levels, grids, others = pieces(name)
    result = result_of(name, floats(*FORMS[form](levels, grids), *others))
    check(result | {"family": CASES[name].get("family")}, name)


@pytest.mark.parametrize("name", ["yolov8n_coco_224__pets", "yolov8n_pose_256__camera"])
def test_a_table_split_by_level(name):
    table = saved(name).outputs[0].values[0]
    coarsest = table.shape[1] // 21
    check(result_of(name, floats(*np.split(table, [16 * coarsest, 20 * coarsest], axis=1))), name)


@every_case
def test_through_the_command(name):
    options = command_options(name)
    decoded = events("decode", cases.path(name), *options)
    check(*of_type(decoded, "result"), name, labelled="--labels" in str(options))
    assert of_type(decoded, "finding") == []


@pytest.mark.parametrize(
    "name", ["yolov8n_seg_256__pets", "vww_96__coffee", "yolo26n_split6_int8", "fast_depth_224"]
)
def test_as_lines_on_a_terminal(name, board, start):
    whole, options = saved(name), command_options(name)
    tensors = [*filter(None, [whole.input]), *whole.outputs]
    lines = [hc_description(t.spec.key, t.raw, t.spec.scale, t.spec.zero_point) for t in tensors]
    lines += hc_pass(1, **{t.spec.name: t.raw for t in tensors})
    monitor = start("monitor", board.path, *options)
    monitor.expect("link")
    threading.Thread(target=board.send, args=[b"".join(lines)], daemon=True).start()
    check(monitor.expect("result"), name, labelled="--labels" in str(options))
    assert of_type(monitor.stop(), "finding") == []


def command_options(name):
    options = cases.options(name)
    if "priors" in options:
        np.save("priors.npy", options["priors"])
        options["priors"] = "priors.npy"
    if "anchors" in options:
        options["anchors"] = ",".join(map(str, np.ravel(options["anchors"])))
    for model, file in LABELS.items():
        if name.startswith(model):
            options["labels"] = f"{shared.DATA}/labels/{file}.txt"
    return [f"--{key}={value}" for key, value in options.items()]


def test_a_saved_log_of_a_whole_pass():
    log = shared.DATA / "consoles/neuro_n6/whole_pass_yolov8.log"
    printed = events("monitor", log, "--labels", shared.DATA / "labels/coco80.txt")
    (result,) = of_type(printed, "result")
    check(result, "yolov8n_coco_224__pets", labelled=True)
    assert of_type(printed, "finding") == of_type(printed, "notice") == []
