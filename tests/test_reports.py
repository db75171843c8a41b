"""Inputs in the form of public bug reports, about tensors, labels and model files."""

import numpy as np
import pytest

from tests.support import shared
from tests.support.command import events, report, run
from tests.support.samples import of_type

pytestmark = shared.needed
REPORTS = shared.DATA / "reports"


def decoded(case, *options, file="out.npz"):
    found = events("decode", file, *options, cwd=REPORTS / case)
    assert of_type(found, "finding") == []
    (result,) = of_type(found, "result")
    return result, " ".join(of_type(found, "notice", "text"))


@pytest.mark.parametrize(
    ("case", "class_id", "score", "place"),
    [
        ("boxes-and-scores-apart", 16, 0.9, {"box": [0.375, 0.375, 0.625, 0.625]}),
        ("finished-boxes-300x6", 16, 0.9, {"box_pixels": [160, 160, 480, 480]}),
        ("ssd-postprocess-four-outputs", 17, 0.8, {"box": [0.2, 0.1, 0.7, 0.6]}),
    ],
)
def test_one_detection(case, class_id, score, place):
    wanted = {"class_id": class_id, "label": str(class_id), "score": score, **place}
    assert decoded(case)[0]["detections"] == [wanted]


def test_pixels_become_fractions_once_the_input_is_known():
    result, _ = decoded("finished-boxes-300x6", "--input-size", "640x640")
    assert result["detections"][0]["box"] == [0.25, 0.25, 0.75, 0.75]


def test_an_angle_is_no_class():
    (found,) = decoded("obb-angle-as-class", "--labels", "labels.txt")[0]["detections"]
    angle = np.load(REPORTS / "obb-angle-as-class/out.npz")["out0"][0, 6, 700]
    first, second, third, _ = np.array(found["corners"])
    assert (found["label"], found["score"]) == ("pallet", 0.9)
    assert (first + third) / 2 == pytest.approx([0.5, 0.5], abs=1e-5)
    assert second - first == pytest.approx(0.4 * np.array([np.cos(angle), np.sin(angle)]), abs=1e-5)
    assert np.linalg.norm(third - second) == pytest.approx(0.1, abs=1e-5)


def test_one_sigmoid():
    assert [entry["score"] for entry in decoded("one-sigmoid-output")[0]["top"]] == [0.83]


def test_scores_that_are_logits():
    result, said = decoded("scores-are-logits")
    found = [(each["class_id"], round(each["score"], 2)) for each in result["detections"]]
    assert found == [(16, 0.9), (0, 0.52)] and "logits" in said


def test_rockchips_heads():
    said = report("describe", REPORTS / "rknn-yolov5-three-maps/console.log")["note"]
    assert "could be yolov5_maps with 3 anchors and 80 classes" in said
    (found,) = decoded("rknn-yolov5-three-maps")[0]["detections"]
    assert (found["class_id"], found["score"]) == (16, pytest.approx(0.89, abs=0.01))
    assert np.reshape(found["box"], (2, 2)).mean(axis=0) == pytest.approx([0.525] * 2, abs=0.002)
    said = report("describe", REPORTS / "rknn-yolov8-nine-maps/console.log")["note"]
    assert "could be yolov8_split with 64 box channels, 80 classes and a score sum" in said


@pytest.mark.parametrize(
    ("case", "file"),
    [
        ("labels-c", "model_settings.cc"),
        ("labels-csv", "class_map.csv"),
        ("labels-data-yaml", "data.yaml"),
        ("labels-json", "labels.json"),
        ("labels-metadata-yaml", "metadata.yaml"),
    ],
)
def test_labels(case, file):
    result, _ = decoded(case, "--labels", file)
    best = (result.get("top") or result["detections"])[0]
    assert (best["label"], best["score"]) == ("pallet", 0.9)


@pytest.mark.parametrize("file", ["cp1252.txt", "gbk.txt"])
def test_labels_that_are_not_unicode(file):
    folder = REPORTS / "labels-legacy-encoding"
    assert "not UTF-8" in run("decode", "out.npz", "--labels", file, cwd=folder, status=1).stderr


def test_an_npy():
    (found,) = decoded("npy-dump", file="output_0.npy")[0]["detections"]
    assert (found["class_id"], found["box"]) == (1, [0.375, 0.375, 0.625, 0.625])
    folder = REPORTS / "npy-dump"
    (tensor,) = report("describe", "output_0.npy", cwd=folder)["tensors"]
    assert (tensor["dtype"], tensor["memory_shape"]) == ("float32", [1, 7, 1344])
    compared = report("compare", "board.log", "--reference", "output_0.npy", cwd=folder)
    assert compared["verdict"] == "match"


def test_a_mean_and_deviation_for_each_colour():
    needs = report("describe", REPORTS / "mean-std-advice/model.tflite")["input_needs"]
    assert "-2.13 to 2.63 suggests per-colour normalisation" in needs and "as they are" not in needs


def test_a_model_as_a_c_array():
    assert "C array" in run("describe", REPORTS / "model-as-c-array/model_data.h", status=1).stderr


def compared(case, status):
    model = shared.DATA / "models/resnet8_cifar10.tflite"
    return report("compare", "board.log", "--model", model, cwd=REPORTS / case, status=status)


def test_an_input_in_the_wrong_range():
    found = compared("input-range", 3)
    assert found["cause"] == "input_range" and "128 to 255" in found["text"]
    assert found["findings"] == []


def test_swapped_rgb565_bytes():
    (finding,) = compared("input-rgb565-swapped", 0)["findings"]
    assert finding["code"] == "bad_input" and "RGB565" in finding["text"]
