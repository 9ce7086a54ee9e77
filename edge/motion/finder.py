"""From pictures of one size and their masks to the things that move in them."""

import numpy as np

from edge.config.model import Camera
from edge.kernels.blobs import BlobFinder
from edge.kernels.cells import pack_mask
from edge.motion.freshness import Freshness
from edge.motion.grid import cells_under, grid_shape, watched_pixels, zone_pixels
from edge.motion.profiles import PROFILES
from edge.motion.restless import Unrest
from edge.motion.tracks import Track, Tracker
from edge.picture import Plane


class Finder:
    """Nothing here depends on the sensitivity, which is why that is monotonic."""

    def __init__(self, shape: tuple[int, int], camera: Camera) -> None:
        self.shape = shape
        self.unrest = Unrest(shape)
        self._freshness = Freshness(shape, PROFILES[camera.profile])
        self._tracker = Tracker(shape, PROFILES[camera.profile])
        self._foreground = np.zeros(grid_shape(shape), np.uint16)
        self._time_s = self._looked_s = -float("inf")
        self.configure(camera)

    def configure(self, camera: Camera) -> None:
        self._freshness.profile = self._tracker.profile = PROFILES[camera.profile]
        self.blobs = BlobFinder(watched_pixels(camera, self.shape), zone_pixels(camera, self.shape))

    def forget_past(self) -> None:
        self._freshness.forget_past()
        self._tracker.tracks.clear()

    def find(self, luma: Plane, mask: Plane | None, time_s: float) -> list[Track]:
        """Return the tracks seen in this frame. Without a mask, all fresh change counts."""
        elapsed_s, self._time_s = time_s - self._time_s, time_s
        fresh = self._freshness
        fresh.update(luma, time_s, elapsed_s)
        if mask is not None:
            pack_mask(mask, self._foreground)
        foreground = fresh.pixels if mask is None else self._foreground
        blobs = self.blobs.find(fresh.pixels, foreground, fresh.peak, fresh.bar, self.unrest.level)
        tracks = self._tracker.update(blobs, time_s, elapsed_s)
        fresh.shield.fill(0)
        for track in tracks:
            if track.evidence >= 1:
                fresh.shield[cells_under(*track.blob[3:7])] = 255
        if self._looked_s < -1e9: self._looked_s = time_s - 0.2
        if time_s - self._looked_s >= 1 and fresh._compared > 1:
            self._looked_s = time_s
            self.unrest.look(fresh.loudest, fresh.crossed, fresh.noise)
            fresh.crossed.fill(0)
            fresh.loudest.fill(0)
        return tracks
