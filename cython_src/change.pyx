"""Fresh change: what differs from the recent past in a way that light and shake cannot explain."""

from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memset

from formats cimport (
    DETAIL, LIGHT, MARGIN, RELIEF_PLANES, SLOPE, SMOOTH, bytes_in, bytes_out, vector_pass,
)
from lanes cimport distance, excess, greater, lesser

cdef enum:
    # After a shift, the light near the edge of the view is a mean of other things than before.
    SHIFTED_RIM = 4
    HIGHLIGHT = 208  # from here up, a colour channel may be clipped


def limit_change(
    const uint8_t[:, :, ::1] now,
    const uint8_t[:, :, ::1] past,
    int dx,
    int dy,
    uint8_t slack,
    uint8_t[:, ::1] change,
):
    """Lower each pixel of `change` to its unexplained difference from `past`.

    `slack` is how far edges may be out of line after the shift, in 128ths of a pixel.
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
            slack, &change[first, 0], (end - first) * stride,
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
    uint8_t slack, bytes_out change, Py_ssize_t count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint8_t after_offset, unexplained, is_gain, relit, burnt
    cdef uint16_t ours, theirs, after_gain
    for i in range(count):
        after_offset = distance(detail[i], old_detail[i])
        # Under a gain, smooth / light stays the same. Cross-multiplying avoids the division.
        ours = <uint16_t>(smooth[i] * old_light[i])
        theirs = <uint16_t>(old_smooth[i] * light[i])
        after_gain = <uint16_t>(max(ours, theirs) - min(ours, theirs))
        is_gain = after_gain < <uint16_t>(
            <uint8_t>(after_offset >> 1) * lesser(light[i], old_light[i])
        )
        # A pixel that kept its value is unchanged, whatever has come into its surroundings.
        unexplained = lesser(after_offset, distance(smooth[i], old_smooth[i]))
        unexplained = excess(unexplained, <uint8_t>(<uint16_t>(old_slope[i] * slack) >> 8))
        # A change of light is never quite even, least of all where highlights burn out.
        relit = distance(light[i], old_light[i])
        burnt = <uint8_t>(excess(greater(smooth[i], old_smooth[i]), HIGHLIGHT) >> 1)
        unexplained = excess(unexplained, greater(<uint8_t>(relit >> 3), lesser(relit, burnt)))
        change[i] = lesser(change[i], 0 if is_gain else unexplained)
