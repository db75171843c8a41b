"""Events as strict JSON, one a line."""

import dataclasses
import json
import math
from functools import lru_cache
from typing import Any

from hostcam import events
from hostcam.predictions import Detection, Keypoint, Prediction, Score
from hostcam.protocol.console.plain_lines import Lines
from hostcam.render.numbers import format_rows
from hostcam.tensors import spec_json
from hostcam.tensors.spec import Array, TensorSpec, finite_range

# ASCII only, so that no control character of a device's reaches a terminal.
dumps = json.JSONEncoder(allow_nan=False).encode


def lines(event: events.Event | Lines) -> str:
    """The event's lines, each ended. A run of value lines gives one for each."""
    if isinstance(event, Lines) and event.are_few:
        return "".join(map(lines, event.events()))
    if isinstance(event, Lines):
        return "".join(event.formatted(_stamp, _log_line, _series_line, _value_lines))
    if isinstance(event, events.Values):
        return "".join(_value_lines([_stamp(event.t)] * len(event.raw), event))
    if isinstance(event, events.Log):
        return _log_line(_stamp(event.t), event.text, event.level, event.source)
    if isinstance(event, events.Series):
        return _series_line(_stamp(event.t), event.series)
    if isinstance(event, events.Described):
        return f'{{"type": "tensor", {_stamp(event.t)}, {_spec_fields(event.spec)}}}\n'
    return dumps(to_json(event)) + "\n"


@lru_cache(64)  # a board may take turns between models
def _spec_fields(spec: TensorSpec) -> str:
    return dumps(spec_json.to_json(spec))[1:-1]


def _stamp(t: float) -> str:
    return f'"t": {t!r}'


def _log_line(stamp: str, text: str, level: str = "info", source: str = "console") -> str:
    origin = f'"level": "{level}", "source": "{source}"'
    return f'{{"type": "log", {stamp}, "text": {dumps(text)}, {origin}}}\n'


def _series_line(stamp: str, points: dict[str, float]) -> str:
    fields = ", ".join([f"{dumps(name)}: {value!r}" for name, value in points.items()])
    return f'{{"type": "series", {stamp}, "series": {{{fields}}}}}\n'


def _value_lines(stamps: list[str], run: events.Values) -> list[str]:
    values = run.values
    reals = ["null"] * len(stamps) if values is None else json_rows(values)
    rows = zip(stamps, json_rows(run.raw), reals, strict=True)
    return [f'{{"type": "values", {t}, "raw": {raw}, "values": {real}}}\n' for t, raw, real in rows]


def json_rows(rows: Array) -> list[str]:
    return [f"[{row}]" for row in format_rows(rows, ", ", missing="null")]


def to_json(event: events.Event) -> dict[str, Any]:
    match event:
        case events.Frame(t, jpeg, width, height, prediction, inference_ms):
            fields = {"type": "frame", "t": t, "width": width, "height": height, "bytes": len(jpeg)}
            fields |= {} if inference_ms is None else {"inference_ms": inference_ms}
            return fields | (prediction_json(prediction) if prediction else {})
        case events.Pass(t, number, npu_ms=npu_ms, npu_error=npu_error):
            fields = {"type": "pass", "t": t, "pass": number}
            return fields | {"npu_ms": npu_ms, "npu_error": npu_error}
        case events.Statistics(t, number, tensors):
            rows = list(map(_statistics, tensors))
            return {"type": "statistics", "t": t, "pass": number, "tensors": rows}
        case events.DamagedPass(t, number):
            return {"type": "damaged_pass", "t": t, "pass": number}
        case events.Result(t, number, family, prediction, timing_ms):
            fields = {"type": "result", "t": t, "pass": number, "family": family}
            fields |= prediction_json(prediction)
            return fields | {"timing_ms": timing_ms} if timing_ms else fields
    return {"type": type(event).__name__.lower(), **dataclasses.asdict(event)}


def prediction_json(prediction: Prediction) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if prediction.top is not None:
        fields["top"] = list(map(_scored, prediction.top))
    if prediction.detections is not None:
        fields["detections"] = list(map(_detection, prediction.detections))
    if prediction.keypoints is not None:
        fields["keypoints"] = _keypoints(prediction.keypoints)
    if prediction.classes is not None:
        fields["classes"] = list(map(dataclasses.asdict, prediction.classes))
    if prediction.map is not None:
        low, high, mean = map(_number, finite_range(prediction.map))
        height, width = prediction.map.shape
        fields["map"] = {"width": width, "height": height, "min": low, "max": high, "mean": mean}
    return fields


def finding_json(finding: events.Finding) -> dict[str, str]:
    return {"code": finding.code, "text": finding.text}


def _statistics(row: events.TensorStatistics) -> dict[str, Any]:
    low, high, mean = map(_number, (row.min, row.max, row.mean))
    fields = {"tensor": row.tensor, "min": low, "max": high, "mean": mean}
    return fields if row.values is None else fields | {"values": list(map(_number, row.values))}


def _scored(found: Score | Detection) -> dict[str, Any]:
    return {"class_id": found.class_id, "label": found.label, "score": _number(found.score)}


def _detection(found: Detection) -> dict[str, Any]:
    fields = _scored(found)
    if found.box:
        fields["box"] = list(map(_number, found.box))
    if found.box_pixels:
        fields["box_pixels"] = found.box_pixels
    if found.corners:
        fields["corners"] = [list(map(_number, corner)) for corner in found.corners]
    if found.keypoints:
        fields["keypoints"] = _keypoints(found.keypoints)
    if found.mask is not None:
        fields["mask_pixels"] = int(found.mask.sum())
    return fields


def _keypoints(keypoints: tuple[Keypoint, ...]) -> list[list[float | None]]:
    return [list(map(_number, keypoint)) for keypoint in keypoints]


def _number(value: float | None) -> float | None:
    return round(value, 6) if value is not None and math.isfinite(value) else None
