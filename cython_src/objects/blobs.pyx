"""From a picture and its mask to blobs, one call a frame. docs/motion.md explains the method.

A frame meets its stages in this order: differences, changes, restless, gather.
"""

cimport cython
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport abs
from libc.string cimport memcpy, memset

from common.cells cimport Pixels, Rows, Shift, gather_cells, rows_of
from common.grid cimport Box, Colours, Grid, fill_box, grid_of, new_shorts
from common.shake cimport Shake, gather_steadied, shake_reach
from objects.blob cimport HOLD_BODY, HOLD_THRESHOLDS, HOLD_UNREST, ZONE_WORDS, Hold
from objects.changes cimport WHOLE_EDGE, Changes, find_changes, new_changes
from objects.differences cimport Snapshot, new_snapshot, prepare
from objects.gather cimport Gatherer, gather_blobs, keep_marked, mark_thick, new_gatherer
from objects.restless cimport Restless, excuse, learn_unrest, new_restless

cdef enum:
    KEPT = 6  # frames: three that are `recent_s` apart, and three that are `earlier_s` apart
    CLOSE = 3
    FLICKERING = 3000  # cells in a million
    MAX_ELAPSED_MS = 10_000
    # A view that stays off centre was moved, or is being panned if it is near the end of the reach.
    MOVED_MS = 2000
    PANNED_MS = 600


@cython.final
@cython.auto_pickle(False)
cdef class BlobFinder:
    """For pictures of one size. `tuning` is an edge.objects.tuning.Tuning."""

    cdef Grid grid
    cdef Changes changes
    cdef Restless restless
    cdef Gatherer gatherer
    cdef Snapshot now
    cdef Snapshot[KEPT] past  # newest first
    cdef int kept, recent_ms, earlier_ms
    cdef int64_t time_ms
    cdef Shake shake
    cdef int16_t* foreground
    cdef int16_t* watched
    cdef int16_t* free
    cdef const uint64_t[:, :, ::1] zones
    cdef readonly dict planes

    def __init__(self, int width, int height, tuning):
        if not (16 <= width <= 1 << 16 and 16 <= height <= 1 << 16) or (width | height) & 1:
            raise ValueError(f"each side must be even, from 16 to 65536, not {width}x{height}")
        if not (tuning.patience >= 1 and tuning.usual_s >= 1 and 0 <= tuning.sway <= 1):
            raise ValueError("patience, usual_s or sway is out of range")
        cdef Grid grid = grid_of(width // 2, height // 2)
        self.grid = grid
        self.planes = planes = {}
        self.recent_ms, self.earlier_ms = 1000 * tuning.recent_s, 1000 * tuning.earlier_s
        self.changes = new_changes(
            grid, planes, 4 * tuning.stark, round(WHOLE_EDGE * tuning.sway), 1000 * tuning.usual_s
        )
        self.restless = new_restless(grid, planes, tuning.patience)
        self.gatherer = new_gatherer(grid, planes)
        self.now = new_snapshot(grid, planes, "now")
        for index in range(KEPT):
            self.past[index] = new_snapshot(grid, planes, f"past{index}")
        self.foreground = new_shorts(grid, planes, "foreground")
        self.watched = new_shorts(grid, planes, "watched")
        self.free = new_shorts(grid, planes, "free")

    @property
    def shift(self):
        """How far the frame lies from the cells, in pixels."""
        return self.shake.shift.x, self.shake.shift.y

    @property
    def slack(self):
        """The share of each edge that was put down to movement of the whole view."""
        return <double>self.changes.slack / WHOLE_EDGE

    def set_areas(self, watched, const uint64_t[:, :, ::1] zones not None):
        """Take whether each cell is watched, and its zones as words of bits."""
        if (zones.shape[0], zones.shape[1]) != watched.shape or zones.shape[2] > ZONE_WORDS:
            raise ValueError("the zones must have the size of the grid, and at most 256 bits")
        self.planes["watched"][:] = -watched.reshape(self.grid.height, self.grid.width).astype("i2")
        self.zones, self.gatherer.zone_words = zones, zones.shape[2]
        self.gatherer.zones = &zones[0, 0, 0]

    def forget_past(self):
        self.kept = 0

    def find(
        self, const uint8_t[:, :] y not None, const uint8_t[:, :] u not None,
        const uint8_t[:, :] v not None, const uint8_t[:, :] mask not None, int64_t time_ms,
        const int32_t[:, ::1] holds not None,
    ):
        """Fill planes["blobs"], and return how many there are. Each row of `holds` is a Hold."""
        cdef int columns = self.grid.width, rows = self.grid.height, found = 0
        cdef Pixels pixels = Pixels(
            2 * columns, 2 * rows, False, rows_of(y, 2 * columns, 2 * rows),
            rows_of(u, columns, rows), rows_of(v, columns, rows),
        )
        cdef Pixels marks = pixels
        marks.y, marks.u = rows_of(mask, 2 * columns, 2 * rows), Rows(NULL, 0)
        if 4 * holds.shape[1] != sizeof(Hold):
            raise ValueError("this is not a table of holds")
        cdef int elapsed_ms = max(min(time_ms - self.time_ms, <int64_t>MAX_ELAPSED_MS), 0)
        with nogil:
            self.time_ms = self.now.time_ms = time_ms
            self.take(&pixels, elapsed_ms)
            if self.kept:
                self.hold(<const Hold*>&holds[0, 0], holds.shape[0])
                found = self.compare(&marks, elapsed_ms)
            self.remember()
        return found

    cdef void take(self, const Pixels* pixels, int elapsed_ms) noexcept nogil:
        if self.shake.rested_ms > MOVED_MS or self.is_panning():
            self.kept = 0
        if self.kept:
            self.shake = gather_steadied(
                self.grid, pixels, self.past[self.kept - 1].cells, self.shake, elapsed_ms, NULL,
                self.now.cells,
            )
        else:
            self.shake = Shake(Shift(0, 0), 0)
            gather_cells(self.grid, pixels, self.shake.shift, NULL, self.now.cells)
            memset(self.changes.difference, 0, 2 * self.grid.count)
        if self.is_panning():
            self.changes.slack = 2 * WHOLE_EDGE
        prepare(self.grid, self.now, self.changes.scratch)

    cdef inline bint is_panning(self) noexcept nogil:
        cdef int pixels = max(abs(self.shake.shift.x), abs(self.shake.shift.y))
        return self.shake.rested_ms > PANNED_MS and 3 * pixels >= 5 * shake_reach(self.grid)

    cdef void hold(self, const Hold* holds, int count) noexcept nogil:
        cdef int i
        cdef Box box, wider
        memset(self.gatherer.held, 0, self.grid.count)
        memcpy(self.free, self.watched, 2 * self.grid.count)
        for i in range(count):
            box = holds[i].box
            wider = Box(box.left - 1, box.top - 1, box.right + 1, box.bottom + 1)
            if holds[i].what & HOLD_THRESHOLDS:
                fill_box(self.grid, self.free, wider, 0)
            if holds[i].what & HOLD_UNREST:
                excuse(&self.restless, wider)
            if holds[i].what & HOLD_BODY:
                fill_box(self.grid, self.gatherer.held, box, 1)

    cdef int compare(self, const Pixels* marks, int elapsed_ms) noexcept nogil:
        cdef bint too_new = self.kept > 1 and self.time_ms - self.past[0].time_ms < self.recent_ms
        cdef Snapshot recent = self.past[<int>too_new], earlier = self.past[self.kept - 1]
        memset(self.foreground, 0, 2 * self.grid.count)
        gather_cells(self.grid, marks, self.shake.shift, NULL, Colours(self.foreground, NULL, NULL))
        # Thin foreground may be rain, leaves or a shaken edge.
        cdef uint8_t* thick = mark_thick(&self.gatherer, self.foreground, 1)
        keep_marked(thick, self.foreground, self.grid.count)
        thick = mark_thick(&self.gatherer, self.foreground, 3)
        find_changes(
            &self.changes, self.now, recent, earlier, self.foreground, thick, self.watched,
            self.free, elapsed_ms,
        )
        learn_unrest(
            &self.restless, self.changes.excess, self.changes.noise,
            self.changes.flicker > FLICKERING, elapsed_ms,
        )
        return gather_blobs(
            &self.gatherer, &self.changes, self.restless.unrest, self.foreground, self.watched,
            self.now, recent, earlier, elapsed_ms,
        )

    cdef void remember(self) noexcept nogil:
        if self.kept and self.time_ms - self.past[0].time_ms < self.recent_ms:
            return
        cdef int index, dropped = KEPT - 1
        cdef int64_t apart_ms = self.past[CLOSE - 1].time_ms - self.past[CLOSE].time_ms
        if self.kept > CLOSE and apart_ms < self.earlier_ms:
            dropped = CLOSE - 1
        else:
            self.kept = min(self.kept + 1, <int>KEPT)
        cdef Snapshot spare = self.past[dropped]
        for index in range(dropped, 0, -1):
            self.past[index] = self.past[index - 1]
        self.past[0], self.now = self.now, spare
