import sys
from pathlib import Path

import click

from hostcam.cli import options as shared
from hostcam.cli.sessions import opened
from hostcam.cli.streams import tell
from hostcam.errors import UsageError
from hostcam.options import Options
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
@shared.timeout
@shared.baud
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
    if (options.model is None) == (reference is None):
        raise UsageError("Give either --model FILE or --reference FILE.")
    with opened(source, options, Kind.CONSOLES | Kind.TENSORS) as session:
        from hostcam.checks.compare.evidence import Evidence
        from hostcam.checks.compare.model import AgainstModel
        from hostcam.checks.compare.reference import AgainstReference
        from hostcam.reports.comparison import print_comparison

        model, decoding = session.settings.model, session.settings.decoding
        host: AgainstModel | AgainstReference
        if model:
            host = AgainstModel(model, decoding)
        elif reference:
            host = AgainstReference(reference, options.arrays or (), decoding)
        if session.is_live:
            session.stop_at(timeout)
        evidence = Evidence(passes, needs_input=model is not None)
        for event in session:
            reason = evidence.add(event)
            if reason and session.is_live:  # in time for the user to do something about it
                tell(f"Waiting for a usable pass. {reason}")
            if evidence.is_complete:
                break
    comparison = evidence.with_board_fault(host.compare(evidence))
    print_comparison(comparison, as_json)
    sys.exit(_EXIT_STATUS[comparison.verdict])
