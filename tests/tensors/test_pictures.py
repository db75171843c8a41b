import pytest

from hostcam.tensors.pictures import picture_shape
from tests.support.tensors import spec


@pytest.mark.parametrize(
    "shape, layout, expected",
    [
        ((1, 96, 128, 3), None, (96, 128, 3, False)),
        ((96, 128, 1), None, (96, 128, 1, False)),
        ((1, 3, 96, 128), None, (96, 128, 3, True)),
        ((1, 1, 96, 128), None, (96, 128, 1, False)),
        ((1, 3, 96, 4), "NCHW", (96, 4, 3, True)),
        ((1, 49, 40), None, None),
        ((1, 640), None, None),
        ((2, 96, 128, 3), None, None),
        ((1, 96, 128, 8), None, None),
        ((1, 1, 130, 1), None, None),
    ],
)
def test_which_tensors_are_pictures(shape, layout, expected):
    assert picture_shape(spec(shape, io="in", layout=layout)) == expected
