# What each cell has learned, and how it goes on learning.
#
# An open cell follows the frame and learns how far each cue strays. A covered one follows only the
# light, until what covers it has kept still for long enough to take its place, or has been there
# for `absorb_s`. Under an object that the caller holds, no such time runs.
# Every counter is clamped, so none can overflow.

from libc.stdint cimport int16_t, int64_t, uint8_t
from libc.string cimport memset

from common.grid cimport (
    Colours, Grid, copy_colours, extend, new_bytes, new_colours, new_shorts,
)
from common.vectors cimport (
    bounded, bytes_in, clamp, least, pick, scaled, shorts_in, shorts_out, size_of, vector_pass,
)
from fusion.evidence cimport FULL_CONTRAST, Cues, Evidence, new_cues
from fusion.light cimport BLOCK, FINE
from fusion.patches cimport CLEAR, DOUBTFUL, GHOST

cdef enum:
    UNIT_WEIGHT = 32768  # of a cue whose deviation is one grey level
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
    # Leaves in a gust make a faint patch that both gains and loses edges. It teaches at once.
    FAINT_PATCH = 12000
    RUSTLING_FALL = 300

    # Trust is how long the background has been seen, in ticks. It earns patience for its return.
    NEW_TRUST = 2  # below this, a cell follows the frame at once
    FULL_TRUST = 80
    SHAKEN_TRUST = 6
    MIN_WAIT = 13
    DOUBTFUL_PACE = 8  # how much faster than an object a doubtful patch is absorbed
    GHOST_TICKS = 2  # and about how long a ghost takes
    MAX_STEP = 8000

    SHAKING_LIGHT = 19661  # a change by this share, in 65536ths, leaves the background in doubt
    ALIKE = 56  # a cell that differs less from its candidate has kept still
    RECOVERY = 4  # how much faster the time under cover runs down than up

    # What the `watch_` passes tell `follow` and `reweigh` about a cell.
    COVERED = 0
    RUSTLING = 1
    OPEN = 2
    REPLACED = 3


cdef struct Pace:
    # What one update amounts to, given the ticks since the last.
    int16_t ticks
    int16_t absorb
    int16_t doubtful_step
    int16_t ghost_step
    int16_t ghost_wait
    int16_t new_rate
    int16_t rate
    int16_t rise


cdef struct Background:
    Grid grid
    bint chroma
    int floor, adapt_ticks, absorb_ticks, contrast
    Colours known, candidate
    Cues weights
    uint8_t* held
    int16_t* trust
    int16_t* stillness  # how long the candidate has kept still, faster for a worse verdict
    int16_t* hidden  # how long the cell has been covered
    int16_t* distance
    int16_t* states


cdef inline Background new_background(
    Grid grid, dict planes, bint chroma, int floor, int adapt_ticks, int absorb_ticks
) except *:
    return Background(
        grid, chroma, floor, adapt_ticks, absorb_ticks, 0, new_colours(grid, planes, "known"),
        new_colours(grid, planes, "candidate"), new_cues(grid, planes, "weight"),
        new_bytes(grid, planes, "held"), new_shorts(grid, planes, "trust"),
        new_shorts(grid, planes, "stillness"), new_shorts(grid, planes, "hidden"),
        new_shorts(grid, planes, "distance"), new_shorts(grid, planes, "states"),
    )


cdef inline vector_pass add_distance(
    shorts_in seen, shorts_in candidate, shorts_out distance, int count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        distance[i] += size_of(seen[i] - candidate[i])


cdef inline vector_pass watch_cover(
    bytes_in cover, bytes_in held, shorts_in distance, shorts_in wide, shorts_in trust,
    shorts_out hidden, shorts_out states, Pace pace, int count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t waited, faint, state
    for i in range(count):
        waited = hidden[i] + pick((cover[i] == CLEAR) | (held[i] != 0), -RECOVERY, 1) * pace.ticks
        hidden[i] = waited = clamp(waited, 0, pace.absorb)
        faint = pick(cover[i] == DOUBTFUL, FAINT_PATCH, 0)
        faint = pick(trust[i] < NEW_TRUST, 32767, faint)
        state = pick((distance[i] >= ALIKE) & (wide[i] < faint), RUSTLING, COVERED)
        states[i] = pick((cover[i] == CLEAR) | (waited == pace.absorb), OPEN, state)


cdef inline vector_pass watch_stillness(
    bytes_in cover, bytes_in held, shorts_in distance, shorts_in hidden, shorts_in known,
    shorts_in expected, shorts_out trust, shorts_out stillness, shorts_out states, Pace pace,
    int count,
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
        step = pick(verdict == GHOST, pace.ghost_step, pick(held[i] != 0, 0, step))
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


cdef inline vector_pass follow(
    shorts_in seen, shorts_in expected, shorts_in states, shorts_in trust, shorts_in stillness,
    shorts_out known, shorts_out candidate, Pace pace, int count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t gap, rate, followed
    for i in range(count):
        gap = pick(states[i] == OPEN, seen[i], expected[i]) - (known[i] >> FINE)
        rate = pick(trust[i] < NEW_TRUST, pace.new_rate, pace.rate)
        # A rate is at most a half, so this never overshoots; the last bit is rounded.
        followed = known[i] + (<int16_t>(scaled(gap << (FINE + 1), rate) + 1) >> 1)
        known[i] = pick(states[i] == REPLACED, seen[i] << FINE, followed)
        candidate[i] = pick(stillness[i] == 0, seen[i], candidate[i])


cdef inline vector_pass reweigh(
    shorts_in surprises, shorts_in states, bytes_in held, shorts_out weights, int16_t rise,
    int16_t ceiling, int count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t excess, loss
    for i in range(count):
        excess = clamp(surprises[i] - USUAL_SURPRISE, 0, pick(held[i] != 0, 0, MAX_EXCESS))
        loss = pick(states[i] == RUSTLING, excess * RUSTLING_FALL, 0)
        loss = pick(states[i] == OPEN, excess * WEIGHT_FALL - rise, loss)
        weights[i] = clamp(weights[i] - scaled(weights[i], loss), MIN_WEIGHT, ceiling)


cdef inline vector_pass add_edges(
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


cdef inline void measure_contrast(Background* model) noexcept nogil:
    cdef int y, stride = model.grid.stride, rows = (model.grid.height - 1) // BLOCK + 1
    cdef int64_t edges = 0
    extend(model.grid, model.known.y)
    for y in range(rows):
        add_edges(model.known.y + y * BLOCK * stride, stride, model.grid.width, &edges)
    edges = edges * (FULL_CONTRAST >> FINE) // (RICH_EDGE * rows * model.grid.width)
    model.contrast = bounded(edges, MIN_CONTRAST, FULL_CONTRAST)


cdef inline int16_t ceiling(Background* model, int floor) noexcept nogil:
    """The weight of a cue whose deviation is at its floor."""
    cdef int weight = UNIT_WEIGHT * 4 * 16 * FULL_CONTRAST // (model.floor * floor * model.contrast)
    return bounded(weight, MIN_WEIGHT, UNIT_WEIGHT // 2)


cdef inline void start_background(Background* model, Colours seen) noexcept nogil:
    cdef int i
    copy_colours(model.grid, seen, model.candidate, model.chroma)
    for i in range(model.grid.count):
        model.known.y[i] = seen.y[i] * (1 << FINE)
        model.known.u[i] = seen.u[i] * (1 << FINE)
        model.known.v[i] = seen.v[i] * (1 << FINE)
        model.trust[i] = model.stillness[i] = model.hidden[i] = 0
    measure_contrast(model)
    cdef int16_t luma = ceiling(model, LUMA_FLOOR), colour = ceiling(model, COLOUR_FLOOR)
    cdef int16_t texture = ceiling(model, TEXTURE_FLOOR)
    for i in range(model.grid.count):
        model.weights.brighter[i] = model.weights.darker[i] = luma
        model.weights.colour[i], model.weights.texture[i] = colour, texture


cdef inline void update_background(
    Background* model, Colours seen, Evidence* evidence, uint8_t* cover, int at, int count,
    int ticks,
) noexcept nogil:
    """Learn from `count` cells, `ticks` after their last update."""
    cdef int i, ghost_pace = model.absorb_ticks // GHOST_TICKS + MIN_WAIT
    cdef Pace pace = Pace(
        ticks, model.absorb_ticks, DOUBTFUL_PACE * ticks, min(ghost_pace * ticks, <int>MAX_STEP),
        ghost_pace, following_rate(ticks, 1), following_rate(ticks, model.adapt_ticks),
        WEIGHT_RISE * min(ticks, 4),
    )
    cdef Colours expected = evidence.expected, known = model.known, candidate = model.candidate
    cdef Cues surprises = evidence.surprises, weights = model.weights
    # Each of these structs is a row of planes, with colour last.
    cdef int colours = 3 if model.chroma else 1, cues = 4 if model.chroma else 3
    cdef int[4] floors = [LUMA_FLOOR, LUMA_FLOOR, TEXTURE_FLOOR, COLOUR_FLOOR]
    cdef int16_t* distance = model.distance + at
    cdef int16_t* states = model.states + at

    memset(distance, 0, count * sizeof(int16_t))
    for i in range(colours):
        add_distance(plane(&seen, i) + at, plane(&candidate, i) + at, distance, count)
    watch_cover(
        cover + at, model.held + at, distance, evidence.wide + at, model.trust + at,
        model.hidden + at, states, pace, count,
    )
    watch_stillness(
        cover + at, model.held + at, distance, model.hidden + at, known.y + at, expected.y + at,
        model.trust + at, model.stillness + at, states, pace, count,
    )
    for i in range(colours):
        follow(
            plane(&seen, i) + at, plane(&expected, i) + at, states, model.trust + at,
            model.stillness + at, plane(&known, i) + at, plane(&candidate, i) + at, pace, count,
        )
    for i in range(cues):
        reweigh(
            plane(&surprises, i) + at, states, model.held + at, plane(&weights, i) + at, pace.rise,
            ceiling(model, floors[i]), count,
        )


cdef inline int16_t* plane(void* planes, int index) noexcept nogil:
    return (<int16_t**>planes)[index]
