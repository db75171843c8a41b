import json
import os
import subprocess
import threading
from pathlib import Path

import pytest

from hostcam.packets import Console, Link
from tests.support import recordings, shared
from tests.support.command import HOSTCAM, report, run, strict_json
from tests.support.samples import BOOT, HEADER, REAL_VALUES, VALUES

SEG = {
    "memory": [[1, 116, 1344], [1, 64, 64, 32]],
    "dtype": "int8",
    "family": "yolov8_seg",
    "first_values": [0.02002, 0.06006, 0.12012, 0.14014],
}
POSE = {"memory": [[1, 56, 1344]], "dtype": "float32", "family": "yolov8_pose"}
LOGS = {
    "seg": SEG,
    "seg_core_line_inside_header": SEG,
    "seg_pasted_from_arduino_ide": SEG,
    "seg_header_missed": {
        "memory": [],
        "findings": ["header_missed"],
        "first_raw": [26, 27, 32, 33],
    },
    "pose_float": POSE | {"first_values": [0.0200508]},
    "pose_float_crash": POSE | {"findings": ["board_crash"]},
    "yolov5_uint8": {"memory": [[1, 25200, 85]], "dtype": "int8", "family": "yolov5"},
    "whole_pass_yolov8": {"memory": [[1, 84, 1029]], "dtype": "int8", "family": "yolov8_detect"},
    "six_outputs": {
        "memory": [[1, c, g, g] for c in (80, 4) for g in (52, 26, 13)],
        "dtype": "int8",
    },
}


@shared.needed
@pytest.mark.parametrize("name", LOGS)
def test_the_sketchs_logs_as_a_file_and_through_a_port(name, board):
    path, expected = shared.DATA / f"consoles/neuro_n6/{name}.log", LOGS[name]
    status = 0 if expected["memory"] else 1
    found = report("describe", path, status=status)
    assert [tensor["memory_shape"] for tensor in found["tensors"]] == expected["memory"]
    assert all(tensor["dtype"] == expected["dtype"] for tensor in found["tensors"])
    assert [finding["code"] for finding in found["findings"]] == expected.get("findings", [])
    if "family" in expected:
        assert found["families"][0] == expected["family"]
    for key in {"first_raw", "first_values"} & expected.keys():
        assert found[key] == pytest.approx(expected[key], abs=1e-7)
    threading.Thread(target=board.send, args=[path.read_bytes()], daemon=True).start()
    live = report("describe", board.path, "--timeout", 2 if status else 20, status=status)
    if live["first_result"]:
        live["first_result"]["t"] = 0
    assert live == found


def test_the_table_from_standard_input():
    text = run("describe", "-", input=BOOT + HEADER + VALUES).stdout
    for part in (
        "1x84x1344x1",
        "1x84x1344 ",
        "int8",
        "112896",
        "0.004123",
        "0 to 1.051",
        "0.540113",
    ):
        assert part in text


def test_a_missed_header_is_waited_for_through_a_reset(board):
    board.send(VALUES * 2)
    command = [HOSTCAM, "describe", board.path, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"reset" in process.stderr.readline()
        board.unplug()
        board.plug(HEADER + VALUES)
        found = strict_json(process.stdout.read())
    assert process.returncode == 0
    assert (found["first_values"], found["findings"]) == (pytest.approx(REAL_VALUES), [])


def test_silence_ends_with_the_firmwares_notices_and_the_usual_cause(board):
    board.send(BOOT + b"[VISION] cfg.nn is 256x256, more than the model's input\r\n")
    message = run("describe", board.path, "--timeout", 1, status=1).stderr
    assert "more than the model's input" in message and "beginRawOnly" in message


def test_a_spec_stands_in_for_a_missed_header(tmp_path):
    (tmp_path / "spec.json").write_text(run("describe", "-", "--json", input=HEADER).stdout)
    found = report("describe", "-", "--spec", "spec.json", input=VALUES * 2)
    assert (found["first_values"], found["findings"]) == (pytest.approx(REAL_VALUES), [])


def test_a_recording_is_described_without_opencv():
    run("monitor", "-", "--log", "run.mcap", input=HEADER + VALUES)
    done = run("describe", "run.mcap", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "0.540113" in done.stdout
    assert "numpy" in done.stderr and "cv2" not in done.stderr


@shared.needed
@pytest.mark.parametrize(
    ("log", "shown", "absent"),
    [
        ("nnom/mnist_0.4.3_hwc", ["Q0.7", "Conv2D", "28x28x12", "MACs", "time"], "model_io_format"),
        ("nnom/mnist_0.3.0_notimer", ["Q?", "model_io_format", "zero_scale"], "time"),
        ("edge_impulse/fomo_boxes", ["phone 0.94 [24 24 80 72 px]"], "beginRawOnly"),
    ],
)
def test_other_runtimes(log, shown, absent):
    text = run("describe", shared.DATA / f"consoles/{log}.log").stdout
    assert [part for part in shown if part not in text] == [] and absent not in text


@shared.needed
def test_a_model_file_before_it_is_flashed():
    model = shared.DATA / "models/yolov8n_coco_224.tflite"
    found = report("describe", model)
    assert [(one["io"], one["memory_shape"]) for one in found["tensors"]] == [
        ("in", [1, 224, 224, 3]),
        ("out", [1, 84, 1029]),
    ]
    assert (found["families"][0], found["findings"]) == ("yolov8_detect", [])
    assert "never runs" in run("describe", model).stdout
    log = shared.DATA / "consoles/neuro_n6/whole_pass_yolov8.log"
    assert "dog 0.89" in run("decode", log, "--model", model).stdout


@shared.needed
@pytest.mark.parametrize(("model", "size"), [("mobilenet_v1_025_128", 1001), ("vww_96", 2)])
def test_a_model_file_settles_the_type_also_where_the_board_changed_the_sign(model, size):
    header = f"out[0] o shape=1x1x{size}x1 bytes={size} scale=0.003906 zp=0\n-56 0 0 0\n".encode()
    found = report("describe", "-", "--model", shared.DATA / f"models/{model}.tflite", input=header)
    (tensor,) = found["tensors"]
    assert (tensor["dtype"], tensor["dtype_assumed"], found["first_raw"][0]) == (
        "uint8",
        False,
        200,
    )


def test_a_recording_a_log_and_a_pipe_all_give_their_last_model():
    recordings.write("run.mcap", recordings.TWO_BOOTS)
    log = HEADER + (VALUES + b"text\n") * 40_000 + recordings.SECOND_HEADER + VALUES
    Path("run.log").write_bytes(log)
    for source in ("run.mcap", "run.log", "-"):
        found = report("describe", source, input=log)
        assert (found["tensors"][0]["scale"], found["first_values"][1]) == (0.5, 65.5)


def test_values_of_a_later_connection_without_their_header_are_mentioned():
    up = Link(9, "console", "up", "port")
    recordings.write("run.mcap", [Console(0, HEADER + VALUES), up, Console(9, VALUES * 2)])
    assert [one["code"] for one in report("describe", "run.mcap")["findings"]] == ["header_missed"]


def test_a_spec_with_a_zero_point_but_no_scale_gives_no_real_values():
    described = report("describe", "-", input=HEADER)
    described["tensors"][0]["scale"] = None
    Path("spec.json").write_text(json.dumps(described))
    found = report("describe", "-", "--spec", "spec.json", input=VALUES * 2)
    assert (found["first_raw"], found["first_values"]) == ([-128, 3, 14, 127], None)
