from pathlib import Path

import click

from hostcam.cli import options
from hostcam.cli.output import tell
from hostcam.cli.progress import progress_bar


@click.command("repair")
@click.argument("session", type=options.FILE)
@click.argument("out", type=options.FILE)
@options.force
def command(session: Path, out: Path, force: bool) -> None:
    """Close a cut-off or damaged recording, for other viewers.

    \b
    Example:
      hostcam repair cut.mcap whole.mcap
    """
    from hostcam.export.formats import staged
    from hostcam.recording.reader import Recording
    from hostcam.recording.writer import write_copy

    recording = Recording(session)
    options.refuse_to_overwrite(out, force)
    with progress_bar("Repairing") as progress, staged(out) as draft:
        write_copy(recording, draft, progress)
    state = "was cut off" if recording.cut_off else "was not cut off"
    content = "what is left of " if recording.damage else ""
    duration = recording.end - recording.begin
    tell(*recording.damage, f"{session} {state}. Wrote {out}, with {content}{duration:.1f} s.")
