"""The board's console: a serial port, or anything that pyserial has a URL for."""

import contextlib
import errno
import io
import os
import re
import select
import sys
import time
from collections.abc import Iterator

import serial

from hostcam.errors import AbsentError, HostcamError, UsageError
from hostcam.packets import GATHER_S, Clock, Console, Packet
from hostcam.protocol.neuro_n6.misplaced_stream import StreamGuard
from hostcam.sources.base import Device
from hostcam.sources.echo import opened_raw
from hostcam.sources.identity import Follower, UsbDevice
from hostcam.sources.ports import Port, find_port, list_ports, listing

if sys.platform == "win32":
    _PORT_ERRORS: tuple[type[Exception], ...] = (OSError,)
else:
    import fcntl
    import termios

    _PORT_ERRORS = (OSError, termios.error)

_BOOTLOADER_BAUD = 1200
_WAIT_S = 0.2  # how soon a stop is noticed on a silent port
_BLOCK_BYTES = 1 << 18  # bounds a packet in a flood
_READ_BYTES = 1 << 16
_TRICKLE_BYTES = 4000  # a terminal driver holds 4,096
_STREAM_BYTES = 200  # in one gathering: a UART at 115200 baud that hardly pauses
_RELIST_S = 0.5  # also without a change in /dev, in case one was missed


class SerialPort(Device):
    kind = "console"

    def __init__(self, name: str, baud: int) -> None:
        if baud == _BOOTLOADER_BAUD:
            raise UsageError(
                "Opening the port at 1200 baud would send the board into its bootloader.",
                "Leave --baud out: over USB the rate makes no difference.",
            )
        if re.fullmatch(r"(socket|rfc2217)://[^:]*", name):
            raise UsageError(f"{name} has no port number.", f"Write {name}:PORT.")
        super().__init__(name)
        self.usb: UsbDevice | None = None
        self._baud = baud
        self._is_url = "://" in name
        self.retry_s = 0.1 if self._is_url else 0.01
        self._follower: Follower | None = None
        self._interface = ""
        self._last_size = 0
        self._is_streaming = False
        self._ports: list[Port] = []
        self._listed_for: object = None

    def open(self) -> None:
        port = None if self._is_url else self._locate()
        if port and port.is_bootloader:
            raise HostcamError(
                f"{port.path} is a board in its bootloader, which has no console.",
                "Upload a sketch, or press reset once.",
            )
        name = port.path if port and self._follower else self.name
        try:
            self._open(name)
        except _PORT_ERRORS as error:
            raise _explain(name, error, self._ports) from error
        except (ValueError, OverflowError, KeyError, re.error) as error:
            raise UsageError(f"Cannot open {name}: {error}.", "Check it and --baud.") from error
        self.name = name
        self._guard = StreamGuard(name)
        if port and port.usb:
            self.usb, self._interface = port.usb, port.interface
            self._follower = self._follower or Follower(port.usb)
            self._follower.find([other.usb for other in self._ports if other.usb])

    def read(self, clock: Clock) -> Iterator[Packet]:
        # In a steady stream the next byte is about to come, so waking for it would be wasted.
        data = bytearray() if self._is_streaming else bytearray(self._read_some(_WAIT_S))
        if not (data or self._is_streaming):
            self._last_size = 0
            return
        t, first_size = clock.now(), len(data)
        try:
            if max(first_size, self._last_size) < _TRICKLE_BYTES:
                time.sleep(GATHER_S)  # the system holds this much, and each waking is costly
            while len(data) < _BLOCK_BYTES:
                left = t + GATHER_S - clock.now()
                data += (more := self._read_some(max(0, left)))
                if left <= 0 or not more:
                    break
            self._last_size = len(data)
            self._is_streaming = len(data) - first_size >= _STREAM_BYTES
        finally:
            # Also when the port has just gone: its last bytes are the ones that say why.
            if block := bytes(data):
                self._guard.check(block)
                yield Console(t, block)

    def send(self, data: bytes) -> None:
        if not self.is_open:
            raise HostcamError(f"{self.name} is not connected, so nothing was sent.")
        try:
            self._port.write(data)
        except _PORT_ERRORS as error:
            with contextlib.suppress(*_PORT_ERRORS):
                self._port.reset_output_buffer()  # or Linux holds close() up for 30 s
            raise HostcamError(
                f"{self.name} did not take the line ({error}).", "Does the sketch read Serial?"
            ) from error

    def close(self) -> None:
        self._claim(False)
        self._listed_for = None
        with contextlib.suppress(*_PORT_ERRORS):
            self._port.close()

    def _open(self, name: str) -> None:
        port = serial.serial_for_url(name, self._baud, do_not_open=True, exclusive=True)
        self._selectable = name.startswith("socket://") or not (self._is_url or os.name == "nt")
        port.timeout = 0 if self._selectable else _WAIT_S
        if not name.startswith("rfc2217://"):  # which refuses to open with one
            port.write_timeout = 1
        # pyserial's open() ends by discarding input, which by then can hold the board's header.
        for discard in ("reset_input_buffer", "_reset_input_buffer"):
            setattr(port, discard, lambda: None)
        # On Windows that cannot be overridden, so DTR, the board's cue to speak, rises afterwards.
        late_dtr = os.name == "nt" and not self._is_url
        port.dtr = not late_dtr
        with contextlib.nullcontext() if self._is_url else opened_raw(name):
            port.open()
        if late_dtr:
            port.dtr = True
        self._port = port
        self._claim(True)

    def _claim(self, exclusive: bool) -> None:
        """pyserial's lock binds only programs that ask for it; the kernel's binds all but root."""
        if sys.platform != "win32" and not self._is_url:
            with contextlib.suppress(OSError, io.UnsupportedOperation):
                request = termios.TIOCEXCL if exclusive else termios.TIOCNXCL
                fcntl.ioctl(self._port.fileno(), request)

    def _read_some(self, timeout: float) -> bytes:
        """One read. pyserial's own gathering loses what it holds when the port goes away."""
        try:
            if not self._selectable:
                return self._port.read(max(self._port.in_waiting, 1 if timeout == _WAIT_S else 0))
            handle = self._port.fileno()
            if not select.select([handle], [], [], timeout)[0]:
                return b""
            # pyserial's read costs twice the system's, but Windows has none for a socket.
            data = self._port.read(_READ_BYTES) if os.name == "nt" else os.read(handle, _READ_BYTES)
        except BlockingIOError:
            return b""
        except _PORT_ERRORS as error:
            raise ConnectionError("disconnected") from error
        if not data:
            raise ConnectionError("disconnected")
        return data

    def _locate(self) -> Port | None:
        self._refresh_ports()
        if self._follower is None:
            return find_port(self.name, self._ports)
        ports = [port for port in self._ports if not port.is_bootloader]
        usb = self._follower.find([port.usb for port in ports if port.usb])
        if usb is None:
            raise AbsentError(f"{self.name} has not come back.")
        own = (port for port in ports if port.usb == usb)
        return min(own, key=lambda port: port.interface != self._interface)

    def _refresh_ports(self) -> None:
        # Listing takes milliseconds, too long for every retry. A change in /dev shows when to.
        period = time.monotonic() // _RELIST_S
        state = object() if sys.platform == "win32" else (os.listdir("/dev"), period)
        if state != self._listed_for:
            self._ports, self._listed_for = list_ports(), state


def _explain(name: str, error: Exception, ports: list[Port]) -> HostcamError:
    code, others = getattr(error, "errno", None), listing(ports)
    # On Windows pyserial gives no errno, and a busy port reads as forbidden.
    if code in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
        return HostcamError(
            f"{name} is busy: it is in use by another program.",
            f"Close the serial monitor or the other hostcam that has it. {others}",
        )
    if code in (errno.EACCES, errno.EPERM):
        return HostcamError(
            f"Permission to open {name} was denied.",
            f"Join its group, as in `sudo usermod -aG dialout $USER`, and log in again. {others}",
        )
    if code in (errno.ENOENT, errno.ENXIO, errno.ENODEV) or "FileNotFoundError" in str(error):
        return AbsentError(f"{name} was not found: there is no such port or file.", others)
    if "://" in name:
        return AbsentError(f"{error}.", "Check the address, and that something listens there.")
    return HostcamError(f"{name} cannot be opened as a serial port: {error}.", others)
