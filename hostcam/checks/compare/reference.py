"""A board against outputs that were computed elsewhere and saved."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from hostcam.checks.compare import causes
from hostcam.checks.compare.causes import Suspect
from hostcam.checks.compare.evidence import Evidence
from hostcam.checks.compare.shapes import another_model, pair
from hostcam.checks.compare.trial import Trial
from hostcam.checks.compare.verdict import Comparison
from hostcam.decoding.options import DecodeOptions
from hostcam.events import Pass
from hostcam.tensors.npz import read_npz
from hostcam.tensors.spec import Array, Tensor, TensorSpec


class AgainstReference:
    def __init__(self, path: Path, arrays: Sequence[str], options: DecodeOptions) -> None:
        self._path, self._arrays, self._options = path, arrays, options
        # A bad file is refused before any waiting.
        self._first = next(read_npz(path, arrays)).outputs

    def compare(self, evidence: Evidence) -> Comparison:
        if not evidence.passes:
            return Comparison("inconclusive", None, evidence.why_none)
        board = evidence.described
        saved = self._saved(board, evidence.positions)
        order = pair(board, [tensor.spec for tensor in next(iter(saved.values()), self._first)])
        if not order:
            return another_model(board, [tensor.spec for tensor in self._first], self._path.name)
        passes, run = _paired(evidence, saved)
        if not passes:
            return Comparison("inconclusive", None, f"{self._path} ends before a usable pass.")
        notes = ["One reference shows no noise, so the limits are assumed ones."]
        # A runtime's bare integers mean what the board's do.
        for position, tensor in enumerate(run[0]):
            ours, theirs = tensor.spec, board[order[position]]
            if ours.scale is None and not ours.is_float and isinstance(theirs.scale, float):
                ours = _quantised_like(ours, theirs)
                notes.append(f"The reference has no scale{position}, so the board's was taken.")
                for outputs in run:
                    outputs[position] = Tensor(ours, outputs[position].raw)
        trial = Trial(passes, [tensor.spec for tensor in run[0]], [run], [], self._options)
        trial.notes += notes + evidence.omissions

        def late(one: int) -> Array:
            error: Array = trial.board[one] - trial.runs[0][one - 1]
            return error

        stale = Suspect("stale_output", causes.STALE, late, range(1, len(passes)))
        return trial.judge([stale])

    def _saved(
        self, board: Sequence[TensorSpec], positions: Sequence[int]
    ) -> dict[int, tuple[Tensor, ...]]:
        """The file's passes at these positions. A file of one pass has it at position -1."""
        saved = (one.outputs for one in read_npz(self._path, self._arrays))
        first = self._first[0].spec
        rows, rest = divmod(board[0].size, first.size)
        if len(board) == len(self._first) == 1 and rows > 1 and not rest:
            # Saved without a batch axis, one tensor reads as a pass for each of its rows.
            raw = np.concatenate([outputs[0].raw for outputs in islice(saved, rows + 1)])[None]
            if first.axis is None:
                return {-1: (Tensor(first.reshaped(raw.shape), raw),)}
        found, count = {}, 0
        for count, outputs in enumerate(islice(saved, max(positions) + 2), 1):
            if count - 1 in positions:
                found[count - 1] = outputs
        return {-1: self._first} if count == 1 else found


def _paired(
    evidence: Evidence, saved: dict[int, tuple[Tensor, ...]]
) -> tuple[list[Pass], list[list[Tensor]]]:
    if -1 in saved:  # it stands for every pass, unless that was seen to have another input
        first = evidence.passes[0].input
        passes = [
            one
            for one in evidence.passes
            if not (first and one.input) or np.array_equal(first.raw, one.input.raw)
        ]
        return passes, [list(saved[-1]) for _ in passes]
    passes = [
        one for at, one in zip(evidence.positions, evidence.passes, strict=True) if at in saved
    ]
    return passes, [list(outputs) for outputs in saved.values()]


def _quantised_like(ours: TensorSpec, theirs: TensorSpec) -> TensorSpec:
    assert isinstance(theirs.zero_point, int | None)
    shift = {("uint8", "int8"): 128, ("int8", "uint8"): -128}.get((ours.dtype, theirs.dtype), 0)
    return ours.with_scale(theirs.scale, (theirs.zero_point or 0) + shift)
