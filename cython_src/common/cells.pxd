# From a frame's pixels to cells, each of which holds quarter levels: the sum of its four pixels.

from libc.stdint cimport int16_t, uint8_t, uint16_t

from common.grid cimport Colours, Grid
from common.vectors cimport bytes_in, bytes_out, shorts_out, ushorts_in, vector_pass

cdef enum:
    WHITE = 4 * 255
    MAX_CHROMA = 4 * 127


cdef struct Rows:
    const uint8_t* first
    Py_ssize_t stride


cdef struct Pixels:
    int width
    int height
    bint packed  # `y` holds BGR
    Rows y
    Rows u  # `first` is NULL without chroma planes
    Rows v


cdef struct Shift:
    int x
    int y


cdef inline vector_pass cells_from_luma(
    bytes_in upper, bytes_in lower, shorts_out y, int count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        y[i] = upper[2 * i] + upper[2 * i + 1] + lower[2 * i] + lower[2 * i + 1]


cdef inline vector_pass cells_from_chroma(
    bytes_in samples, shorts_out chroma, int count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        chroma[i] = 4 * samples[i] - 512


cdef inline vector_pass average_rows(
    bytes_in upper, bytes_in lower, bytes_out mean, int count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        mean[i] = (upper[i] + lower[i] + 1) >> 1


cdef inline vector_pass cells_from_bgr(
    ushorts_in words, shorts_out y, shorts_out u, shorts_out v, int count
) noexcept nogil:
    # gcc vectorises a stride of 3 but not of 6, so two pixels are read as the little-endian words
    # BG, RB and GR.
    cdef Py_ssize_t i
    cdef uint16_t blue, green, red
    cdef int16_t luma
    for i in range(count):
        blue = (words[3 * i] & 255) + (words[3 * i + 1] >> 8)
        green = (words[3 * i] >> 8) + (words[3 * i + 2] & 255)
        red = (words[3 * i + 1] & 255) + (words[3 * i + 2] >> 8)
        luma = <uint16_t>(15 * blue + 75 * green + 38 * red + 32) >> 6
        y[i] = luma
        u[i] = <int16_t>(9 * (2 * blue - luma) + 8) >> 4
        v[i] = <int16_t>(11 * (2 * red - luma) + 8) >> 4


cdef inline void gather_cells(
    Grid grid, const Pixels* pixels, Shift shift, uint8_t* scratch, Colours cells
) noexcept nogil:
    """Fill those cells that the shifted frame still shows."""
    cdef int left = max(0, (1 - shift.x) >> 1), top = max(0, (1 - shift.y) >> 1)
    cdef int count = min(grid.width, (pixels.width - shift.x) >> 1) - left
    cdef int bottom = min(grid.height, (pixels.height - shift.y) >> 1)
    cdef int x = 2 * left + shift.x, y, row, at
    cdef const uint8_t* upper
    for row in range(top, bottom):
        y, at = 2 * row + shift.y, row * grid.stride + left
        upper = pixels.y.first + y * pixels.y.stride + (3 * x if pixels.packed else x)
        if pixels.packed:
            average_rows(upper, upper + pixels.y.stride, scratch, 6 * count)
            cells_from_bgr(<uint16_t*>scratch, cells.y + at, cells.u + at, cells.v + at, count)
        else:
            cells_from_luma(upper, upper + pixels.y.stride, cells.y + at, count)
        if pixels.u.first != NULL:
            cells_from_chroma(
                pixels.u.first + y // 2 * pixels.u.stride + x // 2, cells.u + at, count
            )
            cells_from_chroma(
                pixels.v.first + y // 2 * pixels.v.stride + x // 2, cells.v + at, count
            )


cdef inline Rows rows_of(const uint8_t[:, :] plane, int width, int height) except *:
    if plane.shape[0] != height or plane.shape[1] != width:
        raise ValueError(f"a plane must be {width}x{height}, not {plane.shape[1]}x{plane.shape[0]}")
    if plane.strides[1] != 1:
        raise ValueError("the pixels of a row must be adjacent")
    return Rows(&plane[0, 0], plane.strides[0])
