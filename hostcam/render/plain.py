"""Events as lines for a person to read."""

import math
from typing import Any

from hostcam import events
from hostcam.predictions import Detection, Prediction
from hostcam.protocol.console.plain_lines import Lines
from hostcam.render.numbers import format_rows
from hostcam.render.pace import LEAST_SENDING_S
from hostcam.render.text import byte_size, clock_time, counted, printable, short_time
from hostcam.tensors.spec import TensorSpec, finite_range, format_shape

_VALUES_ON_A_LINE = 8


def lines(event: events.Event | Lines) -> str:
    if isinstance(event, Lines) and event.are_few:
        return "".join(map(lines, event.events()))
    if isinstance(event, Lines):
        return "".join(event.formatted(clock_time, _log_line, _series_line, _value_lines))
    stamp = clock_time(event.t)
    if isinstance(event, events.Values):
        return "".join(_value_lines([stamp] * len(event.raw), event))
    return f"{stamp} {line(event)}"


def line(event: events.Event) -> str:
    """Without its time. Not for value lines, which come in runs."""
    return _labelled(*_describe(event))


def _labelled(kind: str, text: str) -> str:
    return f"{kind:8} {printable(text)}\n"


def _log_line(stamp: str, text: str) -> str:
    return f"{stamp} {_labelled('log', text)}"


def _series_line(stamp: str, points: dict[str, float]) -> str:
    return f"{stamp} {_labelled('series', _points_text(points))}"


def _points_text(points: dict[str, float]) -> str:
    return " ".join([f"{name}:{value:g}" for name, value in points.items()])


def _value_lines(stamps: list[str], run: events.Values) -> list[str]:
    return [f"{t} values   {row}\n" for t, row in zip(stamps, _value_rows(run), strict=True)]


def summary_text(summary: events.Summary) -> str:
    counts = {"value line": summary.value_lines, "frame": summary.frames, "pass": summary.passes}
    parts = [counted(count, noun) for noun, count in counts.items() if count]
    if summary.console_bytes or not parts:
        parts.insert(0, f"{byte_size(summary.console_bytes)} of console")
    text = ", ".join(parts + (losses(summary) or ["nothing dropped"]))
    records = ", ".join(f"{name} {count:,}" for name, count in sorted(summary.records.items()))
    return f"{text}; records: {records}" if records else text


def losses(summary: events.Summary) -> list[str]:
    counts = {
        "dropped packet": summary.dropped,
        "bad frame": summary.bad_frames,
        "damaged line": summary.damaged_lines,
        "damaged pass": summary.damaged_passes,
        "skipped item": summary.skipped,
    }
    return [counted(count, noun) for noun, count in counts.items() if count]


def options_text(options: dict[str, Any]) -> str:
    """Those that a recording has kept, as far as the command line has a name for them."""
    lists = {"labels": "name", "anchors": "anchor", "priors": "prior"}
    texts = []
    for name, value in options.items():
        if name in lists:
            texts.append(f"--{name} ({counted(len(value), lists[name])})")
        elif name == "input_size":
            texts.append(f"--input-size {format_shape(value)}")
        elif name != "task":
            texts.append(f"--{name} {value}")
    return ", ".join(sorted(texts))


def scale_text(spec: TensorSpec) -> str:
    if spec.scale_unusable:
        return "Q?" if spec.q_format else "unusable"
    if not spec.q_format or spec.scale is None:
        return parameter_text(spec.scale)
    scales = spec.scale if isinstance(spec.scale, tuple) else (spec.scale,)
    bits = 8 * spec.storage.itemsize - (1 if spec.storage.kind == "i" else 0)
    finest, coarsest = (q_text(-round(math.log2(end(scales))), bits) for end in (min, max))
    return finest if finest == coarsest else f"{finest}..{coarsest}"


def q_text(fraction_bits: int, bits: int = 7) -> str:
    """Qm.n, where `bits` leaves the sign out. Either number may be negative."""
    return f"Q{bits - fraction_bits}.{fraction_bits}"


def parameter_text(parameter: float | tuple[float, ...] | None) -> str:
    """A scale or a zero point; the span of them, if there is one for each channel."""
    if isinstance(parameter, tuple):
        low, high = parameter_text(min(parameter)), parameter_text(max(parameter))
        return low if low == high else f"{low}..{high}"
    if parameter is None:
        return "-"
    return str(parameter) if isinstance(parameter, int) else f"{parameter:.6g}"


def prediction_lines(prediction: Prediction) -> list[str]:
    found = [f"{entry.label} {entry.score:.2f}" for entry in prediction.top or ()]
    found += map(_detection_text, prediction.detections or ())
    if prediction.keypoints is not None:
        scores = [score for _, _, score in prediction.keypoints]
        found.append(f"{counted(len(scores), 'keypoint')}, best {max(scores, default=0):.2f}")
    total = sum(area.pixels for area in prediction.classes or ())
    found += (f"{area.label} {area.pixels / total:.1%}" for area in prediction.classes or ())
    if prediction.map is not None:
        size = format_shape(prediction.map.shape[::-1])
        found.append(f"{size} map {_range_text(*finite_range(prediction.map))}")
    return ["nothing found"] if not found and prediction.detections is not None else found


def statistics_text(row: events.TensorStatistics) -> str:
    if row.values and len(row.values) <= _VALUES_ON_A_LINE:
        return f"{row.tensor} {' '.join(f'{value:.5g}' for value in row.values)}"
    return f"{row.tensor} {_range_text(row.min, row.max, row.mean)}"


def _range_text(low: float | None, high: float | None, mean: float | None) -> str:
    return (
        "has no finite value" if mean is None else f"min {low:.4g} max {high:.4g} mean {mean:.4g}"
    )


def timing_lines(timing_ms: dict[str, float]) -> list[str]:
    return [f"{stage} {ms:g} ms" for stage, ms in timing_ms.items()]


def _detection_text(found: Detection) -> str:
    if found.box:
        place = " ".join(f"{edge:.2f}" for edge in found.box)
    else:
        place = " ".join(f"{edge:g}" for edge in found.box_pixels or ()) + " px"
    return f"{found.label} {found.score:.2f} [{place}]{' rotated' if found.corners else ''}"


def _layer_text(layer: events.Layer) -> str:
    macs = f" {layer.macs:,} MACs" if layer.macs else ""
    time = "" if layer.time_us is None else f" {layer.time_us} us"
    return f"#{layer.number} {layer.kind} {format_shape(layer.shape)}{macs}{time}"


def _value_rows(event: events.Values) -> list[str]:
    raw, values = format_rows(event.raw, " ", 6), event.values
    if values is None:
        return raw
    reals = format_rows(values, " ", 6)
    if event.spec and event.spec.scale is None:
        return reals
    return [f"{printed} -> {real}" for printed, real in zip(raw, reals, strict=True)]


def _describe(event: events.Event) -> tuple[str, str]:
    match event:
        case events.Log(_, text, level):
            return "log" if level == "info" else level, text
        case events.Frame(_, jpeg, width, height, prediction, inference_ms):
            parts = [f"{width}x{height}, {byte_size(len(jpeg))}"]
            parts += prediction_lines(prediction) if prediction else []
            parts += [] if inference_ms is None else timing_lines({"inference": inference_ms})
            return "frame", "; ".join(parts)
        case events.Controls(camera=camera):
            values = [f"{name}={value:.10g}" for name, value in event.values.items()]
            return "controls", " ".join([*values, *(camera or ())])
        case events.Described(_, spec):
            assumed = " (assumed)" if spec.dtype_assumed else ""
            return "tensor", (
                f"{spec.key} {spec.name} shape={format_shape(spec.shape)} "
                f"memory={format_shape(spec.memory_shape)} "
                f"type={spec.dtype}{assumed} bytes={spec.nbytes} "
                f"scale={scale_text(spec)} zp={parameter_text(spec.zero_point)}"
            )
        case events.Link(_, source, state, name, reason):
            return "link", f"{source} {state}: {name}" + (f" ({reason})" if reason else "")
        case events.Pass(_, number, outputs, _, _, npu_ms):
            time = "" if npu_ms is None else f", NPU {npu_ms:g} ms"
            if event.sending_s >= LEAST_SENDING_S:
                time += f", sent in {short_time(event.sending_s)}"
            return "pass", f"{number}: {counted(len(outputs), 'output')}{time}"
        case events.DamagedPass(_, number):
            return "pass", f"{number} is damaged, and is left out"
        case events.Result(_, number, family, prediction, timing_ms):
            found = prediction_lines(prediction) + timing_lines(timing_ms)
            return "result", f"{number} {family}: {'; '.join(found)}"
        case events.Statistics(_, number, tensors):
            return "stats", f"{number}: {'; '.join(map(statistics_text, tensors))}"
        case events.Layers(_, layers):
            return "layers", "; ".join(map(_layer_text, layers))
        case events.Series(_, series):
            return "series", _points_text(series)
        case events.Finding(_, code, text):
            return "finding", f"{code}: {text}"
        case events.Notice(_, text) | events.Skipped(_, text):
            return "notice", text.replace("\n", " ")
        case events.Summary():
            return "summary", summary_text(event)
    raise AssertionError(f"no plain form for {type(event).__name__}")
