"""Standard output, as every report prints to it."""

import sys

from rich.console import Console

_UNLIMITED = 10_000


def output() -> Console:
    """Into a pipe nothing is wrapped, so that a search finds each line whole."""
    width = None if sys.stdout.isatty() else _UNLIMITED
    return Console(markup=False, highlight=False, emoji=False, width=width)
