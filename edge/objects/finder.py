"""From pictures of one size and their masks to tracks."""

import math

from edge.config.model import Camera
from edge.kernels.blobs import BlobFinder
from edge.kernels.tracks import Tracker
from edge.objects.areas import Shape, restless_boxes, watched_cells, zone_bits
from edge.objects.track import Box, Track
from edge.objects.tuning import Tuning
from edge.picture import Picture, PixelBox, Plane

_OUTLINE_S = 5.0
_FIRST_OUTLINE_S = 10.0  # until then, a passer-by is a large share of all that was seen


class ObjectFinder:
    """Nothing here depends on the sensitivity, which is why that is monotonic."""

    def __init__(self, shape: Shape, camera: Camera, tuning: Tuning) -> None:
        self.shape = shape
        self.held: list[PixelBox] = []
        """The objects that the detector is not to learn."""
        self.restless: tuple[Box, ...] = ()
        self._blobs = BlobFinder(shape[1], shape[0], tuning)
        self._tracker = Tracker(shape[1], shape[0], tuning)
        self._table = self._blobs.planes["blobs"]
        self._outline_due_s = math.inf
        self._areas: object = None
        self.configure(camera)

    def configure(self, camera: Camera) -> None:
        self._tracker.still_s = camera.still_s
        # With the order of the zones, since the kernels know them by number.
        areas = list(camera.zones.items()), camera.ignore
        if areas != self._areas:
            self._areas, self._tracker.zones = areas, tuple(camera.zones)
            self._blobs.set_areas(watched_cells(camera, self.shape), zone_bits(camera, self.shape))

    def forget_past(self) -> None:
        self._blobs.forget_past()
        self._tracker.forget()
        self.held = []

    def find(self, picture: Picture, mask: Plane, time_s: float) -> list[Track]:
        blobs, tracker = self._blobs, self._tracker
        found = blobs.find(*picture, mask, round(1000 * time_s), tracker.holds)
        tracker.update(self._table, found, time_s, blobs.slack)
        fields, self.held = tracker.report(*blobs.shift)
        self._outline_due_s = min(self._outline_due_s, time_s + _FIRST_OUTLINE_S)
        if time_s >= self._outline_due_s:
            self._outline_due_s = time_s + _OUTLINE_S
            self.restless = restless_boxes(blobs.planes["unrest"])
        return list(map(Track._make, fields))
