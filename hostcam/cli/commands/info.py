from pathlib import Path

import click

from hostcam.cli import options
from hostcam.cli.output import tell
from hostcam.cli.progress import progress_bar


@click.command("info")
@click.argument("session", type=options.FILE)
@options.as_json
def command(session: Path, as_json: bool) -> None:
    """What a recording holds: devices, tensors, counts and gaps.

    \b
    Example:
      hostcam info run.mcap
    """
    from hostcam.recording.playback import Playback
    from hostcam.recording.reader import Recording
    from hostcam.render.jsonl import dumps
    from hostcam.reports.facts import Facts
    from hostcam.reports.info import info_json, print_info
    from hostcam.session.offline import SavedSession
    from hostcam.session.settings import Settings

    recording, facts = Recording(session), Facts()
    with progress_bar("Reading") as progress:
        pipeline = Settings().pipeline()
        for event in SavedSession(Playback(recording)).events(pipeline, progress):
            facts.add(event)
    if as_json:
        click.echo(dumps(info_json(recording, facts)))
    else:
        print_info(recording, facts)
    tell(*recording.flaws)
