import pytest

from hostcam.events import Result
from hostcam.packets import Console
from hostcam.protocol.console.description import Description, Hints
from hostcam.protocol.console.parser import ConsoleParser
from tests.protocol.dialects.reading import ranking, read
from tests.support.samples import of_type

TIMING = "Timing: DSP 400 us, inference 7 ms, anomaly 0 ms"
TIMES = {"dsp": 0.4, "inference": 7, "anomaly": 0}
ARDUINO = "Predictions (DSP: 0.4 ms., Classification: 7 ms., Anomaly: 0 ms.): "
SCORES = ["  lights on: 0.25000", "  off: \t0.75000"]
RANKING = [("off", 0.75), ("lights on", 0.25)]
BOX = "  red cup (ID 4) (0.5) [ x: 8, y: 16, width: 24, height: 32 ]"
LINES = [TIMING, ARDUINO, *SCORES, BOX, "Begin output", "[0.25, 0.75, -1.5]", "End output"]
LINES += ["#Visual anomalies:", "#Regression prediction: 2.5", "Anomaly prediction: -0.5"]


def results(*lines):
    return of_type(read(*lines), "result")


@pytest.mark.parametrize(
    "lines",
    [
        [ARDUINO, *SCORES],
        [ARDUINO, "Predictions:", *SCORES],
        [ARDUINO, *SCORES, "    anomaly score: 2.500"],
        [TIMING, "Predictions:", *SCORES, "Anomaly prediction: 2.5"],
        [TIMING, "#Classification predictions:", *SCORES, "temp: 0.5"],
        [TIMING, "#Classification predictions:", *SCORES, "  count: 7"],
        ["Predictions:", *SCORES, TIMING],
    ],
)
def test_each_layout_gives_one_result_a_pass(lines):
    found = results(*lines * 3)
    assert [(one["pass"], ranking(one), one["timing_ms"]) for one in found] == [
        (number, RANKING, TIMES) for number in (1, 2, 3)
    ]


def test_after_the_first_a_result_does_not_wait_for_the_next_line():
    parser = ConsoleParser(Description(Hints()))
    packets = [Console(0, "\n".join([ARDUINO, *SCORES, ""]).encode())]
    fed = [[e.number for e in parser.feed(packets) if isinstance(e, Result)] for _ in range(3)]
    assert fed == [[], [1, 2], [3]]


def test_a_stray_line_cuts_only_the_result_that_it_lands_in():
    found = results(ARDUINO, SCORES[0], "hello", SCORES[1], *[ARDUINO, *SCORES] * 2)
    assert list(map(ranking, found[1:])) == [RANKING] * 2


@pytest.mark.parametrize(
    ("values", "classes", "series"),
    [
        ("0.25000, 0.75000, -0.312", 2, [{"anomaly": -0.312}]),
        ("0.25000, 0.75000, 0.900", 2, [{"anomaly": 0.9}]),
        ("0.24609, 0.75000, 0.00000", 3, []),
    ],
)
def test_the_unlabelled_list(values, classes, series):
    events = read("Begin output", f"[{values}]", "End output")
    (top,) = of_type(events, "result", "top")
    assert (top[0], len(top)) == ({"class_id": 1, "label": "1", "score": 0.75}, classes)
    assert of_type(events, "series", "series") == series


def test_boxes_and_none():
    heading = "#Object tracking results:"
    found = results(TIMING, heading, BOX, TIMING, heading, ARDUINO, "    No objects found")
    cup = {"class_id": None, "label": "red cup", "score": 0.5, "box_pixels": [8, 16, 32, 48]}
    assert [one["detections"] for one in found] == [[cup], [], []]


def test_regression_and_visual_anomalies():
    lines = [TIMING, "#Regression prediction: -12.5", TIMING, "#Visual anomalies:", BOX]
    events = read(*lines, "Visual anomaly mean: 1.5, max: 4.0")
    first, second = of_type(events, "result")
    assert (ranking(first), len(second["detections"])) == ([("value", -12.5)], 1)
    assert of_type(events, "series", "series") == [{"anomaly_mean": 1.5, "anomaly_max": 4}]


def test_freeform_output_leaves_the_timing():
    events = read(TIMING, "#Freeform output index=0", "  0.500000 0.250000 ")
    assert of_type(events, "result", "timing_ms") == [TIMES]
    assert len(of_type(events, "log")) == 2
