"""The simulated sketch: a detector's outputs for the scene, as whole passes and value lines."""

import base64
import math
import zlib

import numpy as np

from hostcam.demo import scene
from hostcam.demo.stream import Tunables
from hostcam.tensors.spec import Array, format_shape

_PIECE_BYTES = 3072
_SCALE, _ZERO_POINT = 0.004123, -128
_GRIDS = (32, 16, 8)  # of a 256x256 input
_SHAPE = (4 + scene.CLASSES, sum(grid * grid for grid in _GRIDS))
_PRINTED = format_shape((1, *_SHAPE))
_DESCRIPTION = (
    f"out[0] simulated_out_0 shape={_PRINTED}x1 bytes={math.prod(_SHAPE)} "
    f"scale={_SCALE} zp={_ZERO_POINT} type=int8 mem={_PRINTED}",
    f"view {scene.WIDTH}x{scene.HEIGHT} window=0,0,{scene.WIDTH},{scene.HEIGHT}",
)
_GREETING = ("[BOOT] reset: power-on", "This board is simulated. Its tensors are made to match.")
_PASSES_BETWEEN_DESCRIPTIONS = 15


class Sketch:
    def __init__(self, tunables: Tunables) -> None:
        self._tunables = tunables
        self._passes = 0

    def tick(self, received: bytes) -> bytes:
        lines = [] if self._passes else list(_GREETING)
        lines += [f"got: {line}" for line in received.decode(errors="replace").splitlines()]
        bodies = [] if self._passes % _PASSES_BETWEEN_DESCRIPTIONS else list(_DESCRIPTION)
        self._passes += 1
        head = _infer(self._tunables.scene_time())
        data = head.tobytes()
        for start in range(0, len(data), _PIECE_BYTES):
            piece = base64.b64encode(data[start : start + _PIECE_BYTES]).decode()
            bodies.append(f"data {self._passes} out0 {start} {piece}")
        bodies.append(f"end {self._passes} npu_ms=21")
        lines += [f"@hc {body} *{zlib.crc32(body.encode()):08x}" for body in bodies]
        lines.append("".join(f"{value} " for value in head.flat[:4]))
        return "".join(f"{line}\r\n" for line in lines).encode()


def _infer(t: float) -> Array:
    """As YOLOv8: rows of centre x and y, width, height and class scores, a column a cell."""
    noise = np.random.default_rng(round(t * 1000))
    head = np.abs(noise.normal(0, 0.004, _SHAPE))
    head[:4] += np.concatenate([_idle_boxes(grid) for grid in _GRIDS], axis=1)
    # The inspection sketch prints only the first cells, so they are the ones that follow the scene.
    for cell, thing in enumerate(scene.things(t)):
        head[:4, cell] = thing.x, thing.y, thing.width, thing.height
        head[4 + thing.class_id, cell] = thing.score
    quantised: Array = np.clip(np.rint(head / _SCALE) + _ZERO_POINT, -128, 127).astype(np.int8)
    return quantised


def _idle_boxes(grid: int) -> Array:
    """A cell that sees nothing still predicts a small box around itself."""
    y, x = (np.indices((grid, grid)).reshape(2, -1) + 0.5) / grid
    return np.stack([x, y, np.full_like(x, 2 / grid), np.full_like(x, 2 / grid)])
