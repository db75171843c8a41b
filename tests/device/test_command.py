"""What `hostcam sketch` writes, and what it refuses."""

import re
from pathlib import Path

import pytest

from tests.support.command import run


def model(name="net.tflite", content=b"weights"):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)
    return path


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def named_model(folder):
    """The file that the sketch's pragma names."""
    text = Path(folder, f"{folder}.ino").read_text(encoding="ascii")
    (name,) = re.findall(r'^#pragma neuron6 model="([\w.-]+)" name=net$', text, re.MULTILINE)
    return Path(folder, name)


def test_a_sketch_is_three_files():
    assert "hostcam monitor" in run("sketch", "a b/Probe/", "--model", model()).stderr
    assert names("a b/Probe") == ["Probe.ino", "hostcam.h", "net.tflite"]
    assert '#include "' not in Path("a b/Probe/hostcam.h").read_text()


@pytest.mark.parametrize(
    ("name", "copy"),
    [
        ("v1_0.25-int8.ONNX", "v1_0.25-int8.ONNX"),
        ("my model (2).tflite", "my_model_2.tflite"),
        ('a" name=b\n#error\\.tflite', "a_name_b_error.tflite"),
        ("${sensor}*.onnx", "sensor.onnx"),
        ("模型.tflite", "model.tflite"),
        ("\udcff.tflite", "model.tflite"),
        ("--x.tflite", "x.tflite"),
        ("aux.onnx", "model.onnx"),
        ("x" * 240 + ".onnx", "x" * 63 + ".onnx"),
    ],
)
def test_the_model_is_copied_under_a_safe_name(name, copy):
    run("sketch", "Probe", f"--model={model(name)}")
    assert named_model("Probe") == Path("Probe", copy)
    assert named_model("Probe").read_bytes() == b"weights"


def test_nnom_gets_one_header_in_a_folder_of_any_name():
    run("sketch", "my sources", "--runtime", "nnom")
    assert names("my sources") == ["hostcam_nnom.h"]
    assert "--force" in run("sketch", "my sources", "--runtime", "nnom", status=1).stderr


def test_the_current_folder_with_the_model_in_it():
    model("Probe/net.tflite")
    for again in ([], ["--force"]):
        run("sketch", ".", "--model", "net.tflite", *again, cwd="Probe")
        assert names("Probe") == ["Probe.ino", "hostcam.h", "net.tflite"]
        assert named_model("Probe").read_bytes() == b"weights"


@pytest.mark.parametrize("name", ["Probe.ino", "hostcam.h", "net.tflite"])
def test_nothing_is_written_if_one_file_is_in_the_way(name):
    mine = model(f"Probe/{name}", b"mine")
    assert "--force" in run("sketch", "Probe", "--model", model(), status=1).stderr
    assert (names("Probe"), mine.read_bytes()) == ([name], b"mine")
    run("sketch", "Probe", "--model", model(), "--force")
    assert mine.read_bytes() != b"mine"


def test_force_replaces_a_link_and_not_its_target():
    other = model("Probe/other.tflite", b"other")
    Path("Probe/net.tflite").symlink_to(other.name)
    run("sketch", "Probe", "--model", model(), "--force")
    assert (other.read_bytes(), named_model("Probe").read_bytes()) == (b"other", b"weights")


def test_force_does_not_replace_a_folder():
    Path("Probe/hostcam.h").mkdir(parents=True)
    assert "is a folder" in run("sketch", "Probe", "--model", model(), "--force", status=1).stderr
    assert names("Probe") == ["hostcam.h"]


@pytest.mark.parametrize(
    "name", ["my sketch", "é", ".hidden", "-x", "end.", "x" * 64, "Con", "a\n"]
)
def test_a_name_that_the_ide_rejects(name):
    said = run("sketch", f"./{name}", "--model", model(), status=2).stderr
    assert "Arduino IDE" in said
    assert names(".") == ["net.tflite"]
    run("sketch", re.search(r"such as (.+)\.$", said)[1], "--model", model())


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["Probe"], 2, "--model"),
        (["Probe", "--runtime", "nnom", "--model", "net.tflite"], 2, "--model is for the Neuro N6"),
        (["Probe", "--runtime", "nnom", "--with-input"], 2, "--with-input is for the Neuro N6"),
        (["Probe", "--model", "absent.tflite"], 1, "no model file"),
        (["Probe", "--model", "net.h5"], 1, ".tflite or .onnx"),
        (["Probe", "--model", "empty.onnx"], 1, "is empty"),
        (["Probe", "--model", "."], 2, "is a directory"),
        (["net.h5", "--model", "net.tflite"], 2, "is a file"),
        (["net.h5/Probe", "--model", "net.tflite"], 1, "Not a directory"),
    ],
)
def test_bad_arguments_write_nothing(arguments, status, cause):
    before = [model("empty.onnx", b""), model("net.h5"), model()]
    assert cause in run("sketch", *arguments, status=status).stderr
    assert names(".") == list(map(str, before))
