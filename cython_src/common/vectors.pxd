# What it takes to have gcc turn a plain loop into vector instructions.

from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t, uint32_t
from libc.stdlib cimport abs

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


# C widens arithmetic to 32 bits. Passing it through these keeps it in 16-bit lanes.
cdef inline int16_t least(int16_t a, int16_t b) noexcept nogil:
    return a if a < b else b


cdef inline int16_t most(int16_t a, int16_t b) noexcept nogil:
    return a if a > b else b


cdef inline int16_t clamp(int16_t value, int16_t low, int16_t high) noexcept nogil:
    return least(most(value, low), high)


cdef inline int16_t size_of(int16_t value) noexcept nogil:
    return <int16_t>abs(<int>value)


cdef inline int16_t pick(bint condition, int16_t yes, int16_t no) noexcept nogil:
    # Given a branch, gcc copies the rest of the loop into both arms and then vectorises each.
    cdef int16_t chosen = -<int16_t>condition
    return no ^ ((yes ^ no) & chosen)


cdef inline int16_t scaled(int16_t value, int16_t factor) noexcept nogil:
    """value * factor / 65536, rounded down."""
    return <int16_t>((<int32_t>value * factor) >> 16)


cdef inline int16_t scaled_size(uint16_t value, uint16_t factor) noexcept nogil:
    """The same for what cannot be negative. gcc sees that, and would widen the signed form."""
    return <int16_t>((<uint32_t>value * factor) >> 16)


cdef inline int bounded(int value, int low, int high) noexcept nogil:
    return min(max(value, low), high)


cdef inline uint8_t lesser(uint8_t a, uint8_t b) noexcept nogil:
    return a if a < b else b
