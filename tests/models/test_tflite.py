import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hostcam.errors import HostcamError
from hostcam.models.formats import read_model
from hostcam.models.notes import Notes, appended_notes
from hostcam.options import Options
from hostcam.reports.input_needs import input_needs
from hostcam.session.settings import load_settings
from tests.checks.compare import boards
from tests.support import shared

POSE = {"task": "pose", "names": {0: "person"}}


def appended(text, name="metadata.json"):
    file = io.BytesIO(b"\0\0\0\0TFL3 and the rest of a model")
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, text)
    return file.getvalue()


@shared.needed
@pytest.mark.parametrize("name", boards.MODELS)
def test_tensors_are_as_listed(name, capfd):
    def numbers(one):
        return one["dtype"], one["scale"], one["zero_point"]

    (known,) = (each for each in shared.load("models/models.json", []) if each["model"] == name)
    model = read_model(boards.path(name))
    listed = [known["input"], *known["outputs"]]
    assert [(list(spec.memory_shape), *numbers(vars(spec))) for spec in model.tensors] == [
        (one["shape"], *numbers(one)) for one in listed
    ]
    assert [numbers(vars(spec)) for spec in model.quantised_inputs + model.quantised_outputs] == [
        numbers(one.get("after_quantize") or one.get("behind_dequantize") or one) for one in listed
    ]
    assert capfd.readouterr() == ("", "")


@shared.needed
def test_the_files_task_and_labels_fill_in_for_the_users():
    model = boards.path("yolov8n_coco_224")
    options = load_settings(Options(model=model, conf=0.1)).decoding
    assert (options.task, options.labels[16], options.input_size) == ("detect", "dog", (224, 224))
    (labels := Path("labels.txt")).write_text("mine")
    options = load_settings(Options(model=model, family="yolov5", labels=labels)).decoding
    assert (options.family, options.labels) == ("yolov5", ("mine",))


@shared.needed
def test_input_needs():
    model = read_model(boards.path("mobilenet_v1_025_128"))
    needs = input_needs(model)
    assert "128x128 in colour" in needs and "-1 to 0.992" in needs and "never runs" in needs
    for shape, words in {
        (1, 256, 256, 3): "will do",
        (1, 3, 240, 320): "320x240 in colour as uint8, channel-first",
        (1, 320, 320, 3): "scrambled",
        (1, 96, 96, 1): "96x96 in grey",
        (1, 49, 10): "not one picture",
        (1, 49, 10, 1): "not one picture",
    }.items():
        spec = replace(model.tensors[0], memory_shape=shape)
        assert words in input_needs(replace(model, quantised_inputs=(spec,)))


@shared.needed
@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: b"", "neither a .tflite nor"),
        (lambda data: b"\x08\x07\x12\x07pytorch", "cannot run|has no inputs"),
        (lambda data: data[:8], "LiteRT cannot run"),
        (lambda data: data[: len(data) // 2], "LiteRT cannot run"),
    ],
)
def test_a_bad_file_is_refused_quietly(damage, words, tmp_path, capfd):
    path = tmp_path / "model.tflite"
    path.write_bytes(damage(boards.path("vww_96").read_bytes()))
    with pytest.raises(HostcamError, match=words):
        read_model(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("text", "notes"),
    [
        (repr(POSE), Notes("pose", ("person",))),
        (json.dumps(POSE | {"imgsz": [192, 320]}), Notes("pose", ("person",), (320, 192))),
        (json.dumps(POSE | {"task": "depth"}), Notes(None, ("person",))),
        ("{'stride': 32, 'names': ['a', 'b']}", Notes(None, ("a", "b"))),
        ("{'task': 'detect', 'names': {0: str(1)}}", Notes()),
        ("{'names': " + "[" * 9999, Notes()),
        (json.dumps(POSE) + " " * (1 << 20), Notes()),
    ],
    ids=["literal", "JSON", "another task", "no task", "code", "nested", "too long"],
)
def test_notes(text, notes):
    assert appended_notes(appended(text)) == notes


@given(st.integers(0, 999), st.binary(min_size=1, max_size=4))
def test_damaged_notes_are_whole_or_absent(at, junk):
    data = appended(repr(POSE))
    at %= len(data)
    found = appended_notes(data[:at] + junk + data[at + len(junk) :])
    assert found in (Notes(), Notes("pose", ("person",)))
