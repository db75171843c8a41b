"""Every other feature, on a usual input and on one ten times its size. Growth should be linear."""

import itertools
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hostcam.packets import Console, Video
from scripts.bench import inputs
from tests.support import recordings, shared
from tests.support.command import HOSTCAM
from tests.support.samples import HEADER
from tests.support.stream import boxes

API = "import hostcam, sys\nsum(hasattr(e, 'values') for e in hostcam.open(sys.argv[1]))"
# Linux starts a child's peak memory at its parent's, so a small parent does the measuring.
MEASURED = (
    "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL, check=True);"
    "u = r.getrusage(r.RUSAGE_CHILDREN); print(u.ru_utime + u.ru_stime, u.ru_maxrss / 1000)"
)


def record(path: str, pictures: list[bytes], seconds: int) -> None:
    lines, found = (
        inputs.value_lines(4, 0)[:3000].rpartition(b"\n")[0] + b"\n",
        boxes((0.5, 0.5, 0.3, 0.3, 1, 0)),
    )
    packets = [Console(0, HEADER)]
    for number, picture in zip(range(30 * seconds), itertools.cycle(pictures)):
        packets += [Video(number / 30, picture, found), Console(number / 30, lines)]
    recordings.write(path, packets)


def record_lines(path: str, count: int) -> None:
    lines = [HEADER, *(f"{inputs.value_line()}\r\n".encode() for _ in range(count))]
    recordings.write(path, [Console(n / 50, line) for n, line in enumerate(lines)], per_chunk=9)


def cases(times: int) -> Iterator[tuple[str, list[str]]]:
    """Writes each input, then gives the commands that read it."""
    size, in_turn = 2_000_000 * times, (inputs.text_line, inputs.value_line)
    logs = {
        "2 MB of value lines": HEADER + inputs.value_lines(4, size),
        "2 MB of text": HEADER + inputs.in_turn(size, inputs.text_line),
        "2 MB of text and values in turn": HEADER + inputs.in_turn(size, *in_turn),
        "2 MB of plotter lines": inputs.in_turn(size, inputs.plotter_line),
        "50 passes": inputs.pass_lines(50 * times),
    }
    for name, data in logs.items():
        Path("in.log").write_bytes(data)
        for form in ("describe", "monitor --plain", "monitor --json"):
            yield f"`{form}`, {name}", [HOSTCAM, *form.split(), "in.log"]
        yield f"Python API, {name}", [sys.executable, "-c", API, "in.log"]
    yield "`decode --save`, 50 passes", [HOSTCAM, "decode", "in.log", "--save", "o.npz", "--force"]

    Path("in.log").write_bytes(inputs.segmentation_passes(times))
    for form in ("decode", "monitor --json"):
        yield f"`{form}`, a pass of 513x513x21 floats", [HOSTCAM, *form.split(), "in.log"]
    yield "Python API, a pass of 513x513x21 floats", [sys.executable, "-c", API, "in.log"]

    record_lines("in.mcap", 3000 * times)
    for form in ("info in.mcap", "export in.mcap o.csv --force", "export in.mcap o.npz --force"):
        yield (
            f"`{form.replace(' in.mcap', '').removesuffix(' --force')}`, 60 s at 50 lines/s",
            [HOSTCAM, *form.split()],
        )
    yield "Python API, 60 s at 50 lines/s", [sys.executable, "-c", API, "in.mcap"]

    record("in.mcap", inputs.clip(30), 6 * times)
    for name in ("o.txt", "o.jsonl", "o.csv", "o.npz", "o.mkv", "o/", "o/ --annotate"):
        yield (
            f"`export {name}`, 6 s recorded",
            [HOSTCAM, "export", "in.mcap", *name.split(), "--force"],
        )
    for form in ("info in.mcap", "repair in.mcap o.mcap --force", "replay in.mcap --speed 1000"):
        yield f"`{form.split()[0]}`, 6 s recorded", [HOSTCAM, *form.split()]
    yield "Python API, 6 s recorded", [sys.executable, "-c", API, "in.mcap"]
    for size in ((1920, 1080), (2592, 1944)):
        record("in.mcap", inputs.clip(2, *size), times)
        yield (
            "`monitor --log`, 1 s of {}x{}".format(*size),
            [HOSTCAM, "monitor", "in.mcap", "--log", "o.mcap", "--force"],
        )

    # The rest needs real tensors and logs.
    for dialect in sorted(shared.DATA.glob("consoles/[!n]*/")) + sorted(
        shared.DATA.glob("consoles/nnom/")
    ):
        sample = b"".join(log.read_bytes() for log in sorted(dialect.iterdir()))
        Path("in.log").write_bytes(sample * (500_000 // len(sample)) * times)
        yield (
            f"`monitor --json`, 0.5 MB of {dialect.name}",
            [HOSTCAM, "monitor", "in.log", "--json"],
        )
    golden = {
        case["family"]: name for name, case in shared.load("golden/expected.json", {}).items()
    }
    for family, name in golden.items():
        with np.load(shared.DATA / f"golden/{name}.npz") as one:
            arrays = {
                key: one[key].repeat(20 * times, 0) if "out" in key else one[key]
                for key in one
                if key != "in0"
            }
        np.savez("in.npz", **arrays)
        yield f"`decode`, 20 passes of {family}", [HOSTCAM, "decode", "in.npz", "--json"]


def report(words: list[str]) -> None:
    results: dict[str, list[str]] = {}
    for times in (1, 10):
        for name, command in cases(times):
            if all(word in name for word in words):
                done = subprocess.run(
                    [sys.executable, "-c", MEASURED, *command], capture_output=True
                )
                assert done.returncode == 0, done.stderr
                results.setdefault(name, []).extend(f"{float(x):.3g}" for x in done.stdout.split())
    print("| Work | CPU s | Peak MB | Ten times: CPU s | Peak MB |\n|---|---|---|---|---|")
    for name, figures in results.items():
        print(f"| {name} | {' | '.join(figures)} |")
