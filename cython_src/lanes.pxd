# Byte arithmetic, spelt so that gcc keeps it in 8-bit vector lanes.

from libc.stdint cimport uint8_t


cdef inline uint8_t lesser(uint8_t a, uint8_t b) noexcept nogil:
    return a if a < b else b


cdef inline uint8_t greater(uint8_t a, uint8_t b) noexcept nogil:
    return a if a > b else b


cdef inline uint8_t excess(uint8_t a, uint8_t b) noexcept nogil:
    return <uint8_t>(greater(a, b) - b)


cdef inline uint8_t distance(uint8_t a, uint8_t b) noexcept nogil:
    return <uint8_t>(greater(a, b) - lesser(a, b))


cdef inline uint8_t halfway(uint8_t a, uint8_t b) noexcept nogil:
    return <uint8_t>((a + b + 1) >> 1)
