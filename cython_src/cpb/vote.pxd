# CPB's vote (equations 5 to 7), for a chunk of pixels with a lane each.
#
# b of equation 4 is the pixel's mean less the block's, so equation 5 compares two residuals, each a
# level less its own mean. Two short cuts change no mask: a bound decides a whole chunk without
# looking up a pair, and a vote stops once no lane can change sides.

from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy

from common.vectors cimport bytes_in, bytes_out, pass_part, vector_pass

# A level, or its distance from its mean, in 1/64 (-255 to 255). A difference of two fits.
ctypedef int16_t level_q6
# The square root of a tolerance in 1/64 (to 181, or 511 levels). Squaring widens it for free.
ctypedef uint8_t root_q6
# A correlation in 1/255 (0.01 to 1).
ctypedef uint8_t weight_u8

cdef enum:
    CHUNK = 32
    MAX_SUPPORTERS = 64
    STRIDE = 2  # pairs between two looks at whether a vote is decided
    CACHE_LINE = 64
    LUMA_BITS = -16
    CHROMA_BITS = -64


# The least and the greatest residual, in each channel, of some set of blocks.
cdef struct Span:
    level_q6 low[3]
    level_q6 high[3]


# What the vote needs to know of a chunk, besides its pairs. Each is a row of lanes.
cdef struct Chunk:
    level_q6 mean[3][CHUNK]
    root_q6 tightest[3][CHUNK]
    root_q6 loosest[3][CHUNK]
    int16_t total[CHUNK]  # equation 7
    int16_t limit[CHUNK]  # lambda times that, rounded down
    int32_t set_aside  # so many pairs, even the heaviest, can tip no lane's vote
    bint varied  # some pixel's pairs differ in tolerance; in a still view all are at the floor


# The pairs of a chunk: rows of lanes, in the order (pair) or (pair, channel).
cdef struct Pairs:
    uint16_t* blocks
    weight_u8* weights
    root_q6* tolerances


# The residuals of one block a lane: a half for grey, a word for colour.
cdef union Packed:
    level_q6 halves[2 * CHUNK]
    uint32_t words[CHUNK]


cdef inline level_q6 gap(level_q6 a, level_q6 b) noexcept nogil:
    cdef level_q6 difference = a - b
    return <level_q6>-difference if difference < 0 else difference


cdef inline int16_t unsteady_mask(level_q6 pixel, level_q6 block, root_q6 tolerance) noexcept nogil:
    """Equation 5, as a mask of all ones."""
    return -1 if gap(pixel, block) >= <level_q6>(tolerance * tolerance) else 0


cdef inline pass_part _bound(
    const Chunk* chunk, const level_q6* residuals, int channels, const Span* span, bytes_out marks,
    int16_t* undecided,
) noexcept nogil:
    """Decide a chunk from the span alone, if all its pairs in the span must agree."""
    cdef level_q6 residual, low, high, nearest
    cdef int16_t doubtful, certain, any_undecided = 0
    cdef Py_ssize_t channel, x
    for x in range(CHUNK):
        doubtful = certain = 0
        for channel in range(channels):
            residual = residuals[channel * CHUNK + x]
            low, high = span.low[channel], span.high[channel]
            doubtful |= unsteady_mask(residual, low, chunk.tightest[channel][x])
            doubtful |= unsteady_mask(residual, high, chunk.tightest[channel][x])
            nearest = low if residual < low else residual
            nearest = high if nearest > high else nearest
            certain |= unsteady_mask(residual, nearest, chunk.loosest[channel][x])
        marks[x] = certain & 1
        any_undecided |= doubtful & ~certain
    undecided[0] = any_undecided


cdef inline void pack_colour(level_q6* residuals, level_q6* packed) noexcept nogil:
    """Round a colour block's residuals to 12, 10 and 10 bits, and pack them for one look-up."""
    residuals[0] = (residuals[0] + 8) & LUMA_BITS
    residuals[1] = (residuals[1] + 32) & CHROMA_BITS
    residuals[2] = (residuals[2] + 32) & CHROMA_BITS
    packed[0] = residuals[0] | (residuals[2] >> 6 & ~LUMA_BITS)
    packed[1] = residuals[1] | (residuals[2] >> 10 & ~CHROMA_BITS)


cdef inline pass_part _touch(const void* start, Py_ssize_t size) noexcept nogil:
    """Read a byte of each cache line, so that the misses overlap instead of queueing."""
    cdef volatile uint8_t* memory = <volatile uint8_t*>start
    cdef Py_ssize_t line
    for line in range((size + CACHE_LINE - 1) // CACHE_LINE):
        _byte = memory[line * CACHE_LINE]


cdef inline pass_part _look_up(
    const uint16_t* blocks, int channels, const level_q6* table, Packed* seen
) noexcept nogil:
    # NEON has no gather. `volatile` keeps gcc from faking one at twice the cost, and it unrolls
    # at most sixteen turns.
    cdef volatile uint16_t* numbers = <volatile uint16_t*>blocks
    cdef Py_ssize_t half, lane, x, block
    for half in range(CHUNK // 16):
        for lane in range(16):
            x = 16 * half + lane
            block = numbers[x]
            if channels == 1:
                seen.halves[x] = table[block]
            else:
                memcpy(&seen.words[x], table + 2 * block, 4)


cdef inline pass_part _count_pair(
    const level_q6* residuals, int channels, const Packed* seen, const root_q6* tolerances,
    const weight_u8* weights, int16_t* against, int16_t* uncounted,
) noexcept nogil:
    cdef Py_ssize_t x
    cdef int16_t unsteady, low, high
    for x in range(CHUNK):
        if channels == 1:
            unsteady = unsteady_mask(residuals[x], seen.halves[x], tolerances[x])
        else:
            low, high = seen.halves[2 * x], seen.halves[2 * x + 1]
            unsteady = (
                unsteady_mask(residuals[x], low & LUMA_BITS, tolerances[x])
                | unsteady_mask(residuals[CHUNK + x], high & CHROMA_BITS, tolerances[CHUNK + x])
                | unsteady_mask(
                    residuals[2 * CHUNK + x], <uint16_t>high << 10 | (low & ~LUMA_BITS) << 6,
                    tolerances[2 * CHUNK + x],
                )
            )
        against[x] += weights[x] & unsteady
        uncounted[x] -= weights[x]


cdef inline pass_part _vote(
    const Chunk* chunk, const level_q6* residuals, int channels, Pairs pairs,
    Py_ssize_t tolerance_step, int count, const level_q6* table, bytes_out marks,
) noexcept nogil:
    """Equations 5 to 7."""
    cdef Packed seen[MAX_SUPPORTERS]
    cdef int16_t against[CHUNK]
    cdef int16_t uncounted[CHUNK]
    cdef Py_ssize_t pair, x, first = 0, last = min(count // 2 + STRIDE, count)
    cdef int16_t undecided = 1
    for x in range(CHUNK):
        against[x], uncounted[x] = 0, chunk.total[x]
    _touch(pairs.blocks, count * CHUNK * sizeof(uint16_t))
    _touch(pairs.weights, count * CHUNK)
    _touch(pairs.tolerances, count * tolerance_step)
    while undecided and first < count:
        for pair in range(first, last):
            _look_up(pairs.blocks + pair * CHUNK, channels, table, &seen[pair])
        for pair in range(first, last):
            _count_pair(
                residuals, channels, &seen[pair], pairs.tolerances + pair * tolerance_step,
                pairs.weights + pair * CHUNK, against, uncounted,
            )
        first, last = last, min(last + STRIDE, count)
        undecided = 0
        for x in range(CHUNK):
            undecided |= -(<uint16_t>(chunk.limit[x] - against[x]) < <uint16_t>uncounted[x])
    for x in range(CHUNK):
        marks[x] = against[x] > chunk.limit[x]


cdef inline pass_part _decide(
    const Chunk* chunk, bytes_in pixels, Py_ssize_t plane_step, int channels, const Span* spans,
    Pairs pairs, int count, const level_q6* table, bytes_out marks,
) noexcept nogil:
    cdef level_q6 residuals[3 * CHUNK]
    cdef Py_ssize_t channel, x
    cdef int16_t undecided
    for channel in range(channels):
        for x in range(CHUNK):
            residuals[channel * CHUNK + x] = (
                (pixels[channel * plane_step + x] << 6) - chunk.mean[channel][x]
            )
    _bound(chunk, residuals, channels, &spans[chunk.set_aside], marks, &undecided)
    if not undecided:
        return
    if chunk.varied:
        _vote(chunk, residuals, channels, pairs, channels * CHUNK, count, table, marks)
    else:
        # One row of tolerances serves every pair, which halves the memory that is read.
        pairs.tolerances = <root_q6*>chunk.tightest
        _vote(chunk, residuals, channels, pairs, 0, count, table, marks)


cdef inline vector_pass decide_chunk(
    const Chunk* chunk, bytes_in pixels, Py_ssize_t plane_step, int channels, const Span* spans,
    Pairs pairs, int count, const level_q6* table, bytes_out marks,
) noexcept nogil:
    # gcc vectorises only once the number of channels is a constant.
    if channels == 1:
        _decide(chunk, pixels, plane_step, 1, spans, pairs, count, table, marks)
    else:
        _decide(chunk, pixels, plane_step, 3, spans, pairs, count, table, marks)
