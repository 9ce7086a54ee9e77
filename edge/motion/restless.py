"""Learns the areas that never rest, such as a web, a flag or a clock."""

import cv2
import numpy as np

from edge.motion.freshness import Freshness
from edge.motion.grid import CELL, as_box, grid_shape
from edge.motion.result import Box

_FIRST_LOOK_S = 0.55  # over before someone walks in, one second after start-up
_FIRST_RATE = 0.7  # what stirs from the very start is presumed to be restless
_LEARN_LOOKS = 20  # looks are a second apart
_FORGET_LOOKS = 60  # long enough to bridge the lulls between gusts
_PASSER_BY = 100  # of 255: passing traffic never makes a road restless, but a web gets there
_RESTLESS = 150
_MAX_AREAS = 16
_REACH = np.ones((5, 5), np.uint8)  # a gust takes a branch further than usual


class Unrest:
    def __init__(self, shape: tuple[int, int], patience: float) -> None:
        self.level = np.full(grid_shape(shape), 255, np.uint8)
        """The share of recent seconds in which a cell or one near it stirred, in 255ths."""
        self.areas: tuple[Box, ...] = ()
        self._shape = shape
        self._patience = patience
        self._share = np.zeros(self.level.shape, np.float32)
        self._looks = 0
        self._due_s: float | None = None

    def update(self, fresh: Freshness, time_s: float) -> None:
        if self._due_s is None:
            self._due_s = time_s + _FIRST_LOOK_S
        elif time_s >= self._due_s:
            self._due_s = time_s + 0.99
            self._look(fresh)

    def _look(self, fresh: Freshness) -> None:
        self._looks += 1
        stirred = cv2.threshold(fresh.loudest, 8 + 4 * fresh.noise, 255, cv2.THRESH_BINARY)[1]
        stirred[(fresh.crossed & stirred) > 0] = _PASSER_BY
        fresh.loudest.fill(0)
        fresh.crossed.fill(0)
        fall = 1 / (self._patience * min(self._looks + 3, _FORGET_LOOKS))
        rise = 1 / (self._patience * min(self._looks + 3, _LEARN_LOOKS))
        cv2.accumulateWeighted(
            stirred, self._share, rise if self._looks > 1 else _FIRST_RATE, stirred
        )
        cv2.accumulateWeighted(stirred, self._share, fall, (stirred == 0).view(np.uint8))
        share = self._share.astype(np.uint8)
        cv2.dilate(share, _REACH, self.level)
        if self._looks % 5 == 0 and self._looks >= _LEARN_LOOKS / 2:
            self.areas = self._outline()

    def _outline(self) -> tuple[Box, ...]:
        restless = cv2.threshold(self.level, _RESTLESS, 255, cv2.THRESH_BINARY)[1]
        outlines = cv2.findContours(restless, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        largest = sorted(map(cv2.boundingRect, outlines), key=lambda box: -box[2] * box[3])
        rows, columns = self._shape
        edges = [
            (CELL * x, CELL * y, min(CELL * (x + width), columns), min(CELL * (y + height), rows))
            for x, y, width, height in largest[:_MAX_AREAS]
        ]
        return tuple(as_box(*each, self._shape) for each in edges)
