"""The panel beside the picture: results, values and named series, as far as there are any."""

import numpy as np

from hostcam.dashboard.fitting import cut_to, paragraph
from hostcam.dashboard.layout import Area
from hostcam.dashboard.panels import layer_rows, title
from hostcam.dashboard.screen import Line, line
from hostcam.decoding.results import statistics
from hostcam.events import Layer, Values
from hostcam.predictions import Prediction
from hostcam.render.numbers import format_number
from hostcam.render.plain import prediction_lines, statistics_text, timing_lines
from hostcam.render.scene import Inference
from hostcam.render.text import printable
from hostcam.tensors.spec import Array, Tensor

BARS = np.array(list("▁▂▃▄▅▆▇"))  # no full block, which would merge with the row above
_TEXT_COLUMNS = 25  # of a name and its numbers, before the sparkline


def side(
    area: Area,
    latest: Inference | None,
    from_board: Prediction | None,
    inference_ms: int | None,
    history: Values | None,
    series: dict[str, tuple[float, ...]],
    layers: tuple[Layer, ...],
) -> list[Line]:
    sections = []
    if latest and (result := latest.result):
        heading = title("Results", area.width, f"{result.family}, pass {result.number}")
        sections.append([heading, *_results(result.prediction, result.timing_ms)])
    elif latest and latest.tensors:
        sections.append(_statistics(latest.tensors.outputs, area))
    if from_board:
        timing = {} if inference_ms is None else {"inference": float(inference_ms)}
        sections.append([title("From the board", area.width), *_results(from_board, timing)])
    if history:
        sections.append(_values(history, area))
    if series:
        sections.append(_series(series, area))
    if layers:
        sections.append(layer_rows(layers, area.width))
    if not sections:
        return [title("Values", area.width), line(("No value lines yet.", "dim"))]
    return _shared(sections, area.height)


def _shared(sections: list[list[Line]], height: int) -> list[Line]:
    """Rows come off the longest section until all fit."""
    lengths = [min(len(section), height) for section in sections]
    while sum(lengths) > height:
        lengths[lengths.index(max(lengths))] -= 1
    return [row for section in map(cut_to, sections, lengths) for row in section]


def _out_of_sight(count: int, area: Area) -> list[Line]:
    """Blanks for those of `count` rows that cannot be in view, which need only be counted."""
    return [line()] * (count - area.height)


def _statistics(outputs: tuple[Tensor, ...], area: Area) -> list[Line]:
    rows = [title("Results", area.width, "not decoded")]
    for tensor in outputs[: area.height]:
        text = statistics_text(statistics(tensor))
        extremes, word, mean = text.partition(" mean ")
        if len(text) > area.width and mean:  # a number stays beside its name
            rows += [line(extremes), line(" " * len(tensor.spec.key) + word + mean)]
        else:
            rows += paragraph(text, area.width)
    return rows + _out_of_sight(len(outputs), area)


def _results(prediction: Prediction, timing_ms: dict[str, float]) -> list[Line]:
    rows = [line(printable(text)) for text in prediction_lines(prediction)]
    return [*rows, line((", ".join(timing_lines(timing_ms)), "dim"))] if timing_ms else rows


def _values(history: Values, area: Area) -> list[Line]:
    real = history.values
    rows = [
        title("Values", area.width, "out[0]" if real is not None else "raw only"),
        line((f"{'':4}{'raw':>6}{'real':>13}", "dim")),
    ]
    is_float = history.spec is not None and history.spec.is_float
    for index, series in enumerate(history.raw.T[: area.height]):
        raw = "-" if is_float else format_number(series[-1].item(), 6)
        value = "-" if real is None else format_number(real[-1, index].item(), 6)
        graph = _sparkline(series if real is None else real[:, index], area.width - _TEXT_COLUMNS)
        name = f"[{index}]".ljust(4)
        rows.append(line((name, "dim"), f"{raw:>6}", (f"{value:>13} ", "bold"), (graph, "green")))
    return rows + _out_of_sight(history.raw.shape[1], area)


def _series(series: dict[str, tuple[float, ...]], area: Area) -> list[Line]:
    rows = [title("Series", area.width)]
    for name, points in list(series.items())[: area.height]:
        graph = _sparkline(np.array(points), area.width - _TEXT_COLUMNS)
        latest = f"{points[-1]:>13.6g} "
        rows.append(line(f"{printable(name):10.10}", (latest, "bold"), (graph, "green")))
    return rows + _out_of_sight(len(series), area)


def _sparkline(series: Array, width: int) -> str:
    # Halved, so that the span of two huge floats cannot overflow.
    recent = np.nan_to_num(series[-max(width, 1) :].astype(float), posinf=0, neginf=0) / 2
    low, span = recent.min(), np.ptp(recent)
    levels = (recent - low) / span * (len(BARS) - 1) if span else np.zeros(len(recent))
    return "".join(BARS[np.rint(levels).astype(int)].tolist())
