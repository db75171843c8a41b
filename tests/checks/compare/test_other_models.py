"""Kinds of model that the shared ones do not cover, built here from one operator."""

from pathlib import Path

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from hostcam.checks.compare.against_model import AgainstModel
from hostcam.decoding.options import DecodeOptions
from hostcam.errors import HostcamError, LimitError
from hostcam.events import Pass
from hostcam.models.formats import read_model
from tests.checks.compare.boards import compare_with, tensor

PIXELS = np.random.default_rng(0).integers(0, 256, (1, 6, 8, 3), np.uint8)
PLANES = PIXELS.transpose(0, 3, 1, 2)


def host(shape, operator="TANH", inputs=1, input_range=None):
    code = getattr(schema.BuiltinOperator, operator)
    ends = {"inputs": list(range(inputs)), "outputs": [inputs]}
    tensors = [schema.TensorT(shape=list(shape), name=f"t{at}") for at in range(inputs + 1)]
    model = schema.ModelT(
        version=3,
        operatorCodes=[schema.OperatorCodeT(code, "edgetpu-custom-op", builtinCode=code)],
        subgraphs=[schema.SubGraphT(tensors, **ends, operators=[schema.OperatorT(**ends)])],
        buffers=[schema.BufferT()],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    Path("model.tflite").write_bytes(builder.Output())
    return AgainstModel(read_model(Path("model.tflite")), DecodeOptions(), input_range)


def compare(shape, given, seen, input_range=None):
    output = tensor("out", 0, np.tanh(seen).astype(np.float32).reshape(shape))
    return compare_with(host(shape, input_range=input_range), [Pass(0, 1, (output,), given)])


@pytest.mark.parametrize(
    ("seen", "cause"),
    [(PLANES, None), (PLANES[:, ::-1], "bgr"), (PIXELS, "channel_order")],
)
def test_a_float_channel_first_file_against_a_uint8_channel_last_board(seen, cause):
    found = compare(PLANES.shape, tensor("in", 0, PIXELS, 1 / 255, 0), seen / 255)
    assert found.cause == cause


def test_an_unknown_normalisation_is_stated():
    found = compare(PIXELS.shape, tensor("in", 0, PIXELS), (PIXELS - 128.0) / 127.5)
    assert found.verdict == "match" and "stand for -1 to 1" in found.notes[0]
    assert "--input-range" in found.text


def test_a_stated_range_is_the_only_right_one():
    given, stated = tensor("in", 0, PIXELS), ((-1, 1),)
    assert compare(PIXELS.shape, given, PIXELS / 127.5 - 1, stated).verdict == "match"
    assert compare(PIXELS.shape, given, PIXELS / 255, stated).cause == "input_range"


def test_pixels_may_be_normalised_by_colour():
    normalised = (PIXELS / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    found = compare(PIXELS.shape, tensor("in", 0, PIXELS), normalised)
    assert found.verdict == "match" and "for each colour" in found.notes[0]


@pytest.mark.parametrize("shape", [(1, 6, 24, 1), (1, 144)], ids=["grey", "no picture"])
def test_inputs_without_colours(shape):
    given = tensor("in", 0, PIXELS.reshape(shape), 1 / 255, 0)
    assert compare(shape, given, PIXELS / 255).verdict == "match"
    assert compare(shape, given, (PIXELS ^ 0x80) / 255).cause == "input_shift"


def test_models_that_cannot_be_compared(capfd):
    with pytest.raises(HostcamError, match="takes 2 inputs"):
        host((1, 4), "MAXIMUM", inputs=2)
    with pytest.raises(HostcamError, match=r"custom operator.*edgetpu"):
        host((1, 4), "CUSTOM")
    with pytest.raises(LimitError):
        host((1, 30_000, 30_000, 3))
    assert capfd.readouterr() == ("", "")
