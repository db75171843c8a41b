import pytest
from rich.console import Console as Screen

from hostcam.events import Described, Layer, Layers
from hostcam.packets import Console
from hostcam.protocol.console.description import Description, Hints
from hostcam.protocol.console.dialects.inspection import parse_header
from hostcam.protocol.console.parser import ConsoleParser
from hostcam.render import plain, tables
from tests.protocol.dialects.reading import read, tensors
from tests.support.samples import events_of, of_type

COMPILED = [
    "Layer(#)         Activation    output shape    ops(MAC)   mem(in, out, buf)",
    "#1   Input      -          - (   8,   6,   3,)          (   144,   144,     0)    1 - - -",
    "#2   DW_Conv2D  - LkyReLU  - (   4,   3,   5,)    1.17M (   144,    60,     0)    1 1 - -",
    "#3   Output     -          - (   4,   3,   5,)          (    60,    60,     0)    1 - - -",
    "#4   RNN/Simple -          - (   7,          )    2.01G (    60,     7,    12)    1 - - -",
    "#5   Output     -          - (   7,          )          (     7,     7,     0)    1 - - -",
    "-" * 20,
]
TIMED = [
    "Layer(#)        -   Time(us)     ops(MACs)   ops/us ",
    "#1  Input      -         0                  ",
    "#2  DW_Conv2D  -       750        1.17M     1560.00",
    "#3  Output     -         0                  ",
    "#4  RNN/Simple -       250        2.01G     12.00",
    "#5  Output     -         0                  ",
]
FORMATTED = [
    "#1  Input      -    0. 7      0. 7      (   8,   6,   3,)",
    "#2  DW_Conv2D  -    0. 7     -3.10      (   4,   3,   5,)",
    "#3  Output     -   -3.10     -3.10      (   4,   3,   5,)",
    "#4  RNN/Simple -   -3.10      8.-1      (   7,          )",
    "#5  Output     -    8.-1      8.-1      (   7,          )",
]


def last(kind, *lines):
    events = events_of([Console(0, "".join(f"{line}\n" for line in lines).encode())])
    return [event for event in events if isinstance(event, kind)][-1]


def shown(table):
    screen = Screen(width=200)
    with screen.capture() as capture:
        screen.print(table)
    return [line.split() for line in capture.get().splitlines()]


def test_each_table_adds_to_the_layers_and_is_reported_once():
    assert len(of_type(read(*COMPILED, *TIMED, *FORMATTED), "layers")) == 3
    layers = last(Layers, *COMPILED, *TIMED, *FORMATTED).layers
    assert layers[1] == Layer(2, "DW_Conv2D", (4, 3, 5), "LkyReLU", 1_170_000, 750, 10)
    assert layers[3] == Layer(4, "RNN/Simple", (7,), "", 2_010_000_000, 250, -1)


def test_the_format_completes_every_tensor():
    assert [(one.q_format, one.scale_unusable) for one in last(Described, *COMPILED).tensors] == [
        (True, True)
    ] * 3
    specs = last(Described, *COMPILED, *FORMATTED).tensors
    assert [(one.scale, one.zero_point) for one in specs] == [(2**-7, 0), (2**-10, 0), (2, 0)]
    assert list(map(plain.scale_text, specs)) == ["Q0.7", "Q-3.10", "Q8.-1"]


@pytest.mark.parametrize("before", [COMPILED, []])
def test_the_last_table_is_reported_with_nothing_after_it(before):
    description = Description(Hints())
    packet = Console(0, "\n".join([*before, *FORMATTED, ""]).encode())
    list(ConsoleParser(description).feed([packet]))
    assert description.get("out", 1).scale == 2


def test_a_chw_build_takes_hwc_and_puts_out_chw():
    lines = "Data format: Channel first (CHW)", *COMPILED
    assert tensors(*lines, keys=("shape", "memory_shape", "layout")) == [
        ([8, 6, 3], [8, 6, 3], "HWC"),
        ([4, 3, 5], [5, 4, 3], "CHW"),
        ([7], [7], None),
    ]


def test_another_model_leaves_nothing_of_the_first():
    other = [line.replace("5,)", "9,)") for line in (*COMPILED[:4], COMPILED[-1])]
    assert [one.shape for one in last(Described, *COMPILED, *other).tensors[1:]] == [(4, 3, 9)]
    assert len(last(Layers, *COMPILED, *other).layers) == 3


def test_a_stray_line_does_not_lose_the_rest_of_a_table():
    layers = last(
        Layers, *COMPILED[:3], "hello", *COMPILED[3:], *TIMED[:2], "hi", *TIMED[2:]
    ).layers
    assert [layer.time_us for layer in layers] == [0, 750, 0, 250, 0]


def test_a_number_of_three_digits_touches_the_name():
    assert last(Layers, TIMED[0], "#100Dense      -        12      960     80.00").layers == (
        Layer(100, "Dense", (), macs=960, time_us=12),
    )


def test_the_layer_table_has_only_what_was_printed():
    whole = shown(tables.layer_table(last(Layers, *COMPILED, *TIMED, *FORMATTED).layers))
    assert " ".join(whole[2]) == "2 DW_Conv2D LkyReLU 4x3x5 Q-3.10 1,170,000 750 us 75%"
    bare = shown(tables.layer_table(last(Layers, *COMPILED).layers))
    assert bare[0] == ["#", "layer", "activation", "output", "MACs"]


def test_the_headers_lines_show_a_format_too():
    start = "out[0] y shape=4x3x2 bytes=24 type=int8 format=q"
    chw = parse_header(f"{start} scale=0.03125 zp=0 mem=2x4x3 layout=CHW")
    assert (plain.scale_text(chw), chw.layout) == ("Q2.5", "CHW")
    per_axis = parse_header(f"{start} scale=0.25,0.0078125 zp=0,0 axis=2 mem=4x3x2")
    assert (plain.scale_text(per_axis), per_axis.layout) == ("Q0.7..Q5.2", None)
