"""The video of one USB device: its UVC camera if it has one, else its own stream. Never another."""

import threading
from collections.abc import Iterable

from hostcam.errors import AbsentError, HostcamError
from hostcam.options import Options
from hostcam.packets import Clock, Packet
from hostcam.sources.base import Device
from hostcam.sources.cameras import list_cameras
from hostcam.sources.identity import BOARD, OLDER_BOARD, Follower, UsbDevice
from hostcam.sources.ports import list_ports
from hostcam.sources.serial_port import SerialPort
from hostcam.sources.uvc import UvcCamera


class BoardVideo(Device):
    """Looks afresh at every connection, since new firmware can have another kind of video."""

    kind = "video"
    _device: Device  # chosen by `open`, which comes before every use

    def __init__(self, owner: SerialPort | UsbDevice, options: Options) -> None:
        super().__init__("video")
        self._owner = owner if isinstance(owner, SerialPort) else Follower(owner)
        self._options = options
        self._takes_camera = options.video == "auto"  # else the stream was asked for outright

    def send_commands(self, commands: Iterable[bytes]) -> threading.Event:
        return self._device.send_commands(commands)

    def connect(self) -> None:
        if not self._takes_camera:  # otherwise the console is worth having without video
            super().connect()

    def open(self) -> None:
        self._device = self._choose(self._locate())
        self._device.open()
        self.name = self._device.name

    def read(self, clock: Clock) -> Iterable[Packet]:
        return self._device.read(clock)

    def remainder(self, clock: Clock, cut_off: bool) -> Iterable[Packet]:
        return self._device.remainder(clock, cut_off)

    def close(self) -> None:
        self._device.close()

    def _locate(self) -> UsbDevice:
        if isinstance(self._owner, SerialPort):
            usb = self._owner.usb if self._owner.is_open else None
        else:
            usb = self._owner.find([port.usb for port in list_ports() if port.usb])
        if usb is None:
            raise AbsentError("The board is not connected.")
        return usb

    def _choose(self, usb: UsbDevice) -> Device:
        if self._takes_camera:
            cameras = [camera for camera in list_cameras() if camera.usb]
            own = usb.among([camera.usb for camera in cameras if camera.usb])
            paths = [camera.path for camera in cameras if camera.usb == own]
            if own and own.location is None and len(paths) > 1:
                raise HostcamError("Several cameras could be this board's.", "Use --video NAME.")
            if paths:
                return UvcCamera(paths[0], self._options)
        if usb.ids not in (BOARD, OLDER_BOARD):
            raise AbsentError(f"USB device {usb.label} is no Neuro N6, and has no video stream.")
        from hostcam.sources.neuro_n6.usb_stream import UsbStream

        return UsbStream(usb, prefer_camera=self._takes_camera)
