import numpy as np
import pytest

from hostcam.events import Frame, Pass
from hostcam.packets import Link
from hostcam.tensors.pictures import View
from tests.support.command import report
from tests.support.samples import HEADER, VALUES, hc_description, jpeg, of_type, parse
from tests.support.tensors import analyse, codes, floats, quantised, tensor

SCALE, ZERO_POINT = 0.004123, -128


def head(seed=0):
    return np.random.default_rng(seed).integers(-128, -100, (1, 84, 1344), np.int8)


def found(*outputs):
    return codes(analyse([Pass(0, number, outputs) for number in range(3)]))


def filmed(outputs, pictures, view=None):
    events = [(Frame(0, one, 160, 96), Pass(0, 0, outputs, view=view)) for one in pictures]
    return codes(analyse([event for pair in events for event in pair]))


def moving(count):
    return [jpeg(seed) for seed in range(count)]


def test_five_identical_passes_under_moving_video_are_frozen():
    outputs = (tensor(head(), SCALE, ZERO_POINT),)
    assert filmed(outputs, moving(4)) == []
    assert filmed(outputs, moving(5)) == filmed(outputs, moving(20)) == ["frozen"]


def test_a_still_scene_may_repeat_itself_and_video_may_run_ahead():
    outputs = (tensor(head(), SCALE, ZERO_POINT),)
    assert filmed(outputs, [jpeg() + bytes(count) for count in range(20)]) == []
    assert filmed(outputs, [jpeg()] * 20 + [jpeg(1)]) == []


def test_what_moves_outside_the_window_does_not_count():
    outputs = (tensor(head(), SCALE, ZERO_POINT),)
    assert filmed(outputs, moving(9), View(160, 96, (200, 0, 96, 96))) == []


@pytest.mark.parametrize(("spread", "wanted"), [(255, ["frozen"]), (3, [])])
def test_the_sent_input_serves_as_the_picture(spread, wanted):
    noise, outputs = np.random.default_rng(0), (tensor(head(), SCALE, ZERO_POINT),)
    inputs = [noise.integers(0, spread, (1, 256, 256, 3), np.uint8) for _ in range(6)]
    assert codes(analyse([Pass(0, 0, outputs, tensor(raw, io="in")) for raw in inputs])) == wanted


@pytest.mark.parametrize(
    "outputs",
    [
        (quantised(np.eye(10)[3], 1 / 256, -128),),
        floats(np.tile([1, 0], (12, 12, 1))),
        floats(np.zeros((48, 48, 17))),
        (tensor(np.zeros((1, 64, 64), np.uint8)),),
    ],
    ids=["sure classifier", "empty fomo", "empty heatmaps", "all background"],
)
def test_a_model_at_rest_is_not_frozen(outputs):
    assert filmed(outputs, moving(40)) == []


def test_an_undecided_classifier_has_to_repeat_for_longer():
    outputs = (quantised(np.array([0.3, 0.7]), 1 / 256, -128),)
    assert (filmed(outputs, moving(10)), filmed(outputs, moving(40))) == ([], ["frozen"])


def test_float_zeros_are_frozen():
    assert filmed(floats(np.zeros((84, 1344))), moving(5)) == ["frozen"]


@pytest.mark.parametrize("start", [0, 12345, 84 * 1008])
@pytest.mark.parametrize(("missing", "wanted"), [(0, ["constant"]), (1, [])])
def test_an_unwritten_quarter(start, missing, wanted):
    raw = head()
    raw.ravel()[start : start + raw.size // 4 - missing] = 0
    assert found(tensor(raw, SCALE, ZERO_POINT)) == wanted


@pytest.mark.parametrize(
    ("value", "size", "wanted"),
    [(0, 256, ["constant"]), (0, 255, []), (-114, 256, []), (-128, 256, [])],
)
def test_runs_of_the_zero_point_or_the_floor_and_small_tensors_are_healthy(value, size, wanted):
    assert found(tensor(np.full((1, size), value, np.int8), 0.0056, -114)) == wanted


def test_probabilities_that_are_all_one_were_not_written():
    assert found(tensor(np.full((1, 1001), 255, np.uint8), 1 / 256)) == ["constant"]


@pytest.mark.parametrize(
    ("scale", "zero_point", "wanted"), [(0.1, 0, ["saturated"]), (1 / 256, -128, [])]
)
def test_saturation_except_in_probabilities(scale, zero_point, wanted):
    raw = np.random.default_rng(0).normal(0, 120, (1, 33, 33, 21)).clip(-128, 127).astype(np.int8)
    assert found(tensor(raw, scale, zero_point)) == wanted


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_one_value_that_is_no_number_is_reported_once_a_connection(bad):
    one = Pass(0, 1, floats([0.1, bad, 0.3]))
    assert codes(analyse([one, one, Link(0, "console", "up", ""), one])) == ["not_finite"] * 2


def test_a_scale_for_pixel_boxes_is_too_coarse_for_scores():
    assert found(tensor(head(), 1.05, -128)) == ["coarse_scale"]
    scales = (1.05,) * 4 + (SCALE,) * 80
    assert found(tensor(head(), scales, (-128,) * 84, axis=1)) == []


@pytest.mark.parametrize("shape", [b"1x84x1344x1 bytes=112896", b"1x5x756x1 bytes=3780"])
@pytest.mark.parametrize("values", [VALUES, b""])
def test_describe_sees_a_coarse_scale_in_the_header(tmp_path, shape, values):
    header = HEADER.replace(b"0.004123", b"1.05").replace(b"1x84x1344x1 bytes=112896", shape)
    (tmp_path / "log").write_bytes(header + values)
    assert [one["code"] for one in report("describe", "log")["findings"]] == ["coarse_scale"]


def test_the_first_of_several_outputs_is_not_judged_as_a_model():
    shapes = enumerate([(1, 2016, 18), (1, 2016, 1)])
    lines = [hc_description(f"out[{i}]", np.zeros(shape, np.int8), 1.2) for i, shape in shapes]
    assert of_type(parse(*lines, VALUES), "finding") == []
