import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hostcam.events import Pass
from hostcam.packets import Console, Link
from tests.support.samples import RATE, events_of, hc, hc_description, hc_pass

RANDOM = np.random.default_rng(0)
ARRAYS = {
    "in0": RANDOM.integers(0, 255, (1, 40, 40, 3), np.uint8),
    "out0": RANDOM.integers(-128, 127, (1, 7000), np.int8),
    "out1": RANDOM.random((1, 3, 5), np.float32),
}
DESCRIPTION = [
    hc_description("in[0]", ARRAYS["in0"], 1 / 255),
    hc_description("out[0]", ARRAYS["out0"], 0.1, -3),
    hc_description("out[1]", ARRAYS["out1"]),
    hc("view 800x480 window=0,-159,800,798"),
]
FIRST, SECOND = hc_pass(1, **ARRAYS), hc_pass(2, **ARRAYS)


def read(lines, unplugged=True):
    ending = [Link(0, "console", "down", "port")] * unplugged
    *events, summary = events_of([Console(0, b"".join(lines)), *ending])
    return [event for event in events if isinstance(event, Pass)], summary.damaged_passes


def numbers(lines, **options):
    passes, damaged = read(lines, **options)
    return [one.number for one in passes], damaged


def test_a_pass_arrives_whole_around_other_lines():
    interrupted = FIRST[1][:99] + RATE + FIRST[1][99:]
    others = [b"my own text\n", hc("future body"), b"unfinished "]
    (whole,), damaged = read([*DESCRIPTION, FIRST[0], interrupted, *others, *FIRST[2:]])
    for tensor, array in zip([whole.input, *whole.outputs], ARRAYS.values(), strict=True):
        np.testing.assert_array_equal(tensor.raw, array, strict=True)
    assert (whole.npu_ms, whole.view.window, damaged) == (21, (0, -159, 800, 798), 0)


@pytest.mark.parametrize("lost", range(len(FIRST)))
def test_a_lost_line_damages_one_pass(lost):
    assert numbers(DESCRIPTION + FIRST[:lost] + FIRST[lost + 1 :] + SECOND) == ([2], 1)


@given(st.data())
def test_one_changed_character_damages_one_pass(data):
    text = bytearray(b"".join(FIRST))
    edges = [i + d for i, byte in enumerate(text) if byte == 10 for d in range(-30, 25)]
    position = data.draw(st.sampled_from([i for i in edges if 0 <= i < len(text) and text[i] > 13]))
    text[position] = data.draw(st.integers(33, 126).filter(lambda c: c | 32 != text[position] | 32))
    assert numbers([*DESCRIPTION, text, *SECOND]) == ([2], 1)


def test_the_pass_under_way_at_the_start_is_not_counted():
    assert numbers([FIRST[2][50:], *FIRST[3:], *DESCRIPTION, *SECOND]) == ([2], 0)


def test_an_unplug_damages_a_pass_and_quitting_does_not():
    lines = [*DESCRIPTION, *FIRST[:3], FIRST[3][:50]]
    assert numbers(lines) == ([], 1)
    assert numbers(lines, unplugged=False) == ([], 0)


def test_an_output_whose_description_was_lost_spoils_the_pass():
    assert numbers(DESCRIPTION[:2] + FIRST + DESCRIPTION + SECOND) == ([2], 1)


def test_the_input_may_be_left_out():
    (whole,), _ = read(DESCRIPTION + hc_pass(1, out0=ARRAYS["out0"], out1=ARRAYS["out1"]))
    assert whole.input is None


def test_an_npu_error_marks_only_its_own_pass():
    passes, _ = read([*DESCRIPTION, b"[NPU] ATON error IRQ recovered\r\n", *FIRST, *SECOND])
    assert [one.npu_error for one in passes] == [True, False]


@pytest.mark.parametrize("described_again", [False, True])
def test_a_new_model_with_fewer_outputs_on_a_link_that_stays_up(described_again):
    fewer = [hc_pass(number, out0=ARRAYS["out0"]) for number in (1, 2)]
    again = DESCRIPTION[:2] if described_again else []
    passes, damaged = read(DESCRIPTION + FIRST + DESCRIPTION[:2] + fewer[0] + again + fewer[1])
    assert ([len(one.outputs) for one in passes], damaged) == ([2, 1, 1], 0)


def test_an_output_is_not_gone_just_because_its_lines_were_lost():
    without_out1 = [line for line in SECOND if b" out1 " not in line]
    cut_list = [*DESCRIPTION[:2], DESCRIPTION[2][:-9] + b"\r\n"]
    assert numbers(DESCRIPTION + FIRST + cut_list + without_out1) == ([1], 1)
    assert numbers(DESCRIPTION + FIRST + DESCRIPTION + without_out1) == ([1], 1)
    passes, _ = read(DESCRIPTION + FIRST + DESCRIPTION[:2] + SECOND)
    assert [len(one.outputs) for one in passes] == [2, 2]


def test_an_output_that_was_taken_for_gone_returns_with_its_data():
    only_out0 = hc_pass(2, out0=ARRAYS["out0"])
    passes, _ = read(DESCRIPTION + FIRST + DESCRIPTION[:2] + only_out0 + hc_pass(3, **ARRAYS))
    assert [len(whole.outputs) for whole in passes] == [2, 1, 2]
