import os
import re
import signal
from pathlib import Path

import cv2
import numpy as np
import pytest

from tests.support.command import events, report
from tests.support.samples import (
    BOOT,
    HEADER,
    VALUES,
    hc_description,
    hc_pass,
    jpeg,
    of_type,
    write_video,
)
from tests.support.stream import frame
from tests.support.terminal import END, ENTER, ESCAPE, HOME, Terminal


@pytest.fixture
def dashboard(board, start):
    def dashboard(*args, **options):
        board.send(BOOT + HEADER + VALUES)
        terminal = start("monitor", board.path, *args, kind=Terminal, **options)
        terminal.expect("0.540113", "reset pin", "quit")
        return terminal

    return dashboard


@pytest.fixture
def clip():
    """Red above blue, 800x480."""
    image = np.zeros((480, 800, 3), np.uint8)
    image[:240], image[240:] = (0, 0, 255), (255, 0, 0)
    return write_video(Path("clip.avi"), [image] * 3, 10)


def picture_cells(terminal):
    rows = terminal.screen.buffer
    return {(y, x): cell for y, row in rows.items() for x, cell in row.items() if cell.data == "▀"}


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
def test_every_panel_is_there_and_the_picture_keeps_its_shape(dashboard, clip, size):
    terminal = dashboard("--video", clip, size=size)
    terminal.expect("end of the file", "1x84x1344x1", "1x84x1344 ", "0.004123", "1.05136", "▀")
    cells = picture_cells(terminal)
    (top, left), (bottom, right) = min(cells), max(cells)
    assert (right - left + 1) / (2 * (bottom - top + 1)) == pytest.approx(800 / 480, rel=0.05)
    red, blue = (bytes.fromhex(cells[corner].fg) for corner in (min(cells), max(cells)))
    assert red[0] > 240 > 20 > red[2] and blue[2] > 240 > 20 > blue[0]


@pytest.mark.parametrize("ending", ["q", "\x03", signal.SIGTERM])
def test_the_terminal_is_restored_and_the_recording_closed(dashboard, ending):
    terminal = dashboard("--log", "run.mcap")
    terminal.expect("REC")
    terminal.type(ending) if isinstance(ending, str) else terminal.process.send_signal(ending)
    terminal.finish()
    assert terminal.modes() == terminal.modes_before
    assert b"\x1b[?25h\x1b[?1049l" in terminal.output
    assert report("describe", "run.mcap")["first_raw"] == [-128, 3, 14, 127]


def test_it_follows_a_resize_down_to_nothing_and_back(dashboard, clip):
    terminal = dashboard("--video", clip)
    for size in [(30, 8), (5, 2), (1, 1), (140, 40)]:
        clears = terminal.output.count(b"\x1b[2J")
        terminal.resize(*size)
        terminal.until(lambda clears=clears: terminal.output.count(b"\x1b[2J") > clears)
    terminal.until(lambda: "quit" in terminal.screen.display[39] and "0 to 1.051" in terminal.text)


def test_frames_neither_clear_nor_scroll_the_screen(start):
    terminal = start("demo", kind=Terminal)
    terminal.expect("SIMULATED", "▀", "out[0]")
    mark = len(terminal.output)
    terminal.until(lambda: len(terminal.output) > mark + 50_000)
    assert b"\x1b[2J" not in terminal.output[mark:] and b"\n" not in terminal.output[mark:]


@pytest.mark.parametrize(
    ("env", "used", "unused"),
    [
        ({"COLORTERM": ""}, [b"38;5;196"], [b"38;2;"]),
        ({"NO_COLOR": "1"}, ["░".encode()], [b"38;", b"48;", b"[32m", b"36m"]),
    ],
)
def test_colour_follows_the_terminal(dashboard, clip, env, used, unused):
    terminal = dashboard("--video", clip, env=env)
    terminal.until(lambda: all(part in terminal.output for part in used))
    terminal.type("q")
    terminal.finish()
    assert not any(part in terminal.output for part in unused)


def test_text_from_the_device_is_shown_literally(dashboard, board):
    terminal = dashboard()
    board.send(b"\x1b]0;owned\x07\x1b[2J [/dev/x] [red]hi[/red] :smile:\r\n")
    board.send(b"out[1] [bold]\x1b]0;owned\x07 shape=1x2 bytes=2 scale=1 zp=-1\r\n")
    terminal.expect("␛]0;owned␇␛[2J [/dev/x] [red]hi[/red] :smile:", "[bold]␛")
    assert terminal.screen.title == ""


def test_libjpeg_warnings_stay_off_the_screen(dashboard, clip):
    data = bytearray(clip.read_bytes())
    for scan in [i for i in range(len(data)) if data[i : i + 2] == b"\xff\xda"]:
        data[scan + 200 : scan + 260] = b"\xff\xd3" * 30
    clip.write_bytes(data)
    terminal = dashboard("--video", clip)
    terminal.expect("end of the file", "▀")
    assert b"JPEG" not in terminal.output


def test_help_pause_and_scrollback(dashboard, board):
    terminal = dashboard()
    terminal.type("?")
    terminal.expect("Release the port")
    terminal.type("x ")
    terminal.expect("PAUSED", "0.540113")
    board.send(b"".join(b"line %d\r\n" % number for number in range(100)) + b"1 1 -128-128\n")
    terminal.expect("1 damaged line")
    assert "line 99" not in terminal.text
    terminal.type(" ")
    terminal.expect("line 99")
    terminal.type(HOME)
    terminal.expect("reset pin", "newer lines")
    terminal.type(END)
    terminal.expect("line 99")


def test_findings_and_long_messages_can_be_read_to_their_end(dashboard):
    terminal = dashboard()
    terminal.type(ENTER + "word " * 14 + "last" + ENTER)
    terminal.until(lambda: re.search(r"\d Sent: word.*\n +word.* last", terminal.text))
    terminal.type(ESCAPE)
    terminal.until(lambda: "send>" not in terminal.text)
    terminal.type("!")
    terminal.expect("any key closes this page", "None so far")


def test_only_whole_lines_are_sent(dashboard, board):
    terminal = dashboard()
    terminal.type(ENTER + "bqx\x7f 1")
    terminal.expect("send> bq 1")
    assert board.received() == b""
    terminal.type(ENTER)
    assert board.received(timeout=10) == b"bq 1\n"
    terminal.type("dropped" + ESCAPE)
    terminal.until(lambda: "send>" not in terminal.text)
    assert board.received() == b""


def test_a_snapshot_has_full_resolution(dashboard, clip, tmp_path):
    terminal = dashboard("--video", clip)
    terminal.expect("▀")
    terminal.type("s")
    terminal.expect("Saved")
    assert [cv2.imread(str(path)).shape for path in tmp_path.glob("*.png")] == [(480, 800, 3)]


def test_a_recording_started_late_knows_the_tensors(dashboard, board, tmp_path):
    terminal = dashboard()
    terminal.type("r")
    terminal.expect("REC")
    board.send(b"-127 0 0 0 \r\ndone\r\n")
    terminal.expect("done")
    terminal.type("r")
    terminal.expect("Saved")
    (path,) = tmp_path.glob("*.mcap")
    assert report("describe", path)["first_values"][0] == pytest.approx(0.004123)


def test_the_port_is_released_and_taken_back(dashboard, board):
    terminal = dashboard()
    terminal.type("u")
    terminal.expect("RELEASED", "○")
    assert events("monitor", board.path, "--duration", 0.1)[0]["state"] == "up"
    terminal.type("u")
    terminal.expect("None described")
    board.send(VALUES * 2)
    terminal.expect("header_missed")


def test_the_demo_shows_results_rates_and_the_tensor_view(start):
    terminal = start("demo", kind=Terminal, size=(120, 36))
    terminal.expect("likely yolov8_detect", "balloon 0.", "sun 0.98", "passes/s NPU 21 ms")
    terminal.type("t")
    terminal.expect("mean", "histogram")
    terminal.type("n")
    terminal.expect("Range of each column", "6: 0 to 0.", "Best rows")
    terminal.type("cspeed=2.5" + ENTER)
    terminal.until(lambda: re.search(r"speed +2.5 ", terminal.text))


def test_layers_and_series_get_panels(board, start):
    terminal = start("monitor", board.path, kind=Terminal)
    board.send(b"NNoM version 0.4.3\nStart compiling model...\n")
    board.send(b"#1   Conv2D     - ReLU     - (  28,  28,  12,)      84k (   784,  9408,     0)\n")
    board.send(b"done\n" + b"idle:0.25,wave:0.75\n" * 2)
    terminal.expect("Layers", "28x28x12", "Series", "wave", "0.75")


def test_keys_outlive_a_byte_that_is_no_utf_8(dashboard):
    terminal = dashboard(env={"FORCE_COLOR": "1"})
    os.write(terminal.fd, b"\xe9x")
    terminal.until(lambda: terminal.type("q") or terminal.process.poll() is not None)
    terminal.finish()


def test_keys_work_while_the_console_comes_through_a_pipe(start):
    reading, writing = os.pipe()
    os.write(writing, HEADER + VALUES)
    terminal = start("monitor", "-", kind=Terminal, stdin=reading)
    terminal.expect("0.540113")
    terminal.type("q")
    terminal.finish()


def test_a_slow_terminal_gets_the_newest_frame_and_the_recording_all(tcp_board, start):
    terminal = start("monitor", "--video", tcp_board.url, "--log", "run.mcap", kind=Terminal)
    tcp_board.accept()
    for seed in range(200):  # nothing reads the terminal meanwhile
        tcp_board.send(frame(b"", jpeg(seed)))
    tcp_board.send(
        frame(b"", cv2.imencode(".jpg", np.full((96, 160, 3), 77, np.uint8))[1].tobytes())
    )
    terminal.until(lambda: {cell.fg for cell in picture_cells(terminal).values()} == {"4d4d4d"})
    terminal.type("q")
    terminal.finish()
    assert report("info", "run.mcap")["frames"] == 201


def test_the_dashboard_describe_and_the_results_agree_on_the_family(start):
    """By its shape this output is an embedding. Its values show a classifier."""
    head = np.eye(128, dtype=np.float32)[7:8]
    description = hc_description("out[0]", head)
    assert report("describe", "-", input=description)["families"][0] == "embedding"
    Path("x.log").write_bytes(description + b"".join(hc_pass(1, out0=head)))
    assert report("describe", "x.log")["families"][0] == "classifier"
    assert of_type(events("decode", "x.log"), "result", "family") == ["classifier"]
    start("monitor", "x.log", kind=Terminal).expect("likely classifier")
