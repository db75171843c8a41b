"""What `monitor`, `demo` and `replay` share: a session shown in the form that was asked for."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hostcam import signals
from hostcam.cli import options as shared
from hostcam.cli import streams
from hostcam.cli.fail_on import FailOn
from hostcam.cli.sessions import opened
from hostcam.cli.streams import tell
from hostcam.cli.watchdog import Watchdog
from hostcam.options import Options
from hostcam.session.kinds import Kind

if TYPE_CHECKING:
    from hostcam.session.session import Session

_QUIET_LINGER_S = 0.25  # with nothing to show, packets can wait, which saves waking up
# What has been parsed is printed, even after a signal. So that a slow reader soon has the summary,
# a batch of console starts small, and grows only while it makes little text, as passes do.
_LEAST_BATCH_BYTES, _MOST_BATCH_BYTES = 1 << 14, 1 << 18
_LITTLE_TEXT_BYTES = 1 << 15


@dataclass(frozen=True, eq=False, repr=False)
class Display:
    duration: float | None
    plain: bool
    as_json: bool
    quiet: bool
    picture: str
    fail_on: FailOn = field(default_factory=FailOn)

    @property
    def is_dashboard(self) -> bool:
        wants_lines = self.plain or self.as_json or self.quiet
        return not wants_lines and sys.stdout.isatty() and os.getenv("TERM") != "dumb"


display_options = shared.together(
    click.option("--duration", type=shared.duration, metavar="S", help="Stop after S seconds."),
    click.option("--plain", is_flag=True, help="Print lines in place of the dashboard."),
    shared.as_json,
    click.option("--quiet", is_flag=True, help="Print only the findings and the summary."),
    click.option(
        "--picture",
        type=click.Choice(["auto", "blocks", "kitty", "iterm2"]),
        default="auto",
        help="How the dashboard draws the picture.",
    ),
    shared.gathered_into(Display, "display"),
)


def watch(name: str | None, options: Options, wanted: Kind, display: Display, label: str) -> None:
    watchdog = Watchdog(display.fail_on)
    with opened(name, options, wanted) as session:
        watchdog.guard(session)
        if display.duration:
            session.stop_at(display.duration)
        if session.recorder:
            tell(f"Recording to {session.recorder.path}")
        with display.fail_on.checking(session.findings):
            if display.is_dashboard:
                _show_dashboard(session, label, display.picture)
            else:
                _print_lines(session, display)
            session.close()
        is_timed_replay = options.speed and display.duration and not signals.received
        display.fail_on.refuse_doubt(session, to_the_end=not is_timed_replay)


def _show_dashboard(session: "Session", label: str, picture: str) -> None:
    from hostcam.dashboard.app import Dashboard
    from hostcam.render.plain import summary_text

    folder = session.recorder.path.parent if session.recorder else Path()
    Dashboard(session, label, folder, picture).run()
    if not sys.stdout.isatty() and not session.recorder:
        session.quit()  # the window was closed, and nothing is left to do without it
    while not session.finished:
        session.poll(linger=_QUIET_LINGER_S)
    tell(summary_text(session.summary))


def _print_lines(session: "Session", display: Display) -> None:
    from hostcam.events import Finding, Notice, Summary
    from hostcam.render import jsonl, plain

    lines = jsonl.lines if display.as_json else plain.lines
    quiet, has_reader = display.quiet, True
    batch_bytes = _LEAST_BATCH_BYTES
    while not session.finished:
        if quiet:
            events = session.poll(linger=_QUIET_LINGER_S)
        else:
            events = session.poll(most_bytes=batch_bytes)
        for event in events:
            if isinstance(event, Notice) and (quiet or event.level == "error"):
                tell(event.text)
            elif isinstance(event, Finding) and quiet:
                tell(f"{event.code}: {event.text}")
        shown = [event for event in events if not quiet or isinstance(event, Summary)]
        text = "".join(map(lines, shown))
        sys.stdout.write(text)
        may_grow = len(text) < _LITTLE_TEXT_BYTES and session.is_behind
        batch_bytes = min(batch_bytes * 2, _MOST_BATCH_BYTES) if may_grow else _LEAST_BATCH_BYTES
        if has_reader and streams.output.error and not session.finished:
            has_reader, quiet = False, True
            if session.recorder:
                tell("Nothing more can be printed. Recording goes on until Ctrl-C.")
            elif not (display.fail_on.codes and (display.duration or not session.is_live)):
                session.quit()
