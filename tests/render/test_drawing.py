import numpy as np

from hostcam.events import Frame, Result
from hostcam.predictions import Detection, Prediction
from hostcam.render.canvas import compose
from hostcam.render.drawing import Mark, Overlay, draw, place_captions
from hostcam.render.scene import Scene
from tests.support.samples import jpeg

DOG = Prediction(detections=(Detection(0, "dog", 0.9, (0.25, 0.25, 0.75, 0.75)),))


def measure(text):
    return 7 * len(text), 14


def test_captions_cover_neither_each_other_nor_small_boxes():
    corners = np.random.default_rng(0).integers(0, 280, (40, 2)).tolist()
    marks = [Mark("person 0.83", box=(x, y, x + 19, y + 19)) for x, y in corners]
    covered = np.zeros((300, 300), int)
    for x, y in corners:
        covered[y : y + 20, x : x + 20] = 1
    placed = list(place_captions([*marks, Mark("cat"), Mark("dog")], covered.shape, measure))
    for (x, y, width, height), _ in placed:
        assert min(x, y) >= 0 and max(x + width, y + height) <= 300
        covered[y : y + height, x : x + width] += 1
    assert len(placed) > 15 and covered.max() == 1


def test_the_topmost_mark_gets_the_place_above_its_box():
    marks = [Mark(text, box=(50, 50, 100, 250)) for text in ("worst", "best")]
    tops = {mark.text: spot.top for spot, mark in place_captions(marks, (300, 300), measure)}
    assert tops == {"best": 36, "worst": 251}


def test_a_dashed_box_has_gaps():
    shares = []
    for is_dashed in (False, True):
        image = np.zeros((480, 800, 3), np.uint8)
        draw(image, [Overlay(DOG, is_dashed=is_dashed)])
        shares.append(image[360, 200:600].any(axis=1).mean())
    assert shares[0] == 1 and 0.4 < shares[1] < 0.7


def test_the_boards_boxes_are_dashed_once_the_host_decodes_too():
    alone = Scene(Frame(0, jpeg(), 160, 96, DOG))
    both = alone.after(Result(0, 1, "yolov5", DOG))
    assert [overlay.is_dashed for overlay in compose(alone, 0).overlays] == [False]
    assert [overlay.is_dashed for overlay in compose(both, 0).overlays] == [False, True]
    assert [overlay.is_dashed for overlay in compose(both, 60).overlays] == [True]
