"""Class lists as users have them, and how one lines up with a model's classes."""

import re

from hostcam import limits

_NUMBERED = re.compile(r"(\d{1,9})(?:\s*[:,]|[.)]?\s)\s*(.*)")
_QUOTED = re.compile(r"""(["'])(.*)\1,?""")
_NO_CLASS = re.compile(r"_*(background|bg|none|unlabell?ed|dummy|n/a|\?+|)_*", re.IGNORECASE)


def parse_labels(text: str) -> tuple[str, ...]:
    """One name a line, or a number and a name on every line. Raises ValueError with the cause."""
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    if not 0 < len(lines) <= limits.CLASSES:
        raise ValueError(f"it has {len(lines):,} names, not 1 to {limits.CLASSES:,}")
    numbered = [found for line in lines if (found := _NUMBERED.fullmatch(line))]
    names = {int(found[1]): found[2] for found in numbered}
    # "30 km/h" and "50 km/h" are names: a numbering starts at 0 or 1.
    if len(numbered) < len(lines) or min(names) > 1:
        return tuple(map(_unquoted, lines))
    if len(names) < len(lines):
        raise ValueError("two of its lines have the same number")
    if max(names) >= limits.CLASSES:
        raise ValueError(f"class {max(names):,} is past the limit of {limits.CLASSES:,}")
    return tuple(_unquoted(names.get(number, "")) for number in range(max(names) + 1))


def line_up(labels: tuple[str, ...], classes: int, has_background: bool) -> tuple[str, ...]:
    """The name of each class, or nothing if the list is another model's.

    `has_background` is whether the model's class 0 is the background.
    """
    if len(labels) == classes or not labels:
        return labels
    if len(labels) == classes + 1 and _NO_CLASS.fullmatch(labels[0]):
        return labels[1:]
    if len(labels) == classes - 1 and has_background and not _NO_CLASS.fullmatch(labels[0]):
        return ("background", *labels)
    # COCO's 80 classes are often listed under their 90 original numbers.
    real = tuple(label for label in labels if not _NO_CLASS.fullmatch(label))
    if len(real) == classes:
        return real
    names_only_some = "" in labels[1:] and len(labels) < classes
    return labels if names_only_some else ()


def _unquoted(name: str) -> str:
    return found[2] if (found := _QUOTED.fullmatch(name)) else name
