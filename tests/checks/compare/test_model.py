from dataclasses import replace

import numpy as np
import pytest

from hostcam.checks.compare.against_model import AgainstModel
from hostcam.decoding.options import DecodeOptions
from hostcam.events import DamagedPass, Described
from hostcam.models.formats import read_model
from tests.checks.compare import boards, runtimes
from tests.checks.compare.boards import FAULTS, MODELS, PHOTOS, compare, passes, picture, tensor
from tests.support import shared

pytestmark = shared.needed
MOBILENET, VWW, RESNET, BLAZEFACE, YOLO = MODELS


def pictures(model):
    return [picture(model, photo) for photo in PHOTOS[: 2 if model == YOLO else 3]]


def street(model, count):
    return [picture(model, photo) for photo in boards.coco("a")[:count]]


def outcome(model, sent):
    found = compare(model, sent)
    return found.verdict, found.cause


def with_input(sent, change, *quantisation):
    return [
        replace(one, input=tensor("in", 0, change(one.input.raw), *quantisation)) for one in sent
    ]


def with_outputs(sent, change):
    return [replace(one, outputs=tuple(map(change, one.outputs))) for one in sent]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("npu", "noise", "unsigned"),
    [("BUILTIN", 1, True), ("BUILTIN_REF", 0.3, False), (runtimes.ROUNDS_OTHERWISE, 0, False)],
)
def test_a_clean_board_matches(model, npu, noise, unsigned):
    sent = passes(model, pictures(model), None, npu, noise, unsigned)
    assert outcome(model, sent) == ("match", None)


@pytest.mark.parametrize(
    ("model", "fault"),
    [(BLAZEFACE, fault) for fault in FAULTS if fault not in ("dimmed", "weights")]
    + [(MOBILENET, fault) for fault in ("bgr", "mirrored", "halved", "stale", "bias", "weights")]
    + [(RESNET, "halved"), (VWW, "shift"), (YOLO, "bgr")],
)
def test_a_fault_is_named(model, fault):
    sent = passes(model, pictures(model), fault, "BUILTIN_REF", 0.5, len(fault) % 2)
    assert outcome(model, sent) == ("mismatch", FAULTS[fault])


@pytest.mark.parametrize("fault", [None, "dead", "mirrored"])
def test_finished_boxes_are_judged_as_objects(fault):
    model = "yolo26n_e2e"
    sent = passes(model, street(model, 2), fault, runtimes.KERNELS[fault is None])
    shuffled = with_outputs(sent, lambda one: tensor("out", 0, one.raw[:, ::-1].copy()))
    found = compare(model, shuffled)
    assert (found.verdict, found.cause) == ("mismatch" if fault else "match", FAULTS.get(fault))


def test_finished_boxes_of_a_dimmed_picture_are_no_match():
    model = "yolo26n_e2e"
    found = compare(model, passes(model, street(model, 2), "halved"))
    assert found.verdict != "match" and "input_range" in f"{found.cause} {found.text}"


@pytest.mark.parametrize("fault", [None, "bgr"])
def test_an_onnx_file(fault):
    model = "yunet_qdq"
    sent = passes(model, pictures(model)[:2], fault, "BUILTIN_REF")
    assert outcome(model, sent) == ("mismatch" if fault else "match", fault)


def test_a_scene_with_nothing_in_it_earns_no_match():
    wall = np.linspace([90, 80, 70], [170, 160, 150], 224 * 224).reshape(224, 224, 3).astype("u1")
    for fault in (None, "dead_scores"):
        found = compare(YOLO, passes(YOLO, [wall], fault))
        assert found.verdict == "inconclusive" and "dead output would agree" in found.text


@pytest.mark.parametrize("fault", [None, "dead"])
def test_a_silent_wake_word_model_earns_no_match(fault):
    sent = passes("okay_nabu", street("okay_nabu", 4), fault)
    assert outcome("okay_nabu", sent) == ("inconclusive", None)


def test_the_passes_of_a_second_model_are_left_out():
    def alternating(fault):
        both = passes(VWW, pictures(VWW)), passes(BLAZEFACE, pictures(BLAZEFACE), fault)
        return [whole for pair in zip(*both, strict=True) for whole in pair]

    found = compare(BLAZEFACE, alternating(None))
    assert (found.verdict, found.passes) == ("match", 3) and "other shapes" in found.notes[-1]
    assert outcome(BLAZEFACE, alternating("stale")) == ("mismatch", "stale_output")


def test_a_model_whose_description_was_replaced_is_not_called_absent():
    ours, theirs = (passes(model, pictures(model))[0].outputs[0].spec for model in (VWW, RESNET))
    found = compare(VWW, [Described(0, spec, (spec,)) for spec in (ours, theirs)])
    assert found.verdict == "inconclusive" and "take turns" in found.text


def test_dead_scores_fail_behind_a_good_cosine():
    (output,) = compare(YOLO, passes(YOLO, pictures(YOLO), "dead_scores")).outputs
    assert output.errors.cosine > 0.9999 and output.errors.within_limit
    assert output.scores.max_error > 0.5 and not output.scores.within_limit


def test_one_late_pass_among_good_ones_is_found():
    sent = passes(BLAZEFACE, pictures(BLAZEFACE))
    sent[2] = replace(sent[2], outputs=sent[1].outputs)
    assert outcome(BLAZEFACE, sent) == ("mismatch", "stale_output")


def test_outputs_frozen_at_the_first_pass_are_stale():
    sent = passes(MOBILENET, pictures(MOBILENET))
    frozen = [replace(one, outputs=sent[0].outputs) for one in sent]
    assert outcome(MOBILENET, frozen) == ("mismatch", "stale_output")


def test_a_zero_point_one_off_is_not_taken_for_rounding():
    def change(one):
        return tensor("out", 0, one.raw, one.spec.scale, one.spec.zero_point + 1)

    found = compare(MOBILENET, with_outputs(passes(MOBILENET, pictures(MOBILENET)), change))
    assert found.cause == "quantization"
    assert "zero point -127" in found.text and "zero point -128" in found.text


@pytest.mark.parametrize("model", [VWW, BLAZEFACE])
def test_the_same_real_values_match_in_any_type(model):
    def as_float(one):
        return tensor("out", one.spec.index, one.values)

    def as_int16(one):
        scale = one.spec.scale / 37
        return tensor("out", one.spec.index, np.rint(one.values / scale).astype("i2"), scale, 0)

    for change in (as_float, as_int16):
        assert outcome(model, with_outputs(passes(model, pictures(model)), change))[0] == "match"


@pytest.mark.parametrize("model", [MOBILENET, VWW, RESNET, BLAZEFACE])
@pytest.mark.parametrize("quantisation", [(1 / 255, 0), (1.0, 0), (1 / 255, -128), ()])
def test_pixels_span_the_models_range_whatever_the_description(model, quantisation):
    for fault in (None, "bgr"):
        sent = with_input(passes(model, pictures(model), fault), np.asarray, *quantisation)
        found = compare(model, sent)
        assert found.cause == fault
    covers = quantisation == {RESNET: (1.0, 0), MOBILENET: None}.get(model, (1 / 255, 0))
    covers |= model == RESNET and not quantisation
    assert any("were taken to stand for" in note for note in found.notes) != covers


def test_a_board_that_feeds_its_described_values_past_the_models_range_is_told_so():
    shown = pictures(BLAZEFACE)
    saturated = passes(BLAZEFACE, [np.uint8(255) * (one > 0) for one in shown])
    sent = [
        replace(one, input=tensor("in", 0, pixels[None], 1.0, 0))
        for one, pixels in zip(saturated, shown, strict=True)
    ]
    assert outcome(BLAZEFACE, sent) == ("mismatch", "quantization")


@pytest.mark.parametrize(
    ("change", "quantisation"),
    [
        (lambda raw: raw.transpose(0, 3, 1, 2), (1 / 255, 0)),
        (lambda raw: (raw ^ 0x80).view(np.int8), (1 / 255, -128)),
        (lambda raw: raw / np.float32(255), ()),
    ],
)
def test_the_input_may_be_planar_signed_or_float(change, quantisation):
    for fault in (None, "shift"):
        sent = with_input(passes(BLAZEFACE, pictures(BLAZEFACE), fault), change, *quantisation)
        assert compare(BLAZEFACE, sent).cause == FAULTS.get(fault)


def test_outputs_in_another_order_go_by_shape():
    sent = [
        replace(one, outputs=one.outputs[::-1]) for one in passes(BLAZEFACE, pictures(BLAZEFACE))
    ]
    assert outcome(BLAZEFACE, sent) == ("match", None)


def test_an_output_described_the_other_way_round():
    def change(one):
        return tensor("out", one.spec.index, one.raw.T, one.spec.scale, one.spec.zero_point)

    sent = with_outputs(passes(BLAZEFACE, pictures(BLAZEFACE)), change)
    assert outcome(BLAZEFACE, sent) == ("mismatch", "channel_order")


def test_other_shapes_mean_another_model():
    right = passes(BLAZEFACE, pictures(BLAZEFACE))
    other = passes(VWW, pictures(VWW))
    for events in (
        other,
        [replace(one, outputs=one.outputs[:2]) for one in right],
        with_input(right, lambda raw: raw[:, :64], 1 / 255, 0),
        [Described(0, other[0].outputs[0].spec, (other[0].outputs[0].spec,))],
    ):
        found = compare(BLAZEFACE, events)
        assert found.verdict == "mismatch" and "Another model is flashed" in found.text


def test_passes_that_cannot_tell_are_inconclusive():
    good = passes(VWW, pictures(VWW))
    dark = np.random.default_rng(0).integers(0, 6, (96, 96, 3), np.uint8)
    for reason, events in {
        "No whole pass": [],
        "damaged": [DamagedPass(0, 1)],
        "NPU reported an error": [replace(one, npu_error=True) for one in good],
        "--with-input": [replace(one, input=None) for one in good],
        "flat frame": passes(VWW, [dark * 0, dark, dark * 0 + np.uint8([200, 30, 90])], "bgr"),
    }.items():
        found = compare(VWW, events)
        assert (found.verdict, found.passes) == ("inconclusive", 0) and reason in found.text
        assert compare(VWW, events + good).passes == len(good)


def test_a_grey_picture_says_that_it_cannot_show_bgr():
    found = compare(MOBILENET, passes(MOBILENET, [picture(MOBILENET, "camera")], "bgr"))
    assert found.verdict == "match" and any("grey" in note for note in found.notes)
    assert not compare(MOBILENET, passes(MOBILENET, pictures(MOBILENET))).notes


def test_the_users_labels_come_before_the_files():
    labels = tuple(f"c{number}" for number in range(1001))
    host = AgainstModel(read_model(boards.path(MOBILENET)), DecodeOptions(labels=labels))
    sent = passes(MOBILENET, [picture(MOBILENET, "coffee")])
    assert boards.compare_with(host, sent).results[0].host.top[0].label == "c968"
    assert compare(MOBILENET, sent).results[0].board.top[0].label == "espresso"
