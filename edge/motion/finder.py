"""From pictures of one size and their masks to the things that move in them."""

import numpy as np

from edge.config.model import Camera
from edge.kernels.blobs import BlobFinder
from edge.kernels.cells import pack_mask
from edge.kernels.tracks import Tracker
from edge.motion.freshness import Freshness
from edge.motion.grid import grid_shape, watched_pixels, zone_table
from edge.motion.profiles import PROFILES
from edge.motion.restless import Unrest
from edge.picture import Plane

# Pixels, left, top, right, bottom.
Body = tuple[int, int, int, int, int]
# Its index for `zones_of`, its evidence, the milliseconds that it has counted for, the most pixels
# that it has had lately, and its body.
Mover = tuple[int, int, int, int, Body]

PROVEN = 256  # the evidence that fires an event at the default sensitivity
_MAX_ELAPSED_S = 3600.0


class Finder:
    """Nothing here depends on the sensitivity, which is why that is monotonic."""

    def __init__(self, shape: tuple[int, int], camera: Camera) -> None:
        profile = PROFILES[camera.profile]
        self.shape = shape
        self.unrest = Unrest(shape, profile.patience)
        self._freshness = Freshness(shape, profile)
        durations_s = profile.least_s, profile.proof_s, profile.memory_s
        self._tracker = Tracker(
            *shape, round(256 * profile.leap), *(round(1000 * each) for each in durations_s)
        )
        self._foreground = np.zeros(grid_shape(shape), np.uint16)
        self._time_s = -float("inf")
        self.set_areas(camera)

    def set_areas(self, camera: Camera) -> None:
        self._freshness.watch(watched_pixels(camera, self.shape))
        zones = zone_table(camera, self.shape)
        self._blobs = BlobFinder(*grid_shape(self.shape), zones, len(camera.zones))
        self.zones_of = self._blobs.zones_of

    def forget_past(self) -> None:
        self._freshness.forget_past()
        self._tracker.forget()

    def find(self, luma: Plane, mask: Plane | None, time_s: float) -> list[Mover]:
        """Without a mask, all fresh change is taken for foreground."""
        elapsed_s, self._time_s = min(time_s - self._time_s, _MAX_ELAPSED_S), time_s
        fresh, blobs = self._freshness, self._blobs
        if not fresh.update(luma, time_s, elapsed_s):
            return []
        foreground = fresh.pixels
        if mask is not None:
            pack_mask(mask, foreground := self._foreground)
        self.unrest.update(fresh, time_s)
        found = blobs.find(fresh.pixels, foreground, fresh.peak, fresh.bar, self.unrest.level)
        elapsed_ms = round(1000 * elapsed_s)
        return self._tracker.update(blobs.blobs, found, elapsed_ms, fresh.raining, fresh.shield)
