"""Lines travel in blocks, which must change nothing but the speed."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hostcam.packets import Console, Link, Video
from hostcam.protocol.console import parser
from hostcam.protocol.console.cues import Cues
from hostcam.protocol.console.plain_lines import Lines, each_event
from hostcam.render import jsonl, plain
from tests.protocol.dialects import test_edge_impulse, test_nnom
from tests.protocol.dialects.reading import read
from tests.support import shared
from tests.support.samples import (
    BOOT,
    HEADER,
    RATE,
    VALUES,
    hc_description,
    hc_pass,
    jpeg,
    new_pipeline,
    of_type,
    parse,
)

PICTURE = jpeg(0, 16, 16)
SCORES = np.arange(4, dtype=np.int8)[None]
PRINTED = [*test_edge_impulse.LINES, *test_nnom.COMPILED, *test_nnom.TIMED, *test_nnom.FORMATTED]
PRINTED += ["", "  ", "hello", "é\xa0", "17", "1 2 3", "200 3 4 5 ", "0 0 -64 127 ", "1 2-3"]
PRINTED += ["t:1", "t:2", "ch1:5", "ch1:6", "0.5,1", "2.5 3", "a:1,b:2", "I (5) imu: 0.25"]
PRINTED += ["[CAM] slow", "=== [ERRDUMP] x", "PC=1", "cat @ (1 2 3 4) 0.5", parser.LOSS_MARK]
PRINTED += ["out[0] f shape=1x4 bytes=16 scale=0.0 zp=0", "1 2 3 4 5 6 7 8 "]
PARTS = [f"{line}\n".encode() for line in PRINTED] + [BOOT, HEADER, RATE, b"1 2 ", VALUES * 12]
PARTS += [VALUES, b"".join([hc_description("out[0]", SCORES, 0.5), *hc_pass(1, out0=SCORES)])]


def parsed(batches):
    pipeline = new_pipeline()
    return [*itertools.chain(*map(pipeline.feed, batches)), *pipeline.finish(), pipeline.summary]


def printed(items):
    return ["".join(map(form.lines, items)) for form in (jsonl, plain)]


@given(st.lists(st.tuples(st.sampled_from([*PARTS, *[None] * 9]), st.sampled_from([0, 0.01, 0.9]))))
def test_a_batch_gives_what_its_packets_give_one_by_one(arrivals):
    packets, t = [Link(0, "console", "up", "port"), Console(0, b"", starts_line=True)], 0.0
    for data, pause in arrivals:
        t = round(t + pause, 2)
        packets.append(Video(t, PICTURE) if data is None else Console(t, data))
    together = parsed([packets])
    assert printed(together) == printed(parsed([packet] for packet in packets))
    assert printed(together) == printed(list(each_event(together)))


def with_every_line_read(data, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(parser, "_LONG_LINE_BYTES", 0)
        return parse(data)


@pytest.mark.parametrize("prefix", [b"", b" ", b"   ", b"I (12) app: "])
def test_no_line_that_means_something_lacks_a_cue(prefix, monkeypatch):
    for part in PARTS:
        data = BOOT + prefix + part + b"end\n"
        assert parse(data) == with_every_line_read(data, monkeypatch)


@shared.needed
def test_no_real_line_that_means_something_lacks_a_cue(monkeypatch):
    logs = [log.read_bytes() for log in shared.DATA.glob("consoles/*/*") if log.is_file()]
    assert len(logs) > 20
    for data in logs:
        data = data[:6000]
        assert parse(data) == with_every_line_read(data, monkeypatch)


@given(
    st.lists(st.text("ab \n", min_size=3, max_size=6), min_size=1, max_size=5),
    st.text("ab \n\0\xff", max_size=60),
)
def test_cues_are_found_where_they_are(cues, text):
    places = [place for place in range(len(text)) if text.startswith(tuple(cues), place)]
    assert Cues(cues).find(text.encode("latin-1")).tolist() == places


def test_a_flood_of_every_ordinary_kind_makes_a_few_objects():
    lines = [b"[net] rssi=-61: ok\n", VALUES, b"x:1.5,y:2\n", b"7\n", RATE, b"I (5) a: b 7\n"]
    items = parsed([[Console(0, HEADER + b"".join(lines) * 5000)]])
    assert len(items) < 20 and items[-1].value_lines == 5000
    assert sum(len(item.events()) for item in items if isinstance(item, Lines)) == 30_000


def test_a_value_line_that_ends_a_table_is_read_by_that_table():
    events = read(HEADER.decode().strip(), *test_nnom.COMPILED[:4], "1 2 3 4 ")
    assert of_type(events, "values", "values") == [None]  # and not by the earlier model's scale
