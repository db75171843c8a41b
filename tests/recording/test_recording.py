import struct
from pathlib import Path

import numpy as np
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import make_reader
from mcap.writer import Writer

from hostcam.errors import HostcamError
from hostcam.packets import Console, Video
from hostcam.recording.reader import Recording
from tests.support import recordings
from tests.support.command import events, report, run
from tests.support.recordings import TWO_BOOTS
from tests.support.samples import REAL_VALUES, of_type


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return recordings.write(tmp_path_factory.mktemp("whole") / "run.mcap", TWO_BOOTS)


def test_packets_come_back_as_they_were(whole):
    recording = Recording(whole)
    assert (list(recording.packets()), recording.flaws) == (TWO_BOOTS, [])


def test_a_file_cut_at_any_byte_gives_all_that_it_holds(tmp_path):
    packets = TWO_BOOTS[:4]
    data, cut, counts = recordings.write("run.mcap", packets), tmp_path / "cut.mcap", []
    data = Path(data).read_bytes()
    for size in range(len(data)):
        cut.write_bytes(data[:size])
        try:
            recording = Recording(cut)
        except HostcamError:
            assert size < 150  # it ends inside the opening records
            continue
        found = list(recording.packets())
        assert recording.cut_off and found == packets[: len(found)]
        counts.append(len(found))
    assert counts == sorted(counts) and set(counts) == {0, 1, 2, 3, 4}


@given(position=st.floats(0, 1), junk=st.binary(min_size=1, max_size=9))
def test_damage_anywhere_is_refused_or_passed_over(whole, position, junk):
    data, damaged = bytearray(whole.read_bytes()), whole.with_name("damaged.mcap")
    start = int(position * (len(data) - 9))
    data[start : start + len(junk)] = junk
    damaged.write_bytes(data)
    try:
        found = list(Recording(damaged).packets())
    except HostcamError as error:
        assert "damaged.mcap" in str(error)
    else:
        sent = {packet.data for packet in TWO_BOOTS if isinstance(packet, Console)}
        assert {packet.data for packet in found if isinstance(packet, Console)} <= sent


def test_a_chunk_that_unpacks_to_gigabytes_is_passed_over(whole, tmp_path):
    bomb = zstandard.compress(bytes(200_000_000))
    body = struct.pack("<3QII4sQ", *[recordings.START_NS] * 2, 10, 0, 4, b"zstd", len(bomb)) + bomb
    data = whole.read_bytes()
    first_chunk = data.index(b"zstd") - 41
    (tmp_path / "bomb.mcap").write_bytes(
        data[:first_chunk] + struct.pack("<BQ", 6, len(body)) + body
    )
    assert "limit" in run("info", "bomb.mcap").stderr


@pytest.mark.parametrize(
    "command", [["info"], ["describe"], ["replay"], ["export", "o.txt"], ["repair", "o.mcap"]]
)
def test_foreign_and_newer_files_are_refused(command, tmp_path):
    for name, metadata in (("foreign", {}), ("newer", {"format": "2"})):
        writer = Writer(f"{name}.mcap")
        writer.start()
        writer.add_metadata("hostcam" if metadata else "other", metadata)
        writer.finish()
    (tmp_path / "text.mcap").write_text("hello")
    for name, message in (
        ("foreign", "another program"),
        ("newer", "newer"),
        ("text", "not a hostcam"),
    ):
        assert message in run(command[0], f"{name}.mcap", *command[1:], status=1).stderr


def test_every_command_reads_a_cut_off_file_and_repair_makes_it_whole(whole, tmp_path):
    (tmp_path / "cut.mcap").write_bytes(whole.read_bytes()[:-4000])
    for command in (
        ["info"],
        ["describe"],
        ["monitor"],
        ["replay", "--speed", 99],
        ["export", "o.csv"],
    ):
        assert "cut off" in run(command[0], "cut.mcap", *command[1:]).stderr
    run("repair", "cut.mcap", "fixed.mcap")
    assert events("monitor", "fixed.mcap") == events("monitor", "cut.mcap")
    assert run("info", "fixed.mcap").stderr == ""
    with open("fixed.mcap", "rb") as file:
        assert make_reader(file).get_summary().chunk_indexes


def test_info(whole):
    info = report("info", whole)
    assert (info["duration"], info["frames"], info["value_lines"]) == (19.5, 5, 19)
    assert [tensor["scale"] for tensor in info["tensors"]] == [0.004123, 0.5]
    assert [(gap["source"], gap["start"], gap["end"]) for gap in info["gaps"]] == [
        ("video", 0.25, 2.25),
        ("console", 3, 4),
        ("video", 2.3, 19.5),
    ]
    assert "usb:1-1" in run("info", whole).stdout


def test_format_1_still_opens():
    found = events("monitor", Path(__file__).parents[1] / "fixtures/format-1.mcap")
    values = of_type(found, "values", "values")
    assert (values[0], values[-1]) == (pytest.approx(REAL_VALUES), [0, 65.5, 71, 127.5])
    assert of_type(found, "frame", "t") == [0.1, 0.133, 0.25, 2.25, 2.3]
    assert of_type(found, "frame", "detections")[0][0]["box"][0] == pytest.approx(0.25, abs=1e-4)
    assert of_type(found, "link", "state") == ["up", "up", "down", "up"]
    assert of_type(found, "notice", "text") == ["A notice."]
    assert (found[-1]["value_lines"], found[-1]["bad_frames"]) == (19, 2)
    seek = events("replay", Path(__file__).parents[1] / "fixtures/format-1.mcap", "--from", 19.4)
    assert of_type(seek, "tensor", "scale") == [0.5]


def test_a_damaged_index_or_checkpoint_loses_nothing(whole, tmp_path):
    data = whole.read_bytes()
    in_index = range(len(data) - 2500, len(data) - 40, 37)
    for position in (*in_index, data.index(b"time_ns") + 14, data.index(b"0.004123,") + 3):
        (tmp_path / "x.mcap").write_bytes(
            data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :]
        )
        recording = Recording(tmp_path / "x.mcap")
        assert list(recording.packets()) == TWO_BOOTS
        assert set(recording.checkpoints) <= set(Recording(whole).checkpoints)


def test_a_silence_at_the_end_counts(board):
    board.send(b"hello\n")
    run("monitor", board.path, "--log", "run.mcap", "--duration", 1.5)
    assert report("info", "run.mcap")["duration"] > 1


def test_text_is_compressed_and_pictures_are_hardly_tried():
    # A stand-in for a JPEG, which only a real attempt would find to be compressible.
    data = np.random.default_rng(0).integers(97, 113, 100_000, np.uint8).tobytes()
    assert recordings.write(Path("a.mcap"), [Console(0, data)]).stat().st_size < 0.7 * len(data)
    assert recordings.write(Path("b.mcap"), [Video(0, data)]).stat().st_size > len(data)
