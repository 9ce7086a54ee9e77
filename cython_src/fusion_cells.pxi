# From pixels to cells of 2x2 and back, with the camera's shake taken out and put back.

cdef enum:
    MAX_SHAKE = 12  # cells
    SHAKE_SPAN = 2 * MAX_SHAKE + 3
    MAX_MOVES = 3
    SHAKE_ROWS = 12
    # A cell that differs by more shows an object, and says no more about the shift.
    SHAKE_CAP = 80
    # A fit this good needs no wide search. With none better than NO_FIT, the light has jumped or
    # the view is covered.
    GOOD_FIT = 256 * 10
    NO_FIT = 256 * 50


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


cdef vector_pass cells_from_luma(
    bytes_in upper, bytes_in lower, shorts_out y, int count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        y[i] = upper[2 * i] + upper[2 * i + 1] + lower[2 * i] + lower[2 * i + 1]


cdef vector_pass cells_from_chroma(bytes_in samples, shorts_out chroma, int count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        chroma[i] = 4 * samples[i] - 512


cdef vector_pass average_rows(
    bytes_in upper, bytes_in lower, bytes_out mean, int count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        mean[i] = (upper[i] + lower[i] + 1) >> 1


cdef vector_pass cells_from_bgr(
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


cdef void gather_cells(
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


cdef vector_pass add_mismatch(
    shorts_in seen, shorts_in expected, int step, int rows, int count, int* total
) noexcept nogil:
    cdef Py_ssize_t i, row
    cdef int mismatch = 0
    for row in range(rows):
        for i in range(row * step, row * step + count):
            mismatch += least(size_of(seen[i] - expected[i]), SHAKE_CAP)
    total[0] = mismatch


cdef inline int shake_reach(Grid grid) noexcept nogil:
    return min(<int>MAX_SHAKE, grid.width // 12, grid.height // 8)


cdef int mismatch_at(Grid grid, int16_t* seen, int16_t* expected, int x, int y) noexcept nogil:
    """How badly a few rows fit when moved by whole cells: their mean difference, in 256ths."""
    cdef int inset = shake_reach(grid) + 1, total
    cdef int height = grid.height - 2 * inset, width = grid.width - 2 * inset
    cdef int rows = min(<int>SHAKE_ROWS, height), at = inset * (grid.stride + 1)
    if width > LANES:
        width &= -LANES
    add_mismatch(
        seen + at + y * grid.stride + x, expected + at, height // rows * grid.stride, rows, width,
        &total,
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


cdef int recall(
    uint16_t* known, Grid grid, int16_t* seen, int16_t* expected, int x, int y
) noexcept nogil:
    """`mismatch_at`, measured once for each place. `known` holds it plus one, or 0."""
    cdef int place = SHAKE_SPAN * SHAKE_SPAN // 2 + y * SHAKE_SPAN + x
    if known[place] == 0:
        known[place] = mismatch_at(grid, seen, expected, x, y) + 1
    return known[place] - 1


cdef Shift find_shake(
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
    if least_mismatch > NO_FIT:
        return Shift(0, 0)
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


cdef vector_pass pixels_from_scores(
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


cdef void draw_mask(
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
