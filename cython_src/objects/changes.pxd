# Which cells have changed: frame differences against thresholds that follow the noise of the
# sensor, the movement of the whole view, and what is usual for each place.

from libc.stdint cimport int16_t, int64_t, uint8_t

from common.grid cimport Grid, count_at_least, new_shorts, quantile, sum_3x3
from common.vectors cimport (
    bytes_in, clamp, least, most, pick, scaled, scaled_size, shorts_in, shorts_out, vector_pass,
)
from objects.differences cimport Snapshot, subtract

# Differences are in quarter levels, and shares of an edge in 4096ths.
cdef enum:
    WHOLE_EDGE = 4096
    LEAST_THRESHOLD = 8
    NOISE_PERCENTILE = 75
    USUAL_SHARE = 1365  # three times the mean of 3x3 usual differences, in 65536ths of their sum
    MAX_USUAL = 220
    FLICKER = 12
    QUICKLY = 5734  # of the threshold: the recent difference of a cell that is changing now
    STEADY_MS = 350  # frames further apart than this cannot confirm each other

    TILES = 4  # each way
    LEAST_TILES = 6  # with edges, to tell anything of the whole view
    LEAST_EDGE = 48
    SLACK_MS = 330


cdef struct Changes:
    Grid grid
    int stark  # a difference needs no second frame by what it passes this
    int sway  # the share of an edge by which leaves change it
    int usual_ms
    int frames, noise
    int flicker  # how many cells in a million have lately differed, in each frame
    int slack  # the share of an edge by which the view's own movement changes it
    int16_t* recent
    int16_t* earlier
    int16_t* difference
    int16_t* excess  # the steady difference, less what the sway or slack of an edge explains
    int16_t* usual  # in 16ths
    int16_t* scratch
    int16_t* clarity  # how many times a cell passes its threshold, up to 4
    int16_t* quick  # whether it does so against the recent frame alone


cdef inline Changes new_changes(Grid grid, dict planes, int stark, int sway, int usual_ms) except *:
    return Changes(
        grid, stark, sway, usual_ms, 0, 0, 4 * stark, 0, new_shorts(grid, planes, "recent"),
        new_shorts(grid, planes, "earlier"), new_shorts(grid, planes, "difference"),
        new_shorts(grid, planes, "excess"), new_shorts(grid, planes, "usual"),
        new_shorts(grid, planes, "scratch"), new_shorts(grid, planes, "clarity"),
        new_shorts(grid, planes, "quick"),
    )


cdef inline vector_pass join_differences(
    shorts_in recent, shorts_in earlier, bytes_in thick, shorts_in watched, shorts_out difference,
    shorts_out steady, int16_t quiet, int16_t stark, int count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t now
    for i in range(count):
        # Slow things show against the earlier frame. The recent one says that they are still there.
        now = least(<int16_t>(5 * clamp(recent[i] - quiet, 0, 500)) >> 1, earlier[i]) & watched[i]
        # A raindrop is gone by the next frame. So is a cyclist, but he is thick in the mask.
        steady[i] = pick(thick[i] != 0, now, least(now, most(difference[i], now - stark)))
        difference[i] = now


cdef inline vector_pass tally_tile(
    shorts_in difference, shorts_in edges, shorts_in free, int rows, int columns, int stride,
    int* sums,
) noexcept nogil:
    cdef Py_ssize_t row, i
    cdef int changed = 0, whole = 0, cells = 0
    cdef int16_t edge
    for row in range(rows):
        for i in range(row * stride, row * stride + columns):
            edge = pick(edges[i] > LEAST_EDGE, edges[i], 0) & free[i]
            changed += least(difference[i], edge)
            whole += edge
            cells += edge > 0
    sums[0], sums[1], sums[2] = changed, whole, cells


cdef inline int view_misfit(Changes* changes, int16_t* edges, int16_t* free) noexcept nogil:
    """The share of their edges that has changed in two thirds of the tiles.

    A visitor changes a few tiles. A pan, a zoom, a refocus or a rocking pole changes them all.
    """
    cdef Grid grid = changes.grid
    cdef int rows = grid.height // TILES, columns = grid.width // TILES
    cdef int tile, at, misfit, place, found = 0
    cdef int[3] sums
    cdef int[TILES * TILES] ranked
    for tile in range(TILES * TILES):
        at = tile // TILES * rows * grid.stride + tile % TILES * columns
        tally_tile(changes.difference + at, edges + at, free + at, rows, columns, grid.stride, sums)
        if 30 * sums[2] > rows * columns:
            misfit, place = <int64_t>WHOLE_EDGE * sums[0] // sums[1], found
            while place and ranked[place - 1] > misfit:
                ranked[place] = ranked[place - 1]
                place -= 1
            ranked[place] = misfit
            found += 1
    return ranked[found * 9 // 25] if found >= LEAST_TILES else 0


cdef inline vector_pass allow_for_edges(
    shorts_in edges, shorts_in old_edges, shorts_in foreground, shorts_in free, shorts_out excess,
    int16_t slack, int16_t sway, int count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t swayed
    for i in range(count):
        # A leaf's edge was there before, and is still. The mask overrules that.
        swayed = scaled_size(least(edges[i], old_edges[i]) << 4, sway) & free[i]
        excess[i] -= scaled_size(most(edges[i], old_edges[i]) << 4, slack)
        excess[i] -= pick(foreground[i] > 0, 0, swayed)


cdef inline vector_pass judge_cells(
    shorts_in excess, shorts_in recent, shorts_in around, shorts_in free, shorts_out usual,
    shorts_out clarity, shorts_out quick, int16_t floor, int16_t rate, int count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t threshold, twice, lesson
    for i in range(count):
        threshold = floor + scaled_size(around[i], USUAL_SHARE)
        twice = 2 * threshold
        clarity[i] = (
            (excess[i] > threshold) + (excess[i] > twice)
            + (excess[i] > <int16_t>(twice + threshold)) + (excess[i] > <int16_t>(twice + twice))
        )
        quick[i] = recent[i] > scaled_size(threshold << 4, QUICKLY)
        # A difference counts only so far, so that one passer-by hardly deafens a cell.
        lesson = (clamp(excess[i], 0, least(twice, MAX_USUAL)) << 4) - usual[i]
        usual[i] += (<int16_t>(scaled(lesson << 2, rate) + 1) >> 1) & free[i]


cdef inline void find_changes(
    Changes* changes, Snapshot now, Snapshot recent, Snapshot earlier, int16_t* foreground,
    uint8_t* thick, int16_t* watched, int16_t* free, int elapsed_ms,
) noexcept nogil:
    """`watched` and `free` are -1 or 0. Only free cells, where no object is, teach anything."""
    cdef Grid grid = changes.grid
    subtract(grid, now, recent, foreground, changes.recent)
    subtract(grid, now, earlier, foreground, changes.earlier)
    # In a calm view nothing flickers, and so even a faint difference counts at once.
    cdef int stark = min(changes.stark, changes.flicker // 4) if elapsed_ms < STEADY_MS else 0
    join_differences(
        changes.recent, changes.earlier, thick, watched, changes.difference,
        changes.excess, changes.noise // 2, stark,
        grid.count,
    )
    changes.noise = quantile(grid, changes.difference, free, NOISE_PERCENTILE, 0, 127)
    cdef int differing
    count_at_least(changes.difference, free, FLICKER + 2 * changes.noise, grid.count, &differing)
    differing = min(<int64_t>1_000_000 * differing // (grid.width * grid.height) - 500, 4000)
    changes.flicker = max(differing, changes.flicker * 2000 // (2000 + elapsed_ms))
    changes.slack = max(
        3 * view_misfit(changes, recent.edges, free) // 2,
        changes.slack * SLACK_MS // (SLACK_MS + elapsed_ms),
    )
    allow_for_edges(
        now.edges, earlier.edges, foreground, free, changes.excess, changes.slack, changes.sway,
        grid.count,
    )
    # At first the usual difference is nearer to a plain mean.
    changes.frames = min(changes.frames + 1, 10_000)
    cdef int rate = max(
        32767 * elapsed_ms // (elapsed_ms + changes.usual_ms), 128_000 // (10 * changes.frames + 13)
    )
    sum_3x3(grid, changes.usual, changes.scratch, changes.earlier)
    judge_cells(
        changes.excess, changes.recent, changes.earlier, free, changes.usual, changes.clarity,
        changes.quick, LEAST_THRESHOLD + 2 * changes.noise, rate, grid.count,
    )
