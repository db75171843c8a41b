"""What kind of SOURCE a name stands for. A file is known by its content, and else by its ending."""

import re
from enum import Flag, auto
from pathlib import Path

from hostcam import limits
from hostcam.errors import HostcamError, UsageError
from hostcam.recording.format import MAGIC
from hostcam.sources.console_file import as_utf8


class Kind(Flag):
    PORT = auto()  # a serial port or a pyserial URL. With no name, the attached board's
    LOG = auto()  # a saved console log, a pipe or standard input
    RECORDING = auto()
    NPZ = auto()
    DUMP = auto()  # raw tensor bytes, which --spec describes
    MODEL = auto()
    STREAM = auto()  # the board's video stream without its console. It has to be asked for

    CONSOLES = PORT | LOG | RECORDING
    TENSORS = NPZ | DUMP
    ANY = CONSOLES | TENSORS | MODEL


_NOUNS = {
    Kind.LOG: "a console log",
    Kind.RECORDING: "a recording",
    Kind.NPZ: "an .npz of tensors",
    Kind.MODEL: "a model file",
}
_STARTS = {re.escape(MAGIC): Kind.RECORDING, rb"PK\x03\x04": Kind.NPZ, rb"....TFL3": Kind.MODEL}
# A file whose start is damaged goes by these, so that its own reader says what is wrong.
_ENDINGS = {".mcap": Kind.RECORDING, ".npz": Kind.NPZ, ".tflite": Kind.MODEL, ".onnx": Kind.MODEL}
_ENDINGS |= {".log": Kind.LOG, ".txt": Kind.LOG}
_C_ENDINGS = (".h", ".hpp", ".c", ".cc", ".cpp")
_C_ARRAY = re.compile(rb"\]\s*(?:\w+\s*)?=\s*\{\s*(?:0[xX]\w{1,2}|\d{1,3})\s*,")
_C_BYTE = re.compile(rb"\s*0[xX]\w\w,")

_SAMPLE_BYTES = 1 << 16
# Control characters other than a tab or a colour code's, and what was no UTF-8.
_NOT_TEXT = re.compile("[\0-\x08\x0a-\x1a\x1c-\x1f\x7f\ufffd]")
_TEXT_SHARE = 0.5  # real logs reach 0.93 or more, and real tensors of some size 0.12
_SHORTEST_TEXT = 8  # "1 2 3 4" and its newline. A few bytes of a tensor can be text by chance


def identify(name: str | None, wanted: Kind, has_spec: bool) -> Kind:
    """Raises unless it is one of the `wanted` kinds."""
    if Kind.STREAM in wanted:
        return Kind.STREAM
    path = Path(name or "")
    if name == "-" or path.is_fifo():
        kind = Kind.LOG
    elif path.is_file():
        kind = _identify_file(path, may_be_dump=has_spec and Kind.DUMP in wanted)
    elif name and path.is_dir():
        raise UsageError(f"{name} is a folder.", what_hostcam_reads())
    elif Kind.PORT not in wanted or path.suffix.lower() in _ENDINGS:
        raise HostcamError(f"There is no file {name}.", "Check the path.")
    else:
        kind = Kind.PORT
    if wanted == Kind.RECORDING and path.is_file():
        return wanted  # its reader knows best, also if the file's start is lost
    if kind not in wanted:
        nouns = " or ".join(noun for other, noun in _NOUNS.items() if other in wanted)
        raise UsageError(
            f"{name} is {_NOUNS[kind]}, and this command reads {nouns}.",
            "`hostcam describe` reads every kind, and `hostcam decode` an .npz.",
        )
    return kind


def what_hostcam_reads() -> str:
    from hostcam.protocol.console.parser import DIALECTS  # loads NumPy

    return (
        "hostcam reads its own recordings, .tflite models, .npz files of tensors, raw dumps with "
        "--spec, and consoles that print the `@hc` lines of `hostcam sketch` or those of: "
        + ", ".join(dialect.title for dialect in DIALECTS)
        + "."
    )


def _identify_file(path: Path, may_be_dump: bool) -> Kind:
    with path.open("rb") as file:
        start = file.read(_SAMPLE_BYTES)
    for pattern, kind in _STARTS.items():
        if re.match(pattern, start, re.DOTALL):
            return kind
    sample, ending = b"".join(as_utf8(iter([start]))), path.suffix.lower()
    if unreadable := _unreadable(sample, ending):
        raise HostcamError(f"{path} is {unreadable}.", what_hostcam_reads())
    if _is_text(sample):
        return Kind.LOG
    if ending in _ENDINGS:
        return _ENDINGS[ending]
    return Kind.DUMP if may_be_dump and not _has_pass_lines(path) else Kind.LOG


def _unreadable(sample: bytes, ending: str) -> str:
    """What the file is, if hostcam knows it to be something that it cannot read."""
    if not sample:
        return "empty"
    if sample.startswith(b"\x93NUMPY"):
        return "one NumPy array. Save it with numpy.savez, under the name out0"
    # A console can print an array too, among its other lines.
    if _C_ARRAY.search(sample) and (
        ending in _C_ENDINGS or len(_C_BYTE.sub(b"", sample)) < _TEXT_SHARE * len(sample)
    ):
        return "a C array. If it holds a model, give the .tflite file that it was made from"
    return ""


def _is_text(data: bytes) -> bool:
    """Whether most of it is whole lines of text. A board's reset leaves some junk among those."""
    text = data.decode(errors="replace")
    *lines, unfinished = re.split(r"[\r\n]", text)
    if unfinished.count(" ") > 1:
        lines.append(unfinished)
    clean = sum(len(line) + 1 for line in lines if line and not _NOT_TEXT.search(line))
    return clean >= _SHORTEST_TEXT and clean > _TEXT_SHARE * len(text)


def _has_pass_lines(path: Path) -> bool:
    with path.open("rb") as file:
        blocks = as_utf8(iter(lambda: file.read(limits.MIB), b""))
        return any(b"@hc data " in block for block in blocks)
