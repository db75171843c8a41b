"""The ways in which right outputs go wrong between the model and the console."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hostcam.checks.compare.metric import ROUNDING, Metric, Run, beyond, with_nan
from hostcam.checks.compare.tolerance import Runs
from hostcam.checks.compare.verdict import Cause
from hostcam.tensors.spec import Array, Tensor, TensorSpec, sides

_LEAST_TO_FIT = 40  # squared steps: less than this, and some line fits by chance
_FEWEST_FOR_A_LINE = 8  # distinct values, for a gain and an offset together
_MOST_FOR_A_LINE = 100_000  # values, since more would not place it any better

TRANSPOSED = (
    "Channel-first and channel-last are mixed up in an output. Transpose it before decoding, or "
    "compile the model with the file's own channel position."
)
_REQUANTISE = "Dequantise with the file's scale and zero point, or compile this very file again."


class OutputFault(NamedTuple):
    """`board` and `host` would be alike under this fault. One of them is changed to undo it."""

    cause: Cause
    text: str
    board: Runs
    host: Runs
    is_fitted: bool = False  # to the board's values, so that it gives way to any other


def transposed(metric: Metric, board: Runs, host: Runs) -> OutputFault | None:
    """Each output in whichever order of its axes is nearest to the board's."""
    theirs, ours, is_reordered = _stacked(board), _stacked(host), False
    for spec, span in zip(metric.host, metric.spans, strict=True):
        steps, right = metric.steps[span], ours[:, span].copy()
        for order in _reorderings(spec):
            other = (right[:1] * steps)[:, order] / steps
            if beyond(theirs[:1, span] - other) < beyond(theirs[:1, span] - ours[:1, span]):
                ours[:, span], is_reordered = (right * steps)[:, order] / steps, True
    reordered = list(map(metric.run_of, ours)) if is_reordered else []
    return OutputFault("channel_order", TRANSPOSED, board, reordered) if reordered else None


def exchanged(metric: Metric, board: Runs, host: Runs) -> OutputFault | None:
    """Outputs of one shape are paired by their order, which a compiler is free to change."""
    theirs, ours, names = _stacked(board), _stacked(host) * metric.steps, []
    for first, second in combinations(range(len(metric.host)), 2):
        if sides(metric.host[first]) != sides(metric.host[second]):
            continue
        one, other, changed = metric.spans[first], metric.spans[second], ours.copy()
        changed[:, one], changed[:, other] = ours[:, other], ours[:, one]
        if beyond(theirs - changed / metric.steps) < beyond(theirs - ours / metric.steps):
            ours = changed
            names.append(f"{metric.board[first].key} and {metric.board[second].key}")
    text = (
        f"The board has {', '.join(names)} in each other's place. That does no harm if the sketch "
        "reads them in the board's order."
    )
    runs = [*map(metric.run_of, ours / metric.steps)] if names else []
    return OutputFault("unknown", text, board, runs) if runs else None


def misdescribed(
    metric: Metric, sent: Sequence[Sequence[Tensor]], host: Runs
) -> OutputFault | None:
    """The board's bytes are the file's, but it describes them with other numbers."""
    specs = list(map(_as_the_file, metric.board, metric.host))
    if specs == metric.board:
        return None
    ours, theirs, text = _stacked(host), _stacked(list(map(metric.run, sent))), ""
    as_the_file = _stacked(
        [metric.run([*map(Tensor, specs, (each.raw for each in outputs))]) for outputs in sent]
    )
    for described, spec, span in zip(metric.board, specs, metric.spans, strict=True):
        if beyond(as_the_file[:, span] - ours[:, span], 0) < beyond(
            theirs[:, span] - ours[:, span], 0
        ):
            theirs[:, span] = as_the_file[:, span]
            text = text or (
                f"The board describes {described.key} with {_quantisation(described)}, but its "
                f"bytes fit the file's {_quantisation(spec)}. {_REQUANTISE}"
            )
    return OutputFault("quantization", text, [*map(metric.run_of, theirs)], host) if text else None


def rescaled(metric: Metric, board: Runs, host: Runs) -> OutputFault | None:
    """The board's values are a straight line of the host's: another scale or zero point."""
    theirs, ours, text = _stacked(board), _stacked(host), ""
    for output, span in enumerate(metric.spans):
        steps, step = metric.steps[span], float(metric.steps[span].max())
        least = beyond(theirs[:, span] - ours[:, span])
        # A line steep or high enough turns any values into a constant.
        is_dead = np.ptp(theirs[:, span]) <= 2 * ROUNDING < np.ptp(ours[:, span]) / 4
        if least < _LEAST_TO_FIT or is_dead or np.isnan(with_nan(ours[:, span])).any():
            continue
        real = {"board": theirs[:, span] * steps, "host": ours[:, span] * steps}
        # Either side may be the one that was moved, and so cut off at the ends of its range.
        for moved, kept, spec in (("board", "host", metric.board), ("host", "board", metric.host)):
            low, high = spec[output].real_range or (-math.inf, math.inf)
            for gain, offset in _lines(real[kept], real[moved], (low, high), step):
                made = (gain * real[kept] + offset).clip(low, high)
                if (left := beyond((real[moved] - made) / steps)) < least / 2:
                    least = left  # a later line has to earn its place
                    theirs[:, span], ours[:, span] = real[moved] / steps, made / steps
                    line = (gain, offset) if moved == "board" else (1 / gain, -offset / gain)
                    text = _line_text(metric.board[output], *line, step)
    if not text:
        return None
    board, host = ([*map(metric.run_of, each)] for each in (theirs, ours))
    return OutputFault("quantization", text, board, host, is_fitted=True)


def _stacked(runs: Sequence[Run]) -> Array:
    return np.stack([run.values for run in runs])


def _reorderings(spec: TensorSpec) -> Iterator[Array]:
    numbers = np.arange(spec.size).reshape(sides(spec))
    for source, target in ((0, -1), (-1, 0))[: max(numbers.ndim - 1, 0)]:
        order = np.moveaxis(numbers, source, target).ravel()
        inverse = np.empty_like(order)
        inverse[order] = numbers.ravel()
        yield from (order, inverse)


def _as_the_file(theirs: TensorSpec, ours: TensorSpec) -> TensorSpec:
    """The board's description with the file's numbers, unless they come to the same."""
    span, step = ours.real_range, ours.scale
    is_alike = theirs.storage.kind in "iu" and theirs.storage.itemsize == ours.storage.itemsize
    if not (span and isinstance(step, float) and is_alike):
        return theirs
    if theirs.real_range and np.allclose(theirs.real_range, span, rtol=0, atol=step / 2):
        return theirs
    return theirs.with_scale(step, round(np.iinfo(theirs.storage).min - span[0] / step))


def _quantisation(spec: TensorSpec) -> str:
    if isinstance(spec.scale, float):
        return f"scale {spec.scale:.6g} and zero point {spec.zero_point}"
    return "a scale for each channel" if spec.scale else "no usable scale"


def _lines(x: Array, y: Array, span: tuple[float, float], step: float) -> list[tuple[float, float]]:
    """Gains and offsets that take `x` to `y`, simplest first."""
    is_free = (y > span[0] + 1.5 * step) & (y < span[1] - 1.5 * step)
    thinning = 1 + np.count_nonzero(is_free) // _MOST_FOR_A_LINE
    xs, ys = x[is_free][::thinning].astype(float), y[is_free][::thinning].astype(float)
    if not xs.size:
        return []
    lines = [(1.0, float(np.mean(ys - xs)))]
    # Any values can be shrunk to fit an output that is all but constant.
    if min(np.ptp(x), np.ptp(y)) > 4 * step and xs.any():
        lines.append((float(xs @ ys / (xs @ xs)), 0.0))
        if len(np.unique(xs)) >= _FEWEST_FOR_A_LINE:
            gain = float((xs - xs.mean()) @ ys / (xs.var() * xs.size))
            lines.append((gain, float(ys.mean() - gain * xs.mean())))
    return [(gain, offset) for gain, offset in lines if gain > 0]


def _line_text(spec: TensorSpec, gain: float, offset: float, step: float) -> str:
    return (
        f"The board's {spec.key} is {gain:.3g} times the host's, plus {offset:.3g} "
        f"({offset / step:+.0f} steps): its scale or zero point is off. {_REQUANTISE}"
    )
