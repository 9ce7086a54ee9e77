# The gain of each block of 8x8 cells, and the tint of the view.

from libc.stdint cimport int16_t, int64_t, uint8_t

from common.gains cimport GAIN_BITS, MAX_GAIN, MIN_GAIN, UNIT_GAIN, update_gains
from common.grid cimport (
    Colours, Grid, extend, grid_of, new_colours, new_shorts, quantile, whole_vectors,
)
from common.vectors cimport (
    bounded, bytes_in, least, most, shorts_in, shorts_out, size_of, vector_pass,
)

cdef enum:
    FINE = 4  # the background has this many more bits than a cell, so that it can move slowly
    MAX_TINT = 255
    LOCAL_MEMORY = 32768 * 7 // 8
    BLOCK = 8
    SAMPLES = BLOCK * BLOCK // 2  # every second row
    MAX_COVERED_SAMPLES = 3
    # Below this mean chroma of a block's samples the view has no colour to go by.
    GREY_CHROMA = 3 * SAMPLES


# Gains: the likeliest, and the range of those around it.
cdef struct Gains:
    int16_t* gain
    int16_t* low
    int16_t* high


cdef struct Light:
    Grid cells, blocks
    bint chroma, colourful
    int16_t overall, tint_u, tint_v
    Colours seen, known  # sums of each block's samples, in the frame and in the background
    Colours own  # each block's gain and tints, by its own samples
    int16_t* covered
    int16_t* counted
    int16_t* columns
    Gains of_blocks, of_row


cdef inline Gains new_gains(Grid grid, dict planes, str name) except *:
    return Gains(
        new_shorts(grid, planes, name + "_gain"), new_shorts(grid, planes, name + "_low"),
        new_shorts(grid, planes, name + "_high"),
    )


cdef inline Light new_light(Grid cells, dict planes, bint chroma) except *:
    cdef Grid blocks = grid_of((cells.width - 1) // BLOCK + 1, (cells.height - 1) // BLOCK + 1)
    cdef Grid row = grid_of(cells.width, 1)
    cdef Light light = Light(
        cells, blocks, chroma, False, 0, 0, 0, new_colours(blocks, planes, "block_seen"),
        new_colours(blocks, planes, "block_known"), new_colours(blocks, planes, "block_own"),
        new_shorts(blocks, planes, "covered"), new_shorts(blocks, planes, "counted"),
        new_shorts(row, planes, "columns"), new_gains(blocks, planes, "block"),
        new_gains(row, planes, "row"),
    )
    planes["counted"][:] = -1
    return light


cdef inline vector_pass sum_columns(
    shorts_in cells, shorts_out sums, int step, int count
) noexcept nogil:
    cdef Py_ssize_t i, row = step
    for i in range(count):
        sums[i] = cells[i] + cells[i + row] + cells[i + 2 * row] + cells[i + 3 * row]


cdef inline vector_pass sum_model_columns(
    shorts_in cells, shorts_out sums, int step, int count
) noexcept nogil:
    cdef Py_ssize_t i, row = step
    for i in range(count):
        sums[i] = (
            (cells[i] >> FINE) + (cells[i + row] >> FINE)
            + (cells[i + 2 * row] >> FINE) + (cells[i + 3 * row] >> FINE)
        )


cdef inline vector_pass count_columns(
    bytes_in cells, shorts_out sums, int step, int count
) noexcept nogil:
    cdef Py_ssize_t i, row = step
    for i in range(count):
        sums[i] = <uint8_t>(
            (cells[i] != 0) + (cells[i + row] != 0)
            + (cells[i + 2 * row] != 0) + (cells[i + 3 * row] != 0)
        )


cdef inline vector_pass sum_blocks(shorts_in columns, shorts_out sums, int width) noexcept nogil:
    # A last block that would stick out overlaps its neighbour instead.
    cdef Py_ssize_t block, i, left
    cdef int16_t total
    for block in range((width + BLOCK - 1) // BLOCK):
        left, total = min(block * BLOCK, width - BLOCK), 0
        for i in range(BLOCK):
            total += columns[left + i]
        sums[block] = total


cdef inline vector_pass bracket_gains(
    shorts_in local, int16_t overall, shorts_out low, shorts_out high, int stride, int count
) noexcept nogil:
    cdef Py_ssize_t i, row, column
    cdef int16_t lowest, highest
    for i in range(count):
        lowest = highest = overall
        for row in range(-1, 2):
            for column in range(-1, 2):
                lowest = least(lowest, local[i + row * stride + column])
                highest = most(highest, local[i + row * stride + column])
        low[i], high[i] = lowest, highest


cdef inline vector_pass widen_blocks(shorts_in blocks, shorts_out cells, int count) noexcept nogil:
    cdef Py_ssize_t block, i
    for block in range(count):
        for i in range(BLOCK):
            cells[block * BLOCK + i] = blocks[block]


cdef inline void sum_row(
    Light* light, int16_t* seen, int16_t* known, int16_t* seen_sums, int16_t* known_sums
) noexcept nogil:
    cdef int width = light.cells.width, step = 2 * light.cells.stride
    sum_columns(seen, light.columns, step, whole_vectors(width))
    sum_blocks(light.columns, seen_sums, width)
    sum_model_columns(known, light.columns, step, whole_vectors(width))
    sum_blocks(light.columns, known_sums, width)


cdef inline int16_t tint(int seen, int known, int gain) noexcept nogil:
    """The change of chroma in a cell that the gain does not explain."""
    return (seen - (known * gain >> GAIN_BITS) + SAMPLES // 2) >> 5


cdef inline void measure_blocks(
    Light* light, Colours seen, Colours known, uint8_t* foreground
) noexcept nogil:
    """Find each block's own gain and tints, and how much of it the last mask covers."""
    cdef int y, at, cell, gain, width = light.cells.width, step = 2 * light.cells.stride
    cdef int64_t chroma = 0
    for y in range(light.blocks.height):
        cell = min(y * BLOCK, light.cells.height - BLOCK) * light.cells.stride
        at = y * light.blocks.stride
        sum_row(light, seen.y + cell, known.y + cell, light.seen.y + at, light.known.y + at)
        if light.chroma:
            sum_row(light, seen.u + cell, known.u + cell, light.seen.u + at, light.known.u + at)
            sum_row(light, seen.v + cell, known.v + cell, light.seen.v + at, light.known.v + at)
        count_columns(foreground + cell, light.columns, step, whole_vectors(width))
        sum_blocks(light.columns, light.covered + at, width)
        for at in range(at, at + light.blocks.width):
            # Two grey levels on both sides keep the ratio of near-black blocks steady.
            gain = (light.seen.y[at] + 8 * SAMPLES) * UNIT_GAIN // (light.known.y[at] + 8 * SAMPLES)
            light.own.y[at] = gain = bounded(gain, MIN_GAIN, MAX_GAIN)
            if light.chroma:
                light.own.u[at] = tint(light.seen.u[at], light.known.u[at], gain)
                light.own.v[at] = tint(light.seen.v[at], light.known.v[at], gain)
                chroma += size_of(light.seen.u[at]) + size_of(light.seen.v[at])
    light.colourful = chroma > <int64_t>GREY_CHROMA * light.blocks.width * light.blocks.height


cdef inline void estimate_light(
    Light* light, Colours seen, Colours known, uint8_t* foreground
) noexcept nogil:
    cdef Grid blocks = light.blocks
    cdef Gains gains = light.of_blocks
    measure_blocks(light, seen, known, foreground)
    light.overall = update_gains(
        blocks, light.own.y, light.counted, light.covered, MAX_COVERED_SAMPLES, gains.gain,
        light.overall, LOCAL_MEMORY,
    )
    if light.chroma:
        light.tint_u = quantile(blocks, light.own.u, light.counted, 50, -MAX_TINT, MAX_TINT)
        light.tint_v = quantile(blocks, light.own.v, light.counted, 50, -MAX_TINT, MAX_TINT)
    extend(blocks, gains.gain)
    bracket_gains(gains.gain, light.overall, gains.low, gains.high, blocks.stride, blocks.count)


cdef inline void spread_along_row(Light* light, int block_row) noexcept nogil:
    """Set `of_row`, the gains of each cell in the rows that these blocks span."""
    cdef int first = block_row * light.blocks.stride, count = light.blocks.width
    widen_blocks(light.of_blocks.gain + first, light.of_row.gain, count)
    widen_blocks(light.of_blocks.low + first, light.of_row.low, count)
    widen_blocks(light.of_blocks.high + first, light.of_row.high, count)
