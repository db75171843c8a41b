"""Made-up tensors, and a quick way through the analysers."""

import numpy as np

from hostcam.decoding.options import DecodeOptions
from hostcam.events import Finding, Pass, Result, Statistics
from hostcam.packets import Notice
from hostcam.protocol.console.description import Hints
from hostcam.session.pipeline import Pipeline
from hostcam.tensors.spec import Tensor, TensorSpec


def spec(shape, dtype="float32", scale=None, zero_point=0, index=0, io="out", **more):
    nbytes = int(np.prod(shape)) * np.dtype(dtype).itemsize
    zero_point = zero_point if scale else None
    return TensorSpec(io, index, "t", shape, shape, dtype, nbytes, scale, zero_point, **more)


def specs(*shapes):
    return [spec(shape, index=index) for index, shape in enumerate(shapes)]


def tensor(raw, scale=None, zero_point=0, index=0, **more):
    return Tensor(spec(raw.shape, raw.dtype.name, scale, zero_point, index, **more), raw)


def floats(*arrays):
    return tuple(
        tensor(np.ascontiguousarray(array, np.float32)[None], index=index)
        for index, array in enumerate(arrays)
    )


def quantised(values, scale, zero_point, index=0):
    raw = np.clip(np.rint(values / scale) + zero_point, -128, 127).astype(np.int8, order="C")
    return tensor(raw[None], scale, zero_point, index)


def picture(width, height):
    return tensor(np.zeros((1, height, width, 3), np.uint8), io="in")


def analyse(events, **options):
    analysed = Pipeline(Hints(), DecodeOptions(**options)).analyse(events)
    return only(Finding | Notice | Result | Statistics, analysed)


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def decode(outputs, input=None, **options):
    (result,) = only(Result, analyse([Pass(0, 1, tuple(outputs), input)], **options))
    return result


def refusal(outputs, **options):
    events = analyse([Pass(0, number, tuple(outputs)) for number in range(3)], **options)
    assert not only(Result, events)
    (notice,) = only(Notice, events)
    return notice.text


def codes(events):
    return [finding.code for finding in only(Finding, events)]
