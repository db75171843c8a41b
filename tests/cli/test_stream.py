"""The board's own stream over loopback TCP: `monitor --video` and `set`."""

import contextlib
import hmac
import os
import struct
import subprocess
import time

import cv2
import pytest
from mcap.reader import make_reader

from tests.support.command import HOSTCAM, run, strict_json
from tests.support.recordings import recorded
from tests.support.samples import jpeg, of_type
from tests.support.stream import ACCESS_POINT, PASSPHRASE, boxes, frame, log, record, tunables
from tests.support.terminal import ENTER, Terminal

BOX = boxes((0.5, 0.5, 0.5, 0.5, 0.8, 0)) + record(0x0A, b"\0kettle\0")
PICTURE = jpeg(0, 800, 480)
CHALLENGE = bytes(range(16))
ANSWER = b"KEY0" + hmac.digest(b"open sesame", b"N6LINK1" + CHALLENGE, "sha256")


def test_frames_arrive_across_a_reconnect_and_the_passphrase_goes_nowhere(
    tcp_board, start, tmp_path
):
    monitor = start("monitor", "--video", tcp_board.url, "--log", "run.mcap")
    tcp_board.accept()
    secret = frame(ACCESS_POINT + log(0, b"hello"))
    tcp_board.send(frame(BOX, PICTURE)[:-500] + secret + frame(BOX + ACCESS_POINT, PICTURE))
    assert monitor.expect("frame")["detections"][0]["label"] == "kettle"
    tcp_board.link.close()
    tcp_board.accept()
    tcp_board.send(secret + frame(b"", PICTURE))
    monitor.expect("frame")
    events = monitor.stop()
    assert of_type(events, "log", "text") == ["hello"]
    assert (events[-1]["frames"], events[-1]["bad_frames"]) == (2, 1)
    assert events[-1]["records"]["access_point"] == 3

    for name in ("out.jsonl", "out.mkv", "out.txt", "pictures/"):
        run("export", "run.mcap", name)
    with open("run.mcap", "rb") as file:
        everything = [message.data for _, _, message in make_reader(file).iter_messages()]
    everything += [path.read_bytes() for path in tmp_path.rglob("*.*")]
    everything += [f"{events}{monitor.stderr}{run('monitor', 'run.mcap').stdout}".encode()]
    assert any(b"hello" in data for data in everything[:8])
    assert not any(PASSPHRASE[:9] in data for data in everything)


def test_a_link_key_comes_from_the_environment(tcp_board, start):
    monitor = start(
        "monitor", "--video", tcp_board.url, env=os.environ | {"HOSTCAM_LINK_KEY": "open sesame"}
    )
    tcp_board.accept()
    tcp_board.send(frame(record(0x23, CHALLENGE)))
    assert tcp_board.command() == ANSWER
    tcp_board.send(frame(b"", PICTURE))
    monitor.expect("frame")


@pytest.mark.parametrize(("key", "message"), [("", "asks for a link key"), ("wrong", "refused")])
def test_a_missing_or_wrong_key_is_named(tcp_board, start, key, message):
    env = os.environ | {"HOSTCAM_LINK_KEY": key}
    monitor = start("monitor", "--video", tcp_board.url, env=env, stdin=subprocess.DEVNULL)
    tcp_board.accept()
    tcp_board.send(frame(record(0x23, CHALLENGE)))
    tcp_board.link.recv(100)
    tcp_board.link.close()
    monitor.finish(status=1)
    assert message in monitor.stderr and "HOSTCAM_LINK_KEY" in monitor.stderr


def test_the_dashboard_asks_for_the_key_draws_boxes_and_sets_values(tcp_board, start, tmp_path):
    terminal = start("monitor", "--video", tcp_board.url, kind=Terminal)
    tcp_board.accept()
    tcp_board.send(frame(record(0x23, CHALLENGE)))
    terminal.expect("Link key")
    terminal.type("open sesame\n")
    tcp_board.accept()
    tcp_board.send(frame(record(0x23, CHALLENGE)))
    assert tcp_board.command() == ANSWER
    tcp_board.send(frame(BOX + tunables(), PICTURE))
    terminal.expect("kettle 0.80 [0.25 0.25 0.75 0.75]", "▀kettle 0.80")
    assert b"sesame" not in terminal.output

    terminal.type("sc" + "count=101" + ENTER)
    terminal.expect("from 1 to 100", "confidence")
    assert cv2.imread(str(next(tmp_path.glob("*.png"))))[360, 400].tolist() == [80, 255, 90]
    terminal.type("count=42" + ENTER)
    assert tcp_board.command() == b"TUN0\x07\x00" + struct.pack("<i", 42)


@pytest.fixture
def setting(tcp_board):
    def setting(*args):
        command = [HOSTCAM, "set", "--video", tcp_board.url, *args]
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        tcp_board.accept()
        tcp_board.send(frame(tunables()))
        return process

    return setting


def test_set_lists_what_is_announced(setting):
    listed = strict_json(setting("--json").communicate()[0])
    assert [(one["name"], one["high"], one["value"]) for one in listed["tunables"]] == [
        ("count", 100, 10),
        ("confidence", 1, 0.5),
    ]
    assert "0 to 1" in setting().communicate()[0]


def test_set_waits_for_the_board_to_confirm(setting, tcp_board):
    process = setting("confidence=0.25", "gain=2", "white_balance=auto")
    assert tcp_board.command() == b"TUN0\x03\x01" + struct.pack("<i", 250)
    camera = b"CAM0" + struct.pack("<BIHB", 0x04, 0, 512, 0x16)
    assert [tcp_board.command() for _ in range(3)] == [camera] * 3
    assert process.poll() is None
    tcp_board.send(frame(tunables(confidence=250)))
    assert "confidence is now 0.25" in process.communicate()[0]


def test_set_fails_when_the_board_keeps_its_value(setting):
    process = setting("count=5")
    assert "did not confirm" in process.communicate()[1] and process.returncode == 1


@pytest.mark.parametrize("wrong", ["count=0", "count=1.5", "confidence=nan", "gain=x", "other=1"])
def test_set_sends_nothing_if_one_value_is_wrong(setting, tcp_board, wrong):
    process = setting("exposure=100", wrong)
    assert wrong.split("=")[0] in process.communicate()[1] and process.returncode == 2
    assert tcp_board.link.recv(100) == b""


def test_frames_behind_a_cut_one_do_not_wait_for_its_claimed_length(tcp_board, start):
    monitor = start("monitor", "--video", tcp_board.url, "--duration", 3)
    tcp_board.accept()
    tcp_board.send(frame(b"", PICTURE) + frame(b"", PICTURE + bytes(4_000_000))[:999])
    with contextlib.suppress(OSError):
        while monitor.process.poll() is None:
            tcp_board.send(frame(b"", jpeg()))
            time.sleep(0.03)
    assert len(set(of_type(monitor.finish(), "frame", "t"))) > 5


@pytest.mark.parametrize("command", [["monitor", "--log", "run.mcap"], ["describe"]])
def test_the_stream_given_as_a_console_is_refused_and_not_kept(tcp_board, start, command):
    running = start(*command, tcp_board.url.replace("tcp", "socket"))
    tcp_board.accept()
    tcp_board.send(frame(ACCESS_POINT) + frame(BOX, PICTURE))
    said = f"{running.finish(status=1)}{running.stderr}"
    assert f"--video {tcp_board.url}" in said and PASSPHRASE.decode() not in said
    assert recorded() == b""


def test_the_stream_through_a_pipe_is_refused_too():
    done = run("monitor", "-", input=frame(BOX, PICTURE)[99:] + frame(ACCESS_POINT), status=1)
    assert "--video tcp://" in done.stderr and PASSPHRASE.decode() not in done.stdout


def test_set_does_not_say_sent_when_the_link_has_gone(setting, tcp_board):
    process = setting("gain=2")
    tcp_board.close()
    output, message = process.communicate()
    assert (process.returncode, output) == (1, "") and "link" in message


@pytest.mark.parametrize(
    ("value", "reported", "status", "text"),
    [
        ("0.251", 250, 0, "confidence is now 0.251"),
        ("0.251", 249, 1, "did not confirm"),
        ("0.25", 249, 1, "did not confirm"),  # float32 holds this one exactly
    ],
)
def test_set_knows_which_floats_the_board_reports_one_step_low(
    setting, tcp_board, value, reported, status, text
):
    process = setting(f"confidence={value}")
    tcp_board.command()
    tcp_board.send(frame(tunables(confidence=reported)))
    assert text in "".join(process.communicate()) and process.returncode == status


def test_set_does_not_take_the_old_value_for_a_confirmation(setting):
    output = setting("confidence=0.501").communicate()[0]
    assert "cannot confirm" in output and "is now" not in output


def test_set_over_ethernet_says_that_it_takes_no_commands(tcp_board, start):
    running = start("set", "--video", tcp_board.url, "gain=2")
    tcp_board.accept()
    tcp_board.send(frame(b"", PICTURE))
    running.finish(status=1)
    assert "Ethernet" in running.stderr


def test_set_gives_its_doubt_to_a_program_too(setting):
    output, messages = setting("confidence=0.501", "--json").communicate()
    assert "cannot confirm" in messages and strict_json(output)["tunables"]
