"""Pictures with the results drawn on them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from hostcam import images
from hostcam.errors import HostcamError
from hostcam.events import Event, Frame, Result
from hostcam.export.staging import staged
from hostcam.models.pictures import read_photo
from hostcam.render.canvas import compose
from hostcam.render.scene import Scene


def annotated(events: Iterable[Event]) -> Iterator[Frame]:
    scene = Scene()
    for event in events:
        scene = scene.after(event)
        if isinstance(event, Frame):
            canvas = compose(scene, event.t, prefer_video=True)
            image = canvas.finished() if canvas and canvas.overlays else None
            yield event if image is None else replace(event, jpeg=images.encode(image))


def drawing_last_result(events: Iterable[Event], path: Path, photo: Path | None) -> Iterator[Event]:
    """Passes the events on, then writes the last result on its picture, or on `photo`."""
    backdrop = _as_frame(read_photo(photo)) if photo else None
    scene, last = Scene(), None
    for event in events:
        scene = scene.after(event)
        last = scene if isinstance(event, Result) else last
        yield event
    if last is None or last.latest is None:
        raise HostcamError("Nothing was decoded, so there is nothing to draw.")
    canvas = compose(replace(last, frame=backdrop or last.frame), last.latest.t, bool(backdrop))
    image = canvas.finished(canvas.legible_width) if canvas else None
    if image is None:
        raise HostcamError("There is no picture to draw on.", "Give one with --image.")
    with staged(path) as draft:
        draft.write_bytes(images.encode(image, path.suffix.lower()))


def _as_frame(image: images.Image) -> Frame:
    return Frame(0, images.encode(image, ".bmp"), image.shape[1], image.shape[0])
