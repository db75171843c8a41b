"""Where each panel goes in a window of a given size.

The picture and the side panel are on top. Below come the tensors, the findings and the console.
In a low window, the tensors go beside a narrow picture. Findings take rows from the top first, and
then from the console.
"""

from typing import NamedTuple

_CONSOLE_ROWS = 5  # with its title: the longest of the usual notices
_LEAST_CONSOLE_ROWS = 3
_LEAST_TENSOR_ROWS = 3  # the title, the headings and one tensor
_VALUE_ROWS = 7  # with their title: the inspection sketch's values, or a classifier's results
_SIDE_COLUMNS = 35  # the least: a value's numbers, and a short sparkline
_TABLE_COLUMNS = 42  # the least for the brief table of tensors, or two ranges of a tensor's columns
_PICTURE_SHARE = 0.52  # of the width. A frame's cost grows with its cells
_LEAST_TOP_SHARE = 0.45  # of the rows. In a window of 24, the longest usual finding fits below
_SMALL_PICTURE_ROWS = 17  # below this, rows do more for the picture than for the full table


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
    width: int,
    height: int,
    aspect: float | None,
    tensor_rows: int,
    finding_rows: int,
    side_is_full: bool = False,
) -> Layout:
    """Nothing here depends on a pass or on the console's lines, so the panels hold still."""
    body = max(0, height - 2)
    side_columns = _TABLE_COLUMNS if side_is_full else _SIDE_COLUMNS
    widest = max(0, min(round(width * _PICTURE_SHARE), width - side_columns - 1))
    # A cell is twice as tall as it is wide.
    wanted_top = round(widest / aspect / 2) if aspect else body // 2
    least_top = round(body * _LEAST_TOP_SHARE)
    if not (aspect or side_is_full):
        least_top = min(least_top, _VALUE_ROWS)
    shared = body - max(_CONSOLE_ROWS, body // 4)  # by the top, the tensors and the findings

    def picture_width(rows: int) -> int:
        return min(widest, round(rows * 2 * aspect)) if aspect else 0

    # The findings have no say in this, so that a new one does not move the tensors.
    tallest = min(wanted_top, shared)
    is_cramped = shared - tensor_rows < min(wanted_top, _SMALL_PICTURE_ROWS)
    tensors_beside = is_cramped and 0 < picture_width(tallest) < width - _TABLE_COLUMNS
    rows_below = finding_rows if tensors_beside else finding_rows + tensor_rows
    top = max(least_top, min(wanted_top, shared - rows_below))
    picture = picture_width(top)
    left = picture + 1 if picture else 0
    side = Area(1, left, width - left, top)

    spare = max(0, body - top - _LEAST_CONSOLE_ROWS)
    if tensors_beside:
        finding_rows = min(finding_rows, spare)
        tensor_rows = min(tensor_rows + 1, top // 2)  # its last row may wrap here
        side = side._replace(height=top - tensor_rows)
        tensors = Area(1 + side.height, left, side.width, tensor_rows)
    else:
        finding_rows = min(finding_rows, max(spare // 2, spare - _LEAST_TENSOR_ROWS))
        # A long list of tensors gives way to the console, which a finding does not.
        room = body - top - finding_rows - _CONSOLE_ROWS
        least = min(_LEAST_TENSOR_ROWS, spare - finding_rows)
        tensors = Area(1 + top, 0, width, min(tensor_rows, max(room, least)))
    findings = Area(tensors.row + tensors.height, 0, width, finding_rows)
    console_row = findings.row + findings.height
    return Layout(
        status=Area(0, 0, width, 1),
        picture=Area(1, 0, picture, top),
        side=side,
        tensors=tensors,
        findings=findings,
        console=Area(console_row, 0, width, 1 + body - console_row),
        footer=Area(height - 1, 0, width, 1),
    )


def fit(area: Area, aspect: float) -> Area:
    """The largest part of `area`, centred, that shows a picture undistorted."""
    width = max(1, min(area.width, round(area.height * 2 * aspect)))
    height = max(1, min(area.height, round(width / aspect / 2)))
    above, left = (area.height - height) // 2, (area.width - width) // 2
    return Area(area.row + above, area.column + left, width, height)
