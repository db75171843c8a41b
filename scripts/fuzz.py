"""Coverage-guided fuzzing of one parser. Anything but a HostcamError is a fault.

.venv/bin/pip install atheris
.venv/bin/python -m scripts.fuzz TARGET CORPUS_FOLDER -max_total_time=300
"""

import contextlib
import json
import sys
import tempfile
import warnings
import zipfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["hostcam"]):
    import hostcam
    from hostcam.errors import HostcamError
    from hostcam.events import Described, Layers
    from hostcam.models.notes import appended_notes
    from hostcam.packets import Console, Link
    from hostcam.protocol.neuro_n6.frames import FrameParser
    from hostcam.protocol.neuro_n6.records import Scrubber
    from hostcam.recording.reader import Recording
    from hostcam.render import jsonl, plain, tables
    from hostcam.render.canvas import compose
    from hostcam.render.scene import Scene

from tests.support.samples import events_of, hc, new_pipeline

FOLDER = tempfile.TemporaryDirectory()


def show(events) -> str:
    """Through every consumer, since a parser's fault is often what it lets through."""
    scene, text = Scene(), ""
    for event in events:
        text += jsonl.lines(event)
        assert all(line.isprintable() for line in plain.lines(event).split("\n"))
        scene = scene.after(event)
        if isinstance(event, Described):
            tables.tensor_table([event.spec], 200)
        elif isinstance(event, Layers):
            tables.layer_table(event.layers)
    if canvas := compose(scene, 0):
        canvas.finished(64)
    return text


def saved(name: str, data: bytes) -> Path:
    path = Path(FOLDER.name, name)
    path.write_bytes(data)
    return path


def console(data: bytes) -> None:
    cut, end = len(data) // 3, Link(0, "console", "down", "")
    in_two = events_of([Console(0, data[:cut]), Console(0, data[cut:]), end])
    assert show(events_of([Console(0, data), end])) == show(in_two)


def passes(data: bytes) -> None:
    """With right checksums, which a fuzzer would never find by itself."""
    console(b"".join(map(hc, data.decode(errors="replace").split("\n"))))


def stream(data: bytes) -> None:
    parser, cut = FrameParser(Scrubber()), len(data) // 3
    packets = [*parser.feed(0, data[:cut]), *parser.feed(0, data[cut:]), *parser.close(0, True)]
    show(events_of(packets))


def recording(data: bytes) -> None:
    opened = Recording(saved("in.mcap", data))
    show(events_of([*opened.packets(), *opened.packets(since=3)]))


def npz(data: bytes) -> None:
    """Either a whole archive, or its members, which the zip's checksum would shield."""
    path = saved("in.npz", data)
    if not data.startswith(b"PK"):
        with zipfile.ZipFile(path, "w") as archive:
            for name, member in zip(
                ("out0", "scale0", "zero_point0", "in0"), data.split(b"|||"), strict=False
            ):
                archive.writestr(f"{name}.npy", member)
    show(hostcam.open(path))


def spec(data: bytes) -> None:
    show(hostcam.open(saved("dump.bin", bytes(range(256)) * 9), spec=saved("spec.json", data)))


def labels(data: bytes) -> None:
    with contextlib.suppress(HostcamError):
        new_pipeline(labels=saved("labels.txt", data))
    new_pipeline(priors=saved("priors.npy", data))


def model_notes(data: bytes) -> None:
    """Either the end of a model file, or the one member of the zip that exporters append."""
    if not data.startswith(b"PK"):
        with zipfile.ZipFile(saved("notes.zip", b""), "w") as archive:
            archive.writestr(("metadata.json", "temp_meta.txt", "labels.txt")[len(data) % 3], data)
        data = Path(archive.filename).read_bytes()
    json.dumps(appended_notes(data))


TARGETS = {
    one.__name__: one
    for one in (console, passes, stream, recording, npz, spec, labels, model_notes)
}


def attempt(data: bytes) -> None:
    with contextlib.suppress(HostcamError):
        target(data)


warnings.simplefilter("error", RuntimeWarning)
target = TARGETS[sys.argv.pop(1)]
atheris.Setup(sys.argv, attempt)
atheris.Fuzz()
