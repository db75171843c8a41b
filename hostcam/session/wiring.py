"""From what the user typed to sources. Each is imported only if used, to open the port sooner."""

from collections.abc import Callable, Iterator
from pathlib import Path

from hostcam.errors import AbsentError, HostcamError, UsageError
from hostcam.recording.format import MAGIC
from hostcam.sources.base import Source
from hostcam.sources.board_video import BoardVideo
from hostcam.sources.console_file import ConsoleFile
from hostcam.sources.ports import find_port, list_ports, listing, the_board
from hostcam.sources.serial_port import DEFAULT_BAUD, SerialPort
from hostcam.sources.uvc import Mode, UvcCamera

AskKey = Callable[[], str] | None


def sources(
    source: str | None,
    video: str = "none",
    baud: int = DEFAULT_BAUD,
    mode: Mode | None = None,
    ask_key: AskKey = None,
) -> Iterator[Source]:
    """The console, then the video. The caller connects each before it asks for the next."""
    console = console_source(source, baud) if source else _attached_console(video, baud)
    if console:
        yield console
    if picture := _video_source(video, console, mode or Mode(), ask_key):
        yield picture


def _attached_console(video: str, baud: int) -> Source | None:
    """Video that was asked for outright is worth having even if the port is absent or busy."""
    try:
        port = SerialPort(the_board().path, baud)
    except AbsentError:
        if video in ("auto", "none", "usb"):
            raise
        return None
    try:
        port.connect()
    except HostcamError:
        if video in ("auto", "none"):
            raise
        return None
    return port


def console_source(name: str, baud: int = DEFAULT_BAUD) -> Source:
    path = Path(name)
    if is_recording(path):
        from hostcam.recording.playback import Playback
        from hostcam.recording.reader import Recording

        return Playback(Recording(path))
    if path.suffix.lower() in (".npz", ".tflite"):
        raise UsageError(
            f"{name} holds no console.", "`hostcam describe` reads it, and `decode` an .npz."
        )
    if name == "-" or path.is_file() or path.is_fifo():
        return ConsoleFile(name)
    if path.is_dir():
        raise UsageError(f"{name} is a folder.", "Name a port, a console log or a recording.")
    return SerialPort(name, baud)


def is_recording(path: Path) -> bool:
    if path.suffix.lower() == ".mcap":
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def stream_source(video: str, port_name: str | None, ask_key: AskKey) -> Source:
    """The board's own stream, without its console."""
    if video.startswith("tcp://"):
        from hostcam.sources.neuro_n6.tcp_stream import TcpStream

        return TcpStream(video, ask_key)
    if video != "usb":
        raise UsageError(f"--video does not take {video}.", "Write usb, or tcp://HOST:PORT.")
    port = find_port(port_name, list_ports()) if port_name else the_board()
    if port is None or port.usb is None or not port.is_board:
        raise AbsentError(f"{port_name} is not a running Neuro N6.", listing(list_ports()))
    return BoardVideo(port.usb, None)


def _video_source(video: str, console: Source | None, mode: Mode, ask_key: AskKey) -> Source | None:
    usb_port = console if isinstance(console, SerialPort) and console.usb else None
    if video in ("auto", "usb") and usb_port:
        return BoardVideo(usb_port, mode if video == "auto" else None)
    if video in ("auto", "none"):
        return None
    if video == "usb" or "://" in video:
        return stream_source(video, None, ask_key)
    if Path(video).is_file():
        from hostcam.sources.video_file import VideoFile

        return VideoFile(video)
    return UvcCamera(video, mode)
