import contextlib
import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hostcam.errors import HostcamError, LimitError
from hostcam.tensors.sima.dump import is_sima, read_dump, read_plan
from tests.support import shared
from tests.tensors.tiler import noise, tiled

FRAME, TILE = noise((1, 3, 5, 20)), (1, 2, 2, 20)
SMALL = noise((1, 1, 2, 3), "int32", seed=1)
BLOCKED, PADDED = tiled(FRAME, TILE, "cblock16"), tiled(FRAME, TILE, "hwc")
REAL = (FRAME.astype(np.float32) + 7) * 4


def columns(end, shapes):
    sides = zip(("height", "width", "depth"), zip(*shapes, strict=True), strict=True)
    return {f"{end}_{side}": list(sizes) for side, sizes in sides}


def stage(kernel, source, results, size=None, **params):
    return {
        "processor": "EV74" if kernel else "MLA",
        "config_params": {"kernel": f"{kernel}_transform", "params": params} if kernel else {},
        "input_nodes": [{"name": source, "size": size}],
        "output_nodes": [{"name": name, "size": size} for name, size in results.items()],
    }


def detess(source, result, **params):
    shapes = {"frame_shape": [1, 3, 5, 20], "slice_shape": [2, 2, 20], "frame_type": "int8"}
    return stage("detessellation", source, {result: 300}, **shapes | params)


def mpk(*stages):
    return {"plugins": [stage(None, "image", {"mla": 1}), *stages]}


TILES = columns("slice", [TILE[1:], (1, 2, 3)]) | {"data_type": ["INT8", "INT32"]}
MLA = TILES | columns("output", [FRAME.shape[1:], SMALL.shape[1:]])
DECODER = TILES | columns("input", [FRAME.shape[1:], SMALL.shape[1:]])
DECODER |= {"num_in_tensor": 2, "dq_scale": [0.25, 512.0], "dq_zp": [-7, -127357]}
REQUEST = {
    "input_tensors": [{"shape": [3, 5, 20], "dtype": "EVXX_INT8"}],
    "slice_shapes": [[2, 2, 20]],
    "dq_scale_array": [0.25],
    "dq_zp_array": [-7],
    "tessellate": 1,
    "c16_packed_io": True,
    "aspect_ratio": -1,
}
PREPROC = {"output_width": 5, "output_height": 3, "output_depth": 20, "output_dtype": "EVXX_INT8"}
PREPROC |= {"tile_width": 2, "tile_height": 2, "tile_depth": 20, "q_scale": 0.25, "q_zp": -7}
PREPROC |= {"input_width": 10, "input_height": 10, "input_depth": 3, "aspect_ratio": True}
DETESSELLATE = {"input_width": 5, "input_height": [3], "input_depth": 1, "input_channels": 20}
DETESSELLATE |= {"tile_width": 2, "tile_height": 2, "tile_depth": 1, "tile_channels": 20}
MPK = mpk(
    stage(
        "unpack",
        "mla",
        {"a": len(BLOCKED), "b": 32, "c": 16},
        tensor_types=["int8", "int8", "bfloat16"],
        tensor_shapes=[[1, len(BLOCKED)], [1, 1, 2, 16], [1, 1, 1, 8]],
    ),
    stage("slice", "b", {"b1": 4}, begin=[0, 0, 0, 0], end=[1, 1, 2, 2]),
    stage("dequantization", "b1", {"b2": 16}, channel_params=[[2.0, 0], [4.0, 1]]),
    detess("a", "a1", align_c16=True, cblock=True),
    stage("batch_flatten", "a1", {"a2": 300}, output_shapes=[[1, 300]]),
    stage("dequantization", "a2", {"scores": 1200}, q_scale=0.25, zero_point=-7),
    stage("slice", "c", {"c1": 4}, begin=[0, 0, 0, 0], end=[1, 1, 1, 2]),
    stage("cast", "c1", {"c2": 8}, out_dtype="float32"),
)


def values(data, document, padding=None):
    return [one.values.tolist() for one in read_dump(data, document, padding).tensors]


def test_a_decoders_heads_are_split_and_dq_scale_divides():
    dump = read_dump(BLOCKED + tiled(SMALL, SMALL.shape, "cblock16"), DECODER)
    np.testing.assert_array_equal(dump.tensors[0].values, REAL, strict=True)
    np.testing.assert_allclose(dump.tensors[1].values, (SMALL + 127357.0) / 512, rtol=1e-6)
    (note,) = dump.notes
    assert "CBlock16 is assumed" in note and "--padding hwc" in note


def test_the_other_padding_can_be_chosen():
    assert values(PADDED, REQUEST, "hwc") == values(BLOCKED, REQUEST) == [REAL.tolist()]
    assert read_plan(REQUEST, "hwc").notes == []
    assert "does not apply" in read_plan(PREPROC, "hwc").notes[0]


def test_an_mla_file_has_no_scales():
    plan = read_plan(MLA)
    assert [spec.scale_unusable for spec in plan.specs] == [True, True]
    assert "no dq_scale for out[0], out[1]" in plan.notes[-1]


def test_the_small_stages_files():
    dump = read_dump(tiled(FRAME, TILE, "compact", 16), PREPROC)
    assert (dump.tensors[0].spec.key, dump.tensors[0].values.tolist()) == ("in[0]", REAL.tolist())
    assert values(BLOCKED, DETESSELLATE) == [FRAME.tolist()]
    assert "INT8 is assumed" in read_plan(DETESSELLATE).notes[0]


@pytest.mark.parametrize(("byte_align", "alignment"), [(-1, 1), (0, 1), (1, 16), (64, 64)])
def test_byte_align(byte_align, alignment):
    document = REQUEST | {"c16_packed_io": False, "byte_align": byte_align}
    dump = read_dump(tiled(FRAME, TILE, "compact", alignment), document)
    assert (dump.tensors[0].values.tolist(), dump.notes) == (REAL.tolist(), ())


def test_a_request_without_tiles_and_one_for_chw():
    plain = REQUEST | {"tessellate": 0, "c16_packed_io": False}
    assert values(FRAME.tobytes(), plain) == [REAL.tolist()]
    chw = REQUEST | {"runtime_output_logical_layout_list": ["CHW"]}
    assert values(BLOCKED, chw) == [REAL.transpose(0, 3, 1, 2).tolist()]


def test_an_mpks_stages_are_followed_by_name():
    data = BLOCKED + bytes(range(32)) + bytes.fromhex("803f20c0").ljust(16, b"\xa5")
    assert values(data, MPK) == [
        REAL.reshape(1, 300).tolist(),
        [[[[0, 0], [8, 4]]]],
        [[[[1, -2.5]]]],
    ]
    assert [spec.name for spec in read_plan(MPK).specs] == ["scores", "b2", "c2"]
    assert read_dump(data, MPK).notes == ()


@pytest.mark.parametrize(
    ("aligned", "encoding", "alignment"),
    [(True, "hwc", 1), (False, "compact", 16), (False, "compact", 1)],
)
def test_an_mpk_names_its_encoding_and_its_size_shows_the_alignment(aligned, encoding, alignment):
    data = tiled(FRAME, TILE, encoding, alignment)
    document = mpk(detess("mla", "y", size=len(data), align_c16=aligned, cblock=False))
    assert values(data, document) == [FRAME.tolist()]


def test_both_sizes_are_given_when_they_differ():
    with pytest.raises(HostcamError, match=r"has 479 bytes.* needs 480"):
        read_dump(BLOCKED[:-1], REQUEST)
    assert "has 481 bytes" in read_dump(BLOCKED + b"x", REQUEST).notes[-1]


@pytest.mark.parametrize(
    ("settings", "window"),
    [
        ({"aspect_ratio": 0}, (0, 0, 800, 480)),
        ({"padding_type": "CENTER"}, (0, -159, 800, 798)),
        ({"padding_type": "TOPLEFT"}, (0, 0, 800, 798)),
        ({"padding_type": "BOTTOM_RIGHT"}, (0, -318, 800, 798)),
        ({"padding_type": "TOP_RIGHT", "width": 240}, (-240, 0, 480, 480)),
        ({"padding_type": "NONE"}, (160, 0, 480, 480)),
    ],
)
def test_the_view_is_the_window_that_the_neuro_n6_would_have(settings, window):
    sizes = {"width": 800, "height": 480, "scaled_width": 256, "scaled_height": 256}
    view = read_plan(REQUEST | sizes | {"aspect_ratio": 1} | settings).view
    assert tuple(map(round, view.window)) == window
    assert read_plan(REQUEST | sizes).view is None


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (REQUEST | {"slice_shapes": [[4, 2, 20]]}, "4x2x20 is larger than its frame, 3x5x20"),
        (REQUEST | {"slice_shapes": []}, "slice_shapes is missing"),
        (REQUEST | {"dq_scale_array": [0]}, r"dq_scale_array\[0\] is 0"),
        (REQUEST | {"dq_scale_array": [1] * 20}, "one entry a tensor, so 1, not 20"),
        (REQUEST | {"input_tensors": [{"shape": [3, 2.5]}]}, r"input_tensors\[0\].shape\[1\]"),
        (REQUEST | {"batch_size": 2}, "batch of 1"),
        (DECODER | {"data_type": ["INT8", "INT7"]}, "INT7"),
        (DECODER | {"num_in_tensor": 3}, "num_in_tensor is 3"),
        (mpk(), "shape and type of 'mla'"),
    ],
)
def test_a_fault_is_named(document, cause):
    with pytest.raises(HostcamError, match=cause):
        read_plan(document)


@pytest.mark.parametrize(
    "change",
    [
        {"input_tensors": [{"shape": [99999, 99999, 20]}]},
        {"input_tensors": [{"shape": [3, 5, 20]}] * 300},
        {"byte_align": 2**30},
    ],
)
def test_limits_come_before_the_buffer_is_looked_at(change):
    with pytest.raises(LimitError):
        read_dump(b"", REQUEST | change)


def test_other_json_is_not_taken_for_simas():
    assert not any(map(is_sima, [{"tensors": []}, [], None, {"output_width": 3}]))


def places(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


JUNK = [None, True, -1, 0, 1, 2, 2**31 - 1, 10**400, 1e-320, float("nan"), "", "mla", "a", "BF16"]
JUNK += [[], [1], [[]], [1, 2, 3, 4, 5], [1, 1, 1, 1, 1, 1], {}, [{}]]


@pytest.mark.parametrize("document", [DECODER, MLA, REQUEST, PREPROC, DETESSELLATE, MPK])
@given(data=st.data())
def test_a_damaged_description_is_read_or_refused(document, data):
    document = copy.deepcopy(document)
    for _ in range(data.draw(st.integers(1, 2))):
        holder, key = data.draw(st.sampled_from(list(places(document))))
        holder[key] = copy.deepcopy(data.draw(st.sampled_from(JUNK)))
    with contextlib.suppress(HostcamError):
        for one in read_dump(bytes(2000), document).tensors:
            assert (one.values.shape, one.raw.dtype) == (one.spec.memory_shape, one.spec.storage)


@shared.needed
@pytest.mark.parametrize("case", shared.load("sima/tessellation_vectors.json", []))
def test_simas_vectors(case):
    document = {
        "input_tensors": [{"shape": case["shape_dhwc"], "dtype": case["dtype"]}],
        "slice_shapes": [case["slice_dhwc"]],
        "c16_packed_io": case["encoding"] != "compact",
        "byte_align": case["tile_align_bytes"],
        "dq_scale_array": [case.get("dq_scale", 1)],
        "dq_zp_array": [case.get("dq_zp", 0)],
    }
    data = bytes.fromhex(case["tessellated_hex"])
    padding = {"padded_hwc": "hwc", "cblock": "cblock16"}.get(case["encoding"])
    dump = read_dump(data, document, padding)
    raw = dump.tensors[0].raw
    stored = raw.view(np.uint16)[..., 1::2] if case["dtype"] == "bfloat16" else raw
    assert (stored.tobytes().hex(), dump.notes) == (case["dense_hex"], ())
    if "floats" in case:
        assert dump.tensors[0].values.ravel().tolist() == case["floats"]


@shared.needed
@pytest.mark.parametrize("name", ["invented_boxdecoder.json", "invented_mpk.json"])
def test_the_sample_dump(name):
    vectors = {case["name"]: case for case in shared.load("sima/tessellation_vectors.json", [])}
    data = (shared.DATA / "sima/invented_mla_output.bin").read_bytes()
    (tensor,) = read_dump(data, shared.load(f"sima/{name}", {})).tensors
    assert tensor.raw.shape == (1, 2, 3, 33)
    assert tensor.values.ravel().tolist() == vectors["int8_cblock_single_tile"]["floats"]


@shared.needed
@pytest.mark.parametrize("case", shared.load("sima/real_buffer_sizes.json", []))
def test_real_buffer_sizes(case):
    document = {"data_type": [head["dtype"] for head in case["heads"]]}
    for end, key in ("output", "hwc"), ("slice", "slice_hwc"):
        document |= columns(end, [head[key] for head in case["heads"]])
    assert read_plan(document).spans[-1].stop == case["c16_per_tile_bytes"]
