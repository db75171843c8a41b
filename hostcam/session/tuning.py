"""Reading and changing the board's tunable values over a session's video link."""

import threading
from collections.abc import Callable

from hostcam.errors import HostcamError
from hostcam.events import Controls
from hostcam.protocol.neuro_n6.commands import Change, plan, reported_forms
from hostcam.session.session import Session

_ANNOUNCEMENTS_S = 3.5  # they come about once a second, and the first may be an old one
_NOT_SENT = "The change did not reach the board."
_LINK_DOWN = "The link was lost first. Check the connection, and try again."
_OVERRULED = "The sketch may be setting that value itself."


def send_change(
    session: Session, controls: Controls | None, wanted: dict[str, str]
) -> tuple[Change, threading.Event]:
    """The change, and an event that is set once the board has been given all of it."""
    if controls is None:
        raise HostcamError("The board has not announced anything that can be set.")
    change, link = plan(controls, wanted), session.video_link
    if link is None:
        raise HostcamError(_NOT_SENT, _LINK_DOWN)
    return change, link.send_commands(change.commands)


def tune(session: Session, wanted: dict[str, str]) -> tuple[Controls, list[str]]:
    """Makes the changes, if any. Gives the latest announcement, and a sentence on each change."""

    def is_complete(now: Controls) -> bool:
        if wanted:
            return wanted.keys() <= {*now.values, *(now.camera or ())}
        return now.tunables is not None and now.camera is not None

    before = _await(session, Controls(0), is_complete)
    if before.tunables is None and before.camera is None:
        raise _nothing_announced(session)
    if not wanted:
        return before, []
    change, delivered = send_change(session, before, wanted)

    def unconfirmed(now: Controls) -> list[str]:
        forms = {name: reported_forms(value) for name, value in change.expected.items()}
        return [name for name in forms if now.values.get(name) not in forms[name]]

    after = _await(session, before, lambda now: delivered.is_set() and not unconfirmed(now))
    if not delivered.is_set():
        raise HostcamError(_NOT_SENT, _LINK_DOWN)
    for name in unconfirmed(after):
        cause = f"The board did not confirm {name}={wanted[name]}: it has {after.values.get(name)}."
        raise HostcamError(cause, _OVERRULED if session.video_link else _LINK_DOWN)
    return after, [_outcome(name, text, change, before, after) for name, text in wanted.items()]


def _outcome(name: str, text: str, change: Change, before: Controls, after: Controls) -> str:
    if name not in change.expected:
        return f"{name}={text} was sent. The board does not report camera settings back."
    value, reported = change.expected[name], after.values[name]
    if reported == value:
        return f"{name} is now {value:.10g}."
    if reported == before.values[name]:
        return (
            f"{name}={value:.10g} was sent. The board cannot confirm it, since it reports that "
            f"value as {reported:.10g}, which it had before."
        )
    return f"{name} is now {value:.10g}, which the board reports as {reported:.10g}."


def _nothing_announced(session: Session) -> HostcamError:
    hint = "It does so once a second while Vision runs, to the one host that has its video."
    if session.video_link is None:
        hint = _LINK_DOWN
    elif session.name.startswith("tcp://"):
        hint = "Over Ethernet it announces none and takes no commands: use USB or WiFi."
        if not session.summary.frames:
            hint += " No video came either, so check that Vision runs."
    return HostcamError("The board announced no tunable values and no camera controls.", hint)


def _await(session: Session, controls: Controls, done: Callable[[Controls], bool]) -> Controls:
    deadline = session.now + _ANNOUNCEMENTS_S

    def is_over() -> bool:
        return done(controls) or session.now > deadline

    for event in session.events(until=is_over):
        if isinstance(event, Controls):
            controls = event
    return controls
