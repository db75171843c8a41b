"""Recordings with exact times, for the commands that read them."""

from pathlib import Path

import numpy as np

from hostcam.packets import Console, Link, Video
from hostcam.recording.checkpoints import CheckpointTimer
from hostcam.recording.reader import Recording
from hostcam.recording.writer import PacketWriter
from tests.support.samples import HEADER, VALUES, jpeg, new_pipeline
from tests.support.stream import boxes

START_NS = 1_800_000_000 * 10**9
FRAME_TIMES = [0.1, 0.133, 0.25, 2.25, 2.3]
PICTURES = [jpeg(seed) for seed in range(5)]
SECOND_HEADER = HEADER.replace(b"0.004123", b"0.5")
BOX = boxes((0.5, 0.5, 0.5, 0.5, 1, 0))

TWO_BOOTS = sorted(
    [
        Link(0.0, "console", "up", "/dev/ttyACM0"),
        Link(0.0, "video", "up", "usb:1-1"),
        Console(0.05, b"\xff" + HEADER),
        *(Console(0.5 + step, VALUES) for step in range(3)),
        Link(3.0, "console", "down", "/dev/ttyACM0", "disconnected"),
        Link(4.0, "console", "up", "/dev/ttyACM0"),
        Console(4.1, SECOND_HEADER),
        *(Console(float(t), VALUES) for t in np.arange(4.5, 20)),
        *(Video(t, picture, BOX) for t, picture in zip(FRAME_TIMES, PICTURES, strict=True)),
    ],
    key=lambda packet: packet.t,
)


def write(path, packets, noted=True, per_chunk=1):
    with open(path, "wb") as file:
        writer, pipeline, checkpoints = (
            PacketWriter(file, START_NS),
            new_pipeline(),
            CheckpointTimer(),
        )
        for number, packet in enumerate(packets, 1):
            writer.write(packet)
            if number % per_chunk == 0:
                writer.flush()
            pipeline.feed([packet])
            if noted and (note := checkpoints.after(packet.t, pipeline.tensors)):
                writer.note(note)
        writer.finish()
    return path


def recorded(path="run.mcap"):
    """The console bytes that are on disk so far."""
    if not Path(path).exists() or not Path(path).stat().st_size:
        return b""
    packets = Recording(Path(path)).packets()
    return b"".join(packet.data for packet in packets if isinstance(packet, Console))
