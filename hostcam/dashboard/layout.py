"""Where each panel goes in a window of a given size."""

from typing import NamedTuple

_CONSOLE_ROWS = 3  # the least, with its title
_SIDE_COLUMNS = 36  # the least: a value's numbers, and a short sparkline
_TALL_ROWS = 36  # from this height, the picture gets a little more than half


class Area(NamedTuple):
    row: int
    column: int
    width: int
    height: int


class Layout(NamedTuple):
    status: Area
    picture: Area
    side: Area
    tensors: Area
    findings: Area
    console: Area
    footer: Area


def arrange(
    width: int, height: int, aspect: float | None, tensor_rows: int, finding_rows: int
) -> Layout:
    """The picture's place depends on the window alone, so it holds still as the rest changes."""
    body = max(0, height - 2)
    top = body * (11 if height < _TALL_ROWS else 12) // 22 if aspect else body // 2
    # A cell is twice as tall as it is wide.
    picture = max(0, min(round(top * 2 * aspect), width - _SIDE_COLUMNS)) if aspect else 0
    margin = 1 if picture else 0

    spare = max(0, body - top - _CONSOLE_ROWS)
    findings = min(finding_rows, max(spare // 2, spare - tensor_rows))
    tensors = min(tensor_rows, spare - findings)
    below = 1 + top
    return Layout(
        status=Area(0, 0, width, 1),
        picture=Area(1, 0, picture, top),
        side=Area(1, picture + margin, width - picture - margin, top),
        tensors=Area(below, 0, width, tensors),
        findings=Area(below + tensors, 0, width, findings),
        console=Area(below + tensors + findings, 0, width, body - top - tensors - findings),
        footer=Area(height - 1, 0, width, 1),
    )


def fit(area: Area, aspect: float) -> Area:
    """The largest part of `area`, centred, that shows a picture undistorted."""
    width = max(1, min(area.width, round(area.height * 2 * aspect)))
    height = max(1, min(area.height, round(width / aspect / 2)))
    above, left = (area.height - height) // 2, (area.width - width) // 2
    return Area(area.row + above, area.column + left, width, height)
