"""Splits a picture into the light that falls on it and the detail that is there in any light."""

from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from formats cimport (
    CELL, DETAIL, LIGHT, MARGIN, RAW, RELIEF_PLANES, SLOPE, SMOOTH,
    bytes_in, bytes_out, vector_pass,
)
from lanes cimport distance, excess, greater, halfway, lesser

cdef enum:
    NEAR = 2  # the light is the mean of 4x4 smoothed samples, at these distances
    FAR = 6
    GLINT = 20  # how much brighter a raindrop makes a pixel

PADDING = MARGIN


def relief_shape(Py_ssize_t height, Py_ssize_t width):
    """The shape of a picture's relief: whole cells, and a margin."""
    return (
        RELIEF_PLANES,
        (height + CELL - 1) // CELL * CELL + 2 * MARGIN,
        (width + CELL - 1) // CELL * CELL + 2 * MARGIN,
    )


def fill_relief(
    const uint8_t[:, :] luma,
    const uint8_t[:, :, ::1] last,
    uint8_t[:, :, ::1] relief,
    bint drop_glints,
):
    """Fill `relief`. With `drop_glints`, rain and snow are taken out, with the help of `last`."""
    cdef Py_ssize_t rows = relief.shape[1], stride = relief.shape[2]
    if luma.shape[0] < 1 or luma.shape[1] < 1 or luma.strides[1] != 1:
        raise ValueError("the pixels of a row must be adjacent")
    shape = relief_shape(luma.shape[0], luma.shape[1])
    if not shape == (relief.shape[0], rows, stride) == (
        last.shape[0], last.shape[1], last.shape[2]
    ):
        raise ValueError(f"a relief of this picture must have the shape {shape}")
    if &last[0, 0, 0] == &relief[0, 0, 0]:
        raise ValueError("the last relief cannot be refilled")

    cdef Py_ssize_t inside = (rows - 2 * MARGIN) * stride
    cdef const uint8_t* source = &relief[RAW, 0, 0]
    # Until it gets its own values, the slope plane holds what is half done.
    cdef uint8_t* scratch = &relief[SLOPE, 0, 0]
    with nogil:
        pad(luma, &relief[RAW, 0, 0], rows, stride)
        if drop_glints:
            remove_glints(source + 3, &last[RAW, 0, 3], scratch + 3, rows * stride - 6)
            source = scratch
        blur(source + stride + 1, &relief[SMOOTH, 1, 1], (rows - 2) * stride - 2, stride)
        spread(&relief[SMOOTH, MARGIN, 0], scratch + MARGIN * stride, inside, stride)
        spread(
            scratch + MARGIN * stride + FAR, &relief[LIGHT, MARGIN, FAR], inside - 2 * FAR, 1
        )
        split(
            &relief[SMOOTH, MARGIN, 0], &relief[LIGHT, MARGIN, 0],
            &relief[DETAIL, MARGIN, 0], &relief[SLOPE, MARGIN, 0], inside, stride,
        )


def count_glints(
    const uint8_t[:, :, ::1] before,
    const uint8_t[:, :, ::1] during,
    const uint8_t[:, :, ::1] after,
):
    """On every fourth row, count thin marks that last one frame: (bright ones, dark ones)."""
    cdef Py_ssize_t axis, row
    cdef int counts[2]
    for axis in range(3):
        if not before.shape[axis] == during.shape[axis] == after.shape[axis]:
            raise ValueError("the reliefs must have one shape")
    if during.shape[0] != RELIEF_PLANES or during.shape[2] <= 2 * MARGIN:
        raise ValueError("this is not a relief")
    counts[0] = counts[1] = 0
    with nogil:
        for row in range(MARGIN, during.shape[1] - MARGIN, 4):
            tally_glints(
                &before[RAW, row, MARGIN], &during[RAW, row, MARGIN], &after[RAW, row, MARGIN],
                during.shape[2] - 2 * MARGIN, counts,
            )
    return counts[0], counts[1]


cdef void pad(
    const uint8_t[:, :] luma, uint8_t* out, Py_ssize_t rows, Py_ssize_t stride
) noexcept nogil:
    cdef Py_ssize_t row, width = luma.shape[1]
    cdef const uint8_t* source
    for row in range(rows):
        source = &luma[min(max(row - MARGIN, 0), luma.shape[0] - 1), 0]
        # Fixed lengths become single stores. Each write mends what the one before overran.
        memset(out + stride - 2 * MARGIN, source[width - 1], 2 * MARGIN)
        memset(out, source[0], MARGIN)
        memcpy(out + MARGIN, source, width)
        out += stride


cdef inline uint8_t darkest_of_three(const uint8_t* at) noexcept nogil:
    return lesser(lesser((at - 1)[0], at[1]), at[0])


cdef inline uint8_t brightest_of_three(const uint8_t* at) noexcept nogil:
    return greater(greater((at - 1)[0], at[1]), at[0])


cdef vector_pass remove_glints(
    bytes_in now, bytes_in last, bytes_out out, Py_ssize_t count
) noexcept nogil:
    """Brightness stays only if it is 3 pixels wide in both frames, or 7 wide in this one."""
    cdef Py_ssize_t i
    cdef uint8_t wide
    for i in range(count):
        wide = lesser(darkest_of_three(now + i - 2), darkest_of_three(now + i + 2))
        out[i] = lesser(darkest_of_three(now + i), greater(darkest_of_three(last + i), wide))


cdef inline uint8_t blur_row(const uint8_t* at) noexcept nogil:
    return halfway(halfway((at - 1)[0], at[1]), at[0])


cdef vector_pass blur(
    bytes_in source, bytes_out out, Py_ssize_t count, Py_ssize_t stride
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = halfway(
            halfway(blur_row(source + i - stride), blur_row(source + i + stride)),
            blur_row(source + i),
        )


cdef vector_pass spread(
    bytes_in source, bytes_out out, Py_ssize_t count, Py_ssize_t step
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = halfway(
            halfway(source[i - FAR * step], source[i - NEAR * step]),
            halfway(source[i + NEAR * step], source[i + FAR * step]),
        )


cdef vector_pass split(
    bytes_in smooth, bytes_in light, bytes_out detail, bytes_out slope,
    Py_ssize_t count, Py_ssize_t stride,
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        detail[i] = <uint8_t>(
            128 + lesser(excess(smooth[i], light[i]), 127)
            - lesser(excess(light[i], smooth[i]), 127)
        )
        slope[i] = greater(
            distance(smooth[i - 1], smooth[i + 1]),
            distance(smooth[i - stride], smooth[i + stride]),
        )


cdef vector_pass tally_glints(
    bytes_in before, bytes_in during, bytes_in after, Py_ssize_t count, int* counts
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int bright = 0, dark = 0
    cdef uint8_t high, low
    for i in range(count):
        # A thin line that shake has moved was beside its place before, and is no glint.
        high = greater(brightest_of_three(before + i), brightest_of_three(after + i))
        high = greater(high, greater(during[i - 2], during[i + 2]))
        low = lesser(darkest_of_three(before + i), darkest_of_three(after + i))
        low = lesser(low, lesser(during[i - 2], during[i + 2]))
        bright += <uint8_t>(excess(during[i], high) > GLINT)
        dark += <uint8_t>(excess(low, during[i]) > GLINT)
    counts[0] += bright
    counts[1] += dark
