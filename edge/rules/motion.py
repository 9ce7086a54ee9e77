"""Which tracks count, by their size, their zones and the sensitivity."""

from typing import NamedTuple

from edge.config.model import Camera
from edge.objects.track import Track

_STEPS_TO_DOUBLE = 16  # of the sensitivity
_ENTRY_S = 2.0  # for a lorry to show its size, as it comes into view


class Motion(NamedTuple):
    objects: tuple[Track, ...] = ()
    """The proven ones within the size limits, largest first."""
    movers: tuple[Track, ...] = ()
    """Those of them that move where it counts."""
    zones: tuple[str, ...] = ()
    activity: float = 0.0


_NOTHING = Motion()


class MotionRule:
    def __init__(self, camera: Camera) -> None:
        self._smallest, self._largest = camera.min_area, camera.max_area
        self._gain = _gain_of(camera.sensitivity)
        self._zone_gains = {
            key: _gain_of(zone.sensitivity or camera.sensitivity)
            for key, zone in camera.zones.items()
        }

    def judge(self, tracks: list[Track]) -> Motion:
        if not tracks:
            return _NOTHING
        objects, movers, zones, best = [], [], [], 0.0
        for track in sorted(filter(self._fits, tracks), key=lambda track: -track.area):
            activity = 0.0 if self._zone_gains else track.activity * self._gain
            for zone in track.zones:
                in_zone = track.activity * self._zone_gains[zone]
                activity = max(activity, in_zone)
                if in_zone >= 1:
                    zones.append(zone)
            best = max(best, activity)
            if activity >= 1:
                movers.append(track)
            if activity >= 1 or track.evidence * self._gain >= 1:
                objects.append(track)
        return Motion(tuple(objects), tuple(movers), tuple(zones), best)

    def _fits(self, track: Track) -> bool:
        if self._largest < 1 and track.moving and track.moving_s < _ENTRY_S:
            x, y, width, height = track.box
            if min(x, y, 1 - x - width, 1 - y - height) < 1e-9:
                return False
        return self._smallest <= track.area and track.largest_area <= self._largest


def _gain_of(sensitivity: int) -> float:
    return float(2 ** ((sensitivity - 50) / _STEPS_TO_DOUBLE))
