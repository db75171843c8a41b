"""Made-up tensors with results worked out by hand from the published maths."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hostcam.decoding.decoders.boxes import MOST_DETECTIONS, suppress
from hostcam.decoding.decoders.table import DECODERS
from hostcam.events import Pass
from hostcam.render import jsonl
from tests.support.tensors import analyse, decode, floats, picture, quantised, tensor

SIGMOID_2 = 0.880797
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
}


def found(outputs, family, **options):
    result = decode(outputs, **options)
    assert result.family == family
    return result.prediction.detections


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
def test_pixelkit_is_told_from_yolov8_by_its_values(turn):
    head = np.zeros((1344, 8))
    head[:, :4] = -0.5
    head[1024 + 3 * 16 + 5] = 0.5, 0.25, math.log(4), math.log(2), 0.9, 0.1, 0.8, 0.1
    x, y = 5.5 / 16, 3.25 / 16
    wanted = [(1, 0.72, x - 0.125, y - 0.0625, x + 0.125, y + 0.0625)]
    assert summary(found(floats(turn(head)), "pixelkit_yolox")) == wanted


@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 0, 1)])
def test_st_yolox_with_several_classes_on_a_wide_input(axes):
    maps = [np.full((rows, 2 * rows, 7), -9.0) for rows in (4, 16, 8)]
    maps[2][2, 11] = 0, 0, math.log(0.5), math.log(0.25), 2, 0, math.log(3)
    x, y = 11.5 / 16, 2.5 / 8
    wanted = [(1, SIGMOID_2 * 0.75, x - 0.125, y - 0.0625, x + 0.125, y + 0.0625)]
    assert summary(found(floats(*(one.transpose(axes) for one in maps)), "st_yolox")) == wanted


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
    assert summary(found(outputs, "nia_ltrb")) == [(1, SIGMOID_2, *box), (3, 0.5, *box)]


@pytest.mark.parametrize("classes", [80, 1])
def test_nia_256_keeps_peaks_and_suppresses_nothing(classes):
    logits, distances = nia_maps((32, 16, 8), classes, 0.0)
    logits[0][0, 16, 14:17] = 2, 1, 1.5
    outputs = [quantised(one, 0.1, 0, index) for index, one in enumerate(logits + distances)]
    first, second = found(outputs, "nia_ltrb")
    reach = 13.605808 / 2
    box = np.array([14.5 - reach, 16.5 - reach, 14.5 + reach, 16.5 + reach]) / 32
    assert summary([first]) == [(0, SIGMOID_2, *box)]
    assert second.box[0] == pytest.approx(box[0] + 2 / 32)


def test_logits_get_a_softmax_and_conf_shortens_the_list():
    logits = quantised(np.array([0.0, 2.0, -12.0]), 0.1, 0)
    assert [one.class_id for one in decode([logits]).prediction.top] == [1, 0, 2]
    (top,) = decode([logits], conf=0.2).prediction.top
    assert (top.label, top.score) == ("1", pytest.approx(SIGMOID_2, abs=1e-5))


def test_a_class_map_keeps_its_rows_and_columns():
    raw = np.zeros((1, 20, 40), np.uint8)
    raw[0, 3, 30:] = 12
    prediction = decode([tensor(raw)]).prediction
    assert [(one.class_id, one.pixels) for one in prediction.classes] == [(0, 790), (12, 10)]
    assert (prediction.class_map == raw[0]).all()


def test_suppression_is_greedy_and_within_a_class():
    boxes = np.array([[0, 0, 10, 1], [2, 0, 12, 1], [4, 0, 14, 1], [0, 0, 10, 1]], float)
    assert suppress(boxes, np.array([0, 0, 0, 1]), 0.5) == [0, 2, 3]


def test_junk_in_which_every_row_passes_gives_a_bounded_result():
    raw = np.random.default_rng(0).integers(-128, 128, (1, 84, 8400), np.int8)
    assert len(found([tensor(raw, 0.004123, -128)], "yolov8_detect")) == MOST_DETECTIONS


def test_every_decoder_has_a_sample():
    assert set(SHAPES) == {family for family, kind in DECODERS.items() if not kind.obstacle}


@pytest.mark.parametrize("family", SHAPES)
@pytest.mark.parametrize("share", [0.02, 1])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 3e38])
def test_values_that_are_no_numbers_never_reach_a_result(family, share, bad):
    noise = np.random.default_rng(0)
    arrays = [np.where(noise.random(s) < share, bad, noise.random(s)) for s in SHAPES[family]]
    for conf in (None, 0, 1):
        assert "null" not in jsonl.lines(decode(floats(*arrays), family=family, conf=conf))


SIDES = st.sampled_from([1, 2, 3, 4, 5, 6, 8, 13, 16, 17, 18, 30, 56, 189])


@given(
    st.lists(st.lists(SIDES, max_size=3), min_size=1, max_size=3),
    st.sampled_from(["int8", "uint8", "int64", "float16", "float32", "bool"]),
    st.sampled_from([None, 1.0, 1e-300, 1e300]),
)
def test_any_outputs_are_decoded_or_explained(shapes, dtype, scale):
    noise = np.random.default_rng(0)
    scale = scale if "int" in dtype else None
    outputs = tuple(
        tensor(noise.integers(-9, 9, (1, *shape)).astype(dtype), scale, index=index)
        for index, shape in enumerate(shapes)
        if math.prod(shape) < 100_000
    )
    for family in (None, *DECODERS) if outputs else ():
        assert list(map(jsonl.lines, analyse([Pass(0, 1, outputs)], family=family)))
