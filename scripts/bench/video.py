"""Rows about the picture."""

import itertools
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from hostcam.dashboard.halfblocks import HalfBlocks
from hostcam.dashboard.layout import Area, arrange, fit
from hostcam.events import Frame
from hostcam.render.canvas import Canvas
from scripts.bench import inputs
from scripts.bench.console import PORT, Board
from scripts.bench.measure import Program, cpu_of, paced, row
from tests.support.command import HOSTCAM, report
from tests.support.samples import HEADER, VALUES
from tests.support.stream import TcpBoard, frame

FRAMES, FEW = 150, 10
CELLS = Area(0, 0, 100, 30)
DASHBOARD_PICTURE = fit(arrange(160, 48, 800 / 480, 3, 0).picture, 800 / 480)


def timg(
    pictures: list[bytes], cells: Area, fps: int, discard: bool = False
) -> tuple[float, float]:
    """CPU seconds and bytes for a frame. A short run is subtracted, to leave its start out."""
    totals = []
    for count in (len(pictures), FEW):
        writer = cv2.VideoWriter(
            "clip.avi",
            cv2.CAP_FFMPEG,
            cv2.VideoWriter.fourcc(*"MJPG"),
            fps,
            (800, 480),
            [cv2.VIDEOWRITER_PROP_RAW_VIDEO, 1],
        )
        for picture in pictures[:count]:
            writer.write(np.frombuffer(picture, np.uint8)[None])
        writer.release()
        options = [
            f"-g{cells.width}x{cells.height}",
            "-phalf",
            "--loops=1",
            *["-o/dev/null"] * discard,
        ]
        with Program("timg", *options, "clip.avi") as program:
            spent = program.cpu_at_exit()
        totals.append(np.array([spent, program.bytes_written]))
    return tuple((totals[0] - totals[1]) / (len(pictures) - FEW))


def draw_all(pictures: list[bytes], size: tuple[int, int] = (800, 480)) -> int:
    cells, sent = HalfBlocks(1 << 24), 0
    with open("/dev/null", "wb", buffering=0) as nowhere:
        for picture in pictures:
            image, _ = Canvas(Frame(0, picture, *size), *size, ()).render(100, 60)
            sent += nowhere.write(cells.draw(image, CELLS))
    return sent


def picture() -> Iterator[str]:
    moving, still = inputs.clip(FRAMES), inputs.clip(FRAMES, pan=0)
    ours, theirs = (
        cpu_of(lambda: draw_all(moving)) / FRAMES,
        timg(moving, CELLS, 30, discard=True)[0],
    )
    yield row(
        "JPEG to terminal bytes, 100x30 cells",
        ours * 1000,
        "ms/frame",
        "0.5",
        "timg",
        theirs * 1000,
    )
    ours, theirs = draw_all(still) / FRAMES, timg(still, CELLS, 30)[1]
    yield row(
        "Bytes for a still scene with noise", ours / 1000, "kB/frame", "0.25", "timg", theirs / 1000
    )


def large_pictures() -> Iterator[str]:
    for size in ((1920, 1080), (2592, 1944)):
        ours = cpu_of(partial(draw_all, inputs.clip(6, *size), size)) / 6
        yield row("JPEG to terminal bytes, from {}x{}".format(*size), ours * 1000, "ms/frame", "")


def monitor(camera: TcpBoard, *options: object, **terminal: float) -> Program:
    program = Program(HOSTCAM, "monitor", *options, "--video", camera.url, **terminal)
    camera.accept()
    camera.send(frame(b"", inputs.clip(1)[0]))
    program.expect(b"Recording" if "--quiet" in options else "▀".encode())
    time.sleep(0.5)
    return program


def dashboard() -> Iterator[str]:
    pictures, delays = inputs.clip(2 * FRAMES), []
    with Board() as board, TcpBoard() as camera, monitor(camera, PORT) as program:
        board.send(HEADER)
        before, sent_at = program.cpu(), None
        for one in paced(pictures, 15):
            delays += [program.drawn_at - sent_at] if sent_at else []
            sent_at = time.monotonic()
            camera.send(frame(b"", one))
            board.send(VALUES.replace(b"14", b"%d" % inputs.RANDOM.integers(100)))
        ours = (program.cpu() - before) / len(pictures)
    theirs = timg(pictures[:FRAMES], DASHBOARD_PICTURE, 15)[0]
    yield row(
        "Whole dashboard, 160x48, 15 fps", ours * 1000, "ms/frame", "2", "timg", theirs * 1000
    )
    assert min(delays) > 0, "a frame was not drawn before the next was sent"
    yield row(
        "Frame arrival to screen, 99th percentile",
        np.percentile(delays, 99) * 1000,
        "ms",
        "under 50",
    )


def slow_terminal() -> Iterator[str]:
    magenta = cv2.imencode(".jpg", np.full((480, 800, 3), (254, 0, 254), np.uint8))[1].tobytes()
    with TcpBoard() as camera, monitor(camera, speed=300_000) as program:
        for one in paced(inputs.clip(FRAMES) * 2, 30):
            camera.send(frame(b"", one))
        camera.send(frame(b"", magenta))
        sent_at = time.monotonic()
        program.expect(b"38;2;254;0;25")
        yield row(
            "The same after 10 s at 30 fps into a 300 kB/s terminal",
            time.monotonic() - sent_at,
            "s",
            "no build-up",
        )


def record() -> Iterator[str]:
    pictures = inputs.clip(FRAMES)

    def cost(program: Program, camera: TcpBoard, wrap: Callable[[bytes], bytes]) -> float:
        for one in paced(pictures[:90], 60):  # ffmpeg first studies the stream
            camera.send(wrap(one))
        before = program.cpu()
        for one in paced(pictures * 3, 60):
            camera.send(wrap(one))
        return (program.cpu() - before) / (3 * FRAMES) * 1000

    def hostcam() -> float:
        options = "--quiet", "--log", "run.mcap", "--force"
        with TcpBoard() as camera, monitor(camera, *options) as program:
            return cost(program, camera, partial(frame, b""))

    def ffmpeg() -> float:
        """It cannot read the board's frames, so it gets the bare pictures."""
        source = "-probesize", 32, "-framerate", 60, "-f", "mjpeg", "-i"
        with (
            TcpBoard() as camera,
            Program(
                "ffmpeg", "-v", "error", *source, camera.url, "-c", "copy", "-y", "peer.mkv"
            ) as program,
        ):
            camera.accept()
            spent = cost(program, camera, bytes)
            camera.link.close()
        assert Path("peer.mkv").stat().st_size > 3 * sum(map(len, pictures))
        return spent

    ours, theirs = np.median([(hostcam(), ffmpeg()) for _ in range(3)], axis=0)
    yield row("Recording 800x480 at 60 fps", ours, "ms/frame", "0.75", "ffmpeg -c copy", theirs)


def minute() -> Iterator[str]:
    pictures = itertools.islice(itertools.cycle(inputs.clip(FRAMES)), 3599)
    with TcpBoard() as camera, monitor(camera, "--log", "run.mcap", "--force") as program:
        for one in paced(pictures, 60):
            camera.send(frame(b"", one))
        time.sleep(0.5)
    assert b"3,600 frames, nothing dropped" in program.tail
    yield row(
        "60 s at 60 fps over TCP, dashboard and log on",
        3600 - report("info", "run.mcap")["frames"],
        "frames lost",
        "0",
    )


ROWS = picture, large_pictures, dashboard, slow_terminal, record, minute
