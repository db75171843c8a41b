"""The board's passes beside correct runs of the same inputs: the errors, and the verdict."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from hostcam.checks.compare import causes
from hostcam.checks.compare.causes import Suspect
from hostcam.checks.compare.ruler import (
    COARSEST_SCORE_STEP,
    ROUNDING,
    Piece,
    Ruler,
    beyond,
    step_of,
)
from hostcam.checks.compare.shapes import pair, sides
from hostcam.checks.compare.verdict import Cause, Comparison, Decoded, Errors, OutputErrors
from hostcam.decoding.options import DecodeOptions
from hostcam.decoding.results import Decoding
from hostcam.events import Pass
from hostcam.tensors.spec import Array, Tensor, TensorSpec, format_shapes

Run = Sequence[Sequence[Tensor]]  # the outputs of each pass

# The limit on a piece's distance, which leaves out the first two steps of every error.
_SLACK = 2 * ROUNDING
_NOISE_TIMES = 1.5
_FLOOR_STEPS = 4  # and half a step for each value that is not at rest
# With a single run, noise is taken as a share of the values' own size. A detector's scores are
# nearly all at rest, and the few others move a lot.
_ASSUMED_SHARE, _ASSUMED_SHARE_OF_SCORES = 0.2, 0.5
_LIVE_SCORE_STEPS = 4
_FEW_VALUES = 16

_MATCH = "The board computes what the model computes."
_UNKNOWN = (
    "The outputs are further off than correct runs are, and no known fault explains it. Check that "
    "the flashed weights are this model's, and that both sides were given the same input."
)
_FROZEN = f"The outputs stay the same while the input changes. {causes.REFRESH}"
_DEAD = "The board's scores are all the same, where the host's are not."


class Trial:
    """`host` describes the outputs of `runs`. `shaken` runs only add to the measure of noise."""

    def __init__(
        self,
        passes: Sequence[Pass],
        host: Sequence[TensorSpec],
        runs: Sequence[Run],
        shaken: Sequence[Run],
        options: DecodeOptions,
    ) -> None:
        order = pair([tensor.spec for tensor in passes[0].outputs], host)
        assert order
        self._numbers = [one.number for one in passes]
        self._sent = [[one.outputs[at] for at in order] for one in passes]
        self._decoding = Decoding(options)
        for outputs in runs[0]:
            self._decoding.read(Pass(0, 0, tuple(outputs), passes[0].input))
        choice = self._decoding.choice
        self.ruler = Ruler([one.spec for one in self._sent[0]], host, runs[0][0], choice.best)
        self.board = self.ruler.rows(self._sent)
        self.runs = [self.ruler.rows(run) for run in runs]
        self._nearest = min(self.runs, key=lambda run: _nearness(self.board - run))
        self._errors = self.board - self._nearest
        every = self.runs + [self.ruler.rows(run) for run in shaken]
        # These two have a row for each piece, and a column for each pass.
        self._limits = np.array([self._limit(piece, every) for piece in self.ruler.pieces])
        self._distances = np.min([self._distance(self.board - run) for run in self.runs], axis=0)
        self.misfit = float(beyond(self._errors).sum())  # what the verdict leaves unexplained
        self.notes = [choice.note] if choice.best and choice.note else []
        if order != sorted(order):
            self.notes.append("The board has its outputs in another order. They went by shape.")

    def would_show(self, one: int, row: Array) -> bool:
        """Whether `row` in place of a correct run is more than rounding."""
        return all(beyond((row - run[one])[None]).any() for run in self.runs)

    def judge(self, suspects: Sequence[Suspect]) -> Comparison:
        """`suspects` are the faults that only the caller can try."""
        cause, text = self._fault(suspects) or (None, _MATCH)
        return Comparison(
            "mismatch" if cause else "match",
            cause,
            text,
            len(self.board),
            tuple(sorted(self._outputs(), key=lambda output: output.spec.index)),
            tuple(self._results()),
            tuple(self.notes),
        )

    def _fault(self, suspects: Sequence[Suspect]) -> tuple[Cause, str] | None:
        ruler = self.ruler
        if list(map(sides, ruler.board)) != list(map(sides, ruler.host)):
            theirs, ours = format_shapes(ruler.board), format_shapes(ruler.host)
            shapes = f"The board puts out {theirs}, and the host {ours}."
            return "channel_order", f"{shapes} {causes.TRANSPOSED}"
        # A zero point that is one off looks like rounding, so the bytes have to speak first.
        for run in self.runs:
            wrong = causes.misdescribed(ruler, self._sent, run)
            if wrong and self._is_exact(np.array([wrong.error(one) for one in wrong.passes])):
                self.misfit = 0
                return wrong.cause, wrong.text
        if not self.misfit:
            return None
        failing = np.flatnonzero((self._distances > self._limits).any(axis=0)).tolist()
        if found := self._explanation([*suspects, *self._output_suspects()], failing):
            return found
        if dead := self._dead_scores():
            return dead
        if not failing:
            return None
        is_frozen = len(failing) >= max(len(self.board) - 1, 1) and self._is_frozen()
        return ("stale_output", _FROZEN) if is_frozen else ("unknown", _UNKNOWN)

    def _is_exact(self, errors: Array) -> bool:
        return not beyond(errors).any() and _nearness(errors) < _nearness(self._errors)

    def _output_suspects(self) -> list[Suspect]:
        found: list[Suspect | None] = []
        for run in self.runs:
            found.append(causes.misdescribed(self.ruler, self._sent, run))
            found.append(causes.transposed(self.ruler, self.board, run))
            found.append(causes.rescaled(self.ruler, self.board, run))
        return [suspect for suspect in found if suspect]

    def _explanation(self, suspects: list[Suspect], failing: list[int]) -> tuple[Cause, str] | None:
        allowed = (self._limits**2).sum(axis=0)
        found = causes.explain(suspects, self._errors, allowed, list(range(len(self.board))))
        if not found and 0 < len(failing) < len(self.board):  # a fault that comes and goes
            found = causes.explain(suspects, self._errors, allowed, failing)
        if not found:
            return None
        best = found[0]
        self.misfit = sum(beyond(best.error(one)[None])[0] for one in best.passes)
        if others := sorted({one.cause for one in found} - {best.cause}):
            self.notes.append(f"These passes fit {' and '.join(others)} too. Try other scenes.")
        elif self.board.size < _FEW_VALUES:
            self.notes.append("So few values can fit a cause by chance. Compare more passes.")
        if not failing:
            self.notes.append(
                "The errors are within the limits, but this fault explains them far better than "
                "any correct run. Other scenes would confirm it."
            )
        return best.cause, best.text

    def _dead_scores(self) -> tuple[Cause, str] | None:
        for piece in self.ruler.pieces:
            spec = self.ruler.board[piece.output]
            step = step_of(spec) or piece.step
            is_flat = np.ptp(self.board[:, piece.columns]) * piece.step <= _SLACK * step
            spread = min(np.ptp(run[:, piece.columns]) for run in self.runs)
            is_off = beyond(self._errors[:, piece.columns], _SLACK).any()
            if piece.is_scores and is_flat and is_off and spread >= _LIVE_SCORE_STEPS:
                if piece.step == COARSEST_SCORE_STEP < step:
                    return "quantization", (
                        f"{_DEAD} {spec.key} moves in steps of {step:.3g}, which rounds them away. "
                        "Export with normalised boxes, or with the scores as their own output."
                    )
                return "unknown", (
                    f"{_DEAD} Check that all of {spec.key} is written, and that its scores kept a "
                    "scale of their own when the model was compiled."
                )
        return None

    def _is_frozen(self) -> bool:
        """Whether the board goes on giving the first pass's right answer."""
        was_right = (self._distances[:, 0] <= self._limits[:, 0]).all()
        return bool(was_right and not beyond(self.board - self.board[0], _SLACK).any())

    def _distance(self, errors: Array) -> Array:
        return np.sqrt([beyond(errors[:, piece.columns], _SLACK) for piece in self.ruler.pieces])

    def _limit(self, piece: Piece, runs: list[Array]) -> Array:
        blocks = [run[:, piece.columns] for run in runs]
        active = blocks[0] - np.median(blocks[0], axis=1, keepdims=True)
        floor = _FLOOR_STEPS + np.sqrt(np.count_nonzero(active, axis=1)) / 2
        if len(runs) == 1:
            share = _ASSUMED_SHARE_OF_SCORES if piece.is_scores else _ASSUMED_SHARE
            noise = share * np.sqrt(beyond(active, 0))
        else:
            gaps = [beyond(one - other, _SLACK) for one, other in combinations(blocks, 2)]
            noise = _NOISE_TIMES * np.sqrt(np.max(gaps, axis=0))
        limit: Array = floor + noise
        return limit

    def _outputs(self) -> list[OutputErrors]:
        measured: dict[int, list[Errors]] = {}
        for at, piece in enumerate(self.ruler.pieces):
            board, host = (
                rows[:, piece.columns].astype(float) for rows in (self.board, self._nearest)
            )
            errors = abs(board - host) * piece.step
            with np.errstate(invalid="ignore", divide="ignore"):
                cosines = (board * host).sum(axis=1) / np.sqrt(beyond(board, 0) * beyond(host, 0))
            worst = np.argmax(self._distances[at] / self._limits[at])
            measured.setdefault(piece.output, []).append(
                Errors(
                    max_error=float(errors.max()),
                    mean_error=float(errors.mean()),
                    step=piece.step,
                    cosine=float(cosines.clip(-1, 1).min()),
                    distance=float(self._distances[at, worst]),
                    limit=float(self._limits[at, worst]),
                )
            )
        return [
            OutputErrors(self.ruler.board[output], errors, scores[0] if scores else None)
            for output, (errors, *scores) in measured.items()
        ]

    def _results(self) -> list[Decoded]:
        results = []
        for number, *rows in zip(self._numbers, self.board, self._nearest, strict=True):
            board, host = (self._decoding.as_settled(self.ruler.tensors(row)) for row in rows)
            if board and host:
                results.append(Decoded(number, self._decoding.choice.families[0], board, host))
        return results


def _nearness(errors: Array) -> tuple[float, float]:
    return beyond(errors).sum(), beyond(errors, 0).sum()
