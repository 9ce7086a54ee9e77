# The change of light in each block of 8x8 cells, told by the blocks that co-occur with it (CPB).
#
# A block cannot say itself whether it is darker for a cloud or for a coat. So it has one supporter
# in each of 4x3 regions of the view, too spread out for one object to cover, and takes the median
# of their gains. A median of its neighbours then adds light that is local.

cdef enum:
    BLOCK = 8
    SAMPLES = BLOCK * BLOCK // 2  # every second row
    SUPPORTERS = 12
    HALF = SUPPORTERS // 2
    MIN_VOTERS = 3
    MAX_COVERED_SAMPLES = 3
    MIN_GAIN = UNIT_GAIN // 16
    MAX_GAIN = 6 * UNIT_GAIN
    # Below this mean chroma of a block's samples the view has no colour to go by.
    GREY_CHROMA = 3 * SAMPLES


cdef vector_pass sum_columns(
    shorts_in cells, shorts_out sums, int step, int count
) noexcept nogil:
    cdef Py_ssize_t i, row = step
    for i in range(count):
        sums[i] = cells[i] + cells[i + row] + cells[i + 2 * row] + cells[i + 3 * row]


cdef vector_pass sum_model_columns(
    shorts_in cells, shorts_out sums, int step, int count
) noexcept nogil:
    cdef Py_ssize_t i, row = step
    for i in range(count):
        sums[i] = (
            (cells[i] >> FINE) + (cells[i + row] >> FINE)
            + (cells[i + 2 * row] >> FINE) + (cells[i + 3 * row] >> FINE)
        )


cdef vector_pass count_columns(bytes_in cells, shorts_out sums, int step, int count) noexcept nogil:
    cdef Py_ssize_t i, row = step
    for i in range(count):
        sums[i] = <uint8_t>(
            (cells[i] != 0) + (cells[i + row] != 0)
            + (cells[i + 2 * row] != 0) + (cells[i + 3 * row] != 0)
        )


cdef vector_pass sum_blocks(shorts_in columns, shorts_out sums, int width) noexcept nogil:
    # A last block that would stick out overlaps its neighbour instead.
    cdef Py_ssize_t block, i, left
    cdef int16_t total
    for block in range((width + BLOCK - 1) // BLOCK):
        left, total = min(block * BLOCK, width - BLOCK), 0
        for i in range(BLOCK):
            total += columns[left + i]
        sums[block] = total


cdef inline void sort_half(shorts_in column, Py_ssize_t stride, int16_t* ordered) noexcept nogil:
    cdef Py_ssize_t row, place
    cdef int16_t value, held
    for row in range(HALF):
        ordered[row] = 32767
    for row in range(HALF):
        value = column[row * stride]
        for place in range(HALF):
            held = ordered[place]
            ordered[place], value = least(held, value), most(held, value)


cdef vector_pass find_medians(shorts_in rows, shorts_out medians, Py_ssize_t length) noexcept nogil:
    """The upper middle of each column of twelve rows."""
    # gcc will unroll a sort of six, but not of twelve, and so vectorise across the columns.
    cdef int16_t[HALF] upper, lower
    cdef Py_ssize_t i, place
    cdef int16_t median
    for i in range(length):
        sort_half(rows + i, length, upper)
        sort_half(rows + HALF * length + i, length, lower)
        median = 32767
        for place in range(HALF):
            median = least(median, most(upper[place], lower[HALF - 1 - place]))
        medians[i] = median


cdef vector_pass bracket_gains(
    shorts_in local, shorts_in far, shorts_out low, shorts_out high, int stride, int count
) noexcept nogil:
    cdef Py_ssize_t i, row, column
    cdef int16_t lowest, highest, slack
    for i in range(count):
        lowest = highest = far[i]
        for row in range(-1, 2):
            for column in range(-1, 2):
                lowest = least(lowest, local[i + row * stride + column])
                highest = most(highest, local[i + row * stride + column])
        # The larger the change, the less alike surfaces respond to it.
        slack = size_of(local[i] - UNIT_GAIN) >> 3
        low[i], high[i] = most(lowest - slack, 0), highest + slack


cdef vector_pass widen_blocks(shorts_in blocks, shorts_out cells, int count) noexcept nogil:
    cdef Py_ssize_t block, i
    for block in range(count):
        for i in range(BLOCK):
            cells[block * BLOCK + i] = blocks[block]


cdef struct Lighting:
    int16_t* gain
    int16_t* low
    int16_t* high
    int16_t* tint_u
    int16_t* tint_v


@cython.final
cdef class Light:
    cdef Grid cells, blocks
    cdef bint chroma, colourful
    cdef Colours seen, known  # sums of each block's samples, in the frame and in the background
    cdef Colours own  # each block's gain and tints, by its own samples
    cdef int16_t* covered
    cdef int16_t* far
    cdef int16_t* credible
    cdef Lighting of_blocks, of_row
    cdef int16_t* columns
    cdef int16_t* ballots
    cdef int32_t* supporters
    cdef object scratch, supporter_table

    def __init__(self, Grid cells, bint chroma):
        self.cells, self.chroma = cells, chroma
        cdef Grid blocks = Grid((cells.width - 1) // BLOCK + 1, (cells.height - 1) // BLOCK + 1)
        self.blocks = blocks
        self.seen, self.known = colour_planes(blocks, "seen"), colour_planes(blocks, "known")
        self.own = colour_planes(blocks, "own")
        self.covered, self.far = blocks.shorts("covered"), blocks.shorts("far")
        self.credible = blocks.shorts("credible")
        self.of_blocks = Lighting(
            blocks.shorts("gain"), blocks.shorts("low"), blocks.shorts("high"),
            blocks.shorts("tint_u"), blocks.shorts("tint_v"),
        )
        cdef int row = whole_vectors(cells.width)
        self.scratch = np.zeros(6 * row + 3 * (SUPPORTERS + 1) * blocks.count, np.int16)
        cdef int16_t* rows = <int16_t*>address_of(self.scratch)
        self.of_row = Lighting(rows, rows + row, rows + 2 * row, rows + 3 * row, rows + 4 * row)
        self.columns, self.ballots = rows + 5 * row, rows + 6 * row
        self.supporter_table = np.zeros((blocks.count, SUPPORTERS), np.int32)
        self.supporters = <int32_t*>address_of(self.supporter_table)

    cdef void measure(self, Colours seen, Colours known, uint8_t* foreground) noexcept nogil:
        """Find each block's own gain and tints, and whether the last mask covers it."""
        cdef int y, block, cell, gain, width = self.cells.width
        cdef int64_t chroma = 0
        for y in range(self.blocks.height):
            cell = min(y * BLOCK, self.cells.height - BLOCK) * self.cells.stride
            block = y * self.blocks.stride
            self.sum_row(seen.y + cell, known.y + cell, self.seen.y + block, self.known.y + block)
            if self.chroma:
                self.sum_row(
                    seen.u + cell, known.u + cell, self.seen.u + block, self.known.u + block
                )
                self.sum_row(
                    seen.v + cell, known.v + cell, self.seen.v + block, self.known.v + block
                )
            count_columns(
                foreground + cell, self.columns, 2 * self.cells.stride, whole_vectors(width)
            )
            sum_blocks(self.columns, self.covered + block, width)
            for block in range(block, block + self.blocks.width):
                self.covered[block] = self.covered[block] > MAX_COVERED_SAMPLES
                # Two grey levels on both sides keep the ratio of near-black blocks steady.
                gain = (
                    (self.seen.y[block] + 8 * SAMPLES) * UNIT_GAIN
                    // (self.known.y[block] + 8 * SAMPLES)
                )
                self.own.y[block] = gain = bounded(gain, MIN_GAIN, MAX_GAIN)
                if self.chroma:
                    self.own.u[block] = tint(self.seen.u[block], self.known.u[block], gain)
                    self.own.v[block] = tint(self.seen.v[block], self.known.v[block], gain)
                    chroma += size_of(self.seen.u[block]) + size_of(self.seen.v[block])
        self.colourful = chroma > <int64_t>GREY_CHROMA * self.blocks.width * self.blocks.height

    cdef inline void sum_row(
        self, int16_t* seen, int16_t* known, int16_t* seen_sums, int16_t* known_sums
    ) noexcept nogil:
        cdef int width = self.cells.width, step = 2 * self.cells.stride
        sum_columns(seen, self.columns, step, whole_vectors(width))
        sum_blocks(self.columns, seen_sums, width)
        sum_model_columns(known, self.columns, step, whole_vectors(width))
        sum_blocks(self.columns, known_sums, width)

    cdef void estimate(self) noexcept nogil:
        cdef int count = self.blocks.count, stride = self.blocks.stride, block, neighbour
        cdef int length = 3 * count if self.chroma else count
        self.collect_ballots(length)
        cdef int16_t* medians = self.ballots + SUPPORTERS * length
        find_medians(self.ballots, medians, length)
        memcpy(self.far, medians, count * sizeof(int16_t))
        if self.chroma:
            memcpy(self.of_blocks.tint_u, medians + count, count * sizeof(int16_t))
            memcpy(self.of_blocks.tint_v, medians + 2 * count, count * sizeof(int16_t))
        credit_gains(self.own.y, self.far, self.covered, self.credible, count)
        extend(self.blocks, self.credible)
        for neighbour in range(9):
            block = (neighbour // 3 - 1) * stride + neighbour % 3 - 1
            memcpy(self.ballots + neighbour * count, self.credible + block, count * sizeof(int16_t))
        # Two ballots below every gain and one above make the nine up to twelve.
        memset(self.ballots + 9 * count, 0, 2 * count * sizeof(int16_t))
        memset(self.ballots + 11 * count, 0x7F, count * sizeof(int16_t))
        find_medians(self.ballots, self.of_blocks.gain, count)
        extend(self.blocks, self.of_blocks.gain)
        bracket_gains(
            self.of_blocks.gain, self.far, self.of_blocks.low, self.of_blocks.high, stride, count
        )

    cdef void collect_ballots(self, Py_ssize_t length) noexcept nogil:
        """A row for each region. Covered supporters vote low and high by turns, so they cancel."""
        cdef Py_ssize_t y, block, region, voter, absent, count = self.blocks.count
        cdef int16_t abstention
        cdef int16_t* ballot
        cdef const int32_t* voters
        cdef const int16_t* covered = self.covered
        cdef Colours own = self.own
        cdef bint chroma = self.chroma
        for y in range(self.blocks.height):
            for block in range(y * self.blocks.stride, y * self.blocks.stride + self.blocks.width):
                voters, absent = self.supporters + block * SUPPORTERS, 0
                for region in range(SUPPORTERS):
                    voter, ballot = voters[region], self.ballots + region * length + block
                    absent += covered[voter]
                    ballot[0] = own.y[voter]
                    if chroma:
                        ballot[count], ballot[2 * count] = own.u[voter], own.v[voter]
                if 0 < absent <= SUPPORTERS - MIN_VOTERS:
                    abstention = -32767
                    for region in range(SUPPORTERS):
                        if covered[voters[region]]:
                            ballot = self.ballots + region * length + block
                            ballot[0] = abstention
                            if chroma:
                                ballot[count] = ballot[2 * count] = abstention
                            abstention = -abstention

    cdef void spread_along_row(self, int block_row) noexcept nogil:
        """Set `of_row`, the lighting of each cell in the rows that these blocks span."""
        cdef int first = block_row * self.blocks.stride, count = self.blocks.width
        widen_blocks(self.of_blocks.gain + first, self.of_row.gain, count)
        widen_blocks(self.of_blocks.low + first, self.of_row.low, count)
        widen_blocks(self.of_blocks.high + first, self.of_row.high, count)
        if self.chroma:
            widen_blocks(self.of_blocks.tint_u + first, self.of_row.tint_u, count)
            widen_blocks(self.of_blocks.tint_v + first, self.of_row.tint_v, count)


cdef inline int16_t tint(int seen, int known, int gain) noexcept nogil:
    """The change of chroma in a cell that the gain does not explain."""
    return (seen - (known * gain >> GAIN_BITS) + SAMPLES // 2) >> 5


cdef vector_pass credit_gains(
    shorts_in own, shorts_in far, shorts_in covered, shorts_out credible, int count
) noexcept nogil:
    # An object that has only just entered is in no mask yet, so a block is believed only so far.
    cdef Py_ssize_t i
    cdef int16_t ratio, highest
    for i in range(count):
        highest = far[i] + least(far[i] >> 1, UNIT_GAIN)
        ratio = clamp(own[i], far[i] - scaled(far[i], 21845), highest)
        credible[i] = pick(covered[i] != 0, far[i], ratio)
