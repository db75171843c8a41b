import numpy as np
import pyte

from hostcam.dashboard.halfblocks import HalfBlocks
from hostcam.dashboard.layout import Area

AREA = Area(row=2, column=3, width=20, height=6)


def shown(screen):
    image = np.zeros((12, 20, 3), int)
    for y, x in np.ndindex(6, 20):
        cell = screen.buffer[y + 2][x + 3]
        image[2 * y : 2 * y + 2, x] = [list(bytes.fromhex(c))[::-1] for c in (cell.fg, cell.bg)]
    return image


def test_the_screen_tracks_the_picture_and_noise_costs_nothing():
    random = np.random.default_rng(1)
    screen, cells = pyte.Screen(30, 10), HalfBlocks(1 << 24)
    stream = pyte.ByteStream(screen)
    image = random.integers(0, 200, (12, 20, 3), np.uint8)
    stream.feed(cells.draw(image, AREA))
    assert (shown(screen) == image).all()
    assert cells.draw(image + random.integers(0, 4, image.shape, np.uint8), AREA) == b""
    for _ in range(40):  # a drift too slow to show from frame to frame must still arrive
        image = image + (random.random(image.shape) < 0.5).astype(np.uint8)
        stream.feed(cells.draw(image, AREA))
        assert np.abs(shown(screen) - image).max() <= 8
