import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hostcam.cli import options
from hostcam.cli.output import tell
from hostcam.cli.tensor_options import tensor_options
from hostcam.cli.watch import running
from hostcam.errors import UsageError
from hostcam.session.wiring import sources

if TYPE_CHECKING:
    from hostcam.checks.compare.evidence import Evidence
    from hostcam.session.session import Session

_EXIT_STATUS = {"match": 0, "mismatch": 3, "inconclusive": 1}


@click.command("compare")
@options.source
@click.option("--reference", type=options.FILE, help="In place of --model: outputs, as an .npz.")
@click.option(
    "--passes", type=click.IntRange(1), default=8, metavar="N", help="How many to compare. [8]"
)
@options.timeout
@options.baud
@options.as_json
@tensor_options
def command(
    source: str | None,
    reference: Path | None,
    passes: int,
    timeout: float,
    baud: int,
    as_json: bool,
    **settings: Any,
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
    from hostcam.checks.compare.evidence import Evidence
    from hostcam.checks.compare.model import AgainstModel
    from hostcam.checks.compare.reference import AgainstReference
    from hostcam.render.jsonl import dumps
    from hostcam.reports.comparison import comparison_json, print_comparison
    from hostcam.session.saved_tensors import saved_tensors
    from hostcam.session.settings import Settings

    if (settings["model"] is None) == (reference is None):
        raise UsageError("Give either --model FILE.tflite or --reference FILE.npz.")
    known = Settings(**settings)
    model, decoding = known.model_file, known.decode_options
    host: AgainstModel | AgainstReference
    if reference:
        host = AgainstReference(reference, decoding)
    else:
        assert model
        host = AgainstModel(model, decoding)

    evidence = Evidence(passes, needs_input=model is not None)
    if source and source.lower().endswith(".npz"):
        for event in saved_tensors(Path(source), known) or ():
            evidence.add(event)
    else:
        with running(sources(source, baud=baud), settings) as session:
            _gather(session, evidence, timeout)
    comparison = host.compare(evidence)
    if as_json:
        click.echo(dumps(comparison_json(comparison)))
    else:
        print_comparison(comparison)
    sys.exit(_EXIT_STATUS[comparison.verdict])


def _gather(session: "Session", evidence: "Evidence", timeout: float) -> None:
    while not (session.finished or evidence.is_complete):
        for event in session.poll(0.05):
            reason = evidence.add(event)
            if reason and session.is_live:  # in time for the user to do something about it
                tell(f"Waiting for a pass of use. {reason}")
        if session.is_live and session.capture.clock.now() > timeout:
            session.capture.stop()
