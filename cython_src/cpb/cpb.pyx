"""CPB and HoD (Zhou, Kaneko, Hashimoto, Satoh and Liang, 2018): a model, and its use on a frame.

A pixel has a pool of pairs: the first `supporters` vote, and the rest are a queue of spares.
"""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint16_t
from libc.string cimport memchr, memset

from common.vectors cimport bytes_in, bytes_out, vector_pass
from cpb.blocks cimport MAX_SET_ASIDE, Cell, add_columns, block_mean, find_spans
from cpb.vote cimport (
    CACHE_LINE, CHUNK, MAX_SUPPORTERS, Chunk, Pairs, Span, decide_chunk, pack_colour,
    level_q6, root_q6, unsteady_mask, weight_u8,
)

import numpy as np

cdef enum:
    MAX_POOL = 96  # so the weights of a pixel sum to less than 2**15
    MAX_BLOCK_SIDE = 64
    MAX_LEVEL = 255 << 6
    MAX_ROOT = 181
    VOTE_BITS = 12


ctypedef fused field:
    uint8_t
    uint16_t


cdef inline void _swap_values(field* one, field* other) noexcept nogil:
    one[0], other[0] = other[0], one[0]


cdef vector_pass _find_noise(
    bytes_in marks, Py_ssize_t pitch, Py_ssize_t count, uint8_t least, bytes_out noise
) noexcept nogil:
    """Flag a dot (NaE) or a hole (NaB): a mark that `least` of its 8 neighbours contradict."""
    cdef Py_ssize_t x
    cdef uint8_t around, against
    for x in range(count):
        around = (
            marks[x - pitch - 1] + marks[x - pitch] + marks[x - pitch + 1] + marks[x - 1]
            + marks[x + 1] + marks[x + pitch - 1] + marks[x + pitch] + marks[x + pitch + 1]
        )
        against = <uint8_t>(8 - around) if marks[x] else around
        noise[x] = against >= least


@cython.final
cdef class PairVoter:
    """The pairs of every pixel of frames of one shape, (channels, height, width).

    Block number r * len(lefts) + c has its corner at (tops[r], lefts[c]). `cells` groups the
    blocks, `block_means` is (blocks, channels), and `vote_share` is lambda in 1/4096.
    Fill it with `store` before use.
    """

    cdef int channels, block_height, block_width, supporters, pool, vote_share
    cdef Py_ssize_t height, width
    cdef int32_t[::1] tops, lefts
    cdef uint16_t[::1] cell_of, columns
    cdef level_q6[:, ::1] block_means, residuals, table
    cdef uint8_t[:, ::1] cells, chunks
    cdef uint8_t[::1] noise
    # A row of lanes for each pair of each chunk: see `_row`.
    cdef uint16_t[:, ::1] blocks
    cdef weight_u8[:, ::1] weights
    cdef root_q6[:, :, ::1] tolerances

    def __cinit__(
        self, tuple shape, tuple block_size, tops, lefts, cells, block_means, int supporters,
        int spares, int vote_share,
    ):
        self.channels, self.height, self.width = shape
        self.block_height, self.block_width = block_size
        self.supporters, self.pool, self.vote_share = supporters, supporters + spares, vote_share
        count = len(tops) * len(lefts)
        if not (
            self.channels in (1, 3) and 0 < count <= 65536
            and 1 <= min(block_size) and max(block_size) <= MAX_BLOCK_SIDE
            and 0 <= min(tops) and max(tops) + self.block_height <= self.height
            and 0 <= min(lefts) and max(lefts) + self.block_width <= self.width
            and cells.shape == (count,) and block_means.shape == (count, self.channels)
            and 0 <= block_means.min() and block_means.max() <= MAX_LEVEL
        ):
            raise ValueError("the blocks do not fit the frame, their cells or their means")
        if not (1 <= supporters <= MAX_SUPPORTERS and supporters <= self.pool <= MAX_POOL):
            raise ValueError("a pixel needs 1 to 64 supporters, in a pool of at most 96")
        if not 0 <= vote_share < 1 << VOTE_BITS:
            raise ValueError("the vote share must be from 0 to just below 1")
        self.tops, self.lefts = np.array(tops, np.int32), np.array(lefts, np.int32)
        numbers, cell_of = np.unique(cells, return_inverse=True)
        self.cell_of = cell_of.astype(np.uint16)
        self.cells = np.zeros((len(numbers), sizeof(Cell)), np.uint8)
        self.block_means = np.array(block_means, np.int16, order="C")
        self.residuals = np.zeros((count, self.channels), np.int16)
        self.table = self.residuals if self.channels == 1 else np.zeros((count, 2), np.int16)
        self.columns = np.zeros(self.width, np.uint16)
        self.noise = np.zeros(self.width, np.uint8)
        chunks = (self.height * self.width + CHUNK - 1) // CHUNK
        # One allocation, as NumPy asks for huge pages only for a large one.
        pairs = chunks * self.pool * CHUNK
        sizes = np.cumsum([2 * pairs, pairs, self.channels * pairs, chunks * sizeof(Chunk)])
        memory = np.zeros(sizes[3] + CACHE_LINE, np.uint8)
        parts = np.split(memory[-memory.ctypes.data % CACHE_LINE:], sizes)
        self.blocks = parts[0].view(np.uint16).reshape(-1, CHUNK)
        self.weights = parts[1].reshape(-1, CHUNK)
        self.tolerances = parts[2].reshape(-1, self.channels, CHUNK)
        self.chunks = parts[3].reshape(chunks, sizeof(Chunk))

    def store(
        self, Py_ssize_t first, const level_q6[:, :] means not None,
        const uint16_t[:, :] blocks not None, const weight_u8[:, :] weights not None,
        const root_q6[:, :, :] tolerances not None,
    ):
        """Take the pools of some pixels, from number `first` on in raster order.

        `means` is (pixels, channels); `blocks` and `weights` are (pixels, pool), heaviest first and
        at most one from a cell; `tolerances` is (pixels, pool, channels).
        """
        cdef Py_ssize_t index, pair, channel, number, lane, count = means.shape[0]
        cdef Chunk* chunk
        cdef root_q6 tolerance, tightest, loosest
        if not (
            0 <= first <= self.height * self.width - count
            and blocks.shape[0] == weights.shape[0] == tolerances.shape[0] == count
            and blocks.shape[1] == weights.shape[1] == tolerances.shape[1] == self.pool
            and means.shape[1] == tolerances.shape[2] == self.channels
            and np.max(blocks) < self.cell_of.shape[0]
            and 0 <= np.min(means) and np.max(means) <= MAX_LEVEL and np.max(tolerances) <= MAX_ROOT
        ):
            raise ValueError("the pairs do not fit the frame or its blocks")
        with nogil:
            for index in range(count):
                number, lane = (first + index) // CHUNK, (first + index) % CHUNK
                chunk = <Chunk*>&self.chunks[number, 0]
                for pair in range(self.pool):
                    self.blocks[self._row(number, pair), lane] = blocks[index, pair]
                    self.weights[self._row(number, pair), lane] = weights[index, pair]
                for channel in range(self.channels):
                    tightest, loosest = 255, 0
                    for pair in range(self.pool):
                        tolerance = tolerances[index, pair, channel]
                        self.tolerances[self._row(number, pair), channel, lane] = tolerance
                        tightest, loosest = min(tightest, tolerance), max(loosest, tolerance)
                    chunk.tightest[channel][lane], chunk.loosest[channel][lane] = tightest, loosest
                    chunk.varied |= tightest != loosest
                    chunk.mean[channel][lane] = means[index, channel]
                self._total_weights(number, lane)
                chunk.set_aside = min(
                    chunk.set_aside if lane else MAX_SET_ASIDE, self._harmless(number, lane)
                )

    def pools(self):
        """Return the blocks, weights and tolerances as `store` takes them, after any exchange."""
        pixels = range(self.height * self.width)
        rows = [[self._row(pixel // CHUNK, pair) for pair in range(self.pool)] for pixel in pixels]
        lanes = np.array(pixels)[:, None] % CHUNK
        return (
            np.asarray(self.blocks)[rows, lanes],
            np.asarray(self.weights)[rows, lanes],
            np.asarray(self.tolerances)[rows, :, lanes],
        )

    def mark_foreground(
        self, const uint8_t[:, :, ::1] frame not None, uint8_t[:, ::1] marks not None,
        int noise_neighbours,
    ):
        """Vote. Then, unless `noise_neighbours` is 0, run HoD; return the pairs exchanged."""
        cdef Py_ssize_t exchanged = 0
        if not (
            frame.shape[0] == self.channels
            and frame.shape[1] == marks.shape[0] == self.height
            and frame.shape[2] == marks.shape[1] == self.width
        ):
            raise ValueError("the frame or the marks have the wrong shape")
        with nogil:
            self._measure_blocks(&frame[0, 0, 0])
            self._vote(&frame[0, 0, 0], &marks[0, 0])
            if noise_neighbours and self.pool > self.supporters and self.width > 2:
                exchanged = self._mend_noise(&frame[0, 0, 0], &marks[0, 0], noise_neighbours)
        return exchanged

    cdef void _total_weights(self, Py_ssize_t number, Py_ssize_t lane) noexcept nogil:
        cdef Chunk* chunk = <Chunk*>&self.chunks[number, 0]
        cdef int32_t pair, total = 0
        for pair in range(self.supporters):
            total += self.weights[self._row(number, pair), lane]
        chunk.total[lane], chunk.limit[lane] = total, total * self.vote_share >> VOTE_BITS

    cdef int _harmless(self, Py_ssize_t number, Py_ssize_t lane) noexcept nogil:
        """Count the pairs that cannot tip a vote either way, whichever HoD puts in use."""
        cdef int32_t pair, limit, heaviest = 0, lightest = 0
        for pair in range(self.pool - self.supporters, self.pool):
            lightest += self.weights[self._row(number, pair), lane]
        limit = lightest * self.vote_share >> VOTE_BITS
        for pair in range(self.supporters):
            heaviest += self.weights[self._row(number, pair), lane]
            if heaviest > limit or lightest - heaviest <= limit:
                return pair
        return 0

    cdef inline Py_ssize_t _row(self, Py_ssize_t number, Py_ssize_t pair) noexcept nogil:
        """All spares lie after all supporters, so that the vote reads memory without gaps."""
        if pair < self.supporters:
            return number * self.supporters + pair
        return (self.chunks.shape[0] - number - 1) * self.supporters + number * self.pool + pair

    cdef inline Pairs _pairs(self, Py_ssize_t number) noexcept nogil:
        cdef Py_ssize_t row = number * self.supporters
        return Pairs(&self.blocks[row, 0], &self.weights[row, 0], &self.tolerances[row, 0, 0])

    cdef void _measure_blocks(self, const uint8_t* frame) noexcept nogil:
        cdef Py_ssize_t channel, row, column, block
        for channel in range(self.channels):
            for row in range(self.tops.shape[0]):
                add_columns(
                    frame + (channel * self.height + self.tops[row]) * self.width, self.width,
                    self.block_height, &self.columns[0],
                )
                for column in range(self.lefts.shape[0]):
                    block = row * self.lefts.shape[0] + column
                    self.residuals[block, channel] = block_mean(
                        &self.columns[self.lefts[column]], self.block_width, self.block_height
                    ) - self.block_means[block, channel]
        if self.channels == 3:
            for block in range(self.table.shape[0]):
                pack_colour(&self.residuals[block, 0], &self.table[block, 0])

    cdef void _vote(self, const uint8_t* frame, uint8_t* marks) noexcept nogil:
        cdef Span spans[MAX_SET_ASIDE + 1]
        cdef bint unsteady[MAX_SUPPORTERS]
        cdef Py_ssize_t number, pixel, pixels = self.height * self.width
        find_spans(
            &self.residuals[0, 0], self.residuals.shape[0], self.channels, &self.cell_of[0],
            <Cell*>&self.cells[0, 0], self.cells.shape[0], spans,
        )
        for number in range(pixels // CHUNK):
            decide_chunk(
                <Chunk*>&self.chunks[number, 0], frame + number * CHUNK, pixels, self.channels,
                spans, self._pairs(number), self.supporters, &self.table[0, 0],
                marks + number * CHUNK,
            )
        for pixel in range(pixels - pixels % CHUNK, pixels):
            marks[pixel] = self._vote_alone(frame, pixel, unsteady)

    cdef bint _vote_alone(
        self, const uint8_t* frame, Py_ssize_t pixel, bint* unsteady
    ) noexcept nogil:
        """Equations 5 to 7 for one pixel, with the state of each pair."""
        cdef Py_ssize_t pair, channel, lane = pixel % CHUNK
        cdef Chunk* chunk = <Chunk*>&self.chunks[pixel // CHUNK, 0]
        cdef Pairs pairs = self._pairs(pixel // CHUNK)
        cdef int channels = self.channels, count = self.supporters, against = 0
        cdef const level_q6* blocks = &self.residuals[0, 0]
        cdef level_q6 residual
        memset(unsteady, 0, count * sizeof(bint))
        for channel in range(channels):
            residual = frame[channel * self.height * self.width + pixel] << 6
            residual -= chunk.mean[channel][lane]
            for pair in range(count):
                unsteady[pair] |= 1 & unsteady_mask(
                    residual, blocks[pairs.blocks[pair * CHUNK + lane] * channels + channel],
                    pairs.tolerances[(pair * channels + channel) * CHUNK + lane],
                )
        for pair in range(count):
            against += unsteady[pair] * pairs.weights[pair * CHUNK + lane]
        return against > chunk.limit[lane]

    cdef Py_ssize_t _mend_noise(
        self, const uint8_t* frame, const uint8_t* marks, int neighbours
    ) noexcept nogil:
        cdef Py_ssize_t y, pixel, exchanged = 0, inner = self.width - 2
        cdef uint8_t* noise = &self.noise[0]
        cdef uint8_t* found
        for y in range(1, self.height - 1):
            _find_noise(marks + y * self.width + 1, self.width, inner, neighbours, noise)
            found = <uint8_t*>memchr(noise, 1, inner)
            while found != NULL:
                pixel = y * self.width + 1 + (found - noise)
                exchanged += self._exchange(frame, pixel)
                found = <uint8_t*>memchr(found + 1, 1, noise + inner - found - 1)
        return exchanged

    cdef int _exchange(self, const uint8_t* frame, Py_ssize_t pixel) noexcept nogil:
        """Equations 8 to 10: of the pairs that voted for the noise, the heavier are wrong."""
        cdef Py_ssize_t number = pixel // CHUNK, lane = pixel % CHUNK, pair, spare
        cdef bint unsteady[MAX_SUPPORTERS]
        cdef bint marked = self._vote_alone(frame, pixel, unsteady)
        cdef const weight_u8* weights = self._pairs(number).weights + lane
        cdef int32_t count = 0, total = 0, exchanged = 0
        for pair in range(self.supporters):
            count += unsteady[pair] == marked
            total += (unsteady[pair] == marked) * weights[pair * CHUNK]
        for pair in range(self.supporters):
            if unsteady[pair] == marked and weights[pair * CHUNK] * count >= total:
                self._swap(number, lane, pair, self.supporters + exchanged)
                exchanged += 1
                if self.supporters + exchanged == self.pool:
                    break
        # Move the pairs just removed to the back of the queue, keeping their order.
        if self.supporters + exchanged < self.pool:
            for _ in range(exchanged):
                for spare in range(self.supporters, self.pool - 1):
                    self._swap(number, lane, spare, spare + 1)
        self._total_weights(number, lane)
        return exchanged

    cdef void _swap(
        self, Py_ssize_t number, Py_ssize_t lane, Py_ssize_t one, Py_ssize_t other
    ) noexcept nogil:
        cdef Py_ssize_t channel, here = self._row(number, one), there = self._row(number, other)
        _swap_values(&self.blocks[here, lane], &self.blocks[there, lane])
        _swap_values(&self.weights[here, lane], &self.weights[there, lane])
        for channel in range(self.channels):
            _swap_values(
                &self.tolerances[here, channel, lane], &self.tolerances[there, channel, lane]
            )
