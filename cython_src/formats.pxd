# The types that kernels share: row pointers, and the fixed-point formats by purpose.

from libc.stdint cimport int16_t, uint8_t, uint16_t

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
    #define EDGE_PASS __attribute__((target_clones("avx2", "default"))) void
    #else
    #define EDGE_PASS __attribute__((noinline)) void
    /* Cython wants `inline` on a pass that a .pxd defines. */
    #pragma GCC diagnostic ignored "-Wattributes"
    #endif
    """
    # The return type of a pass over rows. ARM compiles it once, for NEON; x86-64 compiles the
    # same source for SSE2 and for AVX2, and the loader picks.
    ctypedef void vector_pass "EDGE_PASS"
    # The return type of an inline part of a pass. Left out of line, it would be SSE2 only.
    ctypedef void pass_part "__attribute__((always_inline)) void"

    # Cython has no `restrict`. Without it gcc must assume that rows overlap, and stays scalar.
    ctypedef const uint8_t* bytes_in "const uint8_t* __restrict"
    ctypedef uint8_t* bytes_out "uint8_t* __restrict"
    ctypedef const int16_t* shorts_in "const int16_t* __restrict"
    ctypedef int16_t* shorts_out "int16_t* __restrict"
    ctypedef const uint16_t* ushorts_in "const uint16_t* __restrict"
    ctypedef uint16_t* ushorts_out "uint16_t* __restrict"

# Shrinking: a luma or chroma level, and the share of one source pixel in a small one, in 1/256.
ctypedef uint16_t level_q8
ctypedef uint16_t share_q8
cdef enum:
    # The motion stage. Its planes have a margin that repeats the edge of the picture, so that a
    # filter is one flat loop.
    MARGIN = 8
    # It judges cells of 4x4 pixels. A set of a cell's pixels is 16 bits: bit 4 * row + column.
    CELL = 4

cdef enum:
    # The planes of a relief, which is a picture made ready for comparison.
    RAW, SMOOTH, LIGHT, DETAIL, SLOPE, RELIEF_PLANES

# CPB: a level, or its distance from its mean, in 1/64 (-255 to 255). A difference of two fits.
ctypedef int16_t level_q6
# CPB: the square root of a tolerance in 1/64 (to 181, or 511 levels). Squaring widens it for free.
ctypedef uint8_t root_q6
# CPB: a correlation in 1/255 (0.01 to 1).
ctypedef uint8_t weight_u8

cdef enum:
    MAX_BLOBS = 16

# Some pixels, and the box around them. Right and bottom lie just outside.
cdef struct Extent:
    int pixels, left, top, right, bottom

# A patch of moving pixels: one row of the table that blobs.pyx fills and tracks.pyx reads.
cdef struct Blob:
    Extent extent
    Extent body  # the whole object, with the parts that did not change
    int weight  # its pixels, each times how far it passes the bar
    int x, y  # its centre, in sixteenths of a pixel
    int unrest  # the mean of its cells, from 0 to 255
    int outside  # there are zones, and it is in none
