"""Finds the pixels that have just changed, through changes of light, shake, rain and noise."""

import math

import numpy as np

from edge.kernels.cells import PLANES, judge_cells
from edge.kernels.change import limit_change, measure_relighting
from edge.kernels.relief import PADDING, count_glints, fill_relief, relief_shape
from edge.kernels.shake import find_shift
from edge.motion.grid import grid_shape
from edge.motion.profiles import Profile
from edge.picture import Plane

_QUICK_START = 20  # frames, of which a cell's usual change is the plain mean
_STEADY_SLACK = 0.15  # pixels by which the edges of a firm camera seem to wander
_MAX_SLACK = 1.5
_UNEVEN_LIGHT = 0.5  # the share of a wide change of light that single pixels may miss
_MAX_LEEWAY = 32  # in 256ths, like the next
_NEW_LIGHT = 24  # after such a change of light, only this much of the past is kept:
_NEW_LIGHT_S = 0.35
_SHAKE_MEMORY_S = 1.0
_RAIN_MEMORY_S = 2.0
_RAIN_SHARE = 0.001  # of the view, covered by glints


class Freshness:
    def __init__(self, shape: tuple[int, int], profile: Profile) -> None:
        grid = grid_shape(shape)
        self.pixels = np.zeros(grid, np.uint16)
        """Each cell's set of freshly changed pixels."""
        self.noise = 0
        self.raining = False
        self._cells = np.zeros((len(PLANES), *grid), np.uint8)
        # cells.pyx says what each of these holds.
        self.peak, self.bar, self.loudest, self.shield, self.crossed = (
            self._cells[plane] for plane in PLANES
        )
        self._profile = profile
        self._usual = np.zeros(grid, np.uint16)
        self._relief_shape = relief_shape(*shape)
        self._change = np.zeros(self._relief_shape[1:], np.uint8)
        self._watched = np.zeros_like(self._change)
        self._reach = shape[1] // 20
        self._rain_glints = max(_RAIN_SHARE * shape[0] * shape[1] / 4, 2)
        self._past: list[tuple[float, Plane]] = []
        self._spare: list[Plane] = []
        self._compared = 0
        self._shake = self._glints = 0.0

    def watch(self, pixels: Plane) -> None:
        """Only these pixels, which are 255, can change."""
        height, width = pixels.shape
        self._watched[PADDING : PADDING + height, PADDING : PADDING + width] = pixels

    def forget_past(self) -> None:
        self._past.clear()
        self.raining, self._glints = False, 0.0

    def update(self, luma: Plane, time_s: float, elapsed_s: float) -> bool:
        """Take the next picture, and return whether there was a past to compare it with."""
        past = self._past
        now = self._spare.pop() if self._spare else np.zeros(self._relief_shape, np.uint8)
        last = past[-1][1] if past else np.zeros_like(now)
        fill_relief(luma, last, now, self.raining)
        if len(past) >= 2 and self._rain_turns(past[-2][1], last, now, elapsed_s):
            # Pictures with and without their glints cannot be compared.
            past.clear()
            fill_relief(luma, last, now, self.raining)
        if has_past := len(past) >= 2:
            relighting = self._compare(now, self._references(time_s), elapsed_s)
            # Old pictures in another light would leave traces for as long as they are kept.
            while relighting > _NEW_LIGHT and len(past) > 2 and time_s - past[1][0] > _NEW_LIGHT_S:
                self._spare.append(past.pop(0)[1])
        past.append((time_s, now))
        return has_past

    def _rain_turns(self, before: Plane, last: Plane, now: Plane, elapsed_s: float) -> bool:
        """Update `raining`, and return whether it has changed."""
        bright, dark = count_glints(before, last, now)
        # Shake and noise make as many dark marks as bright ones. Rain and snow do not.
        glints = max(bright - 3 * dark, 0)
        self._glints += (glints - self._glints) * elapsed_s / (elapsed_s + _RAIN_MEMORY_S)
        self._glints = max(self._glints, glints / 2)  # a downpour is believed at once
        was_raining = self.raining
        self.raining = self._glints > self._rain_glints / (4 if was_raining else 1)
        return self.raining != was_raining

    def _references(self, time_s: float) -> tuple[Plane, Plane]:
        """Choose the two pictures to compare with, and drop those that will never be chosen."""
        past, profile = self._past, self._profile
        if len(past) > 3 and past[-3][0] - past[-4][0] < profile.recent_s / 3:
            self._spare.append(past.pop(-3)[1])
        while len(past) > 2 and time_s - past[1][0] >= profile.earlier_s:
            self._spare.append(past.pop(0)[1])
        recent = len(past) - 1
        while recent > 1 and time_s - past[recent][0] < profile.recent_s:
            recent -= 1
        return past[recent][1], past[0][1]

    def _compare(self, now: Plane, references: tuple[Plane, Plane], elapsed_s: float) -> int:
        """Return how much the light has changed, in 256ths."""
        self._change[:] = self._watched
        self._shake *= math.exp(-elapsed_s / _SHAKE_MEMORY_S)
        for then in references:
            dx, dy, rest = find_shift(now, then, self._reach)
            # A rocking camera also rolls and smears, the more the further it swings.
            self._shake = max(self._shake, rest / 16 + 0.15 * (abs(dx) + abs(dy)))
            slack = min(_STEADY_SLACK + self._shake, _MAX_SLACK)
            relighting = measure_relighting(now, then)
            leeway = int(min(_UNEVEN_LIGHT * relighting, _MAX_LEEWAY))
            limit_change(now, then, dx, dy, int(128 * slack), leeway, self._change)
        self._compared += 1
        rate = math.ceil(256 * elapsed_s / (elapsed_s + self._profile.usual_s))
        if self._compared <= _QUICK_START:
            rate = max(rate, 256 // self._compared)
        self.noise = judge_cells(
            self._change, self._cells, self._usual, min(rate, 128), self.pixels
        )
        return relighting
