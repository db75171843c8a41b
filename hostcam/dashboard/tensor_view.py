"""One whole tensor at a glance: its statistics, a histogram, a heat map and its numbers."""

from collections.abc import Sequence

import cv2
import numpy as np

from hostcam.dashboard.fitting import cut_to, paragraph
from hostcam.dashboard.layout import Area, fit
from hostcam.dashboard.panels import title
from hostcam.dashboard.screen import Line, line
from hostcam.dashboard.side import BARS
from hostcam.decoding.results import SMALL_TENSOR
from hostcam.events import Pass
from hostcam.render.tensor_numbers import sections
from hostcam.tensors.pictures import picture_shape
from hostcam.tensors.spec import Array, Tensor, TensorSpec, finite_range, format_shape

_INFERNO = cv2.applyColorMap(np.arange(8, 256, 16, dtype=np.uint8), cv2.COLORMAP_INFERNO)
_HEAT = [f"rgb({red},{green},{blue})" for blue, green, red in _INFERNO.reshape(-1, 3)]
_SHADES = " ░▒▓█"
_LEAST_HEAT_ROWS, _LEAST_NUMBER_ROWS = 4, 8
_LEAST_MAP_ROWS = 8  # a map is only as wide as its height allows
_LONGEST_MAP = 3  # times its shorter side. A wide screen is 2.4, and tables of candidates are more
_VALUES_AT_ONCE = 1 << 16  # so that a large tensor is never copied whole
_BEST_ROWS_SHARE = 3  # they get a third of the rows, or what the ranges leave


def tensor_view(
    area: Area, latest: Pass | None, index: int, coloured: bool, numbers_only: bool
) -> list[Line]:
    if latest is None or index >= len(latest.outputs):
        hint = "No whole tensors yet. `hostcam sketch` sends them."
        return [title("Tensor", area.width), *paragraph(hint, area.width, "dim")]
    tensor = latest.outputs[index]
    if tensor.raw.size <= SMALL_TENSOR:
        (in_full,) = sections(tensor, area.width)
        if len(in_full) < area.height:
            return [_title(tensor, area.width), *map(line, in_full)]
    if numbers_only:
        return [_title(tensor, area.width), *_numbers(tensor, area.width, area.height - 1)]
    values = tensor.shared_values
    low, high, mean = finite_range(values)
    rows = [_title(tensor, area.width)]
    if low is None or high is None:
        return [*rows, line(("Every value is NaN or infinite.", "yellow"))]
    rows.append(line(f"min {low:.4g}  max {high:.4g}  mean {mean:.4g}"))
    width, span = max(1, area.width), high - low or 1.0
    rows.append(line((_histogram(values.ravel(), low, span, width), "cyan")))
    plane = np.nan_to_num(_plane(values, tensor.spec), nan=low, posinf=high, neginf=low)
    has_channels = plane.size < values.size
    is_map = has_channels or picture_shape(tensor.spec) or _elongation(plane.shape) <= _LONGEST_MAP
    meaning = "highest channel" if has_channels else "heat map" if is_map else "stretched"
    rows.append(line((f"↑ histogram (log)  ↓ {meaning}", "dim")))
    room = area.height - len(rows) - (_LEAST_MAP_ROWS if is_map else _LEAST_HEAT_ROWS)
    numbers = _numbers(tensor, area.width, room) if room >= _LEAST_NUMBER_ROWS else []
    height = max(1, area.height - len(rows) - len(numbers))
    if is_map:
        _, _, width, height = fit(Area(0, 0, width, height), plane.shape[1] / plane.shape[0])
    heat = (_pooled(plane, 2 * height, width).astype(float) - low) / span
    return rows + _heat_rows(np.rint(heat * (len(_HEAT) - 1)).astype(int), coloured) + numbers


def _title(tensor: Tensor, width: int) -> Line:
    raw = ", raw" if tensor.spec.scale_unusable else ""
    return title(tensor.spec.key, width, f"{format_shape(tensor.raw.shape)}{raw}; n numbers")


def _numbers(tensor: Tensor, width: int, height: int) -> list[Line]:
    first, *others = sections(tensor, width)
    best = others[0][: max(height // _BEST_ROWS_SHARE, height - len(first))] if others else []
    return cut_to(list(map(line, first)), height - len(best)) + list(map(line, best))


def _histogram(values: Array, low: float, span: float, width: int) -> str:
    counts = np.zeros(width)
    for start in range(0, len(values), _VALUES_AT_ONCE):
        some = values[start : start + _VALUES_AT_ONCE]
        fractions = (some[np.isfinite(some)].astype(float) - low) / span
        counts += np.bincount((fractions * (width - 1)).astype(int), minlength=width)
    counts = np.log1p(counts)  # on a linear scale, the background would be the only bar
    bars = BARS[(counts / counts.max() * (len(BARS) - 1)).astype(int)]
    return "".join(np.where(counts > 0, bars, " ").tolist())


def _plane(values: Array, spec: TensorSpec) -> Array:
    """The highest channel at each place. Unless it is said, the sides are the axes most alike."""
    values = np.atleast_2d(values.squeeze())
    pairs = [(axis, axis + 1) for axis in range(values.ndim - 1)]
    if spec.channels_first is None:
        kept = min(pairs, key=lambda pair: _elongation([values.shape[axis] for axis in pair]))
    elif spec.channels_first or len(pairs) == 1:
        kept = pairs[-1]
    else:
        kept = pairs[-2]
    plane: Array = np.fmax.reduce(values, axis=tuple(set(range(values.ndim)) - set(kept)))
    return plane


def _elongation(sides: Sequence[int]) -> float:
    return max(sides) / min(sides)


def _pooled(plane: Array, height: int, width: int) -> Array:
    """Resized by keeping each part's highest value: an average would lose a lone detection."""
    for axis, size in enumerate((height, width)):
        plane = np.maximum.reduceat(plane, np.arange(size) * plane.shape[axis] // size, axis)
    return plane


def _heat_rows(levels: Array, coloured: bool) -> list[Line]:
    pairs = np.stack([levels[0::2], levels[1::2]], axis=-1).tolist()
    if coloured:
        return [line(*(("▀", f"{_HEAT[a]} on {_HEAT[b]}") for a, b in row)) for row in pairs]
    shade = [_SHADES[level * len(_SHADES) // len(_HEAT)] for level in range(len(_HEAT))]
    return [line("".join(shade[max(pair)] for pair in row)) for row in pairs]
