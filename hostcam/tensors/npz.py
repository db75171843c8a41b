"""Saved tensors, a pass at a time: hostcam's own .npz, or any .npz or .npy of outputs."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from hostcam import limits
from hostcam.errors import LimitError, UsageError, refuse_bytes
from hostcam.tensors.arrays import Arrays, open_arrays
from hostcam.tensors.pictures import View
from hostcam.tensors.spec import Io, Shape, Tensor, TensorSpec, format_shape, usable_scale

_OUTPUT = re.compile(r"out(0|[1-9]\d{0,8})")
_SERIES = re.compile(r"(\D*?)[_:]?(\d{0,9})")  # arr_0, output1, Identity and Identity_1
_NO_OUTPUT = re.compile(r"(in|inputs?|images?|img|scales?|zero_points?|zp)[_:]?\d*", re.IGNORECASE)
_MOST_LISTED = 20
_FEWEST_ROWS = 10  # of the shortest usual list of boxes


class SavedPass(NamedTuple):
    outputs: tuple[Tensor, ...]
    input: Tensor | None
    view: View | None
    total: int  # of passes in the file


def read_npz(path: Path, chosen: Sequence[str] = (), one_pass: bool = False) -> Iterator[SavedPass]:
    """The first axis counts the passes, unless `one_pass` or the arrays say otherwise.

    `chosen` names the arrays that are the outputs.
    """
    with open_arrays(path) as arrays:
        names = _output_names(arrays, path, chosen)
        if len(names) > limits.TENSORS:
            raise LimitError(f"{path} has more than the limit of {limits.TENSORS} tensors.")
        shapes = [arrays.open(name).shape for name in names]
        passes = 1 if one_pass else _passes(shapes, _is_an_export(arrays))
        stacks = [_Stack(arrays, name, "out", index, passes) for index, name in enumerate(names)]
        # Where only some passes came with their input, in0_rows says which.
        rows = set(arrays.numbers("in0_rows", 8 * limits.PASSES))
        sent = (
            _Stack(arrays, "in0", "in", 0, len(rows) or passes) if "in0" in arrays.names else None
        )
        stacks += [sent] if sent else []
        held = sum(stack.held_bytes for stack in stacks)
        refuse_bytes(f"A pass of {path}", held, limits.PASS_BYTES)
        view = _view(arrays.numbers("view"))
        inputs = sent.tensors() if sent else iter(())
        every = zip(*(stack.tensors() for stack in stacks[: len(names)]), strict=True)
        for row, outputs in enumerate(every):
            given = next(inputs, None) if not rows or row in rows else None
            yield SavedPass(outputs, given, view, passes)


def could_be_one_pass(path: Path, chosen: Sequence[str]) -> bool:
    """Whether what reads as several passes could be one that was saved without its batch axis."""
    with open_arrays(path) as arrays:
        outputs = [arrays.open(name) for name in _output_names(arrays, path, chosen)]
        is_small = sum(npy.nbytes for npy in outputs) <= limits.TENSOR_BYTES
        lacks_batch = all(len(npy.shape) in (1, 2, 3) and npy.shape[0] > 1 for npy in outputs)
        has_a_table = any(_could_be_a_table_or_a_map(npy.shape) for npy in outputs)
        is_ambiguous = len({npy.shape[:1] for npy in outputs}) == 1
        return (
            is_small and lacks_batch and has_a_table and is_ambiguous and not _is_an_export(arrays)
        )


def _could_be_a_table_or_a_map(shape: Shape) -> bool:
    return math.prod(shape[1:]) > 1 and (len(shape) > 2 or shape[0] >= _FEWEST_ROWS)


def _is_an_export(arrays: Arrays) -> bool:
    return "t" in arrays.names


def _passes(shapes: list[Shape], is_an_export: bool) -> int:
    """Bare vectors have no batch axis for passes to take the place of."""
    firsts = [(*shape, 1)[0] for shape in shapes]
    if len(set(firsts)) > 1 and is_an_export:
        raise ValueError(f"its first axes give different numbers of passes ({firsts})")
    return firsts[0] if len(set(firsts)) == 1 and max(map(len, shapes)) > 1 else 1


def _output_names(arrays: Arrays, path: Path, chosen: Sequence[str]) -> list[str]:
    if chosen and set(chosen) <= set(arrays.names):
        return list(chosen)
    indices = sorted({int(found[1]) for found in map(_OUTPUT.fullmatch, arrays.names) if found})
    if not chosen and indices[:1] == [0]:
        if missing := set(range(len(indices))) - set(indices):
            raise ValueError(f"it has no out{min(missing)}")
        return [f"out{index}" for index in indices]
    names = [name for name in arrays.names if not _NO_OUTPUT.fullmatch(name)]
    series = [found for found in map(_SERIES.fullmatch, names) if found]
    is_a_series = len(series) == len(names) and len({found[1] for found in series}) == 1
    if not chosen and is_a_series:
        return [found[0] for found in sorted(series, key=lambda found: int(found[2] or 0))]
    if not chosen and len(names) == 1:
        return names
    if not arrays.names:
        raise ValueError("it holds no arrays")
    listed = ", ".join(_described(arrays, name) for name in arrays.names[:_MOST_LISTED])
    unknown = [name for name in chosen if name not in arrays.names]
    cause = (
        f"{path} has no array {unknown[0]}"
        if unknown
        else f"{path} does not say which arrays are outputs"
    )
    raise UsageError(
        f"{cause}. It holds {listed}{', and more' if arrays.names[_MOST_LISTED:] else ''}.",
        "Name the model's outputs with --arrays NAME,NAME.",
    )


def _described(arrays: Arrays, name: str) -> str:
    try:
        npy = arrays.open(name)
    except ValueError:
        return f"{name} (no numbers)"
    return f"{name} ({format_shape(npy.shape) or 'one'} {npy.dtype.name})"


def _view(numbers: list[Any]) -> View | None:
    if not numbers:
        return None
    width, height, x, y, *size = map(float, numbers)
    if len(size) != 2 or not all(1 <= side < 1e6 for side in (width, height, *size)):
        raise ValueError("its view is not a frame's width and height, and a window")
    return View(round(width), round(height), (x, y, size[0], size[1]))


class _Stack:
    """One tensor of every pass."""

    def __init__(self, arrays: Arrays, name: str, side: Io, index: int, passes: int) -> None:
        self._arrays = arrays
        self.name = name
        self._npy = npy = arrays.open(name)
        self.passes = passes
        has_batch = npy.shape[:1] == (passes,) and (passes > 1 or len(npy.shape) > 1)
        if passes > 1 and not has_batch:
            raise ValueError(f"its {name} does not have {passes:,} passes along its first axis")
        shape = (1, *(npy.shape[1:] or (1,))) if has_batch else (1, *npy.shape)
        if not npy.nbytes:
            raise ValueError(f"{name} is empty")
        if self.passes > limits.PASSES:
            raise LimitError(f"{name} has more than the limit of {limits.PASSES:,} passes.")
        nbytes = math.prod(shape) * npy.dtype.itemsize
        key = f"{'in_' if side == 'in' else ''}{{}}{index}"
        fields = {} if npy.dtype.kind == "f" else self._quantisation(key, shape)
        for first in arrays.numbers(key.format("channels_first")):
            fields["layout"] = "CHW" if first else "HWC"
        self.spec = TensorSpec(side, index, name, shape, shape, npy.dtype.name, nbytes, **fields)
        # In column-major order the passes are interleaved, so all are read at once.
        self.held_bytes = npy.nbytes if npy.fortran_order else nbytes

    def tensors(self) -> Iterator[Tensor]:
        shape = self.spec.memory_shape
        if self._npy.fortran_order or self.passes == 1:
            for raw in self._npy.whole().reshape(-1, *shape):
                yield Tensor(self.spec, raw)
            return
        self._arrays.check_sum(self.name)  # before any pass is given out
        for _ in range(self.passes):
            yield Tensor(self.spec, self._npy.take(shape))

    def _quantisation(self, key: str, shape: Shape) -> dict[str, Any]:
        scales = list(map(float, self._arrays.numbers(key.format("scale"))))
        if not any(scales):
            return {}
        points = self._arrays.numbers(key.format("zero_point")) or [0]
        if not usable_scale(tuple(scales)) or not all(abs(point) < 2**32 for point in points):
            return {"scale_unusable": True}
        channels = max(len(scales), len(points))
        if channels == 1:
            return {"scale": scales[0], "zero_point": round(points[0])}
        fitting = [axis for axis, side in enumerate(shape) if side == channels]
        axes = self._arrays.numbers(key.format("axis")) or fitting
        if len(axes) != 1 or not -len(shape) <= axes[0] < len(shape):
            raise ValueError(f"it needs {key.format('axis')} to place its {channels} scales")
        return {
            "scale": tuple(scales if scales[1:] else scales * channels),
            "zero_point": tuple(map(round, points if points[1:] else points * channels)),
            "axis": int(axes[0]) % len(shape),
        }
