"""The real tensors of golden/ and zoo/, and their results by an independent script."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from hostcam.tensors.npz import read_npz
from hostcam.tensors.spec import Tensor
from tests.support import shared

GOLDEN = shared.load("golden/expected.json", {})
ZOO = shared.load("zoo/expected.json", {})
CASES = GOLDEN | ZOO
# An embedding, a regression, a head of unknown parts, and a tensor that is too coarse to use.
DECLINED = ("mnv1_embedding", "hand_recrop", "fastestdet", "yolo26n_e2e_fullint")
DECODED = [name for name in CASES if name not in DECLINED]


def path(name):
    return shared.DATA / ("golden" if name in GOLDEN else "zoo") / f"{name}.npz"


def saved(name):
    (whole,) = read_npz(path(name))
    return whole


def numbered(outputs):
    return tuple(Tensor(replace(each.spec, index=at), each.raw) for at, each in enumerate(outputs))


def options(name):
    case = CASES[name]
    found = {key: case[key] for key in ("conf", "iou") if key in case}
    if "anchors_px" in case:
        found["anchors"] = tuple(map(tuple, np.reshape(case["anchors_px"], (-1, 2)).tolist()))
    if name.startswith("ssd_slim"):
        found["priors"] = _slim_face_priors()
    if name == "ssd_mnv1_raw":
        found["priors"] = np.load(path(name).with_suffix(".priors.npy"))
    return found


def check(result, name, labelled=False, tolerance=1e-3):
    """`result` is the event's JSON."""
    case = CASES[name]
    if "anchors_px" in case:
        tolerance = max(tolerance, 4e-3)  # they are rounded to whole pixels
    checked = 0
    assert result["family"] == case.get("family", result["family"])
    fields = {"top5": "top", "top": "top", "classes": "classes"}
    for key, field in (fields | dict.fromkeys(("detections", "cells"), "detections")).items():
        if key in case:
            checked += 1
            assert len(result[field]) == len(case[key])
            for wanted in case[key]:
                assert any(_is(got, wanted, labelled, tolerance) for got in result[field]), wanted
    if "keypoints" in case:
        checked += 1
        assert _are_close(result["keypoints"], case["keypoints"], tolerance)
    if "presence" in case:
        assert result["keypoints"][0][2] == pytest.approx(case["presence"], abs=tolerance)
    if "probability" in case:
        checked += 1
        assert [entry["score"] for entry in result["top"]] == [case["probability"]]
    if "class_pixels" in case:
        checked += 1
        pixels = {str(entry["class_id"]): entry["pixels"] for entry in result["classes"]}
        assert pixels == pytest.approx(case["class_pixels"], rel=tolerance)
    if "mean" in case:
        checked += 1
        figures = {key: case[key] for key in ("min", "max", "mean")}
        height, width, _ = case["input"]
        wanted = figures | {"width": width, "height": height}
        assert result["map"] == pytest.approx(wanted, abs=tolerance)
    assert checked


def _is(got, wanted, labelled, tolerance):
    label = wanted["label"] if labelled else str(wanted["class_id"])
    numbers = wanted.keys() & {"score", "box", "pixels", "mask_pixels"}
    points = wanted.keys() & {"keypoints", "corners"}
    return (
        (got["class_id"], got["label"]) == (wanted["class_id"], label)
        and all(got[key] == pytest.approx(wanted[key], abs=tolerance) for key in numbers)
        and all(_are_close(got[key], wanted[key], tolerance) for key in points)
    )


def _are_close(points, wanted, tolerance):
    found = np.array(points)[:, : len(wanted[0])]
    return found == pytest.approx(np.array(wanted), abs=tolerance)


def _slim_face_priors():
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
