import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hostcam.cli import options as shared
from hostcam.cli import streams
from hostcam.cli.fail_on import FailOn, fail_on_option
from hostcam.cli.sessions import opened, progress_bar
from hostcam.errors import HostcamError, UsageError
from hostcam.files import refuse_to_overwrite
from hostcam.options import Options
from hostcam.session.kinds import Kind, what_hostcam_reads

if TYPE_CHECKING:
    from hostcam.events import Event
    from hostcam.session.session import Session


@click.command("decode")
@click.argument("file", type=click.Path(allow_dash=True))
@click.option("--save", type=shared.FILE, metavar="X.npz", help="Write the dense tensors.")
@click.option("--draw", type=shared.FILE, metavar="X.png", help="Write the last result, drawn.")
@click.option("--numbers", is_flag=True, help="Show every pass's numbers, decoded or not.")
@shared.picture
@shared.arrays
@click.option("--padding", type=click.Choice(["cblock16", "hwc"]), help="A SiMa dump's encoding.")
@shared.force
@shared.as_json
@fail_on_option
@shared.tensors
@shared.as_options
def command(
    file: str,
    save: Path | None,
    draw: Path | None,
    numbers: bool,
    as_json: bool,
    fail_on: FailOn,
    options: Options,
) -> None:
    """Decode saved tensors, or try a model on a picture.

    FILE is an .npz or .npy, a log or recording with passes, a raw dump with --spec, or a .tflite or
    .onnx model with --image.

    \b
    Examples:
      hostcam decode passes.npz --labels coco.txt --draw boxes.png
      hostcam decode model.tflite --image photo.jpg
      hostcam decode dump.bin --spec boxdecoder.json --save dense.npz
    """
    from hostcam.export.arrays import write_npz
    from hostcam.export.staging import staged

    if draw and draw.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise UsageError("--draw writes a .png or a .jpg.")
    for path in filter(None, (save, draw)):
        refuse_to_overwrite(path, options.force, file, str(options.image or ""))

    wanted = Kind.LOG | Kind.RECORDING | Kind.TENSORS | Kind.MODEL
    with (
        opened(file, options, wanted) as session,
        fail_on.checking(session.findings),
        # On a terminal, the lines themselves show the progress.
        progress_bar("Decoding", session, is_wanted=not sys.stdout.isatty()),
    ):
        if session.kind == Kind.MODEL and not options.image:
            raise UsageError(
                f"{file} is a model file.", "Give a picture to run it on with --image."
            )
        if session.kind != Kind.MODEL and options.image and not draw:
            raise UsageError("--image is what --draw draws on.", "Add --draw X.png.")
        only_prints = not (save or draw or fail_on.codes)
        events = _printed(session, as_json, numbers, only_prints)
        if draw:
            from hostcam.export.annotated import drawing_last_result  # loads OpenCV

            events = drawing_last_result(events, draw, options.image)
        if save:
            with staged(save) as draft:
                write_npz(events, draft)
        for _ in events:
            pass
    fail_on.refuse_doubt(session)


def _printed(
    session: "Session", as_json: bool, every_number: bool, only_prints: bool
) -> Iterator["Event"]:
    from hostcam.events import Described, Frame, Link, Log, Pass, Result, Statistics, Values
    from hostcam.render import jsonl, plain, tensor_numbers

    seen = set()
    whole = None
    for event in session:
        whole = event if isinstance(event, Pass) else whole
        if not isinstance(event, Link | Log | Values | Frame | Pass):
            sys.stdout.write(jsonl.lines(event) if as_json else plain.line(event))
        # The first pass that is not decoded shows a person the layout.
        is_first = isinstance(event, Statistics) and Statistics not in seen and not as_json
        if whole and (is_first or (every_number and isinstance(event, Result | Statistics))):
            sys.stdout.write(tensor_numbers.of_pass(whole, as_json))
        seen.add(type(event))
        yield event
        if only_prints and streams.output.error and Result in seen:
            return  # as after `| head`
    if seen.isdisjoint((Pass, Result)):
        hint = "`hostcam sketch` writes a sketch that sends them."
        raise HostcamError(
            f"{session.name} has no whole pass to decode.",
            hint if Described in seen else f"{hint} {what_hostcam_reads()}",
        )
    options = session.settings.options
    if options.family and session.settings.decoding.family and Result not in seen:
        raise HostcamError(f"Nothing could be decoded as {options.family}.", "The notice says why.")
    if options.decoder and Result not in seen:
        raise HostcamError(f"{options.decoder} gave no result for any pass.")
