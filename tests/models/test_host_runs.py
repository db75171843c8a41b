"""`describe MODEL` and `decode MODEL --image`, on real .tflite and .onnx files."""

from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import hostcam
from tests.support import shared
from tests.support.command import events, report, run
from tests.support.samples import of_type

ZOO = shared.DATA / "zoo"
PETS = ZOO / "pets.jpg"
DOGS = [(0.21, 0.08, 0.51, 0.69), (0.67, 0.38, 0.97, 0.85)]


def result(model, *options, image=PETS):
    found = events("decode", model, "--image", image, *options)
    assert of_type(found, "finding") == []
    return of_type(found, "result")[0]


def write_onnx(nodes, shape, constants=(), output=TensorProto.FLOAT, **notes):
    graph = helper.make_graph(
        nodes,
        "test",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("y", output, None)],
        [numpy_helper.from_array(np.array(value), name) for name, value in dict(constants).items()],
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("maker", 1)]
    model = helper.make_model(graph, ir_version=9, opset_imports=opsets)
    helper.set_model_props(model, notes)
    onnx.save(model, "model.onnx")
    return "model.onnx"


def mean_colours(shape=(1, 3, 8, 8)):
    return write_onnx([helper.make_node("GlobalAveragePool", ["x"], ["y"])], shape)


@shared.needed
@pytest.mark.parametrize(
    ("model", "options", "label"),
    [
        ("yolo26n_e2e.tflite", [], "dog"),
        ("yolo11n.tflite", [], "dog"),
        ("ssd_mnv1_postprocess.tflite", [], "17"),
        ("yolox_nano.onnx", ["--input-range", "0,255", "--colours", "bgr"], "16"),
    ],
)
def test_the_two_dogs(model, options, label):
    found = result(ZOO / "models" / model, *options, "--draw", "out.png")["detections"][:2]
    assert [each["label"] for each in found] == [label] * 2
    assert sorted(each["box"] for each in found) == pytest.approx(np.array(DOGS), abs=0.06)
    assert cv2.imread("out.png").shape == cv2.imread(PETS).shape


@shared.needed
def test_quantised_onnx_says_its_own_range():
    model, photo = ZOO / "models/yunet_qdq.onnx", shared.DATA / "photos/astronaut.png"
    (face,) = result(model, "--colours", "bgr", image=photo)["detections"]
    assert face["box"] == pytest.approx([0.35, 0.12, 0.53, 0.35], abs=0.04)
    described = report("describe", model)
    assert described["families"][0] == "yunet" and "0 to 255" in described["input_needs"]


@shared.needed
def test_the_api_runs_a_model():
    with hostcam.open(ZOO / "models/yolo26n_e2e.tflite", image=PETS) as session:
        assert session.wait_for(hostcam.Result).prediction.detections[0].label == "dog"


@shared.needed
def test_describe_uses_the_embedded_task_and_sees_a_coarse_scale():
    assert report("describe", ZOO / "models/pothole_obb.tflite")["families"] == ["yolov8_obb"]
    findings = report("describe", ZOO / "models/yolo26n_fullint.tflite")["findings"]
    assert [finding["code"] for finding in findings] == ["coarse_scale"]


@shared.needed
def test_a_custom_operator_is_no_damage():
    model = ZOO / "models/selfie_segmentation.tflite"
    described = report("describe", model)
    assert [each["memory_shape"] for each in described["tensors"]] == [
        [1, 256, 256, 3],
        [1, 256, 256, 1],
    ]
    assert "Convolution2DTransposeBias" in described["why_not_run"]
    said = run("decode", model, "--image", PETS, "--input-range", "0,1", status=1).stderr
    assert "custom operator" in said and "damaged" not in said


@shared.needed
@pytest.mark.parametrize("model", ["kws.tflite", "okay_nabu.tflite"])
def test_audio_features_are_no_pixels(model):
    assert "ixel" not in run("describe", ZOO / "models" / model).stdout
    assert (
        "not one picture" in run("decode", ZOO / "models" / model, "--image", PETS, status=1).stderr
    )


@shared.needed
def test_an_older_file_keeps_its_operators_codes_elsewhere():
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema

    content = (shared.DATA / "models/blazeface_128.tflite").read_bytes()
    model = schema.ModelT.InitFromPackedBuf(content)
    for code in model.operatorCodes:
        code.builtinCode = 0
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    Path("old.tflite").write_bytes(builder.Output())
    assert "have to stand for" in report("describe", "old.tflite")["input_needs"]


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        (["--input-range", "0,255"], [255, 51, 0]),
        (["--input-range=-1,1", "--colours", "bgr"], [-1, -0.6, 1]),
        (["--input-range", "imagenet"], [2.2489, -1.1429, -1.8044]),
    ],
)
def test_a_float_input_takes_its_range_and_order_from_options(options, wanted):
    cv2.imwrite("orange.png", np.full((20, 30, 3), (0, 51, 255), np.uint8))
    found = events("decode", mean_colours(), "--image", "orange.png", *options)
    assert of_type(found, "statistics", "tensors")[0][0]["values"] == pytest.approx(
        wanted, abs=1e-3
    )


def test_what_a_run_lacks_is_asked_for():
    cv2.imwrite("x.png", np.zeros((8, 8, 3), np.uint8))
    assert "--image" in run("decode", mean_colours(), status=2).stderr
    assert "--input-range" in run("decode", "model.onnx", "--image", "x.png", status=2).stderr
    assert "--input-size" in run("describe", mean_colours(("n", 3, "h", "w")), status=2).stderr
    described = report("describe", "model.onnx", "--input-size", "64x48")
    assert [each["memory_shape"] for each in described["tensors"]] == [[1, 3, 48, 64], [1, 3, 1, 1]]


def test_ultralytics_notes_in_onnx():
    nodes = [helper.make_node("GlobalAveragePool", ["x"], ["y"])]
    notes = {"task": "classify", "names": "{0: 'red', 1: 'green', 2: 'blue'}", "imgsz": "[8, 8]"}
    cv2.imwrite("green.png", np.full((8, 8, 3), (0, 255, 0), np.uint8))
    model = write_onnx(nodes, ("n", 3, "h", "w"), **notes)
    assert result(model, image="green.png")["top"][0]["label"] == "green"


def test_an_integer_output_of_onnx_gets_its_scale():
    nodes = [helper.make_node("QuantizeLinear", ["x", "scale", "zero"], ["y"])]
    constants = {"scale": np.float32(0.5), "zero": np.int8(-3)}
    output = report("describe", write_onnx(nodes, (1, 4), constants, TensorProto.INT8))["tensors"][
        1
    ]
    assert (output["dtype"], output["scale"], output["zero_point"]) == ("int8", 0.5, -3)


def test_onnx_that_cannot_run_is_described_and_a_cut_file_is_refused():
    model = write_onnx([helper.make_node("Unknown", ["x"], ["y"], domain="maker")], (1, 3, 8, 8))
    described = report("describe", model)
    assert len(described["tensors"]) == 2 and "Unknown" in described["why_not_run"]
    Path(model).write_bytes(Path(model).read_bytes()[:30])
    assert "cannot be read as an ONNX model" in run("describe", model, status=1).stderr
