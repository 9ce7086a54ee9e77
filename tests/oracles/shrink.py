"""Area averaging as two matrix products."""

import numpy as np


def shares(source, small, whole=256):
    """How much, of `whole`, each source pixel (column) gives to each small pixel (row)."""
    edges = np.arange(source + 1, dtype=np.int64) * small
    covered = np.clip(edges - np.arange(small, dtype=np.int64)[:, None] * source, 0, source)
    return np.diff((covered * whole + source // 2) // source)


def shrink(plane, shape, low=0, high=255):
    height, width = shape

    def halves(rows):
        return rows.shape[1] % 2 == 0 and (rows.shape[1] == 2 * width or rows.shape[1] >= 4 * width)

    rows = plane.astype(np.int64)
    if halves(rows):
        rows = shares(len(rows), height, 128) @ (rows[:, ::2] + rows[:, 1::2])
    else:
        rows = shares(len(rows), height) @ rows
    while halves(rows):
        rows = (rows[:, ::2] + rows[:, 1::2] + 1) >> 1
    levels = (rows @ shares(rows.shape[1], width).T) >> 8
    stretched = (np.maximum(levels - 256 * low, 0) * ((255 << 15) // (high - low))) >> 16
    return np.minimum((stretched + 64) >> 7, 255).astype(np.uint8)
