"""What the user says about decoding."""

from dataclasses import dataclass

from hostcam.tensors.spec import Array


@dataclass(frozen=True, eq=False)
class DecodeOptions:
    """Whatever is left out comes from the family's defaults."""

    family: str | None = None
    labels: tuple[str, ...] = ()  # by class number; empty where a numbered list has a gap
    conf: float | None = None
    iou: float | None = None
    anchors: tuple[tuple[float, float], ...] = ()  # width and height, in the family's own unit
    priors: Array | None = None  # rows of centre x, centre y, width and height

    def name(self, class_id: int) -> str:
        """For the board's own detections, where its sketch sends no label."""
        return "".join(self.labels[class_id : class_id + 1]) or str(class_id)
