"""Blocks of numbers as text, without formatting each number again."""

import math

import numpy as np

from hostcam.tensors.spec import Array

_FEW = 64  # with fewer numbers, finding the distinct ones costs more than it saves


def format_rows(rows: Array, separator: str, digits: int = 9, missing: str = "") -> list[str]:
    """One string a row. `missing`, if given, stands for NaN and infinity."""
    if rows.size < _FEW:  # a line or two, between lines of text
        table = [[format_number(value, digits, missing) for value in row] for row in rows.tolist()]
    else:  # a quantised block has 256 different numbers at most
        distinct, positions = np.unique(rows, return_inverse=True)
        words = [format_number(number, digits, missing) for number in distinct.tolist()]
        table = np.array(words, object)[positions.reshape(rows.shape)].tolist()
    return list(map(separator.join, table))


def format_number(number: float, digits: int, missing: str = "") -> str:
    if isinstance(number, int):
        return str(int(number))
    return missing if missing and not math.isfinite(number) else f"{number:.{digits}g}"
