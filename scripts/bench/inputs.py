"""Inputs, drawn anew for each run so that nothing can be tuned to them. SEED repeats a run's."""

import os
import re
import secrets
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from tests.support.samples import hc_description, hc_pass

SEED = int(os.getenv("SEED") or secrets.randbelow(10**6))
RANDOM = np.random.default_rng(SEED)
_WORDS = np.array(re.findall(r"[a-z]{2,}", (Path(__file__).parents[2] / "README.md").read_text()))


def value_lines(width: int, size: int) -> bytes:
    rows = RANDOM.integers(-128, 128, (20_000 * 4 // width, width)).tolist()
    block = "".join("".join(f"{value} " for value in row) + "\r\n" for row in rows).encode()
    return block * max(1, size // len(block))


def text_line() -> str:
    """Random words and numbers in one of the forms of a log. Half have brackets, colons or `=`."""
    tag, first, second, third = RANDOM.choice(_WORDS, 4)
    count, size = RANDOM.integers(0, (100_000, 300))
    forms = (
        f"{first} {second} {third}",
        f"{first.title()} {second} is {third} after {size} ms.",
        f"{first} {count} of {second} {third} {size}",
        f"{first} - {second} ({third})",
        f"[{tag.upper()}] {first}={count} {second}={size}fps",
        f"[{count:6}] {tag}: {first} {second} = {size / 7:.2f}",
        f"I ({count}) {tag}: {first} {second} {third} {size}",
        f"{first}: {size}, {second}: {count}",
    )
    return forms[RANDOM.integers(len(forms))]


def value_line() -> str:
    return "".join(f"{value} " for value in RANDOM.integers(-128, 128, 4))


def plotter_line() -> str:
    return ",".join(f"{value:.2f}" for value in RANDOM.normal(0, 30, 3))


def named_plotter_line() -> str:
    return "x:{:.2f},y:{:.2f},z:{:.2f}".format(*RANDOM.normal(0, 30, 3))


def in_turn(size: int, *makers: Callable[[], str]) -> bytes:
    """A line from each maker, again and again."""
    block = "".join(f"{make()}\r\n" for _ in range(5000) for make in makers).encode()
    return block * max(1, round(size / len(block)))


def detector_head(rows: int = 84, cells: int = 8400) -> np.ndarray:
    """An int8 YOLOv8 head, scale 1/255 from -128, in which 12 cells see each of 5 objects."""
    head = RANDOM.integers(-128, -125, (1, rows, cells), np.int8)
    coarsest = round((cells / 21) ** 0.5)
    grids = [coarsest * factor for factor in (4, 2, 1)]
    centres = [(np.indices((grid, grid))[::-1].reshape(2, -1) + 0.5) / grid for grid in grids]
    head[0, :2] = np.hstack(centres) * 255 - 128
    head[0, 2:4] = RANDOM.integers(-120, -90, (2, cells))
    for cell in RANDOM.choice(cells // 12, 5, replace=False) * 12:
        box = np.vstack([head[0, :2, cell, None].clip(max=120), RANDOM.integers(-80, -30, (2, 1))])
        head[0, :4, cell : cell + 12] = box + RANDOM.integers(0, 3, (4, 12))
        head[0, RANDOM.integers(4, rows), cell : cell + 12] = RANDOM.integers(0, 120, 12)
    return head


def pass_lines(count: int) -> bytes:
    heads = [detector_head(cells=1344) for _ in range(7)]
    lines = [hc_description("out[0]", heads[0], 1 / 255, -128)]
    return b"".join(lines + [one for n in range(count) for one in hc_pass(n, out0=heads[n % 7])])


def segmentation_passes(count: int) -> bytes:
    """DeepLab's output: the logits of 21 classes, each smooth over the picture."""
    coarse = RANDOM.normal(0, 4, (9, 9, 21)).astype(np.float32)
    logits = np.stack([cv2.resize(plane, (513, 513)) for plane in coarse.T], axis=-1)[None]
    lines = [line for n in range(count) for line in hc_pass(n, out0=np.roll(logits, n, axis=1))]
    return b"".join([hc_description("out[0]", logits), *lines])


def clip(count: int, width: int = 800, height: int = 480, pan: int = 3) -> list[bytes]:
    """JPEGs as the board makes them: a pan over detail at every scale, with sensor noise."""
    size = width + pan * count, height
    scene = np.full((*size[::-1], 3), 128, np.float32)
    for grain in (256, 128, 64, 32, 16, 8, 4, 2):
        shape = size[1] // grain + 2, size[0] // grain + 2
        octave = RANDOM.normal(0, 1, (*shape, 1)) + RANDOM.normal(0, 0.4, (*shape, 3))
        scene += (
            cv2.resize(octave.astype(np.float32), size, interpolation=cv2.INTER_CUBIC)
            * 2.2
            * grain**0.45
        )
    options = [
        cv2.IMWRITE_JPEG_QUALITY,
        80,
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR,
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR_422,
    ]
    pictures = []
    for number in range(count):
        noise = 3 * RANDOM.standard_normal((height, width, 3), np.float32)
        image = np.clip(scene[:, pan * number :][:, :width] + noise, 0, 255).astype(np.uint8)
        pictures.append(cv2.imencode(".jpg", image, options)[1].tobytes())
    return pictures
