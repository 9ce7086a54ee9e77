"""Joins cells of fresh change into blobs, and finds the body and the zones of each."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t
from libc.string cimport memset

import numpy as np

from formats cimport (
    CELL, MAX_BLOBS, Blob, Extent, bytes_in, ushorts_in, ushorts_out, vector_pass,
)

cdef enum:
    MIN_PIXELS = 4
    MAX_CLARITY = 4
    CALM = 64  # in cells of more unrest than this, only foreground can move
    GAP = 2  # cells this far apart are joined: a coat may match the wall behind it
    UNSEEN = 255


cdef struct Patch:
    Blob blob
    int first, end  # where the queue holds its cells


cdef uint8_t[256] BITS_IN
for byte in range(256):
    BITS_IN[byte] = bin(byte).count("1")


@cython.final
@cython.auto_pickle(False)
cdef class BlobFinder:
    """`zones` has a row (cell, zone, set of pixels) wherever the two meet, sorted by cell."""

    cdef int rows, columns, stride, found
    cdef int32_t[:, ::1] zones, table
    cdef int32_t[::1] first_zone, queue, body_queue
    cdef uint8_t[:, ::1] touched
    # These grids have a border of GAP empty cells, so that a flood needs no checks.
    cdef uint16_t[::1] moving, claimed, unvisited
    cdef uint8_t[::1] body_of
    cdef Patch[MAX_BLOBS] patches
    cdef readonly object blobs

    def __init__(self, int rows, int columns, zones, int zone_count):
        self.rows, self.columns = rows, columns
        cells = rows * columns
        self.zones = zones = np.array(zones, np.int32, order="C").reshape(-1, 3)
        if min(rows, columns) < 1:
            raise ValueError("the grid must have cells")
        if (zones < 0).any() or (zones[:, :2] >= (cells, zone_count)).any():
            raise ValueError("the zones must fit the cell grid")
        self.first_zone = np.searchsorted(zones[:, 0], np.arange(cells + 1)).astype(np.int32)
        self.touched = np.zeros((MAX_BLOBS, zone_count), np.uint8)
        self.stride = self.columns + 2 * GAP
        size = (self.rows + 2 * GAP) * self.stride
        self.moving, self.claimed, self.unvisited = np.zeros((3, size), np.uint16)
        self.queue, self.body_queue = np.zeros((2, size), np.int32)
        self.body_of = np.zeros(size, np.uint8)
        self.table = self.blobs = np.zeros((MAX_BLOBS, sizeof(Blob) // 4), np.int32)

    def find(
        self,
        const uint16_t[:, ::1] fresh,
        const uint16_t[:, ::1] foreground,
        const uint8_t[:, ::1] peak,
        const uint8_t[:, ::1] bar,
        const uint8_t[:, ::1] unrest,
    ):
        """Put the heaviest blobs into `blobs`, heaviest first, and return their number."""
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
            if self.combine(&fresh[0, 0], &foreground[0, 0], &unrest[0, 0]):
                self.collect(&peak[0, 0], &bar[0, 0], &unrest[0, 0])
                memset(&self.body_of[0], UNSEEN, self.body_of.shape[0])
            for index in range(self.found):
                self.find_body(index)
                if self.touched.shape[1]:
                    self.find_zones(index)
                (<Blob*>&self.table[index, 0])[0] = self.patches[index].blob
        return self.found

    def zones_of(self, int index):
        """The zones in which a blob has moving pixels."""
        if not 0 <= index < self.found:
            raise IndexError("there is no such blob")
        cdef int zone
        return [zone for zone in range(self.touched.shape[1]) if self.touched[index, zone]]

    cdef bint combine(
        self, const uint16_t* fresh, const uint16_t* foreground, const uint8_t* unrest
    ) noexcept nogil:
        """Return whether anything moves."""
        cdef int row, at, cell
        cdef uint16_t any_moving = 0
        for row in range(self.rows):
            cell, at = row * self.columns, (row + GAP) * self.stride + GAP
            combine_row(
                fresh + cell, foreground + cell, unrest + cell,
                &self.moving[at], &self.unvisited[at], &self.claimed[at], self.columns, &any_moving,
            )
        return any_moving != 0

    cdef void collect(
        self, const uint8_t* peak, const uint8_t* bar, const uint8_t* unrest
    ) noexcept nogil:
        cdef int seed, i, at, cell, clarity, row, column, count
        cdef int64_t weight, x_sum, y_sum, unrest_sum
        cdef const uint16_t* unvisited = &self.unvisited[0]
        cdef Patch patch
        memset(&patch, 0, sizeof(patch))
        for seed in range(self.unvisited.shape[0]):
            if not unvisited[seed]:
                continue
            patch.first = patch.end
            patch.end = self.flood(seed, patch.first)
            patch.blob.extent = empty_extent()
            weight = x_sum = y_sum = unrest_sum = 0
            for i in range(patch.first, patch.end):
                at = self.queue[i]
                row, column = at // self.stride - GAP, at % self.stride - GAP
                cell = row * self.columns + column
                count = extend(&patch.blob.extent, self.moving[at], row, column)
                clarity = min(16 * peak[cell] // max(bar[cell], 1), 16 * MAX_CLARITY)
                # What the detector does not confirm counts half.
                weight += clarity * (count + count_bits(self.moving[at] & self.claimed[at]))
                x_sum += count * (CELL * column + CELL // 2)
                y_sum += count * (CELL * row + CELL // 2)
                unrest_sum += count * unrest[cell]
            count = patch.blob.extent.pixels
            if count >= MIN_PIXELS:
                patch.blob.weight, patch.blob.unrest = max(weight // 32, 1), unrest_sum // count
                patch.blob.x, patch.blob.y = 16 * x_sum // count, 16 * y_sum // count
                self.rank(&patch)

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

    cdef void rank(self, const Patch* patch) noexcept nogil:
        cdef int place = self.found
        while place and self.patches[place - 1].blob.weight < patch.blob.weight:
            if place < MAX_BLOBS:
                self.patches[place] = self.patches[place - 1]
            place -= 1
        if place < MAX_BLOBS:
            self.patches[place] = patch[0]
            self.found = min(self.found + 1, MAX_BLOBS)

    cdef void find_body(self, int index) noexcept nogil:
        """A plain coat changes only at its edges. Its body is all the foreground that it claims."""
        cdef Patch* patch = &self.patches[index]
        cdef int32_t* queue = &self.body_queue[0]
        cdef uint8_t* body_of = &self.body_of[0]
        cdef const uint16_t* claimed = &self.claimed[0]
        cdef Extent body = empty_extent()
        cdef int i, side, at, owner = UNSEEN, end = 0, head = 0
        cdef int[5] sides = [-1, 1, -self.stride, self.stride, 0]
        # The ground that a thing has just left is beside its body, and belongs to it.
        for i in range(patch.first, patch.end):
            for side in range(5):
                owner = min(owner, body_of[self.queue[i] + sides[side]])
        if owner != UNSEEN:
            patch.blob.body = self.patches[owner].blob.body
            return
        for i in range(patch.first, patch.end):
            for side in range(5):
                at = self.queue[i] + sides[side]
                if claimed[at] and body_of[at] == UNSEEN:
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
        patch.blob.body = body if 2 * body.pixels >= patch.blob.extent.pixels else patch.blob.extent

    cdef void find_zones(self, int index) noexcept nogil:
        cdef Patch* patch = &self.patches[index]
        cdef int i, at, cell, entry
        memset(&self.touched[index, 0], 0, self.touched.shape[1])
        patch.blob.outside = True
        for i in range(patch.first, patch.end):
            at = self.queue[i]
            cell = (at // self.stride - GAP) * self.columns + at % self.stride - GAP
            for entry in range(self.first_zone[cell], self.first_zone[cell + 1]):
                if self.zones[entry, 2] & self.moving[at]:
                    self.touched[index, self.zones[entry, 1]] = True
                    patch.blob.outside = False


cdef inline Extent empty_extent() noexcept nogil:
    return Extent(0, 1 << 30, 1 << 30, 0, 0)


cdef inline int count_bits(uint16_t pixels) noexcept nogil:
    return BITS_IN[pixels & 255] + BITS_IN[pixels >> 8]


cdef inline int extend(Extent* extent, uint16_t pixels, int row, int column) noexcept nogil:
    """Add a cell's pixels, of which there are some, and return their number."""
    cdef int count = count_bits(pixels), x = CELL * column, y = CELL * row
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
    ushorts_in fresh, ushorts_in foreground, bytes_in unrest,
    ushorts_out moving, ushorts_out unvisited, ushorts_out claimed, int count, uint16_t* any_moving,
) noexcept nogil:
    cdef int i
    cdef uint16_t confirmed, found = 0
    for i in range(count):
        confirmed = fresh[i] & foreground[i]
        moving[i] = unvisited[i] = confirmed if unrest[i] > CALM else fresh[i]
        # Foreground is claimed from when it moves until it is foreground no more.
        claimed[i] = foreground[i] if confirmed | claimed[i] else 0
        found |= moving[i]
    any_moving[0] |= found
