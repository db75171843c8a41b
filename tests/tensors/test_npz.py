import io
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hostcam import limits
from hostcam.errors import HostcamError, LimitError
from hostcam.tensors.arrays import read_npy
from hostcam.tensors.npz import read_npz

FILE = Path("tensors.npz")
RAW = np.arange(24, dtype=np.int8).reshape(2, 3, 4)


def passes(**arrays):
    np.savez(FILE, **arrays)
    return list(read_npz(FILE))


def header(shape, descr="|i1"):
    data = io.BytesIO()
    fields = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(data, fields)
    return data.getvalue()


def write(data, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(FILE, "w", method) as archive:
        archive.writestr("out0.npy", data)


@pytest.mark.parametrize("raw", [RAW, np.asfortranarray(RAW), RAW.astype(">i2")])
def test_passes_are_stacked_on_the_first_axis(raw):
    _, second = passes(out0=raw, scale0=0.5, zero_point0=2, t=[0, 1], values=np.array([None]))
    assert second.outputs[0].values.tolist() == ((RAW[1:] - 2) * 0.5).tolist()
    assert second.input is None


def test_outputs_go_by_number_and_the_input_has_its_own_scale():
    outputs = {f"out{index}": np.full((1, 2), index) for index in range(12)}
    (one,) = passes(**outputs, in0=RAW[:1], in_scale0=[0.25], in_zero_point0=[-1])
    assert [tensor.raw[0, 0] for tensor in one.outputs] == list(range(12))
    assert (one.input.spec.key, one.input.values[0, 0, 3]) == ("in[0]", 1)


@pytest.mark.parametrize("keys", [{}, {"scale0": 0, "zero_point0": 5}, {"scale0": []}])
def test_no_scale_means_not_quantised(keys):
    spec = passes(out0=RAW, **keys)[0].outputs[0].spec
    assert (spec.scale, spec.zero_point, spec.scale_unusable) == (None, None, False)


@pytest.mark.parametrize("scale", [np.nan, -1, [1, 0, 1]])
def test_an_unusable_scale_is_marked(scale):
    assert passes(out0=RAW, scale0=scale)[0].outputs[0].spec.scale_unusable


@pytest.mark.parametrize("axis", [{}, {"axis0": 1}, {"axis0": -2}])
def test_per_axis_scales(axis):
    one = passes(out0=RAW, scale0=[1, 2, 3], zero_point0=[0, 1, 2], **axis)[0]
    assert one.outputs[0].values[0, :, 0].tolist() == [0, 6, 18]


def test_a_bare_vector_is_one_pass():
    (one,) = passes(out0=np.float32([0.25, 0.75]))
    assert one.outputs[0].raw.tolist() == [[0.25, 0.75]]


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"board": RAW, "host": RAW}, r"board \(2x3x4 int8\), host"),
        ({"out0": RAW, "out2": RAW}, "no out1"),
        ({"out0": RAW, "out1": RAW[:1], "t": [0, 1]}, "different numbers of passes"),
        ({"out0": RAW[:0]}, "empty"),
        ({"out0": np.array([[print]])}, "plain numbers"),
        ({"out0": RAW, "scale0": "0.5"}, "plain numbers"),
        ({"out0": RAW[:, :, :3], "scale0": [1, 2, 3]}, "axis0"),
        ({"out0": RAW, "scale0": [1, 2, 3], "axis0": 2}, "fit no axis"),
    ],
)
def test_other_files_are_refused_with_the_cause(arrays, cause):
    with pytest.raises(HostcamError, match=cause):
        passes(**arrays)


def peak_bytes(job):
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_does_not_grow_with_the_number_of_passes():
    np.savez_compressed(FILE, out0=np.zeros((400, 100_000), np.int8))
    assert peak_bytes(lambda: sum(1 for _ in read_npz(FILE))) < 5 * limits.MIB


@pytest.mark.parametrize(
    "data", [header((1, 10**12)), header((10**9, 10)), b"\x93NUMPY\x02\x00\xff\xff\xff\xff"]
)
def test_a_claimed_size_allocates_nothing(data):
    write(data)
    Path("priors.npy").write_bytes(data)

    def refuse():
        for read in (lambda: next(read_npz(FILE)), lambda: read_npy(Path("priors.npy"))):
            with pytest.raises(HostcamError):
                read()

    assert peak_bytes(refuse) < limits.MIB


def test_bombs_are_refused():
    write(header((200, limits.MIB)) + bytes(200 * limits.MIB))
    with pytest.raises(LimitError, match="would unpack"):
        next(read_npz(FILE))
    write(header((1, 4)) + bytes(4), zipfile.ZIP_BZIP2)
    with pytest.raises(HostcamError, match="compressed"):
        next(read_npz(FILE))


def test_no_pass_of_a_damaged_file_is_given_out():
    np.savez(FILE, out0=np.full((50, 1000), 7, np.int8))
    FILE.write_bytes(FILE.read_bytes().replace(b"\7\7", b"\7\6", 1))
    with pytest.raises(HostcamError, match="CRC"):
        next(read_npz(FILE))


@given(st.sampled_from([np.savez, np.savez_compressed]), st.floats(0, 1), st.binary(max_size=3))
def test_damage_anywhere_is_refused_or_harmless(tmp_path_factory, save, where, junk):
    path = tmp_path_factory.getbasetemp() / FILE
    save(path, out0=RAW)
    data = path.read_bytes()
    start = int(where * len(data))
    path.write_bytes(data[:start] + junk + data[start + max(len(junk), 1) :])
    try:
        read = [one.outputs[0].raw[0].tolist() for one in read_npz(path)]
    except HostcamError as error:
        assert str(path) in error.cause or isinstance(error, LimitError)
    else:
        assert read == RAW.tolist()
