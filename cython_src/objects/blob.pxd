# What the blob finder and the tracker tell each other. Lengths are in cells.

from libc.stdint cimport int64_t, uint64_t

from common.grid cimport Box

cdef enum:
    MAX_BLOBS = 16
    ZONE_WORDS = 4


# Cells that have changed, joined with their body: the foreground that came with such a change.
cdef struct Blob:
    Box box, body_box
    int64_t changed, body, solid  # cells. Solid ones lie inside the body.
    int64_t filled  # those of its box that are changed or foreground
    int64_t pixels  # of foreground, in the body's box
    int64_t weight, confirmed, quick  # clarity: in all, in the body, and of what changes now
    int64_t mass, x, y, xx, yy, unrest  # weighted sums, for the centre, the spread and the mean
    int64_t new_detail, old_detail, shared_detail  # products of fine detail, where light changed
    int64_t glow  # cells around it that light has just made foreground, with no edge
    uint64_t zones[ZONE_WORDS]  # a bit for each zone that has changed cells of it


# What is not to be learned from a box, since an object is there.
cdef enum:
    HOLD_THRESHOLDS = 1
    HOLD_UNREST = 2
    HOLD_BODY = 4


cdef struct Hold:
    Box box
    int what
