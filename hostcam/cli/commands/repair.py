from pathlib import Path

import click

from hostcam.cli import options as shared
from hostcam.cli.sessions import progress_bar
from hostcam.cli.streams import tell
from hostcam.files import refuse_to_overwrite
from hostcam.options import Options
from hostcam.session.kinds import Kind
from hostcam.session.opening import open_session


@click.command("repair")
@click.argument("source", metavar="SESSION", type=click.Path())
@click.argument("out", type=shared.FILE)
@shared.force
def command(source: str, out: Path, force: bool) -> None:
    """Close a cut-off or damaged recording, for other viewers.

    \b
    Example:
      hostcam repair cut.mcap whole.mcap
    """
    from hostcam.export.staging import staged
    from hostcam.recording.player import Player
    from hostcam.recording.writer import write_copy

    refuse_to_overwrite(out, force)
    with open_session(source, Options(), Kind.RECORDING) as session:
        recording = session.source(Player).recording
        with progress_bar("Repairing", session), staged(out) as draft:
            write_copy(recording, session.packets(), draft)
    state = "was cut off" if recording.cut_off else "was not cut off"
    content = "what is left of " if recording.damage else ""
    duration = recording.end - recording.begin
    tell(*recording.damage, f"{source} {state}. Wrote {out}, with {content}{duration:.1f} s.")
