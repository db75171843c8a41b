"""A damaged recording loses only what lay in the damage, says so, and gives no wrong value."""

import random
import struct
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hostcam.events import Values
from hostcam.packets import Checkpoint, Console, Link, Video
from hostcam.recording.reader import Recording
from tests.support import recordings
from tests.support.command import events, report, run
from tests.support.samples import HEADER, events_of, jpeg, of_type

SECTOR = 512
SCALES = (0.02, 14.5)


def session(seed, lines_in_a_packet):
    """Every line's first value is its scale's place in SCALES, and the next two number it."""
    choose, model = random.Random(seed), 0
    packets = [Link(0.0, "console", "up", "port")]
    for step in range(60):
        t, data = round(0.1 + step * 0.2, 6), b""
        if step == 0 or choose.random() < 0.08:
            model = 1 - model if step else 0
            data = HEADER.replace(b"0.004123", b"%g" % SCALES[model]).replace(b"-128", b"0")
            if step and choose.random() < 0.5:
                packets.append(Link(round(t - 0.02, 6), "console", "down", "port"))
                packets.append(Link(round(t - 0.01, 6), "console", "up", "port"))
        for line in range(lines_in_a_packet):
            data += b"%d %d %d %d \r\n" % (model + 1, step, line, choose.randrange(-128, 128))
        packets.append(Console(t, data))
        if step % 20 == 7:
            packets.append(Video(round(t + 0.05, 6), jpeg(step, 32, 16)))
    return packets


def chunk_spans(data):
    """Where each chunk lies, and where the last record before the index ends."""
    spans, offset = [], 8
    while data[offset] != 0x0F:
        end = offset + 9 + struct.unpack_from("<Q", data, offset + 1)[0]
        if data[offset] == 6:
            spans.append((offset, end))
        offset = end
    return spans, offset


def content(packets):
    kept = (packet for packet in packets if isinstance(packet, Console | Video))
    return [packet.data if isinstance(packet, Console) else packet.jpeg for packet in kept]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder, files = tmp_path_factory.mktemp("sessions"), []
    for seed, lines in enumerate((1, 20, 127)):
        packets = session(seed, lines)
        files.append((packets, recordings.write(folder / f"{seed}.mcap", packets).read_bytes()))
    return files


def check_damage(packets, data, closed, start, junk):
    spans, data_end = chunk_spans(data)
    data = data if closed else data[:data_end]
    start %= len(data)
    damaged = (data[:start] + junk + data[start + len(junk) :])[: len(data)]
    Path("x.mcap").write_bytes(damaged)
    recording = Recording(Path("x.mcap"))
    found = list(recording.packets())

    spared = [one for one, (a, b) in zip(packets, spans, strict=True) if damaged[a:b] == data[a:b]]
    assert [one for one in content(found) if one in content(spared)] == content(spared)
    assert set(content(found)) <= set(content(packets))
    if content(found) != content(packets):
        assert any("damaged part" in flaw for flaw in recording.flaws)

    runs = [event for event in events_of(found) if isinstance(event, Values)]
    lines = b"".join(one.data for one in found if isinstance(one, Console)).count(b" \r\n")
    assert sum(len(one.raw) for one in runs) == lines
    scaled = [one for one in runs if one.values is not None]
    for one in scaled:
        first = one.raw[:, 0]
        assert np.allclose(one.values[:, 0], first * np.take(SCALES, first - 1))
    return sum(len(one.raw) for one in scaled), lines


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("number", range(3))
def test_every_sector_zeroed(written, number, closed):
    packets, data = written[number]
    size = len(data) if closed else chunk_spans(data)[1]
    starts = range(0, size, SECTOR)
    counts = [check_damage(packets, data, closed, start, bytes(SECTOR)) for start in starts]
    scaled, lines = np.sum(counts, axis=0)
    assert scaled > 0.97 * lines  # so declining is no way round the test


@given(
    number=st.integers(0, 1),
    closed=st.booleans(),
    sector=st.integers(0, 100),
    shift=st.just(0) | st.integers(0, SECTOR - 1),
    fill=st.sampled_from([b"\0", b"\xff", None]),
    sectors=st.sampled_from([1, 1, 8]),
)
def test_any_sector_damaged_in_any_way(written, number, closed, sector, shift, fill, sectors):
    junk = fill * SECTOR * sectors if fill else random.Random(sector).randbytes(SECTOR * sectors)
    check_damage(*written[number], closed, sector * SECTOR + shift, junk)


@pytest.mark.parametrize("closed", [False, True])
def test_any_byte_of_a_chunks_head_changed(written, closed):
    packets, data = written[0]
    head = chunk_spans(data)[0][30][0]
    for start in range(head, head + 60):
        check_damage(packets, data, closed, start, bytes([data[start] ^ 1]))
        check_damage(packets, data, closed, start, bytes(SECTOR))


def without_chunk(packets, lost, closed=True):
    data = bytearray(recordings.write(Path("x.mcap"), packets).read_bytes())
    spans, data_end = chunk_spans(data)
    data[spans[packets.index(lost)][1] - 20] ^= 0xFF
    Path("x.mcap").write_bytes(data if closed else data[:data_end])


REFLASH = Console(3.0, HEADER.replace(b"0.004123", b"14.5"))
ONE_STEP = b"-127 0 0 0 \r\n"


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("seconds_after", [1, 9])
def test_values_after_a_lost_reflash_have_the_new_scale_also_once_repaired(closed, seconds_after):
    packets = [Console(0.0, HEADER.replace(b"0.004123", b"0.02")), Console(1.0, ONE_STEP), REFLASH]
    packets += [Console(3.5 + second, ONE_STEP) for second in range(seconds_after)]
    without_chunk(packets, REFLASH, closed)
    found = events("monitor", "x.mcap")
    assert [row[0] for row in of_type(found, "values", "values")] == [0.02] + [14.5] * seconds_after
    assert "from 1.0 to 3.5 s" in run("repair", "x.mcap", "fixed.mcap").stderr
    assert events("monitor", "fixed.mcap") == found
    assert report("describe", "x.mcap")["tensors"][0]["scale"] == 14.5
    seek = events("replay", "x.mcap", "--from", 3.4, "--speed", 99)
    assert {row[0] for row in of_type(seek, "values", "values")} == {14.5}


def test_without_checkpoints_the_values_after_damage_stay_raw():
    packets = [Console(0.0, HEADER), REFLASH, Console(4.0, ONE_STEP)]
    data = bytearray(recordings.write(Path("x.mcap"), packets, noted=False).read_bytes())
    data[chunk_spans(data)[0][1][1] - 20] ^= 0xFF
    Path("x.mcap").write_bytes(data)
    assert of_type(events("monitor", "x.mcap"), "values", "values") == [None]


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("sector", [0, 9])
def test_every_command_names_the_damage(written, sector, closed):
    data = written[1][1]
    data = bytearray(data if closed else data[: chunk_spans(data)[1]])
    data[sector * SECTOR : (sector + 1) * SECTOR] = bytes(SECTOR)
    Path("x.mcap").write_bytes(data)
    for command, *rest in (
        ["info"],
        ["describe"],
        ["monitor", "--quiet"],
        ["replay", "--speed", 999],
        ["export", "o.txt"],
        ["repair", "o.mcap"],
    ):
        assert "has lost a damaged part" in run(command, "x.mcap", *rest).stderr
    assert "damaged" in run("info", "x.mcap").stdout.splitlines()[0]
    assert report("info", "o.mcap")["dropped"] == 1
    assert events("monitor", "o.mcap") == events("monitor", "x.mcap")


def test_repair_keeps_the_first_line_of_a_recording_that_was_begun_late():
    described = Checkpoint(
        5.0,
        '[{"io": "out", "index": 0, "name": "t", "shape": [1, 8], '
        '"memory_shape": [1, 8], "dtype": "int8", "bytes": 8, "scale": 2.0, "zero_point": 0}]',
    )
    opening = [described, Console(5.0, b"", starts_line=True)]
    recordings.write("late.mcap", [*opening, Console(5.5, b"1 2 3 4 \r\n")])
    run("repair", "late.mcap", "copy.mcap")
    for name in ("late.mcap", "copy.mcap"):
        assert of_type(events("monitor", name), "values", "values") == [[2, 4, 6, 8]]


def test_a_text_export_does_not_carry_a_scale_across_a_lost_reflash():
    packets = [Console(0.0, HEADER), Console(1.0, ONE_STEP), REFLASH, Console(4.0, ONE_STEP * 3)]
    without_chunk(packets, REFLASH, closed=True)
    run("export", "x.mcap", "x.txt")
    first, *later = of_type(events("monitor", "x.txt"), "values", "values")
    assert (first[0], later) == (0.004123, [None] * 3)


def test_a_repaired_copy_shows_its_gap_and_is_as_safe_as_a_recording():
    packets = [Console(0.0, HEADER), REFLASH, *(Console(t + 4.0, ONE_STEP) for t in range(5))]
    without_chunk(packets, REFLASH, closed=True)
    run("repair", "x.mcap", "fixed.mcap")
    gap = {"source": "recording", "start": 0.0, "end": 4.0, "cause": "damage"}
    assert report("info", "fixed.mcap")["gaps"] == [gap]
    assert len(chunk_spans(Path("fixed.mcap").read_bytes())[0]) == 6
