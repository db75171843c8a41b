import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from hostcam.dashboard import panels
from hostcam.dashboard.actions import Actions
from hostcam.dashboard.bindings import bindings
from hostcam.dashboard.footer import hints
from hostcam.dashboard.layout import Area, arrange
from hostcam.dashboard.screen import Screen, line
from hostcam.dashboard.side import side
from hostcam.dashboard.tensor_view import tensor_view
from hostcam.events import FamilyChoice, Finding, Pass
from hostcam.predictions import Detection, Prediction
from hostcam.tensors.spec import Tensor, TensorSpec


def texts(rows):
    return ["".join(part.text for part in row) for row in rows]


def spec(shape, **more):
    return TensorSpec("out", 0, "", shape, shape, "int8", int(np.prod(shape)), **more)


@pytest.mark.parametrize("size", [(1, 2), (30, 8), (60, 15), (80, 24), (100, 30), (160, 48)])
def test_the_panels_cover_the_window_once(size):
    cases = itertools.product([None, 0.5, 1, 5 / 3, 6], [2, 4, 14], [0, 4, 40], [False, True])
    for case in cases:
        layout, covered = arrange(*size, *case), np.zeros(size[::-1], int)
        for row, column, width, height in layout:
            assert min(width, height) >= 0 and column + width <= size[0] and row + height <= size[1]
            covered[row : row + height, column : column + width] += 1
        if layout.picture.width:
            covered[1 : 1 + layout.picture.height, layout.picture.width] += 1  # the margin
        assert (covered == 1).all(), case


@pytest.mark.parametrize(("aspect", "columns"), [(1, 34), (5 / 3, 42)])
def test_a_small_window_gives_the_picture_room(aspect, columns):
    layout = arrange(80, 24, aspect, 4, 0)
    assert layout.picture.width == columns
    assert layout.tensors.height >= 4 and layout.console.height >= 5


@pytest.mark.parametrize(("aspect", "rows"), [(None, 9), (1, 9), (5 / 3, 6)])
def test_findings_take_rows_from_the_other_panels(aspect, rows):
    assert arrange(80, 24, aspect, 3, rows).findings.height == rows


def test_findings_that_do_not_fit_say_so():
    rows = panels.finding_rows((Finding(0, "frozen", "word " * 60 + "advice"),), 80)
    assert texts(panels.findings(Area(0, 0, 80, 9), rows))[-1].endswith("advice")
    assert texts(panels.findings(Area(0, 0, 80, 3), rows))[-1].startswith("… 3 more rows; !")


def test_results_that_do_not_fit_are_counted():
    found = Prediction(detections=(Detection(0, "dog", 1, (0, 0, 1, 1)),) * 20)
    assert texts(side(Area(0, 0, 40, 10), None, found, None, None, {}, ()))[-1] == "… 12 more rows"


def test_a_row_that_is_too_wide_is_marked(capfd):
    screen = Screen()
    screen.paint(Area(0, 0, 5, 2), panels.ready_rows, [line("abcdef"), line("vwxyz ")])
    screen.flush()
    assert capfd.readouterr().out == "\x1b[1;1Habcd…\x1b[2;1Hvwxyz"


@pytest.mark.parametrize("aspect", [None, 1])
def test_the_advice_on_an_assumed_type_is_whole(aspect):
    specs = (spec((1, 10), dtype_assumed=True),) * 2
    area = arrange(80, 24, aspect, panels.tensors_height(specs), 0).tensors
    rows = texts(panels.tensors(area, specs, FamilyChoice(("classifier",))))[: area.height]
    assert rows[-1].endswith("corrects it.") and max(map(len, rows)) <= area.width


@pytest.mark.parametrize("is_replay", [False, True])
def test_a_footer_of_80_columns_has_the_main_keys(is_replay):
    player = SimpleNamespace(skip=None, step=None, double_speed=None)
    settings = SimpleNamespace(options=SimpleNamespace(speed=is_replay))
    session = SimpleNamespace(settings=settings, source=lambda kind: player, quit=None)
    (footer,) = texts([hints(bindings(Actions(session, None, None)), 80)])
    assert len(footer) <= 80 and ("seek" if is_replay else "record") in footer
    assert all(hint in footer for hint in ("? help", "q quit", "t tensor", "f full"))


@pytest.mark.parametrize("size", [(42, 11), (30, 40), (100, 25)])
@pytest.mark.parametrize(
    ("shape", "layout", "aspect"),
    [
        ((1, 64, 64), None, 1),
        ((1, 48, 64, 1), None, 4 / 3),
        ((1, 16, 80, 1), None, 5),
        ((1, 85, 22, 22), None, 1),
        ((1, 15, 20, 64), None, 4 / 3),
        ((1, 3, 20, 20, 85), None, 1),
        ((1, 20, 40, 32), "NHWC", 2),
        ((1, 20, 20, 40), "NCHW", 2),
    ],
)
def test_a_heat_map_keeps_its_proportions(size, shape, layout, aspect):
    tensor = Tensor(spec(shape, layout=layout), np.zeros(shape, np.int8))
    rows = texts(tensor_view(Area(0, 0, *size), Pass(0, 1, (tensor,)), 0, True, False))
    heat = [row for row in rows if "▀" in row]
    assert len(heat) == pytest.approx(len(heat[0]) / aspect / 2, abs=0.5)


def test_a_table_of_candidates_fills_the_width_and_says_so():
    tensor = Tensor(spec((1, 1344, 6)), np.zeros((1, 1344, 6), np.int8))
    rows = texts(tensor_view(Area(0, 0, 42, 11), Pass(0, 1, (tensor,)), 0, True, False))
    assert "stretched" in rows[3] and rows[-1] == "▀" * 42
