"""Compares the look of the view with its usual look, to tell if the camera can still see."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.objects.track import Problem
from edge.picture import Plane

Map = NDArray[np.float32]

_WIDTH = 160  # the constants below suit a picture of this width
_BLACK = 12
_LIT = 24
_EDGE = 6
_MEMORY = 30  # glances
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Glance:
    """One picture, boiled down. Its maps are a quarter as wide, which averages noise away."""

    def __init__(self, luma: Plane) -> None:
        height, width = luma.shape
        if width != _WIDTH:
            size = _WIDTH, min(max(round(height * _WIDTH / width), 16), 4 * _WIDTH)
            luma = np.asarray(cv2.resize(luma, size, interpolation=cv2.INTER_AREA), np.uint8)
        self.grain = cv2.Laplacian(cv2.blur(luma, (2, 2)), cv2.CV_16S)
        self.brightness: Map = cv2.pyrDown(cv2.pyrDown(luma)).astype(np.float32)
        self.edges = np.asarray(
            cv2.morphologyEx(self.brightness, cv2.MORPH_GRADIENT, _NEIGHBOURS), np.float32
        )
        self.light = np.asarray(cv2.blur(self.brightness, (5, 5)) + 4, np.float32)
        self.contrast = self.edges / self.light
        self.edge_sum = cv2.norm(self.edges, cv2.NORM_L1) + 1


class UsualLook:
    def __init__(self, glance: Glance) -> None:
        self._contrast = glance.contrast.copy()
        self._light = glance.light.copy()
        self._sharpness = 0.0
        self._glances = 0

    def learn(self, glance: Glance, neighbour: Glance) -> None:
        self._glances += 1
        rate = 1 / min(self._glances, _MEMORY)
        cv2.accumulateWeighted(glance.contrast, self._contrast, rate)
        cv2.accumulateWeighted(glance.light, self._light, rate)
        # Only grain that two glances share is learned, or a noisy night would pass for sharp.
        shared = cv2.norm(glance.grain + neighbour.grain, cv2.NORM_L1)
        shared -= cv2.norm(glance.grain, neighbour.grain, cv2.NORM_L1)
        self._sharpness += (shared / 2 / glance.edge_sum - self._sharpness) * rate

    def fault_in(self, glance: Glance, last: Glance) -> Problem:
        cells = glance.brightness.size
        if np.count_nonzero(glance.brightness > _BLACK) < 0.04 * cells:
            return "dark"
        # Edges fade with the light, so only those that should show in this light are missed.
        expected = self._contrast * glance.light
        due = expected > _EDGE
        if (due_cells := np.count_nonzero(due)) < 0.05 * cells:
            return "none"
        if np.count_nonzero(due & (glance.edges > 0.3 * expected)) < 0.2 * due_cells:
            return "covered"
        if cv2.norm(glance.grain, cv2.NORM_L1) < 0.55 * self._sharpness * glance.edge_sum:
            return "blurred"
        return "moved" if self._has_moved(glance, last) else "none"

    def _has_moved(self, glance: Glance, last: Glance) -> bool:
        if _likeness(self._contrast, glance.contrast) > 0.8:
            return False
        rows, columns = glance.contrast.shape
        top, left = rows // 4, columns // 4
        middle = self._contrast[top : rows - top, left : columns - left]
        fits = cv2.matchTemplate(glance.contrast, middle, cv2.TM_CCOEFF_NORMED)
        if fits.max() > max(fits[top, left] + 0.2, 0.7):
            return True
        # It may point somewhere else altogether. Noise and darkness also hide the old edges.
        lit = (glance.light > _LIT) & (self._light > _LIT)
        return bool(
            np.count_nonzero(lit) > 0.5 * lit.size
            and _likeness(self._contrast[lit], glance.contrast[lit]) < 0.35
            and _likeness(last.contrast[lit], glance.contrast[lit]) > 0.7
        )


def _likeness(one: Map, other: Map) -> float:
    """Pearson's correlation, and 0 if either is flat."""
    one, other = one - cv2.mean(one)[0], other - cv2.mean(other)[0]
    return float(np.vdot(one, other) / (cv2.norm(one) * cv2.norm(other) + 1e-6))
