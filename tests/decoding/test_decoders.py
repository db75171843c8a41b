"""Made-up tensors with results worked out from the published maths.

Few of them have the structure of a real head, so most name their family.
"""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hostcam.decoding.detectors.suppression import MOST_DETECTIONS, suppress
from hostcam.decoding.families import FAMILIES
from hostcam.events import Pass, Result
from hostcam.render import jsonl
from tests.support.tensors import analyse, decode, floats, picture, quantised, tensor

SIGMOID_2 = 0.880797


def maps(*widths, sides=(16, 8, 4)):
    return [(side, side, width) for side in sides for width in widths]


SHAPES = {
    "classifier": [(10,)],
    "yolov8_detect": [(84, 1344)],
    "yolov8_pose": [(56, 756)],
    "yolov8_seg": [(116, 336), (32, 32, 32)],
    "yolov5": [(1575, 8)],
    "pixelkit_yolox": [(1344, 8)],
    "st_yolox": [(24, 24, 18), (12, 12, 18), (6, 6, 18)],
    "yolov2_grid": [(7, 7, 30)],
    "st_ssd": [(500, 4)] * 3,
    "ssd": [(3000, 4)] * 2,
    "blazeface": [(896, 16), (896,)],
    "palm_detector": [(2016, 18), (2016,)],
    "nia_ltrb": [(4, side, side) for side in (32, 16, 8)] * 2,
    "movenet_keypoints": [(17, 3)],
    "movenet_heatmaps": [(48, 48, 17)],
    "fomo": [(12, 12, 3)],
    "semseg": [(33, 33, 21)],
    "value_map": [(32, 32)],
    "face_landmarks": [(1404,), (1,)],
    "hand_landmarks": [(63,), (1,), (1,), (63,)],
    "yolov8_obb": [(20, 336)],
    "yolo26_detect": [(84, 336)],
    "yolo26_pose": [(56, 336)],
    "yolo26_seg": [(116, 336), (32, 32, 32)],
    "yolov5_seg": [(1008, 117), (32, 32, 32)],
    "boxes_and_scores": [(336, 4), (336, 80)],
    "finished_boxes": [(300, 6)],
    "tflite_postprocess": [(10, 4), (10,), (10,), (1,)],
    "yolov8_split": maps(64, 80),
    "yolov8_split_pose": maps(64, 1, 51),
    "yolov8_split_seg": [*maps(64, 80, 32), (32, 32, 32)],
    "yolov8_split_obb": maps(64, 15, 1),
    "yolo26_split": maps(4, 80),
    "yolo26_split_pose": maps(4, 1, 51),
    "yolo26_split_seg": [*maps(4, 80, 32), (32, 32, 32)],
    "yolo26_split_obb": maps(4, 15, 1),
    "nanodet": maps(32, 80, sides=(16, 8, 4, 2)),
    "scrfd": [(2 * side * side, width) for side in (16, 8, 4) for width in (1, 4, 10)],
    "yunet": maps(1, 1, 4, 10),
    "yolov5_maps": maps(255),
    "yolov3_maps": maps(255),
    "ssd_tensorflow": [(500, 4), (500, 91)],
    "efficientdet": [(500, 4), (500, 90)],
}


def found(outputs, family, **options):
    result = decode(outputs, **options)
    assert result.family == family
    return result.prediction.detections


def as_family(outputs, family, **options):
    return decode(outputs, family=family, **options).prediction.detections


def summary(detections):
    return [pytest.approx((one.class_id, one.score, *one.box), abs=1e-4) for one in detections]


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
@pytest.mark.parametrize("unit", [1, 256])
def test_yolov8_in_either_axis_order_and_either_unit(turn, unit):
    head = np.zeros((84, 1344))
    head[:4, 700], head[4 + 16, 700] = np.array([0.5, 0.4, 0.25, 0.2]) * unit, 0.9
    wanted = [(16, 0.9, 0.375, 0.3, 0.625, 0.5)]
    assert summary(found(floats(turn(head)), "yolov8_detect")) == wanted


@pytest.mark.parametrize(("width", "height"), [(640, 384), (384, 640), (128, 512)])
@pytest.mark.parametrize("described", [True, False])
def test_pixel_boxes_of_an_input_that_is_not_square(width, height, described):
    head = np.zeros((84, 21 * width * height // 1024))
    head[:2, -1] = width - 16, height - 16  # the last cell's idle box
    head[:5, 9] = width / 2, height / 4, width / 2, height / 4, 0.8
    detections = found(
        floats(head), "yolov8_detect", input=picture(width, height) if described else None
    )
    assert summary(detections) == [(0, 0.8, 0.25, 0.125, 0.75, 0.375)]


def test_pose_keypoints_may_be_in_pixels_beside_normalised_boxes():
    head = np.zeros((56, 1344))
    head[:, 3] = [0.5, 0.5, 0.2, 0.2, 0.9, *[64, 192, 0.7] * 17]
    prediction = decode(floats(head)).prediction
    assert prediction.detections[0].keypoints[16] == pytest.approx((0.25, 0.75, 0.7))
    assert {point for bone in prediction.bones for point in bone} == set(range(17))


@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 0, 1)])
def test_a_mask_spans_its_box_even_from_prototypes_shaped_as_a_cube(axes):
    head, prototypes = np.zeros((37, 336)), np.tile(np.arange(32.0) % 2, (32, 32, 1))
    head[:6, 0] = 0.5, 0.5, 0.5, 0.25, 0.9, 1
    prototypes[:, :, 0] = -1
    prototypes[:, :16, 0] = 1
    (one,) = found(floats(prototypes.transpose(axes), head), "yolov8_seg")
    assert one.mask.tolist() == [[True] * 8 + [False] * 8] * 8


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_pixelkit(turn):
    head = np.zeros((1344, 8))
    head[:, :4] = -0.5
    head[1024 + 3 * 16 + 5] = 0.5, 0.25, math.log(4), math.log(2), 0.9, 0.1, 0.8, 0.1
    x, y = 5.5 / 16, 3.25 / 16
    wanted = [(1, 0.72, x - 0.125, y - 0.0625, x + 0.125, y + 0.0625)]
    assert summary(as_family(floats(turn(head)), "pixelkit_yolox")) == wanted


@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 0, 1)])
def test_st_yolox_with_several_classes_on_a_wide_input(axes):
    maps = [np.full((rows, 2 * rows, 7), -9.0) for rows in (4, 16, 8)]
    maps[2][2, 11] = 0, 0, math.log(0.5), math.log(0.25), 2, 0, math.log(3)
    x, y = 11.5 / 16, 2.5 / 8
    wanted = [(1, SIGMOID_2 * 0.75, x - 0.125, y - 0.0625, x + 0.125, y + 0.0625)]
    assert summary(as_family(floats(*(one.transpose(axes) for one in maps)), "st_yolox")) == wanted


def test_tiny_yolov2_has_its_own_anchors():
    grid = np.full((7, 7, 5, 6), -9.0)
    grid[3, 3, 1] = 0, 0, 0, 0, 2, 0
    w, h = 2.1194 / 14, 5.3759 / 14
    wanted = [(0, SIGMOID_2, 0.5 - w, 0.5 - h, 0.5 + w, 0.5 + h)]
    assert summary(found(floats(grid.reshape(7, 7, 30)), "yolov2_grid")) == wanted


@pytest.mark.parametrize("classes", [1, 3])
@pytest.mark.parametrize("step", [1, -1])
def test_ssd_300_with_logits(classes, step):
    scores, offsets = np.full((3000, 1 + classes), -30.0), np.zeros((3000, 4))
    scores[:, 0] = 0
    row = 19 * 19 * 6 + (4 * 10 + 5) * 6 + 2  # second level, row 4, column 5, the wide prior
    scores[row, classes], offsets[row] = 2, (1, 0, 0, 5 * math.log(2))
    w, h = 0.35 * math.sqrt(2), 0.35 / math.sqrt(2) * 2
    x, y = 5.5 * 32 / 300 + 0.1 * w, 4.5 * 32 / 300
    wanted = [(classes - 1, SIGMOID_2, x - w / 2, y - h / 2, x + w / 2, y + h / 2)]
    assert summary(found(floats(*[scores, offsets][::step]), "ssd")) == wanted


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_st_ssd_with_three_outputs_of_one_shape(order):
    scores = np.tile([0.97, 0.01, 0.01, 0.01], (500, 1))
    offsets = np.random.default_rng(0).normal(0, 0.1, (500, 4))
    anchors = np.tile([0.2, 0.2, 0.6, 0.4], (500, 1))
    scores[7], offsets[7] = (0.1, 0, 0.9, 0), (0.25, 0.5, -0.25, 1)
    outputs = floats(*([scores, offsets, anchors][index] for index in order))
    assert summary(found(outputs, "st_ssd")) == [(1, 0.9, 0.3, 0.3, 0.5, 0.6)]


def test_palm_detector():
    logits, offsets = np.full((2016, 1), -9.0), np.zeros((2016, 18))
    row = 24 * 24 * 2 + (5 * 12 + 2) * 6 + 4
    logits[row], offsets[row, :4], offsets[row, 16:] = 2, (8, -16, 48, 96), (24, 8)
    (one,) = found(floats(logits, offsets), "palm_detector")
    assert summary([one]) == [(0, SIGMOID_2, 0.125, 0.125, 0.375, 0.625)]
    assert one.keypoints[6] == pytest.approx((1 / 3, 0.5, SIGMOID_2))


def test_blazeface_divides_by_the_size_of_its_input():
    logits, offsets = np.full((896, 1), -9.0), np.zeros((896, 16))
    logits[0], offsets[0, :4] = 2, (120, 120, 64, 64)
    detections = found(floats(offsets, logits), "blazeface", input=picture(256, 256))
    assert summary(detections) == [(0, SIGMOID_2, 0.375, 0.375, 0.625, 0.625)]


def nia_maps(sides, classes, distance):
    logits = [np.full((classes, side, side), -9.0) for side in sides]
    return logits, [np.full((4, side, side), distance) for side in sides]


@pytest.mark.parametrize("classes", [80, 4])
@pytest.mark.parametrize("axes", [(0, 1, 2), (1, 2, 0)])
def test_nia_416_gives_every_class_of_a_cell(classes, axes):
    logits, distances = nia_maps((52, 26, 13), classes, 8.0)
    logits[1][[1, 3], 6, 12], distances[1][:, 6, 12] = (2, 0), (96, 52, 8, 104)
    outputs = floats(*(one.transpose(axes) for one in distances + logits))
    box = (0.25, 0.125, 0.5, 0.5)
    assert summary(as_family(outputs, "nia_ltrb")) == [(1, SIGMOID_2, *box), (3, 0.5, *box)]


@pytest.mark.parametrize("classes", [80, 1])
def test_nia_256_keeps_peaks_and_suppresses_nothing(classes):
    logits, distances = nia_maps((32, 16, 8), classes, -2.0)
    logits[0][0, 16, 14:17] = 2, 1, 1.5
    y, x = np.indices((3, 5)) + np.array([15.5, 13.5])[:, None, None]
    shares = np.stack([x - 10, y - 12, 20 - x, 22 - y]) / 13.605808
    distances[0][:, 15:18, 13:18] = np.log(shares / (1 - shares))
    box = np.array([10, 12, 20, 22]) / 32
    wanted = [(0, SIGMOID_2, *box), (0, 0.817574, *box)]
    assert summary(found(floats(*logits, *distances), "nia_ltrb")) == wanted


def test_logits_get_a_softmax_and_conf_shortens_the_list():
    logits = quantised(np.array([0.0, 2.0, -12.0]), 0.1, 0)
    assert [one.class_id for one in decode([logits], family="classifier").prediction.top] == [
        1,
        0,
        2,
    ]
    (top,) = decode([logits], conf=0.2, labels=("0", "1", "2")).prediction.top
    assert (top.label, top.score) == ("1", pytest.approx(SIGMOID_2, abs=1e-5))


def test_a_class_map_keeps_its_rows_and_columns():
    raw = np.zeros((1, 20, 40), np.uint8)
    raw[0, 3, 30:] = 12
    prediction = decode([tensor(raw)]).prediction
    assert [(one.class_id, one.pixels) for one in prediction.classes] == [(0, 790), (12, 10)]
    assert (prediction.class_map == raw[0]).all()


def test_suppression_is_greedy_and_within_a_class():
    boxes = [[0, 0, 10, 1], [2, 0, 12, 1], [4, 0, 14, 1], [0, 0, 10, 1]]
    assert suppress(boxes, [0, 0, 0, 1], 0.5) == [0, 2, 3]


def test_junk_in_which_every_row_passes_gives_a_bounded_result():
    raw = np.random.default_rng(0).integers(-128, 128, (1, 84, 8400), np.int8)
    assert len(as_family([tensor(raw, 0.004123, -128)], "yolov8_detect")) == MOST_DETECTIONS


def test_every_decoder_has_a_sample():
    assert set(SHAPES) == FAMILIES - {"embedding", "centerface"}


@pytest.mark.parametrize("family", SHAPES)
@pytest.mark.parametrize(("share", "bad"), [(0.02, np.nan), (0.02, np.inf), (1, 3e38), (1, np.nan)])
def test_values_that_are_no_numbers_never_reach_a_result(family, share, bad):
    noise = np.random.default_rng(0)
    arrays = [np.where(noise.random(s) < share, bad, noise.random(s)) for s in SHAPES[family]]
    options = (
        {"family": family, "input_size": (128, 128)} if "pose" in family else {"family": family}
    )
    if family in ("ssd_tensorflow", "efficientdet"):
        options["priors"] = np.full((500, 4), 0.5)
    if family == "yolov3_maps":
        options["anchors"] = ((10, 10),) * 9
    for conf in (None, 0):
        made = analyse([Pass(0, 1, floats(*arrays))], conf=conf, **options)
        assert isinstance(made[-1], Result) or share == 1 or family == "tflite_postprocess"
        if isinstance(made[-1], Result) and family != "value_map":
            assert "null" not in jsonl.lines(made[-1])


SIDES = st.sampled_from([1, 2, 3, 4, 5, 6, 8, 13, 16, 17, 18, 30, 56, 189])


@settings(max_examples=300)
@given(
    st.lists(st.lists(SIDES, max_size=3), min_size=1, max_size=3),
    st.sampled_from(["int8", "uint8", "int64", "float16", "float32", "bool"]),
    st.sampled_from([None, 1.0, 1e-300, 1e300]),
    st.sampled_from(sorted(FAMILIES)),
    st.sampled_from([None, (8, 8), (64, 48), (96, 96)]),
)
def test_any_outputs_are_decoded_or_explained(shapes, dtype, scale, family, input_size):
    noise = np.random.default_rng(0)
    scale = scale if "int" in dtype else None
    outputs = tuple(
        tensor(noise.integers(-9, 9, (1, *shape)).astype(dtype), scale, index=index)
        for index, shape in enumerate(shapes)
        if math.prod(shape) < 100_000
    )
    if outputs:
        for asked_for in (None, family):
            made = analyse([Pass(0, 1, outputs)], family=asked_for, input_size=input_size)
            assert list(map(jsonl.lines, made))
