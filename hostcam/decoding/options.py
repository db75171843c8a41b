"""What the user, or their model file, says about decoding."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from hostcam.tensors.spec import Array, Tensor

Size = tuple[int, int]  # width, height
Task = Literal["classify", "detect", "obb", "pose", "segment"]  # in Ultralytics' words


class OwnDecoder(NamedTuple):
    path: Path
    decode: Callable[[list[Tensor]], object]
    printed: io.StringIO


@dataclass(frozen=True, eq=False)
class DecodeOptions:
    """Whatever is left out comes from the family's defaults."""

    family: str | None = None
    labels: tuple[str, ...] = ()  # by class number; empty where a numbered list has a gap
    conf: float | None = None
    iou: float | None = None
    anchors: tuple[tuple[float, float], ...] = ()  # width and height, in the family's own unit
    priors: Array | None = None  # rows of centre x, centre y, width and height
    input_size: Size | None = None  # for a board that does not describe its input
    task: Task | None = None
    decoder: OwnDecoder | None = None

    def name(self, class_id: int) -> str:
        """For detections that come without a label."""
        return "".join(self.labels[class_id : class_id + 1]) or str(class_id)
