"""Puts a frame into the light that a model was trained in.

A gain for each block follows the light at once. An offset for each pixel follows, within seconds,
what that leaves over, such as the edge of a building's shadow.
"""

cimport cython
from libc.stdint cimport int16_t, uint8_t, uint16_t
from libc.string cimport memset

from common.gains cimport MAX_GAIN, MIN_GAIN, UNIT_GAIN, update_gains
from common.grid cimport Grid, grid_of, new_scratch, new_shorts
from common.vectors cimport (
    bounded, bytes_in, bytes_out, clamp, pick, scaled, scaled_size, shorts_in, shorts_out,
    ushorts_out, vector_pass,
)

import numpy as np

cdef enum:
    BLOCK = 16
    ROW_STEP = 4  # between the rows that are sampled
    LOCAL_MEMORY = 32768 // 2
    CHROMA_MEMORY = 32767
    FINE = 3  # an offset is in eighths of a level
    COVERED = 10 * 255  # the sum of a block's samples of the mask, from which it tells no light
    BESIDE_OBJECT = 4  # an offset in such a block follows more slowly, by this power of two

cdef double TICK_S = 0.24
cdef double FOLLOW_S = 1.0


cdef vector_pass add_row(bytes_in row, ushorts_out sums, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(width):
        sums[x] += row[x]


cdef vector_pass sum_blocks(shorts_in columns, shorts_out sums, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t block, x
    cdef int16_t total
    for block in range(count):
        total = 0
        for x in range(BLOCK):
            total += columns[block * BLOCK + x]
        sums[block] = total


cdef vector_pass widen(shorts_in blocks, shorts_out row, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t block, x
    for block in range(count):
        for x in range(BLOCK):
            row[block * BLOCK + x] = blocks[block]


cdef vector_pass relight_rows(
    bytes_in pixels, shorts_in gains, shorts_in offsets, bytes_out relit, Py_ssize_t rows,
    Py_ssize_t width,
) noexcept nogil:
    cdef Py_ssize_t y, x
    cdef int16_t level
    for y in range(rows):
        for x in range(width):
            level = scaled_size(pixels[y * width + x] << 7, gains[x]) + offsets[y * width + x]
            relit[y * width + x] = <uint8_t>clamp(<int16_t>(level + 4) >> FINE, 0, 255)


cdef vector_pass follow_rows(
    bytes_in background, bytes_in relit, bytes_in mask, shorts_in rates, shorts_out offsets,
    Py_ssize_t rows, Py_ssize_t width,
) noexcept nogil:
    cdef Py_ssize_t y, x, i
    cdef int16_t gap
    for y in range(rows):
        for x in range(width):
            i = y * width + x
            gap = pick(mask[i] == 0, (background[i] - relit[i]) << (FINE + 2), 0)
            gap = <int16_t>(scaled(gap, rates[x]) + 1) >> 1
            offsets[i] = clamp(offsets[i] + gap, -255 << FINE, 255 << FINE)


@cython.final
cdef class Relighter:
    """For planes of the shape (channels, height, width), with `learn` after each `relight`.

    With `yuv`, the second and third are chroma, whose gains differ more from place to place.
    """

    cdef const uint8_t[:, :, ::1] background
    cdef uint8_t[:, :, ::1] relit
    cdef int16_t[:, :, ::1] offsets
    cdef Py_ssize_t channels, height, width
    cdef bint yuv
    cdef Grid blocks
    cdef int16_t* known[3]  # each block's sum in the background
    cdef int16_t* own
    cdef int16_t* local[3]
    cdef int16_t* covered
    cdef int16_t* counted
    cdef int16_t* row
    cdef int16_t overall[3]
    cdef double unlearned_s
    cdef dict planes
    cdef object result

    def __init__(self, const uint8_t[:, :, ::1] background not None, bint yuv):
        self.background, self.yuv = background, yuv
        self.channels, self.height, self.width = shape = np.shape(background)
        if not (1 <= self.channels <= 3 and self.height and self.width):
            raise ValueError("a background needs pixels, in at most three planes")
        self.relit = self.result = np.zeros(shape, np.uint8)
        self.offsets = np.zeros(shape, np.int16)
        self.blocks = grid_of((self.width - 1) // BLOCK + 1, (self.height - 1) // BLOCK + 1)
        self.planes = planes = {}
        self.own = new_shorts(self.blocks, planes, "own")
        self.covered = new_shorts(self.blocks, planes, "covered")
        self.counted = new_shorts(self.blocks, planes, "counted")
        planes["counted"][:] = -1
        self.row = <int16_t*>new_scratch(planes, "row", 2 * BLOCK * self.blocks.width)
        cdef int channel
        for channel in range(self.channels):
            self.overall[channel] = UNIT_GAIN
            self.known[channel] = new_shorts(self.blocks, planes, f"known{channel}")
            self.local[channel] = new_shorts(self.blocks, planes, f"local{channel}")
            planes[f"local{channel}"][:] = UNIT_GAIN
            self.sample(&background[channel, 0, 0], self.known[channel])

    @property
    def gains(self):
        """What the last frame's planes were multiplied by, on the whole."""
        return [<double>self.overall[channel] / UNIT_GAIN for channel in range(self.channels)]

    def relight(self, const uint8_t[:, :, ::1] planes not None):
        """Return the relit planes, which the next call overwrites."""
        if not (
            planes.shape[0] == self.channels
            and planes.shape[1] == self.height
            and planes.shape[2] == self.width
        ):
            raise ValueError("the planes must have the background's shape")
        cdef Py_ssize_t channel, block_row, at, y
        with nogil:
            for channel in range(self.channels):
                self.find_gains(&planes[channel, 0, 0], channel)
                for block_row in range(self.blocks.height):
                    y = block_row * BLOCK
                    at = block_row * self.blocks.stride
                    widen(self.local[channel] + at, self.row, self.blocks.width)
                    relight_rows(
                        &planes[channel, y, 0], self.row, &self.offsets[channel, y, 0],
                        &self.relit[channel, y, 0], min(<int>BLOCK, self.height - y), self.width,
                    )
        return self.result

    def learn(self, const uint8_t[:, ::1] mask not None, double elapsed_s):
        """Take the 0/255 mask that was found in the relit planes."""
        if mask.shape[0] != self.height or mask.shape[1] != self.width or not elapsed_s >= 0:
            raise ValueError("the mask must have the background's size, and time must not go back")
        self.unlearned_s += min(elapsed_s, 100)
        cdef int16_t rate = <int16_t>(32767 * self.unlearned_s / (self.unlearned_s + FOLLOW_S))
        cdef Py_ssize_t channel, block_row, y, i
        with nogil:
            self.sample(&mask[0, 0], self.covered)
            if self.unlearned_s >= TICK_S:
                self.unlearned_s = 0
                for i in range(self.blocks.count):
                    self.own[i] = rate >> BESIDE_OBJECT if self.covered[i] > COVERED else rate
                for block_row in range(self.blocks.height):
                    y = block_row * BLOCK
                    widen(self.own + block_row * self.blocks.stride, self.row, self.blocks.width)
                    for channel in range(self.channels):
                        follow_rows(
                            &self.background[channel, y, 0], &self.relit[channel, y, 0],
                            &mask[y, 0], self.row, &self.offsets[channel, y, 0],
                            min(<int>BLOCK, self.height - y), self.width,
                        )

    cdef void sample(self, const uint8_t* plane, int16_t* sums) noexcept nogil:
        cdef Py_ssize_t block_row, y
        for block_row in range(self.blocks.height):
            memset(self.row, 0, 2 * BLOCK * self.blocks.width)
            y = block_row * BLOCK
            while y < min((block_row + 1) * BLOCK, self.height):
                add_row(plane + y * self.width, <uint16_t*>self.row, self.width)
                y += ROW_STEP
            sum_blocks(self.row, sums + block_row * self.blocks.stride, self.blocks.width)

    cdef void find_gains(self, const uint8_t* plane, Py_ssize_t channel) noexcept nogil:
        cdef Grid blocks = self.blocks
        cdef int i, gain
        self.sample(plane, self.own)
        for i in range(blocks.count):
            # A level on both sides keeps the ratio of near-black blocks steady.
            gain = (self.known[channel][i] + 64) * UNIT_GAIN // (max(self.own[i], 0) + 64)
            self.own[i] = bounded(gain, MIN_GAIN, MAX_GAIN)
        self.overall[channel] = update_gains(
            blocks, self.own, self.counted, self.covered, COVERED, self.local[channel],
            self.overall[channel], CHROMA_MEMORY if self.yuv and channel else LOCAL_MEMORY,
        )
