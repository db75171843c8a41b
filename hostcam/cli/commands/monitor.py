import click

from hostcam.cli import options as shared
from hostcam.cli.fail_on import fail_on_option
from hostcam.cli.watch import Display, display_options, watch
from hostcam.options import Options
from hostcam.session.kinds import Kind


@click.command("monitor")
@shared.source
@shared.video
@shared.baud
@shared.recording
@display_options
@fail_on_option
@shared.tensors
@shared.as_options
def command(source: str | None, options: Options, display: Display) -> None:
    """The live dashboard: picture, tensors, values and console.

    SOURCE is a serial port or pyserial URL, a saved log, a recording, or - for standard input.
    Left out, it is the one board attached.

    \b
    Example:
      hostcam monitor /dev/ttyACM0 --log run.mcap
    """
    watch(source, options, Kind.CONSOLES, display, "hostcam")
