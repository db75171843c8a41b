import click

from hostcam.cli import options as shared
from hostcam.cli.fail_on import FailOn, fail_on_option
from hostcam.cli.sessions import opened, progress_bar
from hostcam.cli.streams import tell
from hostcam.options import Options
from hostcam.session.kinds import Kind


@click.command("describe")
@shared.source
@shared.timeout
@shared.baud
@shared.as_json
@fail_on_option
@shared.arrays
@shared.tensors
@shared.as_options
def command(
    source: str | None, timeout: float, as_json: bool, fail_on: FailOn, options: Options
) -> None:
    """A first look: tensors, first values, likely family, findings.

    SOURCE is a serial port or pyserial URL, a saved log, a recording, or - for standard input.
    Left out, it is the one board attached. A model file, an .npz or an .npy is described too.

    \b
    Example:
      hostcam describe /dev/ttyACM0
    """
    with opened(source, options, Kind.ANY) as session, progress_bar("Reading", session):
        from hostcam.reports.describe import print_overview
        from hostcam.reports.overview import Overview

        if session.is_live:
            session.stop_at(timeout)
        overview = Overview(session, tell)
    with fail_on.checking(overview.findings):
        print_overview(overview, as_json)
        if not overview.has_model:
            raise overview.why_no_model()
    fail_on.refuse_doubt(session)
