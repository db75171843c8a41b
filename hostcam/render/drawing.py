"""Predictions drawn on a picture."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from hostcam.images import Image
from hostcam.predictions import Box, Detection, Keypoint, Prediction
from hostcam.tensors.pictures import View
from hostcam.tensors.spec import Array, finite_range

Colour = tuple[int, int, int]  # blue, green, red
Point = tuple[int, int]

# As red, green and blue. All are light, so that black text can be read on them.
_COLOURS = "5aff50 ffdc3c 46f0ff ff78ff ff965a 82beff c8ffbe ff82aa d2ff46 c8a0ff"
_PALETTE = [(blue, green, red) for red, green, blue in map(bytes.fromhex, _COLOURS.split())]
_WHITE: Colour = (255, 255, 255)
_TINT = 0.45  # the picture still shows through a mask
_FAR = 9  # pictures away: well out of sight, and within OpenCV's integers
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_MAP_TINT = 0.7
_MANY_KEYPOINTS = 100  # large dots would hide a face
_MOST_CLASSES = 3  # as many as fit on one line


class Overlay(NamedTuple):
    prediction: Prediction
    view: View | None = None  # None if the coordinates are the picture's own
    strength: float = 1.0
    least_keypoint_score: float = 0.3


class Caption(NamedTuple):
    corner: Point
    text: str
    colour: Colour


def draw(image: Image, overlays: Sequence[Overlay]) -> list[Caption]:
    """Draws shapes in place. Text is left to the caller, since a terminal has a better way."""
    captions: list[Caption] = []
    for overlay in overlays:
        layer = image if overlay.strength >= 1 else image.copy()
        captions += _Painter(layer, overlay).paint()
        if layer is not image:
            cv2.addWeighted(layer, overlay.strength, image, 1 - overlay.strength, 0, image)
    return captions


def write_captions(image: Image, captions: Sequence[Caption]) -> None:
    scale = max(0.4, image.shape[1] / 1500)
    for (x, y), text, colour in captions:
        (width, height), below = cv2.getTextSize(text, _FONT, scale, 1)
        x, y = max(0, min(x, image.shape[1] - width - 4)), max(0, y - height - below - 2)
        cv2.rectangle(image, (x, y), (x + width + 4, y + height + below + 2), colour, -1)
        cv2.putText(image, text, (x + 2, y + height + 1), _FONT, scale, (0, 0, 0), 1, cv2.LINE_AA)


class _Painter:
    def __init__(self, image: Image, overlay: Overlay) -> None:
        self._image = image
        self._overlay = overlay
        self._height, self._width = image.shape[:2]
        self._stroke = max(1, round(self._width / 400))

    def paint(self) -> Iterator[Caption]:
        prediction = self._overlay.prediction
        if prediction.class_map is not None:
            self._tint(prediction.class_map, (0, 0, 1, 1), None)
        if prediction.map is not None:
            self._shade(prediction.map)
        for found in reversed(prediction.detections or ()):  # the best ends up on top
            if found.box:
                yield self._detection(found, found.box)
        self._pose(prediction.keypoints or (), _WHITE)
        if prediction.top:
            best = prediction.top[:_MOST_CLASSES]
            text = "  ".join(f"{entry.label} {entry.score:.2f}" for entry in best)
            yield Caption((0, 0), text, _WHITE)

    def _detection(self, found: Detection, box: Box) -> Caption:
        colour = _PALETTE[(found.class_id or 0) % len(_PALETTE)]
        if found.mask is not None and found.mask.size:
            self._tint(found.mask, box, found.class_id or 0)
        first, last = (self._inside(self._point(*corner)) for corner in (box[:2], box[2:]))
        if found.corners:
            outline = np.array([self._point(*corner) for corner in found.corners])
            cv2.polylines(self._image, [outline], True, colour, self._stroke)
        else:
            cv2.rectangle(self._image, first, last, colour, self._stroke)
        self._pose(found.keypoints, colour)
        return Caption(first, f"{found.label} {found.score:.2f}", colour)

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
