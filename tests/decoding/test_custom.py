"""--decoder FILE.py."""

import re
from pathlib import Path

import cv2
import numpy as np
import pytest

import hostcam
from tests.support import cases, shared
from tests.support.command import events, report, run
from tests.support.samples import hc_description, hc_pass, of_type

DOCS = Path(__file__).parents[2] / "docs" / "decoding.md"
VALUES = np.float32([[0.1, 0.2, 0.5, 0.6, 0.9]])


def decoder(*body):
    lines = ["import numpy as np", "from hostcam import *", "def decode(outputs):"]
    Path("mine.py").write_text("\n".join([*lines, *(f"    {line}" for line in body)]))
    np.savez("out.npz", out0=np.repeat(VALUES, 2, axis=0))
    return "decode", "out.npz", "--decoder", "mine.py"


@shared.needed
def test_the_example_in_the_docs_decodes_fastestdet():
    Path("mine.py").write_text(re.search(r"```python\n(.*?)```", DOCS.read_text(), re.DOTALL)[1])
    (result,) = of_type(
        events("decode", cases.path("fastestdet"), "--decoder=mine.py", "--iou=0.45"), "result"
    )
    assert result["family"] == "custom"
    cases.check(result, "fastestdet")


def test_numpy_numbers_get_labels_and_are_printed_and_drawn():
    Path("labels.txt").write_text("cat\ndog\n")
    command = decoder(
        "*box, score = outputs[0].values[0]",
        "print('score', score)",
        "found = Detection(np.int64(1), score=score, box=np.array(box), keypoints=[box[:2]])",
        "return Prediction(detections=[found], top=[Score(0, score=score)], map=np.eye(4))",
    )
    cv2.imwrite("black.png", np.zeros((99, 99, 3), np.uint8))
    found = events(*command, "--labels", "labels.txt", "--draw", "out.png", "--image", "black.png")
    result = of_type(found, "result")[0]
    assert result["detections"] == [
        {
            "class_id": 1,
            "label": "dog",
            "score": 0.9,
            "box": [0.1, 0.2, 0.5, 0.6],
            "keypoints": [[0.1, 0.2, 0.9]],
        }
    ]
    assert result["top"][0]["label"] == "cat" and result["map"]["mean"] == 0.25
    assert of_type(found, "notice", "text") == ["score 0.9"] * 2
    assert cv2.imread("out.png").std() > 10


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("outputs[3]", "mine.py, line 4: IndexError"),
        ("np.zeros(3).reshape(2)", "mine.py, line 4: ValueError"),
        ("raise SystemExit(7)", "mine.py, line 4: SystemExit"),
        ("return [1]", "not list"),
        (
            "return Prediction(detections=[Detection(0, score=1, box=(10, 10, 90, 90))])",
            "fractions",
        ),
        ("return Prediction(top=[Score(0, score=np.nan)])", "NaN"),
        ("return Prediction(keypoints=[(1,)])", "cannot use"),
        ("return Prediction(keypoints=[(100, 90)])", "fractions"),
        ("return Prediction(class_map=[[300]])", "cannot use"),
    ],
)
def test_a_fault_is_one_message(line, cause):
    found = events(*decoder(line), status=1)
    (text,) = of_type(found, "finding", "text")
    assert cause in text and len(of_type(found, "statistics")) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [("x = 1\ndef (", "line 2: SyntaxError"), ("\n\nimport absent", "line 3"), ("", "no function")],
)
def test_a_file_that_does_not_load_is_refused(text, cause):
    command = decoder("pass")
    Path("mine.py").write_text(text)
    assert cause in run(*command, status=1).stderr


def test_an_exception_ends_no_recording_and_the_recording_names_no_decoder(board, start):
    decoder(
        "outputs[0].raw[:] = 0",
        "open('ran', 'a').write('x')",
        "assert len(open('ran').read()) > 1",
        "return Prediction(top=[Score(0)])",
    )
    Path("mine.py").write_text(
        Path("mine.py")
        .read_text()
        .replace("from hostcam import *", "from hostcam import Prediction, Score")
    )
    monitor = start("monitor", board.path, "--decoder", "mine.py", "--log", "run.mcap")
    monitor.expect("link")
    board.send(
        b"".join(
            [hc_description("out[0]", VALUES), *hc_pass(1, out0=VALUES), *hc_pass(2, out0=VALUES)]
        )
    )
    assert monitor.expect("finding")["code"] == "decoder_error"
    assert monitor.expect("statistics")["tensors"][0]["max"] == 0.9
    assert monitor.expect("result")["pass"] == 2
    monitor.stop()
    assert len(of_type(events("monitor", "run.mcap"), "pass")) == 2
    assert Path("ran").read_text() == "xx"


def test_through_describe_and_the_api():
    decoder("return Prediction(top=[Score(3, 'mine', 0.5)])")
    assert report("describe", "out.npz", "--decoder", "mine.py")["families"] == ["custom"]
    with hostcam.open("out.npz", decoder="mine.py") as session:
        assert session.wait_for(hostcam.Result).prediction.top[0].label == "mine"
