"""Whole passes and value lines as an .npz, written without holding either in memory."""

import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from hostcam.errors import HostcamError
from hostcam.events import Event, Pass, Values
from hostcam.export.rows import Rows, without_text
from hostcam.export.spool import Spool
from hostcam.protocol.console.plain_lines import Lines
from hostcam.tensors.pictures import View
from hostcam.tensors.spec import Array, Tensor, TensorSpec


class _Stack:
    """Blocks that join along their first axis. Narrower ones are filled out with NaN."""

    def __init__(self, folder: Path) -> None:
        self._blocks = Spool[Array](folder)
        self._forms: set[tuple[tuple[int, ...], np.dtype[Any]]] = set()
        self.rows = 0

    def append(self, block: Array) -> None:
        self._blocks.append(block)
        self._forms.add((block.shape[1:], block.dtype))
        self.rows += len(block)

    def write(self, archive: zipfile.ZipFile, name: str) -> None:
        shape = max(shape for shape, _ in self._forms)
        dtype = next(iter(self._forms))[1] if len(self._forms) == 1 else np.dtype(float)
        header = {"descr": dtype.str, "fortran_order": False, "shape": (self.rows, *shape)}
        with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
            np.lib.format.write_array_header_1_0(file, header)
            for block in self._blocks:
                if block.shape[1:] != shape:
                    missing = np.full((len(block), shape[0] - block.shape[1]), np.nan)
                    block = np.hstack([block, missing])
                file.write(block.astype(dtype, copy=False).tobytes())


class _Archive:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.stacks: dict[str, _Stack] = {}
        self._specs: dict[str, TensorSpec] = {}
        self._outputs = 0
        self._views: set[View | None] = set()

    def add(self, name: str, block: Array) -> None:
        if name not in self.stacks:
            self.stacks[name] = _Stack(self._folder)
        self.stacks[name].append(block)

    def add_values(self, times: list[float], block: Values) -> None:
        values = block.values
        self.add("values_t", np.array(times, float))
        self.add("values_raw", block.raw)
        self.add("values", np.full(block.raw.shape, np.nan) if values is None else values)

    def add_pass(self, whole: Pass) -> None:
        self._outputs = self._outputs or len(whole.outputs)
        if len(self._views) < 2:
            self._views.add(whole.view)
        if whole.input:
            self.add("in0_rows", np.array([self.stacks["t"].rows if "t" in self.stacks else 0]))
        for tensor in whole.tensors:
            name = f"{tensor.spec.io}{tensor.spec.index}"
            same = self._specs.setdefault(name, tensor.spec) == tensor.spec
            if not same or len(whole.outputs) != self._outputs:
                raise HostcamError(
                    f"The model changes at {whole.t:.1f} s, and an .npz holds the passes of one.",
                    "Export each part on its own, with --from and --to.",
                )
            self.add(name, _as_row(tensor))
        self.add("t", np.array([whole.t]))
        self.add("pass", np.array([whole.number]))

    def parameters(self) -> Iterable[tuple[str, Array]]:
        if len(self._views) == 1 and (view := next(iter(self._views))):
            yield "view", np.array([view.width, view.height, *view.window])
        for spec in self._specs.values():
            prefix, index = "in_" if spec.io == "in" else "", spec.index
            # A scale of 0 says "not quantised". One that is merely unknown must not read as that.
            scale = np.nan if spec.scale_unusable else spec.scale or 0.0
            yield f"{prefix}scale{index}", np.array(scale)
            yield f"{prefix}zero_point{index}", np.array(spec.zero_point or 0)
            if spec.channels_first is not None:
                yield f"{prefix}channels_first{index}", np.array(spec.channels_first)
            if spec.axis is not None:
                axis = spec.axis if _has_batch(spec) else spec.axis + 1
                yield f"{prefix}axis{index}", np.array(axis)


def write_npz(events: Iterable[Event | Lines], path: Path) -> None:
    archive = _Archive(path.parent)
    for event in without_text(events):
        if isinstance(event, Rows):
            archive.add_values(*event)
        elif isinstance(event, Pass) and not event.npu_error:
            archive.add_pass(event)
    if not archive.stacks:
        raise HostcamError("There are no whole passes and no value lines to export.")
    with zipfile.ZipFile(path, "w") as file:
        if "in0" in archive.stacks and archive.stacks["in0"].rows == archive.stacks["t"].rows:
            del archive.stacks["in0_rows"]
        for name, stack in archive.stacks.items():
            stack.write(file, name)
        for name, array in archive.parameters():
            with file.open(f"{name}.npy", "w") as member:
                np.save(member, array)


def _has_batch(spec: TensorSpec) -> bool:
    return len(spec.memory_shape) > 1 and spec.memory_shape[0] == 1


def _as_row(tensor: Tensor) -> Array:
    array = tensor.values if tensor.spec.dtype == "bfloat16" else tensor.raw
    return array if _has_batch(tensor.spec) else array[None]
