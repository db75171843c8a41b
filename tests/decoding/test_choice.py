"""A reading has to earn its place from the values, and then keeps being checked."""

import itertools

import numpy as np
import pytest

from hostcam.decoding.options import DecodeOptions
from hostcam.decoding.settling import ModelDecoding
from hostcam.events import Finding, Pass, Result, Summary
from hostcam.packets import Notice
from tests.support import cases, heads, shared
from tests.support.heads import OBJECTS
from tests.support.tensors import (
    analyse,
    codes,
    decode,
    floats,
    only,
    picture,
    quantised,
    refusal,
    tensor,
)

NOISE = np.random.default_rng(0)


def passes(*outputs):
    return [Pass(0, number, tuple(each)) for number, each in enumerate(outputs, 1)]


def boxes(result):
    return [(found.class_id, *found.box) for found in result.prediction.detections]


WANTED = [pytest.approx((class_id, *box), abs=0.003) for class_id, _, box in OBJECTS]


def smooth(shape, seed=0):
    """Like a photo: neighbouring pixels are alike."""
    coarse = np.random.default_rng(seed).random((shape[0] // 16, shape[1] // 16, *shape[2:]))
    return coarse.repeat(16, axis=0).repeat(16, axis=1)


@pytest.mark.parametrize(
    ("family", "make"),
    [
        ("yolov8_detect", lambda: [heads.table(heads.centres_and_sizes).T]),
        ("yolo26_detect", lambda: [heads.table(heads.corners).T]),
        ("yolo26_split", lambda: heads.maps(heads.distances_in_cells)),
        ("nia_ltrb", lambda: heads.maps(heads.distances_in_pixels)),
        ("yolov8_split", lambda: heads.maps(heads.bins(16))),
        ("nanodet", lambda: heads.maps(heads.bins(8))),
    ],
)
def test_codings_of_the_same_shapes_are_told_apart(family, make):
    result = decode(floats(*make()))
    assert (result.family, boxes(result)) == (family, WANTED)


@pytest.mark.parametrize("size", [(320, 192), (192, 320)])
@pytest.mark.parametrize("coding", [heads.distances_in_cells, heads.bins(16)])
def test_tables_of_an_input_that_is_not_square(size, coding):
    tables = [each.reshape(-1, each.shape[-1]) for each in heads.maps(coding, size)]
    assert boxes(decode(floats(*tables))) == WANTED


@pytest.mark.parametrize("size", [(256, 256), (320, 192), (192, 320)])
def test_boxes_in_pixels_with_y_first(size):
    table = heads.table(heads.corners, size)
    table[:, :4] = (table[:, :4] * (size * 2))[:, [1, 0, 3, 2]]
    result = decode(floats(table[:, :4], table[:, 4:]))
    assert (result.family, boxes(result)) == ("boxes_and_scores", WANTED)


def test_nine_maps_with_the_sigmoid_inside():
    maps = []
    for box, logits in zip(*[iter(heads.maps(heads.bins(16)))] * 2, strict=True):
        scores = heads.sigmoid(logits)
        maps += [box, scores, scores.sum(axis=2, keepdims=True).clip(0, 1)]
    result = decode(floats(*(np.moveaxis(each, 2, 0) for each in maps)))
    assert (result.family, boxes(result)) == ("yolov8_split", WANTED)


@pytest.mark.parametrize("classes", [1, 3])
@pytest.mark.parametrize("values", [2, 3])
def test_pose_with_several_classes(classes, values):
    table = heads.table(heads.centres_and_sizes, classes=classes)
    points = [table[:, :2] + table[:, 2:4] * side for side in np.linspace(-0.4, 0.4, 6)]
    points = [np.column_stack([point, np.full(len(table), 0.7)])[:, :values] for point in points]
    result = decode(floats(np.hstack([table, *points]).T))
    assert result.family == "yolov8_pose"
    best = result.prediction.detections[0]
    assert (best.class_id, len(best.keypoints)) == (OBJECTS[0][0] % classes, 6)
    assert best.keypoints[0][:2] == pytest.approx((0.14, 0.24), abs=0.003)


@pytest.mark.parametrize("joined", [True, False])
def test_yolov8_maps_with_keypoints(joined):
    maps = []
    for box, logits in zip(*[iter(heads.maps(heads.bins(16), classes=1))] * 2, strict=True):
        level = heads.Level(box.shape[1::-1], (256, 256))
        offsets = (level.boxes[..., :2] * level.grid - (level.cells - 0.5)) / 2
        parts = [box, logits, np.tile(np.dstack([offsets, np.full(offsets.shape[:2], -2.0)]), 17)]
        maps += [np.dstack(parts)] if joined else parts
    result = decode(floats(*maps))
    assert result.family == "yolov8_split_pose"
    wanted = *OBJECTS[0][2][:2], heads.sigmoid(-2)
    assert result.prediction.detections[0].keypoints[16] == pytest.approx(wanted, abs=1e-3)


@pytest.mark.parametrize("shift", [0, 0.5])
@pytest.mark.parametrize("joined", [True, False])
def test_the_edge_of_the_picture_tells_nanodet_plus_from_picodet(shift, joined):
    maps = heads.maps(heads.bins(8, shift), strides=(8, 16, 32, 64))
    tables = [np.vstack([each.reshape(-1, each.shape[2]) for each in maps[at::2]]) for at in (1, 0)]
    assert boxes(decode(floats(*[np.hstack(tables)] if joined else tables))) == WANTED


def test_a_rotated_box_turns_in_pixels():
    rows = np.zeros((300, 7))
    rows[0] = 0.5, 0.5, 0.25, 0.25, 0.9, 3, np.pi / 2
    (found,) = decode(floats(rows), picture(400, 200)).prediction.detections
    assert found.box == pytest.approx((0.4375, 0.25, 0.5625, 0.75))
    assert found.corners[0] == pytest.approx((0.5625, 0.25))


def test_the_count_ends_a_list():
    found = np.tile([0.1, 0.2, 0.6, 0.7], (10, 1))
    result = decode(floats(np.linspace(0.9, 0.6, 10), found, [2], np.arange(10)))
    assert boxes(result) == [pytest.approx((number, 0.2, 0.1, 0.7, 0.6)) for number in (0, 1)]


def test_a_head_stays_open_while_the_scene_is_empty_and_then_settles_once():
    empty, seen = (
        floats(*heads.maps(heads.bins(16), classes=3, objects=each)) for each in ([], OBJECTS)
    )
    made = analyse(passes(*[empty] * 10, seen, empty, empty))
    assert [result.number for result in only(Result, made)] == [11, 12, 13]
    assert ["Not decoded yet" in notice.text for notice in only(Notice, made)] == [True]
    decoding = ModelDecoding(tuple(each.spec for each in seen), DecodeOptions())
    for outputs in (empty, seen):
        assert not decoding.is_settled
        decoding.read(outputs)
    assert decoding.is_settled


def test_buffers_that_are_not_yet_written_do_not_count():
    maps = heads.maps(heads.bins(16), classes=3)
    unwritten = floats(*(np.full_like(each, 7) for each in maps))
    assert [
        each.number for each in only(Result, analyse(passes(*[unwritten] * 9, floats(*maps))))
    ] == [10]


def test_a_value_that_once_left_0_to_1_is_no_probability():
    made = analyse(passes(*(floats([value]) for value in (1.7, 0.4, 0.6))))
    assert only(Result, made) == []


@pytest.mark.parametrize(
    "values",
    [
        [-21.5, 4.0, 2.2],  # head angles
        [0.31, 0.45, 0.52],
        [0.02, 0.05, 0.95, 0.9],  # a box
        [0.04, 0.03, 0.95, 0.04, 0.93, 0.95, 0.02, 0.9],  # the corners of a page
        NOISE.uniform(0.1, 0.9, 136),  # landmarks
        NOISE.normal(0, 1, 128),
        (lambda vector: vector / np.linalg.norm(vector))(NOISE.normal(0, 1, 512).clip(0)),
        [34.0],
    ],
)
def test_arbitrary_numbers_are_no_classifier(values):
    assert refusal(floats(values)).startswith("Not decoded")


@pytest.mark.parametrize(
    ("values", "options", "best"),
    [
        ([0.02, 0.9, 0.01, 0.85, 0.03], {}, 0.9),
        (np.log([0.1, 0.7, 0.2]), {}, 0.7),
        (np.log([1, 7, 2]), {"labels": ("a", "b", "c")}, 0.7),
        (np.log([1, 7, 2]), {"task": "classify"}, 0.7),
        (np.log([1, 999, *np.linspace(0.1, 1.9, 998)]) + 3, {}, 0.5),
    ],
)
def test_scores_of_classes(values, options, best):
    top = decode(floats(values), **options).prediction.top[0]
    assert (top.class_id, top.score) == (1, pytest.approx(best, abs=1e-4))


def test_one_sigmoid_is_named_by_the_second_of_two_labels():
    (top,) = decode(floats([0.83]), labels=("no", "yes")).prediction.top
    assert (top.label, top.score) == ("yes", pytest.approx(0.83))


@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 0, 1)])
@pytest.mark.parametrize(("low", "high"), [(0, 1), (-1, 1), (0, 255), (-2.1, 2.6)])
def test_an_rgb_picture_is_no_map_of_three_classes(axes, low, high):
    colours = 0.7 * smooth((128, 128, 1)) + 0.3 * smooth((128, 128, 3), 1)
    assert "semseg" not in refusal(floats((low + (high - low) * colours).transpose(axes)))
    assert "semseg" not in refusal([tensor((colours * 255).astype(np.uint8)[None])])


def test_three_classes_that_compete_are_a_map():
    logits = 12 * smooth((128, 128, 3))
    result = decode(floats(logits - logits.mean(axis=2, keepdims=True)))
    assert (result.prediction.class_map == logits.argmax(axis=2)).all()


@pytest.mark.parametrize(
    "shapes",
    [
        [(257, 40)],
        [(300, 6)],
        [(84, 1344)],
        [(7, 7, 1280)],
        [(256, 256)],
        [(64, 64, 21)],
        [(936,)],
        [(63,), (1,), (63,), (1,)],
        [(32, 32, 2), (32, 32, 10), (32, 32, 1), (32, 32, 2)],
        [(80, 80, 255), (40, 40, 255), (20, 20, 255)],
        [(10, 4), (10,), (10,), (1,)],
    ],
)
def test_noise_is_not_decoded_and_is_told_so_once(shapes):
    noise = np.random.default_rng(0)
    said = refusal(floats(*(noise.normal(size=shape) for shape in shapes)))
    assert said.startswith("Not decoded") and "--family" not in said.replace(
        "--family classifier", ""
    )


@pytest.mark.parametrize(
    ("shapes", "options", "cause"),
    [
        ([(1118, 4), (1118, 2)], {"family": "ssd"}, "1,118 priors, and none were given"),
        ([(1118, 4), (1118, 2)], {"family": "ssd", "priors": np.ones((5, 4))}, "--priors holds 5"),
        ([(84, 1344)], {"family": "blazeface"}, "--family blazeface needs"),
        ([(257, 40)], {"family": "fomo"}, "--family fomo needs"),
        ([(12, 12, 30)], {"anchors": ((1, 1),) * 4}, "with these --anchors"),
    ],
)
def test_what_stops_a_decode_is_said(shapes, options, cause):
    assert cause in refusal(floats(*map(np.zeros, shapes)), **options)


@pytest.mark.parametrize("more", [{"scale_unusable": True}, {}])
def test_integers_with_no_scale_are_not_an_empty_scene(more):
    assert "no usable scale" in refusal([tensor(np.zeros((1, 84, 1344), np.int8), **more)])


def test_labels_of_another_model_are_not_used():
    made = analyse(passes(floats([0.2, 0.7, 0.1])), labels=tuple("abcdefg"))
    assert only(Result, made)[0].prediction.top[0].label == "1"
    assert "--labels has 7 names" in only(Notice, made)[0].text


def test_a_pass_that_the_npu_gave_up_is_not_decoded():
    outputs = floats([0.2, 0.7, 0.1])
    made = analyse([Pass(0, 1, outputs), Pass(0, 2, outputs, npu_error=True), Pass(0, 3, outputs)])
    assert [result.number for result in only(Result, made)] == [1, 3]


def spoilt(change):
    table = heads.table(heads.centres_and_sizes)
    table[:, 4:] = change(table[:, 4:])
    return floats(table.T)


@pytest.mark.parametrize("family", [None, "yolov8_detect"])
@pytest.mark.parametrize("settled_first", [True, False])
@pytest.mark.parametrize(
    ("change", "code"),
    [(heads.sigmoid, "double_sigmoid"), (lambda scores: 2 * scores, "score_range")],
)
def test_scores_that_are_no_scores_are_a_finding(family, settled_first, change, code):
    good = [spoilt(np.asarray)] if settled_first else []
    made = analyse(passes(*good, spoilt(change), spoilt(change)), family=family)
    assert codes(made) == [code]
    assert len(only(Result, made)) == len(good) + (2 if family else 0)


def test_a_full_list_on_every_pass_is_a_finding():
    junk = [tensor(NOISE.integers(-128, 128, (1, 84, 1344), np.int8), 1 / 256, -128)]
    for count in (1, 5):
        made = analyse([*passes(*[junk] * count), Summary()], family="yolov8_detect")
        assert set(codes(made)) == {"wrong_family", "full_list"}
    crowd = spoilt(lambda scores: np.where(np.arange(len(scores))[:, None] % 7, scores, 0.9))
    assert codes(analyse([*passes(spoilt(np.asarray), crowd, crowd), Summary()])) == []


@shared.needed
@pytest.mark.parametrize(
    ("name", "family", "right"),
    [
        ("yolo26n_split6_int8", "nia_ltrb", "yolo26_split"),
        ("yolo26n_pretopk", "yolov8_detect", "yolo26_detect"),
        ("yolo_obb_raw_15cls", "yolov8_detect", "yolov8_obb"),
        ("yolov5n_person", "yolov8_detect", "yolov5"),
        ("ssd_mnv1_raw", "ssd", "ssd_tensorflow"),
    ],
)
def test_a_family_that_the_values_speak_against_is_a_finding(name, family, right):
    made = analyse(passes(cases.saved(name).outputs), family=family, **cases.options(name))
    (text,) = (finding.text for finding in only(Finding, made) if finding.code == "wrong_family")
    assert f"The values fit {right}" in text and only(Result, made)[0].family == family


@shared.needed
@pytest.mark.parametrize(
    ("name", "lacks"), [("yolov5n_3maps", "--anchors"), ("ssd_mnv1_raw", "--priors")]
)
def test_a_head_without_its_own_anchors_or_priors_is_declined(name, lacks):
    assert lacks in refusal(cases.saved(name).outputs)


def test_scores_that_a_scale_rounds_away_give_no_result():
    table = heads.table(heads.centres_and_sizes)
    table[:, :4] *= 256
    made = analyse(passes([quantised(table.T, 1.05, -128)]))
    assert codes(made) == ["coarse_scale"] and only(Result, made) == []


@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 0, 1)])
def test_a_map_shaped_as_a_cube_lies_as_those_of_the_other_levels_do(axes):
    maps = heads.maps(heads.bins(16), classes=32)
    maps[1][3, 20, 9] = 0  # at stride 8, in a map of 32x32x32
    found = decode(floats(*(each.transpose(axes) for each in maps))).prediction.detections[-1]
    assert found.class_id == 9
    assert np.reshape(found.box, (2, 2)).mean(axis=0) * 32 == pytest.approx((20.5, 3.5), abs=0.01)


def test_a_cell_is_a_stride_wide_where_that_does_not_divide_the_input():
    sides = {stride: -(-416 // stride) for stride in (8, 16, 32, 64)}
    maps = [np.full((side, side, width), -9.0) for side in sides.values() for width in (32, 80)]
    maps[-2][3, 5, 1::8], maps[-1][3, 5, 0] = 30, 2  # a cell to each side
    (found,) = decode(floats(*maps), family="nanodet").prediction.detections
    assert np.multiply(found.box, 416) == pytest.approx(np.array([4.5, 2.5, 6.5, 4.5]) * 64)


@pytest.mark.parametrize("order", list(itertools.permutations(range(4))))
def test_a_hand_in_any_order_of_its_outputs(order):
    points = np.column_stack([np.linspace(56, 168, 21)] * 2 + [np.zeros(21)]).ravel()
    outputs = [points, [0.999], [0.2], points / 2000]
    found = decode(floats(*(outputs[index] for index in order))).prediction.keypoints
    assert found[20] == pytest.approx((0.75, 0.75, 0.999))


def listed(*columns, rows=300):
    """One box, of class 16, in an order of columns."""
    values = {"picture": [0], "box": OBJECTS[0][2], "score": [0.9], "class": [16]}
    row = np.concatenate([values[column] for column in columns])
    return np.vstack([row, np.zeros((rows - 1, len(row)))])


@pytest.mark.parametrize(
    "order", ["picture box class score", "class score box", "picture class score box"]
)
def test_lists_in_other_makers_orders(order):
    assert boxes(decode(floats(listed(*order.split())))) == WANTED[:1]


def test_who_made_a_list_tells_whether_x_or_y_comes_first():
    parts = floats(*(listed(column, rows=25) for column in ("box", "score", "class")))
    assert "whether x or y comes first" in refusal(parts)
    assert boxes(decode([*parts, tensor(np.int32([[1]]), index=3)])) == WANTED[:1]
    as_tflite = decode([*parts, tensor(np.float32([[1]]), index=3)])
    assert boxes(as_tflite) == [pytest.approx((16, 0.2, 0.1, 0.6, 0.5))]


def test_a_score_and_a_class_number_for_every_cell():
    table = heads.table(heads.corners)
    joined = np.column_stack([table[:, :4], table[:, 4:].max(axis=1), table[:, 4:].argmax(axis=1)])
    assert boxes(decode(floats(joined))) == WANTED


def test_a_corner_and_a_size_are_not_read_as_a_centre_and_a_size():
    table = heads.table(heads.corners)
    table[:, 2:4] -= table[:, :2]
    assert refusal(floats(table.T)).startswith("Not decoded")


def test_a_transformers_queries_are_no_depth_map():
    queries = np.hstack([NOISE.uniform(0.1, 0.9, (300, 4)), NOISE.uniform(0, 0.02, (300, 80))])
    assert "value_map" not in refusal(floats(queries))


@shared.needed
@pytest.mark.parametrize("by_anchor", [True, False])
def test_yolov5_cut_down_to_one_class_or_with_its_raw_maps(by_anchor):
    table = cases.saved("yolov5n_coco__pets").outputs[0].values[0]
    if by_anchor:
        levels = np.split(table, [19200, 24000])
        table = np.vstack([level[anchor::3] for level in levels for anchor in range(3)])
    maps = [np.zeros((3, side, side, 85)) for side in (80, 40, 20)]
    for outputs in (floats(table[:, [0, 1, 2, 3, 4, 21]]), floats(table, *maps)):
        result = decode(outputs)
        assert (result.family, len(result.prediction.detections)) == ("yolov5", 2)


def test_a_rival_that_lacks_its_anchors_does_not_hinder_an_empty_result():
    maps = [NOISE.normal(0, 0.3, (side, side, 3, 85)) for side in (32, 16, 8)]
    for each in maps:
        each[..., 4:] -= 8
    result = decode(floats(*(each.reshape(*each.shape[:2], -1) for each in maps)))
    assert (result.family, boxes(result)) == ("yolov5_maps", [])


@pytest.mark.parametrize("family", [None, "classifier"])
def test_many_probabilities_under_a_wrong_scale_are_no_logits(family):
    assert codes(analyse(passes(floats(2 * np.eye(1001)[7])), family=family)) == ["score_range"]


def test_boxes_that_leave_the_picture_later_are_a_finding():
    table = heads.table(heads.centres_and_sizes)
    later = table * np.repeat([256, 1], [4, 80])
    made = analyse(passes(floats(table.T), floats(later.T)))
    assert codes(made) == ["box_range"] and len(only(Result, made)) == 1


@pytest.mark.parametrize(("presence", "score"), [(0.001, 0.001), (-4, 0.018), (0.5, 0.622)])
def test_a_faces_presence_is_a_logit_or_a_probability(presence, score):
    result = decode(floats(NOISE.uniform(40, 150, 1404), [presence]))
    assert result.prediction.keypoints[0][2] == pytest.approx(score, abs=1e-3)


def test_two_models_that_take_turns_each_keep_their_family():
    empty, seen = (
        floats(*heads.maps(heads.bins(16), classes=3, objects=each)) for each in ([], OBJECTS)
    )
    made = analyse(passes(seen, floats([0.8]), empty, floats([0.7])))
    assert [each.family for each in only(Result, made)] == ["yolov8_split", "classifier"] * 2
    assert len(only(Notice, made)) == 1
