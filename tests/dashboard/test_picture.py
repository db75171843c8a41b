import re

import pyte
import pytest

from hostcam.dashboard.graphics import Graphics
from hostcam.dashboard.layout import Area
from hostcam.dashboard.picture import Picture
from hostcam.dashboard.screen import Screen
from hostcam.events import Frame, Result
from hostcam.predictions import Detection, Prediction
from hostcam.render.canvas import compose
from hostcam.render.scene import Scene
from tests.support.samples import jpeg

BOX = (0.25, 0.25, 0.75, 0.75)


def people(*boxes):
    return Prediction(detections=tuple(Detection(0, "person", 0.83, box) for box in boxes))


@pytest.fixture(params=[0, 1 << 24])
def show(request, capfd):
    """Draws on one terminal of 60x18, without colours and with them, and gives its text."""
    screen, terminal = Screen(), pyte.Screen(60, 18)
    screen.colours = request.param
    picture = Picture(screen, Graphics())

    def show(host, board=None):
        scene = Scene(Frame(0, jpeg(), 160, 96, board)).after(Result(0, 1, "yolov5", host))
        picture.draw(compose(scene, 0), Area(0, 0, 60, 18))
        screen.flush()
        pyte.Stream(terminal).feed(capfd.readouterr().out)
        return "\n".join(terminal.display)

    return show


def test_labels_of_crowded_boxes_stay_whole_and_apart(show):
    text = show(people(*((x / 20, 0.4, x / 20 + 0.2, 0.9) for x in range(12))))
    labels = re.findall(r"[a-z0-9][a-z0-9. ]*\d", text)
    assert len(labels) > 3 and set(labels) == {"person 0.83"}


@pytest.mark.parametrize("place", [0, 0.5, 0.999])
def test_a_tiny_box_has_thin_corners_that_no_label_covers(show, place):
    text = show(people((place, place, place + 0.001, place + 0.001)))
    assert "┌┐" in text and "└┘" in text and "person 0.83" in text


def test_the_board_and_the_host_both_show_on_the_same_box(show):
    text = show(people(BOX), board=people(BOX))
    assert "═─═─" in text and "solid: host, dashed: (board)" in text
    assert text.count("person 0.83") == 2 and text.count("(person 0.83)") == 1


def test_a_box_that_has_gone_leaves_nothing_behind(show):
    empty = show(people())
    assert "┌──" in show(people(BOX))
    assert show(people()) == empty
