"""Plain Python twins of the blobs and tracks kernels."""

from collections import defaultdict, namedtuple
from math import isqrt
from types import SimpleNamespace

import numpy as np

Extent = namedtuple("Extent", "pixels left top right bottom")
Blob = namedtuple("Blob", "extent body weight x y unrest outside")
ONE, PIXEL = 256, 4096
SIDES = [(0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)]


def grown(cells, steps):
    return {(row + dy, column + dx) for row, column in cells for dy, dx in steps}


def flooded(seeds, allowed, steps):
    found, rim = set(), seeds & allowed
    while rim:
        found |= rim
        rim = grown(rim, steps) & allowed - found
    return found


def extent_of(cells, sets):
    points = [
        (4 * column + bit % 4, 4 * row + bit // 4)
        for row, column in cells
        for bit in range(16)
        if sets[row, column] >> bit & 1
    ]
    xs, ys = zip(*points, strict=True) if points else ([0], [0])
    return Extent(len(points), min(xs), min(ys), max(xs) + 1, max(ys) + 1)


def cells_in(sets):
    return {tuple(cell) for cell in np.argwhere(sets).tolist()}


class BlobFinder:
    def __init__(self, zones):
        """`zones` holds a grid of pixel sets for each zone."""
        self.zones, self.claimed = zones, 0

    def find(self, fresh, foreground, peak, bar, unrest):
        """Return the blobs, and the zones of each."""
        moving = np.where(unrest > 64, fresh & foreground, fresh)
        self.claimed = np.where(fresh & foreground | self.claimed, foreground, 0)
        count = np.vectorize(lambda pixels: int(pixels).bit_count())
        counts = count(moving)
        clarity = np.minimum(16 * peak // np.maximum(bar, 1), 64)
        weights = clarity * (counts + count(moving & self.claimed))
        near = [(dy - 2, dx - 2) for dy, dx in np.ndindex(5, 5)]
        patches, left = [], cells_in(moving)
        while left:
            cells = flooded({min(left)}, left, near)
            left -= cells
            where = tuple(np.array(list(cells)).T)
            if (pixels := counts[where].sum()) >= 4:
                means = 16 * (4 * where[1] + 2), 16 * (4 * where[0] + 2), unrest[where]
                means = [int(counts[where] @ values // pixels) for values in means]
                patches.append((max(int(weights[where].sum()) // 32, 1), means, cells))
        patches.sort(key=lambda patch: -patch[0])

        blobs, zones, owned = [], [], []
        for weight, means, cells in patches[:16]:
            extent, beside = extent_of(cells, moving), grown(cells, SIDES)
            if owners := [blob for blob, own in zip(blobs, owned, strict=True) if own & beside]:
                body, own = owners[0].body, set()
            else:
                own = flooded(beside, cells_in(self.claimed), SIDES)
                body = extent_of(own, self.claimed)
                body = body if 2 * body.pixels >= extent.pixels else extent
            touched = [cells_in(zone & moving) & cells for zone in self.zones]
            zones.append([index for index, shared in enumerate(touched) if shared])
            blobs.append(Blob(extent, body, weight, *means, bool(touched) and not zones[-1]))
            owned.append(own)
        return blobs, zones


def towards_zero(number, divisor):
    return abs(number) // divisor * (1 if number > 0 else -1)


def length(dx, dy):
    return max(abs(dx), abs(dy)) + 3 * min(abs(dx), abs(dy)) // 8


def girth(blob):
    return blob.extent.right - blob.extent.left + blob.extent.bottom - blob.extent.top


def progress(drift, leaps, wobble):
    net, path, leap = drift
    return max(abs(net) - leaps * leap - max(path - abs(net), 0) * wobble // ONE, 0)


def new_track(blob):
    zeros = "speed_x speed_y age counted unseen proof bulk evidence misses"
    track = SimpleNamespace(**dict.fromkeys(zeros.split(), 0), blob=blob, sightings=1)
    track.weight, track.unrest, track.peak = blob.weight, ONE * blob.unrest, blob.body.pixels
    track.drifts = defaultdict(lambda: (0, 0, 0))
    return track


class Tracker:
    def __init__(self, height, width, leap, least_ms, proof_ms, memory_ms):
        self.height, self.width, self.leap = height, width, leap
        self.least_ms, self.proof_ms, self.memory_ms = least_ms, proof_ms, memory_ms
        self.tracks, self.clutter, self.frames = [], 0, 0

    def update(self, blobs, elapsed_ms, raining, grid):
        """Return the movers and the shield."""
        self.faint = 36 if raining else 12
        elapsed_ms, waiting, seen, born = min(elapsed_ms, 20000), self.tracks, [], []
        for track in waiting:
            track.unseen += elapsed_ms
            track.misses += 1
        for blob in blobs:
            costs = [(self.cost(track, blob), index) for index, track in enumerate(waiting)]
            if costs := [pair for pair in costs if pair[0] is not None]:
                seen.append(waiting.pop(min(costs)[1]))
                self.follow(seen[-1], blob)
            else:
                seen.append(new_track(blob))
                born.append(min(blob.weight, 300))
        self.tracks = (seen + [t for t in waiting if t.misses < 2 or t.unseen < 500])[:48]
        self.frames += 1
        rate = max(ONE * max(len(born), 1) * elapsed_ms // 3000, ONE // self.frames, 1)
        self.clutter += (ONE * max(born, default=0) - self.clutter) * min(rate, ONE // 5) // ONE

        shield = np.zeros(grid, np.uint8)
        for _, left, top, right, bottom in (t.blob.extent for t in seen if t.evidence >= ONE):
            shield[top // 4 : (bottom + 3) // 4, left // 4 : (right + 3) // 4] = 255
        movers = [(i, t.evidence, t.counted, t.peak, t.blob.body) for i, t in enumerate(seen)]
        return [mover for mover in movers if mover[1]], shield

    def cost(self, track, blob):
        lighter, heavier = sorted((blob.weight, track.weight))
        dx = towards_zero(track.speed_x * track.unseen, 1000)
        dy = towards_zero(track.speed_y * track.unseen, 1000)
        reach = 4 * PIXEL
        if track.sightings == track.misses == 1:
            reach += 16 * self.leap * self.width * track.unseen // 1000
        new, old = blob.extent, track.blob.extent
        gaps = (
            PIXEL * (new.left - old.right) - dx,
            PIXEL * (old.left - new.right) + dx,
            PIXEL * (new.top - old.bottom) - dy,
            PIXEL * (old.top - new.bottom) + dy,
        )
        if heavier >= 8 * lighter or max(gaps) >= reach:
            return None
        off = length(256 * (blob.x - track.blob.x) - dx, 256 * (blob.y - track.blob.y) - dy)
        return (off + 8 * PIXEL) * heavier // lighter

    def follow(self, track, blob):
        old, gap = track.blob, max(track.unseen, 1)
        keep = (self.memory_ms << 16) // (self.memory_ms + gap)
        dx, dy = 256 * (blob.x - old.x), 256 * (blob.y - old.y)
        for name, step in ("x", dx), ("y", dy), ("size", PIXEL // 2 * (girth(blob) - girth(old))):
            net, path, leap = (part * keep >> 16 for part in track.drifts[name])
            detour = max(abs(step) - PIXEL // 4, 0)
            track.drifts[name] = net + step, path + detour, max(leap, abs(step))
        share = min(track.sightings, 2)
        track.speed_x += (towards_zero(1000 * dx, gap) - track.speed_x) // share
        track.speed_y += (towards_zero(1000 * dy, gap) - track.speed_y) // share
        track.unrest = min(track.unrest + ONE * 90 * gap // self.memory_ms, ONE * blob.unrest)
        track.weight = (track.weight + blob.weight + 1) // 2
        restless = min(max((track.unrest - ONE * 40) // 90, 0), ONE)
        least = ONE * self.faint + self.clutter * (2 * ONE + 3 * restless) // (2 * ONE)
        strength = ONE * ONE * min(blob.weight, track.weight) // least
        seen = min(gap // track.misses, 1000)
        track.proof = (track.proof * keep >> 16) * 2 // (1 + track.misses)
        track.proof += seen * isqrt(ONE * min(strength, 36 * ONE))
        share = 12 * ONE * min(blob.weight, old.weight) // (self.height * self.width)
        track.bulk = (track.bulk * keep >> 16) + seen * min(share, 320)
        track.peak = max(track.peak * 20000 // (20000 + gap), blob.body.pixels)
        track.age += gap
        track.counted = 0 if old.outside else track.counted + gap
        track.blob, track.unseen, track.misses = blob, 0, 0
        track.sightings += 1
        if track.sightings >= 3 and track.age >= self.least_ms:
            track.evidence = min(self.weigh(track, restless, gap), strength)

    def weigh(self, track, restless, gap):
        far = 5 * PIXEL // 2 + 16 * restless * (self.width + 4 * girth(track.blob)) // 24
        wobble = (ONE + 3 * restless) // 4
        travel = length(*(progress(track.drifts[name], 1, wobble) for name in "xy"))
        growth = progress(track.drifts["size"], 2, ONE // 4) // 2
        going = max(ONE * max(travel, growth) // far, track.bulk * (ONE - restless) // 256000)
        held = min(track.evidence, 8 * ONE) * 3000 // (3000 + gap * (ONE + 6 * restless) // ONE)
        return max(min(going, track.proof // self.proof_ms), held)
