"""A picture as character cells, two pixels to each. Only cells that visibly changed are sent.

Every cell's escape sequence is a row of four-byte words, looked up in tables for all cells at once.
NULs fill the words that a cell does not need, and are removed at the end.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from hostcam.dashboard.layout import Area
from hostcam.images import Image
from hostcam.tensors.spec import Array

_VISIBLE_STEP = 8  # of 255: above a sensor's noise, below what the eye picks out in a cell
_MOST_CELLS = 1000  # in a row or a column: three digits and a separator fill a word


def words_of(*texts: str) -> Array:
    return np.frombuffer(b"".join(text.encode().ljust(4, b"\0") for text in texts), np.uint32)


_THEN_MORE = words_of(*(f"{number};" for number in range(_MOST_CELLS)))
_THEN_STYLE = words_of(*(f"{number}m" for number in range(256)))
_THEN_MOVE = words_of(*(f"{number}H" for number in range(_MOST_CELLS)))
_SHADES = words_of(*" ░▒▓█")
_CSI, _FOREGROUND, _BACKGROUND, _UPPER_HALF = words_of("\x1b[", "\x1b[38", "48", "▀")
_RGB, _INDEXED = words_of(";2;", ";5;")

_CUBE_LEVELS = np.array([0, 95, 135, 175, 215, 255])
_CUBE_STEP = np.abs(np.arange(256)[:, None] - _CUBE_LEVELS).argmin(axis=1)


class HalfBlocks:
    def __init__(self, colours: int) -> None:
        self._colours = colours
        self._area: Area | None = None
        self._shown: Image = np.zeros((0, 0, 3), np.uint8)
        self._stale: Array = np.zeros((0, 0), bool)
        self._moving = self._stale
        self._characters: Array = np.zeros((0, 0), np.uint32)

    def forget(self) -> None:
        self._area = None

    def draw(
        self,
        image: Image,
        area: Area,
        covered: Sequence[Area] = (),
        characters: Array | None = None,
    ) -> bytes:
        """`image` is as wide as `area`, and twice as tall. Text goes on the `covered` cells.

        A cell that has a word in `characters` shows that in place of its half-block.
        """
        if characters is None:
            characters = np.zeros((area.height, area.width), np.uint32)
        if area != self._area:
            self._area, self._shown, self._characters = area, image.copy(), characters
            self._stale = np.ones((area.height, area.width), bool)
            self._moving = ~self._stale
        steps = cv2.absdiff(image, self._shown)
        steps = np.maximum(steps[0::2], steps[1::2])
        step = np.maximum(np.maximum(steps[..., 0], steps[..., 1]), steps[..., 2])
        moving = step > _VISIBLE_STEP
        # A cell is sent once more as it settles, or whatever passed would leave a faint trail.
        changed = moving | self._stale | (self._moving & (step > 1))
        changed |= characters != self._characters
        self._moving, self._stale, self._characters = moving, np.zeros_like(moving), characters
        for part in covered:
            column = part.column - area.column
            self._stale[part.row - area.row, column : column + part.width] = True
        changed &= ~self._stale
        cells = np.flatnonzero(changed)
        if not len(cells):
            return b""
        rows, columns = np.divmod(cells, area.width)
        above = cells + rows * area.width
        below = above + area.width
        pixels = image.reshape(-1, 3)
        upper, lower = pixels.take(above, axis=0), pixels.take(below, axis=0)
        cv2.copyTo(image, changed.repeat(2, axis=0).view(np.uint8), self._shown)

        jumps = (columns == 0) | (np.diff(cells, prepend=-2) != 1)
        row_words = _THEN_MORE.take(rows + area.row + 1, mode="clip")
        column_words = _THEN_MOVE.take(columns + area.column + 1, mode="clip")
        words = [_CSI * jumps, row_words * jumps, column_words * jumps, *self._cell(upper, lower)]
        chosen = characters.take(cells)
        words[-1] = np.where(chosen, chosen, words[-1])
        table = np.empty((len(cells), len(words)), np.uint32)
        for index, word in enumerate(words):
            table[:, index] = word
        return table.tobytes().translate(None, b"\0") + b"\x1b[0m"

    def _cell(self, upper: Array, lower: Array) -> list[Array]:
        if self._colours > 256:
            top = [_THEN_MORE.take(upper[:, channel]) for channel in (2, 1, 0)]
            bottom = [_THEN_MORE.take(lower[:, channel]) for channel in (2, 1)]
            end = _THEN_STYLE.take(lower[:, 0])
            return [_FOREGROUND, _RGB, *top, _BACKGROUND, _RGB, *bottom, end, _UPPER_HALF]
        if self._colours == 256:
            first, second = _THEN_MORE.take(_palette(upper)), _THEN_STYLE.take(_palette(lower))
            return [_FOREGROUND, _INDEXED, first, _BACKGROUND, _INDEXED, second, _UPPER_HALF]
        brightness = (upper.astype(int) + lower) @ (1, 6, 3) // 20
        return [_SHADES.take(brightness * len(_SHADES) // 256)]


def _palette(pixels: Array) -> Array:
    """The nearest of xterm's 256 colours: its 6x6x6 cube, or its finer ramp of greys."""
    blue, green, red = pixels.T.astype(np.int16)
    cube = 16 + 36 * _CUBE_STEP[red] + 6 * _CUBE_STEP[green] + _CUBE_STEP[blue]
    grey = 232 + np.clip(((red + green + blue) // 3 - 3) // 10, 0, 23)
    nearest: Array = np.where(abs(red - green) + abs(green - blue) < 24, grey, cube)
    return nearest
