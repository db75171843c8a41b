from pathlib import Path

import numpy as np
import pytest

import hostcam
from hostcam.recording.writer import PacketWriter
from tests.support import recordings
from tests.support.command import events, run
from tests.support.samples import hc_description, hc_pass, of_type

SCORES = np.array([[0.1, 0.6, 0.3]], np.float32)


def recorded_with(**options):
    Path("in.log").write_bytes(
        b"".join([hc_description("out[0]", SCORES), *hc_pass(1, out0=SCORES)])
    )
    Path("names.txt").write_text("ant\nbée\ncat\n", "utf-8")
    with hostcam.open("in.log", log="run.mcap", labels="names.txt", **options) as session:
        list(session)
    Path("names.txt").unlink()


def opened(name="run.mcap", **options):
    with hostcam.open(name, **options) as session:
        results = [event for event in session if isinstance(event, hostcam.Result)]
        return session, [score.label for result in results for score in result.prediction.top]


def test_a_replay_and_a_repaired_copy_decode_as_the_recording_did():
    recorded_with(conf=0.2)
    run("repair", "run.mcap", "whole.mcap")
    [top] = of_type(events("replay", "whole.mcap"), "result", "top")
    assert [score["label"] for score in top] == ["bée", "cat"]
    assert "with --conf 0.2, --labels (3 names)." in run("info", "run.mcap").stderr


def test_what_is_given_now_goes_first():
    recorded_with(conf=0.2, family="value_map")
    Path("other.txt").write_text("x\ny\nz\n")
    assert opened()[1] == []
    assert opened(family="auto", conf=0.5)[1] == ["bée"]
    assert opened(family="classifier", labels="other.txt")[1] == ["y", "z"]


def test_every_kept_option_comes_back():
    np.save("priors.npy", [[0.5, 0.5, 0.1, 0.2]])
    given = {"conf": 0.0, "iou": 0.3, "anchors": ((1.5, 2),), "input_size": (96, 64)}
    recorded_with(priors="priors.npy", dtype="float32", **given)
    settings = opened()[0].settings
    assert {name: getattr(settings.decoding, name) for name in given} == given
    assert settings.decoding.priors.tolist() == [[0.5, 0.5, 0.1, 0.2]]
    assert settings.hints.dtype == "float32"


@pytest.mark.parametrize("word", [b"ant", b"options_crc", b"json", b"\x0f\0\0\0hostcam.options"])
def test_damaged_options_are_told_and_not_used(word):
    recorded_with()
    data = Path("run.mcap").read_bytes()
    Path("run.mcap").write_bytes(data.replace(word, b"x" + word[1:], 1))
    session, labels = opened()
    assert labels == ["1", "2", "0"] and "options that it kept" in "".join(session.flaws)


@pytest.mark.parametrize("stored", ["[", "[]", '{"conf": 7}', '{"labels": 3}', '{"family": []}'])
def test_unsound_options_lose_no_data(stored):
    with open("run.mcap", "wb") as file:
        writer = PacketWriter(file, recordings.START_NS, stored)
        for packet in recordings.TWO_BOOTS:
            writer.write(packet)
        writer.finish()
    session, _ = opened()
    assert session.summary.value_lines == 19 and "options that it kept" in session.flaws[0]
