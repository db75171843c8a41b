"""Boards, right and wrong, simulated with LiteRT alone. scripts/compare_table.py uses them too."""

import functools
import json
from dataclasses import replace

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from hostcam.checks.compare.evidence import Evidence
from hostcam.checks.compare.model import AgainstModel
from hostcam.events import Pass
from hostcam.options import Options
from hostcam.session.settings import load_settings
from hostcam.tensors.spec import Tensor, TensorSpec
from tests.support import shared
from tests.support.samples import hc_description, hc_pass

MODELS = ("mobilenet_v1_025_128", "vww_96", "resnet8_cifar10", "blazeface_128", "yolov8n_coco_224")
_CLASSIFIERS = MODELS[:3]
PHOTOS = ("astronaut", "chelsea", "coffee")
KERNELS = ("BUILTIN", "BUILTIN_WITHOUT_DEFAULT_DELEGATES", "BUILTIN_REF")

_INPUT_FAULTS = {
    "bgr": lambda pixels: pixels[..., ::-1],
    "shift": lambda pixels: pixels ^ 0x80,
    "shift_clipped": lambda pixels: np.maximum(pixels, 128) - 128,
    "planes_as_pixels": lambda pixels: pixels.transpose(2, 0, 1).reshape(pixels.shape),
    "pixels_as_planes": lambda pixels: pixels.reshape(3, *pixels.shape[:2]).transpose(1, 2, 0),
    "upside_down": lambda pixels: pixels[::-1],
}
_OUTPUT_FAULTS = {
    "transposed": lambda raw: raw.swapaxes(-1, -2).reshape(raw.shape),
    "transposed_back": lambda raw: raw.reshape(raw.shape[::-1]).T,
    "bias": lambda raw: raw + 10,
}
# Each fault, and the cause that it should be given.
FAULTS = {
    "bgr": "bgr",
    "shift": "input_shift",
    "shift_clipped": "input_shift",
    "planes_as_pixels": "channel_order",
    "pixels_as_planes": "channel_order",
    "transposed": "channel_order",
    "transposed_back": "channel_order",
    "stale": "stale_output",
    "scale": "quantization",
    "zero_point": "quantization",
    "bias": "quantization",
    "dead_scores": "unknown",
}


def path(model):
    return shared.DATA / "models" / f"{model}.tflite"


@functools.cache
def facts(model):
    listed = json.loads((shared.DATA / "models" / "models.json").read_text())
    return next(one for one in listed if one["model"] == model)


def faults_of(model):
    """A vector has no axes to swap, and no rows beside its scores."""
    no_vector = ("transposed", "transposed_back", "dead_scores")
    return [fault for fault in FAULTS if model not in _CLASSIFIERS or fault not in no_vector]


def picture(model, photo, seed=0):
    """The whole photo, or with a seed a crop of it, maybe mirrored, darker or brighter."""
    image = cv2.imread(str(shared.DATA / "photos" / f"{photo}.png"))[..., ::-1]
    if seed:
        random = np.random.default_rng([seed, len(photo)])
        size = (np.array(image.shape[:2]) * random.uniform(0.5, 1, 2)).astype(int)
        top, left = random.integers(0, image.shape[:2] - size + 1)
        image = image[top : top + size[0], left : left + size[1]][:, :: random.choice([1, -1])]
        image = (image * random.uniform(0.5, 1.3)).clip(0, 255).astype(np.uint8)
    side = facts(model)["input"]["shape"][1]
    return cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)


def tensor(io, index, raw, scale=None, zero_point=None):
    spec = TensorSpec(io, index, "t", raw.shape, raw.shape, raw.dtype.name, raw.nbytes)
    return Tensor(replace(spec, scale=scale, zero_point=zero_point), raw)


def passes(model, pictures, fault=None, kernels="BUILTIN_REF", noise=0.0, seed=0, unsigned=False):
    """What a board sends for these pictures. `noise` is the share of values moved by a step."""
    random, given = np.random.default_rng(seed), facts(model)["input"]
    given = given.get("after_quantize", given)
    zero_point = given["zero_point"] + 128 * (given["dtype"] == "int8")
    sent = []
    for number, pixels in enumerate(pictures):
        seen = pictures[number - 1] if fault == "stale" else pixels
        seen = _INPUT_FAULTS.get(fault, np.asarray)(seen)
        outputs = []
        for index, (raw, scale, point) in enumerate(_run(model, kernels, seen.tobytes())):
            raw = _OUTPUT_FAULTS.get(fault, np.asarray)(raw)
            if fault == "dead_scores" and (len(raw[0]) == 84 or raw.shape[-1] == 1):
                raw = raw.copy()
                raw[:, 4 * (len(raw[0]) == 84) :] = point
            moved = random.choice([-1, 1], raw.shape) * (random.random(raw.shape) < noise)
            raw = (raw.clip(-128, 127) + moved).clip(-128, 127) + 128 * unsigned
            scale *= 1.25 if fault == "scale" else 1
            point += 128 * unsigned + 5 * (fault == "zero_point")
            raw = raw.astype(np.uint8 if unsigned else np.int8)
            outputs.append(tensor("out", index, raw, round(scale, 6), point))
        given_input = tensor("in", 0, pixels[None], round(given["scale"], 6), zero_point)
        sent.append(Pass(0, number + 1, tuple(outputs), given_input))
    return sent


def log(sent):
    """The passes as a console log."""
    lines = []
    for one in sent:
        tensors = [*filter(None, [one.input]), *one.outputs]
        for each in tensors:
            spec = each.spec
            lines.append(hc_description(spec.key, each.raw, spec.scale, spec.zero_point))
        lines += hc_pass(one.number, **{f"{t.spec.io}{t.spec.index}": t.raw for t in tensors})
    return b"".join(lines)


@functools.cache
def _interpreter(model, kernels):
    resolver = OpResolverType[kernels]
    interpreter = Interpreter(str(path(model)), experimental_op_resolver_type=resolver)
    interpreter.allocate_tensors()
    return interpreter


@functools.lru_cache(256)
def _run(model, kernels, pixels):
    """Each output as levels from -128 to 127, with its scale and zero point."""
    interpreter, given = _interpreter(model, kernels), facts(model)["input"]
    raw = np.frombuffer(pixels, np.uint8).reshape(given["shape"])
    raw = {"uint8": raw, "int8": raw - 128.0, "float32": raw / 255}[given["dtype"]]
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], raw.astype(given["dtype"]))
    interpreter.invoke()
    outputs = []
    for details, known in zip(
        interpreter.get_output_details(), facts(model)["outputs"], strict=True
    ):
        raw, known = interpreter.get_tensor(details["index"]), known.get("behind_dequantize", known)
        if raw.dtype == np.float32:
            raw = np.rint(raw / known["scale"]) + known["zero_point"]
        shift = 128 * (known["dtype"] == "uint8")
        outputs.append((raw.astype(int) - shift, known["scale"], known["zero_point"] - shift))
    return outputs


@functools.cache
def _host(model):
    settings = load_settings(Options(model=path(model)))
    return AgainstModel(settings.model, settings.decoding)


def evidence(sent, needs_input=True):
    gathered = Evidence(8, needs_input)
    for one in sent:
        gathered.add(one)
    return gathered


def compare(model, sent):
    return _host(model).compare(evidence(sent))


def is_unchanged(model, sent, pictures):
    """Whether a correct board could have sent the same, give or take a step."""

    def levels(some):
        tensors = [one for each in some for one in each.outputs]
        return np.concatenate([one.values.ravel() / one.spec.scale for one in tensors])

    correct = (passes(model, pictures, kernels=kernels) for kernels in KERNELS)
    return any(abs(levels(sent) - levels(other)).max() < 1.05 for other in correct)
