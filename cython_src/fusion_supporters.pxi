# Which blocks support which. At first a block takes those that look most like it, as like surfaces
# tend to lie in like light. Then, as in CPB's HoD, spares challenge them one region at a time, and
# take the seat if their gain follows the block's more closely.

cdef enum:
    FIRST_CANDIDATES = 24
    TRIAL_TICKS = 8
    # What a challenger must win by. Steady light cannot supply it, so noise never unseats a
    # supporter that proved itself under changing light.
    TRIAL_MARGIN = TRIAL_TICKS * UNIT_GAIN // 40
    TRIAL_CYCLE = SUPPORTERS * 4096


cdef struct Region:
    int corner
    int width
    int size


cdef Region region_of(Grid blocks, int region) noexcept nogil:
    cdef int column = region % 4, row = region // 4
    cdef int left = column * blocks.width // 4, top = row * blocks.height // 3
    cdef int width = max((column + 1) * blocks.width // 4 - left, 1)
    cdef int height = max((row + 1) * blocks.height // 3 - top, 1)
    return Region(top * blocks.stride + left, width, width * height)


cdef inline int candidate(Grid blocks, Region region, int number, int turn) noexcept nogil:
    """A region's blocks in scattered order, from another start for each block `number`."""
    cdef int index = (number + 7919 * turn) % region.size
    return region.corner + index // region.width * blocks.stride + index % region.width


cdef inline int unlikeness(Colours sums, int a, int b) noexcept nogil:
    cdef int chroma = size_of(sums.u[a] - sums.u[b]) + size_of(sums.v[a] - sums.v[b])
    return size_of(sums.y[a] - sums.y[b]) + 2 * chroma + ((a == b) << 20)


@cython.final
cdef class Election:
    cdef Light light
    cdef int32_t* challengers
    cdef int32_t* leads
    cdef int trial, ticks

    def __init__(self, Light light):
        self.light = light
        self.challengers = <int32_t*>light.blocks.plane("challengers", np.int32)
        self.leads = <int32_t*>light.blocks.plane("leads", np.int32)

    cdef void seat_lookalikes(self) noexcept nogil:
        cdef int width = self.light.blocks.width, stride = self.light.blocks.stride
        cdef int seat, number, block, turn, other, distance, nearest
        cdef Region region
        for seat in range(SUPPORTERS):
            region = region_of(self.light.blocks, seat)
            for number in range(width * self.light.blocks.height):
                block, nearest = number // width * stride + number % width, 1 << 30
                for turn in range(min(<int>FIRST_CANDIDATES, region.size)):
                    other = candidate(self.light.blocks, region, number, turn)
                    distance = unlikeness(self.light.seen, block, other)
                    if distance < nearest:
                        nearest = distance
                        self.light.supporters[block * SUPPORTERS + seat] = other
        self.open_trial(0)

    cdef void open_trial(self, int trial) noexcept nogil:
        cdef int width = self.light.blocks.width, stride = self.light.blocks.stride, number, block
        cdef Region region = region_of(self.light.blocks, trial % SUPPORTERS)
        self.trial, self.ticks = trial, 0
        for number in range(width * self.light.blocks.height):
            block = number // width * stride + number % width
            self.leads[block] = 0
            self.challengers[block] = candidate(
                self.light.blocks, region, number, trial // SUPPORTERS
            )

    cdef void advance(self, int ticks) noexcept nogil:
        cdef int width = self.light.blocks.width, stride = self.light.blocks.stride
        cdef int y, block, rival
        cdef const int16_t* gains = self.light.own.y
        cdef const int16_t* covered = self.light.covered
        cdef int32_t* seat
        self.ticks += ticks
        for y in range(self.light.blocks.height):
            for block in range(y * stride, y * stride + width):
                seat = self.light.supporters + block * SUPPORTERS + self.trial % SUPPORTERS
                rival = self.challengers[block]
                if rival != block and not (covered[block] | covered[seat[0]] | covered[rival]):
                    self.leads[block] += ticks * (
                        size_of(gains[block] - gains[seat[0]])
                        - size_of(gains[block] - gains[rival])
                    )
                if self.ticks >= TRIAL_TICKS and self.leads[block] > TRIAL_MARGIN:
                    seat[0] = rival
        if self.ticks >= TRIAL_TICKS:
            self.open_trial((self.trial + 1) % TRIAL_CYCLE)
