"""A UVC camera, through OpenCV, keeping the camera's own JPEG bytes."""

import os
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from hostcam.errors import AbsentError, HostcamError
from hostcam.options import Options
from hostcam.packets import Clock, Loss, Notice, Packet, Video
from hostcam.protocol.jpeg import whole_picture
from hostcam.sources.base import Device
from hostcam.sources.cameras import CameraInfo, find_camera, list_cameras
from hostcam.sources.identity import Follower

if TYPE_CHECKING:
    from hostcam.images import Image

# A stalled camera holds read() for 10 s by default, and with it the exit.
os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", "1")
_INSTANT_S = 0.5  # half of that wait
_FAILURES_OF_A_GONE_CAMERA = 3  # one or two can be broken frames


class UvcCamera(Device):
    kind = "video"

    def __init__(self, name: str, options: Options) -> None:
        super().__init__(name)
        self._options = options
        self._follower: Follower | None = None

    def open(self) -> None:
        import cv2  # only now that the port is open and there is a camera

        camera = self._locate()
        backend = cv2.CAP_V4L2 if sys.platform == "linux" else cv2.CAP_ANY
        self._capture = capture = cv2.VideoCapture(camera.index, backend)
        if not capture.isOpened():
            raise _explain(camera)
        mjpeg = cv2.VideoWriter.fourcc(*"MJPG")
        capture.set(cv2.CAP_PROP_FOURCC, mjpeg)
        if size := self._options.size:
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
        if self._options.fps:
            capture.set(cv2.CAP_PROP_FPS, self._options.fps)
        # set() claims success whatever the camera did, so everything is read back.
        if capture.get(cv2.CAP_PROP_FOURCC) == mjpeg:
            # OpenCV's own decoding answers a corrupt JPEG with the previous picture.
            capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        width, height = map(capture.get, (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))
        self.name = camera.path
        self._news = self._differences((int(width), int(height)), capture.get(cv2.CAP_PROP_FPS))
        self._failures, self._stalled = 0, False

    def read(self, clock: Clock) -> Iterator[Packet]:
        while self._news:
            yield Notice(clock.now(), self._news.pop(0))
        asked = time.monotonic()
        arrived, data = self._capture.read()
        if arrived:
            self._failures, self._stalled = 0, False
            yield picture_packet(clock.now(), data.astype("uint8", copy=False))
        elif time.monotonic() - asked < _INSTANT_S:
            # An unplugged camera still says that it is open, but fails without waiting.
            self._failures += 1
            if self._failures == _FAILURES_OF_A_GONE_CAMERA:
                raise ConnectionError("disconnected")
        elif not self._stalled:
            self._stalled = True
            yield Notice(clock.now(), f"{self.name} has stopped sending pictures. Still waiting.")

    def close(self) -> None:
        self._capture.release()

    def _locate(self) -> CameraInfo:
        cameras = list_cameras()
        if self._follower is None:
            camera = find_camera(self.name, cameras)
            self._follower = Follower(camera.usb) if camera.usb else None
            return camera
        usb = self._follower.find([camera.usb for camera in cameras if camera.usb])
        own = [camera for camera in cameras if usb and camera.usb == usb]
        if not own:
            raise AbsentError(f"{self.name} has not come back.")
        return min(own, key=lambda camera: camera.path != self.name)

    def _differences(self, size: tuple[int, int], fps: float) -> list[str]:
        asked, news = self._options, []
        if asked.size and tuple(asked.size) != size:
            news.append("{} has no {}x{}, and gives {}x{}.".format(self.name, *asked.size, *size))
        if asked.fps and abs(asked.fps - fps) > 0.5:
            news.append(f"{self.name} has no {asked.fps:g} fps, and gives {fps:g}.")
        return news


def picture_packet(t: float, data: "Image") -> Packet:
    """OpenCV gives a JPEG as one row of bytes, and any other format as pixels."""
    from hostcam import images

    jpeg = whole_picture(images.encode(data) if data.ndim == 3 else data.tobytes())
    return Video(t, jpeg) if jpeg else Loss(t, "bad_frames")


def _explain(camera: CameraInfo) -> HostcamError:
    if sys.platform == "linux" and not os.access(camera.path, os.R_OK | os.W_OK):
        return HostcamError(
            f"Permission to open {camera.path} was denied.",
            "Run `sudo usermod -aG video $USER`, and log in again.",
        )
    return HostcamError(
        f"{camera} cannot be opened: most likely it is in use by another program.",
        "Close that program, or go without a picture: --video none.",
    )
