# The change of light in each block of a frame, told by other blocks, as in CPB.
#
# A block cannot say itself whether it is darker for a cloud or for a coat. So the median of all
# blocks gives the light of the view, and the median of a block's neighbours adds what is local.

from libc.stdint cimport int16_t

from common.grid cimport Grid, extend, quantile
from common.vectors cimport clamp, least, most, pick, scaled, shorts_in, shorts_out, vector_pass

cdef enum:
    GAIN_BITS = 12
    UNIT_GAIN = 1 << GAIN_BITS
    MIN_GAIN = UNIT_GAIN // 16
    MAX_GAIN = 6 * UNIT_GAIN


cdef inline vector_pass replace_covered(
    shorts_in covered, shorts_in last, shorts_out gains, int16_t last_overall, int16_t overall,
    int16_t most_covered, int16_t memory, int count,
) noexcept nogil:
    """A covered block keeps `memory` 32768ths of what set its light apart from the view's."""
    cdef Py_ssize_t i
    cdef int16_t apart, kept
    for i in range(count):
        apart = clamp(last[i] - last_overall, -UNIT_GAIN, UNIT_GAIN)
        kept = clamp(overall + scaled(2 * apart, memory), MIN_GAIN, MAX_GAIN)
        gains[i] = pick(covered[i] > most_covered, kept, gains[i])


cdef inline int16_t middle(int16_t a, int16_t b, int16_t c) noexcept nogil:
    return most(least(a, b), least(most(a, b), c))


cdef inline vector_pass median_3x3(
    shorts_in cells, shorts_out medians, Py_ssize_t stride, int count
) noexcept nogil:
    cdef Py_ssize_t i, row
    cdef int16_t a, b, c, highest_low, lowest_high
    cdef int16_t[3] middles
    for i in range(count):
        highest_low, lowest_high = -32768, 32767
        for row in range(3):
            a, b = cells[i + (row - 1) * stride - 1], cells[i + (row - 1) * stride]
            c = cells[i + (row - 1) * stride + 1]
            highest_low = most(highest_low, least(least(a, b), c))
            lowest_high = least(lowest_high, most(most(a, b), c))
            middles[row] = middle(a, b, c)
        medians[i] = middle(highest_low, middle(middles[0], middles[1], middles[2]), lowest_high)


cdef inline int16_t update_gains(
    Grid blocks, int16_t* own, int16_t* counted, int16_t* covered, int16_t most_covered,
    int16_t* local, int16_t last_overall, int16_t memory,
) noexcept nogil:
    """From each block's `own` gain, bring `local` up to date, and return the view's gain."""
    cdef int16_t overall = quantile(blocks, own, counted, 50, MIN_GAIN, MAX_GAIN)
    replace_covered(covered, local, own, last_overall, overall, most_covered, memory, blocks.count)
    extend(blocks, own)
    median_3x3(own, local, blocks.stride, blocks.count)
    return overall
