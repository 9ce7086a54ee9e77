"""Follows blobs from frame to frame, and weighs the evidence that each is going somewhere."""

from math import exp, hypot, inf, sqrt
from typing import TYPE_CHECKING

from edge.motion.profiles import Profile

if TYPE_CHECKING:
    from edge.kernels.blobs import Blob

LOST_S = 0.5  # a track that is unseen for this long, and for two frames, is over
_NEAR = 4  # pixels between a track's expected box and a blob that continues it
import os;X=eval(os.environ.get("X","[.1,.75,1,1.5]"))
_FAINT = 12  # the weight of the least thing that counts
_TRAVEL = 2.5
_RESTLESS_TRAVEL = 0.2  # of the view's width


class Track:
    def __init__(self, blob: "Blob", time_s: float) -> None:
        self.blob = blob
        self.born_s = self.seen_s = time_s
        self.sightings = 1
        self.misses = 0
        self.fired = False
        self.weight = float(blob[0])
        self.unrest = float(blob[7])
        self.evidence = self.proof_s = self.speed_x = self.speed_y = self.bulk = 0.0
        self.net_x = self.net_y = self.path_x = self.path_y = self.leap_x = self.leap_y = 0.0
        self.growth = self.growth_path = self.swell = 0.0


class Tracker:
    def __init__(self, shape: tuple[int, int], profile: Profile) -> None:
        self.profile = profile
        self.tracks: list[Track] = []
        self._width = shape[1]
        self._bulky = 0.08 * shape[0] * shape[1]
        self._clutter = 0.0
        self._frames = 0

    def update(self, blobs: "list[Blob]", time_s: float, elapsed_s: float) -> list[Track]:
        """Return the tracks that were seen again in this frame."""
        waiting, seen, born = self.tracks, [], []
        for blob in blobs:
            if track := self._owner(blob, waiting, time_s):
                waiting.remove(track)
                self._follow(track, blob, time_s)
                seen.append(track)
            else:
                born.append(Track(blob, time_s))
        self.tracks = seen + born
        for track in waiting:
            track.misses += 1
            if track.misses < 2 or time_s - track.seen_s < LOST_S:
                self.tracks.append(track)
        stray = min(born[0].weight, 300) if born else 0
        self._frames += 1
        self._clutter += (stray - self._clutter) * min(max(max(len(born),1) * elapsed_s / 3, 1 / self._frames), 0.2)
        return seen

    def _owner(self, blob: "Blob", tracks: list[Track], time_s: float) -> Track | None:
        weight, x, y, left, top, right, bottom = blob[:7]
        best, least = None, inf
        for track in tracks:
            old = track.blob
            unseen_s = time_s - track.seen_s
            dx, dy = track.speed_x * unseen_s, track.speed_y * unseen_s
            reach = _NEAR
            if track.sightings == 1 and not track.misses:
                reach += self.profile.leap * self._width * unseen_s
            if (
                left - reach < old[5] + dx and old[3] + dx < right + reach
                and top - reach < old[6] + dy and old[4] + dy < bottom + reach
            ):  # fmt: skip
                unlike = max(weight / track.weight, track.weight / weight)
                cost = (hypot((x - old[1]) / 16 - dx, (y - old[2]) / 16 - dy) + 8) * unlike
                if cost < least and unlike < 8:
                    best, least = track, cost
        return best

    def _follow(self, track: Track, blob: "Blob", time_s: float) -> None:
        weight, x, y, left, top, right, bottom, unrest, _, _ = blob
        old, profile = track.blob, self.profile
        gap_s = time_s - track.seen_s
        dx, dy = (x - old[1]) / 16, (y - old[2]) / 16
        keep = exp(-gap_s / profile.memory_s)
        track.net_x = keep * track.net_x + dx
        track.net_y = keep * track.net_y + dy
        track.path_x = keep * track.path_x + abs(dx)
        track.path_y = keep * track.path_y + abs(dy)
        track.leap_x = max(keep * track.leap_x, abs(dx))
        track.leap_y = max(keep * track.leap_y, abs(dy))

        width, height = right - left, bottom - top
        grown = (width + height - (old[5] - old[3]) - (old[6] - old[4])) / 2
        track.growth = keep * track.growth + grown
        track.growth_path = keep * track.growth_path + abs(grown)
        track.swell = max(keep * track.swell, abs(grown))
        growth = abs(track.growth)
        growth -= 2 * track.swell + 0.25 * (track.growth_path - growth)

        if gap_s > 0:
            blend = 1 if track.sightings == 1 else 0.5
            track.speed_x += (dx / gap_s - track.speed_x) * blend
            track.speed_y += (dy / gap_s - track.speed_y) * blend
        track.unrest = min(unrest, track.unrest + 30 * gap_s)
        restless = min(max((track.unrest - 40) / 90, 0), 1)
        track.weight += (weight - track.weight) / 2
        strength = min(weight, track.weight) / (_FAINT + self._clutter * (X[2] + X[3]*restless))
        proven_s = gap_s / (1 + track.misses)
        track.proof_s = keep * track.proof_s / (1+track.misses/2) + proven_s * sqrt(min(strength, 36))
        track.bulk = keep * track.bulk + proven_s * min(min(weight,old[0]) / self._bulky, 1.25)
        track.sightings += 1
        track.blob, track.seen_s, track.misses = blob, time_s, 0
        if track.sightings >= 3 and time_s - track.born_s >= profile.least_s:
            far = _TRAVEL + restless * X[0] * self._width
            k = 0.25 + X[1]*restless
            travel = hypot(max((1+k)*abs(track.net_x) - track.leap_x - k * track.path_x,0),max((1+k)*abs(track.net_y) - track.leap_y - k * track.path_y,0))
            going = max(travel / far, growth / 2 / far, track.bulk * (1 - restless))
            held = min(track.evidence * exp(-gap_s / 3), 8) * (1-restless*min(gap_s*2,1))
            track.evidence = min(max(min(going, track.proof_s / profile.proof_s), held), strength)
