"""The small files that options name: labels, priors and descriptions."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from hostcam import limits
from hostcam.decoding.labels import parse_labels
from hostcam.errors import HostcamError, LimitError
from hostcam.tensors import sima, spec_json
from hostcam.tensors.npz import read_npy
from hostcam.tensors.spec import Array, TensorSpec


def read_labels(path: Path) -> tuple[str, ...]:
    data = read_bounded(path)
    try:
        return parse_labels(data.decode(json.detect_encoding(data), "replace"))
    except ValueError as error:
        raise HostcamError(
            f"{path} is no list of labels: {error}.",
            "Give one name a line, or a class number and a name on every line.",
        ) from error


def read_priors(path: Path) -> Array:
    priors = read_npy(path)
    hint = "--priors takes rows of centre x, centre y, width and height, as fractions of the input."
    if priors.shape[-1:] != (4,) or not priors.size:
        raise HostcamError(f"{path} has the shape {priors.shape}, not N x 4.", hint)
    priors = priors.reshape(-1, 4)
    centres, sizes = priors[:, :2], priors[:, 2:]
    if not ((centres > -0.5) & (centres < 1.5) & (sizes > 0) & np.isfinite(sizes)).all():
        raise HostcamError(f"{path} holds centres outside the input, or sizes of 0 or less.", hint)
    return priors


def read_spec(path: Path) -> tuple[TensorSpec, ...]:
    document = read_json(path)
    if sima.is_sima(document):
        return tuple(sima.read_plan(document).specs)
    try:
        if not isinstance(document, dict) or not isinstance(document.get("tensors"), list):
            raise ValueError('it has no list named "tensors"')
        return tuple(map(spec_json.from_json, document["tensors"]))
    except ValueError as error:
        raise HostcamError(
            f"{path} does not describe tensors: {error}.",
            "--spec takes the output of `hostcam describe --json`, or a SiMa JSON.",
        ) from error


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_bounded(path))
    except RecursionError:
        raise LimitError(f"{path} is nested too deeply to be a description.") from None
    except ValueError as error:
        raise HostcamError(f"{path} is not JSON: {error}.") from error


def read_bounded(path: Path, limit: int = limits.TEXT_FILE_BYTES) -> bytes:
    with open(path, "rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise LimitError(f"{path} is larger than the limit of {limit:,} bytes.")
    return data
