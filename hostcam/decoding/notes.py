"""What the user is told about the choice of a family."""

from collections.abc import Sequence

from hostcam.decoding.options import Size
from hostcam.decoding.reading import Model, Reading
from hostcam.tensors.spec import format_shapes

_MOST_NAMED = 4  # families
MAY_YET_SHOW = "If it is a detector with keypoints, a clear view of an object may yet show that."
_OWN_DECODER = "--decoder FILE.py takes a decoder of your own."


def first_of_each_family(readings: Sequence[Reading]) -> list[Reading]:
    firsts: dict[str, Reading] = {}
    for reading in readings:
        firsts.setdefault(reading.family, reading)
    return list(firsts.values())[:_MOST_NAMED]


def could_be(readings: Sequence[Reading]) -> str:
    best = readings[0]
    if best.family == best.options.family:
        return _sentences(f"It is read as {best.title}.", best.obstacle or best.assumed)
    return _sentences(
        f"From the shapes alone, it could be {_titles(readings)}.",
        best.obstacle or best.assumed,
        "The values of a whole pass will tell.",
    )


def read_as(reading: Reading) -> str:
    """Nothing, unless something was assumed."""
    labels, unused = reading.options.labels, ""
    if labels and reading.classes > 1 and not reading.names:
        count = sum(map(bool, labels))
        unused = f"--labels has {count:,} names, which do not fit: classes go by number."
    remarks = _sentences(reading.assumed, unused)
    return remarks and f"Read as {reading.title}. {remarks}"


def input_taken_as(size: Size) -> str:
    return f"The input is taken as {size[0]}x{size[1]}; --input-size WxH says otherwise."


def hindered(reading: Reading, reason: str, others: Sequence[Reading] = ()) -> str:
    return _sentences(f"Not decoded. It could be {reading.title}.", reason, _if_logits(others))


def ambiguous(readings: Sequence[Reading]) -> str:
    if len(first_of_each_family(readings)) == 1:
        return (
            f"Not decoded. The values fit {readings[0].family} in ways that give different "
            "results. --input-size WxH or --labels may tell them apart."
        )
    return (
        f"Not decoded. The values fit {_titles(readings)}, which give different results. "
        f"Give {_options(readings)}."
    )


def unproven(readings: Sequence[Reading]) -> str:
    if all(reading.task == "classify" for reading in readings):
        return _sentences("Not decoded. The values could be any numbers.", _if_logits(readings))
    return (
        f"Not decoded yet. It could be {_titles(readings)}, but the values so far do not show "
        f"that. A clear view of an object may. If you know the family, give {_options(readings)}."
    )


def unknown(model: Model, reason: str = "") -> str:
    shapes = format_shapes(model.specs)
    given = " with these --anchors" if model.options.anchors else ""
    opening = f"Not decoded. The outputs ({shapes}) fit no family that hostcam knows{given}."
    return _sentences(opening, reason, _OWN_DECODER)


def wrong_shapes(model: Model, borne_out: Reading | None = None) -> str:
    shapes, options = format_shapes(model.specs), model.options
    return _sentences(
        f"Not decoded. The outputs ({shapes}) do not have the shapes that --family "
        f"{options.family} needs{' with these --anchors' if options.anchors else ''}.",
        _instead(borne_out),
    )


def wrong_family(family: str, reason: str, borne_out: Reading | None) -> str:
    opening = f"The values speak against --family {family}, so its results are likely wrong."
    return _sentences(opening, reason, _instead(borne_out))


def _instead(borne_out: Reading | None) -> str:
    return f"The values fit {borne_out.title}: leave --family out." if borne_out else ""


def _if_logits(readings: Sequence[Reading]) -> str:
    if not any(reading.task == "classify" for reading in readings):
        return ""
    return "If they are scores of classes, name each with --labels, or give --family classifier."


def _titles(readings: Sequence[Reading]) -> str:
    return ", or ".join(reading.title for reading in first_of_each_family(readings))


def _options(readings: Sequence[Reading]) -> str:
    return " or ".join(f"--family {reading.family}" for reading in first_of_each_family(readings))


def _sentences(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
