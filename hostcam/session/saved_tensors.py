"""Tensors saved without a console, as the events that a board would have given."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from hostcam import limits
from hostcam.errors import HostcamError
from hostcam.events import Described, Event, Pass
from hostcam.packets import Notice
from hostcam.protocol.console import passes
from hostcam.session.pipeline import Pipeline
from hostcam.session.settings import Settings
from hostcam.session.user_files import read_bounded, read_json
from hostcam.session.wiring import is_recording
from hostcam.sources.console_file import as_utf8
from hostcam.tensors import sima
from hostcam.tensors.layouts import dense
from hostcam.tensors.npz import read_npz
from hostcam.tensors.spec import Tensor, TensorSpec

# Control characters other than a tab or a colour code's, and what was no UTF-8.
_NOT_TEXT = re.compile("[\0-\x08\x0a-\x1a\x1c-\x1f\x7f\ufffd]")
_SAMPLE_BYTES = 1 << 16
_TEXT_SHARE = 0.5  # real logs reach 0.93 or more, and real tensors of some size 0.12
_SHORTEST_TEXT = 8  # "1 2 3 4" and its newline. A few bytes of a tensor can be text by chance


def saved_tensors(
    path: Path, settings: Settings, padding: sima.Padding | None = None
) -> Iterator[Event] | None:
    """None if the file is a console log or a recording, rather than an .npz or a raw dump."""
    if path.suffix.lower() == ".npz":
        found: Iterable[Event] = (
            Pass(0, number, *one) for number, one in enumerate(read_npz(path), 1)
        )
    elif settings.spec and path.is_file() and not _is_console(path):
        found = _dump(read_bounded(path, limits.PASS_BYTES), settings, padding)
    else:
        return None
    return _analysed(found, settings.pipeline())


def _analysed(found: Iterable[Event], pipeline: Pipeline) -> Iterator[Event]:
    is_first = True
    for event in found:
        if is_first and isinstance(event, Pass):
            specs = tuple(tensor.spec for tensor in filter(None, [event.input, *event.outputs]))
            yield from pipeline.analyse(Described(0, spec, specs) for spec in specs)
            is_first = False
        yield from pipeline.analyse([event])
    yield from pipeline.finish()
    yield pipeline.summary


def _is_console(path: Path) -> bool:
    if is_recording(path) or path.suffix.lower() in (".log", ".txt"):
        return True
    marker = f"{passes.PREFIX}data ".encode()
    with path.open("rb") as file:
        blocks = as_utf8(iter(lambda: file.read(limits.MIB), b""))
        first = next(blocks, b"")
        return _is_text(first[:_SAMPLE_BYTES]) or any(
            marker in one for one in chain([first], blocks)
        )


def _is_text(data: bytes) -> bool:
    """Whether most of it is whole lines of text. A board's reset leaves some junk among those."""
    text = data.decode(errors="replace")
    lines = re.split(r"[\r\n]", text)[:-1]
    clean = sum(len(line) + 1 for line in lines if line and not _NOT_TEXT.search(line))
    return clean >= _SHORTEST_TEXT and clean > _TEXT_SHARE * len(text)


def _dump(data: bytes, settings: Settings, padding: sima.Padding | None) -> list[Event]:
    document = read_json(Path(settings.spec)) if settings.spec else None
    if not sima.is_sima(document):
        outputs = [
            settings.hints.correct(spec) for spec in settings.hints.tensors if spec.io == "out"
        ]
        return [Pass(0, number, one) for number, one in enumerate(_split(data, outputs), 1)]
    dump = sima.read_dump(data, document, padding)
    outputs_found = tuple(tensor for tensor in dump.tensors if tensor.spec.io == "out")
    sent = next((tensor for tensor in dump.tensors if tensor.spec.io == "in"), None)
    return [*(Notice(0, note) for note in dump.notes), Pass(0, 1, outputs_found, sent, dump.view)]


def _split(data: bytes, outputs: list[TensorSpec]) -> Iterator[tuple[Tensor, ...]]:
    """The outputs lie back to back, one pass after another."""
    needed = sum(spec.nbytes for spec in outputs)
    if not outputs or not all(spec.fits for spec in outputs):
        raise HostcamError("--spec has no outputs whose bytes fit their shapes.")
    if not data or len(data) % needed:
        raise HostcamError(
            f"The dump has {len(data):,} bytes, but its description needs {needed:,} a pass.",
            "Check that the dump is whole, and that --spec is of the same model.",
        )
    position = 0
    while position < len(data):
        tensors = []
        for spec in outputs:
            raw = np.frombuffer(data, spec.storage, spec.size, position)
            tensors.append(dense(Tensor(spec, raw.reshape(spec.memory_shape))))
            position += spec.nbytes
        yield tuple(tensors)
