import csv
import os
import resource
from pathlib import Path

import cv2
import numpy as np
import pytest

from hostcam.packets import Console, Video
from tests.support import recordings
from tests.support.command import events, run, strict_json
from tests.support.recordings import FRAME_TIMES, PICTURES, TWO_BOOTS
from tests.support.samples import HEADER, REAL_VALUES, VALUES, hc_description, hc_pass, of_type


@pytest.fixture(autouse=True)
def recording(in_scratch_folder):
    recordings.write("run.mcap", TWO_BOOTS)


def rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_txt_is_the_console_byte_for_byte():
    run("export", "run.mcap", "all.txt")
    assert Path("all.txt").read_bytes() == b"".join(
        p.data for p in TWO_BOOTS if isinstance(p, Console)
    )
    run("export", "run.mcap", "part.txt", "--from", 1, "--to", 2.5)
    assert Path("part.txt").read_bytes() == VALUES * 2


def test_a_range_of_events_starts_with_the_description():
    run("export", "run.mcap", "part.jsonl", "--from", 10, "--to", 12)
    found = list(map(strict_json, Path("part.jsonl").read_text().splitlines()))
    assert [(e["type"], e["t"]) for e in found[:-1]] == [
        ("tensor", 10),
        ("finding", 10),  # the coarse scale was found earlier, and still holds
        ("values", 10.5),
        ("values", 11.5),
    ]
    assert of_type(found, "values", "values") == [[0, 65.5, 71, 127.5]] * 2
    assert found[-1]["value_lines"] == 2


def test_a_range_keeps_its_first_line_however_long_the_silence_before():
    recordings.write("slow.mcap", [Console(0, HEADER), Console(5, b"text\n"), Console(9, VALUES)])
    run("export", "slow.mcap", "part.csv", "--from", 8)
    assert [row["value1"] for row in rows("part.csv")] == ["0.540113"]


def test_csv_has_times_raw_and_real_values():
    run("export", "run.mcap", "values.csv", "--to", 1)
    (row,) = rows("values.csv")
    assert (row["t"], row["tensor"], row["raw3"]) == ("0.500000", "out", "127")
    assert [float(row[f"value{i}"]) for i in range(4)] == pytest.approx(REAL_VALUES)


def test_csv_pads_short_rows_and_runs_no_formula():
    log = b"x\n1 2 3 4 5\n" + HEADER.replace(b" out ", b' =HYPERLINK("a",1);=2 ') + VALUES
    run("export", "-", "values.csv", input=log)
    raw_only, named = rows("values.csv")
    assert (raw_only["raw4"], raw_only["value0"], named["raw4"], named["value4"]) == (
        "5",
        "",
        "",
        "",
    )
    assert named["tensor"] == "'=HYPERLINK(\"a\",1);'=2"


def test_npz_stacks_passes_and_value_lines():
    outputs = np.arange(36, dtype=np.int8).reshape(3, 1, 3, 4)
    picture = np.ones((1, 2, 2, 3), np.uint8)
    lines = [hc_description("in[0]", picture, 0.5), hc_description("out[0]", outputs[0], 0.25, -3)]
    lines += hc_pass(7, out0=outputs[0]) + hc_pass(8, out0=outputs[1], in0=picture)
    lines += [*hc_pass(9, out0=outputs[2]), b"1 2 3 4\n5 6\n"]
    run("export", "-", "all.npz", input=b"".join(lines))
    with np.load("all.npz") as saved:
        np.testing.assert_array_equal(saved["out0"], outputs[:, 0], strict=True)
        np.testing.assert_array_equal(
            saved["values"], [[1, 1.25, 1.5, 1.75], [2, 2.25, np.nan, np.nan]]
        )
        assert (saved["scale0"], saved["zero_point0"], saved["pass"].tolist()) == (
            0.25,
            -3,
            [7, 8, 9],
        )
        assert (saved["in0"].shape, saved["in0_rows"].tolist()) == (picture.shape, [1])
    lines += [hc_description("out[0]", outputs[0], 2), *hc_pass(1, out0=outputs[0])]
    assert "model changes" in run("export", "-", "two.npz", input=b"".join(lines), status=1).stderr


def test_mkv_has_the_original_jpegs_at_their_times():
    run("export", "run.mcap", "run.mkv")
    video, times = cv2.VideoCapture("run.mkv"), []
    video.set(cv2.CAP_PROP_FORMAT, -1)
    for picture in PICTURES:
        assert video.read()[1].tobytes() == picture
        times.append(video.get(cv2.CAP_PROP_POS_MSEC) / 1000 + FRAME_TIMES[0])
    assert times == pytest.approx(FRAME_TIMES, abs=0.001)


def test_a_folder_has_the_original_or_the_drawn_jpegs_in_order(tmp_path):
    run("export", "run.mcap", "plain/")
    assert [path.read_bytes() for path in sorted(tmp_path.glob("plain/*"))] == PICTURES
    run("export", "run.mcap", "drawn/", "--annotate", "--from", 2)
    drawn = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in tmp_path.glob("drawn/*")]
    assert len(drawn) == 2 and all(image[72, 45:115].min() > 160 for image in drawn)


@pytest.mark.parametrize("name", ["o.txt", "o.jsonl", "o.csv", "o.npz", "o.mkv", "o/"])
def test_a_failed_export_leaves_nothing(name, tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))

    assert "Cannot write" in run("export", "run.mcap", name, status=1, preexec_fn=small_disk).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["run.mcap"]


def test_nothing_is_overwritten_unasked():
    Path("o.txt").write_text("precious")
    run("export", "run.mcap", "o.txt", status=1)
    run("export", "o.txt", "o.txt", "--force", status=2)
    assert Path("o.txt").read_text() == "precious"
    run("export", "run.mcap", "o.txt", "--force")
    assert Path("o.txt").read_bytes().endswith(VALUES)


def test_csv_has_every_sample_of_each_series_and_no_repeated_text():
    log = b"localhost:8080\n" * 2 + b"t:1\nhum:40\nt:2\nhum:41\n"
    run("export", "-", "series.csv", input=log)
    assert [(row["series t"], row["hum"]) for row in rows("series.csv")] == [
        ("1.0", ""),
        ("2.0", ""),
        ("", "40.0"),
        ("", "41.0"),
    ]


@pytest.mark.parametrize("missing", [1, 40, 200, 1500, 4000])
def test_an_mkv_that_lacks_its_last_bytes_is_a_failure(missing, tmp_path):
    frames = [Video(number / 30, PICTURES[0]) for number in range(300)]
    recordings.write("run.mcap", frames)
    run("export", "run.mcap", "whole.mkv")
    room = Path("whole.mkv").stat().st_size - missing

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    done = run("export", "run.mcap", "o.mkv", status=1, preexec_fn=small_disk)
    assert "Cannot write o.mkv" in done.stderr and not Path("o.mkv").exists()


def test_a_video_is_written_and_read_under_a_name_that_is_no_utf_8():
    path = Path(os.fsdecode(b"caf\xe9"), os.fsdecode(b"\xff.mkv"))
    path.parent.mkdir()
    run("export", "run.mcap", path, "--to", 1)
    assert (
        events("monitor", "-", "--video", path, "--log", "again.mcap", input=b"")[-1]["frames"] == 3
    )
