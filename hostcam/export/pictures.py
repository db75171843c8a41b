"""The pictures, as a video or as files. The JPEGs pass untouched."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from hostcam.errors import HostcamError
from hostcam.events import Event, Frame

_TICKS_A_SECOND = 1000  # OpenCV takes times only as frame numbers
_SEGMENT = bytes.fromhex("18538067")  # Matroska's id for it
_MKV_HEAD_BYTES = 256  # the segment starts after about 40


def write_folder(events: Iterable[Event], path: Path) -> None:
    path.mkdir()
    for number, frame in enumerate(_frames(events)):
        (path / f"{number:08}_{frame.t:.3f}s.jpg").write_bytes(frame.jpeg)


def write_mkv(events: Iterable[Event], path: Path) -> None:
    import cv2  # only now, so that the other formats do not wait for it

    from hostcam import images

    frames = _frames(events)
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


def _frames(events: Iterable[Event]) -> Iterator[Frame]:
    frame = None
    for frame in (event for event in events if isinstance(event, Frame)):
        yield frame
    if frame is None:
        raise HostcamError("There are no pictures to export.")
