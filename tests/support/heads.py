"""Made-up heads with the structure of real ones: every cell has a box, and many see one object."""

import numpy as np

OBJECTS = [(16, 0.9, (0.1, 0.2, 0.5, 0.6)), (2, 0.7, (0.62, 0.55, 0.9, 0.85))]
_IDLE_LOGIT = -9


def sigmoid(logits):
    return 1 / (1 + np.exp(-logits))


class Level:
    """Only the level at stride 32 sees the objects. `boxes` are corners, as fractions."""

    def __init__(self, grid, size, classes=80, objects=OBJECTS):
        self.grid, self.size = np.array(grid), np.array(size)
        self.cells = np.dstack(np.meshgrid(*map(np.arange, grid))) + 0.5
        # Sizes vary smoothly over the picture, as they do in a real head.
        waves = np.sin(self.cells / self.grid * 9).sum(axis=2, keepdims=True)
        reach = 1.5 + 0.3 * waves
        self.boxes = (np.dstack([self.cells - reach, self.cells + reach]) / (*grid, *grid)).clip(
            0, 1
        )
        self.logits = np.random.default_rng(0).normal(_IDLE_LOGIT, 0.5, (*grid[::-1], classes))
        for class_id, score, box in objects if size[0] == 32 * grid[0] else ():
            near, far = np.reshape(box, (2, 2)) * self.grid
            inside = ((self.cells - 0.5 > near) & (self.cells < far)).all(axis=2)
            self.boxes[inside] = box
            self.logits[inside, class_id % classes] = np.log(score / (1 - score))


def levels(size, strides, **more):
    return [Level((size[0] // stride, size[1] // stride), size, **more) for stride in strides]


def maps(coding, size=(256, 256), strides=(8, 16, 32), **more):
    """For each level, a map of boxes and one of logits."""
    return [
        each for level in levels(size, strides, **more) for each in (coding(level), level.logits)
    ]


def table(coding, size=(256, 256), **more):
    """A row for each cell, of its box and its probabilities."""
    rows = [
        np.dstack([coding(level), sigmoid(level.logits)])
        for level in levels(size, (8, 16, 32), **more)
    ]
    return np.vstack([each.reshape(-1, each.shape[2]) for each in rows])


def corners(level):
    return level.boxes


def centres_and_sizes(level):
    near, far = np.split(level.boxes, 2, axis=2)
    return np.dstack([(near + far) / 2, far - near])


def distances_in_cells(level, shift=0.5):
    near, far = (each * level.grid for each in np.split(level.boxes, 2, axis=2))
    origins = level.cells - 0.5 + shift
    return np.dstack([origins - near, far - origins])


def distances_in_pixels(level):
    return distances_in_cells(level) * level.size[0] / level.grid[0]


def bins(count, shift=0.5):
    def coding(level):
        distances = distances_in_cells(level, shift)[..., None]
        shares = (1 - abs(distances - np.arange(count))).clip(1e-9)
        return np.log(shares).reshape(*level.boxes.shape[:2], -1) + 12

    return coding
