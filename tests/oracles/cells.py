"""What the kernels on cells share, in plain NumPy: cells, shake, components and gains."""

from functools import cache, partial

import numpy as np

UNIT = 4096


def scaled(value, factor):
    return value * factor // 65536


def around(plane, reach):
    """The plane moved to each offset of a square, with its edge repeated."""
    height, width = plane.shape
    padded = np.pad(plane, reach, mode="edge")
    side = range(2 * reach + 1)
    return np.array([padded[y : y + height, x : x + width] for y in side for x in side])


def derivatives(plane):
    _, up, _, left, _, right, _, down, _ = around(plane, 1)
    return np.array([right - left, down - up])


def size_of(frame):
    return (frame[0] if isinstance(frame, tuple) else frame).shape[:2]


def cells_of(frame, shift=(0, 0), unseen=0):
    """Y, U and V in quarter levels. Cells that the shift takes out of the frame are `unseen`."""
    height, width = size_of(frame)
    x = 2 * np.arange(width // 2) + shift[0]
    y = 2 * np.arange(height // 2)[:, None] + shift[1]
    visible = (x >= 0) & (x < width - 1) & (y >= 0) & (y < height - 1)
    x, y = x.clip(0, width - 2), y.clip(0, height - 2)
    pixels = (frame[0] if isinstance(frame, tuple) else frame).astype(np.int64)
    a, b, c, d = pixels[y, x], pixels[y + 1, x], pixels[y, x + 1], pixels[y + 1, x + 1]
    if isinstance(frame, tuple):
        cells = [a + b + c + d, *(4 * p[y // 2, x // 2].astype(np.int64) - 512 for p in frame[1:])]
    elif frame.ndim == 2:
        cells = [a + b + c + d, 0 * a, 0 * a]
    else:
        blue, green, red = np.moveaxis((a + b + 1) // 2 + (c + d + 1) // 2, 2, 0)
        luma = (15 * blue + 75 * green + 38 * red + 32) // 64
        cells = [luma, (9 * (2 * blue - luma) + 8) // 16, (11 * (2 * red - luma) + 8) // 16]
    return np.where(visible, cells, unseen)


def clearly_less(a, b):
    return a < b - b // 8


def shake_reach(plane):
    return min(12, plane.shape[1] // 12, plane.shape[0] // 8)


def undo_shake(frame, expected, last, rested_ms, elapsed_ms):
    """The shift in pixels, how long it has been on that side, and the cells with it taken out."""
    unmoved = cells_of(frame)
    inset = shake_reach(unmoved[0]) + 1
    height, width = np.array(unmoved[0].shape) - 2 * inset - 3
    rows = inset + np.arange(min(12, height))[:, None] * (height // min(12, height))
    columns = inset + np.arange(width // 16 * 16 or width)

    def misfit(cells, x, y):
        gap, right, below = (
            cells[0][rows + j + y, columns + i + x] - expected[0][rows + j, columns + i]
            for i, j in ((0, 0), (3, 0), (0, 3))
        )
        return (abs(right - gap) + abs(below - gap)).clip(max=160).sum() * 256 // gap.size

    shift = find_shake(cache(partial(misfit, unmoved)), inset - 1, last)
    moved = cells_of(frame, shift, expected)
    if clearly_less(misfit(moved, 0, 0), misfit(unmoved, 0, 0)):
        return shift, (np.dot(shift, last) > 0) * (rested_ms + elapsed_ms), moved
    return (0, 0), 0, unmoved


def find_shake(mismatch, reach, last):
    def half_step(before, best, after):
        if 2 * (after - best) < before - best and clearly_less(best, before):
            return 1
        return -1 if 2 * (before - best) < after - best and clearly_less(best, after) else 0

    x, y = min([(0, 0), (int(last[0] / 2), int(last[1] / 2))], key=lambda place: mismatch(*place))
    for step in np.repeat([1] if mismatch(x, y) < 256 * 24 else [4, 2, 1], 3):
        ring = [(x + i * step, y + j * step) for j in (-1, 0, 1) for i in (-1, 0, 1)]
        ring = [place for place in ring if max(map(abs, place)) <= reach]
        x, y = min([(x, y), *ring], key=lambda place: mismatch(*place))
    best = mismatch(x, y)
    return (
        2 * x + half_step(mismatch(x - 1, y), best, mismatch(x + 1, y)),
        2 * y + half_step(mismatch(x, y - 1), best, mismatch(x, y + 1)),
    )


def patches(mask):
    """Each 4-connected patch of the mask, as a mask."""
    remaining = mask.copy()
    while remaining.any():
        patch = np.zeros_like(mask)
        patch.flat[remaining.argmax()] = True
        while True:
            grown = patch.copy()
            grown[1:] |= patch[:-1]
            grown[:-1] |= patch[1:]
            grown[:, 1:] |= patch[:, :-1]
            grown[:, :-1] |= patch[:, 1:]
            grown &= mask
            if np.array_equal(grown, patch):
                break
            patch = grown
        remaining &= ~patch
        yield patch


def quantile(values, percent, low, high):
    if values.size == 0:
        return low
    return int(np.clip(np.sort(values, None)[(values.size * percent - 1) // 100], low, high))


def block_gains(own, covered, local, last_overall, memory):
    """The gain of the view, and that of each block."""
    overall = quantile(own, 50, UNIT // 16, 6 * UNIT)
    kept = overall + scaled(2 * np.clip(local - last_overall, -UNIT, UNIT), memory)
    own = np.where(covered, kept.clip(UNIT // 16, 6 * UNIT), own)
    return overall, np.sort(around(own, 1), axis=0)[4]
