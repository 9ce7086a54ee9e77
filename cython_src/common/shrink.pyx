"""Resizes a plane by averaging areas, so that noise falls and fine patterns do not flicker.

Each small row takes four steps, all within the first-level cache: blend the source rows under
it, halve that row while it stays wide enough, blend what is left of the ratio, and stretch the
levels to the full range. The first halving, if there is one, is done as the rows are read.
"""

import numpy as np

from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy

from common.vectors cimport bytes_in, bytes_out, ushorts_in, ushorts_out, vector_pass

# A luma or chroma level, and the share of one source pixel in a small one, in 1/256.
ctypedef uint16_t level_q8
ctypedef uint16_t share_q8

cdef enum:
    WHOLE = 256  # the shares under one small pixel add up to this
    MAX_SIDE = 1 << 16


cdef inline uint16_t read(bytes_in row, Py_ssize_t x, bint paired) noexcept nogil:
    cdef uint16_t pair
    if not paired:
        return row[x]
    # Read as one 16-bit lane, two neighbours add up with no shuffle and no widening.
    memcpy(&pair, row + 2 * x, 2)
    return (pair & 255) + (pair >> 8)


cdef inline void blend_rows(
    ushorts_out total, bytes_in top, Py_ssize_t stride, const share_q8* shares, Py_ssize_t taps,
    Py_ssize_t width, bint paired,
) noexcept nogil:
    cdef Py_ssize_t x, upper, lower
    cdef share_q8 upper_share, lower_share
    cdef level_q8 both
    for upper in range(0, taps, 2):
        lower = min(upper + 1, taps - 1)
        upper_share, lower_share = shares[upper], shares[lower] if lower > upper else 0
        for x in range(width):
            both = <level_q8>(
                read(top + upper * stride, x, paired) * upper_share
                + read(top + lower * stride, x, paired) * lower_share
            )
            if upper == 0:
                total[x] = both
            else:
                total[x] += both


cdef vector_pass read_rows(
    ushorts_out total, bytes_in top, Py_ssize_t stride, const share_q8* shares, Py_ssize_t taps,
    Py_ssize_t width, bint paired,
) noexcept nogil:
    # Each constant gives the compiler a loop of its own to vectorise.
    if paired:
        blend_rows(total, top, stride, shares, taps, width, True)
    else:
        blend_rows(total, top, stride, shares, taps, width, False)


cdef vector_pass halve_row(ushorts_out half, ushorts_in row, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(width):
        half[x] = <level_q8>((row[2 * x] + row[2 * x + 1] + 1) >> 1)


cdef inline void blend_taps(
    ushorts_out narrow, ushorts_in row, const int32_t* starts, const share_q8* shares,
    Py_ssize_t width, Py_ssize_t taps,
) noexcept nogil:
    # NEON has no gather. This sees only what the passes above leave: under 4 values a small pixel.
    cdef Py_ssize_t x, tap
    cdef uint32_t total
    for x in range(width):
        total = 0
        for tap in range(taps):
            total += row[starts[x] + tap] * shares[x * taps + tap]
        narrow[x] = <level_q8>(total >> 8)


cdef void blend_columns(
    ushorts_out narrow, ushorts_in row, const int32_t* starts, const share_q8* shares,
    Py_ssize_t width, Py_ssize_t taps,
) noexcept nogil:
    # The usual counts are constants, so that the inner loop unrolls.
    if taps == 3:
        blend_taps(narrow, row, starts, shares, width, 3)
    elif taps == 4:
        blend_taps(narrow, row, starts, shares, width, 4)
    else:
        blend_taps(narrow, row, starts, shares, width, taps)


cdef vector_pass stretch_row(
    bytes_out small, ushorts_in row, level_q8 black, uint16_t gain_q15, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t x
    cdef uint16_t level
    for x in range(width):
        level = <uint16_t>(max(row[x], black) - black)
        level = <uint16_t>((<uint32_t>level * gain_q15) >> 16)
        level = <uint16_t>(level + 64) >> 7
        small[x] = <uint8_t>min(level, <uint16_t>255)


cdef tuple spans(source, small, whole):
    """For each small pixel: its first source pixel, and the shares of that one and the next."""
    left = np.arange(small, dtype=np.int64) * source  # in units of 1/small source pixels
    taps = int((-(-(left + source) // small) - left // small).max())
    starts = np.minimum(left // small, source - taps)
    covered = np.clip((starts[:, None] + np.arange(taps + 1)) * small - left[:, None], 0, source)
    shares = np.diff((covered * whole + source // 2) // source)
    return starts.astype(np.int32), shares.astype(np.uint16)


cdef class PlaneShrinker:
    """For one pair of (height, width) shapes, on one thread. `low` becomes 0 and `high` 255."""

    cdef Py_ssize_t source_height, source_width, height, width, halved_width
    cdef bint paired
    cdef level_q8 black
    cdef uint16_t gain_q15
    cdef const int32_t[::1] row_starts, column_starts
    cdef const share_q8[:, ::1] row_shares, column_shares
    cdef level_q8[:, ::1] scratch

    def __cinit__(self, source_shape, small_shape, int low=0, int high=255):
        self.source_height, self.source_width = source_shape
        self.height, self.width = small_shape
        if min(*source_shape, *small_shape) < 1 or max(*source_shape, *small_shape) > MAX_SIDE:
            raise ValueError(f"each side must be from 1 to {MAX_SIDE} pixels")
        if low < 0 or high > 255 or high - low < 128:
            raise ValueError("low and high must be levels at least 128 apart")
        self.black = low * WHOLE
        self.gain_q15 = (255 << 15) // (high - low)

        # Halving blurs nothing where the ratio is even, and little where 2 or more remains.
        self.halved_width = self.source_width
        while self.halved_width % 2 == 0 and (
            self.halved_width == 2 * self.width or self.halved_width >= 4 * self.width
        ):
            self.halved_width //= 2
        self.paired = self.halved_width < self.source_width
        self.row_starts, self.row_shares = spans(
            self.source_height, self.height, WHOLE >> self.paired
        )
        self.column_starts, self.column_shares = spans(self.halved_width, self.width, WHOLE)
        self.scratch = np.empty((2, max(self.source_width, self.width)), np.uint16)

    def shrink(self, const uint8_t[:, :] source not None, uint8_t[:, ::1] small not None):
        if source.shape[0] != self.source_height or source.shape[1] != self.source_width:
            raise ValueError(f"the source must be {self.source_width}x{self.source_height}")
        if small.shape[0] != self.height or small.shape[1] != self.width:
            raise ValueError(f"the result must be {self.width}x{self.height}")
        if source.strides[1] != 1 and self.source_width > 1:
            raise ValueError("the pixels of a row must be adjacent")
        cdef Py_ssize_t y
        with nogil:
            for y in range(self.height):
                self.shrink_row(
                    &small[y, 0], &source[self.row_starts[y], 0], source.strides[0],
                    &self.row_shares[y, 0],
                )

    cdef inline void shrink_row(
        self, uint8_t* small, const uint8_t* top, Py_ssize_t stride, const share_q8* shares
    ) noexcept nogil:
        cdef level_q8* row = &self.scratch[0, 0]
        cdef level_q8* spare = &self.scratch[1, 0]
        cdef Py_ssize_t width = self.source_width >> self.paired
        read_rows(row, top, stride, shares, self.row_shares.shape[1], width, self.paired)
        while width > self.halved_width:
            width //= 2
            halve_row(spare, row, width)
            row, spare = spare, row
        if width != self.width:
            blend_columns(
                spare, row, &self.column_starts[0], &self.column_shares[0, 0],
                self.width, self.column_shares.shape[1],
            )
            row = spare
        stretch_row(small, row, self.black, self.gain_q15, self.width)
