from pathlib import Path
from typing import Any

import click

from hostcam.cli import fail_on, options
from hostcam.cli.tensor_options import tensor_options
from hostcam.cli.watch import wants_dashboard, watch


@click.command("replay")
@click.argument("session", type=options.FILE)
@click.option(
    "--speed", type=options.POSITIVE, default=1, metavar="X", help="Times the recorded pace."
)
@options.since
@options.showing
@fail_on.option
@tensor_options
def command(session: Path, speed: float, since: float | None, **rest: Any) -> None:
    """`monitor` on a recording, with pause, step and seek.

    \b
    Example:
      hostcam replay run.mcap --speed 2 --from 1:30
    """
    from hostcam.recording.playback import Player
    from hostcam.recording.reader import Recording

    hold = wants_dashboard(rest["plain"], rest["as_json"], rest["quiet"])
    watch([Player(Recording(session), speed, since, hold)], "REPLAY", since=since, **rest)
