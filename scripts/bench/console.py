"""Rows about the serial port."""

import re
import statistics
import sys
import termios
import time
from collections.abc import Callable, Iterator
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


def picocom() -> Program:
    return Program("picocom", "-b", 115200, "-g", "picocom.log", PORT)


def beside_picocom(work: str, goal: str, data: bytes, rate: int = 0) -> str:
    """`rate` is in bytes a second, sent each millisecond. Without it, all is sent at once."""

    def cost(start: Callable[[], Program]) -> float:
        with Board() as board, start() as program:
            board.await_open()
            board.send(HEADER)
            time.sleep(1)
            before, piece = program.cpu(), rate // 1000 or len(data)
            for position in paced(range(0, len(data), piece), 1000):
                board.send(data[position : position + piece])
            board.send(b"finished\r\n")
            program.expect(b"finished")
            spent = program.cpu() - before
        if start is monitor:
            count = len(re.findall(rb"(?m)^(?:-?\d+ )+\r$", data))
            counted = f"{count:,} value lines, " if count else ""
            assert f"of console, {counted}nothing dropped".encode() in program.tail
        return spent / len(data) * 1e9

    ours, theirs = zip(*((cost(monitor), cost(picocom)) for _ in range(3)), strict=True)
    return row(work, statistics.median(ours), "ms/MB", goal, "picocom", statistics.median(theirs))


def flood() -> Iterator[str]:
    size = 30_000_000
    for width in (4, 32):
        data = inputs.value_lines(width, size)
        yield beside_picocom(f"Flood of {width}-value lines", "0.35", data)
    for work, goal, *makers in (
        ("Flood of text", "0.5", inputs.text_line),
        ("Text and value lines in turn", "0.5", inputs.text_line, inputs.value_line),
        ("Plotter lines of three floats", "1", inputs.plotter_line),
        ("The same, with names", "1", inputs.named_plotter_line),
    ):
        yield beside_picocom(work, goal, inputs.in_turn(size, *makers))


def trickle() -> Iterator[str]:
    data = inputs.in_turn(700_000, inputs.text_line, inputs.value_line)
    yield beside_picocom("Text and values at 92 kB/s, in 1 ms pieces", "1", data, rate=92_000)


def large_passes() -> Iterator[str]:
    data = inputs.segmentation_passes(5)
    with Board() as board, monitor() as program:
        program.type(b"t")
        for position in paced(range(0, len(data), 100_000), 200):
            board.send(data[position : position + 100_000])
        board.send(b"finished\r\n")
        program.expect(b"finished")
        work = "Passes of 513x513x21 floats at 20 MB/s, under `t`"
        yield row(work, program.peak_megabytes(), "MB at most", "")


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
    with Board(), monitor() as program:
        time.sleep(1)
        before = program.cpu()
        time.sleep(10)
        yield row(
            "Idle on a silent port, dashboard and log on",
            (program.cpu() - before) * 10,
            "% of a core",
            "under 1",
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


ROWS = flood, trickle, large_passes, start, idle, reopen, kill
