# What each cell has learned, and how it goes on learning.
#
# An open cell follows the frame and learns how far each cue strays. A covered one follows only the
# light, until what covers it has kept still for long enough to take its place, or has stirred for
# so long that it must be water or leaves. Every counter is clamped, so none can overflow.

cdef enum:
    # The deviation of a cue is never below its floor. These are in 16ths of `min_deviation`.
    LUMA_FLOOR = 16
    COLOUR_FLOOR = 14
    TEXTURE_FLOOR = 34
    MIN_WEIGHT = 128
    # A view with fainter edges than this, such as a thermal one, has its floors lowered to match.
    RICH_EDGE = 56
    MIN_CONTRAST = 102

    # A weight falls for surprise beyond the usual, and creeps up otherwise; in 65536ths a tick.
    USUAL_SURPRISE = 16
    MAX_EXCESS = 43
    WEIGHT_FALL = 440
    WEIGHT_RISE = 656
    UNSETTLED_RISE = 8  # more, times the square of what trust lacks of SETTLED_TRUST
    # Leaves in a gust make a faint patch that both gains and loses edges. It teaches at once, or a
    # gust would always be over before its unrest had grown.
    FAINT_PATCH = 12000
    RUSTLING_FALL = 600

    # In ticks. At first even covered cells learn their deviation.
    OPEN_TICKS = 8
    # Trust is how long the background has been seen. It earns the patience to wait for its return.
    NEW_TRUST = 2  # below these two, a cell follows the frame faster
    YOUNG_TRUST = 8
    SETTLED_TRUST = 24
    FULL_TRUST = 80
    SHAKEN_TRUST = 6
    MIN_WAIT = 13
    DOUBTFUL_PACE = 8  # how much faster than an object a doubtful patch is absorbed
    GHOST_TICKS = 2  # and about how long a ghost takes
    MAX_STEP = 8000

    SHAKING_LIGHT = 19661  # a change by this share, in 65536ths, leaves the background in doubt
    ALIKE = 56  # a cell that differs less from its candidate has kept still
    # Unrest grows while a covered cell stirs, more slowly under a strong object, else it fades.
    STRONG_OBJECT = 14400
    STIR = 10
    STRONG_STIR = 3
    CALM = 4
    MIN_PATIENCE = 32
    PATIENCE_BY_TRUST = 5
    MAX_PATIENCE = 320

    # What the `watch_` passes tell `follow` and `reweigh` about a cell.
    HELD = 0
    STIRRING = 1
    RUSTLING = 2
    OPEN = 3
    REPLACED = 4


cdef struct Pace:
    # What one update amounts to, given the ticks since the last.
    int16_t ticks
    int16_t absorb
    int16_t doubtful_step
    int16_t ghost_step
    int16_t ghost_wait
    int16_t new_rate
    int16_t young_rate
    int16_t rate
    int16_t rise


cdef vector_pass add_distance(
    shorts_in seen, shorts_in candidate, shorts_out distance, int count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        distance[i] += size_of(seen[i] - candidate[i])


cdef vector_pass watch_unrest(
    bytes_in cover, shorts_in distance, shorts_in wide, shorts_in trust, shorts_out unrest,
    shorts_out hidden, shorts_out states, Pace pace, int count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t patience, stir, level, waited, state, faint
    for i in range(count):
        state = pick(cover[i] == CLEAR, OPEN, pick(distance[i] < ALIKE, HELD, STIRRING))
        patience = least(MIN_PATIENCE + trust[i] * PATIENCE_BY_TRUST, MAX_PATIENCE)
        stir = pick(wide[i] > STRONG_OBJECT, STRONG_STIR * pace.ticks, STIR * pace.ticks)
        level = unrest[i] + pick(state == STIRRING, stir, -CALM * pace.ticks)
        unrest[i] = level = clamp(level, 0, patience + (patience >> 1))
        waited = hidden[i] + pick(state == OPEN, -CALM * pace.ticks, pace.ticks)
        hidden[i] = waited = clamp(waited, 0, pace.absorb)
        faint = pick(cover[i] == DOUBTFUL, FAINT_PATCH, 0)
        state = pick((state == STIRRING) & (wide[i] < faint), RUSTLING, state)
        states[i] = pick((level > patience) | (waited == pace.absorb), OPEN, state)


cdef vector_pass set_rates(
    shorts_in trust, shorts_out rates, shorts_out rises, Pace pace, int count
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t rate, unsettled
    for i in range(count):
        rate = pick(trust[i] < YOUNG_TRUST, pace.young_rate, pace.rate)
        rates[i] = pick(trust[i] < NEW_TRUST, pace.new_rate, rate)
        unsettled = most(SETTLED_TRUST - trust[i], 0)
        rises[i] = pace.rise + unsettled * unsettled * UNSETTLED_RISE


cdef vector_pass watch_stillness(
    bytes_in cover, shorts_in distance, shorts_in hidden, shorts_in known, shorts_in expected,
    shorts_out trust, shorts_out stillness, shorts_out states, Pace pace, int count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t verdict, luma, seen_for, step, still_for, wait, loss
    cdef bint shaken, replaced
    for i in range(count):
        verdict, luma, seen_for = cover[i], known[i] >> FINE, trust[i]
        shaken = size_of(expected[i] - luma) > <int16_t>(scaled(luma, SHAKING_LIGHT) + 8)
        seen_for = least(
            seen_for + pick(verdict == CLEAR, pace.ticks, 0), pick(shaken, SHAKEN_TRUST, FULL_TRUST)
        )

        # What is left of a half-absorbed ghost may look like an object, so it loses trust too.
        seen_for = pick(verdict == GHOST, seen_for >> 1, seen_for)
        step = pick(verdict == DOUBTFUL, pace.doubtful_step, pace.ticks)
        step = pick(verdict == GHOST, pace.ghost_step, step)
        still_for = stillness[i]
        loss = pick(verdict == GHOST, still_for, (still_for >> 2) + pace.ticks)
        still_for += pick(distance[i] < ALIKE, step, -loss)
        still_for = pick(verdict == CLEAR, 0, clamp(still_for, 0, 32767 - MAX_STEP))

        wait = least(seen_for + (<int16_t>(seen_for * seen_for) >> 4), pace.absorb)
        wait = pick(seen_for == FULL_TRUST, pace.absorb, wait)
        wait += pick(verdict == GHOST, pace.ghost_wait, MIN_WAIT)
        wait = pick(hidden[i] == pace.absorb, -1, wait)
        replaced = still_for > pick(distance[i] < ALIKE, wait, 32767)
        stillness[i] = pick(replaced, 0, still_for)
        trust[i] = pick(replaced, least(seen_for, SHAKEN_TRUST), seen_for)
        states[i] = pick(replaced, REPLACED, states[i])


cdef vector_pass follow(
    shorts_in seen, shorts_in expected, shorts_in states, shorts_in rates, shorts_in distance,
    shorts_in stillness, shorts_out known, shorts_out candidate, int count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t gap, followed, nudged
    for i in range(count):
        gap = pick(states[i] == OPEN, seen[i], expected[i]) - (known[i] >> FINE)
        # A rate is at most a half, so this never overshoots; the last bit is rounded.
        followed = known[i] + (<int16_t>(scaled(gap << (FINE + 1), rates[i]) + 1) >> 1)
        known[i] = pick(states[i] == REPLACED, seen[i] << FINE, followed)
        nudged = candidate[i] + (<int16_t>(seen[i] - candidate[i] + 2) >> 2)
        nudged = pick(distance[i] < ALIKE, nudged, candidate[i])
        candidate[i] = pick(stillness[i] == 0, seen[i], nudged)


cdef vector_pass reweigh(
    shorts_in surprises, shorts_in states, shorts_in rises, shorts_out weights,
    int16_t stirring_fall, int16_t ceiling, int count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t excess, loss
    for i in range(count):
        excess = clamp(surprises[i] - USUAL_SURPRISE, 0, MAX_EXCESS)
        loss = pick(states[i] == STIRRING, excess * stirring_fall, 0)
        loss = pick(states[i] == RUSTLING, excess * RUSTLING_FALL, loss)
        loss = pick(states[i] == OPEN, excess * WEIGHT_FALL - rises[i], loss)
        weights[i] = clamp(weights[i] - scaled(weights[i], loss), MIN_WEIGHT, ceiling)


cdef vector_pass add_edges(
    shorts_in known, Py_ssize_t stride, int count, int64_t* total
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int edges = 0
    for i in range(count):
        edges += <int16_t>(
            size_of(known[i + 1] - known[i - 1]) + size_of(known[i + stride] - known[i - stride])
        )
    total[0] += edges


cdef inline int16_t following_rate(int ticks, int span) noexcept nogil:
    return min(65536 * ticks // (span + ticks), 32767)


@cython.final
cdef class Background:
    cdef Grid grid
    cdef bint chroma
    cdef int floor, adapt_ticks, absorb_ticks
    cdef int contrast
    cdef Colours known, candidate
    cdef Cues weights
    cdef int16_t* trust
    cdef int16_t* stillness  # how long the candidate has kept still, faster for a worse verdict
    cdef int16_t* unrest
    cdef int16_t* hidden  # how long the cell has been covered
    cdef int16_t* distance
    cdef int16_t* states
    cdef int16_t* rates
    cdef int16_t* rises

    def __init__(self, Grid grid, bint chroma, int floor, int adapt_ticks, int absorb_ticks):
        self.grid, self.chroma = grid, chroma
        self.floor, self.adapt_ticks, self.absorb_ticks = floor, adapt_ticks, absorb_ticks
        self.known, self.candidate = colour_planes(grid, "known"), colour_planes(grid, "candidate")
        self.weights = cue_planes(grid, "weight")
        self.trust, self.stillness = grid.shorts("trust"), grid.shorts("stillness")
        self.unrest, self.hidden = grid.shorts("unrest"), grid.shorts("hidden")
        self.distance, self.states = grid.shorts("distance"), grid.shorts("states")
        self.rates, self.rises = grid.shorts("rates"), grid.shorts("rises")

    cdef void start(self, Colours seen) noexcept nogil:
        cdef int i
        copy_colours(self.grid, seen, self.candidate, self.chroma)
        for i in range(self.grid.count):
            self.known.y[i] = seen.y[i] * (1 << FINE)
            self.known.u[i] = seen.u[i] * (1 << FINE)
            self.known.v[i] = seen.v[i] * (1 << FINE)
            self.trust[i] = self.stillness[i] = self.unrest[i] = self.hidden[i] = 0
        self.measure_contrast()
        cdef int16_t luma = self.ceiling(LUMA_FLOOR), colour = self.ceiling(COLOUR_FLOOR)
        cdef int16_t texture = self.ceiling(TEXTURE_FLOOR)
        for i in range(self.grid.count):
            self.weights.brighter[i] = self.weights.darker[i] = luma
            self.weights.colour[i], self.weights.texture[i] = colour, texture

    cdef void measure_contrast(self) noexcept nogil:
        cdef int y, stride = self.grid.stride, rows = (self.grid.height - 1) // BLOCK + 1
        cdef int64_t edges = 0
        extend(self.grid, self.known.y)
        for y in range(rows):
            add_edges(self.known.y + y * BLOCK * stride, stride, self.grid.width, &edges)
        edges = edges * (FULL_CONTRAST >> FINE) // (RICH_EDGE * rows * self.grid.width)
        self.contrast = bounded(edges, MIN_CONTRAST, FULL_CONTRAST)

    cdef int16_t ceiling(self, int sixteenths) noexcept nogil:
        """The weight of a cue whose deviation is at its floor."""
        cdef int weight = (UNIT_WEIGHT * 4 * 16 * FULL_CONTRAST) // (
            self.floor * sixteenths * self.contrast
        )
        return bounded(weight, MIN_WEIGHT, UNIT_WEIGHT // 2)

    cdef void update(
        self, Colours seen, Evidence evidence, uint8_t* cover, int at, int count, int ticks, int age
    ) noexcept nogil:
        """Learn from `count` cells, `ticks` after their last update and `age` after the first."""
        cdef int ghost_pace = self.absorb_ticks // GHOST_TICKS + MIN_WAIT
        cdef Pace pace = Pace(
            ticks, self.absorb_ticks, DOUBTFUL_PACE * ticks,
            min(ghost_pace * ticks, <int>MAX_STEP), ghost_pace,
            following_rate(ticks, min(1, self.adapt_ticks)),
            following_rate(ticks, min(5, self.adapt_ticks)),
            following_rate(ticks, self.adapt_ticks), WEIGHT_RISE * min(ticks, 4),
        )
        cdef int16_t* distance = self.distance + at
        cdef int16_t* states = self.states + at
        memset(distance, 0, count * sizeof(int16_t))
        add_distance(seen.y + at, self.candidate.y + at, distance, count)
        if self.chroma:
            add_distance(seen.u + at, self.candidate.u + at, distance, count)
            add_distance(seen.v + at, self.candidate.v + at, distance, count)
        watch_unrest(
            cover + at, distance, evidence.wide + at, self.trust + at, self.unrest + at,
            self.hidden + at, states, pace, count,
        )
        set_rates(self.trust + at, self.rates + at, self.rises + at, pace, count)
        watch_stillness(
            cover + at, distance, self.hidden + at, self.known.y + at, evidence.expected.y + at,
            self.trust + at, self.stillness + at, states, pace, count,
        )
        self.follow(seen.y, evidence.expected.y, self.known.y, self.candidate.y, at, count)
        if self.chroma:
            self.follow(seen.u, evidence.expected.u, self.known.u, self.candidate.u, at, count)
            self.follow(seen.v, evidence.expected.v, self.known.v, self.candidate.v, at, count)

        cdef Cues surprises = evidence.surprises
        cdef int16_t stirring = WEIGHT_FALL // 3 if age < OPEN_TICKS else 0
        self.reweigh(surprises.brighter, self.weights.brighter, LUMA_FLOOR, stirring, at, count)
        self.reweigh(surprises.darker, self.weights.darker, LUMA_FLOOR, stirring, at, count)
        self.reweigh(surprises.texture, self.weights.texture, TEXTURE_FLOOR, stirring, at, count)
        if self.chroma:
            self.reweigh(surprises.colour, self.weights.colour, COLOUR_FLOOR, stirring, at, count)

    cdef inline void follow(
        self, int16_t* seen, int16_t* expected, int16_t* known, int16_t* candidate, int at,
        int count,
    ) noexcept nogil:
        follow(
            seen + at, expected + at, self.states + at, self.rates + at, self.distance + at,
            self.stillness + at, known + at, candidate + at, count,
        )

    cdef inline void reweigh(
        self, int16_t* surprises, int16_t* weights, int floor, int16_t stirring_fall, int at,
        int count,
    ) noexcept nogil:
        reweigh(
            surprises + at, self.states + at, self.rises + at, weights + at, stirring_fall,
            self.ceiling(floor), count,
        )
