"""Joins cells of fresh foreground into blobs, and finds the body and the zones of each."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t
from libc.string cimport memset

import numpy as np

from formats cimport CELL, bytes_in, ushorts_in, ushorts_out, vector_pass

cdef enum:
    MAX_BLOBS = 16
    MIN_PIXELS = 4
    MAX_CLARITY = 4
    GAP = 2  # cells this far apart are joined: a coat may match the wall behind it
    UNSEEN = 255
    CALM = 64  # in cells of more unrest than this, only foreground can move


cdef struct Extent:
    int pixels, left, top, right, bottom


cdef struct Blob:
    Extent extent
    int64_t weight, x_sum, y_sum, unrest
    int first, end


cdef uint8_t[256] BITS_IN
for byte in range(256):
    BITS_IN[byte] = bin(byte).count("1")


@cython.final
cdef class BlobFinder:
    """The grids hold each cell's set of pixels; `zones` has one such set a zone in each cell."""

    cdef int rows, columns, stride, found
    cdef const uint16_t[:, ::1] watched
    cdef const uint16_t[:, :, ::1] zones
    cdef uint16_t[::1] touched
    # These have a border of GAP empty cells, so that a flood needs no checks.
    cdef uint16_t[::1] moving, claimed, unvisited
    cdef int32_t[::1] queue, body_queue
    cdef uint8_t[::1] body_of
    cdef Blob[MAX_BLOBS] blobs
    cdef Extent[MAX_BLOBS] bodies

    def __init__(self, const uint16_t[:, ::1] watched, const uint16_t[:, :, ::1] zones):
        self.rows, self.columns = watched.shape[0], watched.shape[1]
        if not (zones.shape[0] == self.rows > 0 and zones.shape[1] == self.columns > 0):
            raise ValueError("the zones must fit the cell grid")
        self.watched, self.zones = watched, zones
        self.stride = self.columns + 2 * GAP
        size = (self.rows + 2 * GAP) * self.stride
        self.moving, self.claimed, self.unvisited = np.zeros((3, size), np.uint16)
        self.queue, self.body_queue = np.zeros((2, size), np.int32)
        self.body_of = np.zeros(size, np.uint8)
        self.touched = np.zeros(zones.shape[2], np.uint16)

    def find(
        self,
        const uint16_t[:, ::1] fresh,
        const uint16_t[:, ::1] foreground,
        const uint8_t[:, ::1] peak,
        const uint8_t[:, ::1] bar,
        const uint8_t[:, ::1] unrest,
    ):
        """Return the heaviest blobs, heaviest first, as blobs.pyi lays them out."""
        if not (
            self.rows == fresh.shape[0] == foreground.shape[0]
            == peak.shape[0] == bar.shape[0] == unrest.shape[0]
            and self.columns == fresh.shape[1] == foreground.shape[1]
            == peak.shape[1] == bar.shape[1] == unrest.shape[1]
        ):
            raise ValueError("every grid must have the finder's size")
        cdef int index
        with nogil:
            self.found = 0
            if self.combine(fresh, foreground, &unrest[0, 0]):
                self.collect(&peak[0, 0], &bar[0, 0], &unrest[0, 0])
                memset(&self.body_of[0], UNSEEN, self.body_of.shape[0])
            for index in range(self.found):
                self.find_body(index)
        return [self.describe(index) for index in range(self.found)]

    cdef bint combine(
        self, const uint16_t[:, ::1] fresh, const uint16_t[:, ::1] foreground, const uint8_t* unrest
    ) noexcept nogil:
        """Return whether anything moves."""
        cdef int row, at
        cdef uint16_t any_moving = 0
        for row in range(self.rows):
            at = (row + GAP) * self.stride + GAP
            combine_row(
                &fresh[row, 0], &foreground[row, 0], &self.watched[row, 0],
                unrest + row * self.columns,
                &self.moving[at], &self.unvisited[at], &self.claimed[at], self.columns, &any_moving,
            )
        return any_moving != 0

    cdef void collect(
        self, const uint8_t* peak, const uint8_t* bar, const uint8_t* unrest
    ) noexcept nogil:
        cdef int seed, i, at, cell, clarity, row, column, count, end = 0
        cdef uint16_t* unvisited = &self.unvisited[0]
        cdef Blob blob
        for seed in range(self.unvisited.shape[0]):
            if not unvisited[seed]:
                continue
            blob = Blob(empty_extent(), 0, 0, 0, 0, end, 0)
            blob.end = end = self.flood(seed, end)
            for i in range(blob.first, end):
                at = self.queue[i]
                row, column = at // self.stride - GAP, at % self.stride - GAP
                cell = row * self.columns + column
                count = extend(&blob.extent, self.moving[at], row, column)
                clarity = min(16 * peak[cell] // max(bar[cell], 1), 16 * MAX_CLARITY)
                # What the detector does not confirm counts half.
                blob.weight += clarity * (count + count_bits(self.moving[at] & self.claimed[at]))
                blob.x_sum += count * (CELL * column + CELL // 2)
                blob.y_sum += count * (CELL * row + CELL // 2)
                blob.unrest += count * unrest[cell]
            if blob.extent.pixels >= MIN_PIXELS:
                self.rank(blob)

    cdef int flood(self, int seed, int end) noexcept nogil:
        """Append the seed's blob to the queue, and return the queue's new end."""
        cdef uint16_t* unvisited = &self.unvisited[0]
        cdef int32_t* queue = &self.queue[0]
        cdef int head = end, dy, dx, at
        queue[end], unvisited[seed] = seed, 0
        end += 1
        while head < end:
            for dy in range(-GAP, GAP + 1):
                at = queue[head] + dy * self.stride
                for dx in range(-GAP, GAP + 1):
                    if unvisited[at + dx]:
                        queue[end], unvisited[at + dx] = at + dx, 0
                        end += 1
            head += 1
        return end

    cdef void rank(self, Blob blob) noexcept nogil:
        cdef int place = self.found
        while place and self.blobs[place - 1].weight < blob.weight:
            if place < MAX_BLOBS:
                self.blobs[place] = self.blobs[place - 1]
            place -= 1
        if place < MAX_BLOBS:
            self.blobs[place] = blob
            self.found = min(self.found + 1, MAX_BLOBS)

    cdef void find_body(self, int index) noexcept nogil:
        """A plain coat changes only at its edges. Its body is all the foreground that it claims."""
        cdef int32_t* queue = &self.body_queue[0]
        cdef uint8_t* body_of = &self.body_of[0]
        cdef const uint16_t* claimed = &self.claimed[0]
        cdef Extent body = empty_extent()
        cdef int i, at, end = 0, head = 0
        cdef int[4] sides = [-1, 1, -self.stride, self.stride]
        for i in range(self.blobs[index].first, self.blobs[index].end):
            at = self.queue[i]
            if body_of[at] != UNSEEN:
                self.bodies[index] = self.bodies[body_of[at]]
                return
        for i in range(self.blobs[index].first, self.blobs[index].end):
            at = self.queue[i]
            if claimed[at]:
                queue[end], body_of[at] = at, index
                end += 1
        while head < end:
            at = queue[head]
            extend(&body, claimed[at], at // self.stride - GAP, at % self.stride - GAP)
            for i in range(4):
                if claimed[at + sides[i]] and body_of[at + sides[i]] == UNSEEN:
                    queue[end], body_of[at + sides[i]] = at + sides[i], index
                    end += 1
            head += 1
        # The detector may have missed it.
        if 2 * body.pixels < self.blobs[index].extent.pixels:
            body = self.blobs[index].extent
        self.bodies[index] = body

    cdef tuple describe(self, int index):
        cdef Blob* blob = &self.blobs[index]
        cdef Extent* body = &self.bodies[index]
        cdef int pixels = blob.extent.pixels
        return (
            blob.weight // 32,
            16 * blob.x_sum // pixels, 16 * blob.y_sum // pixels,
            blob.extent.left, blob.extent.top, blob.extent.right, blob.extent.bottom,
            blob.unrest // pixels,
            (body.pixels, body.left, body.top, body.right, body.bottom),
            self.zones_of(blob),
        )

    cdef list zones_of(self, Blob* blob):
        cdef int i, at, zone, count = self.touched.shape[0]
        if count == 0:
            return []
        memset(&self.touched[0], 0, 2 * count)
        for i in range(blob.first, blob.end):
            at = self.queue[i]
            touch(
                &self.zones[at // self.stride - GAP, at % self.stride - GAP, 0],
                self.moving[at], &self.touched[0], count,
            )
        return [zone for zone in range(count) if self.touched[zone]]


cdef inline Extent empty_extent() noexcept nogil:
    return Extent(0, 1 << 30, 1 << 30, 0, 0)


cdef inline int count_bits(uint16_t pixels) noexcept nogil:
    return BITS_IN[pixels & 255] + BITS_IN[pixels >> 8]


cdef inline int extend(Extent* extent, uint16_t pixels, int row, int column) noexcept nogil:
    """Add a cell's pixels, of which there are some, and return their number."""
    cdef int count = count_bits(pixels)
    cdef int x = CELL * column, y = CELL * row
    extent.pixels += count
    extent.left = min(
        extent.left, x + (not pixels & 0x1111) + (not pixels & 0x3333) + (not pixels & 0x7777)
    )
    extent.right = max(
        extent.right, x + 1 + (pixels & 0xEEEE > 0) + (pixels & 0xCCCC > 0) + (pixels & 0x8888 > 0)
    )
    extent.top = min(
        extent.top, y + (not pixels & 0x000F) + (not pixels & 0x00FF) + (not pixels & 0x0FFF)
    )
    extent.bottom = max(extent.bottom, y + 1 + (pixels > 0xF) + (pixels > 0xFF) + (pixels > 0xFFF))
    return count


cdef vector_pass combine_row(
    ushorts_in fresh, ushorts_in foreground, ushorts_in watched, bytes_in unrest,
    ushorts_out moving, ushorts_out unvisited, ushorts_out claimed, int count, uint16_t* any_moving,
) noexcept nogil:
    cdef int i
    cdef uint16_t seen, changed, found = 0
    for i in range(count):
        seen, changed = foreground[i] & watched[i], fresh[i] & watched[i]
        moving[i] = unvisited[i] = changed & seen if unrest[i] > CALM else changed
        # Foreground is claimed from when it moves until it is foreground no more.
        claimed[i] = seen if changed & seen | claimed[i] else 0
        found |= moving[i]
    any_moving[0] |= found


cdef vector_pass touch(
    ushorts_in zones, uint16_t pixels, ushorts_out touched, int count
) noexcept nogil:
    cdef int i
    for i in range(count):
        touched[i] |= zones[i] & pixels
