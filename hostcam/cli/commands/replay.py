from dataclasses import replace

import click

from hostcam.cli import options as shared
from hostcam.cli.fail_on import fail_on_option
from hostcam.cli.watch import Display, display_options, watch
from hostcam.options import Options
from hostcam.session.kinds import Kind


@click.command("replay")
@click.argument("source", metavar="SESSION", type=click.Path())
@click.option("--speed", type=float, default=1, metavar="X", help="Times the recorded pace.")
@shared.since
@display_options
@fail_on_option
@shared.tensors
@shared.as_options
def command(source: str, options: Options, display: Display) -> None:
    """`monitor` on a recording, with pause, step and seek.

    \b
    Example:
      hostcam replay run.mcap --speed 2 --from 1:30
    """
    options = replace(options, waits_at_end=display.is_dashboard)
    watch(source, options, Kind.RECORDING, display, "REPLAY")
