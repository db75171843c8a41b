"""Boards, right and wrong, around the real runtimes. scripts/compare_table.py uses them too."""

import functools
from dataclasses import replace

import cv2
import numpy as np

from hostcam.checks.compare import comparer
from hostcam.checks.compare.against_model import AgainstModel
from hostcam.checks.compare.passes import UsablePasses
from hostcam.events import Pass
from hostcam.options import Options
from hostcam.session.settings import load_settings
from hostcam.tensors.spec import Tensor, TensorSpec
from tests.checks.compare import runtimes
from tests.support import shared
from tests.support.samples import hc_description, hc_pass

MODELS = ("mobilenet_v1_025_128", "vww_96", "resnet8_cifar10", "blazeface_128", "yolov8n_coco_224")
PHOTOS = ("astronaut", "chelsea", "coffee")
_TAKE_PIXELS_AS_THEY_ARE = ("yolox_nano", "yunet_qdq")

_INPUT_FAULTS = {
    "bgr": lambda pixels: pixels[..., ::-1],
    "shift": lambda pixels: pixels ^ 0x80,
    "shift_clipped": lambda pixels: np.maximum(pixels, 128) - 128,
    "planes_as_pixels": lambda pixels: pixels.transpose(2, 0, 1).reshape(pixels.shape),
    "pixels_as_planes": lambda pixels: pixels.reshape(3, *pixels.shape[:2]).transpose(1, 2, 0),
    "mirrored": np.fliplr,
    "upside_down": np.flipud,
    "turned": lambda pixels: np.rot90(pixels, 1 if len(set(pixels.shape[:2])) == 1 else 2),
    "halved": lambda pixels: pixels // 2,
    "upper_half": lambda pixels: pixels // 2 + 128,
    "dimmed": lambda pixels: np.uint8(pixels * 0.7 + 10),
}
# These take real values.
_OUTPUT_FAULTS = {
    "transposed": lambda real: real.swapaxes(-1, -2).reshape(real.shape),
    "transposed_back": lambda real: real.reshape(real.shape[::-1]).T,
    "scale": lambda real: real * 1.25,
    "dead": np.zeros_like,
}
# Each fault, and the cause that it should be given.
FAULTS = {
    "bgr": "bgr",
    "shift": "input_shift",
    "shift_clipped": "input_shift",
    "planes_as_pixels": "channel_order",
    "pixels_as_planes": "channel_order",
    "mirrored": "mirrored",
    "upside_down": "mirrored",
    "turned": "mirrored",
    "halved": "input_range",
    "upper_half": "input_range",
    "dimmed": "input_range",
    "transposed": "channel_order",
    "transposed_back": "channel_order",
    "stale": "stale_output",
    "frozen": "stale_output",
    "scale": "quantization",
    "zero_point": "quantization",
    "bias": "quantization",
    "dead": "unknown",
    "dead_scores": "unknown",
    "weights": "unknown",
}
# Where the scores lie: in which outputs, and where in those.
_SCORES = {
    "blazeface_128": ((1, 2), np.s_[:]),
    "yolov8n_coco_224": ((0,), np.s_[:, 4:]),
    "yolo11n": ((0,), np.s_[:, 4:]),
    "pothole_obb": ((0,), np.s_[:, 4]),
    "yolo26n_e2e": ((0,), np.s_[..., 4]),
    "yolo26n_fullint": ((0,), np.s_[..., 4]),
    "ssd_mnv1_postprocess": ((2,), np.s_[:]),
    "yolox_nano": ((0,), np.s_[..., 4:]),
    "fastestdet": ((0,), np.s_[:, 0]),
    "yunet_qdq": (range(6), np.s_[:]),
}


def path(model):
    folders = (shared.DATA / "models", shared.DATA / "zoo" / "models")
    return next(found for folder in folders for found in folder.glob(f"{model}.[to]*"))


@functools.cache
def settings(model):
    return load_settings(Options(model=path(model)))


def faults_of(model):
    """Those that such a model can have."""
    file, absent = settings(model).model, set()
    if _picture_shape(model)[2] == 1:
        absent |= {"bgr", "planes_as_pixels", "pixels_as_planes"}
    if model not in _SCORES:
        absent |= {"transposed", "transposed_back", "dead_scores"}
    if file.quantised_outputs[0].is_float:
        absent.add("zero_point")
    return [fault for fault in FAULTS if fault not in absent]


def picture(model, photo):
    """`photo` is a path, or the name of one of the shared photos."""
    file = shared.DATA / "photos" / f"{photo}.png" if isinstance(photo, str) else photo
    height, width, channels = _picture_shape(model)
    image = cv2.resize(cv2.imread(str(file)), (width, height), interpolation=cv2.INTER_AREA)
    return np.ascontiguousarray(image[..., ::-1][..., :channels])


def coco(half):
    return sorted((shared.DATA / "sets" / "coco" / half / "images").rglob("*.jpg"))


def tensor(io, index, raw, scale=None, zero_point=None):
    spec = TensorSpec(io, index, "t", raw.shape, raw.shape, raw.dtype.name, raw.nbytes)
    return Tensor(replace(spec, scale=scale, zero_point=zero_point), raw)


def passes(model, pictures, fault=None, npu="BUILTIN", noise=0.0, unsigned=False):
    """What a board sends for these pictures. `noise` is the share of values moved by a step."""
    file, random = settings(model).model, np.random.default_rng(0)
    seen = {"stale": [pictures[-1], *pictures[:-1]], "frozen": pictures[:1] * len(pictures)}
    seen = map(_INPUT_FAULTS.get(fault, np.asarray), seen.get(fault, pictures))
    npu = runtimes.WRONG_WEIGHTS if fault == "weights" else npu
    ran = runtimes.run(file.path, npu, [_as_the_file_takes(model, pixels) for pixels in seen])
    sent = []
    for pixels, raws in zip(pictures, ran, strict=True):
        outputs = []
        for raw, spec in zip(raws, file.quantised_outputs, strict=True):
            real = raw if raw.dtype.kind == "f" else spec.dequantize(raw)
            if real.ndim > 1 or "transposed" not in str(fault):
                real = _OUTPUT_FAULTS.get(fault, np.array)(real)
            if fault == "bias":
                real += 10 * (spec.scale or 1 / 255)
            if fault == "dead_scores" and spec.index in _SCORES[model][0]:
                real[_SCORES[model][1]] = 0
            outputs.append(_output(real, spec, fault, random, noise, unsigned))
        sent.append(Pass(0, len(sent) + 1, tuple(outputs), _input(model, pixels)))
    return sent


def log(sent):
    """The passes as a console log."""
    lines = []
    for one in sent:
        for each in one.tensors:
            spec = each.spec
            lines.append(hc_description(spec.key, each.raw, spec.scale, spec.zero_point))
        lines += hc_pass(one.number, **{f"{t.spec.io}{t.spec.index}": t.raw for t in one.tensors})
    return b"".join(lines)


@functools.cache
def _host(model):
    return AgainstModel(settings(model).model, settings(model).decoding)


def compare_with(host, events):
    usable = UsablePasses(8, host)
    for event in events:
        usable.add(event)
    return comparer.compare(host, usable)


def compare(model, events):
    return compare_with(_host(model), events)


def _picture_shape(model):
    """Sound features are stood in for by a grey picture."""
    shape = settings(model).model.quantised_inputs[0].shape[1:]
    return (*shape[1:], 3) if path(model).suffix == ".onnx" else (*shape, 1)[:3]


def _as_the_file_takes(model, pixels):
    spec = settings(model).model.tensors[0]
    pixels = pixels.transpose(2, 0, 1) if path(model).suffix == ".onnx" else pixels
    white = 1 if model in _TAKE_PIXELS_AS_THEY_ARE else 255
    raw = {"uint8": pixels, "int8": pixels - 128.0, "float32": pixels / white}[spec.dtype]
    return np.ascontiguousarray(raw, spec.dtype).reshape(spec.shape)


def _input(model, pixels):
    spec = settings(model).model.quantised_inputs[0]
    raw = pixels.reshape(spec.shape) if len(spec.shape) == 3 else pixels[None]
    if spec.is_float:
        return tensor("in", 0, raw, 1.0 if model in _TAKE_PIXELS_AS_THEY_ARE else 0.003922, 0)
    return tensor(
        "in", 0, raw, round(spec.scale, 6), spec.zero_point + 128 * (spec.dtype == "int8")
    )


def _output(real, spec, fault, random, noise, unsigned):
    if spec.is_float:
        return tensor("out", spec.index, np.ascontiguousarray(real, np.float32))
    point = spec.zero_point - 128 * (spec.dtype == "uint8")
    scale = spec.scale * (1.25 if fault == "scale" else 1)
    levels = np.rint(real / scale) + point
    if noise:
        levels += random.choice([-1, 1], real.shape) * (random.random(real.shape) < noise)
    raw = (levels.clip(-128, 127) + 128 * unsigned).astype(np.uint8 if unsigned else np.int8)
    point += 128 * unsigned + 5 * (fault == "zero_point")
    return tensor("out", spec.index, np.ascontiguousarray(raw), round(scale, 6), point)
