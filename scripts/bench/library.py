"""Rows measured inside this process: parsers, decoding and seeking."""

import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

import hostcam
from hostcam.decoding.options import DecodeOptions
from hostcam.decoding.part import Part
from hostcam.decoding.settling import ModelDecoding
from hostcam.options import Options
from hostcam.packets import Console, Video
from hostcam.protocol.neuro_n6.frames import FrameParser
from hostcam.protocol.neuro_n6.records import Scrubber
from hostcam.recording.checkpoints import CheckpointTimer
from hostcam.recording.player import Player
from hostcam.recording.writer import PacketWriter
from hostcam.session.opening import open_session
from hostcam.tensors.spec import Tensor, TensorSpec
from scripts.bench import inputs
from scripts.bench.measure import cpu_of, row
from tests.support.samples import HEADER, VALUES, events_of
from tests.support.stream import boxes, frame

READ = 1 << 16


def pieces(data: bytes) -> list[bytes]:
    return [data[start : start + READ] for start in range(0, len(data), READ)]


def parsers() -> Iterator[str]:
    records = boxes(*[(0.5, 0.5, 0.1, 0.1, 1, 0)] * 5)
    stream = pieces(b"".join(frame(records, one) for one in inputs.clip(60)) * 10)

    def split() -> None:
        parser = FrameParser(Scrubber())
        assert sum(len(parser.feed(0, piece)) for piece in stream) == 600

    yield row("Frame parser", len(stream) * READ / cpu_of(split) / 1e6, "MB/s", "over 430")
    packets = [Console(0, piece) for piece in pieces(inputs.pass_lines(200))]

    def decode() -> None:
        assert events_of(packets)[-1].passes == 200

    yield row(
        "`@hc` lines, checked and decoded",
        len(packets) * READ / cpu_of(decode) / 1e6,
        "MB/s",
        "over 100",
    )


def decoder() -> Iterator[str]:
    head = inputs.detector_head()
    spec = TensorSpec("out", 0, "", head.shape, head.shape, "int8", head.size, 1 / 255, -128)
    outputs, decoding = (Tensor(spec, head),), ModelDecoding((spec,), DecodeOptions())
    decoding.read(outputs)
    assert decoding.is_settled
    reading, buffer = decoding.choice.best, np.empty(head.shape[1:], np.float32)

    def suppress(real: np.ndarray) -> list[tuple]:
        scores, classes, sizes = real[4:].max(axis=0), real[4:].argmax(axis=0), real[2:4]
        boxes = np.concatenate([real[:2] - sizes / 2, sizes]).T
        kept = cv2.dnn.NMSBoxesBatched(boxes, scores, classes.astype(np.int32), 0.25, 0.5)
        return [(classes[at], scores[at], boxes[at]) for at in kept]

    def filtering_real_values() -> list[tuple]:
        # Into one buffer. Fresh memory for each call can cost ten times as much as the work.
        np.add(head[0], 128, buffer, dtype=np.float32)
        np.divide(buffer, 255, buffer)
        return suppress(buffer[:, buffer[4:].max(axis=0) > 0.25])

    def filtering_raw_values() -> list[tuple]:
        kept = np.flatnonzero(head[0, 4:].max(axis=0) > int(0.25 * 255) - 128)
        return suppress((head[0][:, kept].astype(np.float32) + 128) / 255)

    def settled() -> tuple:
        return reading.decode(list(map(Part.of, outputs))).detections

    ours = cpu_of(settled, 1001) * 1000
    for peer in (filtering_real_values, filtering_raw_values):
        assert len(settled()) == len(peer()) > 0
        name, theirs = f"NumPy {peer.__name__.replace('_', ' ')}", cpu_of(peer, 1001) * 1000
        yield row("Decoding an int8 84x8400 head", ours, "ms", "0.5", name, theirs)


def seek() -> Iterator[str]:
    pictures, tensors = inputs.clip(30, 400, 240), events_of([Console(0, HEADER)])[0].tensors
    with open("hour.mcap", "wb") as file:
        writer = PacketWriter(file, time.time_ns())
        checkpoints = CheckpointTimer()
        for number in range(3600 * 30):
            writer.write(Video(number / 30, pictures[number % 30]))
            if number % 6 == 0:
                writer.write(Console(number / 30, VALUES if number else HEADER))
                writer.flush()
                if note := checkpoints.after(number / 30, tensors):
                    writer.note(note)
        writer.finish()
    started = time.monotonic()
    session = open_session("hour.mcap", Options(speed=1, waits_at_end=True))
    yield row("Opening an hour of video", time.monotonic() - started, "s", "")
    delays = []
    with session:
        for target in inputs.RANDOM.uniform(10, 3590, 20):
            started = time.monotonic()
            session.source(Player).seek(target)
            assert session.wait_for(hostcam.Described).tensors == tensors
            while abs(session.wait_for(hostcam.Frame).t - target) > 0.034:
                pass
            delays.append(time.monotonic() - started)
    Path("hour.mcap").unlink()
    yield row("Seeking in it, worst of 20", max(delays), "s", "under 0.2")


ROWS = parsers, decoder, seek
