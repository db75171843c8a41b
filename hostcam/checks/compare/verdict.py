"""What a comparison found."""

from dataclasses import dataclass
from typing import Literal

from hostcam.events import Finding
from hostcam.predictions import Prediction
from hostcam.tensors.spec import TensorSpec

Verdict = Literal["match", "mismatch", "inconclusive"]
Cause = Literal[
    "bgr",
    "channel_order",
    "input_range",
    "input_shift",
    "mirrored",
    "quantization",
    "stale_output",
    "unknown",
]


@dataclass(frozen=True)
class Errors:
    """The board against the nearest correct run. Errors are real values, over all passes."""

    max_error: float
    mean_error: float
    step: float
    cosine: float  # of the worst pass; NaN if either side is all zeros
    distance: float  # this and the limit are in steps
    limit: float

    @property
    def within_limit(self) -> bool:
        return self.distance <= self.limit


@dataclass(frozen=True)
class OutputErrors:
    spec: TensorSpec  # the board's
    errors: Errors  # without the scores, if those are given apart
    scores: Errors | None


@dataclass(frozen=True, eq=False)
class Decoded:
    number: int
    family: str
    board: Prediction
    host: Prediction


@dataclass(frozen=True, eq=False)
class Comparison:
    verdict: Verdict
    cause: Cause | None
    text: str  # what was found, and what to change
    passes: int = 0
    outputs: tuple[OutputErrors, ...] = ()
    results: tuple[Decoded, ...] = ()
    notes: tuple[str, ...] = ()  # what was assumed, and what these passes cannot show
    findings: tuple[Finding, ...] = ()  # of the session, such as a wrong picture in the input
