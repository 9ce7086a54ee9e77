"""Fresh change: what differs from the recent past in a way that light and shake cannot explain."""

from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memset

from formats cimport (
    DETAIL, LIGHT, MARGIN, RELIEF_PLANES, SLOPE, SMOOTH, bytes_in, bytes_out, vector_pass,
)
from lanes cimport distance, excess, greater, lesser

cdef enum:
    # After a shift, the light near the edge of the view is a mean of other things than before.
    SHIFTED_RIM = 7
    BLACK = 16  # keeps the noise of the shadows from counting as a large share
    HIGHLIGHT = 208  # from here up, a colour channel may be clipped


def measure_relighting(const uint8_t[:, :, ::1] now, const uint8_t[:, :, ::1] past):
    """By how many 256ths the light has changed, at least, over a sixth of the view."""
    cdef Py_ssize_t axis, row, column
    for axis in range(3):
        if now.shape[axis] != past.shape[axis] or now.shape[0] != RELIEF_PLANES:
            raise ValueError("both must be reliefs of one shape")
    cdef int[256] counts
    cdef int samples = 0, share = 256, found = 0
    cdef uint8_t new, old
    with nogil:
        memset(counts, 0, sizeof(counts))
        for row in range(MARGIN + 2, now.shape[1] - MARGIN, 12):
            for column in range(MARGIN + 2, now.shape[2] - MARGIN, 12):
                new, old = now[LIGHT, row, column], past[LIGHT, row, column]
                counts[256 * distance(new, old) // (greater(new, old) + BLACK)] += 1
                samples += 1
        while share and 6 * found <= samples:
            share -= 1
            found += counts[share]
    return share


def limit_change(
    const uint8_t[:, :, ::1] now,
    const uint8_t[:, :, ::1] past,
    int dx,
    int dy,
    uint8_t slack,
    uint8_t leeway,
    uint8_t[:, ::1] change,
):
    """Lower each pixel of `change` to its unexplained difference from `past`.

    `slack` is how far edges may be out of line after the shift, in 128ths of a pixel.
    `leeway` is how much of its brightness a pixel may change by anyway, in 256ths.
    """
    cdef Py_ssize_t rows = change.shape[0], stride = change.shape[1]
    if not (
        now.shape[0] == past.shape[0] == RELIEF_PLANES
        and now.shape[1] == past.shape[1] == rows > 2 * MARGIN
        and now.shape[2] == past.shape[2] == stride > 2 * MARGIN
    ):
        raise ValueError("the reliefs and the plane of change must have one size")
    if not (2 * MARGIN - rows < dy < rows - 2 * MARGIN and
            2 * MARGIN - stride < dx < stride - 2 * MARGIN):
        raise ValueError("the shift must be smaller than the picture")

    cdef Py_ssize_t row, first = MARGIN + max(-dy, 0), end = rows - MARGIN - max(dy, 0)
    cdef Py_ssize_t start = first * stride, was = start + dy * stride + dx, plane = rows * stride
    cdef const uint8_t* new = &now[0, 0, 0] + start
    cdef const uint8_t* old = &past[0, 0, 0] + was
    with nogil:
        compare(
            new + SMOOTH * plane, new + LIGHT * plane, new + DETAIL * plane,
            old + SMOOTH * plane, old + LIGHT * plane, old + DETAIL * plane, old + SLOPE * plane,
            slack, leeway, &change[first, 0], (end - first) * stride,
        )
        if dy:
            memset(&change[0, 0], 0, (first + SHIFTED_RIM) * stride)
            memset(&change[end - SHIFTED_RIM, 0], 0, (rows - end + SHIFTED_RIM) * stride)
        if dx:
            first = MARGIN + SHIFTED_RIM + max(-dx, 0)
            end = MARGIN + SHIFTED_RIM + max(dx, 0)
            for row in range(rows):
                memset(&change[row, 0], 0, first)
                memset(&change[row, stride - end], 0, end)


cdef vector_pass compare(
    bytes_in smooth, bytes_in light, bytes_in detail,
    bytes_in old_smooth, bytes_in old_light, bytes_in old_detail, bytes_in old_slope,
    uint8_t slack, uint8_t leeway, bytes_out change, Py_ssize_t count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint8_t after_offset, unexplained, is_gain, relit, brighter, burnt, uneven
    cdef uint16_t ours, theirs, after_gain
    for i in range(count):
        after_offset = distance(detail[i], old_detail[i])
        # Under a gain, smooth / light stays the same. Cross-multiplying avoids the division.
        ours = <uint16_t>(smooth[i] * old_light[i])
        theirs = <uint16_t>(old_smooth[i] * light[i])
        after_gain = <uint16_t>(max(ours, theirs) - min(ours, theirs))
        is_gain = after_gain < <uint16_t>(
            <uint8_t>(after_offset >> 1) * lesser(light[i], old_light[i])
            + greater(light[i], old_light[i])  # the rounding of a picture that is nearly black
        )
        # A pixel that kept its value is unchanged, whatever has come into its surroundings.
        unexplained = lesser(after_offset, distance(smooth[i], old_smooth[i]))
        unexplained = excess(unexplained, <uint8_t>(<uint16_t>(old_slope[i] * slack) >> 8))
        # A change of light is never quite even, least of all where highlights burn out.
        relit = distance(light[i], old_light[i])
        brighter = greater(smooth[i], old_smooth[i])
        burnt = lesser(relit, <uint8_t>(excess(brighter, HIGHLIGHT) >> 1))
        uneven = greater(<uint8_t>(relit >> 3), <uint8_t>(<uint16_t>(brighter * leeway) >> 8))
        unexplained = excess(unexplained, greater(uneven, burnt))
        change[i] = lesser(change[i], 0 if is_gain else unexplained)
