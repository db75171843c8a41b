"""What is said of a model from its shapes alone."""

import numpy as np
import pytest

from hostcam.decoding.choice import by_shapes
from hostcam.decoding.families import model_of
from hostcam.decoding.options import DecodeOptions
from hostcam.protocol.console.dialects.inspection import memory_shape
from tests.support import shared
from tests.support.command import report, run
from tests.support.samples import hc_description
from tests.support.tensors import spec, specs

TABLES = shared.load("descriptors.json", [])
# Shapes do not show that a model listens.
NAMED_AS = {"audio_classifier": ["classifier"], "audio_mask": []}


def choice(described, **options):
    return by_shapes(model_of(described, DecodeOptions(**options)))


def names(described, **options):
    return list(choice(described, **options).families)


def labels(count):
    return tuple(f"thing {number}" for number in range(count))


def compiled(entry, shape, **more):
    dtype = entry["type"].lower().replace("float", "float32")
    scale, zero_point = (entry[key] and entry[key][0] for key in ("scale", "offset"))
    return spec(tuple(shape), dtype, scale, zero_point, **more)


@shared.needed
@pytest.mark.parametrize("table", TABLES, ids=lambda table: table["model"])
def test_compiled_models_are_named_with_or_without_their_input(table):
    outputs = table["outputs"]
    printed = [
        compiled(one, memory_shape(tuple(one["shape"])), index=i) for i, one in enumerate(outputs)
    ]
    whole = [compiled(one, one["mem_shape"], index=i) for i, one in enumerate(outputs[::-1])]
    whole.append(compiled(table["input"], table["input"]["mem_shape"], io="in"))
    wanted = NAMED_AS.get(table["family"], [table["family"]])
    assert names(printed)[:1] == names(whole)[:1] == wanted


@pytest.mark.parametrize(
    ("shapes", "family"),
    [
        ([(84, 8400)], "yolov8_detect"),
        ([(8400, 84)], "yolov8_detect"),
        ([(6300, 6)], "yolov5"),  # 320x320
        ([(6300, 84)], "yolov8_detect"),
        ([(756, 6)], "yolov8_detect"),
        ([(605, 336)], "yolov8_detect"),
        ([(84, 1580)], "yolov8_detect"),  # 320x240, which 32 does not divide
        ([(3549, 85)], "pixelkit_yolox"),
        ([(300, 6)], "finished_boxes"),
        ([(10, 4), (10,), (10,), (1,)], "tflite_postprocess"),
        ([(56, 6300)], "yolov8_pose"),
        ([(32, 120, 160), (37, 6300)], "yolov8_seg"),
        ([(80, 80, 255), (40, 40, 255), (20, 20, 255)], "yolov5_maps"),
        ([(80, 80, 144), (40, 40, 144), (20, 20, 144)], "yolov8_split"),
        ([(13, 13, 125)], "yolov2_grid"),
        ([(19, 128, 256)], "semseg"),
        ([(256, 256, 17)], "semseg"),
        ([(256, 256)], "value_map"),
        ([(17, 64, 48)], "movenet_heatmaps"),
        ([(3, 15, 20)], "fomo"),
        ([(1000,)], "classifier"),
    ],
)
def test_other_sizes(shapes, family):
    assert names(specs(*shapes))[0] == family


def test_part_of_a_description_is_given_no_family():
    assert names([spec((1, 64, 64, 32), index=1)]) == names([]) == []


def test_labels_a_task_and_the_user_put_a_family_first():
    pose = specs((1, 56, 1344))
    assert names(pose)[0] == "yolov8_pose" and "yolov8_detect" in names(pose)
    assert names(pose, labels=labels(52))[0] == "yolov8_detect"
    assert names(pose, family="yolov8_detect") == ["yolov8_detect"]
    assert names(pose, task="obb") == ["yolov8_obb"]


def test_18_channels_are_three_anchors_unless_the_user_says_otherwise():
    maps = specs((24, 24, 18), (12, 12, 18), (6, 6, 18))
    assert "3 anchors and 1 class" in choice(maps).note and "--anchors" in choice(maps).note
    assert "st_yolox with 13 classes" in choice(maps, labels=labels(13)).note
    assert "--anchors" not in choice(maps, anchors=((0.5, 0.5),)).note


def test_describe_only_says_what_it_could_be():
    description = hc_description("out[0]", np.zeros((1, 84, 1344), np.float32))
    said = " ".join(run("describe", "-", input=description).stdout.split())
    assert "could be yolov8_detect with 80 classes" in said and "or yolo26_detect" in said
    assert "could be" in report("describe", "-", input=description)["note"]
