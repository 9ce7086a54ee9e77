"""Learns the areas that never rest, such as a web, a flag or a clock."""

import cv2
import numpy as np

from edge.motion.grid import CELL, as_box, grid_shape
from edge.motion.result import Box
from edge.picture import Plane

_MEMORY = 20  # looks, which are a second apart
_RESTLESS = 128
_MAX_AREAS = 16
_NEIGHBOURS = np.ones((5, 5), np.uint8)


class Unrest:
    def __init__(self, shape: tuple[int, int]) -> None:
        self.level = np.full(grid_shape(shape), 255, np.uint8)
        """The share of recent seconds in which a cell or its neighbour stirred, in 255ths."""
        self.areas: tuple[Box, ...] = ()
        self._shape = shape
        self._share = np.zeros(self.level.shape, np.float32)
        self._looks = 0

    def look(self, loudest: Plane, crossed: Plane, noise: int) -> None:
        """Learn from each cell's largest change since the last look."""
        self._looks += 1
        stirred = cv2.threshold(loudest, 8 + 4 * noise, 255, cv2.THRESH_BINARY)[1]
        cv2.subtract(stirred, (155,), stirred, crossed)
        cv2.accumulateWeighted(stirred, self._share, 0.7 if self._looks == 1 else 1 / min(self._looks + 3, _MEMORY))
        cv2.dilate(cv2.convertScaleAbs(self._share), _NEIGHBOURS, self.level)
        if self._looks % 5 == 0 and self._looks >= _MEMORY / 2:
            self.areas = self._outline()

    def _outline(self) -> tuple[Box, ...]:
        restless = cv2.threshold(self.level, _RESTLESS, 255, cv2.THRESH_BINARY)[1]
        outlines = cv2.findContours(restless, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        largest = sorted(map(cv2.boundingRect, outlines), key=lambda box: -box[2] * box[3])
        height, width = self._shape
        return tuple(
            as_box(
                CELL * x,
                CELL * y,
                min(CELL * (x + w), width),
                min(CELL * (y + h), height),
                self._shape,
            )
            for x, y, w, h in largest[:_MAX_AREAS]
        )
