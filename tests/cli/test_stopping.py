"""Signals, closed windows and closed streams: the exit status says what really happened."""

import json
import os
import re
import signal
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from hostcam.cli.group import cli
from hostcam.packets import Console
from hostcam.recording.reader import Recording
from hostcam.recording.writer import PacketWriter
from tests.support.command import HOSTCAM, run, strict_json, wait_for
from tests.support.recordings import START_NS, recorded
from tests.support.samples import HEADER, VALUES, hc_description, hc_pass, of_type
from tests.support.stream import frame, record
from tests.support.terminal import Terminal

SCORES = np.random.default_rng(0).integers(-128, 127, (8, 1, 10), np.int8)
ONE_PASS = hc_description("out[0]", SCORES[0], 0.1) + b"".join(hc_pass(1, out0=SCORES[0]))
OPEN_ENDED = {
    "monitor": ["monitor", "{port}", "--log", "out.mcap", "--json"],
    "demo": ["demo", "--log", "out.mcap", "--json"],
    "replay": ["replay", "{long}", "--json"],
}
# Each of these has seconds of work left at the last moment. Standard input stays open.
UNFINISHED = {
    "compare": ["compare", "{port}", "--reference", "{reference}"],
    "decode": ["decode", "-", "--save", "out.npz", "--json"],
    "describe": ["describe", "{long}", "--json"],
    "export": ["export", "-", "out.jsonl"],
    "info": ["info", "{long}", "--json"],
    "repair": ["repair", "{long}", "out.mcap"],
    "set": ["set", "--video", "{stream}", "gain=2"],
}
BRIEF = {"devices": ["devices", "--json"], "sketch": ["sketch", "Out", "--model", "{model}"]}
SECONDS_AFTER_START = (0, 0.08, 0.5)  # before the options are read, during the imports, at work


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    with open(folder / "long.mcap", "wb") as file:
        writer = PacketWriter(file, START_NS)
        writer.write(Console(0, HEADER))
        for number in range(400_000):
            writer.write(Console(number / 100, VALUES))
        writer.finish()
    np.savez(folder / "host.npz", out0=SCORES[:, 0], scale0=0.1, zero_point0=0)
    (folder / "m.tflite").write_bytes(b"model")
    names = {"long": "long.mcap", "reference": "host.npz", "model": "m.tflite"}
    return {key: folder / name for key, name in names.items()}


def catches_signals(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"SigCgt:\s*(\w+)", status)[1], 16) >> (signal.SIGQUIT - 1) & 1


def test_no_command_is_left_out_below():
    assert sorted(OPEN_ENDED | UNFINISHED | BRIEF) == sorted(cli.list_commands(None))


@pytest.mark.parametrize("delay", SECONDS_AFTER_START)
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("name", OPEN_ENDED | UNFINISHED | BRIEF)
def test_every_command_at_every_signal(name, how, delay, files, board, tcp_board, tmp_path):
    board.send(ONE_PASS)
    places = files | {"port": board.path, "stream": tcp_board.url}
    words = [word.format(**places) for word in (OPEN_ENDED | UNFINISHED | BRIEF)[name]]
    stdin, feeder = os.pipe()
    os.write(feeder, ONE_PASS)
    pipe = subprocess.PIPE
    process = subprocess.Popen([HOSTCAM, *words], stdin=stdin, stdout=pipe, stderr=pipe, text=True)
    wait_for(lambda: catches_signals(process))
    time.sleep(delay)
    process.send_signal(how)
    output, messages = process.communicate(timeout=60)
    os.close(stdin)
    os.close(feeder)

    left = sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*"))
    left.remove(board.path.name)
    assert "Traceback" not in messages and "Error" not in messages, messages
    events = [strict_json(line) for line in output.splitlines()]
    if name in OPEN_ENDED:
        assert (process.returncode, events[-1]["type"]) == (0, "summary")
        assert left == ([] if name == "replay" else ["out.mcap"])
        assert all(Recording(Path(path)).flaws == [] for path in left)
    elif name in UNFINISHED:
        assert (process.returncode, left) == (128 + how, [])
        assert output == "" or (name == "decode" and events[-1]["type"] != "summary")
    else:
        whole = ["Out", "Out/Out.ino", "Out/hostcam.h", "Out/m.tflite"] if name == "sketch" else []
        assert (process.returncode, left) in [(128 + how, []), (128 + how, whole), (0, whole)]


def test_ctrl_c_at_the_link_key_prompt_is_no_success(tcp_board, start):
    terminal = start("monitor", "--video", tcp_board.url, kind=Terminal)
    tcp_board.accept()
    tcp_board.send(frame(record(0x23, bytes(16))))
    terminal.expect("Link key")
    terminal.type("\x03")
    terminal.finish(status=130)
    assert terminal.modes() == terminal.modes_before


def terminated_with_output_unread(board, start, lines):
    monitor = start("monitor", board.path, "--log", "run.mcap")
    data = HEADER + VALUES * lines
    board.send(data)
    wait_for(lambda: recorded() == data)
    monitor.process.terminate()
    return monitor


def test_a_slow_reader_gets_whole_lines_and_a_summary_of_just_those(board, start):
    monitor = terminated_with_output_unread(board, start, 100_000)
    time.sleep(4)
    *events, summary = monitor.finish()
    assert summary["value_lines"] == sum(event["type"] == "values" for event in events) > 0
    assert summary["dropped"] > 0
    assert "The recording has all of it" in of_type(events, "notice", "text")[0]


def test_a_reader_that_never_reads_gets_whole_lines_and_a_failure(board, start):
    monitor = terminated_with_output_unread(board, start, 10_000)
    assert monitor.process.wait(60) == 1
    assert monitor.finish(status=1)[-1]["type"] == "values"
    assert Recording(Path("run.mcap")).flaws == []


@pytest.mark.parametrize("ending", ["q", "\x03\x03\x03"])
def test_quitting_after_a_flood_waits_for_the_recording_and_not_for_the_parser(
    board, start, ending
):
    terminal = start("monitor", board.path, "--log", "run.mcap", kind=Terminal, size=(200, 24))
    terminal.expect("REC")
    data = (b"[CAM] each warning is read on its own\n" + VALUES) * 150_000
    sender = threading.Thread(target=board.send, args=[HEADER + data + b"the end\n"])
    sender.start()
    terminal.until(lambda: not sender.is_alive() and recorded().endswith(b"the end\n"))
    terminal.type(ending)
    terminal.finish()
    assert re.search(rb"of console, .* dropped packet", terminal.output)
    assert recorded() == HEADER + data + b"the end\n" and Recording(Path("run.mcap")).flaws == []


@pytest.mark.parametrize("form", [[], ["--plain"]])
def test_closing_the_window_ends_a_monitor_in_good_order(board, start, form):
    terminal = start("monitor", board.path, "--log", "run.mcap", *form, kind=Terminal)
    board.send(HEADER + VALUES)
    terminal.expect("0.540113")
    terminal.close_window()
    assert terminal.process.wait(30) == 0
    assert Recording(Path("run.mcap")).flaws == []


@pytest.mark.parametrize("form", [[], ["--plain"]])
@pytest.mark.parametrize("log", [[], ["--log", "run.mcap"]])
def test_under_nohup_only_a_recording_outlives_the_window(board, start, form, log):
    terminal = start("monitor", board.path, *log, *form, kind=Terminal, nohup=True)
    board.send(HEADER + VALUES)
    terminal.expect("0.540113")
    terminal.close_window()
    for _ in range(3):
        board.send(VALUES)
        time.sleep(0.4)
    if log:
        wait_for(lambda: recorded() == HEADER + VALUES * 4)
        assert terminal.process.poll() is None
        terminal.process.terminate()
    assert terminal.process.wait(30) == 0


@pytest.mark.parametrize("closed", [[0], [2], [0, 2]])
def test_the_dashboard_records_with_a_stream_closed(board, start, closed):
    terminal = start("monitor", board.path, "--log", "run.mcap", kind=Terminal, closed=closed)
    board.send(HEADER + VALUES)
    terminal.expect("0.540113")
    terminal.type("q")
    terminal.finish()
    assert (recorded(), board.received()) == (HEADER + VALUES, b"")


def test_a_report_that_has_nowhere_to_go_is_a_failure():
    done = run("describe", "-", input=HEADER, status=1, preexec_fn=lambda: os.close(1))
    assert "Standard output could not be written" in done.stderr


def into_closed_pipe(*args):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([HOSTCAM, *args], stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    return done.returncode, done.stderr


def test_a_closed_pipe_changes_no_outcome():
    Path("none.log").write_bytes(HEADER + VALUES)
    status, message = into_closed_pipe("decode", "none.log")
    assert status == 1 and "no whole pass" in message

    passes = [line for number in range(8) for line in hc_pass(number, out0=SCORES[number])]
    Path("in.log").write_bytes(hc_description("out[0]", SCORES[0], 0.1) + b"".join(passes))
    assert into_closed_pipe("decode", "in.log", "--save", "s.npz") == (0, "")
    with np.load("s.npz") as saved:
        np.testing.assert_array_equal(saved["out0"], SCORES[:, 0])

    np.savez("other.npz", out0=~SCORES[:, 0], scale0=0.1, zero_point0=0)
    for form in ([], ["--json"]):
        assert into_closed_pipe("compare", "in.log", "--reference", "other.npz", *form) == (3, "")


def test_a_pipe_that_does_not_block_gets_everything():
    Path("in.log").write_bytes(HEADER + VALUES * 5000)
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with subprocess.Popen([HOSTCAM, "monitor", "in.log", "--json"], stdout=writing) as process:
        os.close(writing)
        time.sleep(1)
        with open(reading) as lines:
            kinds = [json.loads(line)["type"] for line in lines]
    assert (process.returncode, kinds.count("values"), kinds[-1]) == (0, 5000, "summary")


def test_only_one_module_sets_handlers():
    package = Path(__file__).parents[2] / "hostcam"
    setters = [path for path in package.rglob("*.py") if "signal.signal(" in path.read_text()]
    assert setters == [package / "signals.py"]
