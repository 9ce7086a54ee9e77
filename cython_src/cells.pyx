"""Judges change in cells of 4x4 pixels, each against what is usual for it and for the frame."""

from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memset

from formats cimport CELL, MARGIN, bytes_in, bytes_out, ushorts_out, vector_pass
from lanes cimport greater, lesser

cdef enum:
    # The byte planes of the cell grid.
    PEAK  # the largest change in this frame
    BAR  # the change that a pixel must pass
    LOUDEST  # the largest peak since the caller cleared it
    SHIELD  # the caller's: 255 where something is known to be moving, so nothing is learned
    CROSSED  # whether it was shielded since the caller cleared this
    CELL_PLANES

cdef enum:
    LOWEST_BAR = 4

PLANES = (PEAK, BAR, LOUDEST, SHIELD, CROSSED)


def judge_cells(
    const uint8_t[:, ::1] change,
    uint8_t[:, :, ::1] cells,
    uint16_t[:, ::1] usual,
    uint8_t rate,
    uint16_t[:, ::1] fresh,
):
    """Set `fresh` to the pixels that pass their cell's bar, and return the frame's noise.

    `usual` is each cell's mean peak in 256ths of a grey level. It learns `rate` 256ths a call.
    """
    cdef Py_ssize_t rows = usual.shape[0], columns = usual.shape[1], stride = change.shape[1], row
    if not (
        cells.shape[0] == CELL_PLANES
        and cells.shape[1] == fresh.shape[0] == rows > 0
        and cells.shape[2] == fresh.shape[1] == columns > 0
        and change.shape[0] == CELL * rows + 2 * MARGIN
        and stride == CELL * columns + 2 * MARGIN
    ):
        raise ValueError("the cell grids must fit the plane of change")
    cdef uint8_t noise
    cdef const uint8_t* top
    with nogil:
        for row in range(rows):
            find_peaks(&change[MARGIN + CELL * row, MARGIN], stride, &cells[PEAK, row, 0], columns)
        noise = median_peak(&cells[PEAK, 0, 0], &cells[SHIELD, 0, 0], rows * columns)
        set_bars(
            &cells[PEAK, 0, 0], &cells[SHIELD, 0, 0], noise, rate, &usual[0, 0], &cells[BAR, 0, 0],
            &cells[LOUDEST, 0, 0], &cells[CROSSED, 0, 0], rows * columns,
        )
        for row in range(rows):
            top = &change[MARGIN + CELL * row, MARGIN]
            pack_above(top, stride, &cells[BAR, row, 0], &fresh[row, 0], columns)
    return noise


def pack_mask(const uint8_t[:, :] mask, uint16_t[:, ::1] pixels):
    """Turn a 0/255 mask into each cell's set of pixels."""
    cdef Py_ssize_t height = mask.shape[0], width = mask.shape[1], y, x
    if not (
        pixels.shape[0] == (height + CELL - 1) // CELL > 0
        and pixels.shape[1] == (width + CELL - 1) // CELL > 0
        and mask.strides[1] == 1
    ):
        raise ValueError("the cell grid must fit the mask, whose pixels must be adjacent")
    cdef Py_ssize_t rows = height // CELL, columns = width // CELL
    with nogil:
        memset(&pixels[0, 0], 0, 2 * pixels.shape[0] * pixels.shape[1])
        for y in range(rows):
            pack_set(&mask[CELL * y, 0], mask.strides[0], &pixels[y, 0], columns)
        # The cells at the right and the bottom may be cut short.
        for y in range(height):
            for x in range(CELL * columns if y < CELL * rows else 0, width):
                pixels[y // CELL, x // CELL] |= (mask[y, x] > 0) << (CELL * (y % CELL) + x % CELL)


cdef inline uint8_t peak_of_four(const uint8_t* at) noexcept nogil:
    return greater(greater(at[0], at[1]), greater(at[2], at[3]))


cdef vector_pass find_peaks(
    bytes_in top, Py_ssize_t stride, bytes_out peak, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        peak[i] = greater(
            greater(peak_of_four(top + 4 * i), peak_of_four(top + stride + 4 * i)),
            greater(peak_of_four(top + 2 * stride + 4 * i), peak_of_four(top + 3 * stride + 4 * i)),
        )


cdef uint8_t median_peak(
    const uint8_t* peak, const uint8_t* shield, Py_ssize_t count
) noexcept nogil:
    """Of the cells that are not shielded, by bisection: counting is a vector pass."""
    cdef int open_cells = 0, louder = 0, bit, median = 0
    count_at_least(peak, shield, 0, count, &open_cells)
    for bit in range(6, -1, -1):
        count_at_least(peak, shield, median | 1 << bit, count, &louder)
        if 2 * louder > open_cells:
            median |= 1 << bit
    return median


cdef vector_pass count_at_least(
    bytes_in peak, bytes_in shield, uint8_t level, Py_ssize_t count, int* found
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int total = 0
    for i in range(count):
        total += <uint8_t>((peak[i] >= level) & (shield[i] == 0))
    found[0] = total


cdef vector_pass set_bars(
    bytes_in peak, bytes_in shield, uint8_t noise, uint8_t rate,
    ushorts_out usual, bytes_out bar, bytes_out loudest, bytes_out crossed, Py_ssize_t count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint16_t expected, learned
    for i in range(count):
        expected = max(<uint16_t>(usual[i] >> 4), <uint16_t>(noise << 4))
        # 1.75 times the noise, and 2.5 times the rest: leaves have longer tails than a sensor.
        expected = <uint16_t>(10 * expected - 48 * noise) >> 6
        bar[i] = <uint8_t>min(<uint16_t>(LOWEST_BAR + expected), 255)
        loudest[i] = greater(loudest[i], peak[i])
        crossed[i] |= shield[i]
        # A peak counts only up to the bar, so that one passer-by hardly deafens a cell.
        learned = <uint16_t>(
            (usual[i] * <unsigned int>(256 - rate) >> 8) + lesser(peak[i], bar[i]) * rate
        )
        usual[i] = usual[i] if shield[i] else learned


cdef inline uint8_t four_above(const uint8_t* at, uint8_t bar) noexcept nogil:
    return <uint8_t>(
        (1 if at[0] > bar else 0) | (2 if at[1] > bar else 0)
        | (4 if at[2] > bar else 0) | (8 if at[3] > bar else 0)
    )


cdef inline uint16_t cell_above(const uint8_t* top, Py_ssize_t stride, uint8_t bar) noexcept nogil:
    cdef uint8_t upper = four_above(top, bar) | <uint8_t>(four_above(top + stride, bar) << 4)
    top += 2 * stride
    cdef uint8_t lower = four_above(top, bar) | <uint8_t>(four_above(top + stride, bar) << 4)
    return <uint16_t>(upper | lower << 8)


cdef vector_pass pack_above(
    bytes_in top, Py_ssize_t stride, bytes_in bar, ushorts_out pixels, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        pixels[i] = cell_above(top + 4 * i, stride, bar[i])


cdef vector_pass pack_set(
    bytes_in top, Py_ssize_t stride, ushorts_out pixels, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        pixels[i] = cell_above(top + 4 * i, stride, 0)
