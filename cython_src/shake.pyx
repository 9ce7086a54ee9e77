"""Finds how far the whole view has slid between two reliefs."""

from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport abs

from formats cimport DETAIL, MARGIN, RELIEF_PLANES, bytes_in, vector_pass

cdef enum:
    ROW_STEP = 4
    TILES = 4  # each way
    # A camera moves the whole view; a patterned coat before a blank wall moves only some tiles.
    QUORUM = 6  # will do if they reach from side to side
    MAJORITY = 13


cdef struct Patch:
    const uint8_t* now
    const uint8_t* past
    Py_ssize_t rows, columns, stride


def find_shift(const uint8_t[:, :, ::1] now, const uint8_t[:, :, ::1] past, int reach):
    """Return (dx, dy, rest): what is now at (x, y) was at (x + dx, y + dy).

    `rest` is the distance that whole pixels leave over, in sixteenths of a pixel.
    """
    cdef Py_ssize_t axis
    for axis in range(3):
        if now.shape[axis] != past.shape[axis] or now.shape[0] != RELIEF_PLANES:
            raise ValueError("both must be reliefs of one shape")
    if not 0 <= reach < 4096:
        raise ValueError("reach must be from 0 to 4095")
    cdef Py_ssize_t inset = MARGIN + reach + 1
    cdef Patch view
    view.stride = now.shape[2]
    view.rows = now.shape[1] - 2 * inset
    # Whole vectors only.
    view.columns = (now.shape[2] - 2 * inset) // 16 * 16
    if view.rows < TILES or view.columns < TILES:
        return 0, 0, 0
    view.now = &now[DETAIL, inset, inset]
    view.past = &past[DETAIL, inset, inset]

    cdef int dx = 0, dy = 0, rest, votes
    cdef bint spans_view = False
    with nogil:
        rest = descend(view, reach, &dx, &dy)
        if dx or dy:
            votes = count_votes(view, dx, dy, &spans_view)
            if votes < QUORUM:
                dx = dy = 0
            elif votes < MAJORITY and not spans_view:
                dx, dy, rest = 0, 0, 16 * (abs(dx) + abs(dy))
    return dx, dy, rest


cdef int descend(Patch view, int reach, int* dx, int* dy) noexcept nogil:
    """Step downhill from no shift, and return the rest."""
    cdef int64_t here = mismatch(view, 0, 0), left, right, up, down, best
    while True:
        left, right = mismatch(view, dx[0] - 1, dy[0]), mismatch(view, dx[0] + 1, dy[0])
        up, down = mismatch(view, dx[0], dy[0] - 1), mismatch(view, dx[0], dy[0] + 1)
        best = min(left, right, up, down)
        if best >= here:
            return off_centre(left, here, right) + off_centre(up, here, down)
        if max(abs(dx[0]), abs(dy[0])) == reach:
            return 16
        if best == left or best == right:
            dx[0] += -1 if best == left else 1
        else:
            dy[0] += -1 if best == up else 1
        here = best


cdef int off_centre(int64_t before, int64_t lowest, int64_t after) noexcept nogil:
    """How far from the middle sample the tip of a V through all three lies."""
    cdef int64_t high = max(before, after)
    return 8 * (high - min(before, after)) // (high - lowest + 1)


cdef int count_votes(Patch view, int dx, int dy, bint* spans_view) noexcept nogil:
    """The tiles that a shift improves, less those that it spoils."""
    cdef Patch tile = view
    cdef int row, column, votes = 0, columns_for = 0
    cdef int64_t still, shifted
    cdef Py_ssize_t corner
    tile.rows, tile.columns = view.rows // TILES, view.columns // TILES
    for row in range(TILES):
        for column in range(TILES):
            corner = row * tile.rows * view.stride + column * tile.columns
            tile.now, tile.past = view.now + corner, view.past + corner
            still, shifted = mismatch(tile, 0, 0), mismatch(tile, dx, dy)
            votes += (8 * shifted < 7 * still) - (3 * still < 2 * shifted)
            columns_for |= (8 * shifted < 7 * still) << column
    spans_view[0] = columns_for == (1 << TILES) - 1
    return votes


cdef int64_t mismatch(Patch patch, int dx, int dy) noexcept nogil:
    cdef int64_t total = 0
    sum_distances(
        patch.now, patch.past + dy * patch.stride + dx,
        (patch.rows + ROW_STEP - 1) // ROW_STEP, patch.columns, ROW_STEP * patch.stride, &total,
    )
    return total


cdef vector_pass sum_distances(
    bytes_in a, bytes_in b, Py_ssize_t rows, Py_ssize_t columns, Py_ssize_t stride, int64_t* total
) noexcept nogil:
    cdef Py_ssize_t row, i
    cdef int row_total
    for row in range(rows):
        row_total = 0
        for i in range(row * stride, row * stride + columns):
            row_total += abs(a[i] - b[i])
        total[0] += row_total
