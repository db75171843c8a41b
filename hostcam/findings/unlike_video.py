"""The model's input, held against the part of the video's frame that it should show."""

import numpy as np

from hostcam.events import Frame
from hostcam.tensors.pictures import View, turns
from hostcam.tensors.spec import Array

_SIDE = 16  # of the thumbnails. So coarse a picture forgives a scene that moves a little
_SHRINK = 4  # a cheap JPEG decoding
_SAME_SCENE = 0.9  # the least correlation of a thumbnail with its twin
_CLEARLY_BETTER = 0.25  # the share of the upright thumbnail's misfit that a turned one may leave
_SWAPPED = -0.8  # the correlation of red minus blue
_LEAST_SPREAD = 2  # levels. Less than that may be noise, or JPEG's doing

_TURNED = (
    "The picture in in[0] is the video's, {}. Check the order in which the sketch copies rows and "
    "columns into the input."
)
_COLOURS = (
    "The picture in in[0] has red and blue swapped against the video. Unless the model was trained "
    "on BGR, swap them back where the sketch fills the input."
)


def how_unlike_the_video(pixels: Array, frame: Frame, view: View | None) -> str:
    """The advice, or nothing: also if the two show different moments of the scene."""
    from hostcam import images  # OpenCV loads only once somebody looks

    if (image := images.decode(frame.jpeg, _SHRINK)) is None:
        return ""
    given = _thumbnail(pixels, (0, 0), (1, 1))
    corners = (view.to_frame(0, 0), view.to_frame(1, 1)) if view else ((0, 0), (1, 1))
    upright = _thumbnail(image[..., ::-1], *corners)
    candidates = {"": upright, **turns(upright)}
    misfits = {
        name: 1 - _correlation(given.mean(axis=2), each.mean(axis=2))
        for name, each in candidates.items()
    }
    best = min(misfits, key=misfits.__getitem__)
    # A scene that is all but symmetrical fits both ways.
    if misfits[best] + 0.01 > _CLEARLY_BETTER * misfits[""]:
        best = ""
    if misfits[best] > 1 - _SAME_SCENE:
        return ""
    warmth = (each[..., 0] - each[..., -1] for each in (given, candidates[best]))
    has_swapped_colours = _correlation(*warmth) < _SWAPPED
    return " ".join([_TURNED.format(best)] * bool(best) + [_COLOURS] * has_swapped_colours)


def _thumbnail(image: Array, start: tuple[float, float], end: tuple[float, float]) -> Array:
    """Of the part between two corners, given as fractions. It is NaN outside the image."""
    samples = 8  # along each side of one of its pixels
    middles = (np.arange(_SIDE * samples) + 0.5) / (_SIDE * samples)
    xs, ys = np.array(start)[:, None] + np.outer(np.subtract(end, start), middles)
    height, width = image.shape[:2]
    rows, columns = (
        np.int64(at.clip(0, 1) * (side - 1) + 0.5) for at, side in ((ys, height), (xs, width))
    )
    part = image[rows][:, columns].astype(np.float32)
    part[(ys < 0) | (ys > 1)] = part[:, (xs < 0) | (xs > 1)] = np.nan
    thumbnail: Array = part.reshape(_SIDE, samples, _SIDE, samples, -1).mean(axis=(1, 3))
    return thumbnail


def _correlation(first: Array, second: Array) -> float:
    """0 if too little of them is known, or if one is flat."""
    is_known = np.isfinite(first + second)
    first, second = first[is_known], second[is_known]
    if 4 * first.size < is_known.size or min(first.std(), second.std()) < _LEAST_SPREAD:
        return 0.0
    return float(np.corrcoef(first, second)[0, 1])
