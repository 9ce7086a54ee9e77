# Sums over a square window, a row at a time. Each sum must fit a byte.

from libc.stdint cimport uint8_t

from common.vectors cimport bytes_in, bytes_out, pass_part, vector_pass

cdef enum:
    MAX_WINDOW = 9
    VECTOR = 32


cdef inline Py_ssize_t whole_vectors(Py_ssize_t width) noexcept nogil:
    """How much of a row to do in one go. Redoing its last VECTOR beats a scalar tail."""
    return width if width < VECTOR else width - width % VECTOR


cdef inline Py_ssize_t clamp_row(Py_ssize_t y, Py_ssize_t height) noexcept nogil:
    return min(max(y, 0), height - 1)


cdef inline void repeat_ends(uint8_t* row, Py_ssize_t width, int reach) noexcept nogil:
    """Fill the margins of a row whose pixels start at row[reach]."""
    cdef int i
    for i in range(reach):
        row[i] = row[reach]
        row[reach + width + i] = row[reach + width - 1]


cdef inline pass_part _add_rows(
    const uint8_t** rows, int size, Py_ssize_t first, Py_ssize_t width, bytes_out columns
) noexcept nogil:
    cdef Py_ssize_t x
    cdef int i
    cdef uint8_t total
    cdef const uint8_t* row[MAX_WINDOW]  # a copy that no store can alias
    for i in range(size):
        row[i] = rows[i] + first
    for x in range(width):
        total = 0
        for i in range(size):
            total += row[i][x]
        columns[first + x] = total


cdef inline pass_part _compare_runs(
    bytes_in columns, int size, Py_ssize_t width, uint8_t least, bytes_out reached
) noexcept nogil:
    cdef Py_ssize_t x
    cdef int i
    cdef uint8_t total
    for x in range(width):
        total = 0
        for i in range(size):
            total += columns[x + i]
        reached[x] = 255 if total >= least else 0


cdef inline pass_part _sum_window(
    const uint8_t** rows, int size, Py_ssize_t width, uint8_t least, uint8_t* columns,
    uint8_t* reached,
) noexcept nogil:
    cdef Py_ssize_t whole = whole_vectors(width), last = width - VECTOR
    _add_rows(rows, size, 0, whole, columns + size // 2)
    if whole < width:
        _add_rows(rows, size, last, VECTOR, columns + size // 2)
    repeat_ends(columns, width, size // 2)
    _compare_runs(columns, size, whole, least, reached)
    if whole < width:
        _compare_runs(columns + last, size, VECTOR, least, reached + last)


cdef inline vector_pass window_reaches(
    const uint8_t** rows, int size, Py_ssize_t width, uint8_t least, uint8_t* columns,
    uint8_t* reached,
) noexcept nogil:
    """Set `reached` to 255 where the window over these `size` rows sums to `least` or more.

    The first and last columns are repeated outwards. `columns` is scratch of width + size.
    """
    # gcc vectorises along the row only once the size is a constant.
    if size == 1:
        _sum_window(rows, 1, width, least, columns, reached)
    elif size == 3:
        _sum_window(rows, 3, width, least, columns, reached)
    elif size == 5:
        _sum_window(rows, 5, width, least, columns, reached)
    elif size == 7:
        _sum_window(rows, 7, width, least, columns, reached)
    else:
        _sum_window(rows, MAX_WINDOW, width, least, columns, reached)
