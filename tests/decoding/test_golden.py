"""Real models on real photos, against the results of an independent script."""

import itertools
import threading
from dataclasses import replace

import numpy as np
import pytest

from hostcam.events import Pass, Result
from hostcam.render import jsonl
from hostcam.tensors.npz import read_npz
from hostcam.tensors.spec import Tensor
from tests.support import shared
from tests.support.command import events
from tests.support.samples import hc_description, hc_pass, of_type
from tests.support.tensors import analyse, codes, only, tensor

pytestmark = shared.needed
CASES = shared.load("golden/expected.json", {})
every_case = pytest.mark.parametrize("name", CASES)
LABELS = {
    "mobilenet": "imagenet1001",
    "vww": "vww",
    "resnet8": "cifar10",
    "deeplabv3": "pascal_voc_segmentation_labels",
    "fomo": "fomo_face",
    "yolov8n_coco": "coco80",
    "yolov8n_seg": "coco90",
    "yolov5n": "coco80",
}


def slim_face_priors():
    levels = {
        (20, 15): (10, 16, 24),
        (10, 8): (32, 48),
        (5, 4): (64, 96),
        (3, 2): (128, 192, 256),
    }
    priors = [
        ((x + 0.5) / columns, (y + 0.5) / rows, side / 160, side / 120)
        for (columns, rows), sides in levels.items()
        for y, x, side in itertools.product(range(rows), range(columns), sides)
    ]
    return np.clip(priors, 0, 1)


def saved(name):
    (one,) = read_npz(shared.DATA / "golden" / f"{name}.npz")
    return one


def thresholds(name):
    return {key: CASES[name][key] for key in ("conf", "iou") if key in CASES[name]}


def check(result, case, labelled=False):
    assert result["family"] == case["family"]
    for key, field in (
        ("top5", "top"),
        ("classes",) * 2,
        ("detections",) * 2,
        ("cells", "detections"),
    ):
        if key not in case:
            continue
        wanted = sorted(case[key], key=lambda one: -one.get("score", 0))
        for got, one in zip(result[field], wanted, strict=True):
            assert got["label"] == (one["label"] if labelled else str(one["class_id"]))
            for number in one.keys() & {"class_id", "score", "box", "pixels", "mask_pixels"}:
                assert got[number] == pytest.approx(one[number], abs=1e-3)
            if points := one.get("keypoints"):
                found = np.array(got["keypoints"])[:, : len(points[0])]
                assert found == pytest.approx(np.array(points), abs=1e-3)
    if "keypoints" in case:
        assert np.array(result["keypoints"]) == pytest.approx(np.array(case["keypoints"]), abs=1e-3)


def check_outputs(name, outputs, input=None):
    outputs = [Tensor(replace(one.spec, index=i), one.raw) for i, one in enumerate(outputs)]
    priors = slim_face_priors() if CASES[name]["family"] == "ssd" else None
    made = analyse([Pass(0, 1, tuple(outputs), input)], priors=priors, **thresholds(name))
    assert codes(made) == []
    (result,) = only(Result, made)
    check(jsonl.to_json(result), CASES[name])


def like(one, raw):
    return tensor(np.ascontiguousarray(raw), one.spec.scale, one.spec.zero_point)


def transposed(one):
    core = one.raw.squeeze()
    is_class_map = one.spec.dtype == "int64"
    return one if is_class_map else like(one, np.moveaxis(core, -1, 0)[None])


def as_float(one):
    return one if one.spec.dtype == "int64" else tensor(one.values)


def other_sign(one):
    if one.spec.dtype not in ("int8", "uint8"):
        return tensor(one.raw.astype(np.uint8))
    dtype, shift = (np.uint8, 128) if one.spec.dtype == "int8" else (np.int8, -128)
    raw = (one.raw.astype(int) + shift).astype(dtype)
    return tensor(raw, one.spec.scale, one.spec.zero_point + shift)


def per_axis(one):
    if one.spec.dtype == "int64":
        return one
    factors = 1 + np.arange(one.raw.shape[-1]) % 3
    raw = ((one.raw.astype(int) - one.spec.zero_point) * factors).astype(np.int16)
    scales = tuple((one.spec.scale / factors).tolist())
    return tensor(raw, scales, (0,) * len(scales), axis=raw.ndim - 1)


@every_case
def test_as_saved(name):
    check_outputs(name, *saved(name)[:2])


@every_case
def test_with_the_size_of_the_input_known(name):
    blank = tensor(np.zeros(CASES[name]["input_shape"], np.uint8), io="in")
    check_outputs(name, saved(name).outputs, blank)


@every_case
def test_in_every_order(name):
    for outputs in itertools.permutations(saved(name).outputs):
        check_outputs(name, outputs)


@every_case
@pytest.mark.parametrize(
    "change",
    [
        transposed,
        as_float,
        lambda one: as_float(transposed(one)),
        other_sign,
        per_axis,
        lambda one: like(one, one.raw[0]),
        lambda one: like(one, one.raw[None, None]),
    ],
    ids=["transposed", "float", "both", "other sign", "per axis", "no batch", "more ones"],
)
def test_in_another_form(name, change):
    check_outputs(name, list(map(change, saved(name).outputs)))


@every_case
def test_through_the_command_as_a_file_and_as_lines_on_a_terminal(name, board, start):
    one = saved(name)
    tensors = [*filter(None, [one.input]), *one.outputs]
    lines = [hc_description(t.spec.key, t.raw, t.spec.scale, t.spec.zero_point) for t in tensors]
    lines += hc_pass(1, **{t.spec.name: t.raw for t in tensors})
    options = [f"--{key}={value}" for key, value in thresholds(name).items()]
    labels = [file for model, file in LABELS.items() if name.startswith(model)]
    options += [f"--labels={shared.DATA}/labels/{file}.txt" for file in labels]
    if name.startswith("ssd_slim"):
        np.save("priors.npy", slim_face_priors())
        options.append("--priors=priors.npy")
    if name.startswith("st_yolox_480"):
        options.append("--anchors=0.5,0.5,0.07,0.25,0.23,0.7")

    decoded = events("decode", shared.DATA / f"golden/{name}.npz", *options)
    check(*of_type(decoded, "result"), CASES[name], labelled=bool(labels))
    assert of_type(decoded, "finding") == []

    monitor = start("monitor", board.path, *options)
    monitor.expect("link")
    threading.Thread(target=board.send, args=[b"".join(lines)], daemon=True).start()
    check(monitor.expect("result"), CASES[name], labelled=bool(labels))
    assert of_type(monitor.stop(), "finding") == []


def test_a_saved_log_of_a_whole_pass():
    log = shared.DATA / "consoles/neuro_n6/whole_pass_yolov8.log"
    printed = events("monitor", log, "--labels", shared.DATA / "labels/coco80.txt")
    (result,) = of_type(printed, "result")
    check(result, CASES["yolov8n_coco_224__pets"], labelled=True)
    assert of_type(printed, "finding") == of_type(printed, "notice") == []
