"""What the simulated camera sees: three things that move, and where each of them is."""

import math
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from hostcam.images import Image
from hostcam.render.drawing import Colour, Point

WIDTH, HEIGHT = 800, 480
CLASSES = 3  # named in labels.txt
SUN_CENTRE, SUN_RADIUS = (700, 90), 40
_HORIZON = 300


class Thing(NamedTuple):
    """Centre and size, as fractions of the picture."""

    class_id: int
    score: float
    x: float
    y: float
    width: float
    height: float


def things(t: float) -> list[Thing]:
    ball = 0.5 + 0.38 * math.sin(t * 0.4), 0.8 - 0.35 * abs(math.sin(t * 1.1))
    car = 0.5 - 0.33 * math.sin(t * 0.45 + 1), 0.76
    balloon = 0.5 + 0.3 * math.sin(t * 0.3 + 2.2), 0.24 + 0.05 * math.sin(t * 1.3)
    sizes = (90 / WIDTH, 90 / HEIGHT), (220 / WIDTH, 110 / HEIGHT), (100 / WIDTH, 150 / HEIGHT)
    return [
        Thing(index, 0.84 + 0.1 * math.sin(t * 1.7 + 2 * index), *centre, *size)
        for index, (centre, size) in enumerate(zip((ball, car, balloon), sizes, strict=True))
    ]


def draw(t: float) -> Image:
    image = _backdrop().copy()
    ball, car, balloon = ((round(thing.x * WIDTH), round(thing.y * HEIGHT)) for thing in things(t))

    def disc(centre: Point, dx: int, dy: int, radius: int, colour: Colour) -> None:
        cv2.circle(image, (centre[0] + dx, centre[1] + dy), radius, colour, -1, cv2.LINE_AA)

    def block(centre: Point, box: tuple[int, ...], colour: Colour) -> None:
        x, y = centre
        cv2.rectangle(image, (x + box[0], y + box[1]), (x + box[2], y + box[3]), colour, -1)

    block(balloon, (-14, 15, 14, 55), (60, 60, 60))
    block(balloon, (-18, 52, 18, 75), (40, 80, 130))
    disc(balloon, 0, -25, 50, (170, 70, 200))
    block(car, (-60, -55, 55, -10), (190, 90, 30))
    block(car, (-48, -46, 43, -16), (250, 230, 200))
    block(car, (-110, -14, 110, 32), (190, 90, 30))
    disc(car, -62, 31, 24, (25, 25, 25))
    disc(car, 62, 31, 24, (25, 25, 25))
    disc(ball, 0, 0, 45, (30, 110, 245))
    disc(ball, -14, -14, 12, (150, 200, 255))
    return image


@cache
def _backdrop() -> Image:
    sky = np.linspace((200, 140, 80), (235, 220, 200), _HORIZON)
    grass = np.linspace((90, 150, 90), (40, 95, 45), HEIGHT - _HORIZON)
    image = np.concatenate([sky, grass]).astype(np.uint8)[:, None].repeat(WIDTH, axis=1)
    cv2.circle(image, SUN_CENTRE, SUN_RADIUS, (170, 245, 255), -1, cv2.LINE_AA)
    cv2.rectangle(image, (0, 370), (WIDTH, 440), (95, 90, 90), -1)
    cv2.putText(image, "SIMULATED", (16, 36), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (255, 255, 255), 2)
    return image
