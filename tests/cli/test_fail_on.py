from pathlib import Path

import numpy as np
import pytest

from hostcam.packets import Console, Loss
from tests.support import recordings
from tests.support.command import report, run
from tests.support.samples import BOOT, HEADER, VALUES, hc_description, hc_pass
from tests.support.terminal import Terminal

CRASH = b"\r\n=== [ERRDUMP] Neuro N6 BusFault  tick=1 ms ===\r\n=== [ERRDUMP] end ===\r\n"
NO_CAMERA = b"[VISION] camera 'OV5640' did not start (rc=-2, expected chip 0x5640). Check it.\r\n"
SCORES = np.arange(10, dtype=np.int8)[None]
DESCRIPTION = hc_description("out[0]", SCORES, 0.1)
GOOD = DESCRIPTION + b"".join(hc_pass(1, out0=SCORES))


@pytest.mark.parametrize(
    "command", [["describe"], ["decode"], ["monitor"], ["monitor", "--quiet"], ["replay"]]
)
def test_only_a_finding_that_was_named_fails(command):
    recordings.write("good.mcap", [Console(0, GOOD)])
    recordings.write("crash.mcap", [Console(0, GOOD + CRASH)])
    run(*command, "good.mcap", "--fail-on", "any")
    run(*command, "crash.mcap", "--fail-on", "frozen,npu_error")
    for codes in ("any", "frozen,board_crash"):
        done = run(*command, "crash.mcap", "--fail-on", codes, status=3)
        assert "board_crash" in done.stderr and "BusFault" in done.stdout + done.stderr


@pytest.mark.parametrize("command", ["describe", "decode"])
def test_a_finding_outranks_having_nothing_to_show(command):
    run(command, "-", input=CRASH, status=1)
    run(command, "-", "--fail-on", "board_crash", input=CRASH, status=3)


def test_a_misspelt_code_cannot_pass_a_rig():
    assert "board_crash" in run("describe", "-", "--fail-on", "crash", input=b"", status=2).stderr


def test_quiet_still_names_a_frozen_board():
    random = np.random.default_rng(0)
    stuck = random.integers(-128, 127, (1, 500), np.int8)
    pictures = random.integers(0, 255, (8, 1, 16, 16, 3), np.uint8)
    log = hc_description("in[0]", pictures[0], 1 / 255) + hc_description("out[0]", stuck, 0.1)
    for number, picture in enumerate(pictures):
        log += b"".join(hc_pass(number, in0=picture, out0=stuck))
    assert "frozen: " in run("monitor", "-", "--quiet", input=log).stderr
    run("monitor", "-", "--quiet", "--fail-on", "frozen", input=log, status=3)


def test_a_live_monitor_fails_at_its_end_with_the_recording_closed(board, start):
    monitor = start("monitor", board.path, "--fail-on", "any", "--log", "run.mcap")
    board.send(CRASH)
    monitor.expect("finding")
    assert monitor.stop(status=3)[-1]["type"] == "summary"
    assert not report("info", "run.mcap")["cut_off"]

    terminal = start("monitor", board.path, "--fail-on", "any", kind=Terminal)
    board.send(CRASH)
    terminal.expect("board_crash")
    terminal.type("q")
    terminal.finish(status=3)


def test_a_run_that_was_stopped_with_data_unread_does_not_pass(board, start):
    monitor = start("monitor", board.path, "--fail-on", "board_crash")
    board.send(HEADER + (b"a:1,b:2\n" + VALUES) * 500_000 + CRASH)
    monitor.stop(status=1)
    assert "cannot tell" in monitor.stderr


def test_a_fatal_notice_is_a_finding_and_no_reason_to_reflash():
    Path("in.log").write_bytes(BOOT + NO_CAMERA * 2 + DESCRIPTION)
    (finding,) = report("describe", "in.log")["findings"]
    assert finding["code"] == "firmware_error" and "'OV5640' did not start" in finding["text"]
    np.savez("host.npz", out0=SCORES)
    text = report("compare", "in.log", "--reference", "host.npz", status=1)["text"]
    assert "'OV5640' did not start" in text and "Flash" not in text
    assert "beginRawOnly" not in run("describe", "-", input=NO_CAMERA, status=1).stderr


def test_a_replay_that_is_stopped_early_cannot_tell_unless_it_was_timed(start):
    recordings.write("run.mcap", [Console(0, GOOD), Console(600, CRASH)])
    replay = start("replay", "run.mcap", "--fail-on", "any")
    replay.expect("pass")
    replay.stop(status=1)
    assert "stopped before the end" in replay.stderr
    run("replay", "run.mcap", "--fail-on", "any", "--duration", 0.2)


@pytest.mark.parametrize("command", ["describe", "decode", "monitor"])
def test_a_gap_in_the_console_may_hide_a_finding(command):
    recordings.write("run.mcap", [Console(0, GOOD), Loss(1, "console"), Console(2, GOOD)])
    run(command, "run.mcap")
    assert "cannot tell" in run(command, "run.mcap", "--fail-on", "any", status=1).stderr


def test_a_board_that_says_nothing_does_not_pass(board):
    done = run("monitor", board.path, "--fail-on", "any", "--duration", 0.2, status=1)
    assert "nothing arrived" in done.stderr


def test_a_board_that_crashes_after_matching_passes_is_no_match():
    np.savez("host.npz", out0=SCORES, scale0=0.1)
    Path("in.log").write_bytes(GOOD)
    run("compare", "in.log", "--reference", "host.npz")
    Path("in.log").write_bytes(GOOD + CRASH)
    found = report("compare", "in.log", "--reference", "host.npz", status=1)
    assert found["verdict"] == "inconclusive" and "BusFault" in found["text"]
