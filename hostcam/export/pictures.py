"""The pictures, as a video or as files. The JPEGs pass untouched unless they are drawn on."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from hostcam import images, limits
from hostcam.errors import HostcamError
from hostcam.events import Event, Frame, Result
from hostcam.export.formats import Items, staged
from hostcam.packets import Console
from hostcam.protocol.jpeg import START, read_header
from hostcam.render.canvas import compose
from hostcam.render.scene import Scene
from hostcam.session.user_files import read_bounded

_TICKS_A_SECOND = 1000
_LEGIBLE_WIDTH = 512
_SEGMENT = bytes.fromhex("18538067")  # Matroska's id for it
_MKV_HEAD_BYTES = 256  # the segment starts after about 40


def annotated(items: Items) -> Iterator[Event]:
    scene = Scene()
    for item in items:
        if not isinstance(item, Console):
            scene = scene.after(item)
        if isinstance(item, Frame):
            canvas = compose(scene, item.t, prefer_video=True)
            image = canvas.finished() if canvas and canvas.overlays else None
            yield item if image is None else replace(item, jpeg=images.encode(image))


def drawing_last_result(events: Iterable[Event], path: Path, photo: Path | None) -> Iterator[Event]:
    """Passes the events on, then writes the last result on its picture, or on `photo`."""
    backdrop = _read_photo(photo) if photo else None
    scene, last = Scene(), None
    for event in events:
        scene = scene.after(event)
        last = scene if isinstance(event, Result) else last
        yield event
    if last is None or last.latest is None:
        raise HostcamError("Nothing was decoded, so there is nothing to draw.")
    canvas = compose(replace(last, frame=backdrop or last.frame), last.latest.t, bool(backdrop))
    width = max(canvas.width, _LEGIBLE_WIDTH) if canvas else 0
    image = canvas.finished(width, width * canvas.height // canvas.width) if canvas else None
    if image is None:
        raise HostcamError("There is no picture to draw on.", "Give one with --image.")
    with staged(path) as draft:
        draft.write_bytes(images.encode(image, path.suffix.lower()))


def _read_photo(path: Path) -> Frame:
    data = read_bounded(path, limits.TENSOR_BYTES)
    is_safe = read_header(data) or not data.startswith(START)  # OpenCV bounds other formats itself
    image = images.decode(data) if data and is_safe else None
    if image is None:
        raise HostcamError(f"{path} is not a picture, or is past the limit on size.")
    return Frame(0, data, image.shape[1], image.shape[0])


def write_folder(items: Items, path: Path) -> None:
    path.mkdir()
    for number, frame in enumerate(_frames(items)):
        (path / f"{number:08}_{frame.t:.3f}s.jpg").write_bytes(frame.jpeg)


def write_mkv(items: Items, path: Path) -> None:
    frames = _frames(items)
    first = next(frames)
    size, raw = (first.width, first.height), [cv2.VIDEOWRITER_PROP_RAW_VIDEO, 1]
    mjpeg = cv2.VideoWriter.fourcc(*"MJPG")
    path.write_bytes(_SEGMENT)  # unlike OpenCV, this says why a file cannot be written
    name = images.opencv_path(path)
    writer = cv2.VideoWriter(name, cv2.CAP_FFMPEG, mjpeg, _TICKS_A_SECOND, size, raw)
    if not writer.isOpened():
        raise HostcamError("This OpenCV cannot write an .mkv.", "Export to a folder instead.")
    tick = -1
    try:
        for frame in chain([first], frames):
            tick = max(tick + 1, round((frame.t - first.t) * _TICKS_A_SECOND))
            writer.set(cv2.VIDEOWRITER_PROP_KEY_FLAG, 1)
            writer.set(cv2.VIDEOWRITER_PROP_PTS, tick)
            writer.write(np.frombuffer(frame.jpeg, np.uint8)[None])
    finally:
        writer.release()
    if not _is_whole_mkv(path):  # OpenCV does not report a failed write
        raise OSError("not all of it was stored, so the disk may be full")


def _is_whole_mkv(path: Path) -> bool:
    """The last thing written is the size of the one segment, which reaches to the file's end."""
    with path.open("rb") as file:
        start = file.read(_MKV_HEAD_BYTES)
    if not (found := re.search(re.escape(_SEGMENT) + rb"\x01(.{7})", start, re.DOTALL)):
        return False
    return found.end() + int.from_bytes(found[1]) == path.stat().st_size


def _frames(items: Items) -> Iterator[Frame]:
    frame = None
    for frame in (item for item in items if isinstance(item, Frame)):
        yield frame
    if frame is None:
        raise HostcamError("There are no pictures to export.")
