"""A progress bar for work that turns out to be long."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

import click

_DELAY_S = 0.3
_STEPS = 200


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    visible_at, bar = time.monotonic() + _DELAY_S, None
    with contextlib.ExitStack() as stack:

        def show(fraction: float) -> None:
            nonlocal bar
            if bar is None and time.monotonic() > visible_at:
                bar = stack.enter_context(
                    click.progressbar(length=_STEPS, label=label, file=sys.stderr)
                )
            if bar and (steps := int(min(fraction, 1) * _STEPS) - bar.pos) > 0:
                bar.update(steps)

        yield show if sys.stderr.isatty() else lambda _: None
