"""Ends a monitor after a signal, also when its main thread is stuck in a write."""

import contextlib
import os
import select
import sys
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from hostcam import signals
from hostcam.cli import streams
from hostcam.errors import CheckFailedError, HostcamError

if TYPE_CHECKING:
    from hostcam.cli.fail_on import FailOn
    from hostcam.session.session import Session

# A pipe takes more only once 4 kB have been read from it, so this serves a reader of 400 B/s.
_PATIENCE_S = 10.0
_LOOK_S = 0.2  # small beside that patience


class Watchdog:
    def __init__(self, fail_on: "FailOn") -> None:
        self._fail_on = fail_on
        self._session: Session | None = None
        self._restore_terminal = _terminal_restorer()
        threading.Thread(target=self._run, name="watchdog", daemon=True).start()

    def guard(self, session: "Session") -> None:
        self._session = session
        if signals.received:
            session.quit()

    def _run(self) -> None:
        signals.arrived.wait()
        signalled_at = time.monotonic()
        if self._session:
            self._session.quit()
        while time.monotonic() - signalled_at < _PATIENCE_S or not self._is_stuck():
            time.sleep(_LOOK_S)
        status = self._status_without_summary()
        self._restore_terminal()
        os._exit(status)

    def _is_stuck(self) -> bool:
        waits = (outlet.writing_since for outlet in (streams.output, streams.messages))
        blocked = any(since and time.monotonic() - since > _PATIENCE_S for since in waits)
        return blocked or self._session is None

    def _status_without_summary(self) -> int:
        if self._session is None:
            return 128 + signals.received
        with contextlib.suppress(HostcamError):
            self._session.close()
        if self._fail_on.found(self._session.findings):
            return CheckFailedError.exit_code
        if sys.platform != "win32" and select.select([], [2], [], 0)[1]:
            os.write(2, b"Error: Nothing read the output, so it lacks its end and its summary.\n")
        # A person has only paused a terminal. A program has got less than the whole output.
        has_failed = self._session.recording_error or self._fail_on.codes
        return 0 if streams.output.was_terminal and not has_failed else 1


def _terminal_restorer() -> Callable[[], None]:
    """Puts back the keyboard's modes, without waiting for a terminal that takes no output."""
    if sys.platform != "win32" and os.isatty(1):
        import termios

        modes = termios.tcgetattr(1)

        def restore() -> None:
            with contextlib.suppress(termios.error):
                termios.tcsetattr(1, termios.TCSANOW, modes)

        return restore
    return lambda: None
