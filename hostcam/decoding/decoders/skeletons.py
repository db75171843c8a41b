"""Which keypoints to join."""

Bones = tuple[tuple[int, int], ...]

_FACE = ((0, 1), (0, 2), (1, 3), (2, 4), (3, 5), (4, 6))
_ARMS = ((5, 7), (7, 9), (6, 8), (8, 10))
_TRUNK = ((5, 6), (5, 11), (6, 12), (11, 12))
_LEGS = ((11, 13), (13, 15), (12, 14), (14, 16))
_BODY = _ARMS + _TRUNK + _LEGS

# By the number of keypoints: COCO's 17, and ST's 13, which leave out the eyes and ears.
SKELETONS: dict[int, Bones] = {
    17: _FACE + _BODY,
    13: ((0, 1), (0, 2), *((one - 4, other - 4) for one, other in _BODY)),
}
