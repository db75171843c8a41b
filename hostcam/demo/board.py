"""The simulated board: its console and its video stream, each on a loopback port."""

import contextlib
import select
import socket
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from hostcam.demo.sketch import Sketch
from hostcam.demo.stream import Stream, Tunables

LABELS_FILE = Path(__file__).with_name("labels.txt")
_FPS, _PASSES_A_SECOND = 30, 15
_Talker = Callable[[bytes], bytes]  # from what the host has sent since the last tick, the reply


@contextlib.contextmanager
def simulated_board() -> Iterator[tuple[str, str]]:
    """Gives the addresses of its console and its stream."""
    tunables = Tunables(time.monotonic())
    with (
        _serve(lambda: Sketch(tunables).tick, 1 / _PASSES_A_SECOND) as console,
        _serve(lambda: Stream(tunables).tick, 1 / _FPS) as stream,
    ):
        yield f"socket://127.0.0.1:{console}", f"tcp://127.0.0.1:{stream}"


@contextlib.contextmanager
def _serve(greet: Callable[[], _Talker], period: float) -> Iterator[int]:
    """Gives the port's number. `greet` is called for each connection, and its result each tick."""
    done = threading.Event()

    def accept(listener: socket.socket) -> None:
        while not done.is_set():
            if select.select([listener], [], [], 0.1)[0]:
                with contextlib.suppress(OSError), listener.accept()[0] as host:
                    _talk(host, greet(), period, done)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=accept, args=[listener], name="demo", daemon=True)
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            done.set()
            thread.join(1)


def _talk(host: socket.socket, talker: _Talker, period: float, done: threading.Event) -> None:
    host.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    due = time.monotonic()
    while not done.wait(max(0, due - time.monotonic())):
        received = b""
        if select.select([host], [], [], 0)[0] and not (received := host.recv(4096)):
            return
        host.sendall(talker(received))
        due = max(due + period, time.monotonic() - period)
