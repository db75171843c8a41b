"""Which USB device is which, across resets, replugs and boards that share a serial number."""

import sys
from collections.abc import Collection
from dataclasses import dataclass

BOARD = (0x1209, 0x8008)
BOOTLOADERS = ((0x1209, 0x8009), (0xCAFE, 0x4014))
OLDER_BOARD = (0xCAFE, 0x4013)  # also its bootloader, when interface 0 is the serial port
_SHARED_SERIAL_NUMBERS = (None, "", "N6VND001")


@dataclass(frozen=True)
class UsbDevice:
    ids: tuple[int, int]  # vendor and product
    serial_number: str | None
    location: str | None  # the socket, as bus-port.port

    @property
    def label(self) -> str:
        return "{:04x}:{:04x}".format(*self.ids)

    def among(self, others: Collection["UsbDevice"]) -> "UsbDevice | None":
        """This same device, as another library lists it."""
        alike = [other for other in others if other.ids == self.ids]
        here = [other for other in alike if other.location == self.location]
        # Only on Linux do the libraries agree on how to write a location.
        candidates = here if here or sys.platform == "linux" else alike
        return candidates[0] if len(set(candidates)) == 1 else None


class Follower:
    """Recognises one device when it returns, and never takes its twin for it."""

    def __init__(self, device: UsbDevice) -> None:
        self.device = device
        self._unique = device.serial_number not in _SHARED_SERIAL_NUMBERS

    def find(self, present: Collection[UsbDevice]) -> UsbDevice | None:
        own = self.device
        alike = {device for device in present if device.ids == own.ids}
        namesakes = [device for device in alike if device.serial_number == own.serial_number]
        self._unique = self._unique and len(namesakes) < 2
        if self._unique and namesakes:
            self.device = namesakes[0]
            return self.device
        for device in alike:
            # Reflashing can swap the chip's own serial number for the shared one, or back.
            numbers = {own.serial_number, device.serial_number}
            same_number = len(numbers) == 1 or numbers.intersection(_SHARED_SERIAL_NUMBERS)
            if device.location == own.location and same_number:
                return device
        return None
