"""Known faults, each tried on the host, and the one that explains the board."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hostcam.checks.compare.ruler import ROUNDING, Ruler, beyond
from hostcam.checks.compare.shapes import sides
from hostcam.checks.compare.verdict import Cause
from hostcam.tensors.spec import Array, Tensor, TensorSpec

# A fault explains the board if it leaves at most this share of the squared distance. Few values
# can agree by chance, so they have to agree far better.
_SHARE_OF_FEW, _SHARE_OF_MANY, _MANY = 1 / 9, 1 / 2, 200
_SHARE_OF_FEW_FITTED = 1 / 100  # a classifier that is merely less sure looks much like a gain
_FITTING_HANDICAP = 0.01
_LEAST_TO_FIT = 40  # squared steps: less than this, and some line fits by chance
_FEWEST_FOR_A_LINE = 8  # distinct values, for a gain and an offset together

TRANSPOSED = (
    "Channel-first and channel-last are mixed up in an output. Transpose it before decoding, or "
    "compile the model with the file's own channel position."
)
REFRESH = (
    "Wait for the run to finish before reading them, clean the data cache over the input before "
    "it, and invalidate it over the outputs after it."
)
STALE = f"The outputs belong to the pass before. {REFRESH}"
_REQUANTISE = "Dequantise with the file's scale and zero point, or compile this very file again."


@dataclass(frozen=True, eq=False)
class Suspect:
    """A fault. `error` gives the board minus what the fault would put out, for one pass."""

    cause: Cause
    text: str
    error: Callable[[int], Array]
    passes: Sequence[int]  # those that it says anything about
    is_slow: bool = False
    is_fitted: bool = False  # to the board's values, so that it gives way to any other


def explain(
    suspects: Sequence[Suspect], errors: Array, allowed: Array, passes: Sequence[int]
) -> list[Suspect]:
    """The suspects that explain these passes equally well, best first.

    `errors` are those of the nearest correct run. `allowed` is the squared distance that is noise.
    """
    unexplained = beyond(errors)
    best = _SHARE_OF_MANY if _are_many(errors[passes]) else _SHARE_OF_FEW
    ranked: list[tuple[tuple[float, int], float, int]] = []
    # Slow ones come last: by then a good answer lets most of them stop after one pass.
    for at, suspect in sorted(enumerate(suspects), key=lambda entry: entry[1].is_slow):
        telling = [one for one in suspect.passes if one in passes]
        telling.sort(key=lambda one: -unexplained[one])
        total = unexplained[telling].sum()
        left = total and _left_by(suspect, telling, min(best * total, allowed[telling].sum()))
        if left:
            share = left[0] / total + _FITTING_HANDICAP * suspect.is_fitted
            best = min(best, share)
            ranked.append(((share, -len(telling)), left[1], at))
    ranked.sort()
    return [suspects[at] for rank, _, at in ranked if rank == ranked[0][0]]


def _are_many(errors: Array) -> bool:
    return bool(np.count_nonzero(abs(errors) > ROUNDING) >= _MANY)


def _left_by(suspect: Suspect, passes: Sequence[int], most: float) -> tuple[float, float] | None:
    """The squared distance without and with rounding, unless the first is past `most`."""
    left = exact = 0.0
    for one in passes:
        error = suspect.error(one)[None]
        left, exact = left + beyond(error)[0], exact + beyond(error, 0)[0]
        if left > most:
            return None
    return left, exact


def of_rows(cause: Cause, text: str, errors: Array, is_fitted: bool = False) -> Suspect:
    return Suspect(cause, text, errors.__getitem__, range(len(errors)), is_fitted=is_fitted)


def transposed(ruler: Ruler, board: Array, host: Array) -> Suspect:
    """Each output in whichever order of its axes is nearest to the board's."""
    errors = board - host
    for spec, span in zip(ruler.host, ruler.spans, strict=True):
        steps = ruler.steps[span]
        for order in _reorderings(spec):
            other = board[:, span] - (host[:, span] * steps)[:, order] / steps
            if beyond(other).sum() < beyond(errors[:, span]).sum():
                errors[:, span] = other
    return of_rows("channel_order", TRANSPOSED, errors)


def _reorderings(spec: TensorSpec) -> Iterator[Array]:
    numbers = np.arange(spec.size).reshape(sides(spec))
    for source, target in ((0, -1), (-1, 0))[: max(numbers.ndim - 1, 0)]:
        order = np.moveaxis(numbers, source, target).ravel()
        yield order
        yield order.argsort()


def misdescribed(ruler: Ruler, passes: Sequence[Sequence[Tensor]], host: Array) -> Suspect | None:
    """The board's bytes are the file's, but it describes them with other numbers."""
    specs = list(map(_as_the_file, ruler.board, ruler.host))
    if specs == ruler.board:
        return None
    errors, text = ruler.rows(passes) - host, ""
    others = ruler.rows([*map(Tensor, specs, (t.raw for t in one))] for one in passes) - host
    for theirs, spec, span in zip(ruler.board, specs, ruler.spans, strict=True):
        if beyond(others[:, span], 0).sum() < beyond(errors[:, span], 0).sum():
            errors[:, span] = others[:, span]
            text = text or (
                f"The board describes {theirs.key} with {_quantisation(theirs)}, but its bytes "
                f"fit the file's {_quantisation(spec)}. {_REQUANTISE}"
            )
    return of_rows("quantization", text, errors) if text else None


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


def rescaled(ruler: Ruler, board: Array, host: Array) -> Suspect | None:
    """The board's values are a straight line of the host's: another scale or zero point."""
    errors, found = board - host, ""
    for output, span in enumerate(ruler.spans):
        least = beyond(errors[:, span]).sum()
        # A line steep or high enough turns any values into a constant.
        is_dead = np.ptp(board[:, span]) <= 2 * ROUNDING < np.ptp(host[:, span]) / 4
        if least < _LEAST_TO_FIT or is_dead:
            continue
        least *= _SHARE_OF_FEW if _are_many(errors[:, span]) else _SHARE_OF_FEW_FITTED
        steps, theirs, ours = ruler.steps[span], ruler.board[output], ruler.host[output]
        real, right, step = board[:, span] * steps, host[:, span] * steps, float(steps.max())
        # Either side may be the one that was moved, and so cut off at the ends of its range.
        lines = [(*line, 1) for line in _lines(right, real, theirs, step)]
        lines += [(*line, -1) for line in _lines(real, right, ours, step)]
        for gain, offset, error, direction in lines:
            if (left := beyond(error / steps).sum()) < least:
                least, errors[:, span] = left / 2, error / steps  # a later line has to earn it
                gain, offset = (gain, offset) if direction > 0 else (1 / gain, -offset / gain)
                found = (
                    f"The board's {theirs.key} is {gain:.3g} times the host's, plus {offset:.3g} "
                    f"({offset / step:+.0f} steps): its scale or zero point is off. {_REQUANTISE}"
                )
    return of_rows("quantization", found, errors, is_fitted=True) if found else None


def _lines(
    x: Array, y: Array, spec: TensorSpec, step: float
) -> Iterator[tuple[float, float, Array]]:
    """Gains and offsets that take `x` to `y`, simplest first, each with the error it leaves."""
    low, high = spec.real_range or (-math.inf, math.inf)
    free = (y > low + 1.5 * step) & (y < high - 1.5 * step)
    xs, ys = x[free].astype(float), y[free].astype(float)
    if not xs.size:
        return
    lines = [(1.0, float(np.mean(ys - xs)))]
    # Any values can be shrunk to fit an output that is all but constant.
    if min(np.ptp(x), np.ptp(y)) > 4 * step and xs.any():
        lines.append((float(xs @ ys / (xs @ xs)), 0.0))
        if len(np.unique(xs[:: 1 + xs.size // 4096])) >= _FEWEST_FOR_A_LINE:
            gain = float((xs - xs.mean()) @ ys / (xs.var() * xs.size))
            lines.append((gain, float(ys.mean() - gain * xs.mean())))
    for gain, offset in lines:
        if gain > 0:
            yield gain, offset, y - (gain * x + offset).clip(low, high)
