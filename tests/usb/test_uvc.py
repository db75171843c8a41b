"""`hostcam monitor` on cdc_acm and uvcvideo. A launch takes seconds here, so each checks a lot."""

import subprocess

from .monitor import frame, values
from .recording import recorded_console, recorded_jpegs
from .simulator.board import Layout
from .simulator.camera import Format
from .simulator.console import LINE_SECONDS, Sketch
from .waiting import wait_until

BOOTLOADER_BAUD = 1200
REFLASHED = Sketch(name="second_out_0", scale=0.25, zero_point=-3, raw=(1, 2, 3, 4))
FRAME = frame(640, 480)


def let_run(monitor, board, seconds):
    """Keeps time by a board's value lines, which also shows that its console stayed alive."""
    monitor.expect(*[values(board.sketch)] * round(seconds / LINE_SECONDS))


def could_be_echo(board):
    """Linux raises DTR within open(), before a program can turn a new tty's echo off.

    What the board prints in that moment may come back to it, with gaps and changed line ends.
    """
    printed = iter(board.sketch.banner + board.sketch.value_line * 10)
    return all(byte in printed for byte in board.console.received if byte not in b"\r\n")


def test_header_values_and_frames_arrive_before_and_after_a_replug(plug, start_monitor, tmp_path):
    log = tmp_path / "session.mcap"
    before = plug(Layout.UVC)
    monitor = start_monitor("/dev/ttyACM0", "--log", log)
    monitor.expect_connection(before, FRAME)

    before.unplug()
    monitor.expect_disconnection()
    after = plug(Layout.UVC, sketch=REFLASHED)
    monitor.expect_connection(after, FRAME)
    summary = monitor.stop()

    for event in monitor.seen({"type": "values"}):
        sketch = after.sketch if event["raw"] == list(after.sketch.raw) else before.sketch
        assert event["values"] == sketch.values
    jpegs = recorded_jpegs(log)
    assert len(set(jpegs)) == len(jpegs) == summary["frames"]
    assert set(jpegs) <= {*before.sensor.good_jpegs, *after.sensor.good_jpegs}
    console = recorded_console(log)
    assert len(console) == summary["console_bytes"]
    for board in before, after:
        assert set(jpegs) & set(board.sensor.good_jpegs)
        # Without its line end, which a new tty may have changed before it could be made raw.
        assert board.sketch.banner.rstrip() in console
        assert board.sketch.value_line in console
        assert board.console.dtr_changes.count(True) == 1
        assert BOOTLOADER_BAUD not in board.console.baud_rates
        assert could_be_echo(board)


def test_reflashing_leaves_the_bootloader_alone_and_follows_a_renamed_port(plug, start_monitor):
    board = plug(Layout.UVC)
    monitor = start_monitor("/dev/ttyACM0")
    monitor.expect_connection(board, FRAME)
    board.unplug()
    monitor.expect_disconnection()

    bootloader = plug(Layout.BOOTLOADER)
    assert bootloader.tty == "/dev/ttyACM0"
    # Enumerating another device gives the monitor many chances to open the wrong port.
    plug(Layout.UVC, port=2, serial_number="BYSTANDER")
    bootloader.unplug()
    assert bootloader.console.dtr_changes == []

    stranger = plug(Layout.UVC, port=1, serial_number="STRANGER")
    reflashed = plug(Layout.UVC, sketch=REFLASHED)
    assert (stranger.tty, reflashed.tty) == ("/dev/ttyACM0", "/dev/ttyACM2")
    monitor.expect_connection(reflashed, FRAME)
    monitor.stop()
    assert stranger.console.dtr_changes == []
    assert stranger.sensor.good_jpegs == []


def test_auto_takes_the_ports_own_camera_even_if_it_has_only_yuyv(plug, start_monitor):
    other = plug(Layout.UVC, port=1, serial_number="OTHER")
    board = plug(Layout.YUYV_ONLY)
    assert other.video_node == "/dev/video0"
    monitor = start_monitor(board.tty, "--video", "auto")
    monitor.expect_connection(board, FRAME)
    monitor.stop()
    assert other.sensor.good_jpegs == []


def test_small_frames_survive_damage_and_a_stall_and_nothing_is_sent(plug, start_monitor, tmp_path):
    log = tmp_path / "session.mcap"
    small_frame = frame(320, 240)
    board = plug(Layout.UVC)
    # A tty keeps its mode until it is unplugged. With echo off, any byte must be hostcam's own.
    subprocess.run(["stty", "-F", board.tty, "raw", "-echo"], check=True)
    board.console.received = b""
    monitor = start_monitor(board.tty, "--size", "320x240", "--log", log)
    monitor.expect(*[small_frame] * 3)
    assert (board.camera.format, board.camera.size) == (Format.MJPEG, (320, 240))

    board.sensor.frames_to_corrupt = 3
    # Frames that waited while the monitor started come all at once, so their number tells no time.
    wait_until(lambda: board.sensor.frames_to_corrupt == 0, "the damaged frames")
    monitor.expect(*[small_frame] * 20)

    board.sensor.stalled = True
    let_run(monitor, board, seconds=5)
    sent_before_resuming = set(board.sensor.good_jpegs)
    board.sensor.stalled = False
    monitor.expect(*[small_frame] * 10)
    summary = monitor.stop()

    assert summary["bad_frames"] == 3
    assert monitor.seen({"type": "frame"}) == monitor.seen(small_frame)
    assert set(recorded_jpegs(log)) & (set(board.sensor.good_jpegs) - sent_before_resuming)
    assert recorded_console(log).startswith(board.sketch.banner + board.sketch.value_line)
    assert board.console.received == b""
    assert BOOTLOADER_BAUD not in board.console.baud_rates
