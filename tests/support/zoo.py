"""The zoo's models, whole and cut, each run on pictures and decoded with no help."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hostcam.events import Finding, Pass, Result, Summary
from hostcam.models.formats import read_model
from hostcam.models.model_file import Runner
from hostcam.models.pictures import fit_picture, read_photo
from hostcam.options import Options
from tests.support import cuts, shared
from tests.support.tensors import analyse, only

_FRACTIONS = Options(input_range=((0, 1),))
_OPENCV = Options(input_range=((0, 255),), colours="bgr")
_CONF = 0.3
_MARGIN = 0.1  # of a score. Quantising a head once more moves it by up to 0.08
_SAME_BOX = 0.5  # the overlap. Among equal scores, suppression may keep a neighbour


class Entry(NamedTuple):
    options: Options
    family: str | None  # None where it has to be declined
    cuts: dict  # the family that each cut has to be read as
    findings: tuple[str, ...] = ()  # that are right for the whole model


_MAPS, _RAW, _DENSE = cuts.at_last_convolutions, cuts.before_last_operator, cuts.before_selection
MODELS = {
    "yolo11n.tflite": Entry(_FRACTIONS, "yolov8_detect", {_MAPS: "yolov8_split"}),
    "yolo26n_e2e.tflite": Entry(
        _FRACTIONS, "finished_boxes", {_MAPS: "yolo26_split", _DENSE: "yolo26_detect"}
    ),
    "yolo26n_fullint.tflite": Entry(_FRACTIONS, None, {_MAPS: "yolo26_split"}, ("coarse_scale",)),
    "pothole_obb.tflite": Entry(_FRACTIONS, "yolov8_obb", {_MAPS: "yolov8_split_obb"}),
    "ssd_mnv1_postprocess.tflite": Entry(
        Options(), "tflite_postprocess", {_RAW: "ssd_tensorflow", _MAPS: None}
    ),
    "yolox_nano.onnx": Entry(_OPENCV, "pixelkit_yolox", {_MAPS: "pixelkit_yolox"}),
    "fastestdet.onnx": Entry(Options(input_range=((0, 1),), colours="bgr"), None, {_MAPS: None}),
    "yunet_qdq.onnx": Entry(_OPENCV, "yunet", {_MAPS: "yunet"}),
}


def pictures(folder):
    return [read_photo(path) for path in sorted((shared.DATA / folder / "images").iterdir())]


def black_frame():
    return np.zeros((240, 320, 3), np.uint8)


def tally(name, photos, folder: Path) -> dict[str, Counter]:
    """For the model and each cut: how many pictures are right, declined or wrong, each on its own.

    A result is right if it is of the right family and, for a cut, has the whole model's boxes.
    """
    entry, path = MODELS[name], shared.DATA / "zoo/models" / name
    whole = _decode_each(path, photos, entry.options)
    counts = {path.stem: Counter(_grade(each, entry.family, entry.findings) for each in whole)}
    for cut, family in entry.cuts.items():
        shorter = cut(path, folder)
        decoded = zip(_decode_each(shorter, photos, entry.options), whole, strict=True)
        counts[shorter.stem] = Counter(_grade(ours, family, (), theirs) for ours, theirs in decoded)
    return counts


def _decode_each(path, photos, options):
    model = read_model(path)
    runner, given = Runner(model), {"conf": _CONF}
    if path.stem.endswith("_raw"):
        given["priors"] = np.load(shared.DATA / "zoo/ssd_mnv1_raw.priors.npy")
    passes = (Pass(0, 1, runner.run(fit_picture(model, photo, options).real)) for photo in photos)
    return [analyse([whole, Summary()], **given) for whole in passes]


def _grade(events, family, right_findings, of_the_whole=()):
    if tuple(finding.code for finding in only(Finding, events)) != right_findings:
        return "false finding"
    if not (results := only(Result, events)):
        return "declined"
    found = results[0].prediction.detections
    if results[0].family != family:
        return "wrong"
    for theirs in only(Result, of_the_whole):
        wanted = theirs.prediction.detections
        # It keeps ten boxes, and of two that overlap only one, whatever their classes.
        is_cut_short = theirs.family == "tflite_postprocess"
        if not _covers(found, wanted) or not (is_cut_short or _covers(wanted, found)):
            return "wrong"
    return "right"


def _covers(found, wanted):
    return all(
        any(
            each.class_id == sure.class_id and _overlap(each.box, sure.box) > _SAME_BOX
            for each in found
        )
        for sure in wanted
        if sure.score > _CONF + _MARGIN
    )


def _overlap(first, second):
    first, second = np.reshape(first, (2, 2)), np.reshape(second, (2, 2))
    shared_area = (np.minimum(first[1], second[1]) - np.maximum(first[0], second[0])).clip(0).prod()
    return shared_area / (
        np.ptp(first, axis=0).prod() + np.ptp(second, axis=0).prod() - shared_area
    )
