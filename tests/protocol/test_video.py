import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hostcam.events import Frame
from hostcam.packets import Video
from hostcam.render.canvas import compose
from hostcam.render.scene import Scene
from tests.support.samples import as_json, events_of, jpeg, of_type
from tests.support.stream import boxes, log, record

PICTURE = jpeg()


def read(*blocks):
    return as_json(events_of([Video(0, PICTURE, block) for block in blocks]))


def test_labels_and_masks_find_their_box_across_records():
    block = record(0x0A, b"\x01old\0") + boxes((0.5, 0.5, 0.5, 0.25, 0.8, 3))
    block += boxes((0, 1, 0.2, 0.2, 1, 4)) + record(0x0A, "\x01Käse\0junk".encode())
    block += record(0x0B, struct.pack("<3BH", 0, 3, 3, 2) + b"\x0b\x01") + record(0x01, b"\x15\0")
    (shown,) = of_type(read(block), "frame")
    first, second = shown["detections"]
    assert first["box"] == pytest.approx([0.25, 0.375, 0.75, 0.625], abs=1e-4)
    assert second["box"] == pytest.approx([0, 0.9, 0.1, 1], abs=1e-4)
    assert (first["label"], first["score"], first["mask_pixels"]) == ("3", 0.8, 4)
    assert (second["label"], shown["inference_ms"]) == ("Käse", 21)


def test_keypoints_a_skeleton_and_classes_are_read_and_drawn():
    points = b"\x02" + struct.pack("<2B2HB2B2HB", 9, 0, 0, 32768, 255, 4, 0, 65535, 32768, 51)
    classes = struct.pack("<2B2H2HB", 1, 0, 10, 200, 7, 875, 3) + b"cat"
    block = record(0x04, b"\x01\x09\x04\x00") + record(0x03, points) + record(0x54, classes)
    event = events_of([Video(0, PICTURE, block)])[0]
    (shown,) = as_json([event])
    assert shown["keypoints"] == [[0, 0.500008, 1], [1, 0.500008, 0.2]]
    assert shown["top"] == [{"class_id": 7, "label": "cat", "score": 0.875}]
    assert (compose(Scene(event), 0).finished()[48] == 255).all()


@pytest.mark.parametrize(
    ("blocks", "lines", "notices"),
    [
        ([log(5, b"a"), log(5, b"a", b"a"), log(6, b"a", b"b\r\nc\n")], "aabc", 0),
        ([log(0, b"a"), log(4)], "a", 1),
        ([log(7, b"a"), log(0, b"b")], "ab", 0),
        ([log(0, b"a"), log(0, b"a", boot=b"1"), log(0, b"b", boot=b"2")], "ab", 0),
        (
            [record(0x17, b"a")] * 2
            + [log(0, b"a", b"b") + record(0x17, b"b"), record(0x17, b"c")],
            "ab",
            0,
        ),
        ([record(0x12, b"w\0")] * 3, "w", 0),
    ],
)
def test_each_log_line_shows_once(blocks, lines, notices):
    events = read(*blocks)
    assert "".join(of_type(events, "log", "text")) == lines
    assert len(of_type(events, "notice")) == notices


def test_other_records_are_counted_by_name_and_a_frame_needs_a_picture():
    events = as_json(events_of([Video(0, b"", record(0x1B, b"x") * 2 + record(0x99, b""))]))
    assert [(e["frames"], e["records"]) for e in events] == [(0, {"imu": 2, "0x99": 1})]


KINDS = st.sampled_from([1, 2, 3, 4, 0x0A, 0x0B, 0x12, 0x17, 0x54, 0x64, 0x65, 0x71])
VALUES = st.lists(st.integers(0, 3) | st.integers(0, 255), max_size=40).map(bytes)


@given(st.lists(st.builds(record, KINDS, VALUES), max_size=8))
def test_any_records_give_a_frame_that_can_be_drawn(block):
    events = events_of([Video(0, PICTURE, b"".join(block))])
    (event,) = (one for one in events if isinstance(one, Frame))
    assert as_json(events)[-1]["frames"] == 1
    assert compose(Scene(event), 0).finished().shape == (96, 160, 3)


def test_a_time_alone_means_that_nothing_was_detected():
    timed, bare = of_type(read(record(0x01, b"\x15\0"), b""), "frame")
    assert (timed["detections"], timed["inference_ms"]) == ([], 21)
    assert "detections" not in bare


def test_classes_need_no_picture():
    classes = record(0x54, struct.pack("<2B2H2HB", 1, 0, 10, 200, 7, 875, 3) + b"cat")
    result, summary = as_json(events_of([Video(0, b"", classes + record(0x01, b"\x15\0"))]))
    assert result["top"] == [{"class_id": 7, "label": "cat", "score": 0.875}]
    assert (result["family"], result["timing_ms"]) == ("board", {"inference": 21})
    assert summary["frames"] == 0
