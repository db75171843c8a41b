import itertools
import os
import shutil
import signal
import socket
import stat
import subprocess
import termios
from pathlib import Path

import numpy as np
import pytest
import serial
from foxglove_schemas_protobuf.CompressedImage_pb2 import CompressedImage
from mcap.reader import make_reader

from tests.support.command import HOSTCAM, events, run
from tests.support.samples import (
    BOOT,
    HEADER,
    REAL_VALUES,
    VALUES,
    hc_description,
    hc_pass,
    of_type,
    write_video,
)

GREYS = [np.full((96, 160, 3), 20 * shade, np.uint8) for shade in range(10)]


def messages(path, topic):
    with open(path, "rb") as file:
        return [message.data for _, _, message in make_reader(file).iter_messages([topic])]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_bytes_waiting_before_the_open_are_read_and_logged_exactly(board, start, how):
    data = b"\xff\xfe\x80\x00" + HEADER + VALUES
    board.send(data)
    monitor = start("monitor", board.path, "--log", "run.mcap")
    assert monitor.expect("values")["values"] == pytest.approx(REAL_VALUES)
    assert monitor.stop(how=how)[-1]["console_bytes"] == len(data)
    assert b"".join(messages("run.mcap", "/console")) == data
    assert stat.S_IMODE(os.stat("run.mcap").st_mode) == 0o600
    assert board.received() == b""


def test_a_replug_brings_the_new_description_into_the_same_recording(board, start):
    before, after = HEADER + VALUES + b"1 2 ", HEADER.replace(b"0.004123", b"2") + VALUES
    board.send(before)
    monitor = start("monitor", board.path, "--log", "run.mcap")
    monitor.expect("values")
    board.unplug()
    monitor.expect("link", state="down")
    board.plug(after)
    assert monitor.expect("values")["values"] == [0, 262, 284, 510]
    assert of_type(monitor.stop(), "link", "state") == ["up", "down", "up"]
    assert b"".join(messages("run.mcap", "/console")) == before + after


def test_a_second_reader_is_told_that_the_port_is_busy(board, start):
    start("monitor", board.path).expect("link")
    assert "busy" in run("monitor", board.path, status=1).stderr


def test_a_missing_port_is_named_with_those_that_exist():
    message = run("monitor", "no-such-port", status=1).stderr
    assert "no-such-port was not found" in message and "ports" in message


def test_1200_baud_is_refused(board):
    assert "bootloader" in run("monitor", board.path, "--baud", 1200, status=2).stderr


def test_a_socket_url_loses_no_early_bytes(start):
    with socket.create_server(("127.0.0.1", 0)) as server:
        monitor = start("monitor", f"socket://127.0.0.1:{server.getsockname()[1]}")
        with server.accept()[0] as link:
            link.sendall(HEADER + VALUES)
            assert monitor.expect("values")["values"] == pytest.approx(REAL_VALUES)


@pytest.mark.parametrize(("name", "codec"), [("clip.avi", "MJPG"), ("clip.mp4", "mp4v")])
def test_a_video_file_is_paced(name, codec, tmp_path):
    clip = write_video(tmp_path / name, GREYS, 10, codec)
    seen = events("monitor", "-", "--video", clip, "--log", "run.mcap", input=BOOT)
    frames = of_type(seen, "frame")
    assert [(frame["width"], frame["height"]) for frame in frames] == [(160, 96)] * 10
    assert frames[-1]["t"] - of_type(seen, "link")[1]["t"] >= 0.89
    stored = [CompressedImage.FromString(data).data for data in messages("run.mcap", "/camera")]
    assert [picture in clip.read_bytes() for picture in stored] == [codec == "MJPG"] * 10


def test_plain_lines_obey_nothing_and_survive_an_ascii_terminal():
    data = HEADER + VALUES + "\x1b]0;title\x07 \x9b2J [bold]é\n".encode()
    text = run("monitor", "-", input=data, env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout
    assert "-128 3 14 127 -> 0 0.540113" in text and "[bold]" in text
    assert all(line.isprintable() for line in text.splitlines())


def test_quiet_prints_only_the_summary():
    (summary,) = events("monitor", "-", "--quiet", input=HEADER + VALUES * 3)
    assert (summary["type"], summary["value_lines"]) == ("summary", 3)


def test_a_log_never_replaces_a_file_unasked(tmp_path):
    (tmp_path / "run.mcap").write_text("precious")
    assert "exists" in run("monitor", "-", "--log", "run.mcap", input=b"", status=1).stderr
    assert (tmp_path / "run.mcap").read_text() == "precious"
    run("monitor", "-", "--log", "run.mcap", "--force", input=BOOT)
    assert messages("run.mcap", "/console") == [BOOT]


def test_a_folder_gets_a_dated_recording_for_each_run(tmp_path):
    for _ in range(2):
        run("monitor", "-", "--log", "logs/", input=BOOT)
    assert len(list(tmp_path.glob("logs/hostcam-2*.mcap"))) == 2


def test_the_demo_feeds_the_real_parsers(start):
    demo = start("demo")
    assert "simulated" in demo.expect("tensor")["name"]
    assert demo.expect("values")["values"] != demo.expect("values")["values"]
    assert demo.expect("frame")["width"] == 800
    demo.expect("result", **{"pass": 20})
    times = [event["t"] for event in demo.stop()]
    assert of_type(demo.events, "finding") == [] and times == sorted(times)


def test_an_unplug_in_mid_pass_damages_it_and_the_next_model_is_used(board, start):
    scores = np.array([[100] + [0] * 9], np.uint8)
    board.send(hc_description("out[0]", scores, 0.01) + hc_pass(1, out0=scores)[0] + b"sent\n")
    monitor = start("monitor", board.path)
    monitor.expect("log", text="sent")
    board.unplug()
    monitor.expect("damaged_pass")
    board.plug(hc_description("out[0]", scores, 1 / 256) + b"".join(hc_pass(1, out0=scores)))
    assert monitor.expect("result")["top"][0]["score"] == 100 / 256


def test_a_fifo_without_a_writer_times_out():
    os.mkfifo("fifo")
    assert "gave nothing" in run("describe", "fifo", "--timeout", 0.5, status=1).stderr


@pytest.mark.parametrize("url", ["socket://127.0.0.1", "loop://?x=1", "hwgrep://(", "what://x"])
def test_a_wrong_url_is_wrong_usage(url):
    assert url in run("monitor", url, status=2).stderr


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_nothing_comes_between_opening_the_port_and_making_it_raw(board):
    command = [HOSTCAM, "monitor", board.path, "--duration", "0.1"]
    subprocess.run(["strace", "-o", "calls", *command], check=True, capture_output=True)
    calls = Path("calls").read_text().partition(f'"{board.path}", O_RDWR')[2].splitlines()[1:]
    before_raw = itertools.takewhile(lambda call: "TCSETS" not in call, calls)
    assert all("TCGETS" in call for call in before_raw) and "TCSETS" in "".join(calls[:3])


def test_a_busy_port_keeps_its_owners_mode(board):
    with serial.Serial(str(board.path), exclusive=True) as owner:
        mode = termios.tcgetattr(owner)
        assert "busy" in run("monitor", board.path, status=1).stderr
        assert termios.tcgetattr(owner) == mode
