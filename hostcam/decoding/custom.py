"""The user's own decoder: a Python file with a function `decode(outputs)`."""

import io
import runpy
import sys
import traceback
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hostcam.decoding.detectors.suppression import suppress
from hostcam.decoding.options import DecodeOptions, OwnDecoder
from hostcam.decoding.reading import LARGEST_FRACTION, Standing, Verdict
from hostcam.decoding.segmenters import coverage
from hostcam.decoding.skeletons import triples
from hostcam.errors import HostcamError
from hostcam.predictions import Detection, Keypoint, Prediction, Score, best_first, clipped
from hostcam.tensors.spec import Array, Tensor

FAMILY = "custom"
_MOST_PRINTED_LINES = 100  # of one pass


def load(path: Path) -> OwnDecoder:
    printed = io.StringIO()

    def print_as_notice(*values: object, **options: Any) -> None:
        """On the real standard output, it would break the dashboard and the JSON."""
        options["file"] = options.get("file") or printed
        print(*values, **options)

    if not path.is_file():
        raise HostcamError(f"There is no file {path}.", "Check the path.")
    sys.path.append(str(path.resolve().parent))  # as for a script, its neighbours can be imported
    try:
        names = runpy.run_path(str(path), {"print": print_as_notice}, "hostcam_decoder")
    except (Exception, SystemExit) as error:
        raise HostcamError(_describe(error, path)) from error
    if not callable(names.get("decode")):
        hint = "It takes the pass's tensors and returns a hostcam.Prediction. See docs/decoding.md."
        raise HostcamError(f"{path} has no function decode(outputs).", hint)
    return OwnDecoder(path, names["decode"], printed)


def run(
    options: DecodeOptions, outputs: Sequence[Tensor]
) -> tuple[Prediction | None, tuple[Verdict, ...], tuple[str, ...]]:
    """The result or the fault, and the lines that the decoder printed."""
    decoder = options.decoder
    assert decoder
    prediction, faults = None, []
    try:
        # It gets copies, since the same pass is also drawn and exported.
        returned = decoder.decode([Tensor(tensor.spec, tensor.raw.copy()) for tensor in outputs])
        prediction = None if returned is None else _checked(returned, options)
    except (Exception, SystemExit) as error:
        faults.append(Verdict(Standing.FLAWED, _describe(error, decoder.path), "decoder_error"))
    lines = decoder.printed.getvalue().splitlines()[:_MOST_PRINTED_LINES]
    decoder.printed.seek(0)
    decoder.printed.truncate()
    return prediction, tuple(faults), tuple(lines)


def _describe(error: BaseException, path: Path) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    cause = f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and error.filename == str(path):
        lines, cause = [error.lineno], f"{type(error).__name__}: {error.msg}"
    if not lines:
        return f"{path} failed, or returned what hostcam cannot use. {cause}"
    return f"{path}, line {lines[-1]}: {cause}"


def _checked(returned: object, options: DecodeOptions) -> Prediction:
    """With Python's own numbers in place of NumPy's, and with labels."""
    if not isinstance(returned, Prediction):
        raise TypeError(
            f"decode() has to return a hostcam.Prediction, not {type(returned).__name__}"
        )
    prediction = Prediction(bones=tuple((int(start), int(end)) for start, end in returned.bones))
    if returned.top is not None:
        top = (Score(*_named(entry, options)) for entry in returned.top)
        prediction = replace(prediction, top=best_first(top))
    if returned.detections is not None:
        found = [_detection(each, options) for each in returned.detections]
        prediction = replace(prediction, detections=_filtered(found, options))
    if returned.keypoints is not None:
        prediction = replace(prediction, keypoints=_keypoints(returned.keypoints, 1.0))
    if returned.class_map is not None:
        class_map = _plane(returned.class_map, np.uint8)
        if not np.array_equal(class_map, returned.class_map):
            raise ValueError("a class_map holds whole numbers from 0 to 255")
        prediction = replace(
            prediction, class_map=class_map, classes=coverage(class_map, options.name)
        )
    if returned.map is not None:
        prediction = replace(prediction, map=_plane(returned.map, np.float32))
    return prediction


def _filtered(found: list[Detection], options: DecodeOptions) -> tuple[Detection, ...]:
    found = [each for each in found if options.conf is None or each.score > options.conf]
    found.sort(key=lambda each: -each.score)
    if options.iou is None:
        return tuple(found)
    boxes, classes = (
        [list(each.box or ()) for each in found],
        [each.class_id or 0 for each in found],
    )
    return tuple(found[at] for at in suppress(boxes, classes, options.iou))


def _named(entry: Score | Detection, options: DecodeOptions) -> tuple[int | None, str, float]:
    class_id = None if entry.class_id is None else int(entry.class_id)
    if class_id is not None and class_id < 0:
        raise ValueError(f"{class_id} is no class number")
    label = str(entry.label) or ("" if class_id is None else options.name(class_id))
    return class_id, label, _finite([entry.score])[0]


def _detection(found: Detection, options: DecodeOptions) -> Detection:
    class_id, label, score = _named(found, options)
    if found.box is None:
        raise ValueError("a Detection needs a box")
    box = _finite(found.box)
    if len(box) != 4 or not _are_fractions(box) or box[0] > box[2] or box[1] > box[3]:
        raise ValueError(
            f"a box is left, top, right and bottom as fractions from 0 to 1, not {box}"
        )
    return Detection(
        class_id,
        label,
        score,
        clipped(box),
        _keypoints(found.keypoints, score),
        None if found.mask is None else _plane(found.mask, np.bool_),
        corners=tuple(tuple(_finite((x, y))) for x, y in found.corners),
    )


def _keypoints(points: Sequence[Sequence[float]], score: float) -> tuple[Keypoint, ...]:
    """A point that has only x and y gets `score`."""
    if not _are_fractions([number for point in points for number in point[:2]]):
        raise ValueError("keypoints are x and y as fractions from 0 to 1")
    return triples([[*map(float, point), score][: max(len(point), 3)] for point in points])


def _are_fractions(numbers: Sequence[float]) -> bool:
    return not any(abs(number) > LARGEST_FRACTION for number in numbers)


def _plane(values: Any, dtype: type[np.generic]) -> Array:
    plane = np.array(values, dtype)
    if plane.ndim != 2 or not plane.size:
        raise ValueError(f"a map or a mask is height x width, not of the shape {plane.shape}")
    return plane


def _finite(numbers: Any) -> list[float]:
    floats: list[float] = np.asarray_chkfinite(numbers, float).ravel().tolist()
    return floats
