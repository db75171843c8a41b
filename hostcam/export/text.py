"""The console as it arrived, and the events as JSON lines."""

from pathlib import Path

from hostcam.export.formats import Items
from hostcam.packets import Console
from hostcam.recording.writer import create_private
from hostcam.render import jsonl


def write_console(items: Items, path: Path) -> None:
    with create_private(path) as file:
        file.writelines(item.data for item in items if isinstance(item, Console))


def write_events(items: Items, path: Path) -> None:
    with create_private(path) as file:
        file.writelines(
            jsonl.lines(item).encode() for item in items if not isinstance(item, Console)
        )
