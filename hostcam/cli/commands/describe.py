from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hostcam.cli import fail_on as fail_on_findings
from hostcam.cli import options
from hostcam.cli.output import tell
from hostcam.cli.tensor_options import tensor_options
from hostcam.cli.watch import running
from hostcam.errors import HostcamError
from hostcam.session.wiring import sources

if TYPE_CHECKING:
    from hostcam.reports.overview import Overview
    from hostcam.session.session import Session


@click.command("describe")
@options.source
@options.timeout
@options.baud
@options.as_json
@fail_on_findings.option
@tensor_options
def command(
    source: str | None,
    timeout: float,
    baud: int,
    as_json: bool,
    fail_on: fail_on_findings.FailOn,
    **settings: Any,
) -> None:
    """A first look: tensors, first values, likely family, findings.

    SOURCE is a serial port or pyserial URL, a saved log, a recording, or - for standard input.
    Left out, it is the one board attached. A .tflite model or an .npz is described too.

    \b
    Example:
      hostcam describe /dev/ttyACM0
    """
    failure = None
    if source and source.lower().endswith((".tflite", ".onnx")):
        overview = _overview_of_model(settings | {"model": source})
    elif source and source.lower().endswith(".npz"):
        overview = _overview_of_file(Path(source), settings)
    else:
        with running(sources(source, baud=baud), settings) as session:
            from hostcam.reports.overview import Overview

            overview = Overview(session.pipeline.options)
            overview.gather(session, timeout, tell)
        failure = None if overview.has_model else _nothing_described(overview, session)
    with fail_on.checking(overview.findings):
        _show(overview, as_json)
        if failure:
            raise failure


def _overview_of_model(tensor_settings: dict[str, Any]) -> "Overview":
    from hostcam.events import Described
    from hostcam.reports.overview import Overview
    from hostcam.session.settings import Settings

    settings = Settings(**tensor_settings)
    model, pipeline, overview = (
        settings.model_file,
        settings.pipeline(),
        Overview(settings.decode_options),
    )
    assert model
    described = pipeline.analyse(Described(0, spec, model.tensors) for spec in model.tensors)
    overview.add([*described, *pipeline.finish()])
    overview.input_needs = model.input_needs()
    return overview


def _overview_of_file(path: Path, tensor_settings: dict[str, Any]) -> "Overview":
    from hostcam.reports.overview import Overview
    from hostcam.session.saved_tensors import saved_tensors
    from hostcam.session.settings import Settings

    settings = Settings(**tensor_settings)
    overview = Overview(settings.decode_options)
    overview.add(saved_tensors(path, settings) or ())
    return overview


def _show(overview: "Overview", as_json: bool) -> None:
    from hostcam.render.jsonl import dumps
    from hostcam.reports import describe as report

    if as_json:
        click.echo(dumps(report.overview_json(overview)))
    elif overview.has_model or overview.first or overview.findings:
        report.print_overview(overview)


def _nothing_described(overview: "Overview", session: "Session") -> HostcamError:
    name = session.capture.sources[0].name
    stopped = any(one.code in ("firmware_error", "board_crash") for one in overview.findings)
    if overview.first:
        return HostcamError(
            f"{name} gave values, but their header was missed.",
            "Press the board's reset button while hostcam is listening, or pass --spec.",
        )
    said = "".join(f"\n  {notice.text}" for notice in overview.notices)
    what = "described no tensors" if session.summary.console_bytes else "gave nothing"
    cause = f"{name} {what}." + (f" The firmware said:{said}" if said else "")
    if stopped and "[VISION] cfg.nn" not in said:
        return HostcamError(cause, "Mend that, and press reset while hostcam is listening.")
    return HostcamError(
        cause,
        "The usual cause: Vision.beginRawOnly runs only 256x256 models, and with a smaller one the "
        "sketch prints nothing. Otherwise, check that the inspection sketch is flashed, and press "
        "reset while hostcam is listening.",
    )
