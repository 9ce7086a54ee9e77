"""Plain NumPy twins of the relief, shake, change and cells kernels."""

import numpy as np

MARGIN, CELL = 8, 4
RAW, SMOOTH, LIGHT, DETAIL, SLOPE = range(5)
INSIDE = np.s_[..., MARGIN:-MARGIN, MARGIN:-MARGIN]


def at(plane, dx=0, dy=0):
    """Each pixel's neighbour. Like the kernels, a row runs on into the next."""
    return np.roll(plane, -(dy * plane.shape[1] + dx))


def halfway(a, b):
    return (a + b + 1) // 2


def excess(a, b):
    return np.maximum(a - b, 0)


def relief(luma, last, drop_glints):
    """Only the raw plane, and the inside of the others, are defined."""
    fill = [(MARGIN, MARGIN + -side % CELL) for side in luma.shape]
    raw = source = np.pad(luma, fill, mode="edge").astype(int)
    if drop_glints:

        def darkest(plane, reach):
            return np.min([at(plane, dx) for dx in range(-reach, reach + 1)], axis=0)

        source = np.maximum(np.minimum(darkest(raw, 1), darkest(last[RAW], 1)), darkest(raw, 3))
    rows = halfway(halfway(at(source, -1), at(source, 1)), source)
    smooth = light = halfway(halfway(at(rows, 0, -1), at(rows, 0, 1)), rows)
    for dx, dy in (0, 1), (1, 0):
        taps = [at(light, reach * dx, reach * dy) for reach in (-6, -2, 2, 6)]
        light = halfway(halfway(*taps[:2]), halfway(*taps[2:]))
    detail = 128 + np.clip(smooth - light, -127, 127)
    across, down = at(smooth, -1) - at(smooth, 1), at(smooth, 0, -1) - at(smooth, 0, 1)
    return np.array([raw, smooth, light, detail, np.maximum(abs(across), abs(down))])


def count_glints(before, during, after):
    mark = during[RAW]
    around = [at(other[RAW], dx) for other in (before, after) for dx in (-1, 0, 1)]
    around = np.array([*around, at(mark, -2), at(mark, 2)])
    glints = mark - around.max(axis=0) > 20, around.min(axis=0) - mark > 20
    return tuple(int(found[INSIDE][::4].sum()) for found in glints)


def find_shift(now, past, reach):
    inset = MARGIN + reach + 1
    rows, columns = now.shape[1] - 2 * inset, (now.shape[2] - 2 * inset) // 16 * 16
    if min(rows, columns) < 4:
        return 0, 0, 0

    def mismatch(dx, dy, top=0, left=0, height=rows, width=columns):
        distances = abs(now[DETAIL] - at(past[DETAIL], dx, dy))[inset + top :, inset + left :]
        return int(distances[:height:4, :width].sum())

    dx = dy = 0
    while True:
        here = mismatch(dx, dy)
        steps = [(dx - 1, dy), (dx + 1, dy), (dx, dy - 1), (dx, dy + 1)]
        around = [mismatch(*step) for step in steps]
        if min(around) >= here:
            pairs = around[:2], around[2:]
            rest = sum(8 * abs(a - b) // (max(a, b) - here + 1) for a, b in pairs)
            break
        if max(abs(dx), abs(dy)) == reach:
            rest = 16
            break
        dx, dy = steps[around.index(min(around))]

    height, width = rows // 4, columns // 4
    tiles = [(row * height, column * width, height, width) for row, column in np.ndindex(4, 4)]
    still, shifted = np.array([[mismatch(0, 0, *t), mismatch(dx, dy, *t)] for t in tiles]).T
    better = (8 * shifted < 7 * still).reshape(4, 4)
    votes = better.sum() - (3 * still < 2 * shifted).sum()
    if votes < 6:
        return 0, 0, rest
    if votes < 13 and not better.any(axis=0).all():
        return 0, 0, 16 * (abs(dx) + abs(dy))
    return dx, dy, rest


def measure_relighting(now, past):
    new, old = (each[LIGHT][INSIDE][2::12, 2::12].ravel() for each in (now, past))
    shares = np.sort(256 * abs(new - old) // (np.maximum(new, old) + 16))[::-1]
    return int(shares[len(shares) // 6])


def limit_change(now, past, dx, dy, slack, leeway, change):
    _, smooth, light, detail, _ = now
    _, old_smooth, old_light, old_detail, old_slope = (at(plane, dx, dy) for plane in past)
    after_offset = abs(detail - old_detail)
    after_gain = abs(smooth * old_light - old_smooth * light)
    unexplained = np.minimum(after_offset, abs(smooth - old_smooth))
    relit, brighter = abs(light - old_light), np.maximum(smooth, old_smooth)
    burnt = np.minimum(relit, excess(brighter, 208) // 2)
    allowed = old_slope * slack // 256 + np.max([relit // 8, brighter * leeway // 256, burnt], 0)
    unexplained = excess(unexplained, allowed)
    dimmer, lighter = np.sort([light, old_light], axis=0)
    unexplained[after_gain < after_offset // 2 * dimmer + lighter] = 0
    for lines, shift in (unexplained, dy), (unexplained.T, dx):
        if shift:
            lines[: MARGIN + 7 + max(-shift, 0)] = 0
            lines[len(lines) - MARGIN - 7 - max(shift, 0) :] = 0
    return np.minimum(change, unexplained)


def by_cell(plane):
    """Shape (rows, columns, 16), with zeros where a cell is cut short."""
    plane = np.pad(plane, [(0, -side % CELL) for side in plane.shape])
    rows, columns = plane.shape[0] // CELL, plane.shape[1] // CELL
    return plane.reshape(rows, CELL, columns, CELL).swapaxes(1, 2).reshape(rows, columns, -1)


def pack_mask(mask):
    return (by_cell(mask) > 0) @ (1 << np.arange(16))


def judge_cells(change, cells, usual, rate):
    """Return the new cells, the new usual, the fresh pixels and the noise."""
    _, _, loudest, shield, crossed = cells
    pixels = by_cell(change[INSIDE])
    peak = pixels.max(axis=2)
    open_peaks = np.sort(peak[shield == 0])
    noise = min(int(open_peaks[(len(open_peaks) - 1) // 2]), 127) if len(open_peaks) else 0
    bar = np.minimum(4 + (7 * 16 * noise + 10 * excess(usual // 16, 16 * noise)) // 64, 255)
    learned = usual * (256 - rate) // 256 + np.minimum(peak, bar) * rate
    cells = np.array([peak, bar, np.maximum(loudest, peak), shield, crossed | shield])
    fresh = (pixels > bar[..., None]) @ (1 << np.arange(16))
    return cells, np.where(shield, usual, learned), fresh, noise
