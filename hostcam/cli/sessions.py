"""A SOURCE opened for a command: with its prompt, its progress bar and its flaws told."""

import contextlib
import os
import sys
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol

import click

from hostcam import signals
from hostcam.cli.streams import tell
from hostcam.options import Options
from hostcam.session.kinds import Kind
from hostcam.session.opening import open_session

if TYPE_CHECKING:
    from hostcam.session.session import Session

_BAR_DELAY_S = 0.3  # shorter work needs no bar
_BAR_PERIOD_S = 0.1  # looks smooth
_BAR_STEPS = 200  # finer than its cells and its percentage


class _Work(Protocol):
    @property
    def progress(self) -> float: ...

    @property
    def is_live(self) -> bool: ...


@contextlib.contextmanager
def opened(name: str | None, options: Options, wanted: Kind) -> Iterator["Session"]:
    with open_session(name, options, wanted, _ask_key if os.isatty(0) else None) as session:
        from hostcam.render.plain import options_text  # NumPy has loaded by now

        if kept := options_text(session.settings.from_recording):
            tell(f"Decoding as when it was recorded, with {kept}.")
        try:
            yield session
        finally:
            tell(*session.flaws)


@contextlib.contextmanager
def progress_bar(label: str, work: _Work, is_wanted: bool = True) -> Iterator[None]:
    if work.is_live or not (is_wanted and sys.stderr.isatty()):
        yield
        return
    done = threading.Event()

    def draw() -> None:
        if done.wait(_BAR_DELAY_S):
            return
        with click.progressbar(length=_BAR_STEPS, label=label, file=terminal) as bar:
            while not done.wait(_BAR_PERIOD_S):
                bar.update(int(work.progress * _BAR_STEPS) - bar.pos)

    # A descriptor of its own, since standard error is muted while a model runs.
    with open(os.dup(sys.stderr.fileno()), "w") as terminal:
        thread = threading.Thread(target=draw, name="progress", daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()


def _ask_key() -> str:
    with signals.interruptible():
        return str(click.prompt("Link key", hide_input=True, err=True))
