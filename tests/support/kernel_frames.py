"""Frames for the kernel tests, which run where there is no OpenCV."""

import numpy as np


def padded(image, rng):
    """The same pixels, in rows that have rubbish between them."""
    shape = (image.shape[0], image.shape[1] + rng.integers(1, 9), *image.shape[2:])
    rows = rng.integers(0, 256, shape, np.uint8)[:, : image.shape[1]]
    rows[:] = image
    return rows


def eventful_frames(rng, width, height, count):
    """A box that leaves, a ring that parks, a flickering corner, shake and changes of light."""
    tiles = rng.integers(60, 200, (height // 6 + 5, width // 6 + 5, 3))
    wall = (tiles // 3 + tiles[..., :1] * 2 // 3).repeat(6, 0).repeat(6, 1)
    light = np.ones((1, width, 1))
    for index in range(count):
        world = wall.copy()
        if index < count // 4:
            world[12 : 12 + height // 3, 12 : 12 + width // 4] = (250, 250, 10)
        if index > count // 6:
            x, y = 8 + min(index, count // 2) * width // count, 8 + height // 2
            world[y : y + 18, x : x + 20] = (0, 10, 30)
            world[y + 4 : y + 14, x + 5 : x + 15] = wall[y + 4 : y + 14, x + 5 : x + 15]
        world[:20, width - 6 :] = rng.integers(0, 256)
        x, y = 8 + rng.integers(-5, 6, 2) * (index % 7 > 4)
        if index > count // 2 and index % 3 == 0:
            light = np.linspace(*rng.uniform(0.5, 1.5, 2), width)[None, :, None]
        view = world[y : y + height, x : x + width] * light + rng.normal(0, 2, (height, width, 3))
        yield view.clip(0, 255).astype(np.uint8)
