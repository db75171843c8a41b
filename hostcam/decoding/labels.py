"""How a list of class names lines up with a model's classes."""

import re

_NO_CLASS = re.compile(r"_*(background|bg|none|unlabell?ed|dummy|n/a|\?+|)_*", re.IGNORECASE)
_HEADING = re.compile(r"(class[ _]?)?(names?|labels?|class(es)?)", re.IGNORECASE)


def line_up(labels: tuple[str, ...], classes: int, has_background: bool) -> tuple[str, ...]:
    """The name of each class, or nothing if the list is another model's.

    `has_background` is whether the model's class 0 is the background.
    """
    if len(labels) == classes or not labels:
        return labels
    starts_with_no_class = _NO_CLASS.fullmatch(labels[0]) or _HEADING.fullmatch(labels[0])
    if len(labels) == classes + 1 and starts_with_no_class:
        return labels[1:]
    if len(labels) == classes - 1 and has_background and not _NO_CLASS.fullmatch(labels[0]):
        return ("background", *labels)
    # COCO's 80 classes are often listed under their 90 original numbers.
    real = tuple(label for label in labels if not _NO_CLASS.fullmatch(label))
    if len(real) == classes:
        return real
    names_only_some = "" in labels[1:] and len(labels) < classes
    return labels if names_only_some else ()


def count_classes(labels: tuple[str, ...]) -> int:
    """For a model that gives class numbers, which leave a background out."""
    return len(labels) - (1 if labels and _NO_CLASS.fullmatch(labels[0]) else 0)
