"""`bad_input`, on real photos."""

import tracemalloc

import cv2
import numpy as np
import pytest

from hostcam.events import Frame, Link, Pass
from hostcam.findings.inputs import InputFindings
from hostcam.packets import Console, Video
from hostcam.tensors.pictures import View
from tests.support import recordings, shared
from tests.support.command import events, run
from tests.support.samples import hc, hc_description, hc_pass, of_type
from tests.support.tensors import tensor

pytestmark = shared.needed
PHOTOS = ("astronaut", "chelsea", "coffee")
CROP, LETTERBOX = View(320, 240, (40, 0, 240, 240)), View(320, 240, (0, -40, 320, 320))


def photo(name, width=96, height=96):
    path = shared.DATA / "photos" / f"{name}.png" if isinstance(name, str) else name
    image = cv2.imread(str(path))[..., ::-1]
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)


def with_bytes_swapped(pixels):
    words = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR565)
    return cv2.cvtColor(words[..., ::-1].copy(), cv2.COLOR_BGR5652RGB)


def with_pitch(pixels, padding):
    padded = np.pad(pixels.reshape(len(pixels), -1), ((0, 0), (0, padding)))
    return padded.ravel()[: pixels.size].reshape(pixels.shape)


def jpeg_of(pixels):
    return cv2.imencode(".jpg", pixels[..., ::-1])[1].tobytes()


def seen_through(view, frame):
    left, top, width, height = view.window
    padded = np.pad(frame, ((40, 40), (0, 0), (0, 0)))
    return cv2.resize(padded[top + 40 : top + 40 + height, left : left + width], (96, 96))


def whole(raw, view=None):
    return Pass(0, 1, (), tensor(np.ascontiguousarray(raw)[None], io="in"), view)


def found(*given):
    findings = InputFindings()
    return " ".join(finding.text for event in given for finding in findings.check(event))


FORMS = {
    "uint8": np.asarray,
    "int8": lambda pixels: (pixels ^ 0x80).view(np.int8),
    "float": lambda pixels: pixels / np.float32(127.5) - 1,
    "planar": lambda pixels: pixels.transpose(2, 0, 1),
}
SCRAMBLES = {
    "RGB565": with_bytes_swapped,
    "wraps round at 128": lambda pixels: pixels ^ 0x80,
    "read as one plane": lambda pixels: pixels.transpose(2, 0, 1).reshape(pixels.shape),
    "read as pixels": lambda pixels: pixels.reshape(3, 96, 96).transpose(1, 2, 0),
    "100 pixels apart": lambda pixels: with_pitch(pixels, 12),
    "98.67 pixels apart": lambda pixels: with_pitch(pixels, 8),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("words", SCRAMBLES)
def test_a_scrambled_picture_is_named(words, form):
    for name in PHOTOS:
        assert words in found(whole(FORMS[form](SCRAMBLES[words](photo(name)))))


def test_a_very_tall_picture_takes_little_memory():
    sheared = with_pitch(np.tile(photo("coffee", 32, 64), (100, 1, 1)), 6)
    tracemalloc.start()
    try:
        assert "sheared" in found(whole(sheared))
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("side", [32, 128])
def test_real_photos_raise_nothing(side):
    random = np.random.default_rng(side)
    for path in sorted(shared.DATA.glob("sets/coco/*/images/**/*.jpg")):
        pixels = photo(path, side, side)
        for gain, offset, noise in ((1, 0, 0), (0.06, 0, 4), (1, 0, 30), (6, -500, 0)):
            shown = pixels * float(gain) + offset + random.normal(0, noise, pixels.shape)
            assert not found(whole(shown.clip(0, 255).astype(np.uint8))), path


def test_digits_stripes_and_noise_raise_nothing():
    rows, columns = np.mgrid[:64, :64]
    made = [(rows + columns) // 4 % 2 * 200 + 20, rows // 3 % 2 * 255, rows * 4, rows * 0]
    made += [np.random.default_rng(0).integers(0, 256, (64, 64))]
    made += [cv2.imread(str(path), 0) for path in shared.DATA.glob("sets/mnist/*/*")]
    for grey in made:
        for channels in (1, 3):
            assert not found(whole(np.dstack([grey] * channels).astype(np.uint8)))


@pytest.mark.parametrize("view", [CROP, LETTERBOX], ids=["crop", "letterbox"])
@pytest.mark.parametrize(
    ("change", "words"),
    [
        (np.fliplr, "mirrored from left to right"),
        (np.flipud, "mirrored from top to bottom"),
        (np.rot90, "turned to the left"),
        (lambda pixels: pixels[..., ::-1], "red and blue"),
    ],
)
def test_the_input_is_held_against_the_video(view, change, words):
    for name in PHOTOS:
        frame = photo(name, 320, 240)
        video, pixels = Frame(0, jpeg_of(frame), 320, 240), seen_through(view, frame)
        assert words in found(video, whole(change(pixels), view))
        assert not found(video, whole(pixels, view))


def test_video_of_another_moment_raises_nothing():
    frames = [photo(path, 320, 240) for path in shared.DATA.glob("sets/coco/*/images/**/*.jpg")]
    for frame, other in zip(frames, [*frames[1:], frames[0]], strict=True):
        video = Frame(0, jpeg_of(frame), 320, 240)
        for shown in (frame, other, np.roll(frame, 30, axis=1)):
            assert not found(video, whole(seen_through(CROP, shown), CROP))


def test_video_that_starts_late_is_looked_at_and_video_that_has_ended_is_not():
    frame = photo("coffee", 320, 240)
    video = Frame(0, jpeg_of(frame), 320, 240)
    mirrored = whole(np.fliplr(seen_through(CROP, frame)), CROP)
    assert found(*[mirrored] * 10, video, mirrored, mirrored).count("mirrored") == 1
    assert not found(video, Link(0, "video", "down", "usb"), mirrored)


def test_monitor_raises_it_once_and_can_fail_on_it():
    frame = photo("chelsea", 320, 240)
    given, out = seen_through(CROP, frame)[None, ..., ::-1].copy(), np.zeros((1, 4), np.uint8)
    lines = [hc_description("in[0]", given, 1 / 255), hc_description("out[0]", out, 1.0)]
    lines += [hc("view 320x240 window=40,0,240,240")]
    lines += [line for number in (1, 2) for line in hc_pass(number, in0=given, out0=out)]
    recordings.write("run.mcap", [Video(0.1, jpeg_of(frame)), Console(0.2, b"".join(lines))])
    (finding,) = of_type(events("monitor", "run.mcap"), "finding")
    assert finding["code"] == "bad_input" and "red and blue" in finding["text"]
    run("monitor", "run.mcap", "--quiet", "--fail-on", "bad_input", status=3)
