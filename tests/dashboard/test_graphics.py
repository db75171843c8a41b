import base64
import re

import cv2
import numpy as np
import pytest

from tests.support.samples import jpeg
from tests.support.stream import boxes, frame
from tests.support.terminal import Terminal

CURSOR = {b"\x1b[6n": "\x1b[1;1R"}
KITTY = CURSOR | {b"a=q": "\x1b_Gi=31;OK\x1b\\", b"\x1b[16t": "\x1b[6;24;10t"}
BOX_COLOUR = [80, 255, 90]


@pytest.fixture
def dashboard(tcp_board, start):
    def dashboard(*args, **options):
        terminal = start("monitor", "--video", tcp_board.url, *args, kind=Terminal, **options)
        tcp_board.accept()
        tcp_board.send(frame(boxes((0.5, 0.5, 0.5, 0.5, 1, 0)), jpeg(0, 800, 480)))
        return terminal

    return dashboard


def test_kitty_is_detected_gets_the_drawn_pixels_and_is_cleared_at_the_end(dashboard):
    terminal = dashboard(answers=KITTY)
    terminal.until(lambda: b"m=0;" in terminal.output and b"a=d" in terminal.output)
    keys = dict(re.findall(rb"(\w)=(\d+)", re.search(rb"\x1b_Ga=T[^;]*", terminal.output)[0]))
    width, height, columns, rows = (int(keys[key]) for key in (b"s", b"v", b"c", b"r"))
    assert columns * 10 / (rows * 24) == pytest.approx(800 / 480, rel=0.05)
    data = b"".join(re.findall(rb"m=[01];([^\x1b]*)", terminal.output))
    pixels = np.frombuffer(base64.b64decode(data), np.uint8).reshape(height, width, 3)
    assert pixels[round(height * 0.75), width // 2, ::-1].tolist() == BOX_COLOUR
    mark = len(terminal.output)
    terminal.type("q")
    terminal.finish()
    assert b"a=d" in terminal.output[mark:]
    assert terminal.modes() == terminal.modes_before


def test_iterm2_gets_a_jpeg_and_one_key_fills_the_window(dashboard):
    terminal = dashboard("--picture", "iterm2")
    terminal.expect("quit")
    terminal.type("f")
    found = []
    pattern = rb"1337;File=[^:]*height=22:([^\a]*)\a"
    terminal.until(lambda: found.extend(re.findall(pattern, terminal.output)) or found)
    image = cv2.imdecode(np.frombuffer(base64.b64decode(found[0]), np.uint8), cv2.IMREAD_COLOR)
    assert image.shape[1] / image.shape[0] == pytest.approx(800 / 480, rel=0.01)


@pytest.mark.parametrize(
    "options", [{}, {"answers": CURSOR}, {"answers": KITTY, "env": {"TMUX": "1"}}]
)
def test_other_terminals_keep_half_blocks(dashboard, options):
    terminal = dashboard(**options)
    terminal.expect("▀")
    terminal.type("?")
    terminal.expect("This help")
    terminal.type("x")
    terminal.expect("▀")
    assert b"a=T" not in terminal.output
