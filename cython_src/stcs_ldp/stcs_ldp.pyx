"""STCS-LDP (Jmal, Souidene and Attia, 2016): patterns, histograms and algorithm 1.

No histogram is stored. Two histograms of one window intersect in its area less their surplus:
the sum of the positive parts of their differences. The surplus is at most the number of patterns
that differ, and at least the growth of bin 0, which is where an object's patterns fall. Those two
dense counts decide most pixels, and bins are summed only for the rest.
Planes are (channels, height, width); beyond an edge, its pixels are repeated.
"""

cimport cython
from libc.stdint cimport uint8_t, uint16_t, uint64_t
from libc.string cimport memchr, memcpy, memset

from common.vectors cimport bytes_in, bytes_out, pass_part, vector_pass
from common.window_sum cimport (
    MAX_WINDOW, VECTOR, clamp_row, repeat_ends, whole_vectors, window_reaches,
)

import numpy as np

cdef extern from "<string.h>" nogil:
    void* memrchr(const void* block, int value, size_t size)

cdef enum:
    BINS = 16
    RING = 16  # rows of patterns that are kept; at least MAX_WINDOW
    RUN = 64  # pixels whose histograms are summed at once
    MAX_RADIUS = 8

# For the pair 16 * a + b: one up in bin a and one down in bin b, a byte a bin, in two words.
cdef uint64_t BIN_CHANGES[256][2]


cdef void _fill_bin_changes() noexcept:
    cdef int a, b
    for a in range(BINS):
        for b in range(BINS):
            BIN_CHANGES[BINS * a + b][a // 8] += <uint64_t>1 << 8 * (a % 8)
            BIN_CHANGES[BINS * a + b][b // 8] -= <uint64_t>1 << 8 * (b % 8)


_fill_bin_changes()


cdef inline uint8_t _distance(uint8_t a, uint8_t b) noexcept nogil:
    cdef uint8_t high = a if a > b else b, low = b if a > b else a
    return high - low


cdef inline uint8_t _bit(
    uint8_t one, uint8_t centre, uint8_t opposite, uint16_t limit, uint8_t value
) noexcept nogil:
    """Equation 4."""
    cdef uint16_t product = <uint16_t>_distance(one, centre) * _distance(centre, opposite)
    return value if product <= limit else 0


cdef vector_pass _pattern_run(
    bytes_in centres, bytes_in around, Py_ssize_t pitch, Py_ssize_t radius, uint8_t threshold,
    Py_ssize_t width, bytes_out patterns,
) noexcept nogil:
    """Equation 1, with bits for east, north-east, north and north-west."""
    cdef Py_ssize_t x, diagonal = (181 * radius + 128) >> 8  # radius / sqrt(2), rounded
    cdef Py_ssize_t rising = diagonal * (pitch - 1), falling = diagonal * (pitch + 1)
    cdef uint8_t centre
    cdef uint16_t limit
    for x in range(width):
        centre = centres[x]
        limit = <uint16_t>threshold * centre
        patterns[x] = (
            _bit(around[x + radius], centre, around[x - radius], limit, 1)
            | _bit(around[x - rising], centre, around[x + rising], limit, 2)
            | _bit(around[x - radius * pitch], centre, around[x + radius * pitch], limit, 4)
            | _bit(around[x - falling], centre, around[x + falling], limit, 8)
        )


cdef inline void _pattern_row(
    const uint8_t* centres, const uint8_t* around, Py_ssize_t pitch, Py_ssize_t radius,
    uint8_t threshold, Py_ssize_t width, uint8_t* patterns,
) noexcept nogil:
    cdef Py_ssize_t whole = whole_vectors(width), last = width - VECTOR
    _pattern_run(centres, around, pitch, radius, threshold, whole, patterns)
    if whole < width:
        _pattern_run(
            centres + last, around + last, pitch, radius, threshold, VECTOR, patterns + last
        )


cdef vector_pass _mark_distant(
    bytes_in frame, Py_ssize_t frame_step, bytes_in model, Py_ssize_t model_step, int channels,
    uint16_t least, Py_ssize_t width, bytes_out marks,
) noexcept nogil:
    cdef Py_ssize_t x
    cdef uint16_t total
    if channels == 1:
        for x in range(width):
            marks[x] = <uint16_t>_distance(frame[x], model[x]) >= least
        return
    for x in range(width):
        total = (
            _distance(frame[x], model[x])
            + _distance(frame[x + frame_step], model[x + model_step])
            + _distance(frame[x + 2 * frame_step], model[x + 2 * model_step])
        )
        marks[x] = total >= least


cdef vector_pass _pair_row(
    bytes_in first, bytes_in second, Py_ssize_t width, bytes_out pairs, bytes_out differing,
    bytes_out growth,
) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(width):
        pairs[x] = first[x] << 4 | second[x]
        differing[x] += first[x] != second[x]
        growth[x] += (first[x] != 0) + (second[x] == 0)  # one too many, to stay unsigned


cdef vector_pass _keep_where(bytes_in allowed, Py_ssize_t width, bytes_out marks) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(width):
        marks[x] &= allowed[x]


cdef vector_pass _settle_where(bytes_in certain, Py_ssize_t width, bytes_out marks) noexcept nogil:
    """Raise a mark from 1 to 255, which needs no histogram."""
    cdef Py_ssize_t x
    for x in range(width):
        marks[x] |= certain[x] & -marks[x]


cdef vector_pass _lower_marks(Py_ssize_t width, bytes_out marks) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(width):
        marks[x] &= 1


cdef inline pass_part _add_surplus_of(
    const uint8_t** rows, int size, Py_ssize_t start, Py_ssize_t count, bytes_out surplus
) noexcept nogil:
    cdef uint64_t columns[RUN + MAX_WINDOW][2]
    cdef const uint8_t* bins = <const uint8_t*>columns
    cdef uint64_t low, high
    cdef uint8_t total, even = size * size
    cdef Py_ssize_t x
    cdef int i
    for x in range(count + size - 1):
        # Starting each bin at `size` keeps it from borrowing from the next.
        low = high = 0x0101010101010101ULL * size
        for i in range(size):
            low += BIN_CHANGES[rows[i][start + x]][0]
            high += BIN_CHANGES[rows[i][start + x]][1]
        columns[x][0], columns[x][1] = low, high
    for x in range(count * BINS):
        total = 0
        for i in range(size):
            total += bins[x + i * BINS]
        surplus[x] += <uint8_t>((total if total > even else even) - even)


cdef vector_pass _add_surplus(
    const uint8_t** rows, int size, Py_ssize_t start, Py_ssize_t count, bytes_out surplus
) noexcept nogil:
    """Add, bin by bin, the surplus of one channel for a run of pixels."""
    # gcc vectorises only once the size is a constant.
    if size == 3:
        _add_surplus_of(rows, 3, start, count, surplus)
    elif size == 5:
        _add_surplus_of(rows, 5, start, count, surplus)
    elif size == 7:
        _add_surplus_of(rows, 7, start, count, surplus)
    else:
        _add_surplus_of(rows, MAX_WINDOW, start, count, surplus)


@cython.final
cdef class PatternMatcher:
    """Computes and compares the patterns of frames of one shape.

    `around` holds the neighbours: planes with a margin of `radius` on all four sides.
    `most_shared` is the largest intersection, in patterns over all channels, of unlike windows.
    """

    cdef int channels, radius, window
    cdef Py_ssize_t height, width
    cdef uint8_t threshold
    cdef uint8_t[:, :, ::1] pairs
    cdef uint8_t[:, ::1] differing, growth
    cdef uint8_t[::1] columns, row
    cdef Py_ssize_t[:, ::1] extents

    def __cinit__(self, tuple shape, int radius, uint8_t threshold, int window):
        self.channels, self.height, self.width = shape
        if self.channels not in (1, 3) or self.height < 1 or self.width < 1:
            raise ValueError("one or three planes with pixels are needed")
        if not 1 <= radius <= MAX_RADIUS or window not in (3, 5, 7, 9):
            raise ValueError("the radius must be 1 to 8, and the window 3, 5, 7 or 9")
        self.radius, self.threshold, self.window = radius, threshold, window
        self.pairs = np.zeros((self.channels, RING, self.width + window), np.uint8)
        self.differing, self.growth = np.zeros((2, RING, self.width), np.uint8)
        self.columns = np.zeros(self.width + window, np.uint8)
        self.row = np.zeros(self.width, np.uint8)
        self.extents = np.zeros((self.height, 2), np.intp)

    def spatial_patterns(
        self, const uint8_t[:, :, ::1] around not None, uint8_t[:, :, ::1] patterns not None
    ):
        """Take both the centre and its neighbours from one image."""
        cdef Py_ssize_t channel, y
        cdef const uint8_t* pixels
        self._check(around, self.radius)
        self._check(patterns, 0)
        with nogil:
            for channel in range(self.channels):
                for y in range(self.height):
                    pixels = &around[channel, y + self.radius, self.radius]
                    _pattern_row(
                        pixels, pixels, around.shape[2], self.radius, self.threshold, self.width,
                        &patterns[channel, y, 0],
                    )

    def mark_unlike(
        self, const uint8_t[:, :, ::1] first not None, const uint8_t[:, :, ::1] second not None,
        int most_shared, uint8_t[:, ::1] marks not None,
    ):
        """Mark with 1 the pixels whose histograms differ between two sets of patterns."""
        cdef Py_ssize_t channel, y, paired = 0
        cdef uint8_t least = self._least_surplus(most_shared, marks)
        self._check(first, 0)
        self._check(second, 0)
        with nogil:
            for y in range(self.height):
                while paired <= min(y + self.window // 2, self.height - 1):
                    for channel in range(self.channels):
                        self._pair(
                            channel, paired, 0, self.width, &first[channel, paired, 0],
                            &second[channel, paired, 0],
                        )
                    paired += 1
                memset(&marks[y, 0], 1, self.width)
                self._clear_alike(y, least, &marks[y, 0])

    def mark_foreground(
        self, const uint8_t[:, :, ::1] frame not None, const uint8_t[:, :, ::1] around not None,
        const uint8_t[:, :, ::1] patterns not None, uint16_t least_distance, int most_shared,
        uint8_t[:, ::1] marks not None,
    ):
        """Algorithm 1, against a background (`around`) and its spatial patterns."""
        cdef Py_ssize_t channel, y, paired = 0, reach = self.window // 2, pitch = around.shape[2]
        cdef Py_ssize_t left, right
        cdef uint8_t least = self._least_surplus(most_shared, marks)
        self._check(frame, 0)
        self._check(around, self.radius)
        self._check(patterns, 0)
        with nogil:
            for y in range(self.height):
                _mark_distant(
                    &frame[0, y, 0], self.height * self.width,
                    &around[0, y + self.radius, self.radius], around.shape[1] * pitch,
                    self.channels, least_distance, self.width, &marks[y, 0],
                )
                _find_extent(&marks[y, 0], self.width, &self.extents[y, 0])
            for y in range(self.height):
                if self.extents[y, 1] == 0:
                    continue
                paired = max(paired, y - reach)
                while paired <= min(y + reach, self.height - 1):
                    left, right = self._needed_columns(paired)
                    for channel in range(self.channels):
                        _pattern_row(
                            &frame[channel, paired, left],
                            &around[channel, paired + self.radius, self.radius + left], pitch,
                            self.radius, self.threshold, right - left, &self.row[0],
                        )
                        self._pair(
                            channel, paired, left, right, &patterns[channel, paired, left],
                            &self.row[0],
                        )
                    paired += 1
                self._clear_alike(y, least, &marks[y, 0])

    cdef _check(self, const uint8_t[:, :, ::1] planes, int margin):
        if not (
            planes.shape[0] == self.channels
            and planes.shape[1] == self.height + 2 * margin
            and planes.shape[2] == self.width + 2 * margin
        ):
            raise ValueError("planes have the wrong shape")

    cdef int _least_surplus(self, int most_shared, uint8_t[:, ::1] marks) except -1:
        cdef int area = self.channels * self.window * self.window
        if marks.shape[0] != self.height or marks.shape[1] != self.width:
            raise ValueError("the marks have the wrong shape")
        if not 0 <= most_shared <= area:
            raise ValueError("an intersection lies between 0 and the area of the windows")
        return area - most_shared

    cdef (Py_ssize_t, Py_ssize_t) _needed_columns(self, Py_ssize_t y) noexcept nogil:
        """The part of row y, in whole vectors, that lies in the window of some mark."""
        cdef Py_ssize_t near, left = self.width, right = 0, reach = self.window // 2
        for near in range(max(y - reach, 0), min(y + reach + 1, self.height)):
            left, right = min(left, self.extents[near, 0]), max(right, self.extents[near, 1])
        left, right = max(left - reach, 0), min(right + reach, self.width)
        right = min(left + (right - left + VECTOR - 1) // VECTOR * VECTOR, self.width)
        return max(min(left, right - VECTOR), 0), right

    cdef void _pair(
        self, Py_ssize_t channel, Py_ssize_t y, Py_ssize_t left, Py_ssize_t right,
        const uint8_t* first, const uint8_t* second,
    ) noexcept nogil:
        cdef uint8_t* pairs = &self.pairs[channel, y % RING, 0]
        cdef uint8_t* differing = &self.differing[y % RING, 0]
        cdef uint8_t* growth = &self.growth[y % RING, 0]
        if channel == 0:
            memset(differing, 0, self.width)
            memset(growth, 0, self.width)
        _pair_row(
            first, second, right - left, pairs + self.window // 2 + left, differing + left,
            growth + left,
        )
        repeat_ends(pairs, self.width, self.window // 2)

    cdef void _clear_alike(self, Py_ssize_t y, uint8_t least, uint8_t* marks) noexcept nogil:
        """Clear those marks of row y whose surplus is below `least` (equation 5)."""
        cdef const uint8_t* differing[MAX_WINDOW]
        cdef const uint8_t* growth[MAX_WINDOW]
        cdef const uint8_t* pairs[3][MAX_WINDOW]
        cdef uint8_t* reached = &self.row[0]
        cdef Py_ssize_t i, channel, slot, area = self.channels * self.window * self.window
        for i in range(self.window):
            slot = clamp_row(y + i - self.window // 2, self.height) % RING
            differing[i], growth[i] = &self.differing[slot, 0], &self.growth[slot, 0]
            for channel in range(self.channels):
                pairs[channel][i] = &self.pairs[channel, slot, 0]
        window_reaches(differing, self.window, self.width, least, &self.columns[0], reached)
        _keep_where(reached, self.width, marks)
        if memchr(marks, 1, self.width) == NULL:
            return
        if 2 * area <= 255:
            window_reaches(growth, self.window, self.width, area + least, &self.columns[0], reached)
            _settle_where(reached, self.width, marks)
        self._intersect(pairs, least, marks)
        _lower_marks(self.width, marks)

    cdef void _intersect(
        self, const uint8_t* pairs[3][MAX_WINDOW], uint8_t least, uint8_t* marks
    ) noexcept nogil:
        """Decide each mark of 1 by its histograms."""
        cdef uint8_t surplus[RUN * BINS]
        cdef uint64_t halves[2]
        cdef Py_ssize_t i, channel, start, end = 0
        cdef const uint8_t* next_mark
        while True:
            next_mark = <const uint8_t*>memchr(marks + end, 1, self.width - end)
            if next_mark == NULL:
                return
            start = next_mark - marks
            end = start + _run_length(next_mark, min(RUN, self.width - start), self.window)
            memset(surplus, 0, (end - start) * BINS)
            for channel in range(self.channels):
                _add_surplus(pairs[channel], self.window, start, end - start, surplus)
            for i in range(end - start):
                memcpy(halves, surplus + i * BINS, BINS)
                # The product gathers the sum of the bytes, at most 243, in its top byte.
                marks[start + i] &= (halves[0] + halves[1]) * 0x0101010101010101ULL >> 56 >= least


cdef inline void _find_extent(
    const uint8_t* marks, Py_ssize_t width, Py_ssize_t* extent
) noexcept nogil:
    """From a row's first mark to just past its last; from `width` to 0 if it has none."""
    cdef const uint8_t* first = <const uint8_t*>memchr(marks, 1, width)
    extent[0], extent[1] = width, 0
    if first != NULL:
        extent[0], extent[1] = first - marks, <const uint8_t*>memrchr(marks, 1, width) - marks + 1


cdef inline Py_ssize_t _run_length(const uint8_t* marks, Py_ssize_t most, int gap) noexcept nogil:
    """Measure a run of marks, across gaps that cost less than starting a new run."""
    cdef Py_ssize_t x, length = 1
    for x in range(1, most):
        if marks[x] == 1:
            length = x + 1
        elif x - length >= gap - 2:
            break
    return length
