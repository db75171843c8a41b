"""A tensor's numbers, for a person who is working out its layout.

A small tensor is given in full. A large one is taken as a table with a row for each candidate or
pixel, and gives the range of each column and its best rows.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from hostcam.decoding.activations import could_be_scores
from hostcam.decoding.part import spread_rows
from hostcam.decoding.results import SMALL_TENSOR
from hostcam.events import Pass
from hostcam.render import jsonl
from hostcam.tensors.spec import Array, Tensor, format_shape

_BEST_ROWS = 5
_MOST_COLUMNS = 256  # that are listed
_ROWS_AT_ONCE = 4096  # so that a large tensor is never copied whole
_WIDTH = 80
_NUMBER_WIDTH, _RANGE_WIDTH = 10, 21


class Table(NamedTuple):
    rows: Array  # real values
    columns_axis: int | None  # of the tensor, or None if it has but one column
    ranges: Array  # the lowest and the highest value of each column
    best: list[tuple[int, int]]  # rows, each with the column that makes it one of the best


def of_pass(whole: Pass, as_json: bool) -> str:
    if as_json:
        tensors = list(map(_as_json, whole.outputs))
        event = {"type": "numbers", "t": whole.t, "pass": whole.number, "tensors": tensors}
        return jsonl.dumps(event) + "\n"
    text = []
    for tensor in whole.outputs:
        raw = ", raw" if tensor.spec.scale_unusable else ""
        text += ["", f"{tensor.spec.key} {format_shape(tensor.raw.shape)}{raw}"]
        text += [f"  {line}" for part in sections(tensor, _WIDTH - 2) for line in part]
    return "\n".join([*text, "", ""])


def sections(tensor: Tensor, width: int) -> list[list[str]]:
    if tensor.raw.size <= SMALL_TENSOR:
        return [_in_full(np.atleast_2d(tensor.values.squeeze()), width)]
    table = _as_table(tensor)
    return [_column_ranges(table, width), _best_rows(table, width)]


def _as_table(tensor: Tensor) -> Table:
    """Of a map, the columns are the channels. Of a matrix, they lie along the shorter axis."""
    values = tensor.shared_values
    axes = [axis for axis, side in enumerate(values.shape) if side > 1]
    first, last = values.shape[axes[0]], values.shape[axes[-1]]
    is_first = first < last
    if len(axes) == 3:  # the two sides of a map are often equal
        middle = values.shape[axes[1]]
        is_first = middle == last != first or (first != middle and first < last)
    is_first = is_first if tensor.spec.channels_first is None else tensor.spec.channels_first
    axis = None if len(axes) == 1 else axes[0] if is_first and len(axes) < 4 else axes[-1]
    rows = values.reshape(-1, 1) if axis is None else np.moveaxis(values, axis, -1)
    rows = rows.reshape(-1, rows.shape[-1])
    ranges = np.column_stack([np.fmin.reduce(rows), np.fmax.reduce(rows)])
    sample = rows[spread_rows(len(rows))].T[:_MOST_COLUMNS]
    scores = np.flatnonzero(list(map(could_be_scores, sample)))
    scores = scores if len(scores) else np.arange(rows.shape[1])
    peaks = np.empty(len(rows), rows.dtype)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        some = slice(start, start + _ROWS_AT_ONCE)
        peaks[some] = np.fmax.reduce(rows[some, scores], axis=1, initial=-np.inf)
    best = []
    for row in np.argsort(-peaks, kind="stable")[:_BEST_ROWS].tolist():
        best.append((row, int(scores[np.nan_to_num(rows[row, scores], nan=-np.inf).argmax()])))
    return Table(rows, axis, ranges, best)


def _in_full(values: Array, width: int) -> list[str]:
    """A line begins with the position of its first value."""
    table = values.reshape(-1, values.shape[-1])
    step = max(1, (width - 5) // _NUMBER_WIDTH)
    return [
        f"{number * len(row) + start:>4}:{_numbers(row[start : start + step])}"
        for number, row in enumerate(table)
        for start in range(0, len(row), step)
    ]


def _column_ranges(table: Table, width: int) -> list[str]:
    count = len(table.ranges)
    heading = f"{len(table.rows):,} values, from lowest to highest"
    if table.columns_axis is not None:
        shown = f", the first {_MOST_COLUMNS}" if count > _MOST_COLUMNS else ""
        heading = f"Range of each column ({count:,} along axis {table.columns_axis}{shown})"
    cells = [
        f"{column:>3}: {_short(low)} to {_short(high)} ".ljust(_RANGE_WIDTH)
        for column, (low, high) in enumerate(table.ranges[:_MOST_COLUMNS].tolist())
    ]
    step = max(1, width // _RANGE_WIDTH)
    return [
        heading,
        *("".join(cells[at : at + step]).rstrip() for at in range(0, len(cells), step)),
    ]


def _best_rows(table: Table, width: int) -> list[str]:
    lines = [f"Best rows (of {len(table.rows):,}): first values, peak"]
    for row, column in table.best:
        peak = f"  [{column}] {table.rows[row, column]:.3g}"
        room = max(1, (width - 22) // (_NUMBER_WIDTH - 1))
        first = "".join(f"{value:>{_NUMBER_WIDTH - 1}.3g}" for value in table.rows[row, :room])
        lines.append(f"{row:>6}:{first}{peak}")
    return lines


def _short(value: float) -> str:
    """A score of 0.00002 says no more than 0 does."""
    return f"{round(value, 3):.3g}" if abs(value) < 1 else f"{value:.4g}"


def _numbers(values: Array) -> str:
    return "".join(f" {value:>{_NUMBER_WIDTH - 1}.4g}" for value in values.tolist())


def _as_json(tensor: Tensor) -> dict[str, Any]:
    fields: dict[str, Any] = {"tensor": tensor.spec.key}
    if tensor.raw.size <= SMALL_TENSOR:
        return fields | {"values": _finite(tensor.values)}
    table = _as_table(tensor)
    return fields | {
        "columns_axis": table.columns_axis,
        "min": _finite(table.ranges[:, 0]),
        "max": _finite(table.ranges[:, 1]),
        "best_rows": [{"row": row, "values": _finite(table.rows[row])} for row, _ in table.best],
    }


def _finite(values: Array) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.ravel().tolist()]
