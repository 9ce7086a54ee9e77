"""Joins cells of fresh foreground into blobs, and finds the body and the zones of each."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t
from libc.string cimport memset

import numpy as np

from formats cimport CELL, ushorts_in, ushorts_out, vector_pass

cdef enum:
    MAX_BLOBS = 16
    MIN_PIXELS = 4
    MAX_CLARITY = 4
    GAP = 2  # cells this far apart are joined: a coat may match the wall behind it
    UNSEEN = -1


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

    cdef readonly int foreground_pixels, moving_pixels
    cdef int rows, columns, stride, found
    cdef const uint16_t[:, ::1] watched
    cdef const uint16_t[:, :, ::1] zones
    cdef uint16_t[::1] touched
    # These have a border of GAP empty cells, so that a flood needs no checks.
    cdef uint16_t[::1] moving, claimed, unvisited
    cdef int32_t[::1] queue, body_queue, body_of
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
        self.queue, self.body_queue, self.body_of = np.zeros((3, size), np.int32)
        self.touched = np.zeros(zones.shape[2], np.uint16)

    def find(
        self,
        const uint16_t[:, ::1] fresh,
        const uint16_t[:, ::1] foreground,
        const uint8_t[:, ::1] peak,
        const uint8_t[:, ::1] bar,
        const uint8_t[:, ::1] unrest,
        bint has_mask,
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
            self.combine(fresh, foreground if has_mask else fresh)
            self.collect(&peak[0, 0], &bar[0, 0], &unrest[0, 0])
            if self.found:
                memset(&self.body_of[0], UNSEEN, 4 * self.body_of.shape[0])
            for index in range(self.found):
                self.find_body(index)
        return [self.describe(index) for index in range(self.found)]

    cdef void combine(
        self, const uint16_t[:, ::1] fresh, const uint16_t[:, ::1] foreground
    ) noexcept nogil:
        cdef int row, at
        cdef int[2] totals = [0, 0]
        for row in range(self.rows):
            at = (row + GAP) * self.stride + GAP
            combine_row(
                &fresh[row, 0], &foreground[row, 0], &self.watched[row, 0],
                &self.moving[at], &self.unvisited[at], &self.claimed[at], self.columns, totals,
            )
        self.foreground_pixels, self.moving_pixels = totals[0], totals[1]

    cdef void collect(
        self, const uint8_t* peak, const uint8_t* bar, const uint8_t* unrest
    ) noexcept nogil:
        cdef int seed, i, cell, row, column, count, end = 0
        cdef uint16_t* unvisited = &self.unvisited[0]
        cdef Blob blob
        self.found = 0
        if self.moving_pixels == 0:
            return
        for seed in range(self.unvisited.shape[0]):
            if not unvisited[seed]:
                continue
            blob = Blob(empty_extent(), 0, 0, 0, 0, end, 0)
            blob.end = end = self.flood(seed, end)
            for i in range(blob.first, end):
                row, column = self.queue[i] // self.stride - GAP, self.queue[i] % self.stride - GAP
                cell = row * self.columns + column
                count = extend(&blob.extent, self.moving[self.queue[i]], row, column)
                blob.weight += count * min(16 * peak[cell] // max(bar[cell], 1), 16 * MAX_CLARITY)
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
        cdef int32_t* body_of = &self.body_of[0]
        cdef Extent* body = &self.bodies[index]
        cdef int i, at, end = 0, head = 0
        cdef int[4] sides = [-1, 1, -self.stride, self.stride]
        body[0] = empty_extent()
        for i in range(self.blobs[index].first, self.blobs[index].end):
            at = self.queue[i]
            if body_of[at] != UNSEEN:
                body[0] = self.bodies[body_of[at]]
                return
        for i in range(self.blobs[index].first, self.blobs[index].end):
            queue[end], body_of[self.queue[i]] = self.queue[i], index
            end += 1
        while head < end:
            at = queue[head]
            extend(body, self.claimed[at], at // self.stride - GAP, at % self.stride - GAP)
            for i in range(4):
                if self.claimed[at + sides[i]] and body_of[at + sides[i]] == UNSEEN:
                    queue[end], body_of[at + sides[i]] = at + sides[i], index
                    end += 1
            head += 1

    cdef tuple describe(self, int index):
        cdef Blob* blob = &self.blobs[index]
        cdef Extent* body = &self.bodies[index]
        cdef int pixels = blob.extent.pixels
        return (
            blob.weight // 16,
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


cdef inline int extend(Extent* extent, uint16_t pixels, int row, int column) noexcept nogil:
    """Add a cell's pixels, of which there are some, and return their number."""
    cdef int count = BITS_IN[pixels & 255] + BITS_IN[pixels >> 8]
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


cdef inline uint16_t count_bits(uint16_t bits) noexcept nogil:
    bits = <uint16_t>(bits - (bits >> 1 & 0x5555))
    bits = <uint16_t>((bits & 0x3333) + (bits >> 2 & 0x3333))
    bits = <uint16_t>(bits + (bits >> 4) & 0x0F0F)
    return <uint16_t>(bits + (bits >> 8) & 0x1F)


cdef vector_pass combine_row(
    ushorts_in fresh, ushorts_in foreground, ushorts_in watched,
    ushorts_out moving, ushorts_out unvisited, ushorts_out claimed, int count, int* totals,
) noexcept nogil:
    cdef int i, foreground_pixels = 0, moving_pixels = 0
    cdef uint16_t seen
    for i in range(count):
        seen = foreground[i] & watched[i]
        moving[i] = unvisited[i] = fresh[i] & seen
        # Foreground is claimed from when it moves until it is foreground no more.
        claimed[i] = seen if moving[i] | claimed[i] else 0
        foreground_pixels += count_bits(seen)
        moving_pixels += count_bits(moving[i])
    totals[0] += foreground_pixels
    totals[1] += moving_pixels


cdef vector_pass touch(
    ushorts_in zones, uint16_t pixels, ushorts_out touched, int count
) noexcept nogil:
    cdef int i
    for i in range(count):
        touched[i] |= zones[i] & pixels
