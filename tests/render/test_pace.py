import itertools
import time

import numpy as np
import pytest

from hostcam.events import Pass
from hostcam.packets import Console
from hostcam.render.pace import Pace
from tests.support.command import report, run
from tests.support.samples import events_of, hc_description, hc_pass
from tests.support.terminal import Terminal


def sent_passes(size):
    output = np.random.default_rng(0).integers(-128, 128, (1, size), np.int8)
    for number in itertools.count():
        yield b"".join([hc_description("out[0]", output, 0.1), *hc_pass(number, out0=output)])


def pace_of(size, link_rate, pause_s):
    """Of six passes that take 21 ms on the NPU, and arrive as a port's reader gathers them."""
    packets, t = [], 0.0
    for data in itertools.islice(sent_passes(size), 6):
        piece = round(link_rate * 0.02)
        for start in range(0, len(data), piece):
            packets.append(Console(t + start / link_rate, data[start : start + piece]))
        t += len(data) / link_rate + 0.021 + pause_s
    passes = [event for event in events_of(packets) if isinstance(event, Pass)]
    return sum(itertools.starmap(Pace.between, itertools.pairwise(passes)), Pace())


@pytest.mark.parametrize(
    ("size", "link_rate", "pause_s", "limit"),
    [
        (16_000, 11_520, 0, "link"),
        (1000, 11_520, 0, "link"),  # a single line
        (112_896, 1e6, 0.01, "link"),
        (1000, 1e6, 0.002, "npu"),
        (1000, 11_520, 1, "sketch"),
        (16_000, 1e6, 0.01, None),  # no part takes half
    ],
)
def test_what_takes_most_of_the_time_is_named(size, link_rate, pause_s, limit):
    times = pace_of(size, link_rate, pause_s).to_json()
    assert times["limit"] == limit and times["npu_ms"] == 21
    assert times["sending_ms"] == pytest.approx(1000 * times["bytes"] / link_rate, abs=25)


def test_the_npus_run_between_the_input_and_the_outputs_is_not_sending():
    tensor = np.zeros((1, 4000), np.int8)
    packets = [Console(0, hc_description("in[0]", tensor) + hc_description("out[0]", tensor))]
    for number in range(4):
        lines = hc_pass(number, in0=tensor, out0=tensor)
        packets.append(Console(number * 0.5, b"".join(lines[:2])))
        packets.append(Console(number * 0.5 + 0.4, b"".join(lines[2:])))
    assert [event.sending_s for event in events_of(packets) if isinstance(event, Pass)] == [0] * 4


def test_sending_that_overlaps_a_slower_npu_is_not_the_limit():
    assert Pace(passes=4, seconds=1.6, sending_s=1.0, npu_s=1.6, line_bytes=9).limit == "npu"


def test_a_saved_log_has_no_pace():
    data = b"".join(itertools.islice(sent_passes(100), 5))
    first, *later = [event for event in events_of([Console(0, data)]) if isinstance(event, Pass)]
    assert sum(map(Pace.between, [first, *later], later), Pace()).to_json() is None


def test_a_slow_link_is_named_live_and_by_info(board, start):
    terminal = start("monitor", board.path, "--log", "run.mcap", kind=Terminal, size=(160, 48))
    terminal.expect("REC")
    for data in itertools.islice(sent_passes(1500), 4):
        for position in range(0, len(data), 115):
            board.send(data[position : position + 115])
            time.sleep(0.01)
    terminal.expect("NPU 21 ms link ", "the limit", "The link is the limit. Send less")
    terminal.type("q")
    terminal.finish()
    assert "The link is the limit." in " ".join(run("info", "run.mcap").stdout.split())
    assert report("info", "run.mcap")["pass_time"]["limit"] == "link"
