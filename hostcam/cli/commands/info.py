import click

from hostcam.cli import options as shared
from hostcam.cli.sessions import opened, progress_bar
from hostcam.options import Options
from hostcam.session.kinds import Kind


@click.command("info")
@click.argument("source", metavar="SESSION", type=click.Path())
@shared.as_json
def command(source: str, as_json: bool) -> None:
    """What a recording holds: devices, tensors, counts and gaps.

    \b
    Example:
      hostcam info run.mcap
    """
    from hostcam.recording.player import Player
    from hostcam.reports.info import Facts, print_info

    with opened(source, Options(), Kind.RECORDING) as session:
        facts = Facts(session.findings)
        with progress_bar("Reading", session):
            for event in session.in_bulk():
                facts.add(event)
        print_info(session.source(Player).recording, facts, as_json)
