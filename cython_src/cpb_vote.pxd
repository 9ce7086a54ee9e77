# CPB's vote (equations 5 to 7), for a chunk of pixels with a lane each.
#
# b of equation 4 is the pixel's mean less the block's, so equation 5 compares two residuals, each a
# level less its own mean. Two short cuts change no mask: a bound decides a whole chunk without
# looking up a pair, and a vote stops once no lane can change sides.

from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t
from libc.string cimport memcpy

from formats cimport bytes_in, bytes_out, level_q7, root_q7, vector_pass, weight_u8

cdef enum:
    CHUNK = 32
    LANES = 4  # of a colour block's residual: three channels and a gap, to move as one word
    STRIDE = 4  # pairs between two looks at whether a vote is decided


# The least and the greatest residual, in each channel, of some set of blocks.
cdef struct Span:
    level_q7 low[3]
    level_q7 high[3]


# What the vote needs to know of a chunk, besides its pairs. Each is a row of lanes.
cdef struct Chunk:
    level_q7 mean[3][CHUNK]
    root_q7 tightest[3][CHUNK]
    root_q7 loosest[3][CHUNK]
    int16_t total[CHUNK]  # equation 7
    int16_t limit[CHUNK]  # lambda times that, rounded down
    int32_t set_aside  # so many pairs, even the heaviest, can tip no lane's vote


# The pairs of a chunk: rows of lanes, in the order (pair) or (pair, channel).
cdef struct Pairs:
    uint16_t* blocks
    weight_u8* weights
    root_q7* tolerances


cdef inline uint16_t gap(level_q7 a, level_q7 b) noexcept nogil:
    cdef level_q7 high = a if a > b else b, low = b if a > b else a
    return <uint16_t>(high - low)


cdef inline uint16_t square(root_q7 root) noexcept nogil:
    return <uint16_t>root * root


cdef inline bint _bound_decides(
    const Chunk* chunk, const level_q7* residuals, int channels, const Span* span, bytes_out marks
) noexcept nogil:
    """Decide a chunk from the span alone, if all its pairs in the span must agree."""
    cdef uint8_t doubtful[CHUNK]
    cdef uint8_t undecided = 0
    cdef level_q7 residual, low, high, nearest
    cdef uint16_t below, above
    cdef Py_ssize_t channel, x
    for x in range(CHUNK):
        doubtful[x] = marks[x] = 0
    for channel in range(channels):
        low, high = span.low[channel], span.high[channel]
        for x in range(CHUNK):
            residual = residuals[channel * CHUNK + x]
            below, above = gap(residual, low), gap(residual, high)
            above = below if below > above else above
            doubtful[x] |= above >= square(chunk.tightest[channel][x])
            nearest = low if residual < low else residual
            nearest = high if nearest > high else nearest
            marks[x] |= gap(residual, nearest) >= square(chunk.loosest[channel][x])
    for x in range(CHUNK):
        undecided |= doubtful[x] & ~marks[x]
    return undecided == 0


cdef inline void _vote(
    const Chunk* chunk, const level_q7* residuals, int channels, Pairs pairs, int count,
    const level_q7* blocks, bytes_out marks,
) noexcept nogil:
    """Equations 5 to 7."""
    cdef level_q7 gathered[STRIDE * CHUNK * LANES]
    cdef int16_t against[CHUNK]
    cdef int16_t uncounted[CHUNK]
    cdef const level_q7* seen
    cdef const root_q7* tolerances
    cdef Py_ssize_t first = 0, pair, x, lane, at, taken
    cdef Py_ssize_t lanes = 1 if channels == 1 else LANES
    cdef int16_t weight, unsteady, undecided
    for x in range(CHUNK):
        against[x], uncounted[x] = 0, chunk.total[x]
    while first < count:
        taken = min(STRIDE, count - first)
        # NEON has no gather. Sixteen at a time, gcc unrolls this to three instructions a lane.
        for x in range(taken * CHUNK // 16):
            for lane in range(16):
                at = 16 * x + lane
                memcpy(
                    gathered + at * lanes, blocks + pairs.blocks[first * CHUNK + at] * lanes,
                    lanes * sizeof(level_q7),
                )
        for pair in range(first, first + taken):
            seen = gathered + (pair - first) * CHUNK * lanes
            tolerances = pairs.tolerances + pair * channels * CHUNK
            for x in range(CHUNK):
                unsteady = 0
                for lane in range(channels):
                    unsteady |= -(
                        gap(residuals[lane * CHUNK + x], seen[x * lanes + lane])
                        >= square(tolerances[lane * CHUNK + x])
                    )
                weight = pairs.weights[pair * CHUNK + x]
                against[x] += weight & unsteady
                uncounted[x] -= weight
        first += taken
        if 2 * first >= count:
            undecided = 0
            for x in range(CHUNK):
                undecided |= (against[x] <= chunk.limit[x]) & (
                    <int16_t>(against[x] + uncounted[x]) > chunk.limit[x]
                )
            if not undecided:
                break
    for x in range(CHUNK):
        marks[x] = against[x] > chunk.limit[x]


cdef inline void _decide(
    const Chunk* chunk, bytes_in pixels, Py_ssize_t plane_step, int channels, const Span* spans,
    Pairs pairs, int count, const level_q7* blocks, bytes_out marks,
) noexcept nogil:
    cdef level_q7 residuals[3 * CHUNK]
    cdef Py_ssize_t channel, x
    for channel in range(channels):
        for x in range(CHUNK):
            residuals[channel * CHUNK + x] = (
                (pixels[channel * plane_step + x] << 7) - chunk.mean[channel][x]
            )
    if not _bound_decides(chunk, residuals, channels, &spans[chunk.set_aside], marks):
        _vote(chunk, residuals, channels, pairs, count, blocks, marks)


cdef inline vector_pass decide_chunk(
    const Chunk* chunk, bytes_in pixels, Py_ssize_t plane_step, int channels, const Span* spans,
    Pairs pairs, int count, const level_q7* blocks, bytes_out marks,
) noexcept nogil:
    # gcc vectorises only once the number of channels is a constant.
    if channels == 1:
        _decide(chunk, pixels, plane_step, 1, spans, pairs, count, blocks, marks)
    else:
        _decide(chunk, pixels, plane_step, 3, spans, pairs, count, blocks, marks)
