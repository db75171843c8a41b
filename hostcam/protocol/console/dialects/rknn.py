"""What Rockchip's RKNN demos print: tensor attributes, boxes and top classes.

    index=0, name=output, n_dims=3, dims=[1, 8400, 4, 0], n_elems=33600, size=33600, fmt=...
    person @ (209 243 286 510) 0.880
    [156] score=0.928223 class=Shih-Tzu

The first generation parts its fields with spaces, and prints numbers for names.
"""

import math
import re
from functools import lru_cache

from hostcam.events import Result
from hostcam.predictions import Detection, Prediction, Score, best_first
from hostcam.protocol.console.dialects.base import CACHED, MOST_ROWS, Dialect, Meaning, unknown_type
from hostcam.protocol.console.dialects.patterns import COUNT, DECIMAL, DIMS, INTEGER, shape_of
from hostcam.tensors.spec import STORAGE, Io, Shape, TensorSpec

_ATTRIBUTES = re.compile(
    rf"\bindex=(?P<index>{COUNT}),? name=(?P<name>.{{0,256}}?),? n_dims=(?P<rank>\d\d?),? "
    rf"dims=\[ ?(?P<dims>{DIMS}),? ?\],? n_elems=(?P<count>{COUNT}),? size=(?P<bytes>{COUNT}),? "
    rf"(?:\w{{1,24}} ?= ?{COUNT},? ){{0,4}}"
    rf"fmt=(?P<layout>\w{{1,16}}),? type=(?P<type>\w{{1,16}}),? "
    rf"qnt_type=(?P<quantisation>\w{{1,16}}),? (?:fl=(?P<fl>-?\d{{1,3}}),? )?"
    rf"zp=(?P<zp>{INTEGER}),? scale=(?P<scale>{DECIMAL})$"
)
_attributes = lru_cache(CACHED)(_ATTRIBUTES.search)
_HEADING = re.compile(r"\b(in|out)put tensors(?: \(\w+\))?:$")
_COUNTS = "model input num:"
_BOX = re.compile(rf" *+(.{{1,80}}) @ \(({INTEGER}(?: {INTEGER}){{3}})\) ({DECIMAL})$")
_CLASS = re.compile(rf" *+\[({COUNT})\] score=({DECIMAL}) class=(.*)")

_LAYOUTS = {"0": "NCHW", "1": "NHWC", "UNDEFINED": None}
_TYPES = {"0": "float32", "1": "float16", "2": "int8", "3": "uint8", "4": "int16"}
_TYPES |= {"FP32": "float32", "FP16": "float16", "BF16": "bfloat16"}


class Rknn(Dialect):
    title = "Rockchip's RKNN"
    cues = ("put tensors", _COUNTS, "n_elems=", "] score=", " @ (")

    def __init__(self) -> None:
        self._io: Io = "in"
        self._under_heading = False
        self._last_index = -1
        self._boxes: list[Detection] = []
        self._scores: dict[int, Score] = {}
        self._results = 0

    def is_listening(self) -> bool:
        return bool(self._boxes or self._scores)

    def read(self, t: float, line: str) -> Meaning | None:
        if "put " in line:
            if heading := _HEADING.search(line):
                self._begin("in" if heading[1] == "in" else "out", under_heading=True)
            elif _COUNTS in line:
                self._begin("in")
        if "=" in line:
            if "n_elems=" in line and (found := _attributes(line)):
                return [*self.interrupt(t), *self._tensor(t, found)]
            if "] score=" in line and (found := _CLASS.match(line)):
                return self._score(t, Score(int(found[1]), found[3], float(found[2])))
        if " @ (" in line and (found := _BOX.match(line)):
            left, top, right, bottom = map(int, found[2].split())
            box = (left, top, right, bottom)
            self._boxes.append(Detection(None, found[1], float(found[3]), None, box_pixels=box))
            return self.interrupt(t) if len(self._boxes) >= MOST_ROWS else ()
        return None

    def interrupt(self, t: float) -> Meaning:
        if not (self._boxes or self._scores):
            return ()
        top = best_first(self._scores.values())
        prediction = Prediction(top=top or None, detections=tuple(self._boxes) or None)
        self._boxes, self._scores = [], {}
        self._results += 1
        return [Result(t, self._results, "rknn", prediction)]

    def _score(self, t: float, score: Score) -> Meaning:
        class_id = score.class_id or 0
        is_next_pass = class_id in self._scores or len(self._scores) >= MOST_ROWS
        finished = self.interrupt(t) if is_next_pass else ()
        self._scores[class_id] = score
        return finished

    def _begin(self, io: Io, under_heading: bool = False) -> None:
        self._io, self._under_heading, self._last_index = io, under_heading, -1

    def _tensor(self, t: float, found: re.Match[str]) -> Meaning:
        index = int(found["index"])
        # Where headings are missing, the index starts again for the outputs, and after them.
        if index <= self._last_index and not (self._io == "out" and self._under_heading):
            self._begin("out" if self._io == "in" else "in")
        self._last_index = index

        dtype = _TYPES.get(found["type"], found["type"].lower())
        if dtype not in STORAGE:
            return [unknown_type(t, f"{self._io}[{index}]", found["type"])]
        return [_spec(self._io, dtype, found)]


@lru_cache(CACHED)
def _spec(io: Io, dtype: str, found: re.Match[str]) -> TensorSpec:
    shape, memory = _shapes(found)
    layout = _LAYOUTS.get(found["layout"], found["layout"])
    index, name, nbytes = int(found["index"]), found["name"], int(found["bytes"])
    spec = TensorSpec(io, index, name, shape, memory, dtype, nbytes, layout=layout)
    match found["quantisation"]:
        case "NONE" | "0":
            return spec
        case "AFFINE" | "2":
            return spec.with_scale(float(found["scale"]), int(found["zp"]))
        case "DFP" | "1" if found["fl"]:
            return spec.with_fraction_bits(int(found["fl"]))
    return spec.with_scale(None, None)


def _shapes(found: re.Match[str]) -> tuple[Shape, Shape]:
    """The printed shape and the true one. Most demos print four dims, whatever the rank."""
    dims, rank, count = shape_of(found["dims"]), int(found["rank"]), int(found["count"])
    # The first generation stores dims backwards, so what is spare or missing is at the front.
    backwards = found["type"].isdigit() or dims[0] == 0
    if 0 < rank < len(dims):
        dims = dims[-rank:] if backwards and math.prod(dims[:rank]) != count else dims[:rank]
    size = math.prod(dims)
    if rank > len(dims) and size and count % size == 0:
        return dims, (count // size, *dims) if backwards else (*dims, count // size)
    return dims, dims
