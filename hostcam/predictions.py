"""What a model saw, whether the board decoded it or hostcam did. Coordinates are fractions."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from hostcam.tensors.spec import Array

Namer = Callable[[int], str]  # gives the label of a class number
Box = tuple[float, float, float, float]  # left, top, right, bottom
Keypoint = tuple[float, float, float]  # x, y, score


@dataclass(frozen=True, slots=True)
class Score:
    class_id: int | None  # None where a runtime prints only the label
    label: str = ""
    score: float = 1.0


@dataclass(frozen=True, slots=True, eq=False)
class Detection:
    class_id: int | None
    label: str = ""
    score: float = 1.0
    box: Box | None = None  # clipped to 0..1; None where only `box_pixels` is known
    keypoints: tuple[Keypoint, ...] = ()
    mask: Array | None = None  # booleans that span the box
    box_pixels: Box | None = None
    corners: tuple[tuple[float, ...], ...] = ()  # of a rotated box: x and y, in order round it


@dataclass(frozen=True, slots=True)
class Coverage:
    class_id: int
    label: str
    pixels: int


@dataclass(frozen=True, slots=True, eq=False)
class Prediction:
    """A field is None if the model has no such thing, and empty if it found none."""

    top: tuple[Score, ...] | None = None
    detections: tuple[Detection, ...] | None = None
    keypoints: tuple[Keypoint, ...] | None = None
    classes: tuple[Coverage, ...] | None = None
    class_map: Array | None = None  # the class of each pixel, with `classes`
    bones: tuple[tuple[int, int], ...] = ()  # pairs of keypoints to join
    map: Array | None = None  # a real value for each pixel, such as a depth or a mask's probability


def best_first(scores: Iterable[Score]) -> tuple[Score, ...]:
    return tuple(sorted(scores, key=lambda entry: -entry.score))


def clipped(box: Sequence[float]) -> Box:
    left, top, right, bottom = [0.0 if side < 0 else 1.0 if side > 1 else side for side in box]
    return left, top, right, bottom
