import numpy as np

from hostcam.events import Frame, Pass, Result
from hostcam.predictions import Prediction
from hostcam.render.canvas import compose
from hostcam.render.scene import Scene
from hostcam.tensors.spec import Tensor, TensorSpec
from tests.support.samples import jpeg

FRAME = Frame(0, jpeg(), 160, 96)
SHAPE = (1, 3, 8, 16)
INPUT = Tensor(TensorSpec("in", 0, "", SHAPE, SHAPE, "int8", 384), np.zeros(SHAPE, np.int8))


def scene(sent=None):
    result = Result(10, 1, "yolov5", Prediction(detections=()))
    return Scene().after(FRAME).after(Pass(10, 1, (), sent)).after(result)


def test_results_fade_once_old():
    strengths = [
        [one.strength for one in compose(scene(), now).overlays] for now in (10.5, 11.25, 12)
    ]
    assert strengths == [[1], [0.5], []]


def test_the_input_is_shown_while_it_is_fresh():
    assert compose(scene(INPUT), 10.5).finished().shape == (8, 16, 3)
    assert compose(scene(INPUT), 10.5, prefer_video=True).base is FRAME
    assert compose(scene(INPUT), 20).base is FRAME
