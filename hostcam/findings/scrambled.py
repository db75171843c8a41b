"""Faults that show in a picture itself. Neighbours in a real one are alike, so undoing the right
fault makes it far smoother, and undoing any other makes it rougher.
"""

import numpy as np

from hostcam.tensors.pictures import pixels_as_planes, planes_as_pixels
from hostcam.tensors.spec import Array

_MOST_ROWS = 64  # that are looked at, so that a large picture costs little more than a small one
_MOST_PAIRED_ROWS = 256  # each is held against each, which grows with their square
_SMOOTHER = 0.7  # the share of the roughness that undoing a fault may leave
_LEAST_ROUGHNESS_565 = 20  # levels. Swapped bytes turn a sensor's noise into the highest bits
_LEAPS = (160, 0.6), (235, 0.08)  # a size in levels, and the share of crossings that exceed it
_FEWEST_CROSSINGS = 50
_LEAST_UNWRAPPED_SPREAD = 12  # levels. Black and white print would become a flat grey
_LEAST_ECHO = 0.17  # the correlation between the signs of a row's steps and the next row's
_LEAST_TEXTURE = 0.4  # of neighbours differ. One thing on a blank ground proves nothing
_SEAM = 3  # times the usual step between neighbours, where one row ends and the next begins

_RGB565 = (
    "The picture in in[0] looks scrambled, and becomes smooth once the two bytes of each RGB565 "
    "pixel are swapped. Swap them before the sketch unpacks the colours, or set the camera to the "
    "other byte order."
)
_WRAP = (
    "The picture in in[0] wraps round at 128, so that bright and dark are torn apart: uint8 and "
    "int8 are mixed up. Subtract 128 from each pixel, once, for an int8 input, and not at all for "
    "a uint8 one."
)
_ORDER = (
    "The picture in in[0] looks scrambled, and becomes smooth once it is read as {}, where the "
    "input is described as {}. Copy the frame in the input's own order."
)
_PLANES, _PIXELS = "one plane for each colour (CHW)", "pixels of three colours (HWC)"
_SHEAR = (
    "The picture in in[0] is sheared: its rows are {pitch:g} pixels apart, and the input's are "
    "{width}. Copy the frame row by row, with the camera's own row pitch."
)


def how_scrambled(pixels: Array) -> str:
    """The advice for the fault that the picture shows, or nothing. Its colours are last."""
    has_colours = pixels.shape[2] == 3
    if has_colours and _has_swapped_rgb565_bytes(pixels):
        return _RGB565
    pitch, width = _other_pitch(pixels), pixels.shape[1]
    shear = _SHEAR.format(pitch=round(pitch, 2), width=width) if pitch else ""
    if pitch and abs(pitch - width) < width / 4:  # planes repeat too, in thirds of a row
        return shear
    if has_colours and _is_better_as(pixels_as_planes(pixels), pixels, is_along_rows_too=True):
        return _ORDER.format(_PLANES, _PIXELS)
    if has_colours and _is_better_as(planes_as_pixels(pixels), pixels, is_along_rows_too=False):
        return _ORDER.format(_PIXELS, _PLANES)
    return shear or (_WRAP if _wraps(pixels) else "")


def _with_neighbours(pixels: Array) -> Array:
    """Some pixels from all over the picture, their neighbours to the right, and those below."""
    step = 1 + len(pixels) // _MOST_ROWS
    cuts = (np.s_[:-1:step, :-1:step], np.s_[:-1:step, 1::step], np.s_[1::step, :-1:step])
    return np.array([pixels[cut] for cut in cuts], np.int16)


def _steps(neighbours: Array) -> Array:
    """To the right, and down."""
    steps: Array = abs(neighbours[1:] - neighbours[0])
    return steps


def _has_swapped_rgb565_bytes(pixels: Array) -> bool:
    neighbours = _with_neighbours(pixels)
    roughness = _steps(neighbours).mean()
    if roughness < _LEAST_ROUGHNESS_565:
        return False
    # Red and blue may have changed places since.
    undone = (_bytes_swapped(each) for each in (neighbours, neighbours[..., ::-1]))
    return any(_steps(each).mean() < _SMOOTHER * roughness for each in undone)


def _bytes_swapped(pixels: Array) -> Array:
    red, green, blue = np.moveaxis(pixels.astype(np.uint16), -1, 0)
    words = (red >> 3 << 11 | green >> 2 << 5 | blue >> 3).byteswap()
    colours = words >> 11 << 3, (words >> 5 & 63) << 2, (words & 31) << 3
    return np.stack(colours, axis=-1).astype(np.int16)


def _wraps(pixels: Array) -> bool:
    """A real picture mostly crosses middle grey in small steps, and a wrapped one in leaps."""
    neighbours = _with_neighbours(pixels)
    is_bright, is_cut_off = neighbours >= 128, (neighbours == 0) | (neighbours == 255)
    crosses = is_bright[1:] != is_bright[0]
    # Print and glare do leap, but mostly from an end of the range, or to one.
    leaps = _steps(neighbours)[crosses & ~is_cut_off[1:] & ~is_cut_off[0]]
    crossings = max(int(crosses.sum()), _FEWEST_CROSSINGS)
    stand_out = all(np.count_nonzero(leaps > size) > share * crossings for size, share in _LEAPS)
    return stand_out and bool((neighbours ^ 0x80).std() > _LEAST_UNWRAPPED_SPREAD)


def _is_better_as(undone: Array, pixels: Array, is_along_rows_too: bool) -> bool:
    """Stripes can become smoother from row to row by chance, but then their colours come apart."""
    after, before = map(_with_neighbours, (undone, pixels))
    steps_after, steps_before = _steps(after).reshape(2, -1), _steps(before).reshape(2, -1)
    if np.mean(steps_before[1] > 0) < _LEAST_TEXTURE:
        return False
    along, down = steps_after.mean(axis=1) < _SMOOTHER * steps_before.mean(axis=1)
    have_colours_gained = _steps(np.diff(after)).mean() < _steps(np.diff(before)).mean()
    return bool(down and have_colours_gained and (along or not is_along_rows_too))


def _other_pitch(pixels: Array) -> float | None:
    """The distance in pixels at which the bytes repeat, if that is not the width."""
    height, width, channels = pixels.shape
    top = max(0, height - _MOST_ROWS) // 2
    stream = pixels[top : top + _MOST_ROWS].ravel().astype(np.float32)
    edges = stream[channels:] - stream[:-channels]
    if np.count_nonzero(edges) < _LEAST_TEXTURE * len(edges):
        return None
    row = width * channels
    # A power of two that leaves room for the longest pitch, which a quarter of the bytes bounds.
    spectrum = np.fft.rfft(np.sign(edges), 1 << (len(edges) * 5 // 4).bit_length())
    echo = np.fft.irfft(abs(spectrum) ** 2)[: len(edges) // 4]
    pitch = row // 2 + int(echo[row // 2 :].argmax())
    if echo[pitch] <= max(_LEAST_ECHO * echo[0], echo[row]):
        return None
    # Slanted stripes repeat in that way too, but their rows end where they should.
    has_moved = _seam(edges, pitch) > max(_SEAM, _seam(edges, row) / _SMOOTHER)
    return pitch / channels if has_moved and _rows_run_on(pixels) else None


def _seam(edges: Array, pitch: int) -> float:
    """The largest step that most rows of this pitch have in one place, over the usual step."""
    rows = abs(edges[: len(edges) // pitch * pitch]).reshape(-1, pitch)
    return float(np.median(rows, axis=0).max()) / max(float(np.median(rows)), 1)


def _rows_run_on(pixels: Array) -> bool:
    """Whether the end of a row is far more like the start of the next than like that of any."""
    ends, starts = pixels[:-1, -1].astype(int), pixels[1:, 0].astype(int)
    to_the_next = np.quantile(abs(ends - starts).mean(axis=1), 0.4)
    step = max(3, len(ends) // _MOST_PAIRED_ROWS)
    to_any = np.quantile(abs(ends[::step, None] - starts[::step]).mean(axis=2), 0.4)
    return bool(to_the_next + 1 < _SMOOTHER * to_any)
