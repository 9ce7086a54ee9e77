# Finds how far the whole view has slid, and takes that out of a frame's cells.

from libc.stdint cimport int16_t, int64_t, uint8_t, uint16_t
from libc.string cimport memset

from common.cells cimport Pixels, Shift, gather_cells
from common.grid cimport LANES, Colours, Grid, copy_colours
from common.vectors cimport least, shorts_in, size_of, vector_pass

cdef enum:
    MAX_SHAKE = 12  # cells
    SHAKE_SPAN = 2 * MAX_SHAKE + 3
    MAX_MOVES = 3
    SHAKE_ROWS = 12
    SLOPE = 3  # cells, between the two ends of a slope
    # A cell that differs by more shows an object, and says no more about the shift.
    SHAKE_CAP = 160
    GOOD_FIT = 256 * 24  # needs no wide search


cdef struct Shake:
    Shift shift
    int rested_ms  # off centre, which tells a camera that was moved from one that shakes


cdef inline vector_pass add_mismatch(
    shorts_in seen, shorts_in expected, Py_ssize_t stride, int step, int rows, int count,
    int* total,
) noexcept nogil:
    # Slopes are compared, not levels, or a change of light could pass for a shift.
    cdef Py_ssize_t i, row
    cdef int mismatch = 0
    cdef int16_t gap, across, down
    for row in range(rows):
        for i in range(row * step, row * step + count):
            gap = seen[i] - expected[i]
            across = seen[i + SLOPE] - expected[i + SLOPE] - gap
            down = seen[i + SLOPE * stride] - expected[i + SLOPE * stride] - gap
            mismatch += least(size_of(across) + size_of(down), SHAKE_CAP)
    total[0] = mismatch


cdef inline int shake_reach(Grid grid) noexcept nogil:
    return min(<int>MAX_SHAKE, grid.width // 12, grid.height // 8)


cdef inline int mismatch_at(
    Grid grid, int16_t* seen, int16_t* expected, int x, int y
) noexcept nogil:
    """How badly a few rows fit when moved by whole cells: their mean difference, in 256ths."""
    cdef int inset = shake_reach(grid) + 1, total
    cdef int height = grid.height - 2 * inset - SLOPE, width = grid.width - 2 * inset - SLOPE
    cdef int rows = min(<int>SHAKE_ROWS, height), at = inset * (grid.stride + 1)
    if width > LANES:
        width &= -LANES
    add_mismatch(
        seen + at + y * grid.stride + x, expected + at, grid.stride, height // rows * grid.stride,
        rows, width, &total,
    )
    return <int64_t>total * 256 // (rows * width)


cdef inline bint clearly_less(int mismatch, int other) noexcept nogil:
    return mismatch < other - (other >> 3)


cdef inline int half_step(int before, int best, int after) noexcept nogil:
    """-1, 0 or 1: the half cell toward a neighbour that fits much better than its opposite."""
    if 2 * (after - best) < before - best and clearly_less(best, before):
        return 1
    if 2 * (before - best) < after - best and clearly_less(best, after):
        return -1
    return 0


cdef inline int recall(
    uint16_t* known, Grid grid, int16_t* seen, int16_t* expected, int x, int y
) noexcept nogil:
    """`mismatch_at`, measured once for each place. `known` holds it plus one, or 0."""
    cdef int place = SHAKE_SPAN * SHAKE_SPAN // 2 + y * SHAKE_SPAN + x
    if known[place] == 0:
        known[place] = mismatch_at(grid, seen, expected, x, y) + 1
    return known[place] - 1


cdef inline Shift find_shake(
    Grid grid, int16_t* seen, int16_t* expected, int unmoved, Shift last
) noexcept nogil:
    """How many pixels the view has moved: downhill in ever smaller steps, then half a cell."""
    cdef int reach = shake_reach(grid), step = 4, moves = 0, neighbour, x, y, mismatch
    cdef int least_mismatch = unmoved
    cdef Shift best = Shift(0, 0), centre = Shift(last.x // 2, last.y // 2)
    cdef uint16_t[SHAKE_SPAN * SHAKE_SPAN] known
    memset(known, 0, sizeof(known))
    known[SHAKE_SPAN * SHAKE_SPAN // 2] = unmoved + 1
    if centre.x or centre.y:
        mismatch = recall(known, grid, seen, expected, centre.x, centre.y)
        if mismatch < least_mismatch:
            least_mismatch, best = mismatch, centre
    if least_mismatch < GOOD_FIT:
        step = 1
    while step:
        centre = best
        for neighbour in range(9):
            x, y = centre.x + (neighbour % 3 - 1) * step, centre.y + (neighbour // 3 - 1) * step
            if neighbour != 4 and -reach <= x <= reach and -reach <= y <= reach:
                mismatch = recall(known, grid, seen, expected, x, y)
                if mismatch < least_mismatch:
                    least_mismatch, best = mismatch, Shift(x, y)
        moves += 1
        if moves == MAX_MOVES or (best.x == centre.x and best.y == centre.y):
            step, moves = step >> 1, 0
    x = half_step(
        recall(known, grid, seen, expected, best.x - 1, best.y),
        least_mismatch,
        recall(known, grid, seen, expected, best.x + 1, best.y),
    )
    y = half_step(
        recall(known, grid, seen, expected, best.x, best.y - 1),
        least_mismatch,
        recall(known, grid, seen, expected, best.x, best.y + 1),
    )
    return Shift(2 * best.x + x, 2 * best.y + y)


cdef inline Shake gather_steadied(
    Grid grid, const Pixels* pixels, Colours expected, Shake last, int elapsed_ms,
    uint8_t* scratch, Colours seen,
) noexcept nogil:
    """Fill `seen` so that it lies on `expected`."""
    gather_cells(grid, pixels, Shift(0, 0), scratch, seen)
    cdef int unmoved = mismatch_at(grid, seen.y, expected.y, 0, 0)
    cdef Shift shift = find_shake(grid, seen.y, expected.y, unmoved, last.shift)
    cdef bint rests = shift.x * last.shift.x + shift.y * last.shift.y > 0
    if shift.x or shift.y:
        # Cells that have left the view are taken to be as expected.
        copy_colours(grid, expected, seen, pixels.packed or pixels.u.first != NULL)
        gather_cells(grid, pixels, shift, scratch, seen)
        # A change of light can pass for half a cell of shift, until the shift is tried.
        if clearly_less(mismatch_at(grid, seen.y, expected.y, 0, 0), unmoved):
            return Shake(shift, rests * (last.rested_ms + elapsed_ms))
        gather_cells(grid, pixels, Shift(0, 0), scratch, seen)
    return Shake(Shift(0, 0), 0)
