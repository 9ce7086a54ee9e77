"""Between BGR and full-range YUV (BT.601), into three planes of full size.

Coefficients are in 1/256 (to YUV) and 1/64 (to BGR), so that every sum fits 16 bits.
"""

from libc.stdint cimport int16_t, uint8_t, uint16_t

from common.vectors cimport bytes_in, bytes_out, vector_pass


cdef vector_pass _split_row(
    bytes_in bgr, Py_ssize_t width, bytes_out blue, bytes_out green, bytes_out red
) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(width):
        blue[x] = bgr[3 * x]
        green[x] = bgr[3 * x + 1]
        red[x] = bgr[3 * x + 2]


cdef vector_pass _double_row(bytes_in half, Py_ssize_t half_width, bytes_out full) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(half_width):
        full[2 * x] = half[x]
        full[2 * x + 1] = half[x]


cdef vector_pass _to_yuv(
    bytes_out first, bytes_out second, bytes_out third, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t x
    cdef uint16_t blue, green, red
    for x in range(count):
        blue, green, red = first[x], second[x], third[x]
        first[x] = <uint16_t>(29 * blue + 150 * green + 77 * red + 128) >> 8
        # 32895 is the offset of 128 and a rounding that stops pure blue or red reaching 256.
        second[x] = <uint16_t>(128 * blue - 85 * green - 43 * red + 32895) >> 8
        third[x] = <uint16_t>(128 * red - 107 * green - 21 * blue + 32895) >> 8


cdef inline uint8_t _level(int16_t sixty_fourths) noexcept nogil:
    cdef int16_t level = sixty_fourths >> 6
    level = 0 if level < 0 else level
    level = 255 if level > 255 else level
    return <uint8_t>level


cdef vector_pass _to_bgr(
    bytes_out first, bytes_out second, bytes_out third, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t x
    cdef int16_t luma, u, v
    for x in range(count):
        luma, u, v = 64 * first[x] + 32, second[x] - 128, third[x] - 128
        first[x] = _level(luma + 113 * u)
        second[x] = _level(luma - 22 * u - 46 * v)
        third[x] = _level(luma + 90 * v)


cdef _check(uint8_t[:, :, ::1] planes):
    if planes.shape[0] != 3 or planes.shape[1] == 0 or planes.shape[2] == 0:
        raise ValueError("three planes with pixels are needed")


def split(const uint8_t[:, :, :] bgr not None, uint8_t[:, :, ::1] planes not None):
    """Copy the channels of an image, whose rows may be padded, into planes."""
    cdef Py_ssize_t y, height = planes.shape[1], width = planes.shape[2]
    _check(planes)
    if (bgr.shape[0], bgr.shape[1], bgr.shape[2]) != (height, width, 3):
        raise ValueError("the image and the planes differ in size")
    if bgr.strides[2] != 1 or (width > 1 and bgr.strides[1] != 3):
        raise ValueError("the pixels of a row must be adjacent")
    with nogil:
        for y in range(height):
            _split_row(&bgr[y, 0, 0], width, &planes[0, y, 0], &planes[1, y, 0], &planes[2, y, 0])


def upsample(const uint8_t[:, :] half not None, uint8_t[:, ::1] full not None):
    """Repeat each pixel of a chroma plane over 2x2."""
    cdef Py_ssize_t y
    if (2 * half.shape[0], 2 * half.shape[1]) != (full.shape[0], full.shape[1]):
        raise ValueError("a chroma plane must be half of the full size")
    if half.shape[1] > 1 and half.strides[1] != 1:
        raise ValueError("the pixels of a row must be adjacent")
    with nogil:
        for y in range(full.shape[0]):
            _double_row(&half[y // 2, 0], half.shape[1], &full[y, 0])


def bgr_to_yuv(uint8_t[:, :, ::1] planes not None):
    """Convert in place."""
    _check(planes)
    with nogil:
        _to_yuv(
            &planes[0, 0, 0], &planes[1, 0, 0], &planes[2, 0, 0], planes.shape[1] * planes.shape[2]
        )


def yuv_to_bgr(uint8_t[:, :, ::1] planes not None):
    """Convert in place."""
    _check(planes)
    with nogil:
        _to_bgr(
            &planes[0, 0, 0], &planes[1, 0, 0], &planes[2, 0, 0], planes.shape[1] * planes.shape[2]
        )
