# Planes of cells, and the small filters and 16-bit arithmetic that the other parts share.
#
# A plane is one flat array whose rows are set apart by a border. A filter therefore runs as a
# single long loop with no edge cases, and leaves rubbish in the border, which `extend` replaces
# before anything that counts reads it.

cdef enum:
    BORDER = 2
    # Loops are rounded up to whole vectors, and spill into the next row or the plane's margin.
    LANES = 16
    MARGIN = 4 * LANES


# C widens arithmetic to 32 bits. Passing it through these keeps it in 16-bit lanes.
cdef inline int16_t least(int16_t a, int16_t b) noexcept nogil:
    return a if a < b else b


cdef inline int16_t most(int16_t a, int16_t b) noexcept nogil:
    return a if a > b else b


cdef inline int16_t clamp(int16_t value, int16_t low, int16_t high) noexcept nogil:
    return least(most(value, low), high)


cdef inline int16_t size_of(int16_t value) noexcept nogil:
    return <int16_t>abs(<int>value)


cdef inline int16_t pick(bint condition, int16_t yes, int16_t no) noexcept nogil:
    # Given a branch, gcc copies the rest of the loop into both arms and then vectorises each.
    cdef int16_t chosen = -<int16_t>condition
    return no ^ ((yes ^ no) & chosen)


cdef inline int16_t scaled(int16_t value, int16_t factor) noexcept nogil:
    """value * factor / 65536, rounded down."""
    return <int16_t>((<int32_t>value * factor) >> 16)


cdef inline int16_t scaled_size(uint16_t value, uint16_t factor) noexcept nogil:
    """The same for what cannot be negative. gcc sees that, and would widen the signed form."""
    return <int16_t>((<uint32_t>value * factor) >> 16)


cdef inline int bounded(int value, int low, int high) noexcept nogil:
    return min(max(value, low), high)


cdef inline int whole_vectors(int count) noexcept nogil:
    return (count + LANES - 1) & -LANES


ctypedef fused cell_t:
    uint8_t
    int16_t


@cython.final
cdef class Grid:
    """Makes planes of one size, and keeps them alive."""

    cdef int width, height, stride, count
    cdef dict planes

    def __init__(self, int width, int height):
        self.width, self.height = width, height
        self.stride = (width + 2 * BORDER + 3) & -4
        self.count = whole_vectors(self.stride * height)
        self.planes = {}

    cdef void* plane(self, str name, dtype) except NULL:
        start = MARGIN + BORDER * self.stride
        memory = np.zeros(2 * start + self.count, dtype)
        rows = memory[start:start + self.stride * self.height].reshape(self.height, self.stride)
        self.planes[name] = rows[:, :self.width]
        return address_of(memory[start:])

    cdef int16_t* shorts(self, str name) except NULL:
        return <int16_t*>self.plane(name, np.int16)

    cdef uint8_t* flags(self, str name) except NULL:
        return <uint8_t*>self.plane(name, np.uint8)


cdef void* address_of(array) except NULL:
    return <void*><size_t>array.__array_interface__["data"][0]


cdef void extend(Grid grid, cell_t* plane) noexcept nogil:
    """Repeat the outermost cells across the border."""
    cdef int y, _, width = grid.width, stride = grid.stride
    cdef cell_t* row = plane - BORDER
    for _ in range(grid.height):
        row[0] = row[1] = row[BORDER]
        row[BORDER + width + 1] = row[BORDER + width] = row[BORDER + width - 1]
        row += stride
    row -= stride
    for y in range(1, BORDER + 1):
        memcpy(plane - BORDER - y * stride, plane - BORDER, stride * sizeof(cell_t))
        memcpy(row + y * stride, row, stride * sizeof(cell_t))


cdef vector_pass add_3(shorts_in cells, shorts_out sums, int step, int count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        sums[i] = cells[i - step] + cells[i] + cells[i + step]


cdef vector_pass add_5(shorts_in cells, shorts_out sums, int step, int count) noexcept nogil:
    cdef Py_ssize_t i, near = step, far = 2 * step
    for i in range(count):
        sums[i] = cells[i - far] + cells[i - near] + cells[i] + cells[i + near] + cells[i + far]


cdef void sum_3x3(Grid grid, int16_t* cells, int16_t* scratch, int16_t* sums) noexcept nogil:
    """`sums` may be `cells`."""
    extend(grid, cells)
    add_3(cells - 1, scratch - 1, grid.stride, grid.count + LANES)
    add_3(scratch, sums, 1, grid.count)


cdef void sum_5x5(Grid grid, int16_t* cells, int16_t* scratch, int16_t* sums) noexcept nogil:
    extend(grid, cells)
    add_5(cells - 2, scratch - 2, grid.stride, grid.count + LANES)
    add_5(scratch, sums, 1, grid.count)


cdef vector_pass find_highest(
    shorts_in cells, int width, int height, Py_ssize_t stride, int16_t* result
) noexcept nogil:
    cdef Py_ssize_t y, i
    cdef int16_t highest = 0
    for y in range(height):
        for i in range(y * stride, y * stride + width):
            highest = most(highest, cells[i])
    result[0] = highest


cdef vector_pass highest_of_3(bytes_in cells, bytes_out best, int step, int count) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint8_t before, here, after
    for i in range(count):
        before, here, after = cells[i - step], cells[i], cells[i + step]
        here = before if before > here else here
        best[i] = after if after > here else here


cdef vector_pass all_of_3(bytes_in cells, bytes_out every, int step, int count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        every[i] = cells[i - step] & cells[i] & cells[i + step]


cdef void dilate(Grid grid, uint8_t* cells, uint8_t* scratch, uint8_t* result) noexcept nogil:
    extend(grid, cells)
    highest_of_3(cells - 1, scratch - 1, grid.stride, grid.count + LANES)
    highest_of_3(scratch, result, 1, grid.count)


cdef void erode(Grid grid, uint8_t* cells, uint8_t* scratch, uint8_t* result) noexcept nogil:
    extend(grid, cells)
    all_of_3(cells - 1, scratch - 1, grid.stride, grid.count + LANES)
    all_of_3(scratch, result, 1, grid.count)


cdef struct Colours:
    # Planes of luma, and of chroma about zero.
    int16_t* y
    int16_t* u
    int16_t* v


cdef Colours colour_planes(Grid grid, str name) except *:
    return Colours(grid.shorts(f"{name}_y"), grid.shorts(f"{name}_u"), grid.shorts(f"{name}_v"))


cdef inline void copy_colours(Grid grid, Colours source, Colours copy, bint chroma) noexcept nogil:
    memcpy(copy.y, source.y, grid.count * sizeof(int16_t))
    if chroma:
        memcpy(copy.u, source.u, grid.count * sizeof(int16_t))
        memcpy(copy.v, source.v, grid.count * sizeof(int16_t))
