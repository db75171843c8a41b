import random
import resource
import subprocess
import threading
import time
from pathlib import Path

import pytest

from hostcam.recording.reader import Recording
from tests.support.command import HOSTCAM, events, run, wait_for
from tests.support.recordings import recorded
from tests.support.samples import HEADER, VALUES, jpeg
from tests.support.stream import boxes, frame
from tests.support.terminal import Terminal


def test_a_replay_gives_the_events_of_the_live_run(board, tcp_board, start):
    monitor = start("monitor", board.path, "--video", tcp_board.url, "--log", "run.mcap")
    tcp_board.accept()
    for boot in range(2):
        tcp_board.send(frame(boxes((0.5, 0.5, 0.1, 0.1, 1, boot)), jpeg(boot)) + frame(b"", b"bad"))
        board.send(HEADER + VALUES * 50 + b"text\n1 2 ")
        monitor.expect("log", text="text")
        board.unplug()
        monitor.expect("link", state="down")
        board.plug()
    live = monitor.stop()
    assert events("replay", "run.mcap", "--speed", 50) == live
    run("export", "run.mcap", "run.jsonl")
    assert events("monitor", "run.mcap") == live
    assert Path("run.jsonl").read_text() == run("monitor", "run.mcap", "--json").stdout


@pytest.mark.parametrize("seed", range(4))
def test_kill_9_leaves_a_readable_start_of_what_was_sent(board, start, seed):
    """How much is missing is a matter of time, so the benchmark measures that."""
    monitor = start("monitor", board.path, "--quiet", "--log", "run.mcap")
    sent = HEADER
    board.send(sent)
    wait_for(lambda: recorded() == sent)
    for number in range(random.Random(seed).randrange(20, 200)):
        board.send(line := b"line %d\n" % number)
        sent += line
        time.sleep(0.004)
    on_disk = recorded()
    monitor.kill()
    assert sent.startswith(recorded()) and recorded().startswith(on_disk)
    assert "cut off" in run("info", "run.mcap").stderr


@pytest.mark.parametrize("form", [[], ["--plain"]])
def test_a_terminal_blocked_for_5_s_stalls_nothing(board, start, form):
    terminal = start("monitor", board.path, "--log", "run.mcap", *form, kind=Terminal)
    terminal.expect("console up" if form else "● console")
    terminal.type("\x13")  # Ctrl-S
    data = b"".join(b"%d %s\n" % (number, b"x" * 990) for number in range(5000))

    def send_paced():
        for position in range(0, len(data), 50_000):
            board.send(data[position : position + 50_000])
            time.sleep(0.05)

    sender = threading.Thread(target=send_paced, daemon=True)
    sender.start()
    sender.join(60)
    wait_for(lambda: recorded() == data)
    terminal.process.terminate()
    if form:  # which must end even though the terminal stays blocked
        assert terminal.process.wait(30) == 0
    else:
        terminal.type("\x11")
        terminal.finish()
    assert not Recording(Path("run.mcap")).cut_off


def test_a_closed_pipe_ends_the_run_unless_it_is_recording(board, start):
    recording = start("monitor", board.path, "--log", "run.mcap")
    recording.expect("link")
    recording.process.stdout.close()
    for count in (1, 2):
        board.send(HEADER)
        wait_for(lambda count=count: recorded() == HEADER * count)
    recording.process.terminate()
    assert recording.process.wait(20) == 0

    demo = start("demo")
    demo.expect("frame")
    demo.process.stdout.close()
    assert demo.process.wait(20) == 0
    assert "Error" not in demo.process.stderr.read()


def test_a_full_disk_stops_only_the_recording(board, start):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    monitor = start("monitor", board.path, "--log", "run.mcap", preexec_fn=small_disk)
    board.send(HEADER)
    wait_for(lambda: recorded() == HEADER)
    board.send(random.Random(0).randbytes(30_000).hex().encode() + b"\n")
    assert "has stopped" in monitor.expect("notice", level="error")["text"]
    board.send(VALUES)
    monitor.expect("values")
    monitor.stop(status=1)
    assert recorded().startswith(HEADER) and "run.mcap" in monitor.stderr


def test_kill_9_in_mid_frame_keeps_the_whole_frames(tcp_board, start):
    monitor = start("monitor", "--video", tcp_board.url, "--log", "run.mcap")
    tcp_board.accept()
    tcp_board.send(b"".join(frame(b"", jpeg(seed)) for seed in range(6))[:-500])
    monitor.expect("frame")
    wait_for(lambda: events("monitor", "run.mcap")[-1]["frames"] == 5)
    monitor.kill()
    run("export", "run.mcap", "pictures/")
    assert [path.read_bytes() for path in sorted(Path("pictures").iterdir())] == list(
        map(jpeg, range(5))
    )


def test_a_trickle_in_tiny_pieces_is_all_parsed(board, start):
    monitor = start("monitor", board.path, "--quiet", "--log", "run.mcap")
    data = HEADER + VALUES * 6000
    for position in range(0, len(data), 92):
        board.send(data[position : position + 92])
        time.sleep(0.001)
    wait_for(lambda: recorded() == data)
    assert monitor.stop()[-1]["value_lines"] == 6000


def test_a_full_standard_output_is_an_error_but_spares_the_recording():
    with open("/dev/full", "w") as full:
        command = [HOSTCAM, "monitor", "-", "--log", "run.mcap"]
        done = subprocess.run(command, input=HEADER, stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, recorded()) == (1, HEADER) and b"No space" in done.stderr


def test_force_spares_a_recording_that_is_being_written(board, start):
    monitor = start("monitor", board.path, "--log", "run.mcap")
    board.send(HEADER)
    wait_for(lambda: recorded() == HEADER)
    for command in (
        ["monitor", "-", "--log", "run.mcap"],
        ["repair", "run.mcap", "run.mcap"],
        ["decode", "-", "--save", "run.mcap"],
    ):
        assert "still recording" in run(*command, "--force", input=VALUES, status=1).stderr
    run("repair", "run.mcap", "copy.mcap")  # reading it is no harm
    board.send(VALUES)
    monitor.expect("values")
    monitor.stop()
    assert recorded() == HEADER + VALUES
    run("monitor", "-", "--log", "run.mcap", "--force", input=VALUES)
    assert recorded() == VALUES
