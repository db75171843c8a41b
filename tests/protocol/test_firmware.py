"""The Neuro N6 core's own lines, and the same tags on other boards."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.samples import BOOT, HEADER, VALUES, of_type, parse

OTHER_BOARDS_LINES = [
    "97 [NET] connected",
    "[VISION] ready",
    "[CAM] init ok",
    "I (312) main: [BOOT] done",
    "[BOOT] reset: POWERON_RESET",
    "[ASSERT] checks are enabled",
    "t=5 [RATE] 30 fps",
]
EDGE_IMPULSE = "Predictions (DSP: 1 ms., Classification: 2 ms., Anomaly: 0 ms.):\n  idle: 0.90\n"


@pytest.mark.parametrize("line", OTHER_BOARDS_LINES)
def test_another_boards_tags_are_plain_text(line):
    events = parse(f"{line}\nx:1,y:2\n{line}\n{EDGE_IMPULSE}{line}\n".encode())
    assert [(log["text"], log["level"]) for log in of_type(events, "log")] == [(line, "info")] * 3
    assert of_type(events, "series", "series") == [{"x": 1, "y": 2}]
    assert [top[0]["label"] for top in of_type(events, "result", "top")] == ["idle"]
    assert of_type(events, "finding") == []


@pytest.mark.parametrize("evidence", [BOOT, HEADER])
def test_once_the_firmware_is_known_any_of_its_tags_is_lifted_out(evidence):
    events = parse(evidence + b"text\n26 28 [QOS] on\r\n31 32 \r\n")
    assert of_type(events, "values", "raw") == [[26, 28, 31, 32]]


@given(
    st.lists(
        st.sampled_from([BOOT, VALUES, b"97 [NET] up\n", b"[VISION] ok\n", b"1 "]), max_size=8
    ),
    st.lists(st.integers(0, 150)),
)
def test_the_firmware_is_recognised_at_the_same_line_however_the_bytes_are_cut(pieces, cuts):
    data = b"".join(pieces)
    edges = [0, *sorted(cuts), 999]
    assert parse(*(data[a:b] for a, b in pairwise(edges))) == parse(data)


@pytest.mark.parametrize(
    ("line", "level", "is_fatal"),
    [
        ("[VISION] camera 'OV5640' did not start (rc=-2, expected chip 0x5640).", "error", True),
        ("[VISION] no camera sensor declared - add one", "error", True),
        ("[VISION] no camera frame in 1 s", "error", True),
        ("[VISION] not enough memory for the camera buffers", "error", True),
        ("[VISION] cfg.nn is 256x256, more than the model's 110592-byte input", "error", True),
        ("[NN] the camera resolution is too high for this NN input", "error", True),
        ("[NNSNAP] destination buffer too small", "error", True),
        ("[VD66GY] the sensor did not start (VD6G_Init -1)", "error", True),
        ("[hostcam] The model's input is no uint8 picture of 1 or 3 channels", "error", True),
        ("[NNSNAP] the sensor is not streaming yet", "warning", False),
        ("[VISION] begin() called again and ignored.", "warning", False),
        ("[VISION WARN] crop clamped [origin-slid ]", "warning", False),
        ("[EthernetN6] bring-up FAILED (cable/PHY?)", "warning", False),
        ("[hostcam] The debug console is on", "warning", False),
        ("[EthernetN6] link up", "info", False),
        ("[VD66GY] strobe: GPIO0 steady HIGH", "info", False),
    ],
)
def test_notices_are_recognised_alone_and_inside_a_line(line, level, is_fatal):
    for before, after in (("", ""), ("text\n26 28 ", "31 32 \r\n")):
        events = parse(f"{before}{line}\r\n{after}".encode())
        assert (line, level) in [(log["text"], log["level"]) for log in of_type(events, "log")]
        assert ("firmware_error" in of_type(events, "finding", "code")) == is_fatal
        assert of_type(events, "values", "raw") == ([[26, 28, 31, 32]] if after else [])
