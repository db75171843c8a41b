import math
from pathlib import Path
from typing import Any

import click

from hostcam.cli import options
from hostcam.cli.output import tell
from hostcam.cli.progress import progress_bar
from hostcam.cli.tensor_options import tensor_options
from hostcam.errors import UsageError


@click.command("export")
@click.argument("session", type=click.Path(allow_dash=True))
@click.argument("out", type=click.Path())
@options.since
@click.option("--to", "until", type=options.Time(), help="Stop at this time.")
@click.option("--annotate", is_flag=True, help="Draw the results on the pictures.")
@options.force
@tensor_options
def command(
    session: str,
    out: str,
    since: float | None,
    until: float | None,
    annotate: bool,
    force: bool,
    **settings: Any,
) -> None:
    """Write a recording or a saved log in another format.

    OUT's ending chooses it:

    \b
      .txt    the console, byte for byte
      .jsonl  the events
      .csv    the value lines, raw and dequantised, and named series
      .npz    whole passes and value lines
      .mkv    the original JPEGs, at their true times
      NAME/   a folder of the original JPEGs

    \b
    Example:
      hostcam export run.mcap frames/ --from 10 --to 1:30 --annotate
    """
    from hostcam.export import formats
    from hostcam.session.offline import SavedSession
    from hostcam.session.settings import Settings

    ending, path, until = formats.format_of(out), Path(out), math.inf if until is None else until
    if annotate and ending not in formats.PICTURE_FORMATS:
        raise UsageError("--annotate draws on pictures.", "Export to a folder or an .mkv.")
    if since is not None and since > until:
        raise UsageError("--from is later than --to.")
    saved = SavedSession.open(session)
    if not saved.recording and (since or until < math.inf):
        raise UsageError(f"{session} is a console log, which has no times for --from and --to.")
    options.refuse_to_overwrite(path, force, session)
    pipeline = Settings(**settings).pipeline()
    with progress_bar("Exporting") as progress:
        items: formats.Items = saved.events(pipeline, progress, since, until)
        if ending == ".txt":  # which needs no parsing
            items = saved.console(progress, since, until)
        elif annotate:
            from hostcam.export.pictures import annotated

            items = annotated(items)
        try:
            formats.export(items, path, ending)
        finally:
            tell(*saved.source.flaws)
    tell(f"Wrote {out}")
