"""The fusion oracle's stages that keep no state: cells, shake, blobs and the mask."""

from functools import cache, partial

import numpy as np

CLEAR, OBJECT, DOUBTFUL, GHOST = range(4)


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


def undo_shake(frame, expected, last):
    """The shift in pixels, and the cells with it taken out."""
    unmoved = cells_of(frame)
    height, width = unmoved[0].shape
    reach = min(12, width // 12, height // 8)
    inset = reach + 1
    height, width = height - 2 * inset, width - 2 * inset
    rows = inset + np.arange(min(12, height))[:, None] * (height // min(12, height))
    columns = inset + np.arange(width // 16 * 16 or width)

    def misfit(cells, x, y):
        gaps = abs(cells[0][rows + y, columns + x] - expected[0][rows, columns]).clip(max=80)
        return gaps.sum() * 256 // gaps.size

    shift = find_shake(cache(partial(misfit, unmoved)), reach, last)
    moved = cells_of(frame, shift, expected)
    better = clearly_less(misfit(moved, 0, 0), misfit(unmoved, 0, 0))
    return (shift, moved) if better else ((0, 0), unmoved)


def find_shake(mismatch, reach, last):
    def half_step(before, best, after):
        if 2 * (after - best) < before - best and clearly_less(best, before):
            return 1
        return -1 if 2 * (before - best) < after - best and clearly_less(best, after) else 0

    x, y = min([(0, 0), (int(last[0] / 2), int(last[1] / 2))], key=lambda place: mismatch(*place))
    for step in np.repeat([1] if mismatch(x, y) < 256 * 10 else [4, 2, 1], 3):
        ring = [(x + i * step, y + j * step) for j in (-1, 0, 1) for i in (-1, 0, 1)]
        ring = [place for place in ring if max(map(abs, place)) <= reach]
        x, y = min([(x, y), *ring], key=lambda place: mismatch(*place))
    if mismatch(x, y) > 256 * 50:
        return 0, 0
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


def judge(scores, seeds, new_edges):
    mask = around(around(scores > 0, 1).any(0), 1).all(0)
    for gap in list(patches(~mask)):
        if gap.sum() == gap[1:-1, 1:-1].sum() and gap.sum() * 50 < mask.size:
            mask |= gap
    rim = ~around(mask, 1).all(0)
    min_mass = 16 * np.clip(sum(mask.shape), 140, 560)
    verdicts = np.zeros_like(scores)
    for patch in patches(mask):
        if seeds[patch].max() >= 270 and scores[patch].clip(0).sum() >= min_mass:
            edges = new_edges[patch & rim]
            gained, lost = edges.clip(0).sum(), (-edges).clip(0).sum()
            if lost > 1.5 * gained + 2 * edges.size:
                verdicts[patch] = GHOST
            else:
                verdicts[patch] = OBJECT if gained > 1.5 * lost + 8 * edges.size else DOUBTFUL
    return verdicts


def draw_mask(scores, verdicts, shift, height, width):
    cleared = np.where(scores > 0, -1024, scores)
    scores = np.where(verdicts != CLEAR, scores.clip(136), cleared)
    for axis, length, offset in ((0, height, shift[1]), (1, width, shift[0])):
        last = scores.shape[axis] - 1
        source = (np.arange(length) - offset).clip(0, 2 * last + 1)
        far = (source // 2 + 2 * (source % 2) - 1).clip(0, last)
        scores = 3 * scores.take(source // 2, axis) + scores.take(far, axis)
    return np.where(scores > 0, 255, 0).astype(np.uint8)
