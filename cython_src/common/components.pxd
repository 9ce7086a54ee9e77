# Connected components, as runs of cells along the rows.

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memchr

from common.grid cimport Grid


cdef struct Run:
    int32_t row
    int32_t start
    int32_t end
    int32_t root  # the first run of its component


cdef inline int root_of(Run* runs, int run) noexcept nogil:
    while runs[run].root != run:
        runs[run].root = runs[runs[run].root].root
        run = runs[run].root
    return run


cdef inline int find_runs(Grid grid, const uint8_t* mask, Run* runs) noexcept nogil:
    """List the runs of 1 in a 0/1 mask, joined where they share a side. Return the count."""
    cdef int count = 0, above = 0, above_end, y, start, end, other, a, b
    cdef const uint8_t* row
    cdef const uint8_t* found
    for y in range(grid.height):
        row, above_end, end = mask + y * grid.stride, count, 0
        while end < grid.width:
            found = <const uint8_t*>memchr(row + end, 1, grid.width - end)
            if found == NULL:
                break
            start = found - row
            found = <const uint8_t*>memchr(found, 0, grid.width - start)
            end = grid.width if found == NULL else found - row
            runs[count] = Run(y, start, end, count)
            while above < above_end and runs[above].end <= start:
                above += 1
            other = above
            while other < above_end and runs[other].start < end:
                a, b = root_of(runs, other), root_of(runs, count)
                runs[max(a, b)].root = min(a, b)
                other += 1
            count += 1
        above = above_end
    for a in range(count):
        runs[a].root = runs[runs[a].root].root
    return count


cdef inline Py_ssize_t most_runs(Grid grid) noexcept nogil:
    return grid.height * (grid.width // 2 + 1)
