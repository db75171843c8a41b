"""Runs the commands and the Python that the manual shows, with a simulated board on the port."""

import contextlib
import re
import shlex
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from hostcam.cli.group import cli
from tests.checks.compare import boards
from tests.support import recordings, shared
from tests.support.command import run
from tests.support.samples import jpeg
from tests.support.stream import frame, tunables

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
COMMANDS = cli.list_commands(None)
MODEL = "yolov8n_coco_224"


def commands_on(page):
    pattern = rf"^ *hostcam ((?:{'|'.join(COMMANDS)})\b.*)"
    return re.findall(pattern, PAGES[page].read_text(), re.MULTILINE)


@pytest.fixture
def desk(board, tcp_board):
    """The files that the manual speaks of, and a board that sees two dogs."""
    for name, source in {
        "model.tflite": f"models/{MODEL}.tflite",
        "labels.txt": "labels/coco80.txt",
        "photo.jpg": "zoo/pets.jpg",
        "dump.bin": "sima/invented_mla_output.bin",
        "0_boxdecoder.json": "sima/invented_boxdecoder.json",
    }.items():
        shutil.copy(shared.DATA / source, name)
    with np.load(shared.DATA / f"golden/{MODEL}__pets.npz") as golden:
        dogs = golden["in0"][0].view(np.uint8) ^ 0x80
    console = boards.log(boards.passes(MODEL, [dogs, dogs[:, ::-1]]))

    def print_passes():
        with contextlib.suppress(OSError):
            while board.is_plugged:
                board.send(console)
                time.sleep(0.1)

    def stream():
        while board.is_plugged:
            with contextlib.suppress(OSError):
                tcp_board.accept()
                while True:
                    tcp_board.send(frame(tunables(confidence=400), jpeg()))
                    time.sleep(0.05)

    for work in (print_passes, stream):
        threading.Thread(target=work, daemon=True).start()


@shared.needed
@pytest.mark.parametrize("page", [page for page in PAGES if commands_on(page)])
def test_the_commands_run(page, desk, board, tcp_board):
    if not any("--log run.mcap" in line for line in commands_on(page)):
        recordings.write("run.mcap", recordings.TWO_BOOTS)
    video = ["--video", tcp_board.url]  # where a real board's would be found over USB
    additions = {"monitor": [*video, "--duration", 3], "set": video}
    for line in commands_on(page):
        words = shlex.split(line.replace("/dev/ttyACM0", str(board.path)), comments=True)
        run(*words, *additions.get(words[0], []), status=0)


@shared.needed
def test_the_python_runs(desk, board):
    recordings.write("run.mcap", recordings.TWO_BOOTS)
    check, reading = re.findall(r"```python\n(.*?)```", PAGES["python.md"].read_text(), re.DOTALL)
    Path("test_board.py").write_text(check.replace("/dev/ttyACM0", str(board.path)))
    subprocess.run([sys.executable, "-m", "pytest", "-q", "test_board.py"], check=True)
    assert b"(96, 160, 3)" in subprocess.check_output([sys.executable, "-c", reading])


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    text = PAGES[page].read_text()
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        path = PAGES[page].parent / (target or page)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [one.lower().replace(" ", "-") for one in headings], anchor


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_and_the_manual_the_command(command):
    assert f"  hostcam {command}" in run(command, "--help").stdout.partition("Example")[2]
    assert f"| `{command}" in PAGES["commands.md"].read_text()


def test_version_and_completion():
    assert re.fullmatch(r"hostcam, version \d+\.\d+\.\d+\n", run("--version").stdout)
    asking = {"_HOSTCAM_COMPLETE": "bash_complete", "COMP_WORDS": "hostcam mon", "COMP_CWORD": "1"}
    assert run(env=asking).stdout == "plain,monitor\n"
