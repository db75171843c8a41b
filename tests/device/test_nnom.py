"""The NNoM header, compiled and run."""

from pathlib import Path

import numpy as np
import pytest

from tests.device.board import noise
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

FLAGS = [*WARNINGS, "-pedantic", "-Wconversion", "-I", Path(__file__).with_name("nnom")]
C99, CPP = ["gcc", "-std=c99"], ["g++", "-xc++", "-std=c++11"]
MAIN = """
#include <stdio.h>
#include "hostcam_nnom.h"
%s
static size_t write_line(const char *line, size_t size) { return fwrite(line, 1, size, stdout); }
int main(void) {
  const nnom_tensor_t *outputs[] = {%s};
  %s
  return 0;
}
"""


def tensor(name, data, dim, dec):
    """As weights.h defines one, but with an offset that must be ignored."""
    data, dim, dec = (", ".join(map(str, np.ravel(values))) for values in (data, dim, dec))
    qtype = "NNOM_QTYPE_PER_AXIS" if "," in dec else "NNOM_QTYPE_PER_TENSOR"
    return f"""
    static int8_t {name}_data[] = {{{data}}};
    static nnom_shape_data_t {name}_dim[] = {{{dim}}};
    static nnom_qformat_param_t {name}_dec[] = {{{dec}}}, {name}_offset[] = {{13}};
    static const nnom_tensor_t {name} = {{
        {name}_data, {name}_dim, {name}_dec, {name}_offset, {qtype}, {dim.count(",") + 1}, 8}};
    """


def write_program(outputs, given=None, run_us=0):
    """Tensors are (data in memory order, dim, dec). With an input, a second pass has none."""
    run("sketch", ".", "--runtime", "nnom")
    tensors = [tensor(f"out{i}", *output) for i, output in enumerate(outputs)]
    tensors += [tensor("input", *given)] if given else []
    calls = [
        f"hostcam_send(write_line, {first}, outputs, {len(outputs)}, {run_us});"
        for first in (["&input", "NULL"] if given else ["NULL"])
    ]
    names = ", ".join(f"&out{i}" for i in range(len(outputs)))
    Path("main.c").write_text(MAIN % ("".join(tensors), names, "".join(calls)))


def console(*options, compiler=C99):
    execute(*compiler, *FLAGS, *SANITIZERS, *options, "main.c", "-o", "main")
    return execute("./main").stdout


@pytest.mark.parametrize("compiler", [C99, CPP])
def test_the_lines(compiler):
    write_program([([1, 2, 3, -1], [4], 7)], run_us=1250)
    assert console(compiler=compiler).splitlines(keepends=True) == [
        hc("out[0] out shape=4 bytes=4 scale=0.0078125 zp=0 type=int8 mem=1x4 format=q"),
        hc("data 1 out0 0 AQID/w=="),
        hc("end 1 npu_ms=1.25"),
    ]


@pytest.mark.parametrize("chw", [False, True])
def test_layouts_and_per_axis_formats(chw):
    cases = [((2, 3, 4), 5), ((2, 3, 4), [7, -2, 0, 11]), ((5, 3), [1, 2, 3]), ((3,), [4, 5, 6])]
    arrays = [noise(*dim).view(np.int8) for dim, _ in cases]
    given = noise(6, 5, 3).view(np.int8)
    write_program(
        [
            (np.moveaxis(a, -1, 0) if chw else a, *case)
            for a, case in zip(arrays, cases, strict=True)
        ],
        (given, given.shape, 7),
    )
    first, second = received(console(*["-DNNOM_USING_CHW"] * chw))
    for output, array, (dim, dec) in zip(first.outputs, arrays, cases, strict=True):
        real = array / 2.0 ** np.array(dec)
        assert output.spec.shape == dim
        np.testing.assert_array_equal(output.values[0], np.moveaxis(real, -1, 0) if chw else real)
    np.testing.assert_array_equal(first.input.values, given[None] / 128)
    assert (second.input, second.npu_ms, len(second.outputs)) == (None, None, 4)


def test_every_number_of_fraction_bits_gives_its_power_of_two():
    decs = np.arange(-31, 32)
    write_program([(np.ones(len(decs), int), [len(decs)], decs)])
    np.testing.assert_array_equal(received(console())[0].outputs[0].values[0], 2.0**-decs)


def test_the_smallest_line_buffer():
    data = noise(40, 200).view(np.int8)
    write_program([(data, data.shape, 7), (data, data.shape, [7] * 200)])
    sent = console("-DHOSTCAM_LINE_BYTES=512")
    assert max(map(len, sent.splitlines(keepends=True))) <= 512
    whole, too_many_scales = received(sent)[0].outputs
    np.testing.assert_array_equal(whole.values[0], data / 128)
    np.testing.assert_array_equal(too_many_scales.raw[0], data)
    assert too_many_scales.spec.scale_unusable


@shared.needed
def test_the_layers_of_a_real_run_through_monitor():
    layers = shared.load("nnom/mnist_hwc_tensors.json", {})["layers_image0"]
    layers = [layer for layer in layers if len(layer.get("raw", [])) == np.prod(layer["dim"])]
    given, *outputs = [(layer["raw"], layer["dim"], layer["q_dec"]) for layer in layers]
    write_program(outputs, given)
    sent = console()
    found = events("monitor", "-", input=sent)
    assert [(spec["memory_shape"], spec["scale"]) for spec in of_type(found, "tensor")] == [
        ([1, *layer["dim"]], 2.0 ** -layer["q_dec"]) for layer in layers
    ]
    assert (found[-1]["passes"], found[-1]["damaged_passes"]) == (2, 0)
    first = received(sent)[0]
    raws = [one.raw.ravel().tolist() for one in (first.input, *first.outputs)]
    assert raws == [layer["raw"] for layer in layers]


@needs("arm-none-eabi-gcc")
def test_it_compiles_for_a_microcontroller_and_needs_no_heap():
    write_program([([1, 2], [2], 7)], ([3], [1, 1, 1], 7))
    execute("arm-none-eabi-gcc", "-std=c99", *FLAGS, *CORTEX_M55, "main.c", "-o", "main.o")
    # fwrite and stdout are the test's own.
    assert library_calls("main.o") - {"memcpy", "memset"} == {"fwrite", "_impure_ptr"}
