"""The median of each pixel over time, many times quicker than sorting."""

from libc.stdint cimport uint8_t, uint16_t

from common.vectors cimport bytes_in, vector_pass

import numpy as np

cdef enum:
    STRIP = 256  # pixels whose history stays in the cache for all eight bits
    MAX_FRAMES = 65535


cdef vector_pass _bisect(
    bytes_in frames, Py_ssize_t count, Py_ssize_t pitch, Py_ssize_t width, const uint16_t* ranks,
    uint8_t* found,
) noexcept nogil:
    """Build each value from its top bit down: a bit stays if few enough samples lie below."""
    cdef uint8_t trial[STRIP]
    cdef uint8_t recent[STRIP]
    cdef uint16_t below[STRIP]
    cdef Py_ssize_t x, t, first
    cdef int bit
    for bit in range(8):
        for x in range(width):
            trial[x] = found[x] | (128 >> bit)
            below[x] = 0
        # Counting in bytes is twice as quick, and is safe for 255 frames at a time.
        for first in range(0, count, 255):
            for x in range(width):
                recent[x] = 0
            for t in range(first, min(first + 255, count)):
                for x in range(width):
                    recent[x] += frames[t * pitch + x] < trial[x]
            for x in range(width):
                below[x] += recent[x]
        for x in range(width):
            found[x] = trial[x] if below[x] <= ranks[x] else found[x]


def ranked_values(const uint8_t[:, ::1] frames not None, const uint16_t[::1] ranks not None):
    """From (frames, pixels), return each pixel's value of the given rank; 0 is the lowest."""
    cdef Py_ssize_t strip, first, count = frames.shape[0], pixels = frames.shape[1]
    if not 1 <= count <= MAX_FRAMES or ranks.shape[0] != pixels:
        raise ValueError("1 to 65535 frames are needed, and a rank for each pixel")
    values = np.zeros(pixels, np.uint8)
    cdef uint8_t[::1] found = values
    with nogil:
        for strip in range((pixels + STRIP - 1) // STRIP):
            first = strip * STRIP
            _bisect(
                &frames[0, first], count, pixels, min(STRIP, pixels - first), &ranks[first],
                &found[first],
            )
    return values
