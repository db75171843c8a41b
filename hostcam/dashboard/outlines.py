"""Boxes as line characters, which are far thinner than a pixel of the half-block picture."""

import math
from collections.abc import Sequence

import numpy as np

from hostcam.dashboard.halfblocks import words_of
from hostcam.dashboard.layout import Area
from hostcam.images import Image
from hostcam.render.drawing import Mark
from hostcam.tensors.spec import Array

# Across, down, and the corners in reading order: of a solid box, and of a dashed one.
_SOLID, _DASHED = words_of(*"─│┌┐└┘").tolist(), words_of(*"═║╔╗╚╝").tolist()
_BRIGHTEST_BEHIND = 150  # of 255. The lines are light, and would be lost on anything brighter


def in_cells(mark: Mark, area: Area) -> Mark:
    """The mark with the cells of its box's corners in place of their pixels."""
    if mark.box is None:
        return mark
    left, right = _cells(mark.box[0], mark.box[2], area.width)
    top, bottom = _cells(mark.box[1] / 2, mark.box[3] / 2, area.height)
    return mark._replace(box=(left, top, right, bottom))


def outline(image: Image, marks: Sequence[Mark]) -> Array | None:
    """Each cell's character as a word for `HalfBlocks`, or 0. None if there are no boxes.

    The marks are in cells. The two pixels of a cell with a character become its colour and its
    background.
    """
    boxes = [(mark, mark.box) for mark in marks if mark.box and mark.is_upright]
    if not boxes:
        return None
    height, width = image.shape[0] // 2, image.shape[1]
    characters = np.zeros((height, width), np.uint32)
    owners = np.zeros((height, width), np.intp)
    for index, (mark, box) in enumerate(boxes):
        left, top, right, bottom = map(int, box)
        across, down, *corners = _DASHED if mark.is_dashed else _SOLID
        step = 2 if mark.is_dashed else 1  # the gaps let a box with the same outline show through
        # Each slice is a pair of opposite edges.
        rows = slice(top, bottom + 1, max(1, bottom - top))
        columns = slice(left, right + 1, max(1, right - left))
        characters[rows, left:right:step], owners[rows, left:right:step] = across, index
        characters[top:bottom:step, columns], owners[top:bottom:step, columns] = down, index
        characters[top, left], characters[top, right] = corners[:2]
        characters[bottom, left], characters[bottom, right] = corners[2:]
        owners[rows, columns] = index

    cells = np.flatnonzero(characters)
    above = cells + cells // width * width
    below = above + width
    pixels, owner = image.reshape(-1, 3), owners.take(cells)
    colours = np.array([mark.colour for mark, _ in boxes]).take(owner, axis=0)
    strengths = np.array([[mark.strength] for mark, _ in boxes]).take(owner, axis=0)
    behind = pixels.take(above, axis=0) / 2 + pixels.take(below, axis=0) / 2
    brightness = behind.max(axis=1, keepdims=True, initial=_BRIGHTEST_BEHIND)
    behind *= 1 - strengths * (1 - _BRIGHTEST_BEHIND / brightness)
    pixels[above], pixels[below] = behind + strengths * (colours - behind), behind
    return characters


def _cells(start: float, end: float, count: int) -> tuple[int, int]:
    """The cells that two edges lie in, or the two around them if that is the same one."""
    first, last = sorted((int(start), int(end)))
    if first == last:
        first = max(0, min(math.floor((start + end) / 2 - 0.5), count - 2))
        last = first + 1
    return first, min(last, count - 1)
