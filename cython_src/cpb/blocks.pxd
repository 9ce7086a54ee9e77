# The blocks of one frame: their residuals, and the spans that bound them.

from libc.stdint cimport int32_t, uint16_t, uint32_t
from libc.string cimport memset

from common.vectors cimport bytes_in, ushorts_out, vector_pass
from cpb.vote cimport Span, gap, level_q6

cdef enum:
    MAX_SET_ASIDE = 15


# A group of blocks of which a pixel has at most one among its pairs.
cdef struct Cell:
    Span span
    int32_t unrest


cdef inline vector_pass add_columns(
    bytes_in pixels, Py_ssize_t width, Py_ssize_t rows, ushorts_out columns
) noexcept nogil:
    cdef Py_ssize_t x, y
    for x in range(width):
        columns[x] = pixels[x]
    for y in range(1, rows):
        for x in range(width):
            columns[x] += pixels[y * width + x]


cdef inline level_q6 block_mean(const uint16_t* columns, int width, int height) noexcept nogil:
    cdef uint32_t total = 0, area = width * height
    cdef int x
    for x in range(width):
        total += columns[x]
    return ((total << 6) + area // 2) // area


cdef inline void _empty(Span* span) noexcept nogil:
    cdef int channel
    for channel in range(3):
        span.low[channel], span.high[channel] = 32767, -32767


cdef inline void _widen(
    Span* span, const level_q6* low, const level_q6* high, int channels
) noexcept nogil:
    cdef int channel
    for channel in range(channels):
        span.low[channel] = min(span.low[channel], low[channel])
        span.high[channel] = max(span.high[channel], high[channel])


cdef inline level_q6 _rough_median(
    const level_q6* values, Py_ssize_t count, Py_ssize_t step
) noexcept nogil:
    cdef int32_t histogram[256]
    cdef Py_ssize_t index, passed = 0
    memset(histogram, 0, sizeof(histogram))
    for index in range(count):
        histogram[(values[index * step] + 16384) >> 7] += 1
    for index in range(256):
        passed += histogram[index]
        if 2 * passed >= count:
            break
    return (index << 7) - 16384 + 64


cdef inline void find_spans(
    const level_q6* residuals, Py_ssize_t blocks, int channels,
    const uint16_t* cell_of, Cell* cells, Py_ssize_t cell_count, Span* spans,
) noexcept nogil:
    """Set spans[n] to hold every block outside the n most disturbed cells.

    Any choice of cells gives a true bound. Those furthest from the common change of light, which
    are the ones with an object in them, give the tightest.
    """
    cdef level_q6 common[3]
    cdef Cell* worst[MAX_SET_ASIDE + 1]
    cdef Cell* cell
    cdef const level_q6* block
    cdef Py_ssize_t index, place, ranked = 0
    cdef int channel
    cdef int32_t reach
    cdef Span rest
    for channel in range(channels):
        common[channel] = _rough_median(residuals + channel, blocks, channels)
    for index in range(cell_count):
        _empty(&cells[index].span)
    for index in range(blocks):
        block = residuals + index * channels
        _widen(&cells[cell_of[index]].span, block, block, channels)
    _empty(&rest)
    for index in range(cell_count):
        cell = &cells[index]
        cell.unrest = 0
        for channel in range(channels):
            reach = max(
                gap(cell.span.low[channel], common[channel]),
                gap(cell.span.high[channel], common[channel]),
            )
            # Chroma's tolerances are about half of luma's.
            cell.unrest = max(cell.unrest, reach if channel == 0 else 2 * reach)
        place = ranked
        while place > 0 and worst[place - 1].unrest < cell.unrest:
            worst[place] = worst[place - 1]
            place -= 1
        worst[place] = cell
        if ranked < MAX_SET_ASIDE:
            ranked += 1
        else:
            _widen(&rest, worst[ranked].span.low, worst[ranked].span.high, channels)
    for place in range(MAX_SET_ASIDE, -1, -1):
        if place < ranked:
            _widen(&rest, worst[place].span.low, worst[place].span.high, channels)
        spans[place] = rest
