"""The fusion detector in plain NumPy, a whole plane at a time and with no 16-bit limit."""

import numpy as np

from tests.oracles.fusion_light import UNIT, Light
from tests.oracles.fusion_view import (
    CLEAR,
    DOUBTFUL,
    GHOST,
    around,
    cells_of,
    derivatives,
    draw_mask,
    judge,
    size_of,
    undo_shake,
)

TICK_US = 247_000
CUES = ("brighter", "darker", "colour", "texture")
FLOORS = np.array([16, 16, 14, 34])[:, None, None]


def scaled(value, factor):
    return value * factor // 65536


class FusionOracle:
    def __init__(self, min_deviation, adapt_s, absorb_s):
        self.floor = round(4 * min_deviation)
        self.adapt, self.absorb = (round(s / (TICK_US / 1e6)) for s in (adapt_s, absorb_s))
        self.frames = self.age = self.phase_us = self.off_centre = 0
        self.shift = (0, 0)

    @property
    def learning(self):
        return self.frames < 100 and (self.age < 4 or self.frames < 3)

    def state(self):
        state = {
            name: getattr(self, name)
            for name in ("trust", "stillness", "unrest", "hidden", "verdicts", "shift")
        }
        for name in ("known", "candidate", "expected"):
            state |= {f"{name}_{c}": p for c, p in zip("yuv", getattr(self, name), strict=True)}
        state |= {f"{cue}_weight": p for cue, p in zip(CUES, self.weights, strict=True)}
        state["leads"] = self.light.leads.reshape(self.light.shape)
        state["supporters"] = self.light.supporters.T.reshape(*self.light.shape, 12)
        return state

    def apply(self, frame, elapsed_s):
        self.chroma = isinstance(frame, tuple) or frame.ndim == 3
        seen, last = cells_of(frame), self.shift
        if self.frames == 0 or self.off_centre > 120:
            self.start(seen)
        else:
            self.shift, seen = undo_shake(frame, self.expected, last)
        if self.shift != last:
            self.off_centre = max(self.off_centre - 1, 0)
        lighting = self.light.estimate(seen, self.known, self.verdicts != CLEAR)
        surprises, new_edges = self.compare(seen, *lighting)
        scores, seeds, wide = self.score(seen[0], surprises)
        self.verdicts = judge(scores, seeds, new_edges)
        self.learn(seen, surprises, wide, min(int(elapsed_s * 1e6 + 0.5), 40 * TICK_US))
        mask = draw_mask(scores, self.verdicts, self.shift, *size_of(frame))
        return 0 * mask if self.learning else mask

    def start(self, seen):
        self.frames = self.age = self.off_centre = 0
        self.shift = (0, 0)
        self.known, self.candidate = 16 * seen, seen.copy()
        self.trust, self.stillness, self.unrest, self.hidden, self.verdicts = np.zeros(
            (5, *seen[0].shape), np.int64
        )
        self.measure_contrast()
        self.weights = self.ceilings() + 0 * seen[0]
        self.light = Light(seen)

    def measure_contrast(self):
        edges = abs(derivatives(self.known[0])).sum(0)[::8]
        self.contrast = np.clip(edges.sum() * 16 // (56 * edges.size), 102, 256)

    def ceilings(self):
        return (2**29 // (self.floor * FLOORS * self.contrast)).clip(128, 16384)

    def compare(self, seen, gain, low, high, *tints):
        def glare(luma):
            return (luma > 760) * (abs(gain - UNIT) // 8)

        edge_share, texture_share = (6554, 19661) if self.shift == (0, 0) else (16384, 32000)
        known = self.known[0]
        relit = scaled(self.known, gain)
        luma = relit[0].clip(max=1020)
        self.expected = np.array([luma, *(relit[1:] + tints).clip(-508, 508)])
        seen_slopes, known_slopes = derivatives(seen[0]), scaled(derivatives(known), gain)
        edge = abs(known_slopes).sum(0)
        tolerance = scaled(luma, 1966 * self.contrast // 256) + scaled(edge, edge_share)
        shade = abs(seen[0] - luma).clip(max=510) * 45
        drained = scaled(2 * abs(relit[1:]).sum(0), 4915 + shade)
        residuals = [
            seen[0] - scaled(known, high) - glare(known // 16) - tolerance,
            scaled(known, low).clip(max=1020) - seen[0] - tolerance,
            abs(seen[1:] - self.expected[1:]).sum(0) - drained - glare(luma),
            abs(seen_slopes - known_slopes).sum(0) - scaled(edge, texture_share),
        ]
        surprises = scaled(16 * np.clip(residuals, 0, 2047), self.weights)
        return surprises, (abs(seen_slopes).sum(0) - edge).clip(-120, 120)

    def score(self, luma, surprises):
        max_shadow, threshold = (19, 1024) if self.light.colourful else (30, 790)
        brighter, darker, colour, texture = surprises - 19
        stark = (surprises[:2].max(0) - 80).clip(0)
        below_shadow = (scaled(self.expected[0], 30000) - luma).clip(0)
        darker = np.minimum(darker, max_shadow + 2 * below_shadow)
        colour, texture = colour.clip(0, 64), texture.clip(0, 43)
        own = np.maximum(brighter, darker).clip(0, 64) + colour
        near = around((own + texture).clip(max=80), 1).sum(0)
        wide = around(near, 2).sum(0)
        edge = np.minimum(texture, 2 * own + 10) + np.minimum(texture, stark)
        seeds = around(edge + colour - colour // 4, 1).sum(0)
        scores = 13 * own.clip(max=48) + near + scaled(wide, 2330) + 102 * (self.verdicts != CLEAR)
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
            self.light.hold_trial(ticks)
            self.off_centre = 0 if self.shift == (0, 0) else self.off_centre + ticks

    def update(self, at, seen, surprises, wide, cover, ticks):
        trust, known, candidate = self.trust[at].copy(), self.known[at], self.candidate[at]
        covered = cover != CLEAR
        still = abs(seen - candidate).sum(0) < 56

        patience = (32 + 5 * trust).clip(max=320)
        stir = np.where(covered & ~still, np.where(wide > 14400, 3, 10), -4)
        self.unrest[at] = (self.unrest[at] + stir * ticks).clip(0, patience * 3 // 2)
        self.hidden[at] = (self.hidden[at] + np.where(covered, 1, -4) * ticks).clip(0, self.absorb)
        overdue = self.hidden[at] == self.absorb
        span = np.select([trust < 2, trust < 8], [1, 5], self.adapt).clip(max=self.adapt)
        rate = (65536 * ticks // (span + ticks)).clip(max=32767)
        rise = 656 * min(ticks, 4) + 8 * (24 - trust).clip(0) ** 2
        learns = ~covered | (self.unrest[at] > patience) | overdue

        luma = known[0] // 16
        shaken = abs(self.expected[0][at] - luma) > scaled(luma, 19661) + 8
        trust = np.minimum(trust + ticks * ~covered, np.where(shaken, 6, 80))
        ghost, ghost_pace = cover == GHOST, self.absorb // 2 + 13
        trust = np.where(ghost, trust // 2, trust)
        step = np.select([ghost, cover == DOUBTFUL], [ghost_pace, 8], 1) * ticks
        stillness = self.stillness[at]
        stirred = np.where(ghost, 0, stillness - stillness // 4 - ticks)
        stillness = np.where(still, stillness + step.clip(max=8000), stirred).clip(0, 24767)
        stillness *= covered
        wait = np.where(trust == 80, self.absorb, trust + trust**2 // 16).clip(max=self.absorb)
        replaced = still & (overdue | (stillness > wait + np.where(ghost, ghost_pace, 13)))
        self.stillness[at] = stillness * ~replaced
        self.trust[at] = np.where(replaced, trust.clip(max=6), trust)

        gap = np.where(learns, seen, self.expected[at]) - known // 16
        known[:] = np.where(replaced, 16 * seen, known + (scaled(32 * gap, rate) + 1) // 2)
        nudged = candidate + still * ((seen - candidate + 2) // 4)
        candidate[:] = np.where(self.stillness[at] == 0, seen, nudged)

        excess = (surprises - 16).clip(0, 43)
        rustles = (cover == DOUBTFUL) & (wide < 12000)
        stirring = ~still * excess * np.where(rustles, 600, (self.age < 8) * (440 // 3))
        loss = np.where(learns, excess * 440 - rise, stirring) * ~replaced
        weights = (self.weights[at] - scaled(self.weights[at], loss)).clip(128, self.ceilings())
        if not self.chroma:
            weights[2] = self.weights[at][2]
        self.weights[at] = weights
