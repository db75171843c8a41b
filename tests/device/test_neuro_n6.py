"""The generated sketch, compiled and run on the stand-in board."""

import itertools
import re

import numpy as np
import pytest

from hostcam.device.files import ASPECTS
from hostcam.events import DamagedPass, Described
from hostcam.tensors.pictures import View
from tests.device.board import CORE, TYPES, noise, picture, run_board, tensor
from tests.device.compilers import (
    CORTEX_M55,
    SANITIZERS,
    WARNINGS,
    execute,
    library_calls,
    needs,
    received,
)
from tests.support import shared
from tests.support.command import events, run
from tests.support.samples import hc, of_type

pytestmark = needs("g++")

# As the vendor's platform.txt has them.
FLAGS = [*WARNINGS, "-Wno-unknown-pragmas", "-std=gnu++17", "-fno-exceptions", "-fno-rtti"]
SENSORS = {
    "ov5640": "OV5640 1",
    "ov5640-tft": "OV5640 2",
    "vd66gy": "VD66GY 1",
    "vd66gy-thermal": "VD66GY 2",
}
OWN_SKETCH = """
#include "hostcam.h"
NEURON6_DECLARE_MODEL(mine);
void setup() {}
void loop() { hostcam_send(&NN_Instance_mine, Vision.runRaw()); }
"""


def generate(folder, *options):
    model = folder / "m.tflite"
    model.write_bytes(b"model")
    run("sketch", folder / "Probe", "--model", model, *options)
    return folder / "Probe" / "Probe.ino"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    core = tmp_path_factory.mktemp("core") / "core.o"
    execute("g++", *FLAGS, *SANITIZERS, "-I", CORE, "-c", CORE / "core.cpp", "-o", core)

    def build(*options, source=None):
        sketch = generate(tmp_path_factory.mktemp("sketch"), *options)
        if source:
            sketch.write_text(source)
        program = sketch.with_suffix("")
        execute("g++", *FLAGS, *SANITIZERS, "-I", CORE, core, "-xc++", sketch, "-o", program)
        return program

    return build


@pytest.fixture(scope="module")
def plain(build):
    return build()


@pytest.fixture(scope="module")
def with_input(build):
    return build("--with-input")


@pytest.fixture(scope="module")
def own(build):
    return build(source=OWN_SKETCH)


@pytest.fixture(params=["plain", "with_input"])
def either(request):
    return request.getfixturevalue(request.param)


def output_of(program, described):
    (one,) = received(run_board(program, outputs=[described]).console)
    return one.outputs[0]


def test_the_lines_are_those_of_the_format(plain):
    head = tensor((1, 2, 2), scale=[0.00564853568], offset=[-114], name="head") | {
        "shape": (1, 2, 2, 1)
    }
    board = run_board(
        plain, "window 0 -159 800 798 loop 1", outputs=[head], results=[np.int8([1, 2, 3, -1])]
    )
    assert board.writes == [
        hc("in[0] t shape=1x16x32x3 bytes=1536 scale=0.00392156886 zp=0 type=uint8 mem=1x16x32x3"),
        hc("out[0] head shape=1x2x2x1 bytes=4 scale=0.00564853568 zp=-114 type=int8 mem=1x2x2"),
        hc("view 800x480 window=0,-159,800,798"),
        hc("data 1 out0 0 AQID/w=="),
        hc("end 1 npu_ms=21"),
    ]


@pytest.mark.parametrize(
    ("aspect", "camera", "sends_input"), list(itertools.product(ASPECTS, SENSORS, [False, True]))
)
def test_every_combination_of_options(build, aspect, camera, sends_input):
    board = run_board(
        build("--aspect", aspect, "--camera", camera, *["--with-input"] * sends_input)
    )
    mode = {"stretch": 0, "crop": 1, "letterbox": 3}[aspect]
    assert board.calls[:2] == [f"sensor {SENSORS[camera]}", f"begin 32x16 aspect={mode} mode=0"]
    (one,) = received(board.console)
    assert one.outputs[0].raw.tobytes() == noise(7000).tobytes()
    assert (one.input is not None, one.npu_ms) == (sends_input, 21)


@shared.needed
@pytest.mark.parametrize("model", shared.load("descriptors.json", []), ids=lambda m: m["model"])
def test_real_descriptors(own, model):
    weights = [tensor((3, 3), scale=None, is_param=1, per_channel=1)] * 3
    first = model["input"] | {"name": model["input"]["name"] or "not_recorded"}
    board = run_board(own, inputs=[first, *weights], outputs=model["outputs"])
    (one,) = received(board.console)
    specs = received(board.console, Described)[-1].tensors
    for spec, real in zip(specs, [first, *model["outputs"]], strict=True):
        assert (spec.name, spec.dtype) == (real["name"], TYPES[real["type"]][1])
        assert (list(spec.shape), list(spec.memory_shape)) == (real["shape"], real["mem_shape"])
        if real["scale"]:
            assert np.float32(spec.scale) == np.float32(real["scale"][0])
            assert spec.zero_point == real["offset"][0]
        else:
            assert (spec.scale, spec.scale_unusable) == (None, False)
    for output in one.outputs:
        assert output.raw.tobytes() == noise(output.spec.nbytes).tobytes()


@shared.needed
@pytest.mark.parametrize("case", shared.load("golden/expected.json", {}))
def test_real_tensors(plain, case):
    saved = np.load(shared.DATA / "golden" / f"{case}.npz")
    kinds = {numpy_name: kind for kind, (_, numpy_name) in TYPES.items()}
    arrays = [saved[f"out{i}"] for i in range(sum(key.startswith("out") for key in saved))]
    outputs = []
    for i, array in enumerate(arrays):
        scale, offset = saved[f"scale{i}"], saved[f"zero_point{i}"]
        quantisation = ([scale], [offset]) if scale else (None, None)
        outputs.append(tensor(array.shape, kinds[array.dtype.name], *quantisation))
    (one,) = received(run_board(plain, outputs=outputs, results=arrays).console)
    for i, (output, array) in enumerate(zip(one.outputs, arrays, strict=True)):
        np.testing.assert_array_equal(output.raw, array, strict=True)
        real = (array.astype(np.float32) - int(saved[f"zero_point{i}"])) * (saved[f"scale{i}"] or 1)
        np.testing.assert_array_equal(output.values, real)


def test_monitor_takes_what_the_sketch_prints(either):
    found = events("monitor", "-", input=run_board(either, "loop 40").console)
    assert [(spec["io"], spec["memory_shape"]) for spec in of_type(found, "tensor")] == [
        ("in", [1, 16, 32, 3]),
        ("out", [1, 7000]),
    ]
    assert (found[-1]["passes"], found[-1]["damaged_passes"]) == (40, 0)
    assert not of_type(found, "log")


def test_one_write_per_line_for_every_length_of_tail(either):
    sizes = [1, 2, 3, 4, 3071, 3072, 3073, 3074, 6144]
    board = run_board(either, outputs=[tensor((1, size)) for size in sizes])
    assert all(re.fullmatch(rb"@hc [ -~]+ \*[0-9a-f]{8}\r\n", line) for line in board.writes)
    sent = [output.raw.tobytes() for output in received(board.console)[0].outputs]
    assert sent == [noise(size).tobytes() for size in sizes]


def test_nothing_is_sent_until_a_host_listens(either):
    assert run_board(either, "host 0 loop 40").writes == []


def test_a_host_that_comes_back_is_told_everything_again(either):
    first = run_board(either).kinds
    assert first[:3] == ["in[0]", "out[0]", "view"]
    again = run_board(either, "loop 2 host 0 loop 1 host 1 loop 1").kinds
    assert again == first + first[3:] + first


def test_descriptions_come_once_a_second_between_passes(either):
    kinds = run_board(either, "loop 100").kinds
    # A pass takes 37 ms of the stand-in's clock.
    passes_before = [kinds[:i].count("end") for i, kind in enumerate(kinds) if kind == "in[0]"]
    assert passes_before == [0, 28, 56, 84]
    assert re.fullmatch(r"((in\[0\] out\[0\] view )?(data )+end )+", " ".join(kinds) + " ")


def test_a_changed_window_is_sent_with_its_first_pass(either):
    board = run_board(either, "loop 1 window 160 0 480 480 loop 2")
    views = [one.view for one in received(board.console)]
    assert views == [View(800, 480, (0, 0, 800, 480)), *[View(800, 480, (160, 0, 480, 480))] * 2]
    assert board.kinds.count("view") == 2


def test_a_host_that_stops_reading_costs_one_write_a_pass(either):
    board = run_board(either, "room 5000 loop 3 room -1 loop 1")
    assert board.writes.count(b"") == 2
    assert [one.number for one in received(board.console, DamagedPass)] == [1]
    assert [one.number for one in received(board.console)] == [4]
    assert len(board.console.split(b"\r\n@hc in[0]")) == 2


def test_without_frames_it_waits_and_only_describes(either):
    board = run_board(either, "camera 0 loop 25")
    assert board.calls.count("delay 100") == 25
    assert board.kinds == ["in[0]", "out[0]", "view"] * 3


@pytest.mark.parametrize(
    ("height", "width", "mode"), [(96, 128, 0), (480, 640, 0), (640, 640, 2), (800, 320, 4)]
)
def test_the_input_size_is_the_models(either, height, width, mode):
    board = run_board(either, inputs=[picture(height, width, 3)], frame=noise(height, width, 3))
    assert f"begin {width}x{height} aspect=0 mode={mode}" in board.calls
    assert len(received(board.console)) == 1


@pytest.mark.parametrize("shape", [(16, 32, 3), (3, 16, 32), (16, 32, 1), (1, 16, 32)])
def test_the_input_is_what_the_npu_saw(plain, with_input, shape):
    rgb = noise(16, 32, 3)
    (one,) = received(run_board(with_input, inputs=[picture(*shape)], frame=rgb).console)
    if 1 in shape:
        luma = rgb @ [0.299, 0.587, 0.114]
        np.testing.assert_allclose(one.input.raw[0], luma.reshape(shape), atol=1.2)
    else:
        np.testing.assert_array_equal(one.input.raw[0], np.moveaxis(rgb, 2, shape.index(3)))
    (one,) = received(run_board(plain, inputs=[picture(*shape)], frame=rgb).console)
    assert one.input is None


@pytest.mark.parametrize(
    ("width", "captured", "window"),
    [(300, 304, (163, 0, 474, 480)), (100, 112, (186, 0, 429, 480)), (28, 32, (190, 0, 420, 480))],
)
@pytest.mark.parametrize("layout", ["last", "first", "grey"])
def test_a_width_that_the_camera_cannot_give_is_cut_from_a_wider_frame(
    plain, with_input, width, captured, window, layout
):
    rgb = noise(20, captured, 3)
    middle = rgb[:, (captured - width) // 2 :][:, :width]
    grey = (middle @ [0.299, 0.587, 0.114])[..., None]
    wanted = {"last": middle, "first": np.moveaxis(middle, 2, 0), "grey": grey}[layout]
    for program in (plain, with_input):
        steps = "window 160 0 480 480 loop 1"
        board = run_board(program, steps, inputs=[picture(*wanted.shape)], frame=rgb)
        (one,) = received(board.console)
        assert one.view == View(800, 480, window)
    np.testing.assert_allclose(one.input.raw[0], wanted, atol=1.2 if layout == "grey" else 0)


@pytest.mark.parametrize("is_on", [0, 1])
def test_the_debug_console_is_warned_of_when_compiling_and_when_running(tmp_path, is_on):
    flags = [*FLAGS, "-Wno-error=cpp", f"-DNEURON6_DEBUG_CONSOLE={is_on}", "-I", CORE]
    done = execute("g++", *flags, CORE / "core.cpp", "-xc++", generate(tmp_path), "-o", "board")
    assert (b"warning: #warning" in done.stderr) == is_on
    assert sum("The debug console is on" in call for call in run_board("./board").calls) == is_on


@pytest.mark.parametrize(
    "wanted", [tensor((1, 257, 40), "UINT8"), tensor((1, 16, 32, 3), "FLOAT"), picture(8, 8, 8)]
)
def test_an_input_that_the_camera_cannot_give_is_not_run(either, wanted):
    board = run_board(either, "loop 3", inputs=[wanted])
    assert sum("no uint8 picture" in call for call in board.calls) == 1
    assert board.kinds == ["in[0]", "out[0]", "view"]


def test_every_float_scale_comes_back_exactly(plain):
    bits = np.random.default_rng(0).integers(1, 0x7F800000, 230, np.uint32)
    edges = [1e-45, 3.4028235e38, 1, 10, 0.1, 0.99999994, 1e8, 1e9, 999999940, 2**-13]
    scales = np.concatenate([bits.view(np.float32), np.float32(edges)])
    board = run_board(plain, outputs=[tensor((1, 1), scale=[scale]) for scale in scales])
    sent = [output.spec.scale for output in received(board.console)[0].outputs]
    np.testing.assert_array_equal(np.float32(sent), scales)


@pytest.mark.parametrize("scale", [0, -1, np.nan, np.inf])
def test_a_bad_scale_is_unusable(plain, scale):
    assert output_of(plain, tensor((1, 4), scale=[scale])).spec.scale_unusable


@pytest.mark.parametrize("kind", [kind for kind in TYPES if kind != "FXP"])
def test_types_go_by_numpys_names(plain, kind):
    spec = output_of(plain, tensor((1, 4), kind, None, None)).spec
    assert (spec.dtype, spec.dtype_assumed, spec.scale) == (TYPES[kind][1], False, None)


def test_fixed_point_has_a_scale_of_its_fraction_bits(plain):
    spec = output_of(plain, tensor((1, 4), "FXP", None, None, Qn=10)).spec
    assert (spec.dtype, spec.scale, spec.zero_point) == ("int16", 2**-10, 0)


@pytest.mark.parametrize(
    ("chpos", "shape", "axis"), [("First", (1, 3, 4, 5), 1), ("Last", (1, 4, 5, 3), 3)]
)
def test_per_axis_lists(plain, chpos, shape, axis):
    described = tensor(shape, scale=[0.5, 0.25, 2], offset=[-1, 0, 7], per_channel=1, chpos=chpos)
    spec = output_of(plain, described).spec
    assert (spec.scale, spec.zero_point, spec.axis) == ((0.5, 0.25, 2), (-1, 0, 7), axis)


def test_lists_are_whole_or_absent_on_either_side_of_the_buffers_size(plain):
    outputs = [
        tensor((1, n), scale=[0.5] * n, offset=[0] * n, per_channel=1, name="n" * length)
        for n in [*range(676, 686), 5000]
        for length in range(1, 7)
    ]
    board = run_board(plain, outputs=outputs)
    specs = [output.spec for output in received(board.console)[0].outputs]
    assert len(specs) == len(outputs)
    assert all(spec.scale_unusable or spec.scale == (0.5,) * spec.size for spec in specs)
    assert specs[-1].scale_unusable
    assert max(map(len, board.writes)) == 4160 - len("\r\n")


@pytest.mark.parametrize(
    ("name", "sent"), [("a b\r\n\x1bé", "a_b_____"), ("x" * 9000, "x" * 64), ("", "")]
)
def test_a_name_is_one_short_word(plain, name, sent):
    assert output_of(plain, tensor((1, 4), name=name)).spec.name == sent


@needs("arm-none-eabi-g++")
@pytest.mark.parametrize("options", [[], ["--with-input"]])
def test_it_compiles_for_the_board_and_needs_no_heap(tmp_path, options):
    sketch = generate(tmp_path, *options)
    execute("arm-none-eabi-g++", *FLAGS, *CORTEX_M55, "-I", CORE, "-xc++", sketch, "-o", "sketch.o")
    core = re.findall(r"\w+", (CORE / "Arduino.h").read_text())
    calls = library_calls("sketch.o")
    assert "HardwareSerial::write" in calls
    beyond_the_core = {name for name in calls if name.partition("::")[0] not in core}
    assert beyond_the_core <= {"ts", "memcpy", "memcmp", "memset"}
