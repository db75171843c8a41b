"""Messages for the user, on standard error."""

import sys

from hostcam.render.text import printable


def tell(*messages: str) -> None:
    for message in messages:
        print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr, flush=True)
