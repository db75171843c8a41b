"""The task and the class names that exporters put into a model file."""

import contextlib
import io
import zipfile
import zlib
from typing import Any, NamedTuple, get_args

from hostcam import limits
from hostcam.decoding.label_files import names_in, parse_labels, parse_literal
from hostcam.decoding.options import Size, Task

_MEMBER_BYTES = limits.MIB
_MOST_MEMBERS = 8  # exporters append one or two
# What zipfile, zlib and the two parsers raise on damage. The model runs without its notes.
_DAMAGE = (
    *(ValueError, TypeError, LookupError, EOFError, SyntaxError, RuntimeError, OverflowError),
    *(MemoryError, zipfile.BadZipFile, zlib.error),
)


class Notes(NamedTuple):
    task: Task | None = None
    labels: tuple[str, ...] = ()
    input_size: Size | None = None  # that it was trained at


def appended_notes(model: bytes) -> Notes:
    """From the zip at the end of a .tflite file."""
    with contextlib.suppress(*_DAMAGE), zipfile.ZipFile(io.BytesIO(model)) as archive:
        for entry in archive.infolist()[:_MOST_MEMBERS]:
            # zipfile puts no bound on what one read of the other methods unpacks.
            bounded = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if bounded and entry.file_size <= _MEMBER_BYTES:
                with contextlib.suppress(*_DAMAGE), archive.open(entry) as member:
                    text = member.read(_MEMBER_BYTES).decode("utf-8-sig")
                    if text.startswith("{"):
                        return _ultralytics(parse_literal(text))
                    if "label" in entry.filename.lower():  # TensorFlow Lite's own metadata
                        return Notes(labels=parse_labels(text))
    return Notes()


def onnx_notes(entries: dict[str, str]) -> Notes:
    """Each entry holds a Python literal, except the task."""
    with contextlib.suppress(*_DAMAGE):
        literals = {
            key: parse_literal(entries[key]) for key in ("names", "imgsz") if key in entries
        }
        return _ultralytics(entries | literals)
    return Notes()


def _ultralytics(notes: Any) -> Notes:
    task = notes.get("task")
    sides = notes.get("imgsz")
    size = (int(sides[1]), int(sides[0])) if isinstance(sides, list) and len(sides) == 2 else None
    return Notes(task if task in get_args(Task) else None, names_in(notes["names"]), size)
