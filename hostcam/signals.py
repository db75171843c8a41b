"""Ctrl-C and its kin. This is the only module that sets a signal's handler.

Once `take_over` has run, a signal is only noted, and the program stops at a point of its own
choosing. Inside `interruptible()` it also raises `Stopped`, which unwinds like any other failure.
The Python API never calls `take_over`, so it leaves its caller's signals alone.
"""

import _thread
import contextlib
import queue
import signal
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
_INSIST_S = 1.0  # longer than an orderly unwinding takes, which is 0.2 s for a port's reader

received = 0  # the number of the first signal
arrived = threading.Event()
_raising = False
# A handler can interrupt the main thread inside any lock. This queue is made to bear that.
_arrivals: queue.SimpleQueue[int] = queue.SimpleQueue()


class Stopped(BaseException):
    """A signal ended the command before its work was done."""


def take_over() -> None:
    threading.Thread(target=_pass_on, name="signals", daemon=True).start()
    sys.unraisablehook = _report_unraisable
    _set_handlers(_on_signal)


def ignore() -> None:
    """For a program that is leaving: Python would put back the handlers that kill it."""
    _set_handlers(signal.SIG_IGN)


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """Work that a signal cuts short, also one that came before it began."""
    global _raising
    before, _raising = _raising, True
    try:
        _raise_if_due()
        yield
    finally:
        _raising = before
        if received:  # whatever a library has made of the exception, such as an ImportError
            raise Stopped


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """A step that must not be left half done. A signal takes effect after it."""
    global _raising
    before, _raising = _raising, False
    try:
        yield
    finally:
        _raising = before
    _raise_if_due()


@contextlib.contextmanager
def no_suspending() -> Iterator[None]:
    """Ctrl-Z would leave the dashboard's terminal half taken over, and the board unread."""
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            before = signal.signal(signal.SIGTSTP, signal.SIG_IGN)
            stack.callback(signal.signal, signal.SIGTSTP, before)
        yield


def _set_handlers(handler: Any) -> None:
    for name in _STOP_SIGNALS:
        number = getattr(signal, name, None)
        under_nohup = name == "SIGHUP" and number and signal.getsignal(number) == signal.SIG_IGN
        if number and not under_nohup:
            signal.signal(number, handler)


def _on_signal(number: int, _frame: object) -> None:
    global received
    received = received or number
    _arrivals.put(number)
    _raise_if_due()


def _raise_if_due() -> None:
    if received and _raising:
        raise Stopped


def _pass_on() -> None:
    number = _arrivals.get()
    arrived.set()
    # Python discards what is raised inside a finaliser, and every import runs some.
    while True:
        time.sleep(_INSIST_S)
        _thread.interrupt_main(signal.Signals(number))


def _report_unraisable(details: Any) -> None:
    if details.exc_type is not Stopped:
        sys.__unraisablehook__(details)
