"""Finds the lines that are lists of printed bytes, a whole block at a time.

Every test is a NumPy operation over all the characters. That is several times faster than
`np.loadtxt`, and one damaged line or a change of width does not send the block down a slow path.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hostcam.tensors.spec import Array

_BEFORE = 3  # how many characters a test looks back


class ValueLines(NamedTuple):
    """Every number of a block, and which of them each line has."""

    numbers: Array
    firsts: Array
    widths: Array  # 0 for a line that is no list of bytes

    def row(self, line: int) -> Array:
        first = self.firsts.item(line)
        return self.numbers[None, first : first + self.widths.item(line)]

    def rows(self, lines: Array) -> Array:
        """Of lines that have the same width."""
        return self.numbers.take(self.firsts[lines, None] + np.arange(self.widths[lines[0]]))

    def extremes(self, lines: Array) -> tuple[Array, Array]:
        """The lowest and the highest number of each line."""
        starts = self.firsts[lines]
        bounds = np.column_stack([starts, starts + self.widths[lines]]).ravel()
        numbers, bounds = self.numbers[: bounds[-1]], bounds[:-1]
        return np.minimum.reduceat(numbers, bounds)[::2], np.maximum.reduceat(numbers, bounds)[::2]


def find_value_lines(text: bytes, starts: Array) -> ValueLines:
    """`starts` has the position of each line."""
    padded = b"\n" * _BEFORE + text + b"\n"
    numbers, number_ends, faults = _scan(np.frombuffer(padded, np.uint8))
    firsts = number_ends.searchsorted(starts)
    widths = np.concatenate((firsts[1:], [len(numbers)])) - firsts
    if faults.any():
        widths[np.logical_or.reduceat(faults, starts)] = 0
    return ValueLines(numbers, firsts, widths)


def stretches(keys: Array) -> Iterator[tuple[int, int]]:
    """The start and end of each run of equal keys."""
    changes = np.flatnonzero(keys[1:] != keys[:-1]) + 1
    return pairwise([0, *changes.tolist(), len(keys)])


def _scan(characters: Array) -> tuple[Array, Array, Array]:
    """The numbers, where each ends, and which characters no printed byte could have produced."""

    def at(flags: Array, shift: int = 0) -> Array:
        return flags[_BEFORE + shift : len(flags) - 1 + shift]

    digits = characters - ord("0")
    digit, minus, zero = digits < 10, characters == ord("-"), digits == 0
    gap = (characters == ord(" ")) | (characters == ord("\n"))
    two = at(digit) & at(digit, -1)
    three = two & at(digit, -2)

    tens = at(digits, -1) * two.view(np.uint8)
    hundreds = at(digits, -2) * three.view(np.uint8)
    magnitude = hundreds.astype(np.int16) * 100 + (tens * 10 + at(digits))
    negative = at(minus, -1) | (two & at(minus, -2)) | (three & at(minus, -3))

    faults = ~(at(digit) | at(minus) | at(gap))
    faults |= at(minus) & ~(at(gap, -1) & at(digit, 1) & ~at(zero, 1))  # -128-128, a lone -, -0
    faults |= at(zero) & at(digit, 1) & ~at(digit, -1)  # 05 is a 0 and a 5, fused
    faults |= three & (at(digit, -3) | (magnitude > 255) | (negative & (magnitude > 128)))

    ends = np.flatnonzero(at(digit) & ~at(digit, 1))
    signed = magnitude * (1 - 2 * negative.view(np.int8))
    return signed.take(ends), ends, faults
