# Learns the places that never rest, such as a hedge, a web or a clock.

from libc.stdint cimport int16_t, uint8_t

from common.grid cimport Box, Grid, dilate, fill_box, new_bytes, new_shorts
from common.vectors cimport (
    bytes_out, lesser, pick, scaled_size, shorts_in, shorts_out, vector_pass,
)

cdef enum:
    ALWAYS = 255 << 7
    LEAST_STIR = 12
    SECOND_MS = 990  # a little short, or frames that come a little early would put it off
    LEARN_S = 16
    FORGET_S = 27


cdef struct Restless:
    Grid grid
    int patience  # how many times slower than usual it learns
    int seconds, phase_ms
    uint8_t* stirs  # the frames of this second in which a cell stirred
    uint8_t* stirred  # in the last one. It counts late, so that a track has time to prove itself.
    int16_t* share  # of recent seconds, up to ALWAYS
    uint8_t* unrest  # the largest share nearby, in 255ths: a gust takes a branch further than usual
    uint8_t* scratch


cdef inline Restless new_restless(Grid grid, dict planes, int patience) except *:
    return Restless(
        grid, patience, 0, 0, new_bytes(grid, planes, "stirs"),
        new_bytes(grid, planes, "stirred"), new_shorts(grid, planes, "share"),
        new_bytes(grid, planes, "unrest"), new_bytes(grid, planes, "unrest_scratch"),
    )


cdef inline vector_pass count_stirs(
    shorts_in excess, bytes_out stirs, int16_t threshold, int16_t alone, int count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        stirs[i] = lesser(stirs[i] + (excess[i] > threshold) + (excess[i] > alone), 2)


cdef inline vector_pass close_second(
    bytes_out stirs, bytes_out stirred, shorts_out share, bytes_out unrest,
    int16_t rise, int16_t fall, int count,
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        share[i] += pick(
            stirred[i] != 0, scaled_size(ALWAYS - share[i], rise), -scaled_size(share[i], fall)
        )
        unrest[i] = share[i] >> 7
        stirred[i], stirs[i] = stirs[i] >= 2, 0


cdef inline void excuse(Restless* restless, Box box) noexcept nogil:
    """What has just stirred here was an object."""
    fill_box(restless.grid, restless.stirs, box, 0)
    fill_box(restless.grid, restless.stirred, box, 0)


cdef inline void learn_unrest(
    Restless* restless, int16_t* excess, int noise, bint flickers, int elapsed_ms
) noexcept nogil:
    cdef Grid grid = restless.grid
    cdef int threshold = LEAST_STIR + 9 * noise // 5
    # It takes two frames of a second, since one could be a raindrop; or the clear tick of a clock.
    cdef int alone = 32767 if flickers else 4 * threshold
    if elapsed_ms > SECOND_MS // 2:
        alone = threshold
    count_stirs(excess, restless.stirs, threshold, alone, grid.count)
    restless.phase_ms += elapsed_ms
    if restless.phase_ms < SECOND_MS:
        return
    restless.seconds = min(restless.seconds + 1, <int>FORGET_S)
    close_second(
        restless.stirs, restless.stirred, restless.share, restless.unrest,
        65536 // restless.patience // min(restless.seconds + 2, <int>LEARN_S),
        65536 // restless.patience // min(restless.seconds + 2, <int>FORGET_S), grid.count,
    )
    restless.phase_ms = 0
    dilate(grid, restless.unrest, restless.scratch, restless.unrest)
    dilate(grid, restless.unrest, restless.scratch, restless.unrest)
