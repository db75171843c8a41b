import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from tests.support import heads, shared
from tests.support.command import events, report, run
from tests.support.samples import hc, hc_description, hc_pass, of_type

GOLDEN = shared.DATA / "golden"


def centred_box():
    """A YOLOv8 head with one box, a quarter of the input wide and high."""
    head = np.ascontiguousarray(heads.table(heads.centres_and_sizes, objects=()).T[None], "f")
    head[0, :5, 700] = 0.5, 0.5, 0.25, 0.25, 0.9
    return head


def log_of(head, *more, **inputs):
    described = [hc_description("in[0]", array) for array in inputs.values()]
    return b"".join(
        [*described, hc_description("out[0]", head), *more, *hc_pass(1, out0=head, **inputs)]
    )


def box_in(path, colour=(80, 255, 90)):
    """The centre's x and y, and the width and height, of what was drawn in a colour."""
    rows, columns = np.nonzero((cv2.imread(path) == colour).all(axis=2))
    rows = rows[columns == columns.max()]  # the right edge, which the caption leaves alone
    return [
        columns.min() + np.ptp(columns) / 2,
        rows.min() + np.ptp(rows) / 2,
        np.ptp(columns),
        np.ptp(rows),
    ]


@shared.needed
def test_an_npz_and_a_log_give_the_two_dogs():
    options = ["--conf", 0.4, "--labels", shared.DATA / "labels/coco80.txt"]
    log = shared.DATA / "consoles/neuro_n6/whole_pass_yolov8.log"
    for source in (GOLDEN / "yolov8n_coco_224__pets.npz", log):
        (found,) = of_type(events("decode", source, *options), "result", "detections")
        assert [one["label"] for one in found] == ["dog", "dog"]
        assert found[0]["box"] == pytest.approx([0.6609, 0.3841, 0.9546, 0.8473], abs=0.001)
    assert report("describe", GOLDEN / "yolov8n_seg_256__pets.npz")["families"][0] == "yolov8_seg"


@shared.needed
@pytest.mark.parametrize(
    "case",
    [
        "yolov8n_seg_256__pets",
        "yolov8n_pose_256__camera",
        "deeplabv3_dm05_513__pets",
        "movenet_lightning_192__camera",
        "blazeface_128__camera",
        "vww_96__coffee",
    ],
)
def test_every_kind_of_result_is_drawn(case):
    cv2.imwrite("black.png", np.zeros((480, 800, 3), np.uint8))
    run("decode", GOLDEN / f"{case}.npz", "--draw", "out.png", "--image", "black.png")
    assert 50 < cv2.imread("out.png").any(axis=2).sum() < 800 * 480 * 0.6


@pytest.mark.parametrize(
    ("window", "size"),
    [("0,0,800,480", [200, 120]), ("160,0,480,480", [120, 120]), ("0,-159,800,798", [200, 200])],
)
def test_boxes_go_through_the_view_window(window, size):
    cv2.imwrite("frame.png", np.zeros((480, 800, 3), np.uint8))
    log = log_of(centred_box(), hc(f"view 800x480 window={window}"))
    run("decode", "-", "--draw", "out.png", "--image", "frame.png", input=log)
    assert box_in("out.png") == pytest.approx([400, 240, *size], abs=3)


def test_results_are_drawn_on_the_exact_input_and_saved_with_it():
    red = np.zeros((1, 256, 256, 3), np.uint8)
    red[..., 0] = 200
    head = centred_box()
    log = log_of(head, in0=red) + b"".join(hc_pass(2, out0=head))
    first = events("decode", "-", "--draw", "out.png", "--save", "saved.npz", input=log)
    assert cv2.imread("out.png")[5, 5].tolist() == [0, 0, 200]
    assert box_in("out.png") == pytest.approx([256, 256, 128, 128], abs=3)
    again = events("decode", "saved.npz")
    assert of_type(again, "result", "detections") == of_type(first, "result", "detections")


def test_an_unknown_model_gets_statistics():
    np.savez(
        "odd.npz",
        out0=np.arange(-20, 22, dtype=np.int8).reshape(1, 6, 7),
        scale0=0.5,
        zero_point0=2,
    )
    found = events("decode", "odd.npz")
    assert of_type(found, "result") == []
    values = np.arange(-11, 10, 0.5).tolist()
    assert of_type(found, "statistics", "tensors") == [
        [{"tensor": "out[0]", "min": -11, "max": 9.5, "mean": -0.75, "values": values}]
    ]
    assert "needs" in run("decode", "odd.npz", "--family", "blazeface", status=1).stdout


def test_a_log_without_passes_says_what_to_do():
    assert "hostcam sketch" in run("decode", "-", input=b"hello\n", status=1).stderr


def test_a_raw_dump_with_our_own_spec():
    head = centred_box()
    Path("spec.json").write_text(run("describe", "-", "--json", input=log_of(head)).stdout)
    Path("dump.bin").write_bytes(head.tobytes() * 2)
    assert len(of_type(events("decode", "dump.bin", "--spec", "spec.json"), "result")) == 2
    Path("dump.bin").write_bytes(head.tobytes()[1:])
    assert "451,583 bytes" in run("decode", "dump.bin", "--spec", "spec.json", status=1).stderr


def test_a_sima_dump_is_untiled_and_its_scale_divides():
    sizes = {"height": [1], "width": [2], "depth": [17]}
    spec = {f"{kind}_{axis}": size for kind in ("input", "slice") for axis, size in sizes.items()}
    spec |= {"num_in_tensor": 1, "data_type": ["INT8"], "dq_scale": [0.25], "dq_zp": [-7]}
    Path("spec.json").write_text(json.dumps(spec), encoding="utf-16")
    Path("dump.bin").write_bytes(bytes(range(64)))
    for padding, last_channels in (([], [32, 48]), (["--padding", "hwc"], [16, 48])):
        said = run(
            "decode", "dump.bin", "--spec", "spec.json", "--save", "o.npz", "--force", *padding
        )
        assert ("CBlock16 is assumed" in said.stdout) == (not padding)
        with np.load("o.npz") as saved:
            assert saved["out0"][0, 0, :, 16].tolist() == last_channels
            assert (saved["scale0"], saved["zero_point0"]) == (4, -7)
    Path("dump.bin").write_bytes(bytes(63))
    message = run("decode", "dump.bin", "--spec", "spec.json", status=1).stderr
    assert "63 bytes" in message and "64" in message


def described_as(array, fields):
    shape = "x".join(map(str, array.shape))
    return hc(f"out[0] t shape={shape} bytes={array.nbytes} type=int8 mem={shape} {fields}")


def test_a_stated_layout_decides_also_after_saving():
    logits = np.random.default_rng(0).integers(-100, 0, (1, 21, 16, 24), np.int8)
    logits[0, 3] = np.random.default_rng(1).integers(50, 99, (16, 24))
    log = described_as(logits, "scale=0.1 zp=0 layout=CHW") + b"".join(hc_pass(1, out0=logits))
    first = events("decode", "-", "--family", "semseg", "--save", "o.npz", input=log)
    for found in (first, events("decode", "o.npz", "--family", "semseg")):
        assert of_type(found, "result", "classes") == [
            [{"class_id": 3, "label": "3", "pixels": 384}]
        ]


def test_q0_7_sigmoids_are_probabilities():
    scores = np.array([[127] * 9 + [3] * 13], np.int8)
    log = described_as(scores, "scale=0.0078125 zp=0 format=q") + b"".join(hc_pass(1, out0=scores))
    found = events("decode", "-", input=log)
    assert of_type(found, "result", "top")[0][0]["score"] == pytest.approx(127 / 128, abs=1e-6)
    assert of_type(found, "finding") == []


@pytest.mark.parametrize(("scale", "zero_point"), [(1, 0), (1 / 256, -128)])
def test_a_vector_with_an_unwritten_part_is_no_class_map_and_no_certainty(scale, zero_point):
    scores = np.random.default_rng(0).integers(-128, -120, (1, 1000), np.int8)
    scores[0, :400] = 127
    np.savez("in.npz", out0=scores, scale0=scale, zero_point0=zero_point)
    assert "constant" in of_type(events("decode", "in.npz"), "finding", "code")


def test_an_npz_keeps_the_view_window():
    cv2.imwrite("frame.png", np.zeros((480, 800, 3), np.uint8))
    log = log_of(centred_box(), hc("view 800x480 window=160,0,480,480"))
    run("decode", "-", "--save", "o.npz", input=log)
    run("decode", "o.npz", "--draw", "out.png", "--image", "frame.png")
    assert box_in("out.png") == pytest.approx([400, 240, 120, 120], abs=3)


def test_a_log_with_a_spec_is_no_dump_however_late_its_passes():
    log = log_of(centred_box())
    Path("spec.json").write_text(run("describe", "-", "--json", input=log).stdout)
    Path("in.log").write_bytes(b"text\n" * 300_000 + log)
    assert events("decode", "in.log", "--spec", "spec.json")[-1]["passes"] == 1


def test_sima_offsets_may_be_out_of_order():
    tensors = [{"shape": [8], "byte_offset": offset} for offset in (8, 0)]
    Path("spec.json").write_text(json.dumps({"input_tensors": tensors}))
    Path("dump.bin").write_bytes(bytes(range(16)))
    run("decode", "dump.bin", "--spec", "spec.json", "--save", "o.npz")
    with np.load("o.npz") as saved:
        assert (saved["out0"][0, 0], saved["out1"][0, 0]) == (8, 0)


def test_a_damaged_pass_keeps_its_place_in_a_reference():
    scores = np.random.default_rng(0).integers(-128, 127, (3, 1, 500), np.int8)
    np.savez("host.npz", out0=scores[:, 0], scale0=0.1, zero_point0=0)
    lines = [line for number in range(3) for line in hc_pass(number, out0=scores[number])]
    del lines[2]
    log = hc_description("out[0]", scores[0], 0.1) + b"".join(lines)
    assert report("compare", "-", "--reference", "host.npz", input=log)["passes"] == 2
    assert report("compare", "host.npz", "--reference", "host.npz")["verdict"] == "match"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_text_is_no_dump_even_if_its_size_fits(encoding):
    vector = np.zeros((1, 4), np.int8)
    spec = run("describe", "-", "--json", input=hc_description("out[0]", vector, 0.1)).stdout
    Path("spec.json").write_text(spec)
    data = ("booting\n" + "26 28 31 32 \r\n" * 50).encode(encoding)
    Path("capture").write_bytes(data[: len(data) // 4 * 4])
    assert "no whole pass" in run("decode", "capture", "--spec", "spec.json", status=1).stderr
    Path("dump").write_bytes(b"AB\nC")
    assert events("decode", "dump", "--spec", "spec.json")[-1]["passes"] == 1


@pytest.mark.parametrize(
    "save",
    [
        lambda head: np.save("out.npy", head),
        lambda head: np.save("out.npy", head[0]),
        lambda head: np.savez("out.npz", head),
        lambda head: np.savez("out.npz", out0=head[0]),
        lambda head: np.savez("out.npz", images=np.zeros((1, 3, 8, 8)), output0=head),
        lambda head: np.savez("out.npz", Identity_1=head[:, 4:], Identity=head[:, :4]),
    ],
    ids=["npy", "no batch axis", "arr_0", "out0 with no batch axis", "with its input", "a series"],
)
def test_arrays_as_people_save_them(save):
    save(centred_box())
    (found,) = of_type(events("decode", next(Path().glob("out.np?"))), "result", "detections")
    assert found[0]["box"] == [0.375, 0.375, 0.625, 0.625]


def test_seventeen_passes_of_three_classes_are_no_keypoints():
    np.save("out.npy", np.tile(np.float32([0.2, 0.7, 0.1]), (17, 1)))
    assert of_type(events("decode", "out.npy"), "result", "family") == ["classifier"] * 17


def test_arrays_that_could_be_either_are_listed_and_can_be_named():
    head = centred_box()
    np.savez("out.npz", boxes=head[:, :4], scores=head[:, 4:], note=np.array("x"))
    said = run("decode", "out.npz", status=2).stderr
    assert "boxes (1x4x1344 float32), scores (1x80x1344 float32), note" in said
    assert of_type(events("decode", "out.npz", "--arrays", "boxes,scores"), "result")
    assert "no array box" in run("decode", "out.npz", "--arrays", "box", status=2).stderr


def test_the_numbers_of_a_pass_that_is_not_decoded():
    table = np.tile(np.float32([100, -7, 0.001]), (1, 500, 1))
    table[0, 123] = 90, -9, 0.75
    np.savez("out.npz", out0=table, out1=np.float32([np.arange(12) + 0.5]))
    said = " ".join(run("decode", "out.npz").stdout.split())
    assert "0: 90 to 100 1: -9 to -7 2: 0.001 to 0.75" in said and "123: 90 -9 0.75" in said
    assert all(f" {value + 0.5}" in said for value in range(12))
    large, small = of_type(events("decode", "out.npz", "--numbers"), "numbers", "tensors")[0]
    assert (large["min"][:2], large["columns_axis"]) == ([90, -9], 2)
    assert large["best_rows"][0] == {"row": 123, "values": [90, -9, 0.75]}
    assert small["values"][-1] == 11.5


@pytest.mark.parametrize(("low", "high", "is_left_bare"), [(0, 1, True), (2, 9, False)])
def test_a_mask_or_a_depth_map_is_drawn_on_the_picture(low, high, is_left_bare):
    cv2.imwrite("black.png", np.zeros((480, 800, 3), np.uint8))
    ramp = np.linspace(-1, 2, 64, dtype=np.float32).clip(0, 1)
    np.save("map.npy", np.tile(low + (high - low) * ramp, (1, 48, 1))[..., None])
    found = events("decode", "map.npy", "--image", "black.png", "--draw", "out.png")
    wanted = {"width": 64, "height": 48, "min": low, "max": high, "mean": (low + high) / 2}
    assert of_type(found, "result", "map") == [pytest.approx(wanted)]
    left, right = cv2.imread("out.png")[240, [10, 790]]
    assert right[1] > 150 > left[1] and left.any() != is_left_bare


def test_passes_of_single_values_stay_passes():
    np.savez("one.npz", out0=np.float32([[0.01], [0.02], [0.98], [0.01]]))
    assert len(of_type(events("decode", "one.npz"), "result")) == 4
    found = np.tile(np.float32([0.1, 0.2, 0.6, 0.7]), (3, 10, 1))
    others = np.zeros((3, 10)), np.tile(np.linspace(0.9, 0.1, 10), (3, 1)), np.float32([1, 2, 3])
    np.savez("four.npz", found, *others)
    assert list(map(len, of_type(events("decode", "four.npz"), "result", "detections"))) == [
        1,
        2,
        3,
    ]
