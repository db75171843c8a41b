import numpy as np
import pytest

from hostcam.decoding.labels import line_up
from tests.support.command import run
from tests.support.samples import HEADER


@pytest.mark.parametrize(
    ("labels", "has_background", "wanted"),
    [
        ("a b c", False, "a b c"),
        ("__background__ a b c", False, "a b c"),
        (" a b c", False, "a b c"),  # numbered from 1
        ("Name a b c", False, "a b c"),
        ("a b", True, "background a b"),
        ("a n/a b ??? c", False, "a b c"),
        ("a b", False, ""),
        ("a b c d", False, ""),
    ],
)
def test_lining_up_with_three_classes(labels, has_background, wanted):
    assert line_up(tuple(labels.split(" ")), 3, has_background) == tuple(wanted.split())


def test_a_numbered_list_may_name_only_some_classes():
    assert line_up(("a", "", "c"), 80, has_background=False) == ("a", "", "c")


@pytest.mark.parametrize(
    ("option", "status", "cause"),
    [
        ("--family=yolo", 2, "yolov8_detect"),
        ("--conf=25", 2, "--conf"),
        ("--iou=nan", 2, "--iou"),
        ("--anchors=1,2,3", 2, "a width and a height"),
        ("--anchors=1,-2", 2, "--anchors"),
        ("--anchors=a,b", 2, "--anchors"),
        ("--input-size=640", 2, "WIDTHxHEIGHT"),
        ("--decoder=absent.py", 1, "no file absent.py"),
        ("--labels=absent", 1, "absent"),
        ("--priors=log", 1, "cannot be read"),
        ("--priors=wide.npy", 1, "not N x 4"),
        ("--priors=pixels.npy", 1, "as fractions"),
    ],
)
def test_wrong_options_name_their_cause(tmp_path, option, status, cause):
    (tmp_path / "log").write_bytes(HEADER)
    np.save("wide.npy", np.ones((9, 5)))
    np.save("pixels.npy", np.full((9, 4), 150))
    assert cause in run("monitor", "log", option, status=status).stderr
