"""The board's stream over TCP, with its optional link key."""

import os
import socket
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from hostcam.errors import AbsentError, HostcamError, UsageError
from hostcam.packets import Clock, Packet, Video
from hostcam.protocol.neuro_n6 import commands, records
from hostcam.protocol.neuro_n6.frames import pack_frame
from hostcam.sources.neuro_n6.stream import WAIT_S, BoardStream

KEY_VARIABLE = "HOSTCAM_LINK_KEY"
_DEFAULT_PORT = 5000
_CONNECT_S = 2.5  # room for one lost SYN, and less than a session waits for its readers
_GREETING_S = 1.5  # a board sends something at least once a second
_WRONG_KEY = "the board refused the link key"


class TcpStream(BoardStream):
    silence_s = 10.0  # as the vendor's own viewer has it
    retry_s = 0.5

    def __init__(self, url: str, ask_key: Callable[[], str] | None = None) -> None:
        super().__init__(url)
        try:
            parts = urlsplit(url)
            self._address = parts.hostname or "", parts.port or _DEFAULT_PORT
            if not self._address[0].encode("idna") or parts.username:
                raise ValueError("it names no host")
        except ValueError as error:
            raise UsageError(f"{url} is no address: {error}.", "Write tcp://HOST:PORT.") from error
        self._key = os.environ.get(KEY_VARIABLE)
        self._ask_key = ask_key
        self._space = memoryview(bytearray(1 << 20))
        self._greeting: Sequence[Packet] = ()

    def connect(self) -> None:
        """Waits for the board's first word, to ask for a key before the screen is taken."""
        super().connect()
        clock = Clock()
        try:
            while not self._greeting and clock.now() < _GREETING_S:
                self._greeting = self.read(clock)
        except PermissionError as error:
            self.close()
            self.is_open = False
            if self._key or not self._ask_key:
                hint = f"Put the board's key in the environment variable {KEY_VARIABLE}."
                raise HostcamError(f"{self.name}: {error}.", hint) from error
            # The board waits only 10 s for an answer, so the typed key goes on a new connection.
            self._key, self._ask_key = self._ask_key(), None
            self.connect()
        except OSError:
            pass  # the reader meets it again, and reports it as a link going down

    def open_link(self) -> None:
        try:
            self._socket = socket.create_connection(self._address, _CONNECT_S)
        except OSError as error:
            raise AbsentError(
                f"Cannot connect to {self.name}: {error.strerror or error}.",
                "Check the address. The board takes one host at a time.",
            ) from error
        self._socket.settimeout(WAIT_S)
        self._answered = False  # and the board has not yet shown that it accepts the answer

    def read(self, clock: Clock) -> Sequence[Packet]:
        if self._greeting:
            early, self._greeting, self._heard = self._greeting, (), clock.now()
            return [replace(packet, t=clock.now()) for packet in early]
        return [packet for packet in super().read(clock) if not self._meet_challenge(packet)]

    def receive(self) -> bytes | memoryview:
        try:
            size = self._socket.recv_into(self._space)
        except TimeoutError as error:
            if error.errno:  # the system's, which has given the connection up
                raise
            return b""
        except ConnectionError:
            size = 0
        if not size:
            raise PermissionError(_WRONG_KEY) if self._answered else ConnectionError("disconnected")
        self._answered = False
        return self._space[:size]

    def transmit(self, command: bytes) -> None:
        self._socket.settimeout(_CONNECT_S)
        self._socket.sendall(pack_frame(0, b"", command))
        self._socket.settimeout(WAIT_S)

    def has_delivered(self) -> bool:
        """A network that has gone takes bytes like any other, but never acknowledges them."""
        if sys.platform == "linux":
            import fcntl
            import termios

            return not any(fcntl.ioctl(self._socket, termios.TIOCOUTQ, bytes(4)))
        return True

    def close(self) -> None:
        self._socket.close()

    def _meet_challenge(self, packet: Packet) -> bool:
        if not isinstance(packet, Video) or packet.jpeg:
            return False
        challenge = dict(records.walk(packet.records)).get(records.Record.CHALLENGE)
        if challenge is None:
            return False
        if not self._key:
            raise PermissionError("the board asks for a link key")
        self.transmit(commands.answer(challenge, self._key))
        self._answered = True
        return True
