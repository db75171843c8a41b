"""Options that several commands share."""

import math
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from hostcam.errors import HostcamError, UsageError
from hostcam.recording import locks
from hostcam.sources.serial_port import DEFAULT_BAUD

_Command = TypeVar("_Command", bound=Callable[..., Any])

FILE = click.Path(dir_okay=False, path_type=Path)


class Number(click.FloatRange):
    """click's own range lets NaN through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return number if math.isfinite(number) else self.fail(f"{value} is no number.", param, ctx)

    def _describe_range(self) -> str:
        return f"{'over ' * self.min_open}{self.min:g}, up to {self.max:g}"


class Time(click.ParamType[float]):
    """Seconds into the session, as the events' `t` has them, or MM:SS or HH:MM:SS."""

    name = "time"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not re.fullmatch(r"(\d{1,4}:){0,2}(\d{1,9}\.?\d*|\.\d+)", str(value)):
            self.fail("write it as seconds, or as MM:SS.", param, ctx)
        return sum(float(part) * 60**at for at, part in enumerate(str(value).split(":")[::-1]))


POSITIVE = Number(0, 1e9, min_open=True)


def together(*options: Callable[[_Command], _Command]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def refuse_to_overwrite(path: Path, force: bool, *inputs: str) -> None:
    if path.exists() and any(os.path.exists(name) and path.samefile(name) for name in inputs):
        raise UsageError(f"{path} is being read, so it cannot be written too.")
    taken = any(path.iterdir()) if path.is_dir() else os.path.lexists(path)
    if taken and not force:
        raise HostcamError(f"{path} already exists.", "Choose another name, or add --force.")
    locks.refuse_if_in_use(path)


def _size(_: click.Context, __: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (found := re.fullmatch(r"([1-9]\d{0,4})[xX]([1-9]\d{0,4})", text)):
        raise click.BadParameter("write it as WIDTHxHEIGHT, such as 640x480.")
    return int(found[1]), int(found[2])


source = click.argument("source", required=False, type=click.Path(readable=False, allow_dash=True))
timeout = click.option(
    "--timeout", type=POSITIVE, default=30, metavar="S", help="How long to wait. [30]"
)
baud = click.option(
    "--baud",
    type=click.IntRange(1),
    default=DEFAULT_BAUD,
    metavar="N",
    help="For a UART. USB ignores it.",
)
since = click.option("--from", "since", type=Time(), help="Start at this time: seconds, or MM:SS.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
force = click.option("--force", is_flag=True, help="Overwrite an existing file.")

video = together(
    click.option(
        "--video",
        default="auto",
        metavar="WHICH",
        help="auto (the board's own), none, usb, tcp://HOST:PORT, a camera or a file.",
    ),
    click.option("--size", callback=_size, metavar="WxH", help="Ask a UVC camera for this size."),
    click.option("--fps", type=POSITIVE, metavar="N", help="Ask a UVC camera for this rate."),
)
showing = together(
    click.option("--duration", type=POSITIVE, metavar="S", help="Stop after this many seconds."),
    click.option("--plain", is_flag=True, help="Print lines in place of the dashboard."),
    as_json,
    click.option("--quiet", is_flag=True, help="Print only the summary."),
    click.option(
        "--picture",
        type=click.Choice(["auto", "blocks", "kitty", "iterm2"]),
        default="auto",
        help="How the dashboard draws the picture.",
    ),
)
recording = together(
    click.option("--log", metavar="PATH", help="Record to this .mcap file, or into this folder."),
    force,
)
