"""Rows about the serial port."""

import statistics
import sys
import termios
import time
from collections.abc import Iterator
from pathlib import Path

from hostcam.packets import Console
from hostcam.recording.reader import Recording
from scripts.bench import inputs
from scripts.bench.measure import Program, paced, row
from tests.support.board import PtyBoard
from tests.support.command import HOSTCAM, Running
from tests.support.samples import HEADER

PORT = Path("port")


class Board(PtyBoard):
    def __init__(self) -> None:
        super().__init__(PORT)

    def __enter__(self) -> "Board":
        return self

    def __exit__(self, *_: object) -> None:
        self.unplug()

    def await_open(self) -> None:
        """A program sets the rate as it opens the port."""
        while termios.tcgetattr(self.fd)[4] != termios.B115200:
            time.sleep(0.0002)


def monitor(*options: object) -> Program:
    program = Program(HOSTCAM, "monitor", PORT, "--log", "run.mcap", "--force", *options)
    program.expect(b"Recording" if options else b"quit")
    return program


def flood() -> Iterator[str]:
    def cost(start, data: bytes) -> float:
        with Board() as board, start() as program:
            board.await_open()
            time.sleep(0.3)
            before = program.cpu()
            board.send(HEADER + data + b"finished\r\n")
            program.expect(b"finished")
            spent = program.cpu() - before
        if start is monitor:
            assert b"%s value lines" % f"{data.count(10):,}".encode() in program.tail
        return spent / len(data) * 1e9

    def picocom() -> Program:
        return Program("picocom", "-b", 115200, "-g", "picocom.log", PORT)

    for width in (4, 32):
        data = inputs.value_lines(width, 30_000_000)
        ours, theirs = (
            statistics.median(cost(one, data) for _ in range(3)) for one in (monitor, picocom)
        )
        yield row(
            f"Flood of {width}-value lines, dashboard and log on",
            ours,
            "ms/MB",
            "0.5",
            "picocom",
            theirs,
        )


def start() -> Iterator[str]:
    def delay(*command: object) -> float:
        with Board() as board:
            started = time.monotonic()
            with Program(*command):
                board.await_open()
                return (time.monotonic() - started) * 1000

    commands = (
        (HOSTCAM, "monitor", PORT),
        (sys.executable, "-m", "serial.tools.miniterm", PORT, 115200),
    )
    ours, theirs = (statistics.median(delay(*command) for _ in range(11)) for command in commands)
    yield row("Start to port open", ours, "ms", "3", "miniterm", theirs)


def idle() -> Iterator[str]:
    with Board() as board, monitor() as program:
        time.sleep(1)
        before = program.cpu()
        time.sleep(10)
        yield row(
            "Idle on a silent port, dashboard and log on",
            (program.cpu() - before) * 10,
            "% of a core",
            "under 1",
        )
        data, before = HEADER + inputs.value_lines(32, 920_000), program.cpu()
        for position in paced(range(0, 460_000, 92), 1000):
            board.send(data[position : position + 92])
        yield row(
            "92 kB/s in 1 ms pieces, dashboard and log on",
            (program.cpu() - before) * 20,
            "% of a core",
            "",
        )


def reopen() -> Iterator[str]:
    delays = []
    with Board() as board:
        running = Running("monitor", PORT)
        running.expect("link", state="up")
        for pause in inputs.RANDOM.uniform(0.05, 0.6, 30):
            board.unplug()
            running.expect("link", state="down")
            time.sleep(pause)
            board.plug()
            plugged = time.monotonic()
            board.await_open()
            delays.append((time.monotonic() - plugged) * 1000)
            running.expect("link", state="up")
        running.stop()
    yield row("Reopening after a replug, worst of 30", max(delays), "ms", "under 50")


def kill() -> Iterator[str]:
    losses = []
    for lines in inputs.RANDOM.integers(100, 300, 15):
        with Board() as board, monitor("--quiet") as program:
            sent_at = []
            for _ in paced(range(lines), 200):
                board.send(b"line\n")
                sent_at.append(time.monotonic())
            program.process.kill()
            killed = time.monotonic()
        packets = Recording(Path("run.mcap")).packets()
        kept = sum(packet.data.count(b"\n") for packet in packets if isinstance(packet, Console))
        losses.append(killed - [*sent_at, killed][kept])
    yield row("Missing after kill -9, worst of 15", max(losses), "s", "under 0.25")


ROWS = flood, start, idle, reopen, kill
