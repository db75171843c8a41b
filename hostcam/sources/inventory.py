"""Everything that is attached, grouped by USB device. Nothing is opened to find out."""

from dataclasses import dataclass, field

from hostcam.sources.cameras import list_cameras
from hostcam.sources.identity import UsbDevice
from hostcam.sources.neuro_n6.usb_stream import boards_with_streams
from hostcam.sources.ports import list_ports


@dataclass
class Attached:
    usb: UsbDevice | None
    product: str
    state: str | None = None  # of a Neuro N6: running or bootloader
    ports: list[str] = field(default_factory=list)
    cameras: list[str] = field(default_factory=list)
    stream: bool = False


def attached_devices() -> list[Attached]:
    by_usb: dict[UsbDevice, Attached] = {}
    others: list[Attached] = []

    def entry(usb: UsbDevice | None, product: str) -> Attached:
        if usb is None:
            others.append(Attached(None, product))
            return others[-1]
        known = None if usb.location and usb.serial_number else usb.among(by_usb)
        return by_usb.setdefault(known or usb, Attached(usb, product))

    for port in list_ports():
        device = entry(port.usb, port.product)
        device.ports.append(port.path)
        device.state = "bootloader" if port.is_bootloader else "running" if port.is_board else None
    for camera in list_cameras():
        entry(camera.usb, camera.name).cameras.append(camera.path)
    for usb in boards_with_streams():
        device = entry(usb, "")
        device.state, device.stream = "running", True
    return [*by_usb.values(), *others]
