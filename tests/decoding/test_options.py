import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hostcam.decoding.labels import line_up
from hostcam.errors import HostcamError
from hostcam.options import Options
from hostcam.session.settings import load_settings
from tests.support.command import run
from tests.support.samples import HEADER

NAMES = ("person", "teddy bear", "café")


def labels_of(path, data):
    path.write_bytes(data)
    return load_settings(Options(labels=path)).decoding.labels


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", " \n\n"])
@pytest.mark.parametrize("form", ["{1}", "{0} {1}", "{0}\t{1}", "  {0}: '{1}'", "{0},{1}"])
def test_labels_as_people_save_them(tmp_path, encoding, ending, form):
    text = "".join(form.format(*pair) + ending for pair in enumerate(NAMES))
    assert labels_of(tmp_path / "labels", text.encode(encoding)) == NAMES


@pytest.mark.parametrize(
    ("data", "wanted"),
    [
        (b"3 d\n0 a\n", ("a", "", "", "d")),
        (b"0\n1\n2\n", ("0", "1", "2")),
        (b"30 km/h\n50 km/h\n", ("30 km/h", "50 km/h")),
        (b"1 euro\nnote\n", ("1 euro", "note")),
    ],
)
def test_numbers_in_labels(tmp_path, data, wanted):
    assert labels_of(tmp_path / "labels", data) == wanted


@pytest.mark.parametrize("data", [b"", b"\n\n", b"0 a\n0 b\n", b"0 a\n999999999 b\n"])
def test_lists_that_make_no_sense_are_refused(tmp_path, data):
    with pytest.raises(HostcamError, match="no list of labels"):
        labels_of(tmp_path / "labels", data)


@given(st.binary(max_size=40) | st.text("01 :,'a\n", max_size=20).map(str.encode))
def test_any_file_gives_single_lines_or_a_message(tmp_path_factory, data):
    try:
        labels = labels_of(tmp_path_factory.getbasetemp() / "labels", data)
    except HostcamError as error:
        assert error.hint
    else:
        assert labels and "\n" not in "".join(labels)


@pytest.mark.parametrize(
    ("labels", "has_background", "wanted"),
    [
        ("a b c", False, "a b c"),
        ("__background__ a b c", False, "a b c"),
        (" a b c", False, "a b c"),  # numbered from 1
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
