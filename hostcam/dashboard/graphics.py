"""Real pixels, in terminals that speak the kitty or the iTerm2 graphics protocol."""

import os
from typing import NamedTuple

import cv2
import pybase64
from blessed import Terminal

from hostcam import images
from hostcam.dashboard.layout import Area
from hostcam.dashboard.screen import move
from hostcam.images import Image

_ANSWER_S = 0.5  # covers a slow SSH link
_KITTY_PIECE = 4096  # the most that its protocol takes at once
_KITTY_IDS = (7001, 7002)


class Graphics(NamedTuple):
    protocol: str = "blocks"
    cell: tuple[int, int] = (10, 20)  # width and height in pixels


def worth_asking(wanted: str) -> bool:
    # tmux and screen do not pass pictures on, and take kitty's question for a window title.
    multiplexed = os.getenv("TMUX") or os.getenv("TERM", "").startswith(("tmux", "screen"))
    return wanted != "blocks" and not multiplexed and not os.getenv("NO_COLOR")


def ask(terminal: Terminal, wanted: str) -> Graphics:
    """Writes to the screen and moves the cursor, so nothing else may draw meanwhile."""
    if wanted == "auto":
        # iTerm2's test measures how far the cursor moves, which misleads in the last column.
        print(terminal.home, end="", flush=True)
        # Where both work, iTerm2's carries a JPEG and kitty's twenty times as many bytes.
        if terminal.does_iterm2_graphics(_ANSWER_S):
            wanted = "iterm2"
        else:
            wanted = "kitty" if terminal.does_kitty_graphics(_ANSWER_S) else "blocks"
    height, width = terminal.get_cell_height_and_width(_ANSWER_S) if wanted != "blocks" else (0, 0)
    return Graphics(wanted, (width, height)) if min(width, height) > 0 else Graphics(wanted)


def iterm2_picture(image: Image, area: Area) -> bytes:
    jpeg = images.encode(image)
    options = b"inline=1;size=%d;width=%d;height=%d" % (len(jpeg), area.width, area.height)
    data = pybase64.b64encode(jpeg)
    return move(area.row, area.column) + b"\x1b]1337;File=%b:%b\a" % (options, data)


def kitty_picture(image: Image, area: Area, count: int) -> bytes:
    """Two images take turns, since replacing one would blank it while the next is sent."""
    new, old = _KITTY_IDS[count % 2], _KITTY_IDS[1 - count % 2]
    # Sent raw, since a photograph compresses poorly for the CPU that it takes.
    data = pybase64.b64encode(cv2.cvtColor(image, cv2.COLOR_BGR2RGB).tobytes())
    height, width = image.shape[:2]
    keys = b"a=T,f=24,C=1,i=%d,s=%d,v=%d,c=%d,r=%d," % (new, width, height, area.width, area.height)
    parts = [move(area.row, area.column)]
    for start in range(0, len(data), _KITTY_PIECE):
        end = start + _KITTY_PIECE
        parts.append(b"\x1b_G%bq=2,m=%d;%b\x1b\\" % (keys, end < len(data), data[start:end]))
        keys = b""
    return b"".join(parts) + kitty_removal(old)


def kitty_removal(*ids: int) -> bytes:
    return b"".join(b"\x1b_Ga=d,d=I,q=2,i=%d\x1b\\" % number for number in ids or _KITTY_IDS)
