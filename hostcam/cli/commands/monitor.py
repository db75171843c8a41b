from typing import Any

import click

from hostcam.cli import fail_on, options
from hostcam.cli.tensor_options import tensor_options
from hostcam.cli.watch import ask_link_key, watch
from hostcam.session.wiring import sources
from hostcam.sources.uvc import Mode


@click.command("monitor")
@options.source
@options.video
@options.baud
@options.recording
@options.showing
@fail_on.option
@tensor_options
def command(
    source: str | None,
    video: str,
    size: tuple[int, int] | None,
    fps: float | None,
    baud: int,
    **rest: Any,
) -> None:
    """The live dashboard: picture, tensors, values and console.

    SOURCE is a serial port or pyserial URL, a saved log, a recording, or - for standard input.
    Left out, it is the one board attached.

    \b
    Example:
      hostcam monitor /dev/ttyACM0 --log run.mcap
    """
    watch(sources(source, video, baud, Mode(size, fps), ask_link_key()), **rest)
