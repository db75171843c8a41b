"""Which sources a name and --video stand for. Video is imported once the port is being read."""

from collections.abc import Callable, Iterator
from pathlib import Path

from hostcam.errors import AbsentError, HostcamError, UsageError
from hostcam.options import Options
from hostcam.session.kinds import Kind, check_console
from hostcam.sources.base import Source
from hostcam.sources.console_file import ConsoleFile
from hostcam.sources.ports import find_port, list_ports, listing, the_board
from hostcam.sources.serial_port import SerialPort

AskKey = Callable[[], str] | None


def sources(name: str | None, kind: Kind, options: Options, ask_key: AskKey) -> Iterator[Source]:
    """The console, then the video. The caller connects each before it asks for the next."""
    if kind == Kind.STREAM:
        yield _board_stream(options, name, ask_key)
        return
    console = _named_console(name, kind, options) if name else _attached_console(options)
    if console:
        yield console
    if video := _video(console, options, ask_key):
        yield video


def _named_console(name: str, kind: Kind, options: Options) -> Source:
    if kind == Kind.PORT:
        return SerialPort(name, options.baud)
    if kind == Kind.LOG:
        return ConsoleFile(name, check_console)
    from hostcam.recording.player import Player

    return Player(Path(name), options)


def _attached_console(options: Options) -> Source | None:
    """Video that was asked for outright is worth having even if the port is absent or busy."""
    try:
        port = SerialPort(the_board().path, options.baud)
    except AbsentError:
        if options.video in ("auto", "none", "usb"):
            raise
        return None
    try:
        port.connect()
    except HostcamError:
        if options.video in ("auto", "none"):
            raise
        return None
    return port


def _video(console: Source | None, options: Options, ask_key: AskKey) -> Source | None:
    from hostcam.sources.neuro_n6.board_video import BoardVideo
    from hostcam.sources.uvc import UvcCamera

    video = options.video
    if video in ("auto", "usb") and isinstance(console, SerialPort) and console.usb:
        return BoardVideo(console, options)
    if video in ("auto", "none"):
        return None
    if video == "usb" or "://" in video:
        return _board_stream(options, None, ask_key)
    if Path(video).is_file():
        from hostcam.sources.video_file import VideoFile

        return VideoFile(video)
    return UvcCamera(video, options)


def _board_stream(options: Options, port_name: str | None, ask_key: AskKey) -> Source:
    from hostcam.sources.neuro_n6.board_video import BoardVideo

    if options.video.startswith("tcp://"):
        from hostcam.sources.neuro_n6.tcp_stream import TcpStream

        return TcpStream(options.video, ask_key)
    if options.video != "usb":
        raise UsageError(f"--video does not take {options.video}.", "Write usb or tcp://HOST:PORT.")
    port = find_port(port_name, list_ports()) if port_name else the_board()
    if port is None or port.usb is None or not port.is_board:
        raise AbsentError(f"{port_name} is not a running Neuro N6.", listing(list_ports()))
    return BoardVideo(port.usb, options)
