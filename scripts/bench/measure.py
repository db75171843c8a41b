"""Running a program in a terminal, and what it costs."""

import fcntl
import os
import select
import statistics
import struct
import subprocess
import termios
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from tests.support.command import wait_for


def row(work: str, ours: float, unit: str, goal: str, peer: str = "", theirs: float = 0) -> str:
    other, ratio = (f"{peer} {theirs:.3g}", f"{ours / theirs:.2g}") if peer else ("", "")
    return f"| {work} | {ours:.{3 + (ours >= 1000)}g} {unit} | {other} | {ratio} | {goal} |"


def cpu_of(work: Callable[[], object], repeats: int = 5) -> float:
    """The median CPU seconds of a call in this process."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return statistics.median(times)


def paced(items: Iterable, rate: float) -> Iterable:
    started = time.monotonic()
    for number, item in enumerate(items):
        time.sleep(max(0, started + number / rate - time.monotonic()))
        yield item


class Program:
    """Its terminal takes all that it writes, or `speed` bytes a second, and notes when."""

    def __init__(
        self, *command: object, size: tuple[int, int] = (160, 48), speed: float = 0
    ) -> None:
        self._fd, self._far = os.openpty()
        fcntl.ioctl(self._fd, termios.TIOCSWINSZ, struct.pack("4H", *size[::-1], 0, 0))
        self.tail, self.bytes_written, self.drawn_at = b"", 0, 0.0
        self._speed, self._closed = speed, False
        env = os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8"}
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), self._far)
        # In a session of its own, because picocom passes SIGTERM on to its whole group.
        self.process = subprocess.Popen(map(str, command), env=env, start_new_session=True, **ends)
        self._reader = threading.Thread(target=self._drain, daemon=True)
        self._reader.start()

    def __enter__(self) -> "Program":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()
        time.sleep(0.1)
        self._closed = True
        self._reader.join()
        os.close(self._fd)
        os.close(self._far)

    def cpu(self) -> float:
        return time.clock_gettime(~self.process.pid << 3 | 2)  # Linux's clock id for a process

    def cpu_at_exit(self) -> float:
        usage = os.wait4(self.process.pid, 0)[2]
        return usage.ru_utime + usage.ru_stime

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1000

    def type(self, keys: bytes) -> None:
        os.write(self._fd, keys)

    def expect(self, text: bytes) -> None:
        wait_for(lambda: text in self.tail, timeout=120)

    def _drain(self) -> None:
        while not self._closed:
            if select.select([self._fd], [], [], 0.05)[0]:
                data = os.read(self._fd, 1 << 16)
                self.tail = self.tail[-300_000:] + data
                self.bytes_written += len(data)
                if "▀".encode() in data:
                    self.drawn_at = time.monotonic()
                if self._speed:
                    time.sleep(len(data) / self._speed)
