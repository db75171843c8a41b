import sys
from pathlib import Path

import click

from hostcam.cli import options as shared
from hostcam.cli.sessions import opened, progress_bar
from hostcam.cli.streams import tell
from hostcam.options import Options, check_compared_with
from hostcam.session.kinds import Kind

_EXIT_STATUS = {"match": 0, "mismatch": 3, "inconclusive": 1}


@click.command("compare")
@shared.source
@click.option(
    "--reference", type=shared.FILE, help="In place of --model: outputs, as .npz or .npy."
)
@click.option(
    "--passes", type=click.IntRange(1), default=8, metavar="N", help="How many to compare. [8]"
)
@shared.input_range
@shared.timeout
@shared.baud
@shared.video
@shared.as_json
@shared.arrays
@shared.tensors
@shared.as_options
def command(
    source: str | None,
    reference: Path | None,
    passes: int,
    timeout: float,
    as_json: bool,
    options: Options,
) -> None:
    """Check the board's outputs against the model, and name the fault.

    SOURCE is as for describe. For --model, its sketch has to send the input too: see `hostcam
    sketch --with-input`. The exit status is 0 for a match, 3 for a mismatch, and 1 if the passes
    cannot tell.

    \b
    Examples:
      hostcam compare --model yolov8n_int8.tflite
      hostcam compare run.mcap --reference onnx_outputs.npz
    """
    check_compared_with(options.model, reference)
    with opened(source, options, Kind.CONSOLES | Kind.TENSORS) as session:
        from hostcam.checks.compare.comparer import Comparer
        from hostcam.reports.comparison import print_comparison

        comparer = Comparer(session, reference)
        with progress_bar("Reading", session):
            usable = comparer.gather(passes, timeout, tell)
    with progress_bar("Comparing", comparer):
        comparison = comparer.compare(usable)
    print_comparison(comparison, as_json)
    sys.exit(_EXIT_STATUS[comparison.verdict])
