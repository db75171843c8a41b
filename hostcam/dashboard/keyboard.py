"""Keys and the terminal's answers, read on a thread so that each wakes the screen at once."""

import contextlib
import os
import threading
from collections import deque
from collections.abc import Iterator

from blessed import Terminal
from blessed.keyboard import Keystroke

WHERE_IS_THE_CURSOR = b"\x1b[6n"
_ESCAPE_DELAY_S = 0.05  # a key's own escape sequence arrives sooner than this


class Keyboard:
    def __init__(self, wake: threading.Event) -> None:
        self.pressed: deque[Keystroke] = deque()
        self.answered = False  # the terminal has said where the cursor is, so it answers questions
        self._wake = wake
        self._done = threading.Event()
        if not os.isatty(0):  # the console comes through a pipe
            terminal = "CONIN$" if os.name == "nt" else "/dev/tty"
            with contextlib.suppress(OSError), open(terminal) as keys:
                os.dup2(keys.fileno(), 0)
        self._terminal = _unstyled_terminal()

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        with self._terminal.cbreak():
            self._start()
            try:
                yield
            finally:
                self._stop()

    @contextlib.contextmanager
    def questions(self) -> Iterator[Terminal]:
        """A terminal to put questions to. Keys wait meanwhile."""
        self._stop()
        self._terminal = Terminal()
        try:
            yield self._terminal
        finally:
            self._start()

    def _start(self) -> None:
        self._done.clear()
        self._listener = threading.Thread(target=self._listen, name="keys", daemon=True)
        self._listener.start()

    def _stop(self) -> None:
        self._done.set()
        self._listener.join(1)

    def _listen(self) -> None:
        while not self._done.is_set():
            try:
                key = self._terminal.inkey(0.2, _ESCAPE_DELAY_S, capture_cpr=True)
            except UnicodeDecodeError:  # blessed would stay stuck on the bad byte
                self._terminal = _unstyled_terminal()
                continue
            except (EOFError, OSError):
                return
            if key.name == "CPR_RESPONSE":
                self.answered = True
            elif key:
                self.pressed.append(key)
            if key:
                self._wake.set()


def _unstyled_terminal() -> Terminal:
    """With styling on, blessed starts by asking questions, and waits seconds for each answer."""
    for forcing in ("FORCE_COLOR", "CLICOLOR_FORCE"):
        os.environ.pop(forcing, None)
    return Terminal(force_styling=None)
