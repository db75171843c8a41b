"""Pieces of patterns. Their lengths are bounded, so a match always converts to a finite number."""

import re

from hostcam.tensors.spec import Shape

COUNT = r"\d{1,18}"
INTEGER = r"-?\d{1,9}"
DECIMAL = r"-?\d{1,40}(?:\.\d{1,40})?(?:[eE][-+]?\d{1,2})?"
DIMS = rf"{COUNT}(?:[, ]{{1,4}}{COUNT}){{0,31}}"


def shape_of(dims: str) -> Shape:
    return tuple(map(int, re.findall(r"\d+", dims)))
