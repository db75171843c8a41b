"""A video file standing in for a camera, at its own pace."""

import threading
from collections.abc import Iterator

import cv2

from hostcam.errors import HostcamError
from hostcam.images import opencv_path
from hostcam.packets import Clock, Link, Packet
from hostcam.sources.base import Source
from hostcam.sources.uvc import picture_packet


class VideoFile(Source):
    def __init__(self, path: str) -> None:
        self.name = path

    def connect(self) -> None:
        self._capture = cv2.VideoCapture(opencv_path(self.name), cv2.CAP_FFMPEG)
        if not self._capture.isOpened():
            raise HostcamError(
                f"{self.name} is not a video that OpenCV can read.", "Try an .mkv, .avi or .mp4."
            )
        if self._capture.get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(*"MJPG"):
            self._capture.set(cv2.CAP_PROP_FORMAT, -1)  # the JPEGs as they are stored

    def packets(self, clock: Clock, stop: threading.Event) -> Iterator[Packet]:
        start = clock.now()
        yield Link(start, "video", "up", self.name)
        try:
            while (frame := self._capture.read())[0]:
                # Waiting for an absolute time keeps the errors of sleep from adding up.
                due = start + self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                if stop.wait(max(0, due - clock.now())):
                    return
                yield picture_packet(clock.now(), frame[1].astype("uint8", copy=False))
        finally:
            self._capture.release()
        yield Link(clock.now(), "video", "down", self.name, "end of the file")
