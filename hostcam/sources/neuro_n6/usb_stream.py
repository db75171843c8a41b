"""The board's stream on its USB vendor interface, through libusb."""

import contextlib
import ctypes
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

import libusb_package
import usb1

from hostcam.errors import AbsentError, HostcamError
from hostcam.sources.identity import BOARD, OLDER_BOARD, UsbDevice
from hostcam.sources.neuro_n6.stream import WAIT_S, BoardStream

_INTERFACE, _VENDOR_CLASS, _VIDEO_CLASS = 0, 0xFF, 0x0E
# A device is polled only while a read is queued, so several are, to cover Python's pauses.
_QUEUED_READS, _READ_BYTES = 4, 1 << 16
_WRITE_TIMEOUT_MS = 1000  # a command is a few bytes, so a board that needs longer has gone
# ModemManager would open the console and send it modem commands.
_UDEV_RULE = (
    'SUBSYSTEM=="usb", ATTR{{idVendor}}=="{:04x}", ATTR{{idProduct}}=="{:04x}", TAG+="uaccess", '
    'GROUP="dialout", MODE="0660", ENV{{ID_MM_DEVICE_IGNORE}}="1"'
)


def boards_with_streams() -> list[UsbDevice]:
    try:
        with _new_context() as context:
            return list(_streaming_devices(context))
    except usb1.USBError:
        return []  # no USB at all, as in a container


class UsbStream(BoardStream):
    silence_s = 5.0  # as the vendor's own viewer has it

    def __init__(self, usb: UsbDevice, prefer_camera: bool) -> None:
        super().__init__(f"usb:{usb.location}")
        self._usb = usb
        self._prefer_camera = prefer_camera

    def open_link(self) -> None:
        self._arrived: list[bytes] = []
        self._broken = False
        try:
            with contextlib.ExitStack() as stack:
                # A context that outlives an unplug can go on listing the old device.
                self._context = stack.enter_context(_new_context())
                devices = _streaming_devices(self._context)
                own = self._usb.among(devices)
                if own is None:
                    raise AbsentError(
                        f"The board at USB {self._usb.location} has no video stream of its own.",
                        "`hostcam devices` shows what is attached.",
                    )
                classes = {setting.getClass() for setting in devices[own].iterSettings()}
                if self._prefer_camera and _VIDEO_CLASS in classes:
                    raise AbsentError("The board's camera comes a moment after its port.")
                self._start(devices[own], stack)
                self._cleanup = stack.pop_all()
        except usb1.USBError as error:
            raise self._explain(error) from error

    def receive(self) -> bytes:
        if self._broken:
            raise ConnectionError("disconnected")
        with _as_disconnection():
            self._context.handleEventsTimeout(WAIT_S)
        data, self._arrived = b"".join(self._arrived), []
        return data

    def transmit(self, command: bytes) -> None:
        with _as_disconnection():
            self._handle.bulkWrite(self._out, command, _WRITE_TIMEOUT_MS)

    def close(self) -> None:
        self._broken = True
        with contextlib.suppress(usb1.USBError):
            self._cleanup.close()

    def _start(self, device: Any, stack: contextlib.ExitStack) -> None:
        # Setting the configuration would disturb the console, which is the same device.
        self._handle = device.open()
        stack.callback(self._handle.close)
        self._handle.claimInterface(_INTERFACE)
        self._out, inward = sorted(end.getAddress() for end in next(device.iterSettings()))
        for endpoint in (inward, self._out):
            self._handle.clearHalt(endpoint)  # an aborted transfer can leave the toggle wrong
        for _ in range(_QUEUED_READS):
            transfer = self._handle.getTransfer()
            transfer.setBulk(inward, _READ_BYTES, self._on_transfer)
            transfer.submit()

    def _on_transfer(self, transfer: Any) -> None:
        self._arrived.append(bytes(transfer.getBuffer()[: transfer.getActualLength()]))
        # An unplug shows as one of several errors. Opening anew is the cure for all of them.
        self._broken |= transfer.getStatus() != usb1.TRANSFER_COMPLETED
        try:
            if not self._broken:
                transfer.submit()
        except (usb1.USBError, usb1.DoomedTransferError):
            self._broken = True

    def _explain(self, error: Exception) -> HostcamError:
        what = f"The video interface of the board at USB {self._usb.location}"
        denied = isinstance(error, usb1.USBErrorAccess)
        if denied and sys.platform == "linux":
            rule = _UDEV_RULE.format(*self._usb.ids)
            return HostcamError(
                f"{what} cannot be opened: permission was denied.",
                "Put this line in /etc/udev/rules.d/70-neuro-n6.rules, and plug the board in "
                f"again:\n{rule}",
            )
        if denied or isinstance(error, usb1.USBErrorBusy):
            return HostcamError(
                f"{what} is in use by another program.",
                "Close Neuro Studio, or use the hostcam dashboard that has it.",
            )
        return HostcamError(f"{what} cannot be opened: {error}.", "Plug the board in again.")


@cache
def _load_library() -> None:
    path = libusb_package.get_library_path()
    usb1.loadLibrary(ctypes.CDLL(str(path)) if path else None)


def _new_context() -> Any:
    _load_library()
    return usb1.USBContext()


def _streaming_devices(context: Any) -> dict[UsbDevice, Any]:
    found = {}
    for device in context.getDeviceIterator(skip_on_error=True):
        ids = device.getVendorID(), device.getProductID()
        interface = next(device.iterSettings()) if ids in (BOARD, OLDER_BOARD) else None
        if interface is not None and interface.getClass() == _VENDOR_CLASS and len(interface) == 2:
            socket = ".".join(map(str, device.getPortNumberList()))
            found[UsbDevice(ids, None, f"{device.getBusNumber()}-{socket}")] = device
    return found


@contextlib.contextmanager
def _as_disconnection() -> Iterator[None]:
    try:
        yield
    except usb1.USBErrorInterrupted:
        pass
    except usb1.USBError as error:
        raise ConnectionError("disconnected") from error
