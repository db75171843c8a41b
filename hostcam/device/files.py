"""The files of a sketch, put together from the sources in c/."""

import os
import re
from importlib import resources
from pathlib import Path
from string import Template

from hostcam.errors import HostcamError, UsageError

ASPECTS = {"stretch": "STRETCH", "crop": "CROP_CENTER", "letterbox": "LETTERBOX"}
# The sensor's class and its carrier board, which decides the order of the data lanes.
CAMERAS = {
    "ov5640": ("OV5640", "CARRIER_NEUROVISION"),
    "ov5640-tft": ("OV5640", "CARRIER_TFT"),
    "vd66gy": ("VD66GY", "VD66GY_CARRIER_NEUROVISION"),
    "vd66gy-thermal": ("VD66GY", "VD66GY_CARRIER_THERMAL"),
}

# What to write where: text, or the file to copy.
Files = dict[Path, str | Path]

_MODEL_ENDINGS = (".tflite", ".onnx")
_NAME_LENGTH = 63  # the Arduino IDE's limit
_SKETCH_NAME = re.compile(r"\w[\w.-]*(?<!\.)", re.ASCII)
_WINDOWS_DEVICE = re.compile(r"(CON|PRN|AUX|NUL|COM\d|LPT\d)(\.|$)", re.IGNORECASE)


def neuro_n6(folder: Path, model: Path, aspect: str, camera: str, with_input: bool) -> Files:
    name = _sketch_name(folder)
    _check_model(model)
    # The name goes into a pragma that has no escapes, and from there to ST's compiler.
    copy = folder / (_safe_name(model.stem) + model.suffix)
    sensor, carrier = CAMERAS[camera]
    files: Files = {
        folder / f"{name}.ino": Template(_source("sketch.ino")).substitute(
            model=copy.name,
            sensor=sensor,
            carrier=carrier,
            aspect=f"ASPECT_{ASPECTS[aspect]}",
            with_input=str(with_input).lower(),
        ),
        **_header(folder, "hostcam.h"),
    }
    if not (copy.exists() and copy.samefile(model)):
        files[copy] = model
    return files


def nnom(folder: Path) -> Files:
    return _header(folder, "hostcam_nnom.h")


def _source(name: str) -> str:
    return (resources.files("hostcam.device") / "c" / name).read_text(encoding="utf-8")


def _header(folder: Path, name: str) -> Files:
    """One self-contained file, so that it can be copied into any project."""
    return {folder / name: _source(name).replace('#include "lines.h"\n', _source("lines.h"))}


def _sketch_name(folder: Path) -> str:
    name = os.path.basename(os.path.abspath(folder))
    if len(name) > _NAME_LENGTH or not _SKETCH_NAME.fullmatch(name) or _WINDOWS_DEVICE.match(name):
        raise UsageError(
            f"The Arduino IDE does not take {name!r} as the name of a sketch's folder.",
            f"Use up to {_NAME_LENGTH} ASCII letters, digits, _, - and inner dots, "
            f"such as {_safe_name(name)}.",
        )
    return name


def _safe_name(name: str) -> str:
    safe = re.sub(r"[^\w.-]+", "_", name, flags=re.ASCII)[:_NAME_LENGTH].strip("._-")
    return safe if safe and not _WINDOWS_DEVICE.match(safe) else "model"


def _check_model(model: Path) -> None:
    if not model.is_file():
        raise HostcamError(f"There is no model file at {model}.", "Check the path.")
    if model.suffix.lower() not in _MODEL_ENDINGS:
        raise HostcamError(
            f"{model} is no {' or '.join(_MODEL_ENDINGS)} file.",
            "The board's build takes only those. Export the model as one, quantised.",
        )
    with model.open("rb") as file:  # so that an unreadable one fails before anything is written
        if not file.read(1):
            raise HostcamError(f"{model} is empty.", "Export or download the model again.")
