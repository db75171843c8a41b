"""A file is known by what it holds, whatever its name."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pytest

from hostcam.errors import HostcamError
from hostcam.session.kinds import Kind, identify
from tests.support import recordings, shared
from tests.support.command import report, run
from tests.support.samples import BOOT, HEADER, VALUES, jpeg

READERS = [["describe"], ["decode"], ["monitor"], ["compare", "--reference", "host.npz"]]
C_ARRAY = b"const unsigned char model[] = {\n" + b"  0x1c, 0x00, 0x54, 0x46,\n" * 50 + b"};\n"
SCORES = np.arange(10, dtype=np.int8)[None]


@pytest.mark.parametrize("name", ["x", "x.log", "x.mcap", "x.npz", "x.tflite", "x.bin", "x.h"])
def test_the_name_does_not_decide(name):
    with open(name, "wb") as file:
        np.savez(file, out0=SCORES, scale0=0.5)
    assert report("describe", name)["tensors"][0]["scale"] == 0.5
    recordings.write(name, recordings.TWO_BOOTS[:6])
    assert report("describe", name)["tensors"][0]["scale"] == 0.004123
    Path(name).write_bytes(recordings.SECOND_HEADER + VALUES)
    assert report("describe", name)["tensors"][0]["scale"] == 0.5


@shared.needed
def test_a_model_under_another_name():
    shutil.copy(shared.DATA / "models/vww_96.tflite", "model.bin")
    assert report("describe", "model.bin")["families"] == ["classifier"]
    assert "is a model file" in run("monitor", "model.bin", status=2).stderr


@pytest.mark.parametrize("command", READERS, ids=lambda words: words[0])
@pytest.mark.parametrize(
    "name, content, what",
    [("a.log", b"", "is empty"), ("a.mcap", b"", "is empty"), ("model.cc", C_ARRAY, "a C array")],
    ids=["empty log", "empty recording", "C array"],
)
def test_what_cannot_be_read_is_named(command, name, content, what):
    np.savez("host.npz", out0=SCORES)
    Path(name).write_bytes(content)
    said = run(*command, name, status=1).stderr
    assert name in said and what in said
    assert "hostcam reads" in said and "beginRawOnly" not in said


def test_one_numpy_array_is_a_tensor_whatever_its_name():
    with open("out.bin", "wb") as file:
        np.save(file, np.float32([[0.1, 0.9]]))
    assert "classifier: 1 0.90" in run("decode", "out.bin").stdout


def test_a_console_that_prints_an_array_is_still_a_console():
    Path("x.log").write_bytes(HEADER + b"key[] = {0x01, 0x02};\r\n" + VALUES * 3)
    assert report("describe", "x.log")["first_raw"] == [-128, 3, 14, 127]


@pytest.mark.parametrize("command", ["describe", "decode"])
def test_an_unknown_console_gets_the_list_and_no_advice_about_another_board(command):
    said = run(command, "-", input=b"I (120) boot: ESP-IDF\nperson 0.9\n", status=1).stderr
    assert "Edge Impulse" in said and "beginRawOnly" not in said


def test_a_neuro_n6_that_describes_nothing_gets_its_own_advice():
    assert "beginRawOnly" in run("describe", "-", input=BOOT, status=1).stderr


@pytest.mark.parametrize(
    "content, kind",
    [
        (HEADER + VALUES, Kind.LOG),
        (VALUES.strip(), Kind.LOG),
        (b"\xff\0\xfe" + VALUES * 9, Kind.LOG),
        ((VALUES * 9).decode().encode("utf-16"), Kind.LOG),
        (bytes(range(128, 256)) * 30 + b"\n" + VALUES, Kind.LOG),
        (b"idle:0.93,wave:0.01", Kind.LOG),
        (b"waiting for the sensor\n", Kind.LOG),
        (bytes([32, 40, 33, 32, 45, 50, 60, 35, 36, 37]), Kind.DUMP),
        (bytes([10, 56, 56, 56]) * 4096, Kind.DUMP),
        (bytes(range(256)), Kind.DUMP),
        (b"AB", Kind.DUMP),
        (b"\x80" * 4096, Kind.DUMP),
        (b"A" * 4096, Kind.DUMP),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_with_a_spec_text_is_a_log_and_the_rest_a_dump(content, kind):
    Path("x.bin").write_bytes(content)
    assert identify("x.bin", Kind.ANY, has_spec=True) == kind


@pytest.mark.parametrize("name", ["x.log", "x.txt", "x"])
def test_a_console_that_is_mostly_an_array_is_still_a_console(name):
    Path(name).write_bytes(C_ARRAY * 9 + HEADER + VALUES)
    assert report("describe", name)["first_raw"] == [-128, 3, 14, 127]


@pytest.mark.parametrize(
    "start, number",
    [
        (b"const uint8_t g[] __attribute__((aligned(16))) = {", b"0x1c"),
        (b"#define WEIGHTS {", b"-12"),
        (b"float g[4][8] = {{", b"1.5e-3f"),
        (b"const ai_u64 g[] = {", b"0x1122334455667788U"),
    ],
)
def test_c_arrays_of_any_style_under_any_name(start, number):
    Path("x.txt").write_bytes(start + b"\n" + (b", ".join([number] * 6) + b",\n") * 40 + b"};\n")
    with pytest.raises(HostcamError, match="is a C array"):
        identify("x.txt", Kind.ANY, has_spec=False)


@pytest.mark.parametrize(
    "content, what",
    [(gzip.compress(HEADER, mtime=0), "is compressed"), (jpeg(), "is a picture")],
    ids=["gzip", "JPEG"],
)
def test_a_file_of_another_kind_is_not_passed_as_a_console(content, what):
    Path("x.log").write_bytes(content)
    assert what in run("monitor", "x.log", "--fail-on", "any", status=1).stderr
    assert what in run("monitor", "-", input=content, status=1).stderr


@pytest.mark.parametrize("command", [["describe", "-"], ["monitor", "-"], ["export", "-", "o.csv"]])
def test_a_recording_is_not_read_as_a_console_through_a_pipe(command):
    recording = recordings.write(Path("x.mcap"), recordings.TWO_BOOTS).read_bytes()
    assert "is a recording" in run(*command, input=recording, status=1).stderr
    assert not Path("o.csv").exists()


def test_a_recording_that_has_lost_its_start_and_its_name():
    recording = recordings.write(Path("x.mcap"), recordings.TWO_BOOTS).read_bytes()
    Path("x.bak").write_bytes(recording[100:])
    assert report("describe", "x.bak")["tensors"][0]["scale"] == 0.5
