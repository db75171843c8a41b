import click

from hostcam.cli import options as shared
from hostcam.cli.sessions import opened
from hostcam.cli.streams import tell
from hostcam.options import Options
from hostcam.session.kinds import Kind


@click.command("set")
@click.argument("assignments", nargs=-1, metavar="[NAME=VALUE]...")
@click.option("--port", metavar="PORT", help="The serial port of the board, if there are several.")
@click.option("--video", default="usb", metavar="WHICH", help="usb, or tcp://HOST:PORT.")
@shared.as_json
@shared.as_options
def command(
    assignments: tuple[str, ...], port: str | None, as_json: bool, options: Options
) -> None:
    """List or set tunable values and camera controls.

    \b
    Examples:
      hostcam set
      hostcam set confidence=0.4 exposure=8000 gain=auto
    """
    from hostcam.protocol.neuro_n6.commands import split_assignments
    from hostcam.render import jsonl, tables
    from hostcam.session.tuning import tune

    wanted = split_assignments(assignments)
    with opened(port, options, Kind.STREAM) as session:
        controls, outcomes = tune(session, wanted)
    if as_json:
        fields = jsonl.to_json(controls)
        click.echo(jsonl.dumps({key: fields[key] or [] for key in ("tunables", "camera")}))
        tell(*outcomes)
    elif wanted:
        click.echo("\n".join(outcomes))
    else:
        tables.output().print(tables.controls_table(controls))
