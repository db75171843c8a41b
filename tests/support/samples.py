"""Small inputs that many tests share, and a quick way through the pipeline."""

import base64
import json
import zlib

import cv2
import numpy as np

from hostcam.options import Options
from hostcam.packets import Console, Link
from hostcam.protocol.console.plain_lines import each_event
from hostcam.render import jsonl
from hostcam.session.pipeline import Pipeline
from hostcam.session.settings import load_settings

BOOT = b"[BOOT] reset: reset pin\r\n"
HEADER = b"out[0] out shape=1x84x1344x1 bytes=112896 scale=0.004123 zp=-128\r\n"
VALUES = b"-128 3 14 127 \r\n"
REAL_VALUES = [0, 0.540113, 0.585466, 1.051365]
RATE = b"[RATE] cap=60fps enc=59fps tx=59fps enc_ms=16\r\n"


def new_pipeline(**options):
    settings = load_settings(Options(**options))
    return Pipeline(settings.hints, settings.decoding)


def events_of(packets, one_by_one=False, **options):
    pipeline = new_pipeline(**options)
    batches = [[packet] for packet in packets] if one_by_one else [packets]
    events = [event for batch in batches for event in pipeline.feed(batch)]
    return [*each_event(events + pipeline.finish()), pipeline.summary]


def as_json(events):
    return [json.loads(line) for event in events for line in jsonl.lines(event).splitlines()]


def parse(*pieces, **settings):
    """The JSON events of one connection whose bytes came in these pieces."""
    packets = [Link(0, "console", "up", "test"), *(Console(0, piece) for piece in pieces)]
    return as_json(events_of(packets, one_by_one=True, **settings))[1:]


def of_type(events, kind, key=None):
    return [event[key] if key else event for event in events if event["type"] == kind]


def jpeg(seed=0, width=160, height=96):
    blocks = np.random.default_rng(seed).integers(0, 255, (6, 10, 3), np.uint8)
    return cv2.imencode(".jpg", cv2.resize(blocks, (width, height)))[1].tobytes()


def write_video(path, images, fps, codec="MJPG"):
    size = images[0].shape[1::-1]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), fps, size)
    for image in images:
        writer.write(image)
    writer.release()
    return path


def hc(body):
    return f"@hc {body} *{zlib.crc32(body.encode()):08x}\r\n".encode()


def hc_description(key, array, scale=None, zero_point=0):
    shape = "x".join(map(str, array.shape))
    quantisation = f" scale={scale:.9g} zp={zero_point}" if scale else ""
    return hc(
        f"{key} t shape={shape} bytes={array.nbytes}{quantisation} type={array.dtype} mem={shape}"
    )


def hc_pass(number, **arrays):
    """The lines of one pass. Arrays are named out0, in0 and so on."""
    lines = [
        hc(f"data {number} {name} {start} {base64.b64encode(data[start : start + 3072]).decode()}")
        for name, data in ((name, array.tobytes()) for name, array in arrays.items())
        for start in range(0, len(data), 3072)
    ]
    return [*lines, hc(f"end {number} npu_ms=21")]
