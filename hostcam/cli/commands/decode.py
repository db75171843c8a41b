import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from hostcam.cli import fail_on as fail_on_findings
from hostcam.cli import options, streams
from hostcam.cli.output import tell
from hostcam.cli.tensor_options import tensor_options
from hostcam.errors import HostcamError, UsageError

if TYPE_CHECKING:
    from hostcam.events import Event, Finding


@click.command("decode")
@click.argument("file", type=click.Path(allow_dash=True))
@click.option("--save", type=options.FILE, metavar="X.npz", help="Write the dense tensors.")
@click.option("--draw", type=options.FILE, metavar="X.png", help="Write the last result, drawn.")
@click.option("--image", type=options.FILE, help="The camera picture to draw on.")
@click.option("--padding", type=click.Choice(["cblock16", "hwc"]), help="A SiMa dump's encoding.")
@options.force
@options.as_json
@fail_on_findings.option
@tensor_options
def command(
    file: str,
    save: Path | None,
    draw: Path | None,
    image: Path | None,
    padding: Literal["cblock16", "hwc"] | None,
    force: bool,
    as_json: bool,
    fail_on: fail_on_findings.FailOn,
    **tensor_settings: Any,
) -> None:
    """Decode saved tensors.

    FILE is an .npz, a log or recording with passes, or a raw dump with --spec.

    \b
    Examples:
      hostcam decode passes.npz --labels coco.txt --draw boxes.png
      hostcam decode dump.bin --spec boxdecoder.json --save dense.npz
    """
    from hostcam.export import formats
    from hostcam.session.offline import SavedSession
    from hostcam.session.saved_tensors import saved_tensors
    from hostcam.session.settings import Settings

    if draw and draw.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise UsageError("--draw writes a .png or a .jpg.")
    if image and not draw:
        raise UsageError("--image is what --draw draws on.", "Add --draw X.png.")
    for path in filter(None, (save, draw)):
        options.refuse_to_overwrite(path, force, file)

    settings, saved = Settings(**tensor_settings), None
    events = saved_tensors(Path(file), settings, padding)
    if events is None:
        saved = SavedSession.open(file)
        events = saved.events(settings.pipeline(), progress=lambda _: None)
    findings: list[Finding] = []
    only_prints = not (save or draw or fail_on.codes)
    events = _printed(events, as_json, settings.family, findings, only_prints)
    if draw:
        from hostcam.export.pictures import drawing_last_result

        events = drawing_last_result(events, draw, image)
    with fail_on.checking(findings):
        try:
            if save:
                formats.export(events, save, ".npz")
            for _ in events:
                pass
        finally:
            tell(*(saved.source.flaws if saved else ()))


def _printed(
    events: Iterable["Event"],
    as_json: bool,
    family: str | None,
    findings: list["Finding"],
    only_prints: bool,
) -> Iterator["Event"]:
    from hostcam.events import Finding, Frame, Log, Pass, Result, Values
    from hostcam.packets import Link
    from hostcam.render import jsonl, plain

    seen = set()
    for event in events:
        seen.add(type(event))
        if not isinstance(event, Link | Log | Values | Frame | Pass):
            sys.stdout.write(jsonl.lines(event) if as_json else plain.line(event))
        if isinstance(event, Finding):
            findings.append(event)
        yield event
        if only_prints and streams.output.error and Result in seen:
            return  # as after `| head`
    if seen.isdisjoint((Pass, Result)):
        raise HostcamError(
            "There is no whole pass to decode.",
            "`hostcam sketch` writes a sketch that sends them. A raw dump needs --spec.",
        )
    if family and Result not in seen:
        raise HostcamError(f"Nothing could be decoded as {family}.", "The notice says why.")
