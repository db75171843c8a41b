import numpy as np
import pytest

from hostcam.decoding.families import families
from hostcam.decoding.options import DecodeOptions
from hostcam.decoding.results import Decoding
from hostcam.events import Pass, Result
from hostcam.packets import Notice
from hostcam.protocol.console.dialects.inspection import memory_shape
from hostcam.tensors.spec import Tensor
from tests.support import shared
from tests.support.tensors import analyse, decode, floats, only, refusal, spec, specs, tensor

TABLES = shared.load("descriptors.json", [])
# Shapes do not show that a model listens.
NAMED_AS = {"audio_classifier": ["classifier"], "audio_mask": []}


def names(described, **options):
    return [reading.family for reading in families(described, DecodeOptions(**options))]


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
        ([(6, 6300)], "yolov8_detect"),  # 640x480
        ([(6300, 6)], "yolov5"),  # 320x320
        ([(6300, 84)], "yolov8_detect"),
        ([(756, 6)], "yolov8_detect"),
        ([(605, 336)], "yolov8_detect"),
        ([(84, 1580)], "yolov8_detect"),  # 320x240, which 32 does not divide
        ([(56, 6300)], "yolov8_pose"),
        ([(32, 120, 160), (37, 6300)], "yolov8_seg"),
        ([(13, 13, 125)], "yolov2_grid"),
        ([(19, 128, 256)], "semseg"),
        ([(256, 256, 17)], "semseg"),
        ([(17, 64, 48)], "movenet_heatmaps"),
        ([(3, 15, 20)], "fomo"),
        ([(1000,)], "classifier"),
    ],
)
def test_other_sizes(shapes, family):
    assert names(specs(*shapes))[0] == family


@pytest.mark.parametrize(
    "shapes",
    [
        [(257, 40)],
        [(300, 6)],
        [(7, 7, 1280)],
        [(256, 256)],
        [(936,)],
        [(128,)],
        [(1,)],
        [(63,), (1,), (63,), (1,)],
        [(32, 32, 2), (32, 32, 10), (32, 32, 1), (32, 32, 2)],
        [(80, 80, 255), (40, 40, 255), (20, 20, 255)],
        [(10, 4), (10,), (10,), (1,)],
        [(116, 1344)],
    ],
)
def test_an_unknown_model_is_not_decoded_and_is_told_so_once(shapes):
    noise = np.random.default_rng(0)
    assert "decoded" in refusal(floats(*(noise.normal(size=shape) for shape in shapes)))


def test_part_of_a_description_is_given_no_family():
    assert names([spec((1, 64, 64, 32), index=1)]) == names([]) == []


def test_pose_or_52_classes():
    pose = specs((1, 56, 1344))
    assert "52 classes: choose it with --family yolov8_detect" in families(pose)[0].note
    assert names(pose) == ["yolov8_pose", "yolov8_detect"]
    assert names(pose, labels=labels(52))[0] == "yolov8_detect"
    assert names(pose, family="yolov8_detect")[0] == "yolov8_detect"


def test_a_plain_head_needs_no_note():
    assert families(specs((1, 84, 1344)))[0].note == ""


@pytest.mark.parametrize("shape", [(85, 1344), (1344, 85)])
def test_85_channels_ask_for_the_decoder(shape):
    said = refusal(floats(np.full(shape, 0.01)))
    assert "--family pixelkit_yolox" in said and "--family yolov8_detect" in said


def test_18_channels_are_three_anchors_unless_the_user_says_otherwise():
    maps = specs((24, 24, 18), (12, 12, 18), (6, 6, 18))
    assert "1 class." in families(maps)[0].note and "--anchors" in families(maps)[0].note
    assert "13 classes" in families(maps, DecodeOptions(labels=labels(13)))[0].note
    assert families(maps, DecodeOptions(anchors=((0.5, 0.5),)))[0].note == ""


def test_values_tell_a_classifier_from_an_embedding():
    assert "--family classifier" in refusal(floats(np.linspace(-1, 1, 128)))
    assert decode(floats(np.eye(128)[7])).prediction.top[0].class_id == 7


@pytest.mark.parametrize(
    ("shapes", "options", "cause"),
    [
        ([(1118, 4), (1118, 2)], {}, "1,118 priors, and none were given"),
        ([(1118, 4), (1118, 2)], {"priors": np.ones((5, 4))}, "--priors holds 5"),
        ([(84, 1344)], {"family": "blazeface"}, "--family blazeface needs"),
        ([(257, 40)], {"family": "fomo"}, "--family fomo needs"),
        ([(12, 12, 30)], {"anchors": ((1, 1),) * 4}, "30 channels are not 4 anchors"),
    ],
)
def test_what_stops_a_decode_is_said(shapes, options, cause):
    assert cause in refusal(floats(*map(np.zeros, shapes)), **options)


@pytest.mark.parametrize("more", [{"scale_unusable": True}, {}])
def test_integers_with_no_scale_are_not_an_empty_scene(more):
    assert "no usable scale" in refusal([tensor(np.zeros((1, 84, 1344), np.int8), **more)])


def test_labels_of_another_model_are_not_used():
    made = analyse([Pass(0, 1, floats([0.2, 0.7, 0.1]))], labels=labels(80))
    assert only(Result, made)[0].prediction.top[0].label == "1"
    assert "--labels has 80 names" in only(Notice, made)[0].text


def test_a_note_comes_once_for_each_model_and_a_failed_pass_is_not_decoded():
    pose, logits = floats(np.zeros((56, 1344))), floats([1, 5, 2])
    passes = [Pass(0, 1, pose), Pass(0, 2, pose), Pass(0, 3, pose, npu_error=True)]
    made = analyse([*passes, Pass(0, 4, logits)])
    assert [result.number for result in only(Result, made)] == [1, 2, 4]
    assert [notice.level for notice in only(Notice, made)] == ["info", "info"]


def test_a_reading_picks_out_the_scores_whatever_the_type():
    raw = np.zeros((1, 84, 1344), np.int8)
    raw[0, :4] = 100
    board = (tensor(raw, 0.005, -1),)
    reading = Decoding(DecodeOptions()).read(Pass(0, 1, board))
    host = (Tensor(spec(raw.shape), board[0].values),)
    for outputs in (board, host):
        assert reading.scores(outputs) == pytest.approx(np.full(80 * 1344, 0.005))
