"""The two loops of CPB's training that NumPy would run slowly: choosing pairs, and their sums."""

from libc.stdint cimport int16_t, int32_t, uint16_t, uint32_t

from common.vectors cimport shorts_in, vector_pass

import numpy as np

cdef enum:
    STRIP = 64  # pixels ranked at once
    MAX_POOL = 96
    MAX_BLOCKS = 65536
    NO_KEY = -2147483647

# Constant pixels correlate equally with all blocks. Numbers multiplied by 2**16 over the golden
# ratio break such ties all over the view, not in its first rows.
SCATTER = 40503
CORRELATION_ONE = 32000  # leaves room for a correlation that rounding has put just above 1


cdef vector_pass _rank_strip(
    const float* correlations, Py_ssize_t pitch, Py_ssize_t width, float one, uint16_t scatter,
    const uint16_t* order, const uint16_t* cells, Py_ssize_t blocks, int pool, int32_t* ranked,
) noexcept nogil:
    """A key is a correlation above a block's number, so ranking takes only min and max."""
    cdef int32_t best[STRIP]
    cdef int32_t key, held, number
    cdef Py_ssize_t x, place, index
    cdef const float* row
    for x in range(pool * STRIP):
        ranked[x] = NO_KEY
    for x in range(STRIP):
        best[x] = NO_KEY
    for index in range(blocks):
        row = correlations + order[index] * pitch
        number = <uint16_t>(<uint32_t>order[index] * scatter)
        for x in range(width):
            key = <int32_t>(row[x] * one) * MAX_BLOCKS + number
            best[x] = key if key > best[x] else best[x]
        if index + 1 < blocks and cells[order[index + 1]] == cells[order[index]]:
            continue
        for place in range(pool):
            for x in range(STRIP):
                key, held = best[x], ranked[place * STRIP + x]
                ranked[place * STRIP + x] = key if key > held else held
                best[x] = held if key > held else key
        for x in range(STRIP):
            best[x] = NO_KEY


def strongest_blocks(
    const float[:, ::1] correlations not None, const uint16_t[::1] cells not None, int pool
):
    """From (blocks, pixels), choose each pixel's best block in each of its `pool` best cells.

    Return the blocks and their correlations, both (pixels, pool), the best first.
    """
    cdef Py_ssize_t strip, width, x, place
    cdef Py_ssize_t blocks = correlations.shape[0], pixels = correlations.shape[1]
    cdef int32_t ranked[MAX_POOL * STRIP]
    cdef float one = CORRELATION_ONE
    cdef uint16_t scatter = SCATTER
    if cells.shape[0] != blocks or blocks > MAX_BLOCKS:
        raise ValueError("each of at most 65536 blocks needs a cell")
    if not 1 <= pool <= min(MAX_POOL, len(np.unique(cells))):
        raise ValueError("a pool is 1 to 96 pairs, and needs as many cells")
    cdef uint16_t[::1] order = np.argsort(cells, kind="stable").astype(np.uint16)
    keys = np.empty((pixels, pool), np.int32)
    cdef int32_t[:, ::1] chosen = keys
    with nogil:
        for strip in range((pixels + STRIP - 1) // STRIP):
            width = min(STRIP, pixels - strip * STRIP)
            _rank_strip(
                &correlations[0, strip * STRIP], pixels, width, one, scatter, &order[0], &cells[0],
                blocks, pool, ranked,
            )
            for x in range(width):
                for place in range(pool):
                    chosen[strip * STRIP + x, place] = ranked[place * STRIP + x]
    numbers = keys.astype(np.uint16) * np.uint16(pow(SCATTER, -1, 1 << 16))
    return numbers, (keys >> 16).astype(np.float32) / CORRELATION_ONE


cdef vector_pass _add_products(
    shorts_in pixel, shorts_in blocks, Py_ssize_t frames, const uint16_t* chosen, Py_ssize_t pool,
    int32_t* sums,
) noexcept nogil:
    cdef Py_ssize_t pair, t
    cdef const int16_t* block
    cdef int32_t total
    for pair in range(pool):
        block = blocks + chosen[pair] * frames
        total = 0
        for t in range(frames):
            total += pixel[t] * block[t]
        sums[pair] = total


def pair_products(
    const int16_t[:, ::1] pixels not None, const int16_t[:, ::1] blocks not None,
    const uint16_t[:, ::1] chosen not None,
):
    """For each (pixel, pair), sum over time the product of the pixel and the block chosen.

    `pixels` and `blocks` have a column a frame. The sums must fit 32 bits.
    """
    cdef Py_ssize_t pixel
    if not (
        pixels.shape[0] == chosen.shape[0] and pixels.shape[1] == blocks.shape[1]
        and np.max(chosen) < blocks.shape[0]
    ):
        raise ValueError("the pairs do not fit the pixels or the blocks")
    products = np.empty((chosen.shape[0], chosen.shape[1]), np.int32)
    cdef int32_t[:, ::1] sums = products
    with nogil:
        for pixel in range(pixels.shape[0]):
            _add_products(
                &pixels[pixel, 0], &blocks[0, 0], pixels.shape[1], &chosen[pixel, 0],
                chosen.shape[1], &sums[pixel, 0],
            )
    return products
