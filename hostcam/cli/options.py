"""Options that several commands share, and how they reach a command as one typed object."""

import dataclasses
import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from hostcam.options import DEFAULT_BAUD, IMAGENET_RANGES, Options

_Decorator = Callable[[Callable[..., None]], Callable[..., None]]

FILE = click.Path(dir_okay=False, path_type=Path)
_LONGEST_S = 1e9  # a thread cannot wait much longer


def gathered_into(kind: type, argument: str) -> _Decorator:
    """Gives a command, as `argument`, one `kind` made of the options that name its fields."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def gather(**values: object) -> None:
            names = [field.name for field in dataclasses.fields(kind) if field.name in values]
            gathered = kind(**{name: values.pop(name) for name in names})
            command(**values, **{argument: gathered})

        return gather

    return decorate


def together(*options: _Decorator) -> _Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def duration(text: str) -> float:
    if not 0 < float(text) <= _LONGEST_S:
        raise ValueError("give a number of seconds above 0.")
    return float(text)


def time(text: str) -> float:
    """Seconds into the session, as the events' `t` has them, or MM:SS or HH:MM:SS."""
    if not re.fullmatch(r"(\d{1,4}:){0,2}(\d{1,9}\.?\d*|\.\d+)", text):
        raise ValueError("write it as seconds, or as MM:SS.")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(":"))))


def _size(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"([1-9]\d{0,4})[xX]([1-9]\d{0,4})", text)):
        raise ValueError("write it as WIDTHxHEIGHT, such as 640x480.")
    return int(found[1]), int(found[2])


def _pairs(text: str, wanted: str) -> Any:
    numbers = [float(word) for word in text.replace(",", " ").split()]
    if not numbers or len(numbers) % 2:
        raise ValueError(f"give {wanted}.")
    return tuple(zip(numbers[::2], numbers[1::2], strict=True))


def _anchors(text: str) -> Any:
    return _pairs(text, "a width and a height for each, such as 0.5,0.5,0.07,0.25")


def _ranges(text: str) -> Any:
    if text.lower() == "imagenet":
        return IMAGENET_RANGES
    return _pairs(text, "the numbers for black and for white, such as 0,1 or -1,1")


def _names(text: str) -> Any:
    return tuple(name.strip() for name in text.split(","))


as_options = gathered_into(Options, "options")
source = click.argument("source", required=False, type=click.Path(readable=False, allow_dash=True))
timeout = click.option(
    "--timeout", type=duration, default=30, metavar="S", help="How long to wait. [30]"
)
baud = click.option(
    "--baud", type=int, default=DEFAULT_BAUD, metavar="N", help="For a UART. USB ignores it."
)
since = click.option("--from", "since", type=time, help="Start at this time: seconds, or MM:SS.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
force = click.option("--force", is_flag=True, help="Overwrite an existing file.")

video = together(
    click.option(
        "--video",
        default="auto",
        metavar="WHICH",
        help="auto (the board's own), none, usb, tcp://HOST:PORT, a camera or a file.",
    ),
    click.option("--size", type=_size, metavar="WxH", help="Ask a UVC camera for this size."),
    click.option("--fps", type=float, metavar="N", help="Ask a UVC camera for this rate."),
)
recording = together(
    click.option("--log", metavar="PATH", help="Record to this .mcap file, or into this folder."),
    force,
)
results = together(
    click.option("--family", metavar="NAME", help="Decode as this, such as yolov8_detect."),
    click.option("--labels", type=FILE, help="Class names: text, YAML, JSON, CSV and more."),
    click.option("--conf", type=float, metavar="X", help="Keep scores above this, from 0 to 1."),
    click.option("--iou", type=float, metavar="X", help="Drop boxes that overlap by more."),
)
tensors = together(
    click.option("--spec", type=FILE, help="The output of `describe --json`, for a missed header."),
    click.option(
        "--model", type=FILE, help="The .tflite or .onnx file that the sketch was built from."
    ),
    click.option("--dtype", metavar="TYPE", help="The outputs' type, such as uint8, if assumed."),
    results,
    click.option(
        "--anchors",
        type=_anchors,
        metavar="W,H,...",
        help="Pixels for yolov5_maps, fractions for st_yolox, cells for yolov2_grid.",
    ),
    click.option("--priors", type=FILE, help="For ssd: an .npy with rows of cx, cy, w, h."),
    click.option("--input-size", type=_size, metavar="WxH", help="The model's, if nothing says."),
    click.option("--decoder", type=FILE, metavar="X.py", help="Decode with your own function."),
)
arrays = click.option(
    "--arrays", type=_names, metavar="NAME,...", help="Which arrays of an .npz are the outputs."
)
input_range = click.option(
    "--input-range",
    type=_ranges,
    metavar="LOW,HIGH",
    help="What a model takes for black and white, or imagenet.",
)
picture = together(
    click.option("--image", type=FILE, help="The picture to run a model on, or to draw on."),
    input_range,
    click.option("--colours", type=click.Choice(["rgb", "bgr"]), help="A model's order. [rgb]"),
)
