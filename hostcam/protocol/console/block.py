"""Whole lines, and what each looks like, found without any Python work for most of them."""

import re
import string
from collections.abc import Sequence
from enum import IntEnum
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from hostcam.events import Series
from hostcam.protocol.console import plotter
from hostcam.protocol.console.cues import Cues
from hostcam.protocol.console.lines import decoded, split_tag
from hostcam.protocol.console.value_lines import find_value_lines
from hostcam.tensors.spec import Array


class Kind(IntEnum):
    BLANK = 0
    VALUES = 1
    SERIES = 2
    TEXT = 3
    # These become text or a series before they are given out.
    DAMAGED_VALUES = 4
    DOUBTFUL_SERIES = 5


_DAMAGED_VALUES = re.compile(r"-?\d+(?:[ -]+\d+)+[ -]*")
_DIGITS = b"0123456789"
_WITH_ZEROS = bytes.maketrans(_DIGITS, b"0" * len(_DIGITS))
_SPACES = b" \t\v\f\x1c\x1d\x1e\x1f" + bytes(range(0x80, 0x100))  # or a part of one, in UTF-8


def _table(characters: bytes) -> Array:
    return np.isin(np.arange(256), list(characters))


_IN_VALUES = _table(_DIGITS + b"- ")
_STARTS_BARE = _table(_DIGITS + _SPACES + b"-")
_STARTS_NUMBERS = _STARTS_BARE | _table(string.ascii_letters.encode() + b"_")
_ENDS_NUMBERS = _table(_DIGITS + _SPACES + b"-,nf")  # the letters end nan, inf and ovf


class Arrival(NamedTuple):
    began: float  # when the first line's first byte came
    t: float
    text: bytes  # whole lines


class Block:
    """A line is known by its index. The parser corrects `kinds` by what came before each line."""

    def __init__(self, arrivals: Sequence[Arrival], are_whole: bool = True) -> None:
        """Lines that may be cut hold no values."""
        began, times, texts = zip(*arrivals, strict=True)
        self._text = b"".join(texts)
        self.size = len(self._text)
        self._characters = np.frombuffer(self._text, np.uint8)
        self._ends = np.flatnonzero(self._characters == ord("\n"))
        self._starts = np.concatenate(([0], self._ends[:-1] + 1))
        offsets = [0, *accumulate(map(len, texts[:-1]))]
        self.times: Array = np.array(times)[np.searchsorted(offsets, self._ends, "right") - 1]
        self._began: dict[int, float] = dict(zip(offsets, began, strict=True))

        first, last = self._characters[self._starts], self._characters[self._ends - 1]
        self.ends_in_space: Array = last == ord(" ")
        # The same memory twice, since a bytearray is much the quicker to ask about a few lines.
        self.kind_bytes = bytearray([Kind.TEXT]) * len(self)
        self.kinds: Array = np.frombuffer(self.kind_bytes, np.uint8)
        self.kinds[self._starts == self._ends] = Kind.BLANK
        if are_whole and (_IN_VALUES[first] & _IN_VALUES[last]).any():
            self.values = find_value_lines(self._text, self._starts)
            self.kinds[self.values.widths > 0] = Kind.VALUES
        may_be_numbers = (
            (self.kinds == Kind.TEXT.value) & _STARTS_NUMBERS[first] & _ENDS_NUMBERS[last]
        )
        if may_be_numbers.any():
            may_be_numbers &= _STARTS_BARE[first] | self._may_have_series_after_a_colon()
            self._sort_by_form(may_be_numbers)
        if not are_whole:
            self.kinds[self.kinds == Kind.DAMAGED_VALUES.value] = Kind.TEXT

    def __len__(self) -> int:
        return len(self._ends)

    def began(self, index: int) -> float:
        """When the line's first byte came."""
        return self._began.get(self._starts.item(index), self.times.item(index))

    def line(self, index: int) -> str:
        return decoded(self._text[self._starts.item(index) : self._ends.item(index)])

    def lines(self, indexes: Array) -> list[str]:
        joined = b"\n".join(self._cut_out(self._text, indexes))
        return list(map(str.rstrip, joined.decode(errors="replace").split("\n")))

    def series(self, index: int) -> Series:
        return Series(self.times.item(index), plotter.points(self.line(index)))

    def holding(self, cues: Cues) -> list[int]:
        """The lines in which a cue occurs. One that starts with LF stands at a line's start."""
        if Kind.VALUES in self.kind_bytes and self.kinds.max() == Kind.VALUES:
            return []
        places = cues.find(b"\n" + self._text)
        return list(dict.fromkeys(self._ends.searchsorted(places).tolist()))

    def refuse_values(self, indexes: Array) -> None:
        """These lines only look like values."""
        are_lists = self.values.widths[indexes] > 1
        are_lists &= self._characters[self._starts[indexes]] != ord(" ")
        self.kinds[indexes] = np.where(are_lists, Kind.DAMAGED_VALUES.value, Kind.TEXT.value)

    def _may_have_series_after_a_colon(self) -> Array:
        """A name's number follows its colon directly. Bare numbers can follow ESP-IDF's prefix."""
        characters = self._characters
        colons = np.flatnonzero(characters == ord(":"))
        lines = self._ends.searchsorted(colons)
        has_prefix = characters.take(self._starts[lines] + 2, mode="clip") == ord("(")
        starts_bare = has_prefix & _STARTS_BARE[characters.take(colons + 2, mode="clip")]
        found = np.zeros(len(self), bool)
        found[lines[starts_bare | (characters[colons + 1] != ord(" "))]] = True
        return found

    def _sort_by_form(self, chosen: Array) -> None:
        """Lines that differ only in their digits are of one kind, so each form is read once."""
        indexes = np.flatnonzero(chosen)
        if not len(indexes):
            return
        forms = self._cut_out(self._text.translate(_WITH_ZEROS), indexes)
        numbers = {form: number for number, form in enumerate(set(forms))}
        kinds, names = zip(*(_read_form(decoded(form)) for form in numbers), strict=True)
        of_each_line = np.fromiter(map(numbers.__getitem__, forms), np.intp, len(forms))
        self.kinds[indexes] = np.array(kinds)[of_each_line]
        self.series_names: Array = np.empty(len(self), object)
        self.series_names[indexes] = np.array(names, object)[of_each_line]

    def _cut_out(self, text: bytes, indexes: Array) -> list[bytes]:
        bounds = zip(self._starts[indexes].tolist(), self._ends[indexes].tolist(), strict=True)
        return [text[start:end] for start, end in bounds]


def _read_form(form: str) -> tuple[Kind, str | int | None]:
    """Its kind, and what a doubtful series is known by: its name, or else how many numbers it has.

    A name with a digit in it has to be read from the line itself.
    """
    if not form:
        return Kind.BLANK, None
    if _DAMAGED_VALUES.fullmatch(form):
        return Kind.DAMAGED_VALUES, None
    message = split_tag(form)[1]
    if not plotter.is_series(message):
        return Kind.TEXT, None
    words = plotter.words(message)
    if ":" not in message:
        return Kind.DOUBTFUL_SERIES, len(words)
    if len(words) > 1:
        return Kind.SERIES, None
    name = words[0].partition(":")[0]
    return Kind.DOUBTFUL_SERIES, None if "0" in name else name
