"""What `monitor` and its kin share: run a session, and show it in the form that was asked for."""

import contextlib
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hostcam import signals
from hostcam.cli import streams
from hostcam.cli.fail_on import FailOn
from hostcam.cli.options import refuse_to_overwrite
from hostcam.cli.output import tell
from hostcam.cli.watchdog import Watchdog
from hostcam.recording import locks
from hostcam.recording.file_names import recording_path
from hostcam.session.capture import Capture
from hostcam.session.wiring import AskKey
from hostcam.sources.base import Source

if TYPE_CHECKING:
    from hostcam.session.session import Session

_QUIET_LINGER_S = 0.25
# What has been parsed is printed, even after a signal. This much console makes about 100 kB of
# JSON, so that a slow reader soon has the summary.
_PRINTED_BATCH_BYTES = 1 << 14


def ask_link_key() -> AskKey:
    """How to ask for a board's link key, if there is anybody to ask."""

    def ask() -> str:
        with signals.interruptible():
            return str(click.prompt("Link key", hide_input=True, err=True))

    return ask if os.isatty(0) else None


@contextlib.contextmanager
def running(sources: Iterable[Source], settings: dict[str, Any]) -> Iterator["Session"]:
    with contextlib.closing(Capture(sources)) as capture:
        # The port is being read by now, so the slow imports cost no data.
        from hostcam.session.session import Session
        from hostcam.session.settings import Settings

        with Session(capture, Settings(**settings).pipeline()) as session:
            try:
                yield session
            finally:
                tell(*session.flaws)


def watch(
    sources: Iterable[Source],
    label: str = "hostcam",
    *,
    log: str | None = None,
    force: bool = False,
    since: float | None = None,
    fail_on: FailOn | None = None,
    duration: float | None,
    plain: bool,
    as_json: bool,
    quiet: bool,
    picture: str,
    **settings: Any,
) -> None:
    fail_on = fail_on or FailOn()
    watchdog = Watchdog(fail_on)
    path = recording_path(log) if log else None
    if path:
        refuse_to_overwrite(path, force)
    with running(sources, settings) as session:
        watchdog.guard(session)
        if duration:
            timer = threading.Timer(duration - session.capture.clock.now(), session.capture.stop)
            timer.daemon = True
            timer.start()
        if path:
            refuse_to_overwrite(path, force, *(source.name for source in session.capture.sources))
            locks.remove_unless_in_use(path)
            session.start_recording(path)
            tell(f"Recording to {path}")
        with fail_on.checking(session.findings):
            if wants_dashboard(plain, as_json, quiet):
                _show_dashboard(session, label, path.parent if path else Path(), picture)
            else:
                session.pipeline.report_from = since
                _print_lines(session, as_json, quiet, is_checked=bool(fail_on.codes))
            session.close()
        fail_on.check(session.findings, all_was_read=not session.unread_packets)


def wants_dashboard(*line_forms: bool) -> bool:
    return not any(line_forms) and sys.stdout.isatty() and os.getenv("TERM") != "dumb"


def _show_dashboard(session: "Session", label: str, folder: Path, picture: str) -> None:
    from hostcam.dashboard.app import Dashboard
    from hostcam.render.plain import summary_text

    Dashboard(session, label, folder, picture).run()
    if not sys.stdout.isatty() and not session.recorder:
        session.quit()  # the window was closed, and nothing is left to do without it
    while not session.finished:
        session.poll(linger=_QUIET_LINGER_S)
    tell(summary_text(session.summary))


def _print_lines(session: "Session", as_json: bool, quiet: bool, is_checked: bool) -> None:
    from hostcam.events import Finding, Summary
    from hostcam.packets import Notice
    from hostcam.render import jsonl, plain

    lines = jsonl.lines if as_json else plain.lines
    is_read = True
    while not session.finished:
        if quiet:
            events = session.poll(linger=_QUIET_LINGER_S)
        else:
            events = session.poll(most_bytes=_PRINTED_BATCH_BYTES)
        for event in events:
            if isinstance(event, Notice) and (quiet or event.level == "error"):
                tell(event.text)
            elif isinstance(event, Finding) and quiet:
                tell(f"{event.code}: {event.text}")
        sys.stdout.write("".join(lines(e) for e in events if not quiet or type(e) is Summary))
        if is_read and streams.output.error and not session.finished:
            is_read, quiet = False, True
            if session.recorder:
                tell("Nothing more can be printed. Recording goes on until Ctrl-C.")
            elif not is_checked:
                session.quit()
