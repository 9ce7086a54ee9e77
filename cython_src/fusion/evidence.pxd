# How strongly each cell speaks against the relit background.
#
# There are four cues: brighter, darker, colour, and texture, which is the change in the
# centre-symmetric derivatives of STCS-LDP. A cue's surprise is its residual, less a tolerance that
# grows with the signal, times the weight that the cell has learned for it.

from libc.stdint cimport int16_t, uint8_t

from common.cells cimport MAX_CHROMA, WHITE
from common.gains cimport UNIT_GAIN
from common.grid cimport (
    Colours, Grid, extend, new_colours, new_shorts, sum_3x3, sum_5x5, whole_vectors,
)
from common.vectors cimport (
    bytes_out, clamp, least, most, pick, scaled, scaled_size, shorts_in, shorts_out, size_of,
    vector_pass,
)
from fusion.light cimport BLOCK, FINE, Gains, Light, spread_along_row

cdef enum:
    FULL_CONTRAST = 256

    # Tolerances, in 65536ths.
    LUMA_TOLERANCE = 1966  # of the luma
    EDGE_TOLERANCE = 6554  # of the background's derivatives, for luma
    TEXTURE_TOLERANCE = 19661  # of them, for texture
    COLOUR_TOLERANCE = 4915  # of twice the chroma
    SHADE_TOLERANCE = 45  # more of that for each quarter level that luma has changed
    HIGHLIGHT = 4 * 190
    MAX_EDGE = 120

    # Surprises, in which 32 is one learned deviation.
    QUIET = 19
    MAX_LUMA = 64
    MAX_COLOUR = 64
    MAX_TEXTURE = 43
    MAX_OWN = 48
    MAX_TOTAL = 80
    SEED_ALLOWANCE = 10
    STARK = 80

    # Down to this share of its luma, in 65536ths, a darker cell may be a shadow. That counts for
    # little, though for more where no colour could show an object.
    SHADOW_DEPTH = 30000
    MAX_SHADOW = 19
    MAX_SHADOW_IN_GREY = 30

    # A cell's score weighs its own evidence, and that of 3x3 and of 7x7 cells.
    OWN_SHARE = 13
    WIDE_SHARE = 2330  # in 65536ths
    THRESHOLD = 1024
    THRESHOLD_IN_GREY = 790
    MAX_SCORE = 1024


cdef struct Cues:
    int16_t* brighter
    int16_t* darker
    int16_t* texture
    int16_t* colour


cdef struct Evidence:
    Grid grid
    Colours expected  # the background in the present light
    Cues surprises
    int16_t* new_edges  # the frame's derivatives less the background's, by size
    int16_t* seeds
    int16_t* scores  # foreground is above 0
    int16_t* own
    int16_t* near
    int16_t* wide
    int16_t* scratch


cdef inline Cues new_cues(Grid grid, dict planes, str name) except *:
    return Cues(
        new_shorts(grid, planes, "brighter_" + name), new_shorts(grid, planes, "darker_" + name),
        new_shorts(grid, planes, "texture_" + name), new_shorts(grid, planes, "colour_" + name),
    )


cdef inline Evidence new_evidence(Grid grid, dict planes) except *:
    return Evidence(
        grid, new_colours(grid, planes, "expected"), new_cues(grid, planes, "surprise"),
        new_shorts(grid, planes, "new_edges"), new_shorts(grid, planes, "seeds"),
        new_shorts(grid, planes, "scores"), new_shorts(grid, planes, "own"),
        new_shorts(grid, planes, "near"), new_shorts(grid, planes, "wide"),
        new_shorts(grid, planes, "scratch"),
    )


cdef inline int16_t surprise_of(int16_t residual, int16_t weight) noexcept nogil:
    return scaled_size(clamp(residual, 0, 2047) << FINE, weight)


cdef inline int16_t glare(int16_t luma, int16_t gain) noexcept nogil:
    """More tolerance for a highlight in changing light, since clipped channels do not follow it."""
    return pick(luma > HIGHLIGHT, size_of(gain - UNIT_GAIN) >> 3, 0)


cdef inline vector_pass compare_luma(
    shorts_in seen, shorts_in known, shorts_in gain, shorts_in low, shorts_in high,
    shorts_in brighter_weight, shorts_in darker_weight, shorts_in texture_weight,
    shorts_out expected, shorts_out brighter, shorts_out darker, shorts_out texture,
    shorts_out new_edge, int16_t luma_tolerance, Py_ssize_t stride, int count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t seen_x, seen_y, known_x, known_y, known_edge, relit, tolerance
    for i in range(count):
        seen_x, seen_y = seen[i + 1] - seen[i - 1], seen[i + stride] - seen[i - stride]
        known_x = scaled(known[i + 1] - known[i - 1], gain[i])
        known_y = scaled(known[i + stride] - known[i - stride], gain[i])
        known_edge = size_of(known_x) + size_of(known_y)
        new_edge[i] = clamp(size_of(seen_x) + size_of(seen_y) - known_edge, -MAX_EDGE, MAX_EDGE)
        texture[i] = surprise_of(
            size_of(seen_x - known_x) + size_of(seen_y - known_y)
            - scaled_size(known_edge, TEXTURE_TOLERANCE),
            texture_weight[i],
        )
        expected[i] = relit = least(scaled(known[i], gain[i]), WHITE)
        tolerance = scaled(relit, luma_tolerance) + scaled_size(known_edge, EDGE_TOLERANCE)
        brighter[i] = surprise_of(
            seen[i] - scaled(known[i], high[i]) - tolerance, brighter_weight[i]
        )
        darker[i] = surprise_of(
            least(scaled(known[i], low[i]), WHITE) - seen[i] - tolerance, darker_weight[i]
        )


cdef inline vector_pass compare_colour(
    shorts_in seen_y, shorts_in seen_u, shorts_in seen_v, shorts_in expected_y,
    shorts_in known_u, shorts_in known_v, shorts_in gain, int16_t tint_u, int16_t tint_v,
    shorts_in weight, shorts_out expected_u, shorts_out expected_v, shorts_out colour, int count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t u, v, shade, tolerance
    for i in range(count):
        u, v = scaled(known_u[i], gain[i]), scaled(known_v[i], gain[i])
        # Shade drains colour along with luma.
        shade = least(size_of(seen_y[i] - expected_y[i]), WHITE // 2) * SHADE_TOLERANCE
        tolerance = scaled_size(2 * (size_of(u) + size_of(v)), COLOUR_TOLERANCE + shade)
        tolerance += glare(expected_y[i], gain[i])
        expected_u[i] = u = clamp(u + tint_u, -MAX_CHROMA, MAX_CHROMA)
        expected_v[i] = v = clamp(v + tint_v, -MAX_CHROMA, MAX_CHROMA)
        colour[i] = surprise_of(
            size_of(seen_u[i] - u) + size_of(seen_v[i] - v) - tolerance, weight[i]
        )


cdef inline vector_pass join_cues(
    shorts_in brighter, shorts_in darker, shorts_in colour, shorts_in texture, shorts_in seen,
    shorts_in expected, shorts_out own, shorts_out total, shorts_out seed, int16_t max_shadow,
    int count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t below_shadow, of_luma, of_colour, of_texture, of_cell, dark, edge
    for i in range(count):
        below_shadow = most(scaled(expected[i], SHADOW_DEPTH) - seen[i], 0)
        of_luma = least(darker[i] - QUIET, max_shadow + 2 * below_shadow)
        of_luma = clamp(most(of_luma, brighter[i] - QUIET), 0, MAX_LUMA)
        of_colour = clamp(colour[i] - QUIET, 0, MAX_COLOUR)
        of_texture = clamp(texture[i] - QUIET, 0, MAX_TEXTURE)
        of_cell = of_luma + of_colour
        # Derivatives reach a cell beyond an object, so they stay out of what draws its outline.
        own[i] = least(of_cell, MAX_OWN)
        total[i] = least(of_cell + of_texture, MAX_TOTAL)
        # What a pool of light cannot fake: darkness, a new colour, or a new edge with a new luma.
        dark = pick(darker[i] > QUIET, of_luma, 0)
        edge = least(of_texture, 2 * of_cell + SEED_ALLOWANCE)
        # A stark rise counts the edge again, since that of a plain object is one cell wide.
        edge += clamp(brighter[i] - STARK, 0, of_texture)
        seed[i] = dark + of_colour - (of_colour >> 2) + edge


cdef inline vector_pass score_cells(
    shorts_in own, shorts_in near, shorts_in wide, shorts_out scores, bytes_out mask,
    int16_t threshold, int count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t score
    for i in range(count):
        score = own[i] * OWN_SHARE + near[i] + scaled(wide[i], WIDE_SHARE) - threshold
        scores[i] = least(score, MAX_SCORE)
        mask[i] = score > 0


cdef inline vector_pass find_highest(
    shorts_in cells, int width, int height, Py_ssize_t stride, int16_t* result
) noexcept nogil:
    cdef Py_ssize_t y, i
    cdef int16_t highest = 0
    for y in range(height):
        for i in range(y * stride, y * stride + width):
            highest = most(highest, cells[i])
    result[0] = highest


cdef inline void compare(
    Evidence* evidence, Colours seen, Colours known, Cues weights, Light* light, int contrast
) noexcept nogil:
    cdef Grid grid = evidence.grid
    cdef int y, at, count = whole_vectors(grid.width)
    cdef Colours expected = evidence.expected
    cdef Cues surprises = evidence.surprises
    cdef Gains lit = light.of_row
    extend(grid, seen.y)
    for y in range(grid.height):
        if y % BLOCK == 0:
            spread_along_row(light, y // BLOCK)
        at = y * grid.stride
        compare_luma(
            seen.y + at, known.y + at, lit.gain, lit.low, lit.high, weights.brighter + at,
            weights.darker + at, weights.texture + at, expected.y + at, surprises.brighter + at,
            surprises.darker + at, surprises.texture + at, evidence.new_edges + at,
            LUMA_TOLERANCE * contrast // FULL_CONTRAST, grid.stride, count,
        )
        if light.chroma:
            compare_colour(
                seen.y + at, seen.u + at, seen.v + at, expected.y + at, known.u + at, known.v + at,
                lit.gain, light.tint_u, light.tint_v, weights.colour + at, expected.u + at,
                expected.v + at, surprises.colour + at, count,
            )


cdef inline int16_t join(Evidence* evidence, int16_t* seen_y, bint colourful) noexcept nogil:
    """Join the cues of each cell, and return the strongest seed."""
    cdef Grid grid = evidence.grid
    cdef Cues surprises = evidence.surprises
    cdef int16_t strongest
    join_cues(
        surprises.brighter, surprises.darker, surprises.colour, surprises.texture, seen_y,
        evidence.expected.y, evidence.own, evidence.near, evidence.seeds,
        MAX_SHADOW if colourful else MAX_SHADOW_IN_GREY, grid.count,
    )
    sum_3x3(grid, evidence.seeds, evidence.scratch, evidence.seeds)
    find_highest(evidence.seeds, grid.width, grid.height, grid.stride, &strongest)
    return strongest


cdef inline void score(Evidence* evidence, bint colourful, uint8_t* mask) noexcept nogil:
    sum_3x3(evidence.grid, evidence.near, evidence.scratch, evidence.near)
    sum_5x5(evidence.grid, evidence.near, evidence.scratch, evidence.wide)
    score_cells(
        evidence.own, evidence.near, evidence.wide, evidence.scores, mask,
        THRESHOLD if colourful else THRESHOLD_IN_GREY, evidence.grid.count,
    )
