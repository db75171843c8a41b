from dataclasses import replace

import click

from hostcam.cli import options as shared
from hostcam.cli.streams import tell
from hostcam.cli.watch import Display, display_options, watch
from hostcam.options import Options
from hostcam.session.kinds import Kind


@click.command("demo")
@click.option("--video", type=click.Choice(["auto", "none"]), default="auto", help="none omits it.")
@shared.recording
@display_options
@shared.results
@shared.as_options
def command(options: Options, display: Display) -> None:
    """`monitor` on a simulated board.

    \b
    Example:
      hostcam demo --duration 10 --log demo.mcap
    """
    from hostcam.demo.board import LABELS_FILE, simulated_board

    tell("This board is simulated.")
    with simulated_board() as (console, stream):
        video = stream if options.video == "auto" else "none"
        options = replace(options, video=video, labels=options.labels or LABELS_FILE)
        watch(console, options, Kind.PORT, display, "SIMULATED")
