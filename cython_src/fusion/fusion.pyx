"""The fusion detector, one call a frame. docs/detectors/fusion.md explains the method.

A frame meets its stages in this order: light, evidence, patches, background, outline.
"""

cimport cython
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memset

from common.cells cimport Pixels, Rows, Shift, gather_cells, rows_of
from common.grid cimport (
    MARGIN, Box, Colours, Grid, extend, fill_box, grid_of, new_colours, new_scratch,
)
from common.shake cimport Shake, gather_steadied
from fusion.background cimport (
    Background, measure_contrast, new_background, start_background, update_background,
)
from fusion.evidence cimport Evidence, compare, join, new_evidence, score
from fusion.light cimport BLOCK, Light, estimate_light, new_light
from fusion.outline cimport draw_mask
from fusion.patches cimport MIN_SEED, Patches, clear_patches, judge_patches, new_patches

cdef enum:
    # The model's clock. Each band of rows learns once a tick, the bands by turns. A round
    # quarter second would catch a lamp that blinks in step with it always on, or always off.
    TICK_US = 247_000
    BANDS = 4
    MAX_ELAPSED_US = 40 * TICK_US
    LEARNING_TICKS = 4
    LEARNING_FRAMES = 100
    MOVED_MS = 30_000  # a view that rests off centre for this long is learned afresh

MIN_SIDE = 2 * BLOCK
MAX_SIDE = 1 << 16
MAX_PIXELS = 1 << 27
TICK_S = TICK_US / 1e6


@cython.final
cdef class FusionKernel:
    """The model of one view. Each `apply_*` fills `mask` with 0 and 255, and learns."""

    cdef Grid grid
    cdef Light light
    cdef Evidence evidence
    cdef Patches patches
    cdef Background background
    cdef Colours seen
    cdef uint8_t* row
    cdef int width, height
    cdef bint chroma
    cdef readonly Shake shake
    cdef readonly dict planes
    # `frames` and `age` stop counting once nothing depends on them.
    cdef int frames, age, phase_us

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
        self.planes = planes = {}
        self.grid = grid_of(width // 2, height // 2)
        self.seen = new_colours(self.grid, planes, "seen")
        self.light = new_light(self.grid, planes, chroma)
        self.evidence = new_evidence(self.grid, planes)
        self.patches = new_patches(self.grid, planes)
        self.background = new_background(
            self.grid, planes, chroma, round(4 * min_deviation), round(adapt_s / TICK_S),
            round(absorb_s / TICK_S),
        )
        self.row = <uint8_t*>new_scratch(planes, "row", 3 * width + 2 * MARGIN)

    @property
    def learning(self):
        return self.is_learning()

    def stop_learning(self):
        if self.frames:
            self.frames = LEARNING_FRAMES

    def hold(self, boxes):
        """Learn nothing from what covers these boxes of pixels, until the next call."""
        cdef int left, top, right, bottom, x = self.shake.shift.x, y = self.shake.shift.y
        memset(self.background.held, 0, self.grid.count)
        for left, top, right, bottom in boxes:
            fill_box(self.grid, self.background.held, Box(
                (left - x) // 2 - 1, (top - y) // 2 - 1, (right - x) // 2 + 1, (bottom - y) // 2 + 1
            ), 1)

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
            self.detect(pixels, elapsed_us)
            self.learn(elapsed_us)
            if self.is_learning():
                memset(self.patches.occupied_rows, False, self.grid.height)
            draw_mask(
                self.grid, self.evidence.scores, self.patches.occupied_rows, self.shake.shift,
                self.row, &mask[0, 0], self.width, self.height,
            )
        return 0

    cdef inline bint is_learning(self) noexcept nogil:
        return self.frames < LEARNING_FRAMES and (self.age < LEARNING_TICKS or self.frames < 3)

    cdef void detect(self, const Pixels* pixels, int elapsed_us) noexcept nogil:
        if self.frames == 0 or self.shake.rested_ms > MOVED_MS:
            self.frames = self.age = 0
            self.shake = Shake(Shift(0, 0), 0)
            gather_cells(self.grid, pixels, self.shake.shift, self.row, self.seen)
            start_background(&self.background, self.seen)
            clear_patches(&self.patches)
        else:
            self.shake = gather_steadied(
                self.grid, pixels, self.evidence.expected, self.shake, elapsed_us // 1000,
                self.row, self.seen,
            )
        estimate_light(&self.light, self.seen, self.background.known, self.patches.verdicts)
        compare(
            &self.evidence, self.seen, self.background.known, self.background.weights, &self.light,
            self.background.contrast,
        )
        # Most frames hold no seed, and then no patch could be kept.
        if join(&self.evidence, self.seen.y, self.light.colourful) < MIN_SEED:
            clear_patches(&self.patches)
        else:
            score(&self.evidence, self.light.colourful, self.patches.mask)
            judge_patches(&self.patches, &self.evidence)

    cdef void learn(self, int elapsed_us) noexcept nogil:
        # Bands are a multiple of four rows, which makes them whole vectors.
        cdef int size = ((self.grid.height - 1) // (4 * BANDS) + 1) * 4 * self.grid.stride
        cdef int band, ticks
        for band in range(BANDS):
            ticks = ((self.phase_us + band * TICK_US // BANDS) % TICK_US + elapsed_us) // TICK_US
            if ticks and band * size < self.grid.count:
                update_background(
                    &self.background, self.seen, &self.evidence, self.patches.cover, band * size,
                    min(size, self.grid.count - band * size), ticks,
                )
        extend(self.grid, self.background.known.y)

        ticks = (self.phase_us + elapsed_us) // TICK_US
        self.phase_us = (self.phase_us + elapsed_us) % TICK_US
        self.frames = min(self.frames + 1, <int>LEARNING_FRAMES)
        if ticks:
            self.age = min(self.age + ticks, <int>LEARNING_TICKS)
            measure_contrast(&self.background)
