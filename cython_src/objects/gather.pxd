# Gathers changed cells, and the foreground that belongs with them, into blobs.

from libc.stdint cimport int16_t, int64_t, uint8_t, uint64_t
from libc.string cimport memset

from common.components cimport Run, find_runs, most_runs
from common.grid cimport Box, Grid, dilate, erode, new_bytes, new_scratch, new_shorts
from common.vectors cimport (
    bounded, bytes_in, bytes_out, most, pick, shorts_in, shorts_out, size_of, vector_pass,
)
from objects.blob cimport MAX_BLOBS, Blob
from objects.changes cimport Changes
from objects.differences cimport Snapshot

cdef enum:
    # Foreground is claimed for this long after a change beside it, or for as long as it is held.
    CLAIM_MS = 2100
    RESTLESS = 100  # the unrest, of 255, above which a claim lasts for just one frame
    # Foreground that nothing claims within this time is a ghost or light, for as long as it lasts.
    STALE_MS = 500
    BODY_WEIGHT = 2  # of a cell, where its clarity is less
    # In the units of a log.
    RELIT = 48
    GLOWING = 14
    MAX_DETAIL = 40
    RING = 3  # cells around a blob in which glow is counted


cdef struct Gatherer:
    Grid grid
    int16_t* claims  # the time left, below 0 while foreground waits for a claim
    int16_t* filled
    int16_t* glowing
    uint8_t* held
    uint8_t* body
    uint8_t* solid
    uint8_t* members
    uint8_t* near
    uint8_t* scratch
    Run* runs
    int* places  # of each component's first run, among the blobs
    int64_t* ranks
    Blob* blobs
    const uint64_t* zones
    int zone_words


cdef inline Gatherer new_gatherer(Grid grid, dict planes) except *:
    cdef Py_ssize_t runs = most_runs(grid)
    return Gatherer(
        grid, new_shorts(grid, planes, "claims"), new_shorts(grid, planes, "filled"),
        new_shorts(grid, planes, "glowing"),
        new_bytes(grid, planes, "held"), new_bytes(grid, planes, "body"),
        new_bytes(grid, planes, "solid"), new_bytes(grid, planes, "members"),
        new_bytes(grid, planes, "near"), new_bytes(grid, planes, "gather_scratch"),
        <Run*>new_scratch(planes, "runs", runs * sizeof(Run)),
        <int*>new_scratch(planes, "places", runs * sizeof(int)),
        <int64_t*>new_scratch(planes, "ranks", runs * sizeof(int64_t)),
        <Blob*>new_scratch(planes, "blobs", MAX_BLOBS * sizeof(Blob)), NULL, 0,
    )


cdef inline vector_pass mark_above(
    shorts_in values, int16_t level, bytes_out marks, int count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        marks[i] = values[i] > level


cdef inline vector_pass keep_marked(bytes_in marks, shorts_out values, int count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        values[i] = pick(marks[i] != 0, values[i], 0)


cdef inline uint8_t* mark_thick(Gatherer* gatherer, int16_t* foreground, int pixels) noexcept nogil:
    """Mark the foreground that is three cells thick, in cells with so many pixels of it."""
    cdef Grid grid = gatherer.grid
    mark_above(foreground, 255 * (pixels - 1), gatherer.near, grid.count)
    erode(grid, gatherer.near, gatherer.scratch, gatherer.near)
    dilate(grid, gatherer.near, gatherer.scratch, gatherer.near)
    return gatherer.near


cdef inline vector_pass claim_foreground(
    shorts_in clarity, shorts_in foreground, shorts_in watched, bytes_in near, bytes_in held,
    bytes_in unrest, shorts_out claims, bytes_out body, bytes_out members, int16_t elapsed_ms,
    int count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t covered, left, full
    for i in range(count):
        covered = (foreground[i] & watched[i]) > 0
        full = pick(unrest[i] > RESTLESS, 1, CLAIM_MS)
        left = claims[i] - elapsed_ms
        left = pick(((near[i] | held[i]) != 0) & (claims[i] > -STALE_MS), full, left)
        claims[i] = most(left, pick(covered, -STALE_MS, 0))
        body[i] = covered & (left > 0)
        members[i] = body[i] | (clarity[i] > 0)


cdef inline vector_pass mark_surroundings(
    shorts_in foreground, bytes_in body, bytes_in members, shorts_in log, shorts_in old_log,
    shorts_in light, shorts_in old_light, shorts_out filled, shorts_out glowing, int count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t relit, uneven
    for i in range(count):
        filled[i] = (foreground[i] > 0) | members[i]
        relit = light[i] - old_light[i]
        uneven = 2 * size_of(log[i] - old_log[i] - relit)
        glowing[i] = (foreground[i] > 0) & (body[i] == 0) & (size_of(relit) > most(uneven, GLOWING))


cdef inline vector_pass add_rank(
    shorts_in clarity, bytes_in body, int count, int64_t* rank
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int total = 0
    for i in range(count):
        total += clarity[i] + 2 * body[i]
    rank[0] += total


cdef inline vector_pass add_up(
    shorts_in cells, int rows, int columns, int stride, int64_t* total
) noexcept nogil:
    cdef Py_ssize_t row, i
    cdef int in_row
    for row in range(rows):
        in_row = 0
        for i in range(row * stride, row * stride + columns):
            in_row += cells[i]
        total[0] += in_row


cdef inline int64_t sum_box(Grid grid, int16_t* plane, Box box, int margin) noexcept nogil:
    cdef int left = max(box.left - margin, 0), top = max(box.top - margin, 0)
    cdef int64_t total = 0
    add_up(
        plane + top * grid.stride + left, min(box.bottom + margin, grid.height) - top,
        min(box.right + margin, grid.width) - left, grid.stride, &total,
    )
    return total


cdef inline Box with_cell(Box box, int x, int y) noexcept nogil:
    """Cells come row by row. An empty box is all zeros."""
    if box.right == 0:
        return Box(x, y, x + 1, y + 1)
    return Box(min(box.left, x), box.top, max(box.right, x + 1), y + 1)


cdef inline int detail_at(const int16_t* log, Py_ssize_t stride) noexcept nogil:
    cdef int around = (log - 1)[0] + log[1] + (log - stride)[0] + log[stride]
    return bounded(4 * log[0] - around, -MAX_DETAIL, MAX_DETAIL)


cdef inline void measure_run(
    Gatherer* gatherer, Changes* changes, uint8_t* unrest, Snapshot now, Snapshot earlier, Run run,
    Blob* blob,
) noexcept nogil:
    # Cell by cell, since most runs are shorter than a vector.
    cdef Py_ssize_t x, at, word, y = run.row, stride = gatherer.grid.stride
    cdef int64_t clarity, mass, new, old
    cdef const uint64_t* zones
    for x in range(run.start, run.end):
        at = y * stride + x
        if not gatherer.members[at]:
            continue
        blob.box = with_cell(blob.box, x, y)
        mass = clarity = changes.clarity[at]
        if clarity:
            blob.changed += 1
            blob.weight += clarity
            blob.quick += clarity * changes.quick[at]
            zones = gatherer.zones + (y * gatherer.grid.width + x) * gatherer.zone_words
            for word in range(gatherer.zone_words):
                blob.zones[word] |= zones[word]
        if gatherer.body[at]:
            blob.body_box = with_cell(blob.body_box, x, y)
            blob.body += 1
            blob.solid += gatherer.solid[at]
            blob.confirmed += clarity
            mass = max(mass, <int64_t>BODY_WEIGHT)
        blob.mass += mass
        blob.x += mass * x
        blob.y += mass * y
        blob.xx += mass * x * x
        blob.yy += mass * y * y
        blob.unrest += mass * unrest[at]
        if size_of(now.light[at] - earlier.light[at]) > RELIT:
            new, old = detail_at(now.log + at, stride), detail_at(earlier.log + at, stride)
            blob.new_detail += new * new
            blob.old_detail += old * old
            blob.shared_detail += new * old


cdef inline int choose_heaviest(Gatherer* gatherer, int16_t* clarity, int count) noexcept nogil:
    """Give the heaviest components a place each, in order, and the rest -1."""
    cdef int[MAX_BLOBS + 1] roots
    cdef int i, at, place, found = 0
    cdef int64_t* ranks = gatherer.ranks
    cdef Run run
    for i in range(count):
        run, ranks[i], gatherer.places[i] = gatherer.runs[i], 0, -1
        at = run.row * gatherer.grid.stride + run.start
        add_rank(clarity + at, gatherer.body + at, run.end - run.start, ranks + run.root)
    for i in range(count):
        if gatherer.runs[i].root == i:
            place = found
            while place and ranks[roots[place - 1]] < ranks[i]:
                roots[place] = roots[place - 1]
                place -= 1
            roots[place], found = i, min(found + 1, <int>MAX_BLOBS)
    for place in range(found):
        gatherer.places[roots[place]] = place
    return found


cdef inline int gather_blobs(
    Gatherer* gatherer, Changes* changes, uint8_t* unrest, int16_t* foreground, int16_t* watched,
    Snapshot now, Snapshot recent, Snapshot earlier, int elapsed_ms,
) noexcept nogil:
    """Fill `blobs`, heaviest first, and return their number."""
    cdef Grid grid = gatherer.grid
    mark_above(changes.clarity, 0, gatherer.near, grid.count)
    dilate(grid, gatherer.near, gatherer.scratch, gatherer.near)
    claim_foreground(
        changes.clarity, foreground, watched, gatherer.near, gatherer.held, unrest,
        gatherer.claims, gatherer.body, gatherer.members, elapsed_ms, grid.count,
    )
    # Small gaps are bridged, since a coat may match the wall behind it.
    dilate(grid, gatherer.members, gatherer.scratch, gatherer.near)
    cdef int i, place, count = find_runs(grid, gatherer.near, gatherer.runs)
    if count == 0:
        return 0
    cdef int found = choose_heaviest(gatherer, changes.clarity, count)
    cdef Blob* blob
    erode(grid, gatherer.body, gatherer.scratch, gatherer.solid)
    mark_surroundings(
        foreground, gatherer.body, gatherer.members, now.log, recent.log, now.light, recent.light,
        gatherer.filled, gatherer.glowing, grid.count,
    )
    memset(gatherer.blobs, 0, found * sizeof(Blob))
    for i in range(count):
        place = gatherer.places[gatherer.runs[i].root]
        if place >= 0:
            blob = gatherer.blobs + place
            measure_run(gatherer, changes, unrest, now, earlier, gatherer.runs[i], blob)
    for i in range(found):
        blob = gatherer.blobs + i
        blob.filled = sum_box(grid, gatherer.filled, blob.box, 0)
        blob.pixels = sum_box(grid, foreground, blob.body_box, 0) // 255
        blob.glow = sum_box(grid, gatherer.glowing, blob.box, RING)
        blob.glow -= sum_box(grid, gatherer.glowing, blob.box, 0)
    return found
