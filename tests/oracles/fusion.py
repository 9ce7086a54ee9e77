"""The fusion detector in plain NumPy, a whole plane at a time and with no 16-bit limit."""

import numpy as np

from tests.oracles.cells import (
    UNIT,
    around,
    block_gains,
    cells_of,
    derivatives,
    patches,
    quantile,
    scaled,
    size_of,
    undo_shake,
)

CLEAR, OBJECT, DOUBTFUL, GHOST = range(4)
TICK_US = 247_000
CUES = ("brighter", "darker", "colour", "texture")
FLOORS = np.array([16, 16, 14, 34])[:, None, None]


class FusionOracle:
    def __init__(self, min_deviation, adapt_s, absorb_s):
        self.floor = round(4 * min_deviation)
        self.adapt, self.absorb = (round(s / (TICK_US / 1e6)) for s in (adapt_s, absorb_s))
        self.frames = self.age = self.phase_us = self.rested_ms = self.overall = self.local = 0
        self.shift, self.held = (0, 0), None

    @property
    def learning(self):
        return self.frames < 100 and (self.age < 4 or self.frames < 3)

    def state(self):
        state = {name: getattr(self, name) for name in ("trust", "stillness", "hidden", "verdicts")}
        for name in ("known", "candidate", "expected"):
            state |= {f"{name}_{c}": p for c, p in zip("yuv", getattr(self, name), strict=True)}
        state |= {f"{cue}_weight": p for cue, p in zip(CUES, self.weights, strict=True)}
        return state

    def hold(self, boxes):
        self.held[:] = False
        for box in boxes:
            left, top, right, bottom = ((box - np.tile(self.shift, 2)) // 2 + (-1, -1, 1, 1)).clip(
                0
            )
            self.held[top:bottom, left:right] = True

    def apply(self, frame, elapsed_s):
        self.chroma = isinstance(frame, tuple) or frame.ndim == 3
        elapsed_us = min(int(elapsed_s * 1e6 + 0.5), 40 * TICK_US)
        if self.frames == 0 or self.rested_ms > 30_000:
            self.start(seen := cells_of(frame))
        else:
            self.shift, self.rested_ms, seen = undo_shake(
                frame, self.expected, self.shift, self.rested_ms, elapsed_us // 1000
            )
        lighting = self.estimate_light(seen)
        surprises, new_edges = self.compare(seen, *lighting)
        scores, seeds, wide = self.score(seen[0], surprises)
        self.verdicts = judge(scores, seeds, new_edges)
        self.learn(seen, surprises, wide, elapsed_us)
        mask = draw_mask(scores, self.verdicts, self.shift, *size_of(frame))
        return 0 * mask if self.learning else mask

    def start(self, seen):
        self.frames = self.age = self.rested_ms = 0
        self.shift = (0, 0)
        self.known, self.candidate = 16 * seen, seen.copy()
        self.trust, self.stillness, self.hidden, self.verdicts = np.zeros(
            (4, *seen[0].shape), np.int64
        )
        self.measure_contrast()
        self.weights = self.ceilings() + 0 * seen[0]
        if self.held is None:
            self.held = np.zeros(seen[0].shape, bool)

    def estimate_light(self, cells):
        """Each cell's gain, and lowest and highest gain; and the view's two tints."""
        seen, known = block_sums(cells), block_sums(self.known // 16)
        self.colourful = abs(seen[1:]).sum() > 96 * seen[0].size
        own = ((seen[0] + 256) * UNIT // (known[0] + 256)).clip(UNIT // 16, 6 * UNIT)
        tints = (seen[1:] - known[1:] * own // UNIT + 16) // 32
        covered = block_sums(self.verdicts != CLEAR) > 3
        self.overall, self.local = block_gains(own, covered, self.local, self.overall, 28672)
        near = around(self.local, 1)
        gains = [self.local, near.min(0).clip(max=self.overall), near.max(0).clip(self.overall)]
        gains = np.array(gains).repeat(8, 1).repeat(8, 2)[:, : cells.shape[1], : cells.shape[2]]
        return *gains, np.array([[[quantile(tint, 50, -255, 255)]] for tint in tints])

    def measure_contrast(self):
        edges = abs(derivatives(self.known[0])).sum(0)[::8]
        self.contrast = np.clip(edges.sum() * 16 // (56 * edges.size), 102, 256)

    def ceilings(self):
        return (2**29 // (self.floor * FLOORS * self.contrast)).clip(128, 16384)

    def compare(self, seen, gain, low, high, tints):
        known = self.known[0]
        relit = scaled(self.known, gain)
        luma = relit[0].clip(max=1020)
        self.expected = np.array([luma, *(relit[1:] + tints).clip(-508, 508)])
        seen_slopes, known_slopes = derivatives(seen[0]), scaled(derivatives(known), gain)
        edge = abs(known_slopes).sum(0)
        tolerance = scaled(luma, 1966 * self.contrast // 256) + scaled(edge, 6554)
        shade = abs(seen[0] - luma).clip(max=510) * 45
        drained = scaled(2 * abs(relit[1:]).sum(0), 4915 + shade)
        glare = (luma > 760) * (abs(gain - UNIT) // 8)
        residuals = [
            seen[0] - scaled(known, high) - tolerance,
            scaled(known, low).clip(max=1020) - seen[0] - tolerance,
            abs(seen[1:] - self.expected[1:]).sum(0) - drained - glare,
            abs(seen_slopes - known_slopes).sum(0) - scaled(edge, 19661),
        ]
        surprises = scaled(16 * np.clip(residuals, 0, 2047), self.weights)
        return surprises, (abs(seen_slopes).sum(0) - edge).clip(-120, 120)

    def score(self, luma, surprises):
        max_shadow, threshold = (19, 1024) if self.colourful else (30, 790)
        brighter, darker, colour, texture = surprises - 19
        stark = (surprises[0] - 80).clip(0)
        below_shadow = (scaled(self.expected[0], 30000) - luma).clip(0)
        darker = np.minimum(darker, max_shadow + 2 * below_shadow)
        colour, texture = colour.clip(0, 64), texture.clip(0, 43)
        of_luma = np.maximum(brighter, darker).clip(0, 64)
        own, dark = of_luma + colour, of_luma * (surprises[1] > 19)
        near = around((own + texture).clip(max=80), 1).sum(0)
        wide = around(near, 2).sum(0)
        edge = np.minimum(texture, 2 * own + 10) + np.minimum(texture, stark)
        seeds = around(dark + edge + colour - colour // 4, 1).sum(0)
        scores = 13 * own.clip(max=48) + near + scaled(wide, 2330)
        return (scores - threshold).clip(max=1024), seeds, wide

    def learn(self, seen, surprises, wide, elapsed_us):
        cover = around(self.verdicts, 1).max(0)
        rows = 4 * -(-len(cover) // 16)
        for band in range(4):
            ticks = ((self.phase_us + band * TICK_US // 4) % TICK_US + elapsed_us) // TICK_US
            if ticks:
                at = np.s_[..., band * rows : (band + 1) * rows, :]
                self.update(at, seen[at], surprises[at], wide[at], cover[at], ticks)
        ticks, self.phase_us = divmod(self.phase_us + elapsed_us, TICK_US)
        self.frames += 1
        if ticks:
            self.age += ticks
            self.measure_contrast()

    def update(self, at, seen, surprises, wide, cover, ticks):
        trust, known, candidate = self.trust[at].copy(), self.known[at], self.candidate[at]
        covered = cover != CLEAR
        still = abs(seen - candidate).sum(0) < 56

        held = self.held[at]
        waited = self.hidden[at] + np.where(covered & ~held, 1, -4) * ticks
        self.hidden[at] = waited.clip(0, self.absorb)
        overdue = self.hidden[at] == self.absorb
        learns = ~covered | overdue
        rustles = ~still & (wide < np.where(trust < 2, 32767, 12000 * (cover == DOUBTFUL)))

        luma = known[0] // 16
        shaken = abs(self.expected[0][at] - luma) > scaled(luma, 19661) + 8
        trust = np.minimum(trust + ticks * ~covered, np.where(shaken, 6, 80))
        ghost, ghost_pace = cover == GHOST, self.absorb // 2 + 13
        trust = np.where(ghost, trust // 2, trust)
        step = np.select([ghost, held, cover == DOUBTFUL], [ghost_pace, 0, 8], 1) * ticks
        stillness = self.stillness[at]
        stirred = np.where(ghost, 0, stillness - stillness // 4 - ticks)
        stillness = np.where(still, stillness + step.clip(max=8000), stirred).clip(0, 24767)
        stillness *= covered
        wait = np.where(trust == 80, self.absorb, trust + trust**2 // 16).clip(max=self.absorb)
        replaced = still & (overdue | (stillness > wait + np.where(ghost, ghost_pace, 13)))
        self.stillness[at] = stillness * ~replaced
        self.trust[at] = np.where(replaced, trust.clip(max=6), trust)

        rate = (65536 * ticks // (np.where(self.trust[at] < 2, 1, self.adapt) + ticks)).clip(
            max=32767
        )
        gap = np.where(learns, seen, self.expected[at]) - known // 16
        known[:] = np.where(replaced, 16 * seen, known + (scaled(32 * gap, rate) + 1) // 2)
        candidate[:] = np.where(self.stillness[at] == 0, seen, candidate)

        excess = (surprises - 16).clip(0, 43) * ~held
        loss = np.where(learns, excess * 440 - 656 * min(ticks, 4), rustles * excess * 300)
        loss *= ~replaced
        weights = (self.weights[at] - scaled(self.weights[at], loss)).clip(128, self.ceilings())
        if not self.chroma:
            weights[2] = self.weights[at][2]
        self.weights[at] = weights


def block_sums(planes):
    """Of every second row of each 8x8 block. The last blocks overlap their neighbours."""
    height, width = planes.shape[-2:]
    rows = np.arange(0, height, 8).clip(max=height - 8)[:, None] + np.arange(0, 8, 2)
    columns = np.arange(0, width, 8).clip(max=width - 8)[:, None] + np.arange(8)
    return planes[..., rows, :].sum(-2)[..., columns].sum(-1)


def judge(scores, seeds, new_edges):
    mask = around(around(scores > 0, 1).any(0), 1).all(0)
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
