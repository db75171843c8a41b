"""The cameras that exist, and the USB device that each belongs to. None is opened to find out."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from hostcam.errors import AbsentError
from hostcam.sources.identity import UsbDevice


@dataclass(frozen=True)
class CameraInfo:
    path: str
    index: int  # OpenCV's
    name: str
    usb: UsbDevice | None

    def __str__(self) -> str:
        return f"{self.path} ({self.name})"


def find_camera(wanted: str, cameras: list[CameraInfo]) -> CameraInfo:
    """The camera with this path, index or name, or with this text in its name."""
    names = {wanted, os.path.realpath(wanted)}
    exact = [camera for camera in cameras if names & {camera.path, str(camera.index), camera.name}]
    by_name = [camera for camera in cameras if wanted.lower() in camera.name.lower()]
    found = exact or ([] if wanted.isdigit() else by_name)
    if len(found) == 1:
        return found[0]
    listing = ", ".join(map(str, found or cameras))
    if found:
        raise AbsentError(f"Several cameras match {wanted}.", f"Name one: {listing}.")
    raise AbsentError(
        f"There is no camera or video file {wanted}.",
        f"These cameras exist: {listing}." if cameras else "No camera is attached.",
    )


if sys.platform == "linux":

    def list_cameras() -> list[CameraInfo]:
        cameras = []
        for node in Path("/sys/class/video4linux").glob("video*"):
            try:
                # A camera's second node carries metadata, under the same name.
                if _attribute(node, "index") == "0":
                    index = int(node.name.removeprefix("video"))
                    name = _attribute(node, "name")
                    cameras.append(CameraInfo(f"/dev/{node.name}", index, name, _usb_parent(node)))
            except OSError:
                continue  # unplugged while being read
        return sorted(cameras, key=lambda camera: camera.index)

    def _usb_parent(node: Path) -> UsbDevice | None:
        for folder in (node / "device").resolve(strict=True).parents:
            if (folder / "idVendor").exists():
                vendor, product = (_attribute(folder, key) for key in ("idVendor", "idProduct"))
                number = _attribute(folder, "serial") if (folder / "serial").exists() else None
                return UsbDevice((int(vendor, 16), int(product, 16)), number, folder.name)
        return None

    def _attribute(folder: Path, name: str) -> str:
        return (folder / name).read_text(errors="replace").strip()

else:

    def list_cameras() -> list[CameraInfo]:
        from cv2_enumerate_cameras import enumerate_cameras, supported_backends

        cameras = []
        for found in enumerate_cameras(supported_backends[0]):
            usb = UsbDevice((found.vid, found.pid), None, None) if found.vid else None
            # OpenCV reads the backend from the hundreds of an index.
            index = found.backend + found.index
            cameras.append(CameraInfo(str(found.index), index, found.name, usb))
        return cameras
