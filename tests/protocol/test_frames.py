import random
import struct
import tracemalloc
from itertools import pairwise

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from hostcam.errors import HostcamError
from hostcam.packets import Loss, Video
from hostcam.protocol.neuro_n6.frames import FrameParser
from hostcam.protocol.neuro_n6.misplaced_stream import StreamGuard
from hostcam.protocol.neuro_n6.records import Scrubber
from tests.support.samples import jpeg
from tests.support.stream import ACCESS_POINT, PASSPHRASE, boxes, frame, log, record

BOX = boxes((0.5, 0.5, 0.2, 0.2, 1, 0))


def with_comment(picture, comment):
    return picture[:2] + b"\xff\xfe" + (len(comment) + 2).to_bytes(2) + comment + picture[2:]


def read(*pieces):
    parser = FrameParser(Scrubber())
    packets = [packet for piece in pieces for packet in parser.feed(0, piece)]
    packets += parser.close(0, cut_off=True)
    good = [(packet.records, packet.jpeg) for packet in packets if isinstance(packet, Video)]
    return good, sum(packet.count for packet in packets if isinstance(packet, Loss))


def sample(number):
    """The records as sent, as they should arrive, and the picture."""
    tag = record(0x80, bytes([number]) + b"DN"[: number % 3])
    if number % 3 == 0:
        return ACCESS_POINT + tag, record(0x24, b"") + tag, b""
    decoy = frame(b"", bytes(500))[:20] if number % 2 else b"DNV0"
    return BOX + tag, BOX + tag, with_comment(jpeg(number, 32, 16), decoy)


SAMPLES = [sample(number) for number in range(10)]
FRAMES = [frame(sent, picture) for sent, _, picture in SAMPLES]
ARRIVED = [(kept, picture) for _, kept, picture in SAMPLES]


@given(st.lists(st.integers(0, 9000)))
def test_cuts_and_magics_inside_pictures_make_no_difference(cuts):
    data = b"".join(FRAMES)
    assert read(*(data[a:b] for a, b in pairwise([0, *sorted(cuts), 10**6]))) == (ARRIVED, 0)


@given(st.dictionaries(st.integers(0, 9), st.integers(1, 900), max_size=4), st.integers(1, 999))
def test_every_untouched_frame_outlives_truncated_ones(shortened, piece):
    data = b"".join(one[: -shortened[i]] if i in shortened else one for i, one in enumerate(FRAMES))
    good, _ = read(*(data[start : start + piece] for start in range(0, len(data), piece)))
    untouched = [one for i, one in enumerate(ARRIVED) if i not in shortened]
    assert [one for one in good if one in untouched] == untouched
    assert not any(PASSPHRASE in records + picture for records, picture in good)


@given(st.integers(1, 9), st.integers(0, 900), st.binary(min_size=1, max_size=6))
def test_every_untouched_frame_outlives_a_corrupt_one(victim, position, junk):
    frames, position = FRAMES.copy(), position % len(FRAMES[victim])
    frames[victim] = frames[victim][:position] + junk + frames[victim][position + len(junk) :]
    good, _ = read(b"".join(frames))
    assert all(one in good for i, one in enumerate(ARRIVED) if i != victim)


def test_joining_in_mid_frame_is_no_bad_frame():
    assert read(FRAMES[1][30:] + FRAMES[2]) == ([ARRIVED[2]], 0)


def test_a_frame_cut_by_exactly_the_next_ones_length_does_not_swallow_them():
    big = frame(b"", jpeg(0, 800, 480))
    assert read(big[: -len(FRAMES[0] + FRAMES[1])] + FRAMES[0] + FRAMES[1]) == (ARRIVED[:2], 1)


@pytest.mark.parametrize("lengths", [(2**21 + 1, 0), (0, 2**22 + 1), (0, 0)])
def test_a_false_length_is_refused_at_once(lengths):
    false = struct.pack("<4s4I", b"DNV0", 0, *lengths, 1)
    assert FrameParser(Scrubber()).feed(0, false + FRAMES[2]) == [
        Loss(0, "bad_frames"),
        Video(0, *ARRIVED[2][::-1]),
    ]


@pytest.mark.parametrize("broken", [b"\xff\xd8\xff\xd9", jpeg()[1:], jpeg()[:-1]])
def test_records_outlive_their_broken_picture(broken):
    assert read(frame(log(0, b"kept"), broken) + FRAMES[2]) == (
        [(log(0, b"kept"), b""), ARRIVED[2]],
        1,
    )


def test_the_passphrase_is_removed_from_other_records_and_unreadable_rests():
    good, _ = read(frame(log(0, PASSPHRASE) + ACCESS_POINT) + frame(BOX + ACCESS_POINT[:-1]))
    assert good == [(log(0, b"*" * len(PASSPHRASE)) + record(0x24, b""), b""), (BOX, b"")]


def test_memory_is_bounded_on_a_stream_of_false_starts():
    parser, piece = FrameParser(Scrubber()), frame(b"", b"\xff\xd8" + bytes(4_000_000))[:100_000]
    tracemalloc.start()
    for _ in range(400):
        parser.feed(0, piece)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12_000_000


@given(st.binary(min_size=1, max_size=40) | st.integers(1, 600).map(bytes), st.integers(1, 999))
def test_padding_after_a_picture_is_trimmed(padding, piece):
    assume(not padding.endswith(b"\xff\xd9") and b"DNV0" not in padding)
    data = frame(BOX, jpeg() + padding) * 2 + FRAMES[2]
    pieces = (data[start : start + piece] for start in range(0, len(data), piece))
    assert read(*pieces) == ([(BOX, jpeg()), (BOX, jpeg()), ARRIVED[2]], 0)


@given(st.integers(1, 900))
def test_the_frames_behind_a_cut_are_not_taken_for_padding(shortened):
    padded = frame(b"", jpeg() + bytes(300))
    assert read(padded[:-shortened] + b"".join(FRAMES)) == (ARRIVED, 1)


def test_a_picture_that_the_board_filled_up_with_zeros_is_bad():
    assert read(FRAMES[1] + frame(b"", jpeg()[:-99] + bytes(99))) == ([ARRIVED[1]], 1)


@given(st.integers(0, 20), st.integers(1, 30))
def test_as_a_console_the_stream_is_refused_before_its_passphrase(joined_at, piece):
    data, guard, kept = frame(ACCESS_POINT)[joined_at:], StreamGuard("port"), b""
    with pytest.raises(HostcamError, match="video stream"):
        for start in range(0, len(data), piece):
            guard.check(data[start : start + piece])
            kept += data[start : start + piece]
    assert PASSPHRASE[:1] not in kept


def test_text_and_junk_on_a_console_are_no_stream():
    guard = StreamGuard("port")
    guard.check(b"\0\xff magic DNV0 starts a frame, $5 each\r\n\0")
    guard.check(random.Random(0).randbytes(5_000_000))
    with pytest.raises(HostcamError):
        guard.check(FRAMES[1])
