# Judges each connected patch of foreground as a whole.
#
# It is dropped unless it holds a seed and enough score. Then its rim tells what it is: an object
# brings edges that the background lacks, and a ghost, the place that an object has left, lacks
# edges that the background has.

from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t
from libc.string cimport memset

from common.components cimport Run, find_runs, most_runs
from common.grid cimport Grid, dilate, erode, new_bytes, new_scratch
from common.vectors cimport bounded, bytes_in, least, most, pick, shorts_in, shorts_out, vector_pass
from fusion.evidence cimport MAX_SCORE, Evidence

cdef enum:
    # Verdicts, in rising order of how soon a patch that keeps still becomes background.
    CLEAR = 0
    OBJECT = 1
    DOUBTFUL = 2
    GHOST = 3

    MIN_SEED = 270
    # The least sum of scores, for each cell of the view's width and height. It stays put below
    # 160x120 pixels and above 640x480.
    MASS_BY_SIDE = 16
    # By how much, for each cell of the rim, one kind of edge must pass 1.5 times the other.
    OBJECT_MARGIN = 8
    GHOST_MARGIN = 2
    MIN_KEPT_SCORE = 136


cdef struct Tally:
    int64_t mass
    int64_t edges_gained
    int64_t edges_lost
    int32_t rim
    int32_t seed


cdef struct Patches:
    Grid grid
    uint8_t* mask
    uint8_t* verdicts
    uint8_t* cover  # the verdicts, widened by a cell
    uint8_t* inner
    uint8_t* scratch
    uint8_t* occupied_rows
    Run* runs
    Tally* tallies


cdef inline Patches new_patches(Grid grid, dict planes) except *:
    return Patches(
        grid, new_bytes(grid, planes, "mask"), new_bytes(grid, planes, "verdicts"),
        new_bytes(grid, planes, "cover"), new_bytes(grid, planes, "inner"),
        new_bytes(grid, planes, "byte_scratch"),
        <uint8_t*>new_scratch(planes, "occupied_rows", grid.height),
        <Run*>new_scratch(planes, "runs", most_runs(grid) * sizeof(Run)),
        <Tally*>new_scratch(planes, "tallies", most_runs(grid) * sizeof(Tally)),
    )


cdef inline vector_pass tally_run(
    shorts_in scores, shorts_in seeds, shorts_in new_edges, bytes_in inner, int count, Tally* tally
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int mass = 0, gained = 0, lost = 0, rim = 0
    cdef int16_t seed = 0, on_rim, edge
    for i in range(count):
        on_rim = 1 - inner[i]
        edge = new_edges[i] * on_rim
        seed = most(seed, seeds[i])
        mass += most(scores[i], 0)
        gained += most(edge, 0)
        lost -= least(edge, 0)
        rim += on_rim
    tally.mass += mass
    tally.edges_gained += gained
    tally.edges_lost += lost
    tally.rim += rim
    tally.seed = max(tally.seed, seed)


cdef inline uint8_t verdict_on(const Tally* patch, int min_mass) noexcept nogil:
    if patch.seed < MIN_SEED or patch.mass < min_mass:
        return CLEAR
    if 2 * patch.edges_lost > 3 * patch.edges_gained + 2 * GHOST_MARGIN * patch.rim:
        return GHOST
    if 2 * patch.edges_gained > 3 * patch.edges_lost + 2 * OBJECT_MARGIN * patch.rim:
        return OBJECT
    return DOUBTFUL


cdef inline vector_pass settle_scores(
    bytes_in verdicts, shorts_out scores, int count
) noexcept nogil:
    # Each score takes the sign of its verdict, and keeps its size for the outline.
    cdef Py_ssize_t i
    cdef int16_t cleared
    for i in range(count):
        cleared = pick(scores[i] > 0, -MAX_SCORE, scores[i])
        scores[i] = pick(verdicts[i] != CLEAR, most(scores[i], MIN_KEPT_SCORE), cleared)


cdef inline void clear_patches(Patches* patches) noexcept nogil:
    memset(patches.verdicts, CLEAR, patches.grid.count)
    memset(patches.cover, CLEAR, patches.grid.count)
    memset(patches.occupied_rows, False, patches.grid.height)


cdef inline void judge_patches(Patches* patches, Evidence* evidence) noexcept nogil:
    """From `mask` to `verdicts`, and scores that agree with them."""
    cdef Grid grid = patches.grid
    cdef int count, i, at
    cdef int min_mass = MASS_BY_SIDE * bounded(grid.width + grid.height, 140, 560)
    cdef uint8_t verdict
    cdef Run run
    dilate(grid, patches.mask, patches.scratch, patches.mask)
    erode(grid, patches.mask, patches.scratch, patches.mask)
    erode(grid, patches.mask, patches.scratch, patches.inner)
    count = find_runs(grid, patches.mask, patches.runs)
    memset(patches.tallies, 0, count * sizeof(Tally))
    for i in range(count):
        run = patches.runs[i]
        at = run.row * grid.stride + run.start
        tally_run(
            evidence.scores + at, evidence.seeds + at, evidence.new_edges + at, patches.inner + at,
            run.end - run.start, patches.tallies + run.root,
        )
    clear_patches(patches)
    for i in range(count):
        run = patches.runs[i]
        verdict = verdict_on(patches.tallies + run.root, min_mass)
        patches.occupied_rows[run.row] |= verdict
        memset(patches.verdicts + run.row * grid.stride + run.start, verdict, run.end - run.start)
    settle_scores(patches.verdicts, evidence.scores, grid.count)
    dilate(grid, patches.verdicts, patches.scratch, patches.cover)
