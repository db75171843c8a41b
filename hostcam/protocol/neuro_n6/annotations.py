"""The records of a sketch's post-processor into a prediction. Positions are u16 fractions."""

import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

from hostcam.predictions import Box, Detection, Keypoint, Namer, Prediction, Score, best_first
from hostcam.protocol.neuro_n6 import records
from hostcam.protocol.neuro_n6.records import Record, Records
from hostcam.tensors.spec import Array

_FAR_EDGE, _FULL_SCORE = 65535, 255
_BOX, _KEYPOINT, _BONE = struct.Struct("<4H2B"), struct.Struct("<2B2HB"), struct.Struct("<2Bx")
_MASK, _CLASS = struct.Struct("<3BH"), struct.Struct("<2HB")
_CLASSES_HEAD_BYTES = 6


def read_prediction(found: Records, name: Namer) -> Prediction | None:
    kinds = {kind for kind, _ in found}
    if kinds.isdisjoint((Record.BOXES, Record.KEYPOINTS, Record.IMAGE_CLASSES)):
        # Several post-processors send only their time when they have found nothing.
        return Prediction(detections=()) if Record.INFERENCE_TIME in kinds else None
    keypoints, bones = _pose(found)
    classes = _values(found, Record.IMAGE_CLASSES)
    top = best_first(score for value in classes for score in _classes(value, name))
    return Prediction(
        top=top if Record.IMAGE_CLASSES in kinds else None,
        detections=_detections(found, name) if Record.BOXES in kinds else None,
        keypoints=keypoints if Record.KEYPOINTS in kinds else None,
        bones=bones,
    )


def read_inference_ms(found: Records) -> int | None:
    times = [value for value in _values(found, Record.INFERENCE_TIME) if len(value) >= 2]
    return int.from_bytes(times[-1][:2], "little") if times else None


def _values(found: Records, wanted: Record) -> list[bytes]:
    return [value for kind, value in found if kind == wanted and value]


def _items(value: bytes, item: struct.Struct) -> Iterator[tuple[Any, ...]]:
    """A count and then that many items, or as many as are there."""
    count = min(value[0], (len(value) - 1) // item.size)
    return item.iter_unpack(value[1 : 1 + count * item.size])


def _detections(found: Records, name: Namer) -> tuple[Detection, ...]:
    labels = {value[0]: records.text(value[1:]) for value in _values(found, Record.LABEL)}
    masks = {value[0]: _mask(value) for value in _values(found, Record.MASK)}
    boxes = (box for value in _values(found, Record.BOXES) for box in _items(value, _BOX))
    detections = []
    for number, (x, y, width, height, score, class_id) in enumerate(boxes):
        whole = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
        left, top, right, bottom = (min(1.0, max(0.0, edge / _FAR_EDGE)) for edge in whole)
        label, mask = labels.get(number) or name(class_id), masks.get(number)
        box = left, top, right, bottom
        mask = None if mask is None else _clipped(mask, whole)
        detections.append(Detection(class_id, label, score / _FULL_SCORE, box, mask=mask))
    return tuple(detections)


def _mask(value: bytes) -> Array | None:
    if len(value) < _MASK.size:
        return None
    _, width, height, length = _MASK.unpack_from(value)
    bits = np.unpackbits(np.frombuffer(value[_MASK.size :][:length], np.uint8), bitorder="little")
    whole = 0 < width * height <= len(bits)
    return bits[: width * height].reshape(height, width).view(bool) if whole else None


def _clipped(mask: Array, box: Box) -> Array:
    """The part of a mask that lies in the picture, as the box is clipped too."""

    def inside(low: float, high: float, cells: int) -> slice:
        per_cell = max(high - low, 1) / cells
        before, after = max(0, -low), max(0, high - _FAR_EDGE)
        return slice(round(before / per_cell), cells - round(after / per_cell))

    return mask[inside(box[1], box[3], mask.shape[0]), inside(box[0], box[2], mask.shape[1])]


def _pose(found: Records) -> tuple[tuple[Keypoint, ...], tuple[tuple[int, int], ...]]:
    """Ids can repeat from person to person, so a skeleton joins the keypoints sent before it."""
    keypoints: list[Keypoint] = []
    bones: list[tuple[int, int]] = []
    places: dict[int, int] = {}
    waiting: list[tuple[Any, ...]] = []
    for kind, value in found:
        if kind == Record.KEYPOINTS and value:
            for number, _, x, y, confidence in _items(value, _KEYPOINT):
                places[number] = len(keypoints)
                keypoints.append((x / _FAR_EDGE, y / _FAR_EDGE, confidence / _FULL_SCORE))
        elif kind == Record.SKELETON and value:
            waiting += _items(value, _BONE)
        if places:
            bones += [(places[a], places[b]) for a, b in waiting if a in places and b in places]
            waiting.clear()
    return tuple(keypoints), tuple(bones)


def _classes(value: bytes, name: Namer) -> Iterator[Score]:
    position = _CLASSES_HEAD_BYTES
    for _ in range(value[0]):
        if position + _CLASS.size > len(value):
            return
        class_id, thousandths, length = _CLASS.unpack_from(value, position)
        position += _CLASS.size + length
        label = records.text(value[position - length : position])
        yield Score(class_id, label or name(class_id), thousandths / 1000)
