import click

from hostcam.cli import options
from hostcam.cli.watch import ask_link_key, running
from hostcam.protocol.neuro_n6.commands import split_assignment
from hostcam.session.wiring import stream_source


@click.command("set")
@click.argument("assignments", nargs=-1, metavar="[NAME=VALUE]...")
@click.option("--port", metavar="PORT", help="The serial port of the board, if there are several.")
@click.option("--video", default="usb", metavar="WHICH", help="usb, or tcp://HOST:PORT.")
@options.as_json
def command(assignments: tuple[str, ...], port: str | None, video: str, as_json: bool) -> None:
    """List or set tunable values and camera controls.

    \b
    Examples:
      hostcam set
      hostcam set confidence=0.4 exposure=8000 gain=auto
    """
    from hostcam.render.controls_table import controls_table
    from hostcam.render.jsonl import dumps, to_json
    from hostcam.reports import describe as report
    from hostcam.session.tuning import tune

    for text in assignments:
        split_assignment(text)  # refuses a wrong one before the board is opened
    with running([stream_source(video, port, ask_link_key())], {}) as session:
        controls, outcomes = tune(session, assignments)
    if as_json:
        click.echo(dumps({key: to_json(controls)[key] or [] for key in ("tunables", "camera")}))
    elif not assignments:
        report.output().print(controls_table(controls))
    else:
        click.echo("\n".join(outcomes))
