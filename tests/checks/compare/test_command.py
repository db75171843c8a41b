"""The command, mostly with --reference, which needs no model."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import hostcam
from hostcam.events import Pass
from tests.checks.compare import boards
from tests.checks.compare.boards import tensor
from tests.support import shared
from tests.support.command import report, run
from tests.support.terminal import Terminal

SCALE, ZERO_POINT = 0.004123, -128


def head(seed=0):
    """A YOLOv8 output with one object, as levels."""
    raw = np.full((1, 84, 1344), ZERO_POINT)
    raw[0, :4] = np.random.default_rng(seed).integers(-120, 110, (4, 1344))
    raw[0, 20, 100 + seed] = 90
    return raw


def write_log(*outputs, scale=SCALE):
    outputs = [
        raw if raw.dtype.kind == "f" else raw.clip(-128, 127).astype("i1") for raw in outputs
    ]
    sent = [
        Pass(0, number, (tensor("out", 0, raw, scale, ZERO_POINT),))
        for number, raw in enumerate(outputs, 1)
    ]
    with open("board.log", "wb") as file:
        file.write(boards.log(sent))


def comparing_a_cat(model):
    """Writes a correct board's log, and gives the command's arguments."""
    sent = boards.passes(model, [boards.picture(model, "chelsea")])
    Path("board.log").write_bytes(boards.log(sent))
    return "compare", "board.log", "--model", boards.path(model)


def real(raw):
    return ((raw - ZERO_POINT) * SCALE).astype(np.float32)


def against(status, **arrays):
    np.savez("host.npz", **arrays)
    return report("compare", "board.log", "--reference", "host.npz", status=status)


def quantised(raw):
    return {"out0": raw.clip(-128, 127).astype("i1"), "scale0": SCALE, "zero_point0": ZERO_POINT}


@pytest.mark.parametrize(
    "saved",
    [
        quantised(head()),
        {"out0": real(head())},
        {"out0": real(head())[0]},
        {"out0": (head() + 128).astype("u1")},
    ],
    ids=["quantised", "float", "no batch axis", "no scale"],
)
def test_a_step_of_noise_matches(saved):
    write_log(head() + np.random.default_rng(1).choice([-1, 1], head().shape), head())
    found = against(0, **saved)
    assert (found["verdict"], found["cause"], found["passes"]) == ("match", None, 2)
    (output,) = found["outputs"]
    assert output["max_error"] == pytest.approx(SCALE, rel=1e-3) and output["cosine"] > 0.999
    assert found["results"][0]["board"]["detections"][0]["class_id"] == 16


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda raw: raw + 10, "quantization"),
        (lambda raw: raw - 10, "quantization"),
        (lambda raw: (raw + 128) * 7 // 10 - 128, "quantization"),
        (lambda raw: raw.swapaxes(1, 2), "channel_order"),
        (lambda raw: raw.swapaxes(1, 2).reshape(raw.shape), "channel_order"),
        (lambda raw: head(5), "unknown"),
    ],
)
def test_a_changed_copy_on_either_side_fails_with_its_cause(change, cause):
    for board, host in ((change(head()), head()), (head(), change(head()))):
        write_log(board)
        assert against(3, **quantised(host))["cause"] == cause


def test_several_passes_go_in_order():
    heads = [head(seed) for seed in range(3)]
    write_log(*heads, head(7))
    assert against(0, **quantised(np.concatenate(heads)))["passes"] == 3
    write_log(head(7), *heads)
    assert against(3, **quantised(np.concatenate(heads)))["cause"] == "stale_output"


def test_scores_that_a_pixel_scale_rounds_away():
    host = real(head())
    host[0, :4] *= 600
    write_log(np.rint(host / 2.5).astype(int) + ZERO_POINT, scale=2.5)
    found = against(3, out0=host)
    (output,) = found["outputs"]
    assert output["cosine"] > 0.999 and not output["scores"]["within_limit"]
    assert found["cause"] == "quantization" and "normalised boxes" in found["text"]


def test_values_that_are_not_finite_give_strict_json():
    board = real(head())
    board[0, 0, :2] = np.nan, np.inf
    write_log(board, scale=None)
    found = against(3, out0=real(head()))
    assert found["cause"] == "unknown" and found["outputs"][0]["max_error"] is None


def test_usage():
    assert "--reference" in run("compare", "board.log", status=2).stderr
    run("compare", "board.log", "--model", "a", "--reference", "b", status=2)


def test_a_silent_board_is_inconclusive_after_the_timeout(board):
    np.savez("host.npz", **quantised(head()))
    found = report("compare", board.path, "--reference", "host.npz", "--timeout", 0.5, status=1)
    assert (found["verdict"], found["cause"], found["outputs"]) == ("inconclusive", None, [])


@shared.needed
def test_an_open_pipe_is_read_until_there_are_enough_passes(start):
    model = "resnet8_cifar10"
    sent = boards.passes(model, [boards.picture(model, photo) for photo in boards.PHOTOS], "bgr")
    arguments = "--model", boards.path(model), "--passes", 2, "--timeout", 1000
    running = start("compare", "-", *arguments, stdin=subprocess.PIPE)
    running.process.stdin.write(boards.log(sent).decode())
    running.process.stdin.flush()
    (found,) = running.finish(3)
    running.process.stdin.close()
    assert (found["cause"], found["passes"], running.stderr) == ("bgr", 2, "")


@shared.needed
def test_the_report_has_score_rows_and_both_results():
    done = run(*comparing_a_cat("yolov8n_coco_224"))
    assert "its scores" in done.stdout and done.stdout.count("cat 0.") == 2
    assert done.stdout.splitlines()[-1].startswith("match over 1 pass") and not done.stderr


@shared.needed
def test_without_litert_only_a_reference_works(tmp_path):
    (tmp_path / "ai_edge_litert.py").write_text("raise ImportError")
    paths = os.pathsep.join(filter(None, [str(tmp_path), os.getenv("PYTHONPATH")]))
    without = {"env": os.environ | {"PYTHONPATH": paths}}
    write_log(head())
    np.savez("host.npz", **quantised(head()))
    run("compare", "board.log", "--reference", "host.npz", **without)
    done = run("compare", "board.log", "--model", boards.path("vww_96"), status=1, **without)
    assert 'pip install ".[model]"' in done.stderr


@shared.needed
def test_python_gives_the_commands_verdict(tmp_path):
    model = "resnet8_cifar10"
    sent = boards.passes(model, [boards.picture(model, photo) for photo in boards.PHOTOS], "halved")
    (tmp_path / "board.log").write_bytes(boards.log(sent))
    printed = report("compare", "board.log", "--model", boards.path(model), status=3)
    found = hostcam.compare("board.log", model=boards.path(model))
    assert (found.verdict, found.cause, found.passes) == ("mismatch", "input_range", 3)
    assert (found.cause, found.text) == (printed["cause"], printed["text"])
    assert hostcam.compare("board.log", model=boards.path(model), passes=2).passes == 2


@pytest.mark.parametrize(
    "arguments",
    [{}, {"reference": "none.npz"}, {"reference": 3}, {"reference": "host.npz", "passes": 0}]
    + [{"reference": "host.npz", name: "x"} for name in ("passes", "timeout", "misspelt")],
)
def test_python_names_a_wrong_argument(arguments):
    write_log(head())
    np.savez("host.npz", **quantised(head()))
    with pytest.raises(hostcam.HostcamError):
        hostcam.compare("board.log", **arguments)


def test_a_reference_that_shows_nothing_earns_no_match():
    empty = head()
    empty[0, 4:] = ZERO_POINT
    write_log(empty)
    assert "dead output would agree" in against(1, **quantised(empty))["text"]


def test_a_reference_with_another_result_is_no_match():
    board, host = head(), head()
    board[0, 30, 700], host[0, 30, 700] = ZERO_POINT + 68, ZERO_POINT + 54  # about the threshold
    write_log(board, head(1))
    assert "another result" in against(1, **quantised(np.concatenate([host, head(1)])))["text"]


def test_two_outputs_of_one_shape_in_each_others_place():
    first, second = np.random.default_rng(0).normal(size=(2, 1, 50)).astype(np.float32)
    np.savez("board.npz", out0=second, out1=first)
    np.savez("host.npz", out0=first, out1=second)
    found = report("compare", "board.npz", "--reference", "host.npz", status=3)
    assert "out[0] and out[1] in each other's place" in found["text"]


def test_a_list_with_coarse_scores_cannot_tell_rounding_from_a_fault():
    host = np.zeros((1, 300, 6), np.int8)
    host[0, :3] = [[0, 0, 2, 2, 2, 0], [1, 1, 3, 3, 2, 0], [0, 1, 1, 3, 1, 0]]
    board = host.copy()
    board[0, :3, :4] = [[0, 0, 1, 1], [2, 2, 3, 3], [0, 2, 1, 3]]
    for name, raw in (("host.npz", host), ("board.npz", board)):
        np.savez(name, out0=raw, scale0=0.306, zero_point0=0)
    found = report("compare", "board.npz", "--reference", "host.npz", status=1)
    assert "rounding alone" in found["text"]


def test_one_saved_pass_forgives_little():
    logits = np.random.default_rng(0).normal(size=(2, 1, 1000)).astype(np.float32)
    logits[0, 0, 7] = 9
    np.savez("board.npz", out0=logits[0] + logits[1] / 4)
    np.savez("host.npz", out0=logits[0])
    run("compare", "board.npz", "--reference", "host.npz", status=1)


@shared.needed
def test_the_bar_is_drawn_while_a_model_runs():
    terminal = Terminal(*comparing_a_cat("yolo11n"))
    terminal.until(lambda: "over 1 pass" in terminal.text)
    assert b"Comparing" in terminal.output and terminal.process.wait() == 0
