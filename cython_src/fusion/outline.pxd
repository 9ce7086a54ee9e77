# From the scores of cells to a mask of pixels, with the camera's shake put back.

from libc.stdint cimport int16_t, uint8_t, uint16_t
from libc.string cimport memcpy, memset

from common.cells cimport Shift
from common.grid cimport Grid, extend, whole_vectors
from common.shake cimport MAX_SHAKE
from common.vectors cimport bounded, pick, shorts_in, ushorts_out, vector_pass


cdef inline vector_pass pixels_from_scores(
    shorts_in near, shorts_in far, ushorts_out pairs, int count
) noexcept nogil:
    # The sign of the bilinear score, which places an outline to the pixel.
    cdef Py_ssize_t i
    cdef int16_t centre, left, right
    for i in range(count):
        centre = 9 * near[i] + 3 * far[i]
        left = centre + 3 * near[i - 1] + far[i - 1]
        right = centre + 3 * near[i + 1] + far[i + 1]
        pairs[i] = pick(left > 0, 0x00FF, 0) | pick(right > 0, <int16_t>0xFF00, 0)


cdef inline void draw_mask(
    Grid grid, int16_t* scores, const uint8_t* occupied_rows, Shift shift, uint8_t* scratch,
    uint8_t* mask, int width, int height,
) noexcept nogil:
    cdef int y, source, near, far, spill = 2 * MAX_SHAKE + 2
    cdef uint8_t* row = scratch + spill
    extend(grid, scores)
    for y in range(height):
        source = bounded(y - shift.y, 0, 2 * grid.height - 1)
        near = source >> 1
        far = bounded(near + 2 * (source & 1) - 1, 0, grid.height - 1)
        if occupied_rows[near] or occupied_rows[far]:
            pixels_from_scores(
                scores + near * grid.stride, scores + far * grid.stride, <uint16_t*>row,
                whole_vectors(grid.width),
            )
            memset(scratch, row[0], spill)
            memset(row + 2 * grid.width, row[2 * grid.width - 1], spill)
            memcpy(mask, row - shift.x, width)
        else:
            memset(mask, 0, width)
        mask += width
