"""The serial ports that exist, and which of them are boards."""

import os
from dataclasses import dataclass

from serial.tools.list_ports import comports

from hostcam.errors import AbsentError, HostcamError
from hostcam.sources.identity import BOARD, BOOTLOADERS, OLDER_BOARD, UsbDevice


@dataclass(frozen=True)
class Port:
    path: str
    usb: UsbDevice | None
    interface: str
    product: str

    @property
    def is_bootloader(self) -> bool:
        ids = self.usb and self.usb.ids
        return ids in BOOTLOADERS or (ids == OLDER_BOARD and self.interface == "0")

    @property
    def is_board(self) -> bool:
        return bool(self.usb and self.usb.ids in (BOARD, OLDER_BOARD) and not self.is_bootloader)

    def __str__(self) -> str:
        if self.usb is None:
            return self.path
        what = "in its bootloader" if self.is_bootloader else self.product or self.usb.label
        return f"{self.path} ({what}, USB {self.usb.location})"


def list_ports() -> list[Port]:
    try:
        infos = sorted(comports())
    except (TypeError, ValueError, OSError) as error:
        # pyserial trips over a device that leaves while its attributes are being read.
        raise AbsentError("A serial port came or went just now.", "Try again.") from error
    ports = []
    for info in infos:
        location, _, interface = (info.location or "").partition(":")
        usb = None
        if info.vid is not None and info.pid is not None:
            usb = UsbDevice((info.vid, info.pid), info.serial_number, location or None)
        ports.append(Port(info.device, usb, interface.rpartition(".")[2], info.product or ""))
    return ports


def find_port(name: str, ports: list[Port]) -> Port | None:
    """The listed port that a name stands for, through links such as /dev/serial/by-id."""
    # macOS lists only the cu half of each cu and tty pair.
    names = {name.upper().removeprefix("\\\\.\\"), os.path.realpath(name).replace("/tty.", "/cu.")}
    return next((port for port in ports if port.path in names), None)


def listing(ports: list[Port]) -> str:
    if not ports:
        return "There are no serial ports. Check that the cable carries data."
    return "These ports exist: " + ", ".join(map(str, ports)) + "."


def the_board() -> Port:
    """The one attached board, for a command that was given no port."""
    ports = list_ports()
    boards = [port for port in ports if port.is_board]
    if len(boards) > 1:
        raise HostcamError("Several boards are attached. Name the port of one.", listing(boards))
    if not boards:
        raise AbsentError("No running Neuro N6 is attached. Name a port or a file.", listing(ports))
    return boards[0]
