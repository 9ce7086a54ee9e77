"""The fusion detector, one call a frame. docs/detectors/fusion.md explains the method.

Its stages are the files included below, in the order in which a frame meets them. They share one
module so that a small frame does not pay for a Python call at each.
"""

cimport cython
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.stdlib cimport abs
from libc.string cimport memchr, memcpy, memset

from formats cimport (
    bytes_in, bytes_out, shorts_in, shorts_out, ushorts_in, ushorts_out, vector_pass,
)

import numpy as np

cdef enum:
    # A cell holds quarter grey levels: the sum of its four pixels.
    WHITE = 4 * 255
    MAX_CHROMA = 4 * 127
    # The background has this many more bits, so that it can move slowly.
    FINE = 4
    GAIN_BITS = 12
    UNIT_GAIN = 1 << GAIN_BITS
    # The weight of a cue whose deviation is one grey level.
    UNIT_WEIGHT = 32768
    FULL_CONTRAST = 256

    # The model's clock. Each band of rows learns once a tick, the bands by turns. A round
    # quarter second would catch a lamp that blinks in step with it always on, or always off.
    TICK_US = 247_000
    BANDS = 4
    MAX_ELAPSED_US = 40 * TICK_US
    LEARNING_TICKS = 4
    LEARNING_FRAMES = 100
    # A view that rests off centre for this long was moved, not shaken.
    MOVED_TICKS = 120

include "fusion_grid.pxi"
include "fusion_cells.pxi"
include "fusion_light.pxi"
include "fusion_supporters.pxi"
include "fusion_evidence.pxi"
include "fusion_blobs.pxi"
include "fusion_background.pxi"

MIN_SIDE = 2 * BLOCK
MAX_SIDE = 1 << 16
MAX_PIXELS = 1 << 27
TICK_S = TICK_US / 1e6


@cython.final
cdef class FusionKernel:
    """The model of one view. Each `apply_*` fills `mask` with 0 and 255, and learns."""

    cdef Grid grid
    cdef Light light
    cdef Election election
    cdef Evidence evidence
    cdef Blobs blobs
    cdef Background background
    cdef Colours seen
    cdef uint8_t* row
    cdef object row_memory
    cdef int width, height
    cdef bint chroma
    cdef Shift shift
    # `frames` and `age` stop counting once nothing depends on them.
    cdef int frames, age, phase_us, off_centre_ticks

    def __init__(
        self, int width, int height, bint chroma, double min_deviation, double adapt_s,
        double absorb_s,
    ):
        if not (MIN_SIDE <= width <= MAX_SIDE and MIN_SIDE <= height <= MAX_SIDE):
            raise ValueError(f"each side must be {MIN_SIDE} to {MAX_SIDE}, not {width}x{height}")
        if <int64_t>width * height > MAX_PIXELS:
            raise ValueError(f"{width}x{height} passes the limit of {MAX_PIXELS} pixels")
        if not (2 <= min_deviation <= 64 and 0.5 <= adapt_s <= 30 and 1 <= absorb_s <= 1800):
            raise ValueError("min_deviation, adapt_s or absorb_s is out of range")
        self.width, self.height, self.chroma = width, height, chroma
        self.grid = Grid(width // 2, height // 2)
        self.seen = colour_planes(self.grid, "seen")
        self.light = Light(self.grid, chroma)
        self.election = Election(self.light)
        self.evidence = Evidence(self.grid)
        self.blobs = Blobs(self.grid)
        self.background = Background(
            self.grid, chroma, round(4 * min_deviation), round(adapt_s / TICK_S),
            round(absorb_s / TICK_S),
        )
        self.row_memory = np.zeros(3 * width + 2 * MARGIN, np.uint8)
        self.row = <uint8_t*>address_of(self.row_memory)

    @property
    def learning(self):
        return self.is_learning()

    def stop_learning(self):
        if self.frames:
            self.frames = LEARNING_FRAMES

    def state(self):
        """Copies of everything that one frame leaves to the next, and of its working planes."""
        cdef Grid blocks = self.light.blocks
        seats = self.light.supporter_table[:blocks.height * blocks.stride]
        seats = seats.reshape(blocks.height, blocks.stride, SUPPORTERS)[:, :blocks.width]
        return {
            **{name: plane.copy() for name, plane in self.grid.planes.items()},
            "leads": blocks.planes["leads"].copy(),
            "supporters": seats // blocks.stride * blocks.width + seats % blocks.stride,
            "shift": np.array([self.shift.x, self.shift.y]),
        }

    def apply_grey(
        self, const uint8_t[:, :] grey not None, uint8_t[:, ::1] mask not None, double elapsed_s
    ):
        cdef Pixels pixels = self.pixels_of(False)
        pixels.y = rows_of(grey, self.width, self.height)
        self.apply(&pixels, mask, elapsed_s)

    def apply_bgr(
        self, const uint8_t[:, :, :] bgr not None, uint8_t[:, ::1] mask not None, double elapsed_s
    ):
        cdef Pixels pixels = self.pixels_of(True)
        if bgr.shape[0] != self.height or bgr.shape[1] != self.width or bgr.shape[2] != 3:
            raise ValueError(f"the frame must be {self.width}x{self.height} BGR")
        if bgr.strides[1] != 3 or bgr.strides[2] != 1:
            raise ValueError("the pixels of a row must be adjacent")
        pixels.packed, pixels.y = True, Rows(&bgr[0, 0, 0], bgr.strides[0])
        self.apply(&pixels, mask, elapsed_s)

    def apply_planes(
        self, const uint8_t[:, :] y not None, const uint8_t[:, :] u not None,
        const uint8_t[:, :] v not None, uint8_t[:, ::1] mask not None, double elapsed_s,
    ):
        cdef Pixels pixels = self.pixels_of(True)
        if (self.width | self.height) & 1:
            raise ValueError("planar frames must have an even width and height")
        pixels.y = rows_of(y, self.width, self.height)
        pixels.u = rows_of(u, self.grid.width, self.grid.height)
        pixels.v = rows_of(v, self.grid.width, self.grid.height)
        self.apply(&pixels, mask, elapsed_s)

    cdef Pixels pixels_of(self, bint chroma) except *:
        if chroma != self.chroma:
            raise ValueError(f"this model is for {'colour' if self.chroma else 'grey'} frames")
        return Pixels(self.width, self.height, False, Rows(NULL, 0), Rows(NULL, 0), Rows(NULL, 0))

    cdef int apply(self, const Pixels* pixels, uint8_t[:, ::1] mask, double elapsed_s) except -1:
        if mask.shape[0] != self.height or mask.shape[1] != self.width:
            raise ValueError(f"the mask must be {self.width}x{self.height}")
        if not elapsed_s >= 0:
            raise ValueError(f"elapsed_s must be 0 or more, not {elapsed_s}")
        cdef int elapsed_us = <int>min(elapsed_s * 1e6 + 0.5, <double>MAX_ELAPSED_US)
        with nogil:
            self.detect(pixels)
            self.learn(elapsed_us)
            if self.is_learning():
                memset(self.blobs.occupied_rows, False, self.grid.height)
            draw_mask(
                self.grid, self.evidence.scores, self.blobs.occupied_rows, self.shift, self.row,
                &mask[0, 0], self.width, self.height,
            )
        return 0

    cdef inline bint is_learning(self) noexcept nogil:
        return self.frames < LEARNING_FRAMES and (self.age < LEARNING_TICKS or self.frames < 3)

    cdef void detect(self, const Pixels* pixels) noexcept nogil:
        cdef Shift last = self.shift
        self.shift = Shift(0, 0)
        gather_cells(self.grid, pixels, self.shift, self.row, self.seen)
        if self.frames == 0 or self.off_centre_ticks > MOVED_TICKS:
            self.frames = self.age = self.off_centre_ticks = 0
            self.background.start(self.seen)
            self.blobs.clear()
        else:
            self.shift = self.undo_shake(pixels, last)
        cdef bint shaken = self.shift.x != 0 or self.shift.y != 0
        if self.shift.x != last.x or self.shift.y != last.y:
            self.off_centre_ticks = max(self.off_centre_ticks - 1, 0)

        self.light.measure(self.seen, self.background.known, self.blobs.verdicts)
        if self.frames == 0:
            self.election.seat_lookalikes()
        self.light.estimate()
        self.evidence.compare(
            self.seen, self.background.known, self.background.weights, self.light,
            self.background.contrast, shaken,
        )
        # Most frames hold no seed, and then no blob could be kept.
        if self.evidence.join(self.seen.y, self.light.colourful) < MIN_SEED:
            self.blobs.clear()
        else:
            self.evidence.score(self.light.colourful, self.blobs.verdicts, self.blobs.mask)
            self.blobs.judge(self.evidence)

    cdef Shift undo_shake(self, const Pixels* pixels, Shift last) noexcept nogil:
        cdef Colours expected = self.evidence.expected
        cdef int unmoved = mismatch_at(self.grid, self.seen.y, expected.y, 0, 0)
        cdef Shift shift = find_shake(self.grid, self.seen.y, expected.y, unmoved, last)
        if shift.x == 0 and shift.y == 0:
            return shift
        # Cells that have left the view are taken to be as expected.
        copy_colours(self.grid, expected, self.seen, self.chroma)
        gather_cells(self.grid, pixels, shift, self.row, self.seen)
        # A change of light can pass for half a cell of shift, until the shift is tried.
        if not clearly_less(mismatch_at(self.grid, self.seen.y, expected.y, 0, 0), unmoved):
            shift = Shift(0, 0)
            gather_cells(self.grid, pixels, shift, self.row, self.seen)
        return shift

    cdef void learn(self, int elapsed_us) noexcept nogil:
        # Bands are a multiple of four rows, which makes them whole vectors.
        cdef int size = ((self.grid.height - 1) // (4 * BANDS) + 1) * 4 * self.grid.stride
        cdef int band, ticks
        for band in range(BANDS):
            ticks = ((self.phase_us + band * TICK_US // BANDS) % TICK_US + elapsed_us) // TICK_US
            if ticks and band * size < self.grid.count:
                self.background.update(
                    self.seen, self.evidence, self.blobs.cover, band * size,
                    min(size, self.grid.count - band * size), ticks, self.age,
                )
        extend(self.grid, self.background.known.y)

        ticks = (self.phase_us + elapsed_us) // TICK_US
        self.phase_us = (self.phase_us + elapsed_us) % TICK_US
        self.frames = min(self.frames + 1, <int>LEARNING_FRAMES)
        if ticks:
            self.age = min(self.age + ticks, <int>OPEN_TICKS)
            self.background.measure_contrast()
            self.election.advance(ticks)
            if self.shift.x or self.shift.y:
                self.off_centre_ticks += ticks
            else:
                self.off_centre_ticks = 0


cdef Rows rows_of(const uint8_t[:, :] plane, int width, int height) except *:
    if plane.shape[0] != height or plane.shape[1] != width:
        raise ValueError(f"a plane must be {width}x{height}, not {plane.shape[1]}x{plane.shape[0]}")
    if plane.strides[1] != 1:
        raise ValueError("the pixels of a row must be adjacent")
    return Rows(&plane[0, 0], plane.strides[0])
