"""The blob finder in plain NumPy, a whole plane at a time and with no 16-bit limit."""

from typing import NamedTuple

import numpy as np

from tests.oracles.cells import (
    UNIT,
    around,
    cells_of,
    patches,
    quantile,
    scaled,
    shake_reach,
    undo_shake,
)

# The layout of objects/blob.pxd.
BLOB = np.dtype(
    [("box", "i4", 4), ("body_box", "i4", 4), ("sums", "i8", 18), ("zones", "u8", 4)], align=True
)
SIDES = [1, 3, 5, 7]


class Snapshot(NamedTuple):
    time_ms: int
    cells: np.ndarray
    log: np.ndarray
    light: np.ndarray
    edges: np.ndarray


def snapshot(time_ms, cells):
    value = cells[0] + 16
    doublings = 10 - np.log2(value).astype(int)
    fraction = ((value << doublings) - 1024) * 8
    log = 208 * (6 - doublings) + scaled(fraction, 2241 - scaled(fraction, 4616))
    edges = abs(around(cells[0], 1)[SIDES] - cells[0]).max(0)
    return Snapshot(time_ms, cells, log, scaled(around(log, 2).sum(0), 2622), edges)


def subtract(now, old, foreground):
    luma, u, v = abs(now.cells - old.cells)
    relit = now.light - old.light
    burnt = (np.maximum(now.cells[0], old.cells[0]) - 832).clip(0) // 4
    ratio = abs(now.log - old.log - relit) - burnt.clip(abs(relit) // 8, abs(relit))
    darker = np.minimum(now.cells[0], old.cells[0]) + 16
    unexplained = np.minimum(scaled(16 * ratio.clip(0, 2047), 14 * darker), luma)
    return np.maximum(unexplained, (foreground > 0) * ((u + v - 2 * luma) // 2))


def thick(marks):
    return around(around(marks, 1).all(0), 1).any(0)


def box_of(cells):
    y, x = np.nonzero(cells)
    return (x.min(), y.min(), x.max() + 1, y.max() + 1) if x.size else (0, 0, 0, 0)


def within(box, margin=0):
    left, top, right, bottom = (np.array(box) + margin * np.array([-1, -1, 1, 1])).clip(0)
    return np.s_[top:bottom, left:right]


class BlobOracle:
    def __init__(self, tuning, watched, zones):
        self.tuning, self.watched, self.zones = tuning, watched, zones
        self.past, self.shift, self.flicker = [], (0, 0), 16 * tuning.stark
        self.time_ms = self.rested_ms = self.noise = self.slack = self.frames = 0
        self.seconds = self.phase_ms = 0
        planes = np.zeros((7, *watched.shape), np.int64)
        self.usual, self.claims, self.stirs, self.stirred, self.share, self.unrest = planes[:6]
        self.clarity = planes[6]

    def is_panning(self):
        far = 3 * max(map(abs, self.shift)) >= 5 * shake_reach(self.watched)
        return self.rested_ms > 600 and far

    def find(self, frame, mask, time_ms, holds):
        elapsed_ms, self.time_ms = min(time_ms - self.time_ms, 10_000), time_ms
        if self.rested_ms > 2000 or self.is_panning():
            self.past = []
        past, recent_ms = self.past, int(1000 * self.tuning.recent_s)
        if not past:
            self.shift, self.rested_ms, self.difference = (0, 0), 0, 0
            past.append(snapshot(time_ms, cells_of(frame)))
            return np.zeros(0, BLOB)
        self.shift, self.rested_ms, cells = undo_shake(
            frame, past[-1].cells, self.shift, self.rested_ms, elapsed_ms
        )
        self.slack = 2 * UNIT if self.is_panning() else self.slack
        now, too_new = snapshot(time_ms, cells), time_ms - past[0].time_ms < recent_ms
        frames = now, past[int(too_new and len(past) > 1)], past[-1]

        free, held = self.watched.copy(), np.zeros_like(self.watched)
        for *box, what in holds:
            free[within(box, 1)] &= not what & 1
            for plane in (self.stirs, self.stirred):
                plane[within(box, 1)] *= not what & 2
            held[within(box)] |= bool(what & 4)
        foreground = cells_of(mask, self.shift)[0]
        foreground *= thick(foreground > 0)
        self.learn_unrest(self.find_changes(*frames, foreground, free, elapsed_ms), elapsed_ms)
        blobs = self.gather(*frames, foreground, held, elapsed_ms)

        if not too_new:
            if len(past) > 3 and past[2].time_ms - past[3].time_ms < 1000 * self.tuning.earlier_s:
                del past[2]
            self.past = [now, *past[:5]]
        return blobs

    def find_changes(self, now, recent, earlier, foreground, free, elapsed_ms):
        newest = subtract(now, recent, foreground)
        difference = self.watched * np.minimum(
            5 * (newest - self.noise // 2).clip(0, 500) // 2, subtract(now, earlier, foreground)
        )
        stark = min(4 * self.tuning.stark, self.flicker // 4) * (elapsed_ms < 350)
        steady = np.minimum(difference, np.maximum(self.difference, difference - stark))
        excess, self.difference = np.where(thick(foreground > 510), difference, steady), difference
        self.noise = quantile(difference[free], 75, 0, 127)
        differing = 1_000_000 * np.sum(difference[free] >= 12 + 2 * self.noise) // free.size
        self.flicker = max(min(differing - 500, 4000), self.flicker * 2000 // (2000 + elapsed_ms))
        misfit = self.misfit(recent.edges * (recent.edges > 48) * free)
        self.slack = max(3 * misfit // 2, self.slack * 330 // (330 + elapsed_ms))
        weaker, stronger = np.sort([16 * now.edges, 16 * earlier.edges], axis=0)
        excess -= scaled(stronger, self.slack)
        excess -= scaled(weaker, round(UNIT * self.tuning.sway)) * free * (foreground == 0)

        threshold = 8 + 2 * self.noise + scaled(around(self.usual, 1).sum(0), 1365)
        self.clarity = sum(excess > times * threshold for times in (1, 2, 3, 4))
        self.quick = newest > scaled(16 * threshold, 5734)
        self.frames += 1
        rate = 32767 * elapsed_ms // (elapsed_ms + 1000 * self.tuning.usual_s)
        rate = max(rate, 128_000 // (10 * self.frames + 13))
        lesson = 16 * excess.clip(0, (2 * threshold).clip(max=220)) - self.usual
        self.usual += free * ((scaled(4 * lesson, rate) + 1) // 2)
        return excess

    def misfit(self, edges):
        rows, columns = np.array(edges.shape) // 4
        tiles = [
            np.s_[y * rows : (y + 1) * rows, x * columns : (x + 1) * columns]
            for y, x in np.ndindex(4, 4)
        ]
        shares = sorted(
            UNIT * np.minimum(self.difference, edges)[tile].sum() // edges[tile].sum()
            for tile in tiles
            if 30 * np.count_nonzero(edges[tile]) > rows * columns
        )
        return shares[len(shares) * 9 // 25] if len(shares) >= 6 else 0

    def learn_unrest(self, excess, elapsed_ms):
        threshold = 12 + 9 * self.noise // 5
        alone = threshold if elapsed_ms > 495 else np.inf if self.flicker > 3000 else 4 * threshold
        self.stirs += np.add(excess > threshold, excess > alone, dtype=int)
        self.phase_ms += elapsed_ms
        if self.phase_ms >= 990:
            self.seconds += 1
            rise, fall = (
                65536 // self.tuning.patience // min(self.seconds + 2, s) for s in (16, 27)
            )
            up, down = scaled(255 * 128 - self.share, rise), scaled(self.share, fall)
            self.share += np.where(self.stirred, up, -down)
            self.unrest = around(self.share // 128, 2).max(0)
            self.stirred = (self.stirs >= 2).astype(int)
            self.stirs[:] = self.phase_ms = 0

    def gather(self, now, recent, earlier, foreground, held, elapsed_ms):
        clarity, covered = self.clarity, (foreground > 0) & self.watched
        renewed = (around(clarity > 0, 1).any(0) | held) & (self.claims > -500)
        left = np.where(renewed, np.where(self.unrest > 100, 1, 2100), self.claims - elapsed_ms)
        self.claims, body = np.maximum(left, -500 * covered), covered & (left > 0)
        members, solid = body | (clarity > 0), around(body, 1).all(0)
        lit = now.light - recent.light
        even = abs(lit) > (2 * abs(now.log - recent.log - lit)).clip(14)
        glowing = (foreground > 0) & ~body & even
        relit = abs(now.light - earlier.light) > 48
        new, old = (
            relit * (4 * each.log - around(each.log, 1)[SIDES].sum(0)).clip(-40, 40)
            for each in (now, earlier)
        )
        y, x = np.indices(body.shape)
        mass = np.maximum(clarity, 2 * body)

        found = [patch & members for patch in patches(around(members, 1).any(0))]
        found.sort(key=lambda cells: -(clarity + 2 * body)[cells].sum())
        blobs = np.zeros(len(found[:16]), BLOB)
        for blob, cells in zip(blobs, found, strict=False):
            box = blob["box"] = box_of(cells)
            blob["body_box"] = box_of(cells & body)
            weighted = clarity, clarity * body, clarity * self.quick
            moments = mass * [1 + 0 * x, x, y, x * x, y * y, self.unrest]
            blob["sums"] = [
                *(plane[cells].sum() for plane in (clarity > 0, body, solid)),
                ((foreground > 0) | members)[within(box)].sum(),
                foreground[within(blob["body_box"])].sum() // 255,
                *(plane[cells].sum() for plane in (*weighted, *moments, new**2, old**2, new * old)),
                glowing[within(box, 3)].sum() - glowing[within(box)].sum(),
            ]
            zones = np.bitwise_or.reduce(self.zones[cells & (clarity > 0)])
            blob["zones"][: len(zones)] = zones
        return blobs
