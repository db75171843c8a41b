"""The command group."""

import importlib
import pkgutil

import click

from hostcam import signals
from hostcam.cli import commands

# These run until they are stopped. Any other command that a signal ends has not done its job.
_OPEN_ENDED = ("monitor", "demo", "replay")


class _Commands(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        found: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return found


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="hostcam", prog_name="hostcam")
@click.pass_context
def cli(context: click.Context) -> None:
    """See what the model on an edge-AI camera board puts out, and whether it is right.

    \b
    Examples:
      hostcam demo
      hostcam describe /dev/ttyACM0
    """
    if context.invoked_subcommand not in _OPEN_ENDED:
        context.with_resource(signals.interruptible())
