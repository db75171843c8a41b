from pathlib import Path

import click

from hostcam.cli import options as shared
from hostcam.cli.sessions import opened, progress_bar
from hostcam.cli.streams import tell
from hostcam.errors import UsageError
from hostcam.files import refuse_to_overwrite
from hostcam.options import Options
from hostcam.session.kinds import Kind


@click.command("export")
@click.argument("source", metavar="SESSION", type=click.Path(allow_dash=True))
@click.argument("out", type=click.Path())
@shared.since
@click.option("--to", "until", type=shared.time, help="Stop at this time.")
@click.option("--annotate", is_flag=True, help="Draw the results on the pictures.")
@shared.force
@shared.tensors
@shared.as_options
def command(source: str, out: str, annotate: bool, options: Options) -> None:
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
    from hostcam.export.formats import FORMATS, PICTURE_FORMATS, format_of
    from hostcam.export.staging import staged

    ending = format_of(out)
    if annotate and ending not in PICTURE_FORMATS:
        raise UsageError("--annotate draws on pictures.", "Export to a folder or an .mkv.")
    refuse_to_overwrite(Path(out), options.force, source)
    with (
        opened(source, options, Kind.LOG | Kind.RECORDING) as session,
        progress_bar("Exporting", session),
        staged(Path(out)) as draft,
    ):
        if annotate:
            from hostcam.export.annotated import annotated  # loads OpenCV

            PICTURE_FORMATS[ending](annotated(session), draft)
        else:
            FORMATS[ending](session, draft)
    tell(f"Wrote {out}")
