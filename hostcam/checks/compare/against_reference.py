"""A board against outputs that were computed elsewhere and saved."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hostcam.checks.compare import judgement
from hostcam.checks.compare.diagnosis import Diagnoser, Diagnosis, suspect_passes
from hostcam.checks.compare.judgement import Judgement
from hostcam.checks.compare.measurement import Measurement, NoiseShares
from hostcam.checks.compare.passes import UsablePasses
from hostcam.checks.compare.shapes import misfit_text, pair
from hostcam.decoding.options import DecodeOptions
from hostcam.errors import HostcamError
from hostcam.events import Pass
from hostcam.tensors.npz import could_be_one_pass, read_npz
from hostcam.tensors.spec import Tensor, TensorSpec, sides

Outputs = tuple[Tensor, ...]

_ASSUMED_NOISE = NoiseShares(undecoded=0.1, decoded=0.28)
# Displaced values differ far more than those of another input need to.
_ASSUMED_NOISE_IF_DISPLACED = NoiseShares(undecoded=0.03, decoded=0.03)

_NO_NOISE = "One reference shows no noise, so the limits are a share of what another input changes."


class AgainstReference:
    needs_input = False
    progress = 1.0  # it takes no time to speak of

    def __init__(self, path: Path, arrays: Sequence[str], options: DecodeOptions) -> None:
        self._path, self._arrays, self._options = path, arrays, options
        # A bad file is refused before any waiting.
        first = next(read_npz(path, arrays))
        self._firsts, self._total = [first.outputs], first.total
        if could_be_one_pass(path, arrays):  # it was saved without its batch axis
            self._firsts.append(next(read_npz(path, arrays, one_pass=True)).outputs)

    def misfit(self, specs: Sequence[TensorSpec], are_all: bool) -> str:
        outputs = [spec for spec in specs if spec.io == "out"]
        known = [sorted(sides(tensor.spec)) for first in self._firsts for tensor in first]
        fits = (
            self._first(outputs)
            if are_all
            else all(sorted(sides(spec)) in known for spec in outputs)
        )
        saved = [tensor.spec for tensor in self._firsts[0]]
        return "" if fits else misfit_text(outputs, saved, self._path.name)

    def compare(self, usable: UsablePasses) -> tuple[Measurement, Judgement]:
        board = [tensor.spec for tensor in usable.passes[0].outputs]
        passes, saved = self._paired(usable, board)
        saved, notes = _with_the_boards_scales(saved, board)
        host = [tensor.spec for tensor in saved[0]]
        others, least_noise = _of_another_input(saved)
        measured = Measurement(passes, host, [saved], 1, others, self._options, least_noise)
        found = judgement.from_the_description(measured)
        found = found or judgement.judge(measured, _diagnose(measured))
        return measured, found._replace(notes=(_NO_NOISE, *notes, *found.notes))

    def _first(self, board: Sequence[TensorSpec]) -> Outputs | None:
        fitting = (each for each in self._firsts if pair(board, [tensor.spec for tensor in each]))
        return next(fitting, None)

    def _paired(
        self, usable: UsablePasses, board: Sequence[TensorSpec]
    ) -> tuple[list[Pass], list[Outputs]]:
        first = self._first(board)
        assert first
        if self._total == 1 or first is not self._firsts[0]:
            # It stands for every pass, unless that was seen to have another input.
            given = usable.passes[0].input
            passes = [
                whole
                for whole in usable.passes
                if not (given and whole.input) or np.array_equal(given.raw, whole.input.raw)
            ]
            return passes, [first] * len(passes)
        by_position = dict(zip(usable.positions, usable.passes, strict=True))
        numbered = zip(
            range(max(by_position) + 1), read_npz(self._path, self._arrays), strict=False
        )
        pairs = [(by_position[at], saved.outputs) for at, saved in numbered if at in by_position]
        if not pairs:
            raise HostcamError(f"{self._path} ends before the board's first usable pass.")
        return [whole for whole, _ in pairs], [outputs for _, outputs in pairs]


def _diagnose(measured: Measurement) -> Diagnosis | None:
    for positions in suspect_passes(measured):
        diagnoser = Diagnoser(measured, positions)
        diagnoser.try_earlier_runs([None, *([run] for run in measured.plain[0][:-1])])
        if diagnosis := diagnoser.diagnosis():
            return diagnosis
    return None


def _of_another_input(saved: list[Outputs]) -> tuple[list[Outputs], NoiseShares]:
    """The next pass's outputs. If all passes are the same, their values in another place."""
    pairs = (both for outputs in saved for both in zip(outputs, saved[0], strict=True))
    if all(np.array_equal(ours.raw, first.raw, equal_nan=True) for ours, first in pairs):
        return [tuple(map(_displaced, each)) for each in saved], _ASSUMED_NOISE_IF_DISPLACED
    return [*saved[1:], saved[0]], _ASSUMED_NOISE


def _displaced(tensor: Tensor) -> Tensor:
    """By one place along the longest axis: an object in the next cell, or the next class."""
    return Tensor(tensor.spec, np.roll(tensor.raw, 1, int(np.argmax(tensor.raw.shape))))


def _with_the_boards_scales(
    saved: list[Outputs], board: Sequence[TensorSpec]
) -> tuple[list[Outputs], list[str]]:
    """A runtime's bare integers mean what the board's do."""
    specs, notes = [tensor.spec for tensor in saved[0]], []
    for position, theirs in enumerate(board[at] for at in pair(board, specs) or ()):
        ours = specs[position]
        if ours.scale is None and not ours.is_float and isinstance(theirs.scale, float):
            assert isinstance(theirs.zero_point, int | None)
            shifts = {("uint8", "int8"): 128, ("int8", "uint8"): -128}
            zero_point = (theirs.zero_point or 0) + shifts.get((ours.dtype, theirs.dtype), 0)
            specs[position] = ours.with_scale(theirs.scale, zero_point)
            notes.append(f"The reference has no scale{position}, so the board's was taken.")
    return [tuple(map(Tensor, specs, (each.raw for each in outputs))) for outputs in saved], notes
