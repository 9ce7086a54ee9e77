# Judges each connected patch of foreground as a whole.
#
# Its holes are filled. It is dropped unless it holds a seed and enough score. Then its rim tells
# what it is: an object brings edges that the background lacks, and a ghost, the place that an
# object has left, lacks edges that the background has.

cdef enum:
    # Verdicts, in rising order of how soon a patch that keeps still becomes background.
    CLEAR = 0
    OBJECT = 1
    DOUBTFUL = 2
    GHOST = 3

    HOLES_IN_VIEW = 50  # a hole is smaller than this fraction of the view
    MIN_SEED = 270
    # The least sum of scores, for each cell of the view's width and height. It stays put below
    # 160x120 pixels and above 640x480.
    MASS_BY_SIDE = 16
    # By how much, for each cell of the rim, one kind of edge must pass 1.5 times the other.
    OBJECT_MARGIN = 8
    GHOST_MARGIN = 2
    MIN_KEPT_SCORE = 136


cdef struct Run:
    int32_t row
    int32_t start
    int32_t end
    int32_t root  # the first run of its patch


cdef struct Tally:
    int64_t mass  # of a gap, its area
    int64_t edges_gained
    int64_t edges_lost
    int32_t rim  # of a gap, its runs at the border of the view
    int32_t seed


cdef inline int root_of(Run* runs, int run) noexcept nogil:
    while runs[run].root != run:
        runs[run].root = runs[runs[run].root].root
        run = runs[run].root
    return run


cdef int find_patches(Grid grid, const uint8_t* mask, uint8_t value, Run* runs) noexcept nogil:
    """List the runs of `value` in a 0/1 mask, joined where they share a side. Return the count."""
    cdef int count = 0, above = 0, above_end, y, start, end, other, a, b
    cdef const uint8_t* row
    cdef const uint8_t* found
    for y in range(grid.height):
        row, above_end, end = mask + y * grid.stride, count, 0
        while end < grid.width:
            found = <const uint8_t*>memchr(row + end, value, grid.width - end)
            if found == NULL:
                break
            start = found - row
            found = <const uint8_t*>memchr(found, 1 - value, grid.width - start)
            end = grid.width if found == NULL else found - row
            runs[count] = Run(y, start, end, count)
            while above < above_end and runs[above].end <= start:
                above += 1
            other = above
            while other < above_end and runs[other].start < end:
                a, b = root_of(runs, other), root_of(runs, count)
                runs[max(a, b)].root = min(a, b)
                other += 1
            count += 1
        above = above_end
    for a in range(count):
        runs[a].root = runs[runs[a].root].root
    return count


cdef vector_pass tally_run(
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


cdef vector_pass settle_scores(bytes_in verdicts, shorts_out scores, int count) noexcept nogil:
    # Each score takes the sign of its verdict, and keeps its size for the outline.
    cdef Py_ssize_t i
    cdef int16_t cleared
    for i in range(count):
        cleared = pick(scores[i] > 0, -MAX_SCORE, scores[i])
        scores[i] = pick(verdicts[i] != CLEAR, most(scores[i], MIN_KEPT_SCORE), cleared)


@cython.final
cdef class Blobs:
    cdef Grid grid
    cdef uint8_t* mask
    cdef uint8_t* verdicts
    cdef uint8_t* cover  # the verdicts, widened by a cell
    cdef uint8_t* occupied_rows
    cdef uint8_t* inner
    cdef uint8_t* scratch
    cdef Run* runs
    cdef Tally* tallies
    cdef tuple memory

    def __init__(self, Grid grid):
        self.grid = grid
        self.mask, self.verdicts = grid.flags("mask"), grid.flags("verdicts")
        self.cover, self.inner = grid.flags("cover"), grid.flags("inner")
        self.scratch = grid.flags("flag_scratch")
        most_runs = grid.height * (grid.width // 2 + 1)
        self.memory = (
            np.empty((most_runs, sizeof(Run)), np.uint8),
            np.empty((most_runs, sizeof(Tally)), np.uint8),
            np.zeros(grid.height, np.uint8),
        )
        self.runs = <Run*>address_of(self.memory[0])
        self.tallies = <Tally*>address_of(self.memory[1])
        self.occupied_rows = <uint8_t*>address_of(self.memory[2])

    cdef void clear(self) noexcept nogil:
        memset(self.verdicts, CLEAR, self.grid.count)
        memset(self.cover, CLEAR, self.grid.count)
        memset(self.occupied_rows, False, self.grid.height)

    cdef void judge(self, Evidence evidence) noexcept nogil:
        """From `mask` to `verdicts`, and scores that agree with them."""
        cdef int count, i, at
        cdef int min_mass = MASS_BY_SIDE * bounded(self.grid.width + self.grid.height, 140, 560)
        cdef uint8_t verdict
        cdef Run run
        dilate(self.grid, self.mask, self.scratch, self.mask)
        erode(self.grid, self.mask, self.scratch, self.mask)
        self.fill_holes()
        erode(self.grid, self.mask, self.scratch, self.inner)
        count = find_patches(self.grid, self.mask, 1, self.runs)
        memset(self.tallies, 0, count * sizeof(Tally))
        for i in range(count):
            run = self.runs[i]
            at = run.row * self.grid.stride + run.start
            tally_run(
                evidence.scores + at, evidence.seeds + at, evidence.new_edges + at,
                self.inner + at, run.end - run.start, self.tallies + run.root,
            )
        self.clear()
        for i in range(count):
            run = self.runs[i]
            verdict = verdict_on(self.tallies + run.root, min_mass)
            self.occupied_rows[run.row] |= verdict
            self.paint(self.verdicts, run, verdict)
        settle_scores(self.verdicts, evidence.scores, self.grid.count)
        dilate(self.grid, self.verdicts, self.scratch, self.cover)

    cdef void fill_holes(self) noexcept nogil:
        cdef int width = self.grid.width, height = self.grid.height, i
        cdef int count = find_patches(self.grid, self.mask, 0, self.runs)
        cdef Run run
        cdef Tally* gap
        memset(self.tallies, 0, count * sizeof(Tally))
        for i in range(count):
            run = self.runs[i]
            gap = self.tallies + run.root
            gap.mass += run.end - run.start
            gap.rim += run.start == 0 or run.end == width or run.row == 0 or run.row == height - 1
        for i in range(count):
            gap = self.tallies + self.runs[i].root
            if gap.rim == 0 and gap.mass * HOLES_IN_VIEW < width * height:
                self.paint(self.mask, self.runs[i], 1)

    cdef inline void paint(self, uint8_t* plane, Run run, uint8_t value) noexcept nogil:
        memset(plane + run.row * self.grid.stride + run.start, value, run.end - run.start)
