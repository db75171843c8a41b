"""Finds the lines that are lists of printed bytes, a whole block at a time.

Every test is a NumPy operation over all the characters. That is several times faster than
`np.loadtxt`, and one damaged line or a change of width does not send the block down a slow path.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hostcam.tensors.spec import Array

_CANDIDATE = re.compile(rb"\n[-0-9 ]+\n")
_BEFORE = 3  # how many characters a test looks back


class Run(NamedTuple):
    """Neighbouring lines of one kind. Value lines of one form come with a row of numbers each."""

    text: bytes
    rows: Array | None = None
    ends_in_space: bool = False


def split_runs(block: bytes) -> Iterator[Run]:
    padded = b"\n" * _BEFORE + block + b"\n"
    if not _CANDIDATE.search(padded):
        yield Run(block)
        return
    numbers, number_ends, faults = _scan(np.frombuffer(padded, np.uint8))
    characters = np.frombuffer(block, np.uint8)
    line_ends = np.flatnonzero(characters == ord("\n")) + 1
    offsets = np.concatenate(([0], line_ends))
    numbers_before = np.searchsorted(number_ends, offsets)
    widths = np.diff(numbers_before)
    if faults.any():
        widths[np.logical_or.reduceat(faults, offsets[:-1])] = 0
    spaced = characters.take(line_ends - 2, mode="clip") == ord(" ")
    for first, last in stretches(np.where(spaced, -widths, widths)):
        text = block[offsets[first] : offsets[last]]
        if widths[first]:
            run = numbers[numbers_before[first] : numbers_before[last]]
            yield Run(text, run.reshape(last - first, -1), bool(spaced[first]))
        else:
            yield Run(text)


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
