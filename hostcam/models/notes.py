"""The task and the class names, from the zip that exporters append to a .tflite file."""

import ast
import contextlib
import io
import json
import warnings
import zipfile
import zlib
from typing import Any, NamedTuple

from hostcam import limits
from hostcam.decoding.labels import parse_labels

_MEMBER_BYTES = limits.MIB
_MOST_MEMBERS = 8  # exporters append one or two
_FAMILIES = {
    "detect": "yolov8_detect",
    "segment": "yolov8_seg",
    "pose": "yolov8_pose",
    "classify": "classifier",
}
# What zipfile, zlib and the two parsers raise on damage. The model runs without its notes.
_DAMAGE = (
    *(ValueError, TypeError, LookupError, EOFError, SyntaxError, RuntimeError, OverflowError),
    *(MemoryError, zipfile.BadZipFile, zlib.error),
)


class Notes(NamedTuple):
    family: str | None = None
    labels: tuple[str, ...] = ()


def read_notes(model: bytes) -> Notes:
    with contextlib.suppress(*_DAMAGE), zipfile.ZipFile(io.BytesIO(model)) as archive:
        for entry in archive.infolist()[:_MOST_MEMBERS]:
            # zipfile puts no bound on what one read of the other methods unpacks.
            bounded = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if bounded and entry.file_size <= _MEMBER_BYTES:
                with contextlib.suppress(*_DAMAGE), archive.open(entry) as member:
                    text = member.read(_MEMBER_BYTES).decode("utf-8-sig")
                    if text.startswith("{"):
                        return _ultralytics(_literal(text))
                    if "label" in entry.filename.lower():  # TensorFlow Lite's own metadata
                        return Notes(labels=parse_labels(text))
    return Notes()


def _literal(text: str) -> Any:
    """Newer exports hold JSON, and older ones a Python dictionary."""
    with contextlib.suppress(ValueError):
        return json.loads(text)
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(text)


def _ultralytics(notes: Any) -> Notes:
    names = notes["names"]
    if isinstance(names, dict):
        numbered = {int(number): name for number, name in names.items()}
        names = [numbered.get(number, "") for number in range(len(names))]
    arguments = notes.get("args")
    # These end in a list of finished boxes, whatever their task.
    finished = notes.get("end2end") or (isinstance(arguments, dict) and arguments.get("nms"))
    return Notes(None if finished else _FAMILIES.get(notes.get("task")), tuple(map(str, names)))
