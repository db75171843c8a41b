from typing import Any

import click

from hostcam.cli import options
from hostcam.cli.output import tell
from hostcam.cli.tensor_options import tensor_options
from hostcam.cli.watch import watch
from hostcam.session.wiring import sources
from hostcam.sources.uvc import Mode


@click.command("demo")
@options.video
@options.baud
@options.recording
@options.showing
@tensor_options
def command(
    video: str, size: tuple[int, int] | None, fps: float | None, baud: int, **rest: Any
) -> None:
    """`monitor` on a simulated board.

    \b
    Example:
      hostcam demo --duration 10 --log demo.mcap
    """
    from hostcam.demo.board import LABELS_FILE, simulated_board

    rest["labels"] = rest["labels"] or LABELS_FILE
    tell("This board is simulated.")
    with simulated_board() as (console, stream):
        video = stream if video in ("auto", "usb") else video
        watch(sources(console, video, baud, Mode(size, fps)), "SIMULATED", **rest)
