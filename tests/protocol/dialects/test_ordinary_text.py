import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hostcam import limits
from hostcam.packets import Console
from hostcam.render import plain
from tests.protocol.dialects import test_edge_impulse, test_nnom, test_rknn, test_st
from tests.protocol.dialects.reading import read, types
from tests.support.samples import as_json, events_of, of_type

ORDINARY = """\
Error: 5
Error:5
temp: 21
temp: 21.5
time:12:30
12:30 13:45
x=3
[1.0, 2.0]
x=3,y=4
http://192.168.4.1:8080
IP:192.168.1.7
MAC:24:0a:c4:00:01:10
localhost:8080
version:1.2
3.14
1,234
Total memory:8896
load:0x3fff0030,len:1184
Connected on port:80 after:3 tries
#1 Alice - 20
Layer 3 - done
Predictions:
Timing: slow
Begin output
 name : Bob
 type : 3 shape(2)=(1,2)
 duration : 5.0 ms
scale=0.5 zeropoint=3
output tensors:
I[0] = 3/4
meet @ (12 30) 5
I (318) main: ready
[RATE] cap=60fps enc=59fps tx=59fps enc_ms=16
[STK+00] 00000000 00000001 34010000 00000004
PC=34001234 LR=34000F01""".splitlines()

PRINTED = [
    *test_nnom.COMPILED,
    *test_nnom.TIMED,
    *test_nnom.FORMATTED,
    *test_st.LINES,
    *test_st.n6(3, 8),
    test_rknn.attributes(),
    test_rknn.FIRST_GENERATION,
    "dog @ (1 2 3 4) 0.5",
    "[1] score=0.5 class=dog",
    *test_edge_impulse.LINES,
    "a:1.5,b:2",
    "1.5,2",
]
NUMBERS = st.sampled_from(["", "0", "-1", "300", "999", "9" * 18, "9" * 400, "1e99", "nan", "٣"])


@st.composite
def damaged_lines(draw):
    pieces = re.split(r"(\d+)", draw(st.sampled_from(PRINTED)))
    for _ in range(draw(st.integers(0, 2))):
        pieces[draw(st.integers(0, len(pieces) - 1))] = draw(NUMBERS | st.text(max_size=4))
    return "".join(pieces)


@pytest.mark.parametrize("line", ORDINARY)
def test_ordinary_text_stays_text(line):
    events = read(line)
    assert (types(events), events[0]["text"]) == (["log"], line)


def test_nor_is_it_mistaken_when_it_comes_together():
    assert of_type(read(*ORDINARY), "log", "text") == ORDINARY


@given(st.lists(damaged_lines() | st.text(max_size=30), max_size=30))
def test_damaged_printouts_give_events_that_can_be_shown(lines):
    events = events_of([Console(0, "\n".join(lines).encode())])
    assert len(as_json(events)) >= len(list(map(plain.lines, events)))


@pytest.mark.parametrize("piece", [" ", "a:1 ", "1.5,", "- (", "index=0 n_elems=", " @ (", ": "])
def test_the_longest_lines_are_refused_in_time(piece):
    line = piece * (limits.LINE_BYTES // len(piece) - 9) + "x 1"
    assert types(read("Timing: DSP 1 ms, inference 2 ms", line)) == ["result", "log"]
