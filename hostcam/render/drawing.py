"""Predictions drawn on a picture."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

import cv2
import numpy as np

from hostcam.images import Image
from hostcam.predictions import Box, Detection, Keypoint, Prediction, Score
from hostcam.tensors.pictures import View
from hostcam.tensors.spec import Array, finite_range

Colour = tuple[int, int, int]  # blue, green, red
Point = tuple[int, int]

# As red, green and blue. All are light, so that black text can be read on them.
_COLOURS = "5aff50 ffdc3c 46f0ff ff78ff ff965a 82beff c8ffbe ff82aa d2ff46 c8a0ff"
_PALETTE = [(blue, green, red) for red, green, blue in map(bytes.fromhex, _COLOURS.split())]
_WHITE: Colour = (255, 255, 255)
_BLACK: Colour = (0, 0, 0)
_TINT = 0.45  # the picture still shows through a mask
_FAR = 9  # pictures away: well out of sight, and within OpenCV's integers
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_MAP_TINT = 0.7
_MANY_KEYPOINTS = 100  # large dots would hide a face
_MOST_CLASSES = 3  # more would hide the picture
_DASH_STROKES = 4  # a dash's length: short enough for a small box to have several
_SMALL_BOX_DIGITS, _SMALL_BOX_LINES = 8, 4  # across and down. A caption would hide much of less


class Overlay(NamedTuple):
    prediction: Prediction
    view: View | None = None  # None if the coordinates are the picture's own
    strength: float = 1.0
    least_keypoint_score: float = 0.3
    is_dashed: bool = False  # and white, with its captions in brackets, to tell it from another


class Mark(NamedTuple):
    """A caption, and the box that it names, in pixels. With no box, it is about the whole."""

    text: str
    colour: Colour = _WHITE
    box: Box | None = None
    is_upright: bool = True
    is_dashed: bool = False
    strength: float = 1.0


class Spot(NamedTuple):
    left: int
    top: int
    width: int
    height: int


def draw(image: Image, overlays: Sequence[Overlay], upright_boxes: bool = True) -> list[Mark]:
    """Draws shapes in place, and gives the marks with the topmost last.

    A terminal has better ways to show text and upright boxes, so those can be left to the caller.
    """
    marks: list[Mark] = []
    for overlay in overlays:
        layer = image if overlay.strength >= 1 else image.copy()
        marks += _Painter(layer, overlay, upright_boxes).paint()
        if layer is not image:
            cv2.addWeighted(layer, overlay.strength, image, 1 - overlay.strength, 0, image)
    return marks


def write_captions(image: Image, marks: Sequence[Mark]) -> None:
    scale = max(0.4, image.shape[1] / 1500)
    (_, above), below = cv2.getTextSize("Ag", _FONT, scale, 1)

    def measure(text: str) -> tuple[int, int]:
        return cv2.getTextSize(text, _FONT, scale, 1)[0][0] + 4, above + below + 2

    for (x, y, width, height), mark in place_captions(marks, image.shape[:2], measure):
        cv2.rectangle(image, (x, y), (x + width - 1, y + height - 1), mark.colour, -1)
        cv2.putText(image, mark.text, (x + 2, y + above + 1), _FONT, scale, _BLACK, 1, cv2.LINE_AA)


def place_captions(
    marks: Sequence[Mark], shape: Sequence[int], measure: Callable[[str], tuple[int, int]]
) -> Iterator[tuple[Spot, Mark]]:
    """A spot for each caption, the topmost first, that covers no other caption and no small box.

    A caption that finds none is left out. `shape` is the picture's height and width, and `measure`
    gives a text's width and height.
    """
    rows, columns = shape
    taken = np.zeros(shape, bool)
    gap, line_height = measure(" ")
    small_width, _ = measure("0" * _SMALL_BOX_DIGITS)
    small_height = _SMALL_BOX_LINES * line_height
    for mark in marks:
        if mark.box:
            left, top, right, bottom = map(int, mark.box)
            if right - left < small_width and bottom - top < small_height:
                taken[top : bottom + 1, left : right + 1] = True
    for mark in _in_turns(marks):
        width, height = measure(mark.text)
        width = min(width, columns)
        for x, y in _corners_to_try(mark.box, width, height):
            x = max(0, min(x, columns - width))
            if 0 <= y <= rows - height and not taken[y : y + height, x : x + width].any():
                taken[y : y + height, max(0, x - gap) : x + width + gap] = True
                yield Spot(x, y, width, height), mark
                break


def _in_turns(marks: Sequence[Mark]) -> list[Mark]:
    """Those with no box, and then the best solid and dashed ones by turns."""
    solid = [mark for mark in reversed(marks) if mark.box and not mark.is_dashed]
    dashed = [mark for mark in reversed(marks) if mark.box and mark.is_dashed]
    boxed = [mark for pair in zip_longest(solid, dashed) for mark in pair if mark]
    return [mark for mark in reversed(marks) if not mark.box] + boxed


def _corners_to_try(box: Box | None, width: int, height: int) -> list[Point]:
    """Above the box, below it, and inside it. With no box, down the picture's left side."""
    if box is None:  # the key, and the classes of the host and of the board
        return [(0, row * height) for row in range(2 * _MOST_CLASSES + 1)]
    left, top, right, bottom = map(int, box)
    rows = (top - height, bottom + 1, top + 1, bottom - height)
    return [(x, y) for y in rows for x in (left, right + 1 - width)]


class _Painter:
    def __init__(self, image: Image, overlay: Overlay, upright_boxes: bool) -> None:
        self._upright_boxes = upright_boxes
        self._image = image
        self._overlay = overlay
        self._height, self._width = image.shape[:2]
        self._stroke = max(1, round(self._width / 400))

    def paint(self) -> Iterator[Mark]:
        prediction = self._overlay.prediction
        if prediction.class_map is not None:
            self._tint(prediction.class_map, (0, 0, 1, 1), None)
        if prediction.map is not None:
            self._shade(prediction.map)
        for found in reversed(prediction.detections or ()):  # the best ends up on top
            if found.box:
                yield self._detection(found, found.box)
        self._pose(prediction.keypoints or (), _WHITE)
        for entry in reversed((prediction.top or ())[:_MOST_CLASSES]):
            yield Mark(self._caption(entry))

    def _caption(self, named: Score | Detection) -> str:
        text = f"{named.label} {named.score:.2f}"
        return f"({text})" if self._overlay.is_dashed else text

    def _detection(self, found: Detection, box: Box) -> Mark:
        is_dashed = self._overlay.is_dashed
        colour = _WHITE if is_dashed else _PALETTE[(found.class_id or 0) % len(_PALETTE)]
        if found.mask is not None and found.mask.size:
            self._tint(found.mask, box, found.class_id or 0)
        left, top = self._inside(self._point(*box[:2]))
        right, bottom = self._inside(self._point(*box[2:]))
        if found.corners:
            self._outline([self._point(*corner) for corner in found.corners], colour)
        elif self._upright_boxes:
            self._outline([(left, top), (right, top), (right, bottom), (left, bottom)], colour)
        self._pose(found.keypoints, colour)
        text, pixels = self._caption(found), (left, top, right, bottom)
        return Mark(text, colour, pixels, not found.corners, is_dashed, self._overlay.strength)

    def _outline(self, corners: list[Point], colour: Colour) -> None:
        if not self._overlay.is_dashed:
            cv2.polylines(self._image, [np.array(corners)], True, colour, self._stroke)
            return
        for start, end in pairwise([*corners, corners[0]]):
            count = round(math.dist(start, end) / (2 * _DASH_STROKES * self._stroke)) + 1
            dashes = list(np.linspace(start, end, 2 * count).round().astype(int).reshape(-1, 2, 2))
            # A dark rim, or white would be lost on a bright scene.
            cv2.polylines(self._image, dashes, False, _BLACK, self._stroke + 1)
            cv2.polylines(self._image, dashes, False, colour, max(1, self._stroke - 1))

    def _pose(self, keypoints: Sequence[Keypoint], colour: Colour) -> None:
        least = self._overlay.least_keypoint_score
        seen = {i: self._point(x, y) for i, (x, y, score) in enumerate(keypoints) if score >= least}
        for a, b in self._overlay.prediction.bones:
            if a in seen and b in seen:
                cv2.line(self._image, seen[a], seen[b], colour, self._stroke)
        radius = self._width // (200 if len(keypoints) < _MANY_KEYPOINTS else 600)
        for point in seen.values():
            cv2.circle(self._image, point, radius, _WHITE, -1)

    def _tint(self, cells: Array, box: Box, class_id: int | None) -> None:
        """Colours the picture under each cell that is not zero."""
        region, under = self._under(cells, box)
        if not region.size:
            return
        # A map holds the classes.
        index = (under.astype(int) if class_id is None else class_id) % len(_PALETTE)
        colours = np.broadcast_to(np.array(_PALETTE, np.uint8)[index], region.shape)
        tinted = cv2.addWeighted(region, 1 - _TINT, colours.copy(), _TINT, 0)
        np.copyto(region, tinted, where=(under != 0)[..., None])

    def _shade(self, values: Array) -> None:
        """Values from 0 to 1 are a mask, which leaves the picture as it is where they are low."""
        region, under = self._under(values, (0, 0, 1, 1))
        low, high, _ = finite_range(values)
        if not region.size or low is None or high is None:
            return
        is_mask = low >= 0 and high <= 1
        shares = under if is_mask else (under - low) / (high - low or 1)
        shares = np.nan_to_num(shares).clip(0, 1).astype(np.float32)
        colours = cv2.applyColorMap((shares * 255).astype(np.uint8), cv2.COLORMAP_VIRIDIS)
        weights = _MAP_TINT * (shares if is_mask else np.ones_like(shares))
        region[:] = cv2.blendLinear(region, colours, 1 - weights, weights)

    def _under(self, cells: Array, box: Box) -> tuple[Image, Array]:
        """The part of the picture that a box covers, and there the cells that span the box."""
        (left, top), (right, bottom) = self._point(*box[:2]), self._point(*box[2:])
        xs = np.arange(max(left, 0), min(right, self._width))
        ys = np.arange(max(top, 0), min(bottom, self._height))
        if not (len(xs) and len(ys)):
            return self._image[:0], cells[:0]
        rows = (ys - top) * cells.shape[0] // (bottom - top)
        under = cells[rows][:, (xs - left) * cells.shape[1] // (right - left)]
        return self._image[ys[0] : ys[-1] + 1, xs[0] : xs[-1] + 1], under

    def _point(self, x: float, y: float) -> Point:
        if self._overlay.view:
            x, y = self._overlay.view.to_frame(x, y)
        # Keypoints are not clipped, and a broken model's can be anywhere.
        x, y = (min(_FAR, max(-_FAR, place)) if math.isfinite(place) else -_FAR for place in (x, y))
        return round(x * self._width), round(y * self._height)

    def _inside(self, point: Point) -> Point:
        return min(max(point[0], 0), self._width - 1), min(max(point[1], 0), self._height - 1)
