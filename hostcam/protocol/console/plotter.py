"""Lines for the Arduino serial plotter: `idle:0.93,wave:0.01`, or bare numbers."""

import re

from hostcam.protocol.console.dialects.patterns import DECIMAL
from hostcam.protocol.console.lines import split_tag

TITLE = "the Arduino plotter"

_NOT_FINITE = ("nan", "inf", "ovf")  # as Arduino prints them
_VALUE = rf"(?:{DECIMAL}|-?(?:{'|'.join(_NOT_FINITE)}))"
_END = r"(?:[, \t]++|$)"
_LABELLED = re.compile(rf"[ \t]*+(?:[^\W\d][^\s:,=]{{0,63}}+:{_VALUE}{_END}){{1,256}}+")
# The plotter has eight colours. Longer rows of numbers are dumps.
_BARE = re.compile(rf"(?=[-0-9 \t])[ \t]*+(?:{_VALUE}{_END}){{1,8}}+")
_PRINTED_BYTES = re.compile(r"[-\d ]+")  # a damaged value line, or a counter


def is_series(message: str) -> bool:
    if not (_LABELLED if ":" in message else _BARE).fullmatch(message):
        return False
    has_a_number = any(word[-1].isdigit() for word in words(message))
    return has_a_number and not _PRINTED_BYTES.fullmatch(message)


def words(message: str) -> list[str]:
    return message.replace(",", " ").split()


def points(line: str) -> dict[str, float]:
    """Of a line that is known to be a series. What is not finite is left out."""
    found = {}
    for place, word in enumerate(words(split_tag(line)[1]), 1):
        name, _, number = word.rpartition(":")
        if number[-1].isdigit():
            found[name or f"value {place}"] = float(number)
    return found
