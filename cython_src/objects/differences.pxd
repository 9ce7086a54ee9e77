# Frame differences that a change of light does not explain.
#
# Light multiplies, so in the logarithm it adds, and taking away the local mean takes it out.

from libc.stdint cimport int16_t, int64_t

from common.grid cimport Colours, Grid, extend, new_colours, new_shorts, sum_5x5
from common.vectors cimport (
    least, most, pick, scaled, scaled_size, shorts_in, shorts_out, size_of, vector_pass,
)

cdef enum:
    OCTAVE = 208  # the logarithm's unit. A sum of 25 still fits 16 bits.
    BLACK = 16  # added to every luma, so that noise in the shadows is no large ratio
    HIGHLIGHT = 4 * 208  # from here up, a colour channel may be clipped


# A frame, made ready for comparison.
cdef struct Snapshot:
    int64_t time_ms
    Colours cells
    int16_t* log
    int16_t* light  # the mean of `log` over 5x5 cells
    int16_t* edges  # the largest step to a neighbour


cdef inline Snapshot new_snapshot(Grid grid, dict planes, str name) except *:
    return Snapshot(
        0, new_colours(grid, planes, name), new_shorts(grid, planes, name + "_log"),
        new_shorts(grid, planes, name + "_light"), new_shorts(grid, planes, name + "_edges"),
    )


cdef inline vector_pass take_logs(shorts_in luma, shorts_out log, int count) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t value, octaves, fraction
    for i in range(count):
        # Doubled until it is from 1024 to 2047, where a parabola is close enough.
        value = luma[i] + BLACK
        octaves = pick(value < 128, 2 * OCTAVE, 6 * OCTAVE)
        value = pick(value < 128, value << 4, value)
        octaves -= pick(value < 512, 2 * OCTAVE, 0)
        value = pick(value < 512, value << 2, value)
        octaves -= pick(value < 1024, OCTAVE, 0)
        fraction = (pick(value < 1024, value << 1, value) - 1024) << 3
        log[i] = octaves + scaled_size(fraction, 2241 - scaled_size(fraction, 4616))


cdef inline vector_pass divide_by_25(shorts_out sums, int count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        sums[i] = scaled_size(sums[i], 2622)


cdef inline vector_pass find_edges(
    shorts_in y, shorts_out edges, Py_ssize_t stride, int count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        edges[i] = most(
            most(size_of(y[i + 1] - y[i]), size_of(y[i - 1] - y[i])),
            most(size_of(y[i + stride] - y[i]), size_of(y[i - stride] - y[i])),
        )


cdef inline void prepare(Grid grid, Snapshot frame, int16_t* scratch) noexcept nogil:
    """Work out the other planes from `cells`."""
    extend(grid, frame.cells.y)
    find_edges(frame.cells.y, frame.edges, grid.stride, grid.count)
    take_logs(frame.cells.y, frame.log, grid.count)
    sum_5x5(grid, frame.log, scratch, frame.light)
    divide_by_25(frame.light, grid.count)


cdef inline vector_pass subtract_luma(
    shorts_in luma, shorts_in log, shorts_in light, shorts_in old_luma, shorts_in old_log,
    shorts_in old_light, shorts_out difference, int count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t darker, relit, ratio, burnt, unexplained
    for i in range(count):
        darker = 14 * (least(luma[i], old_luma[i]) + BLACK)  # turns 16 times a log into a luma
        relit = light[i] - old_light[i]
        ratio = size_of(log[i] - old_log[i] - relit)
        # A change of light is never quite even, least of all where highlights burn out.
        burnt = most(most(luma[i], old_luma[i]) - HIGHLIGHT, 0) >> 2
        ratio -= most(size_of(relit) >> 3, least(size_of(relit), burnt))
        unexplained = scaled_size(least(most(ratio, 0), 2047) << 4, darker)
        # A cell that kept its value is unchanged, whatever has come into its surroundings.
        difference[i] = least(unexplained, size_of(luma[i] - old_luma[i]))


cdef inline vector_pass add_colour(
    shorts_in y, shorts_in u, shorts_in v, shorts_in old_y, shorts_in old_u, shorts_in old_v,
    shorts_in foreground, shorts_out difference, int count,
) noexcept nogil:
    # Only the detector knows a coloured object from coloured light, so this counts in its mask.
    cdef Py_ssize_t i
    cdef int16_t colour
    for i in range(count):
        colour = size_of(u[i] - old_u[i]) + size_of(v[i] - old_v[i]) - 2 * size_of(y[i] - old_y[i])
        difference[i] = most(difference[i], pick(foreground[i] > 0, colour >> 1, 0))


cdef inline void subtract(
    Grid grid, Snapshot now, Snapshot old, int16_t* foreground, int16_t* difference
) noexcept nogil:
    subtract_luma(
        now.cells.y, now.log, now.light, old.cells.y, old.log, old.light, difference, grid.count
    )
    add_colour(
        now.cells.y, now.cells.u, now.cells.v, old.cells.y, old.cells.u, old.cells.v, foreground,
        difference, grid.count,
    )
