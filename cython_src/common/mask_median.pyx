"""The median filter of a binary mask, which is a majority vote."""

from libc.stdint cimport uint8_t
from libc.string cimport memchr, memset

from common.window_sum cimport MAX_WINDOW, clamp_row, window_reaches

import numpy as np


cdef class MaskMedian:
    """Turns 0/1 marks of one size into a 0/255 mask. Edge pixels are repeated outwards."""

    cdef Py_ssize_t height, width
    cdef int size
    cdef uint8_t[::1] columns

    def __cinit__(self, Py_ssize_t height, Py_ssize_t width, int size):
        if height < 1 or width < 1 or size % 2 == 0 or not 1 <= size <= MAX_WINDOW:
            raise ValueError("a median needs pixels, and an odd size of at most 9")
        self.height, self.width, self.size = height, width, size
        self.columns = np.zeros(width + size, np.uint8)

    def apply(self, const uint8_t[:, ::1] marks not None, uint8_t[:, ::1] mask not None):
        cdef const uint8_t* rows[MAX_WINDOW]
        cdef uint8_t majority = self.size * self.size // 2 + 1
        cdef Py_ssize_t y, reach = self.size // 2, searched = 0, last_marked = -MAX_WINDOW
        cdef int i
        if not (
            marks.shape[0] == mask.shape[0] == self.height
            and marks.shape[1] == mask.shape[1] == self.width
        ):
            raise ValueError("the marks or the mask have the wrong size")
        with nogil:
            for y in range(self.height):
                while searched <= min(y + reach, self.height - 1):
                    if memchr(&marks[searched, 0], 1, self.width) != NULL:
                        last_marked = searched
                    searched += 1
                if last_marked < y - reach:
                    memset(&mask[y, 0], 0, self.width)
                    continue
                for i in range(self.size):
                    rows[i] = &marks[clamp_row(y + i - reach, self.height), 0]
                window_reaches(rows, self.size, self.width, majority, &self.columns[0], &mask[y, 0])
