"""The one function that opens a SOURCE. Every command that reads one, and the API, use it.

Nothing here imports NumPy before the port is being read, so the slow imports cost no data.
"""

import contextlib
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hostcam import files
from hostcam.errors import UsageError, naming_os_errors
from hostcam.options import Options
from hostcam.session.capture import Capture
from hostcam.session.kinds import Kind, identify
from hostcam.session.wiring import AskKey, sources

if TYPE_CHECKING:
    from hostcam.session.session import Session
    from hostcam.session.settings import Settings


def open_session(
    name: str | None, options: Options, wanted: Kind = Kind.ANY, ask_key: AskKey = None
) -> "Session":
    """`ask_key` asks the user for the board's link key, if there is anybody to ask."""
    with naming_os_errors(), contextlib.ExitStack() as on_failure:
        kind = identify(name, wanted, has_spec=options.spec is not None)
        if kind != Kind.RECORDING and (options.since or options.until is not None):
            raise UsageError(f"{name} is no recording, so it has no times for --from and --to.")
        log = _recording_path(name, kind, options)
        capture = None
        if kind in Kind.CONSOLES | Kind.STREAM:
            capture = Capture(sources(name, kind, options, ask_key))
            on_failure.callback(capture.close)

        from hostcam.session.session import Session
        from hostcam.session.settings import load_settings
        from hostcam.session.tensor_files import TensorFile

        path = Path(name or "")
        settings = load_settings(replace(options, model=path) if kind == Kind.MODEL else options)
        if capture and kind == Kind.RECORDING:
            settings = _with_stored_options(settings, capture)
        capture = capture or Capture([TensorFile(path, kind, settings)])
        session = Session(kind, capture, settings)
        if log and options.force:
            with files.not_in_use(log):
                log.unlink(missing_ok=True)
        if log:
            session.start_recording(log)
        on_failure.pop_all()
        return session


def _with_stored_options(settings: "Settings", capture: Capture) -> "Settings":
    from hostcam.recording.player import Player
    from hostcam.session.stored_options import with_defaults

    player = capture.sources[0]
    assert isinstance(player, Player)
    try:
        return with_defaults(settings, player.recording.options or "{}")
    except ValueError:
        player.recording.note_damaged_options()
        return settings


def _recording_path(name: str | None, kind: Kind, options: Options) -> Path | None:
    """Where `--log` goes: the .mcap file that it names, or a dated one in that folder."""
    if not options.log:
        return None
    if kind not in Kind.CONSOLES:
        raise UsageError(f"{name} has no console and no video, so there is nothing to record.")
    path = Path(options.log)
    is_folder = path.is_dir() or options.log.endswith(("/", "\\")) or not path.suffix
    if path.suffix.lower() == ".mcap" and not path.is_dir():
        files.refuse_to_overwrite(path, options.force, name or "", options.video)
        return path
    if path.is_file() or not is_folder:
        raise UsageError(
            f"{options.log} is neither a .mcap file nor a folder.",
            "Record to a .mcap file. `hostcam export` makes text and other formats from it.",
        )
    path.mkdir(parents=True, exist_ok=True)
    return files.dated_path(path, ".mcap")
