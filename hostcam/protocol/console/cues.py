"""Finds any of many short strings in a block of text, in a time that their number does not change.

A hash of every three neighbouring bytes picks the few places where one may start. A binary search
among the strings then settles each place.
"""

from collections.abc import Iterable

import numpy as np

from hostcam.tensors.spec import Array

_HASHED_BYTES = 3
# A Fibonacci hash. The factor's low byte is 0, so the fourth byte of a word has no effect.
_FACTOR, _HASH_BITS = np.uint32(0x9E377900), 16


class Cues:
    def __init__(self, texts: Iterable[str]) -> None:
        cues = {text.encode("ascii") for text in texts}
        assert min(map(len, cues)) >= _HASHED_BYTES
        self._longest = max(4, *map(len, cues))
        self._may_start = np.zeros(1 << _HASH_BITS, bool)
        self._may_start[_hashes(np.array(list(cues), "S4").view("<u4"))] = True
        # In sorted order, all that starts with a cue lies between two neighbouring edges.
        edges: list[bytes] = []
        for cue in sorted(cues):
            if not edges or cue >= edges[-1]:
                edges += [cue, cue[:-1] + bytes([cue[-1] + 1])]
        self._edges = np.array(edges, f"S{self._longest}")

    def find(self, text: bytes) -> Array:
        """Each position at which a cue starts."""
        padded = text + bytes(self._longest)
        words = np.ndarray(len(text), "<u4", padded, strides=(1,))
        places = np.flatnonzero(self._may_start.take(_hashes(words)))
        if not len(places):
            return places
        following = np.ndarray(len(text), self._edges.dtype, padded, strides=(1,))[places]
        return np.compress(self._edges.searchsorted(following, "right") % 2 == 1, places)


def _hashes(words: Array) -> Array:
    hashes = words * _FACTOR
    hashes >>= 32 - _HASH_BITS
    return hashes
