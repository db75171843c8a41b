import re
import struct
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hostcam import limits
from hostcam.packets import Console, Link, Loss
from tests.support.samples import (
    BOOT,
    HEADER,
    RATE,
    REAL_VALUES,
    VALUES,
    as_json,
    events_of,
    of_type,
    parse,
)

PRINTOUT = BOOT + HEADER + VALUES + "grüße\r\n".encode() + b"1 2 3 4 \r\n"
PIECES = st.lists(
    st.sampled_from([BOOT, HEADER, VALUES, RATE, b"\r", b"\n", b"1 ", b"-", b"\x1b[0m", b"[CAM] "])
    | st.sampled_from([b"12:00:01.000 -> ", b"out[0] x shape=1x2 bytes=8 scale=", b"7 8"])
    | st.binary(max_size=6),
    max_size=25,
).map(b"".join)


def test_the_zero_point_is_subtracted_without_wrapping():
    (line,) = of_type(parse(HEADER + VALUES), "values")
    assert line["raw"] == [-128, 3, 14, 127]
    assert line["values"] == pytest.approx(REAL_VALUES)


@given(PIECES, st.lists(st.integers(0, 600)))
def test_cuts_make_no_difference(data, cuts):
    edges = [0, *sorted(cuts), len(data) + 600]
    assert parse(*(data[a:b] for a, b in pairwise(edges))) == parse(data)


FLOATS = b"out[0] f shape=1x4 bytes=16\n" + b"0 0 0 0\n-1 -1 -1 -1\n" * 2


@pytest.mark.parametrize("data", [PRINTOUT, VALUES * 4, FLOATS])
def test_single_bytes_give_the_same_as_the_whole(data):
    assert parse(*(bytes([byte]) for byte in data)) == parse(data)


@given(st.lists(st.text("-0128 ", min_size=1, max_size=14), max_size=3))
def test_values_are_exactly_the_lines_that_int8_could_print(lines):
    def printed(line):
        words = line.split()
        canonical = all(re.fullmatch(r"0|-?[1-9]\d*", word) for word in words)
        enough = len(words) > 1 or (words and line.endswith(" "))
        return enough and canonical and all(-128 <= int(word) <= 127 for word in words)

    events = parse(HEADER + "".join(f"{line}\n" for line in lines).encode())
    expected = [list(map(int, line.split())) for line in lines if printed(line)]
    assert of_type(events, "values", "raw") == expected


@pytest.mark.parametrize(
    "line",
    [b"-128-128 3 4 ", b"-12128 3 4 ", b"1 \xff2 3 4 ", b"200 1 2 3 ", b"5 - 3 1", b"1 05 2"],
)
def test_damage_is_text_and_never_values(line):
    events = parse(HEADER + VALUES + line + b"\r\n" + VALUES)
    assert of_type(events, "values", "raw") == [[-128, 3, 14, 127]] * 2
    assert of_type(events, "log", "text") == [line.decode(errors="replace").rstrip()]


def test_fused_lines_are_counted():
    assert parse(HEADER + b"1 -128-128 3\n-12128 1 2\nhello 1 2\n")[-1]["damaged_lines"] == 2


def test_an_unfinished_line_is_no_sample():
    events = parse(HEADER + b"1 2 3 -12")
    assert (of_type(events, "values"), of_type(events, "log", "text")) == ([], ["1 2 3 -12"])


@pytest.mark.parametrize(
    "start", [b"6 28 31 32 \r\n", b"6 28 " + BOOT + b"31 32 \r\n", b"a banner\n\n31 32\n"]
)
def test_a_line_that_may_have_lost_its_start_is_no_sample(start):
    events = parse(start + VALUES)
    assert of_type(events, "values", "raw") == [[-128, 3, 14, 127]]
    assert of_type(events, "values", "values") == [None]
    assert of_type(events, "finding", "code") == ["header_missed"]


@pytest.mark.parametrize("position", range(len(HEADER + VALUES) - 1))
def test_a_firmware_line_is_lifted_out_wherever_it_lands(position):
    data = HEADER + VALUES
    position -= data[position : position + 1] == b"\n"  # println writes CR and LF together
    events = parse(data[:position] + RATE + data[position:])
    assert of_type(events, "log", "text") == [RATE.decode().strip()]
    assert [e for e in events[:-1] if e["type"] != "log"] == parse(data)[:-1]


def test_junk_from_a_reset_does_not_hide_the_header():
    assert of_type(parse(b"\xff\xfe\x80\x00" + HEADER), "tensor", "scale") == [0.004123]


def test_four_bytes_are_put_back_into_one_float():
    header = b"out[0] f shape=1x1x10x1 bytes=40 scale=ovf zp=-21555\n"
    numbers = [struct.unpack("4b", struct.pack("<f", value)) for value in (-1.5, float("nan"))]
    events = parse(header + b"".join(b"%d %d %d %d \n" % four for four in numbers))
    assert of_type(events, "values", "values") == [[-1.5], [None]]
    assert of_type(events, "finding", "code") == ["not_finite"]


def test_uint8_printed_as_int8_is_put_right():
    events = parse(b"out[0] u shape=1x8 bytes=8 scale=0.5 zp=200\n-56 -1 0 1 \n200 255 0 1\n")
    assert of_type(events, "values", "raw") == [[200, 255, 0, 1]] * 2
    assert of_type(events, "values", "values") == [[0, 27.5, -100, -99.5]] * 2


def test_a_new_connection_forgets_the_description():
    up, down = Link(0, "console", "up", "port"), Link(0, "console", "down", "port")
    packets = [up, Console(0, HEADER + b"1 2"), down, up, Console(0, b" 3 4 \n" + VALUES)]
    assert of_type(as_json(events_of(packets)), "values", "values") == [None]


def test_dropped_bytes_part_lines_and_may_have_held_a_new_model():
    packets = [Console(0, HEADER + b"1 2 "), Loss(0, "console"), Console(0, b"3 4 \n" + VALUES)]
    events = as_json(events_of(packets))
    assert [(line["raw"], line["values"]) for line in of_type(events, "values")] == [
        ([-128, 3, 14, 127], None)
    ]
    assert events[-1]["dropped"] == 1


def test_a_header_that_repeats_is_reported_once_and_a_new_model_replaces_all():
    second = HEADER.replace(b"[0]", b"[1]")
    other = HEADER.replace(b"0.004123", b"0.5")
    described = events_of([Console(0, (HEADER + second) * 2 + other)])[2]
    assert [spec.scale for spec in described.tensors] == [0.5]
    assert len(of_type(parse((HEADER + second) * 2), "tensor")) == 2


@pytest.mark.parametrize("piece", [4096, 1 << 30])
def test_an_overlong_line_is_skipped_and_counted(piece):
    data = HEADER + b"1 " * limits.LINE_BYTES + b"\n" + VALUES
    events = parse(*(data[start : start + piece] for start in range(0, len(data), piece)))
    assert [event["type"] for event in events] == ["tensor", "skipped", "values", "summary"]
    assert events[-1]["skipped"] == 1


@pytest.mark.parametrize(
    ("line", "level"),
    [
        ("[BOOT] reset: power-on", "info"),
        ("[BOOT] reset: brown-out (supply voltage dropped)", "warning"),
        ("[BOOT] reset: window watchdog | prev crash: BusFault pc=0x1", "error"),
        ("[VISION WARN] cfg.nn is 256x256 but the model takes 320x320", "warning"),
        ("[VISION] no camera frame in 1 s", "error"),
        ("[NPU] a model keeps 1500 KB of working memory", "info"),
        ("[NPU] ATON error IRQ recovered: total=1", "error"),
        ("[CLK] SYS=400000000", "info"),
        ("no error here", "info"),
    ],
)
def test_firmware_lines_are_graded(line, level):
    assert of_type(parse(line.encode() + b"\r\n"), "log", "level") == [level]


def test_a_crash_over_a_new_connection_is_explained_once():
    dump = b"\r\n=== [ERRDUMP] Neuro N6 BusFault  tick=1 ms ===\r\n[CLK] SYS=4\r\n"
    dump += b"=== [ERRDUMP] end ===\r\n"
    packets = [
        Console(0, b"out[0] f shape=1x1x10x1 bytes=40 scale="),
        Link(1, "console", "down", "port"),
        Link(2, "console", "up", "port"),
        Console(2, dump * 3),
    ]
    events = as_json(events_of(packets))
    (finding,) = of_type(events, "finding")
    assert finding["code"] == "board_crash"
    assert "float output" in finding["text"] and "if (out[i].scale)" in finding["text"]
    assert of_type(events, "log", "level")[1:] == ["error"] * 9


def test_a_line_that_lost_or_gained_a_number_is_damage_until_its_width_repeats():
    odd = [b"12 3 4 \n", b"-128 3 -128 3 14 127 \n"]
    events = parse(HEADER + VALUES * 3 + odd[0] + VALUES + odd[1] + b"1 2 \n" * 3)
    assert of_type(events, "values", "raw") == [[-128, 3, 14, 127]] * 4 + [[1, 2]] * 2
    assert events[-1]["damaged_lines"] == 3


@pytest.mark.parametrize("cut", [b"26 28 31 3\r\n", b"26 28 31 3\r\n26 28 31 -1\r\n"])
def test_a_line_without_the_steady_space_at_its_end_was_cut(cut):
    events = parse(HEADER + VALUES * 3 + cut + VALUES)
    assert of_type(events, "values", "raw") == [[-128, 3, 14, 127]] * 4
    assert events[-1]["damaged_lines"] == cut.count(b"\n")


def test_a_sketch_that_prints_no_such_space_is_believed():
    bare, other = b"1 2 3 4\r\n", HEADER.replace(b"0.004123", b"0.5")
    assert parse(HEADER + VALUES * 3 + other + bare * 5)[-1]["value_lines"] == 8
    assert parse(HEADER + VALUES * 3 + bare * 9)[-1]["value_lines"] == 9


@given(st.lists(st.sampled_from([VALUES, b"1 2 3 4\n", b"1 2 \n", b"1 2\n"]), max_size=20))
def test_habits_do_not_depend_on_how_many_lines_come_at_once(lines):
    assert parse(HEADER, *lines) == parse(HEADER + b"".join(lines))


@pytest.mark.parametrize("ending", [VALUES, b""])
def test_a_header_with_fewer_outputs_is_another_model(ending):
    two = HEADER + HEADER.replace(b"[0]", b"[1]")
    events = events_of([Console(0, two + VALUES + HEADER + ending)])
    assert [len(event.tensors) for event in events if hasattr(event, "tensors")] == [1, 2, 1]


def test_a_sketch_may_print_values_after_each_header():
    loop = HEADER + VALUES + HEADER.replace(b"[0]", b"[1]") + VALUES
    assert len(of_type(parse(loop * 3), "tensor")) == 2
