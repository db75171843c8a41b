"""What kind of SOURCE a name stands for. A file is known by its content, and else by its ending."""

import re
from enum import Flag, auto
from pathlib import Path

from hostcam import limits
from hostcam.errors import HostcamError, UsageError
from hostcam.recording.format import CHUNK_MARK, MAGIC
from hostcam.sources.console_file import as_utf8


class Kind(Flag):
    PORT = auto()  # a serial port or a pyserial URL. With no name, the attached board's
    LOG = auto()  # a saved console log, a pipe or standard input
    RECORDING = auto()
    NPZ = auto()
    DUMP = auto()  # raw tensor bytes, which --spec describes
    MODEL = auto()
    STREAM = auto()  # the board's video without its console, as `set` asks for

    CONSOLES = PORT | LOG | RECORDING
    TENSORS = NPZ | DUMP
    ANY = CONSOLES | TENSORS | MODEL


_NOUNS = {
    Kind.LOG: "a console log",
    Kind.RECORDING: "a recording",
    Kind.NPZ: "a NumPy file of tensors",
    Kind.MODEL: "a model file",
}
_STARTS = {
    re.escape(MAGIC): Kind.RECORDING,
    rb"PK\x03\x04|\x93NUMPY": Kind.NPZ,
    rb"....TFL3": Kind.MODEL,
    # ONNX: the format's version, and the exporter's name.
    rb"\x08[\x01-\x20]\x12[\x00-\x40][a-zA-Z][\w .-]{3}": Kind.MODEL,
}
_UNREADABLE_STARTS = {
    rb"\Z": "empty",
    rb"\x1f\x8b\x08|\xfd7zXZ|\x28\xb5\x2f\xfd|BZh\d1AY": "compressed. Unpack it first",
    rb"\xff\xd8\xff[\xdb\xe0\xe1]\0|\x89PNG\r\n": "a picture",
}
# A file whose start is damaged goes by these, so that its own reader says what is wrong.
_ENDINGS = {".mcap": Kind.RECORDING, ".tflite": Kind.MODEL, ".onnx": Kind.MODEL}
_ENDINGS |= {".npz": Kind.NPZ, ".npy": Kind.NPZ, ".log": Kind.LOG, ".txt": Kind.LOG}
_C_ENDINGS = (".h", ".hpp", ".c", ".cc", ".cpp", ".ino")
_C_NUMBER = rb"\s{0,99}+-?\d[\w.+-]{0,24}+ ?,"  # bounded, so that a search stays linear

_SAMPLE_BYTES = 1 << 16  # hundreds of lines, and judged in a few milliseconds
# Control characters other than a tab or a colour code's, and what was no UTF-8.
_NOT_TEXT = "[\0-\x08\x0a-\x1a\x1c-\x1f\x7f\ufffd]"
_WORD = rb"[a-z]{4}"
_SHORTEST_TEXT = 8  # "1 2 3 4" and its newline
_TEXT_SHARE = 0.5  # real logs reach 0.93 or more, and real tensors of some size 0.12


def identify(name: str | None, wanted: Kind, has_spec: bool) -> Kind:
    """Raises unless it is one of the `wanted` kinds."""
    path = Path(name or "")
    if Kind.STREAM in wanted:
        return Kind.STREAM
    if name == "-" or path.is_fifo():
        kind = Kind.LOG  # `check_console` looks at it once it is being read
    elif path.is_file():
        kind = _identify_file(path, may_be_dump=has_spec and Kind.DUMP in wanted)
    elif name and path.is_dir():
        raise UsageError(f"{name} is a folder.", what_hostcam_reads())
    elif Kind.PORT not in wanted or path.suffix.lower() in _ENDINGS:
        raise HostcamError(f"There is no file {name}.", "Check the path.")
    else:
        kind = Kind.PORT
    if wanted == Kind.RECORDING and path.is_file():
        return wanted  # its reader knows best
    if kind not in wanted:
        what = _NOUNS[kind] if path.is_file() else "a pipe"
        hint = "`hostcam describe` says what a file holds."
        raise UsageError(f"{name} is {what}, which this command does not read.", hint)
    return kind


def check_console(name: str, start: bytes) -> None:
    """Only a console can come through a pipe, since other files are not read in order."""
    if start and (kind := _by_start(name, start)):
        raise HostcamError(f"{name} is {_NOUNS[kind]}.", "Name the file itself, without a pipe.")


def what_hostcam_reads() -> str:
    from hostcam.protocol.console import plotter  # these load NumPy
    from hostcam.protocol.console.printouts import DIALECTS

    titles = ", ".join([*(dialect.title for dialect in DIALECTS), plotter.TITLE])
    return (
        "hostcam reads its own recordings, .tflite and .onnx models, .npz and .npy files, raw .bin "
        "dumps with --spec, "
        f"and consoles that print the `@hc` lines of `hostcam sketch` or those of: {titles}."
    )


def _by_start(name: object, start: bytes) -> Kind | None:
    for pattern, what in _UNREADABLE_STARTS.items():
        if re.match(pattern, start):
            raise HostcamError(f"{name} is {what}.", what_hostcam_reads())
    found = (kind for pattern, kind in _STARTS.items() if re.match(pattern, start, re.DOTALL))
    return next(found, Kind.RECORDING if CHUNK_MARK in start else None)


def _identify_file(path: Path, may_be_dump: bool) -> Kind:
    from hostcam.protocol.console.parser import tells_of_a_model  # loads NumPy

    with path.open("rb") as file:
        start = file.read(limits.MIB)
    if kind := _by_start(path, start):
        return kind
    if (ending := path.suffix.lower()) == ".log":
        return Kind.LOG
    start = b"".join(as_utf8(iter([start])))
    sample = start[:_SAMPLE_BYTES]
    is_text = _is_text(sample)
    # A console can print an array too, among its other lines.
    if _is_c_array(sample, ending) and not tells_of_a_model(start):
        cause = f"{path} is a C array. If it holds a model, give the file that it was made from."
        raise HostcamError(cause, what_hostcam_reads())
    if ending in _ENDINGS and not is_text:
        return _ENDINGS[ending]
    # A few bytes of a tensor, or a map of classes, can be text by chance, but without words.
    looks_raw = not is_text or (ending in (".bin", ".raw") and not re.search(_WORD, sample))
    return Kind.DUMP if may_be_dump and looks_raw and not tells_of_a_model(start) else Kind.LOG


def _is_c_array(sample: bytes, ending: str) -> bool:
    if not re.search(rb"\{" + _C_NUMBER, sample):
        return False
    return ending in _C_ENDINGS or len(re.sub(_C_NUMBER, b"", sample)) < len(sample) / 2


def _is_text(data: bytes) -> bool:
    """Whether most of it is whole lines of text. A board's reset leaves some junk among those."""
    text = data.decode(errors="replace")
    *lines, unfinished = re.split(r"[\r\n]", text)
    if unfinished.count(" ") > 1:
        lines.append(unfinished)
    clean = sum(len(line) + 1 for line in lines if line and not re.search(_NOT_TEXT, line))
    return clean >= _SHORTEST_TEXT and clean > _TEXT_SHARE * len(text)
