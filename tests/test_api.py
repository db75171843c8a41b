import math
import subprocess
import sys
import threading
import typing
from pathlib import Path

import numpy as np
import pytest

import hostcam
from hostcam.packets import Checkpoint, Notice
from hostcam.recording.reader import Recording
from tests.support import recordings, shared
from tests.support.command import run
from tests.support.samples import HEADER, REAL_VALUES, VALUES, hc_description, hc_pass


def test_a_live_board_gives_arrays_takes_a_line_and_is_recorded(board):
    raw = np.array([[-128, 0, 127]], np.int8)
    board.send(HEADER + VALUES)
    with hostcam.open(board.path, log="run.mcap") as session:
        assert session.wait_for(hostcam.Values).values[0] == pytest.approx(REAL_VALUES)
        session.send("go")
        assert board.received(timeout=10) == b"go\n"
        board.send(hc_description("out[0]", raw, 0.5, -128) + b"".join(hc_pass(1, out0=raw)))
        (output,) = session.wait_for(hostcam.Pass).outputs
        with pytest.raises(hostcam.HostcamError, match="No Frame event"):
            session.wait_for(hostcam.Frame, timeout=0.1)
    assert (output.raw.tolist(), output.values.tolist()) == (raw.tolist(), [[0, 64, 127.5]])
    with hostcam.open("run.mcap") as session:
        assert list(session)[-1].passes == 1
    with hostcam.open(board.path) as session:  # so the first session has let go of the port
        assert session.wait_for(hostcam.Link).state == "up"


def test_a_recording_gives_images():
    with hostcam.open(recordings.write("run.mcap", recordings.TWO_BOOTS)) as session:
        frames = [event for event in session if isinstance(event, hostcam.Frame)]
    assert [frame.image().shape for frame in frames] == [(96, 160, 3)] * 5


def test_a_session_that_is_never_closed_keeps_its_recording(board):
    board.send(HEADER + VALUES)
    script = f"import hostcam; s = hostcam.open({str(board.path)!r}, log='run.mcap')"
    subprocess.run([sys.executable, "-c", f"{script}; s.wait_for(hostcam.Values)"], check=True)
    assert recordings.recorded() == HEADER + VALUES
    assert Recording(Path("run.mcap")).flaws == []


def test_a_session_that_is_dropped_lets_go_of_the_port(board):
    for number in range(2):
        board.send(HEADER)
        hostcam.open(board.path, log=f"{number}.mcap").wait_for(hostcam.Described)
        assert Recording(Path(f"{number}.mcap")).flaws == []


@pytest.mark.parametrize("is_read", [False, True])
def test_any_failure_of_the_recorder_is_raised(board, is_read):
    session = hostcam.open(board.path, log="run.mcap")
    session.recorder.note(Checkpoint(math.nan, "[]"))  # a time that cannot be written
    if is_read:
        board.send(HEADER)
        assert "has stopped: ValueError" in session.wait_for(Notice).text
    with pytest.raises(hostcam.HostcamError, match="mcap has stopped"):
        session.close()


def test_a_session_that_is_dropped_on_a_daemon_thread_is_closed(board):
    board.send(HEADER)

    def look():
        hostcam.open(board.path, log="run.mcap").wait_for(hostcam.Described)

    thread = threading.Thread(target=look, daemon=True)
    thread.start()
    thread.join()
    assert (recordings.recorded(), Recording(Path("run.mcap")).flaws) == (HEADER, [])


def test_a_forked_child_leaves_the_session_alone(board):
    board.send(HEADER)
    script = f"""if True:
        import os, sys, hostcam
        session = hostcam.open({str(board.path)!r}, log="run.mcap")
        session.wait_for(hostcam.Described)
        if not os.fork():
            sys.exit()
        os.wait()"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", script], check=True, timeout=30)
    assert (recordings.recorded(), Recording(Path("run.mcap")).flaws) == (HEADER, [])


def test_every_event_is_exported_and_listed_and_nothing_else():
    events = {kind.__name__: kind for kind in typing.get_args(hostcam.Event)}
    assert {name: getattr(hostcam, name) for name in events} == events
    others = {"open", "compare", "Comparison", "Session", "HostcamError", "Event"}
    others |= {"Tensor", "TensorSpec", "Prediction", "Detection", "Score"}
    assert set(dir(hostcam)) == set(hostcam.__all__) == events.keys() | others
    for name in ("Path", "Options", "UsageError", "open_session", "os"):
        assert not hasattr(hostcam, name)


def test_an_npz_and_its_raw_dump_give_the_same_passes():
    raw = np.arange(-10, 10, dtype=np.int8).reshape(2, 10)
    np.savez("saved.npz", out0=raw, scale0=0.5, zero_point0=-10)
    Path("spec.json").write_text(run("describe", "saved.npz", "--json").stdout)
    Path("dump.bin").write_bytes(raw.tobytes())
    for name, spec in (("saved.npz", None), (Path("dump.bin"), "spec.json")):
        with hostcam.open(name, spec=spec) as session:
            passes = [event for event in session if isinstance(event, hostcam.Pass)]
        assert [whole.outputs[0].values[0, -1] for whole in passes] == [4.5, 9.5]


@shared.needed
def test_a_model_file_gives_its_tensors():
    with hostcam.open(shared.DATA / "models/vww_96.tflite") as session:
        described = session.wait_for(hostcam.Described)
    assert [spec.memory_shape for spec in described.tensors] == [(1, 96, 96, 3), (1, 2)]


def test_a_part_of_a_recording():
    path = recordings.write("run.mcap", recordings.TWO_BOOTS)
    with hostcam.open(path, since=10, until=12) as session:
        runs = [event for event in session if isinstance(event, hostcam.Values)]
    assert [(block.t, block.spec.scale) for block in runs] == [(10.5, 0.5), (11.5, 0.5)]


@pytest.mark.parametrize(
    "arguments",
    [
        {"source": "absent.log"},
        {"source": "."},
        {"source": "nul\0"},
        {"source": 3},
        {"source": "x" * 5000},
        *({name: "absent"} for name in ("labels", "spec", "model", "priors", "video")),
        *({name: "."} for name in ("labels", "spec", "model", "priors")),
        *({name: "x.log"} for name in ("spec", "model", "priors", "log", "video")),
        *({name: "high"} for name in ("conf", "iou", "fps", "baud", "size", "since", "anchors")),
        *({name: "other"} for name in ("dtype", "family", "padding")),
        *({name: ["list"]} for name in ("dtype", "family", "padding", "labels", "video")),
        {"priors": np.zeros((3, 4))},
        {"baud": 10**400},
        {"conf": 25},
        {"anchors": [1, 2]},
        {"since": 1},
        {"log": "x.log/run.mcap"},
    ],
    ids=lambda arguments: repr(arguments)[:40],
)
def test_every_failure_is_a_hostcam_error(arguments):
    Path("x.log").write_bytes(HEADER + VALUES)
    with (
        pytest.raises(hostcam.HostcamError),
        hostcam.open(**{"source": "x.log"} | arguments) as log,
    ):
        list(log)


def test_wrong_calls_on_a_session_are_hostcam_errors(board):
    with hostcam.open(board.path) as session:
        for call in (
            lambda: session.send(b"bytes"),
            lambda: session.wait_for(hostcam.Pass, timeout=None),
            lambda: session.wait_for(hostcam.Pass | hostcam.Frame, timeout=0.05),
        ):
            with pytest.raises(hostcam.HostcamError):
                call()
