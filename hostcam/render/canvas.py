"""A scene as one picture: the video or the model's exact input, with what was found on it."""

from dataclasses import dataclass

import numpy as np

from hostcam import images
from hostcam.events import Frame
from hostcam.images import Image
from hostcam.render.drawing import Mark, Overlay, draw, write_captions
from hostcam.render.scene import Inference, Scene
from hostcam.tensors.pictures import picture_shape, pixels_of
from hostcam.tensors.spec import Tensor

_LEGIBLE_WIDTH = 512  # captions on a narrower picture would hide it
_BLANK_GREY = 40
_KEY = Mark("solid: host, dashed: (board)")
_BOARD_KEYPOINT_SCORE = 30 / 255  # the vendor's own viewer hides the rest


@dataclass(frozen=True)
class Canvas:
    base: Frame | Tensor | None  # None where there are results but no picture
    width: int
    height: int
    overlays: tuple[Overlay, ...]

    @property
    def legible_width(self) -> int:
        return max(self.width, _LEGIBLE_WIDTH)

    def render(
        self, width: int, height: int, upright_boxes: bool = True
    ) -> tuple[Image, list[Mark]] | None:
        """The picture at a size, and the marks that belong on it. None if the JPEG is broken."""
        if isinstance(self.base, Frame):
            image = images.decode(self.base.jpeg, shrink=self.width / width)
        elif self.base:
            image = _as_image(self.base)
        else:
            image = np.full((height, width, 3), _BLANK_GREY, np.uint8)
        if image is None:
            return None
        image = images.resize(image, width, height)
        marks = draw(image, self.overlays, upright_boxes)
        if any(overlay.is_dashed for overlay in self.overlays):
            marks.append(_KEY)
        return image, marks

    def finished(self, width: int | None = None) -> Image | None:
        """With its text written in. At full resolution, unless a width is given."""
        width = width or self.width
        rendered = self.render(width, max(1, width * self.height // self.width))
        if rendered is None:
            return None
        write_captions(*rendered)
        return rendered[0]


def compose(scene: Scene, now: float, prefer_video: bool = False) -> Canvas | None:
    exact, frame = scene.with_input, scene.frame
    sent = exact and exact.tensors and exact.tensors.input
    shape = picture_shape(sent.spec) if sent else None
    if exact and shape and not (frame and (prefer_video or not exact.strength(now))):
        overlays: tuple[Overlay, ...] = (Overlay(exact.result.prediction),) if exact.result else ()
        return Canvas(sent or None, shape.width, shape.height, overlays)
    if frame:
        found = frame.prediction
        # Also once the host's result has faded, so that the board's boxes keep their look.
        host_decodes = bool(scene.latest and scene.latest.result)
        own = Overlay(found, None, 1, _BOARD_KEYPOINT_SCORE, host_decodes) if found else None
        overlays = tuple(filter(None, [_through_view(scene.latest, now), own]))
        return Canvas(frame, frame.width, frame.height, overlays)
    latest = scene.latest
    if latest and latest.tensors and latest.result and latest.result.prediction.top is None:
        faded = _through_view(latest, now)
        overlays = (faded._replace(view=None),) if faded else ()
        return Canvas(None, _LEGIBLE_WIDTH, _LEGIBLE_WIDTH, overlays)
    return None


def _through_view(inference: Inference | None, now: float) -> Overlay | None:
    strength = inference.strength(now) if inference else 0
    if not (inference and inference.result and strength):
        return None
    view = inference.tensors.view if inference.tensors else None
    return Overlay(inference.result.prediction, view, round(strength, 1))


def _as_image(tensor: Tensor) -> Image | None:
    if (pixels := pixels_of(tensor)) is None:
        return None
    return np.ascontiguousarray(np.broadcast_to(pixels[..., ::-1], (*pixels.shape[:2], 3)))
