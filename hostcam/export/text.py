"""The console as it arrived, and the events as JSON lines."""

from pathlib import Path

from hostcam.files import create_private
from hostcam.packets import Console, Loss
from hostcam.protocol.console.parser import LOSS_MARK
from hostcam.render import jsonl
from hostcam.session.session import Session


def write_console(session: Session, path: Path) -> None:
    with create_private(path) as file:
        has_gap = False
        for packet in session.packets():
            if isinstance(packet, Loss) and packet.what == "console":
                file.write(LOSS_MARK.encode())  # so that the lines on either side are not joined
                has_gap = True
            elif isinstance(packet, Console):
                file.write(b"\n" + packet.data if has_gap and packet.starts_line else packet.data)
                has_gap = False


def write_events(session: Session, path: Path) -> None:
    with create_private(path) as file:
        file.writelines(jsonl.lines(event).encode() for event in session.in_bulk())
