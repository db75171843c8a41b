"""The predictions that Edge Impulse's SDK and examples print, from 2020 on.

    Timing: DSP 5 ms, inference 448 ms, anomaly 0 ms, postprocessing 55 us
    #Classification predictions:
      noise: 0.167969
    #Object detection bounding boxes:
      phone (0.941406) [ x: 24, y: 24, width: 56, height: 48 ]

Nothing marks the end of a result. The first is over when something else is printed; it shows which
line comes last, so later ones need not wait.
"""

import re
from dataclasses import dataclass, field

from hostcam.events import Log, Result, Series
from hostcam.predictions import Detection, Prediction, Score, best_first
from hostcam.protocol.console.dialects.base import MOST_ROWS, Dialect, Meaning
from hostcam.protocol.console.dialects.patterns import COUNT, DECIMAL, INTEGER

_STAGE = rf"([A-Za-z]{{1,20}}):? ({DECIMAL}) ?([mu]s)"
_TIMING = re.compile(rf"(?:Timing: |Predictions \()(?=DSP)(?:{_STAGE}\.?(?:, )?){{2,8}}\)?:?")
_SCORE = re.compile(rf"(?P<indent>\s*+)(?P<label>.{{1,80}}):\s++(?P<score>{DECIMAL})")
_LIST = re.compile(rf"\[ ?{DECIMAL}(?:, ?{DECIMAL})*+ ?\]")
_BOX = re.compile(
    rf"(.{{1,80}}?) (?:\(ID {COUNT}\) )?\(({DECIMAL})\) "
    rf"\[ x: ({INTEGER}), y: ({INTEGER}), width: ({INTEGER}), height: ({INTEGER}) \]"
)
_REGRESSION = re.compile(rf"#Regression prediction: ({DECIMAL})")
_ANOMALY = re.compile(rf"(?:Anomaly prediction|anomaly score):\s*+({DECIMAL})")
_VISUAL_ANOMALY = re.compile(
    rf"Visual anomaly (?:values: )?mean ?: ({DECIMAL}),? max ?: ({DECIMAL})", re.IGNORECASE
)
_PLAIN_HEADINGS = ("Predictions:", "Begin output")  # anybody might print these
_SCORE_HEADINGS = (*_PLAIN_HEADINGS, "Classification predictions:")
_BOX_HEADINGS = (
    "Object detection bounding boxes:",
    "Object tracking results:",
    "Visual anomalies:",
)
_OPENINGS = ("Timing: ", "Predictions", "#", "Begin", "Classif", "Object", "Visual", "Anom", "anom")
_TIMING_LINE = ": timing"  # no label can be this
_SUM_TOLERANCE = 0.02  # quantised scores do not quite add up to 1


@dataclass
class _Block:
    timing: dict[str, float] = field(default_factory=dict)
    scores: dict[str, Score] = field(default_factory=dict)
    boxes: list[Detection] | None = None
    headed: bool = False  # scores have been announced
    indent: str | None = None  # of the first score
    last: str | None = None  # the latest line's label, if every result has that line

    @property
    def has_rows(self) -> bool:
        return bool(self.scores) or self.boxes is not None


class EdgeImpulse(Dialect):
    title = "Edge Impulse"
    cues = (
        *(*_SCORE_HEADINGS, *_BOX_HEADINGS, "Timing: DSP", "Predictions (DSP"),
        *("#Regression", "Anomaly prediction", "anomaly score", "Visual "),
    )

    def __init__(self) -> None:
        self._block: _Block | None = None
        self._ending: str | None = None  # `last` of the result before
        self._just_ended = False
        self._results = 0

    def is_listening(self) -> bool:
        return bool(self._block) or self._just_ended

    def read(self, t: float, line: str) -> Meaning | None:
        text = line.lstrip()
        if text.startswith(_OPENINGS) and (meaning := self._opening(t, text)) is not None:
            return meaning
        if self._block:
            return self._row(t, self._block, line)
        if self._just_ended:
            self._just_ended = False
            if text != line and _SCORE.fullmatch(line):
                self._ending = None  # a stray line had cut the result short
        return None

    def interrupt(self, t: float) -> Meaning:
        block, self._block = self._block, None
        if block is None or not (block.timing or block.has_rows):
            return ()
        self._ending, self._just_ended = block.last if block.has_rows else None, True
        top = best_first(block.scores.values())
        boxes = None if block.boxes is None else tuple(block.boxes)
        self._results += 1
        prediction = Prediction(top=top or None, detections=boxes)
        return [Result(t, self._results, "edge_impulse", prediction, block.timing)]

    def _opening(self, t: float, text: str) -> Meaning | None:
        """The lines that are recognised without any before them."""
        block, heading = self._block or _Block(), text.removeprefix("#")
        if _TIMING.fullmatch(text):
            headed = text.startswith("Predictions")
            is_same_result = not block.timing and not (headed and block.has_rows)
            finished, block = self._continue(t, is_same_result)
            block.timing, block.headed = _timing(text), block.headed or headed
            return [*finished, *self._after(t, block, _TIMING_LINE if block.has_rows else None)]
        if heading in _SCORE_HEADINGS:
            finished, block = self._continue(t, not block.has_rows)
            block.headed = True
            doubtful = text in _PLAIN_HEADINGS and not block.timing
            return [*finished, Log(t, text)] if doubtful else finished
        if heading in _BOX_HEADINGS:
            finished, block = self._continue(t, block.boxes is None or heading.startswith("Visual"))
            block.boxes, block.last = block.boxes or [], None
            return finished
        if found := _REGRESSION.fullmatch(text):
            finished, block = self._continue(t, not block.has_rows)
            block.scores["value"] = Score(None, "value", float(found[1]))
            return [*finished, *(self.interrupt(t) if block.timing else ())]
        # An anomaly score is a distance, so it is not ranked with the classes.
        if found := _ANOMALY.fullmatch(text):
            return [Series(t, {"anomaly": float(found[1])})]
        if found := _VISUAL_ANOMALY.fullmatch(text):
            return [Series(t, {"anomaly_mean": float(found[1]), "anomaly_max": float(found[2])})]
        return None

    def _continue(self, t: float, same_result: bool) -> tuple[Meaning, _Block]:
        finished = () if same_result else self.interrupt(t)
        self._block = self._block or _Block()
        return finished, self._block

    def _row(self, t: float, block: _Block, line: str) -> Meaning | None:
        text = line.lstrip()
        if found := _BOX.fullmatch(text):
            x, y, width, height = map(int, found.groups()[2:])
            box = (x, y, x + width, y + height)
            block.boxes = block.boxes or []
            block.boxes.append(Detection(None, found[1], float(found[2]), None, box_pixels=box))
            return self._after(t, block, None)
        if text == "No objects found":
            block.boxes = block.boxes or []
            return self.interrupt(t) if block.timing else ()
        if text == "End output":
            return self.interrupt(t)
        if block.headed and not block.has_rows and _LIST.fullmatch(text):
            return _unlabelled(t, block, text)
        if (found := _SCORE.fullmatch(line)) and _is_score(found, block):
            label, block.indent = found["label"].rstrip(), found["indent"]
            block.scores[label] = Score(None, label, float(found["score"]))
            return self._after(t, block, label)
        return None

    def _after(self, t: float, block: _Block, label: str | None) -> Meaning:
        block.last = label
        is_full = len(block.scores) + len(block.boxes or ()) >= MOST_ROWS
        is_last = label is not None and label in (self._ending, _TIMING_LINE)
        return self.interrupt(t) if is_last or is_full else ()


def _timing(line: str) -> dict[str, float]:
    stages = re.findall(_STAGE, line.lower().replace("classification", "inference"))
    return {stage: float(time) / (1000 if unit == "us" else 1) for stage, time, unit in stages}


def _is_score(row: re.Match[str], block: _Block) -> bool:
    """Tells a class's row from a line such as "temp: 21.5" that the sketch prints next."""
    if "." not in row["score"] or block.boxes is not None or row["label"] in block.scores:
        return False
    if block.indent not in (None, row["indent"]):
        return False
    return bool(row["indent"]) or (block.headed and 0 <= float(row["score"]) <= 1)


def _unlabelled(t: float, block: _Block, line: str) -> Meaning:
    """2020's list. It ends with the anomaly score if the classes are complete without that."""
    values = [float(number) for number in line.strip("[]").split(",")]
    rest, last = sum(values[:-1]), values[-1]
    anomaly = abs(rest - 1) < _SUM_TOLERANCE and (last < 0 or rest + last > 1 + _SUM_TOLERANCE)
    for index, value in enumerate(values[:-1] if anomaly else values):
        block.scores[str(index)] = Score(index, str(index), value)
    return [Series(t, {"anomaly": last})] if anomaly else ()
