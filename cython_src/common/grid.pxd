# Planes of cells, and the small filters on them. A cell is 2x2 pixels.
#
# A plane is one flat array whose rows are set apart by a border. A filter therefore runs as a
# single long loop with no edge cases, and leaves rubbish in the border, which `extend` replaces
# before anything that counts reads it.

from libc.stdint cimport int16_t, int64_t, uint8_t
from libc.string cimport memcpy, memset

from common.vectors cimport bytes_in, bytes_out, shorts_in, shorts_out, vector_pass

cdef enum:
    BORDER = 2
    # Loops are rounded up to whole vectors, and spill into the next row or the plane's margin.
    LANES = 16
    MARGIN = 4 * LANES

ctypedef fused cell_t:
    uint8_t
    int16_t


cdef struct Grid:
    int width, height, stride, count


# In cells. Right and bottom lie just outside.
cdef struct Box:
    int left, top, right, bottom


cdef inline int whole_vectors(int count) noexcept nogil:
    return (count + LANES - 1) & -LANES


cdef inline Grid grid_of(int width, int height) noexcept nogil:
    cdef int stride = (width + 2 * BORDER + 3) & -4
    return Grid(width, height, stride, whole_vectors(stride * height))


cdef inline void* keep(dict planes, str name, array) except NULL:
    """The address of an array, which lives for as long as `planes` holds it."""
    planes[name] = array
    return <void*><size_t>array.__array_interface__["data"][0]


cdef inline void* new_plane(Grid grid, dict planes, str name, str dtype) except NULL:
    import numpy

    cdef int start = MARGIN + BORDER * grid.stride
    memory = numpy.zeros(2 * start + grid.count, dtype)[start:start + grid.stride * grid.height]
    return keep(planes, name, memory.reshape(grid.height, grid.stride)[:, :grid.width])


cdef inline void* new_scratch(dict planes, str name, Py_ssize_t size) except NULL:
    import numpy

    return keep(planes, name, numpy.zeros(size, "uint8"))


cdef inline int16_t* new_shorts(Grid grid, dict planes, str name) except NULL:
    return <int16_t*>new_plane(grid, planes, name, "int16")


cdef inline uint8_t* new_bytes(Grid grid, dict planes, str name) except NULL:
    return <uint8_t*>new_plane(grid, planes, name, "uint8")


cdef inline void extend(Grid grid, cell_t* plane) noexcept nogil:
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


cdef inline vector_pass add_3(shorts_in cells, shorts_out sums, int step, int count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        sums[i] = cells[i - step] + cells[i] + cells[i + step]


cdef inline vector_pass add_5(shorts_in cells, shorts_out sums, int step, int count) noexcept nogil:
    cdef Py_ssize_t i, near = step, far = 2 * step
    for i in range(count):
        sums[i] = cells[i - far] + cells[i - near] + cells[i] + cells[i + near] + cells[i + far]


cdef inline void sum_3x3(Grid grid, int16_t* cells, int16_t* scratch, int16_t* sums) noexcept nogil:
    """`sums` may be `cells`."""
    extend(grid, cells)
    add_3(cells - 1, scratch - 1, grid.stride, grid.count + LANES)
    add_3(scratch, sums, 1, grid.count)


cdef inline void sum_5x5(Grid grid, int16_t* cells, int16_t* scratch, int16_t* sums) noexcept nogil:
    extend(grid, cells)
    add_5(cells - 2, scratch - 2, grid.stride, grid.count + LANES)
    add_5(scratch, sums, 1, grid.count)


cdef inline vector_pass highest_of_3(
    bytes_in cells, bytes_out best, int step, int count
) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint8_t before, here, after
    for i in range(count):
        before, here, after = cells[i - step], cells[i], cells[i + step]
        here = before if before > here else here
        best[i] = after if after > here else here


cdef inline vector_pass all_of_3(
    bytes_in cells, bytes_out every, int step, int count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        every[i] = cells[i - step] & cells[i] & cells[i + step]


cdef inline void dilate(
    Grid grid, uint8_t* cells, uint8_t* scratch, uint8_t* result
) noexcept nogil:
    extend(grid, cells)
    highest_of_3(cells - 1, scratch - 1, grid.stride, grid.count + LANES)
    highest_of_3(scratch, result, 1, grid.count)


cdef inline void erode(Grid grid, uint8_t* cells, uint8_t* scratch, uint8_t* result) noexcept nogil:
    extend(grid, cells)
    all_of_3(cells - 1, scratch - 1, grid.stride, grid.count + LANES)
    all_of_3(scratch, result, 1, grid.count)


cdef inline vector_pass count_at_least(
    shorts_in values, shorts_in counted, int16_t level, int count, int* found
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int total = 0
    for i in range(count):
        total += <int16_t>((values[i] >= level) & counted[i])
    found[0] = total


cdef inline int16_t quantile(
    Grid grid, int16_t* values, int16_t* counted, int percent, int low, int high
) noexcept nogil:
    """Of the cells whose `counted` is -1. It bisects from `low` to `high`, as counting is fast."""
    cdef int cells, above, middle
    count_at_least(values, counted, -32768, grid.count, &cells)
    while low < high:
        middle = (low + high + 1) >> 1
        count_at_least(values, counted, middle, grid.count, &above)
        if 100 * <int64_t>above > <int64_t>(100 - percent) * cells:
            low = middle
        else:
            high = middle - 1
    return low


cdef inline void fill_box(Grid grid, cell_t* plane, Box box, int byte) noexcept nogil:
    cdef int y, left = max(box.left, 0), width = min(box.right, grid.width) - left
    for y in range(max(box.top, 0), min(box.bottom, grid.height)):
        memset(plane + y * grid.stride + left, byte, max(width, 0) * sizeof(cell_t))


cdef struct Colours:
    # Planes of luma, and of chroma about zero.
    int16_t* y
    int16_t* u
    int16_t* v


cdef inline Colours new_colours(Grid grid, dict planes, str name) except *:
    return Colours(
        new_shorts(grid, planes, name + "_y"), new_shorts(grid, planes, name + "_u"),
        new_shorts(grid, planes, name + "_v"),
    )


cdef inline void copy_colours(Grid grid, Colours source, Colours copy, bint chroma) noexcept nogil:
    memcpy(copy.y, source.y, grid.count * sizeof(int16_t))
    if chroma:
        memcpy(copy.u, source.u, grid.count * sizeof(int16_t))
        memcpy(copy.v, source.v, grid.count * sizeof(int16_t))
