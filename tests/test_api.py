import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import hostcam
from hostcam.packets import Checkpoint, Notice
from hostcam.recording.reader import Recording
from tests.support import recordings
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
