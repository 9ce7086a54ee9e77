"""Follows blobs from frame to frame, and weighs the evidence that each is going somewhere.

Times are milliseconds, lengths are 4096ths of a pixel, and other fractions are 256ths.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport llabs
from libc.string cimport memset

from formats cimport CELL, MAX_BLOBS, Blob

cdef enum:
    ONE = 256  # the evidence that fires an event at the default sensitivity
    PIXEL = 4096
    MAX_TRACKS = 3 * MAX_BLOBS
    LOST_MS = 500  # a track that is unseen for this long, and for two frames, is over
    MAX_GAP_MS = 20000
    NEAR = 4 * PIXEL  # between a track's expected box and a blob that continues it
    JITTER = PIXEL // 4  # by which the centre of a steady blob wanders
    UNLIKE = 8  # a blob this much heavier or lighter is something else
    FAINT = 12  # the weight of the least thing that counts
    FAINT_IN_RAIN = 36  # where drops cross, some get through their filter
    TRAVEL = 5 * PIXEL // 2  # how far it must go
    HOLD_MS = 3000  # the time constant with which evidence fades once a thing only fidgets
    SIZE_MS = 20000
    CLUTTER_MS = 3000
    MAX_STRAY = 300
    CALM = 40  # the unrest at which more is asked, and at which most is
    RESTLESS = 130


# How one measure of a blob has changed lately: in sum, there and back, and in its largest step.
cdef struct Drift:
    int64_t net, path, leap


cdef struct Track:
    Blob blob
    Drift x, y, size
    int64_t speed_x, speed_y  # a second
    int64_t age_ms, counted_ms, unseen_ms, proof, bulk, evidence, weight, unrest, peak_pixels
    int sightings, misses


@cython.final
@cython.auto_pickle(False)
cdef class Tracker:
    """edge.motion.profiles explains the settings."""

    cdef int64_t height, width, leap, least_ms, proof_ms, memory_ms, clutter, frames, faint
    cdef Track[MAX_TRACKS] tracks
    cdef int count

    def __init__(self, int height, int width, int leap, int least_ms, int proof_ms, int memory_ms):
        if min(height, width, proof_ms, memory_ms) < 1:
            raise ValueError("sizes and time constants must be above 0")
        self.height, self.width, self.leap = height, width, leap
        self.least_ms, self.proof_ms, self.memory_ms = least_ms, proof_ms, memory_ms

    def forget(self):
        self.count = 0

    def update(
        self,
        const int32_t[:, ::1] table,
        int found,
        int elapsed_ms,
        bint raining,
        uint8_t[:, ::1] shield,
    ):
        """Take in the first `found` blobs, and set `shield` under those that are proven to move.

        Return an edge.motion.finder.Mover for each blob with any evidence.
        """
        if not 0 <= found <= table.shape[0] == MAX_BLOBS or 4 * table.shape[1] != sizeof(Blob):
            raise ValueError("this is not a table of blobs")
        if elapsed_ms < 0 or shield.shape[0] < 1 or shield.shape[1] < 1:
            raise ValueError("time must not go back, and the shield must have cells")
        cdef const Blob* blobs = <const Blob*>&table[0, 0]
        cdef int index
        self.faint = FAINT_IN_RAIN if raining else FAINT
        with nogil:
            self.match(blobs, found, min(elapsed_ms, MAX_GAP_MS))
            memset(&shield[0, 0], 0, shield.shape[0] * shield.shape[1])
            for index in range(found):
                if self.tracks[index].evidence >= ONE:
                    cover(shield, blobs + index)
        return [self.report(index) for index in range(found) if self.tracks[index].evidence]

    cdef tuple report(self, int index):
        cdef Track* track = &self.tracks[index]
        return index, track.evidence, track.counted_ms, track.peak_pixels, (
            track.blob.body.pixels, track.blob.body.left, track.blob.body.top,
            track.blob.body.right, track.blob.body.bottom,
        )

    cdef void match(self, const Blob* blobs, int found, int elapsed_ms) noexcept nogil:
        """Afterwards the first tracks are those of the blobs, in their order."""
        cdef Track[MAX_BLOBS] seen
        cdef int index, owner, births = 0, stray = 0, waiting = 0
        for index in range(self.count):
            self.tracks[index].unseen_ms += elapsed_ms
            self.tracks[index].misses += 1
        for index in range(found):
            owner = self.owner_of(blobs + index)
            if owner >= 0:
                seen[index] = self.tracks[owner]
                self.tracks[owner].sightings = 0
                self.follow(&seen[index], blobs + index)
            else:
                memset(&seen[index], 0, sizeof(Track))
                seen[index].blob, seen[index].sightings = blobs[index], 1
                seen[index].weight = max(blobs[index].weight, 1)
                seen[index].unrest = ONE * blobs[index].unrest
                seen[index].peak_pixels = blobs[index].body.pixels
                births += 1
                stray = max(stray, min(blobs[index].weight, MAX_STRAY))
        for index in range(self.count):
            if self.tracks[index].sightings and waiting < MAX_TRACKS - found and (
                self.tracks[index].misses < 2 or self.tracks[index].unseen_ms < LOST_MS
            ):
                self.tracks[waiting] = self.tracks[index]
                waiting += 1
        for index in range(waiting - 1, -1, -1):
            self.tracks[found + index] = self.tracks[index]
        for index in range(found):
            self.tracks[index] = seen[index]
        self.count = found + waiting

        # A visitor is born once. Leaves, drops and insects are born all the time.
        self.frames += 1
        cdef int64_t rate = max(
            ONE * max(births, 1) * elapsed_ms // CLUTTER_MS, ONE // self.frames, 1
        )
        self.clutter += (ONE * stray - self.clutter) * min(rate, ONE // 5) >> 8

    cdef int owner_of(self, const Blob* blob) noexcept nogil:
        """The free track that best explains a blob, or -1."""
        cdef int index, best = -1
        cdef int64_t dx, dy, reach, heavier, lighter, cost, least = 0
        cdef const Track* track
        for index in range(self.count):
            track = &self.tracks[index]
            heavier, lighter = max(blob.weight, track.weight), min(blob.weight, track.weight)
            if not track.sightings or heavier >= UNLIKE * lighter:
                continue
            dx = track.speed_x * track.unseen_ms // 1000
            dy = track.speed_y * track.unseen_ms // 1000
            reach = NEAR
            if track.sightings == track.misses == 1:  # its speed is not known yet
                reach += PIXEL // ONE * self.leap * self.width * track.unseen_ms // 1000
            if (
                PIXEL * (blob.extent.left - track.blob.extent.right) < dx + reach
                and PIXEL * (blob.extent.right - track.blob.extent.left) > dx - reach
                and PIXEL * (blob.extent.top - track.blob.extent.bottom) < dy + reach
                and PIXEL * (blob.extent.bottom - track.blob.extent.top) > dy - reach
            ):
                cost = length(
                    PIXEL // 16 * (blob.x - track.blob.x) - dx,
                    PIXEL // 16 * (blob.y - track.blob.y) - dy,
                )
                cost = (cost + 8 * PIXEL) * heavier // lighter
                if best < 0 or cost < least:
                    best, least = index, cost
        return best

    cdef void follow(self, Track* track, const Blob* blob) noexcept nogil:
        cdef int64_t gap_ms = max(track.unseen_ms, 1)
        cdef int64_t keep = (self.memory_ms << 16) // (self.memory_ms + gap_ms)
        cdef int64_t dx = PIXEL // 16 * (blob.x - track.blob.x)
        cdef int64_t dy = PIXEL // 16 * (blob.y - track.blob.y)
        cdef int halve = track.sightings > 1
        advance(&track.x, dx, keep)
        advance(&track.y, dy, keep)
        advance(&track.size, PIXEL // 2 * (girth(blob) - girth(&track.blob)), keep)
        track.speed_x += 1000 * dx // gap_ms - track.speed_x >> halve
        track.speed_y += 1000 * dy // gap_ms - track.speed_y >> halve
        # What comes from a calm place keeps its credit for a while among the leaves.
        track.unrest += ONE * (RESTLESS - CALM) * gap_ms // self.memory_ms
        track.unrest = min(track.unrest, ONE * blob.unrest)
        track.weight = (track.weight + blob.weight + 1) // 2

        cdef int64_t restless = min(max((track.unrest - ONE * CALM) // (RESTLESS - CALM), 0), ONE)
        cdef int64_t strength = ONE * ONE * min(blob.weight, track.weight) // (
            ONE * self.faint + (self.clutter * (2 * ONE + 3 * restless) >> 9)
        )
        # Plain things prove themselves sooner, and missed frames take proof away.
        cdef int64_t seen_ms = min(gap_ms // track.misses, 1000)
        track.proof = (track.proof * keep >> 16) * 2 // (1 + track.misses)
        track.proof += seen_ms * root(ONE * min(strength, 36 * ONE))
        # Someone close to the lens need not travel: a twelfth of the view in turmoil is enough.
        track.bulk = (track.bulk * keep >> 16) + seen_ms * min(
            12 * ONE * <int64_t>min(blob.weight, track.blob.weight) // (self.height * self.width),
            ONE * 5 // 4,
        )
        track.peak_pixels = max(
            track.peak_pixels * SIZE_MS // (SIZE_MS + gap_ms), blob.body.pixels
        )
        track.age_ms += gap_ms
        track.counted_ms = 0 if track.blob.outside else track.counted_ms + gap_ms
        track.blob, track.unseen_ms, track.misses = blob[0], 0, 0
        track.sightings = min(track.sightings + 1, 3)
        if track.sightings == 3 and track.age_ms >= self.least_ms:
            track.evidence = min(self.weigh(track, restless, gap_ms), strength)

    cdef int64_t weigh(self, const Track* track, int64_t restless, int64_t gap_ms) noexcept nogil:
        # Among leaves a thing must go straighter, and further: the more so, the more it sprawls.
        cdef int64_t far = TRAVEL + PIXEL // ONE * restless * (
            self.width + 4 * girth(&track.blob)
        ) // 24
        cdef int64_t wobble = (ONE + 3 * restless) // 4
        cdef int64_t travel = length(progress(track.x, 1, wobble), progress(track.y, 1, wobble))
        cdef int64_t going = max(
            ONE * max(travel, progress(track.size, 2, ONE // 4) // 2) // far,
            track.bulk * (ONE - restless) // (1000 * ONE),
        )
        cdef int64_t fading_ms = gap_ms * (ONE + 6 * restless) // ONE
        cdef int64_t held = min(track.evidence, 8 * ONE) * HOLD_MS // (HOLD_MS + fading_ms)
        return max(min(going, track.proof // self.proof_ms), held)


cdef inline void advance(Drift* drift, int64_t step, int64_t keep) noexcept nogil:
    drift.net = (drift.net * keep >> 16) + step
    drift.path = (drift.path * keep >> 16) + max(llabs(step) - JITTER, 0)
    drift.leap = max(drift.leap * keep >> 16, llabs(step))


cdef inline int64_t progress(Drift drift, int leaps, int64_t wobble) noexcept nogil:
    """The net change, less its largest step (blobs merge and split) and a share of its detours."""
    cdef int64_t net = llabs(drift.net)
    return max(net - leaps * drift.leap - (max(drift.path - net, 0) * wobble >> 8), 0)


cdef inline int girth(const Blob* blob) noexcept nogil:
    return blob.extent.right - blob.extent.left + blob.extent.bottom - blob.extent.top


cdef inline int64_t length(int64_t dx, int64_t dy) noexcept nogil:
    """Within 7% of the hypotenuse."""
    return max(llabs(dx), llabs(dy)) + (3 * min(llabs(dx), llabs(dy)) >> 3)


cdef inline int root(int square) noexcept nogil:
    """For squares below 2 ** 22."""
    cdef int bit, found = 0
    for bit in range(10, -1, -1):
        if (found | 1 << bit) * (found | 1 << bit) <= square:
            found |= 1 << bit
    return found


cdef void cover(uint8_t[:, ::1] shield, const Blob* blob) noexcept nogil:
    cdef Py_ssize_t row, column
    cdef Py_ssize_t right = min((blob.extent.right + CELL - 1) // CELL, shield.shape[1])
    cdef Py_ssize_t bottom = min((blob.extent.bottom + CELL - 1) // CELL, shield.shape[0])
    for row in range(max(blob.extent.top // CELL, 0), bottom):
        for column in range(max(blob.extent.left // CELL, 0), right):
            shield[row, column] = 255
