# How strongly each cell speaks against the relit background.
#
# There are four cues: brighter, darker, colour, and texture, which is the change in the
# centre-symmetric derivatives of STCS-LDP. A cue's surprise is its residual, less a tolerance that
# grows with the signal, times the weight that the cell has learned for it.

cdef enum:
    # Tolerances, in 65536ths.
    LUMA_TOLERANCE = 1966  # of the luma
    EDGE_TOLERANCE = 6554  # of the background's derivatives, for luma
    TEXTURE_TOLERANCE = 19661  # of them, for texture
    COLOUR_TOLERANCE = 4915  # of twice the chroma
    SHADE_TOLERANCE = 45  # more of that for each quarter level that luma has changed
    # A shaken frame is also blurred and turned a little, which no shift undoes.
    SHAKEN_EDGE_TOLERANCE = 16384
    SHAKEN_TEXTURE_TOLERANCE = 32000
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

    # A cell's score weighs its own evidence, that of 3x3 and of 7x7 cells, and its last verdict.
    OWN_SHARE = 13
    WIDE_SHARE = 2330  # in 65536ths
    PERSISTENCE = 102
    THRESHOLD = 1024
    THRESHOLD_IN_GREY = 790
    MAX_SCORE = 1024


cdef struct Cues:
    int16_t* brighter
    int16_t* darker
    int16_t* colour
    int16_t* texture


cdef struct Tolerances:
    int16_t luma
    uint16_t edge
    uint16_t texture


cdef Cues cue_planes(Grid grid, str name) except *:
    return Cues(
        grid.shorts(f"brighter_{name}"), grid.shorts(f"darker_{name}"),
        grid.shorts(f"colour_{name}"), grid.shorts(f"texture_{name}"),
    )


cdef inline int16_t surprise_of(int16_t residual, int16_t weight) noexcept nogil:
    return scaled_size(clamp(residual, 0, 2047) << FINE, weight)


cdef inline int16_t glare(int16_t luma, int16_t gain) noexcept nogil:
    """More tolerance for a highlight in changing light, since clipped channels do not follow it."""
    return pick(luma > HIGHLIGHT, size_of(gain - UNIT_GAIN) >> 3, 0)


cdef vector_pass compare_luma(
    shorts_in seen, shorts_in known, shorts_in gain, shorts_in low, shorts_in high,
    shorts_in brighter_weight, shorts_in darker_weight, shorts_in texture_weight,
    shorts_out expected, shorts_out brighter, shorts_out darker, shorts_out texture,
    shorts_out new_edge, Tolerances tolerances, Py_ssize_t stride, int count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t seen_x, seen_y, known_x, known_y, known_edge, relit, highest, tolerance
    for i in range(count):
        seen_x, seen_y = seen[i + 1] - seen[i - 1], seen[i + stride] - seen[i - stride]
        known_x = scaled(known[i + 1] - known[i - 1], gain[i])
        known_y = scaled(known[i + stride] - known[i - stride], gain[i])
        known_edge = size_of(known_x) + size_of(known_y)
        new_edge[i] = clamp(size_of(seen_x) + size_of(seen_y) - known_edge, -MAX_EDGE, MAX_EDGE)
        texture[i] = surprise_of(
            size_of(seen_x - known_x) + size_of(seen_y - known_y)
            - scaled_size(known_edge, tolerances.texture),
            texture_weight[i],
        )
        expected[i] = relit = least(scaled(known[i], gain[i]), WHITE)
        tolerance = scaled(relit, tolerances.luma) + scaled_size(known_edge, tolerances.edge)
        highest = scaled(known[i], high[i]) + glare(known[i] >> FINE, gain[i])
        brighter[i] = surprise_of(seen[i] - highest - tolerance, brighter_weight[i])
        darker[i] = surprise_of(
            least(scaled(known[i], low[i]), WHITE) - seen[i] - tolerance, darker_weight[i]
        )


cdef vector_pass compare_colour(
    shorts_in seen_y, shorts_in seen_u, shorts_in seen_v, shorts_in expected_y,
    shorts_in known_u, shorts_in known_v, shorts_in gain, shorts_in tint_u, shorts_in tint_v,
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
        expected_u[i] = u = clamp(u + tint_u[i], -MAX_CHROMA, MAX_CHROMA)
        expected_v[i] = v = clamp(v + tint_v[i], -MAX_CHROMA, MAX_CHROMA)
        colour[i] = surprise_of(
            size_of(seen_u[i] - u) + size_of(seen_v[i] - v) - tolerance, weight[i]
        )


cdef vector_pass join_cues(
    shorts_in brighter, shorts_in darker, shorts_in colour, shorts_in texture, shorts_in seen,
    shorts_in expected, shorts_out own, shorts_out total, shorts_out seed, int16_t max_shadow,
    int count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t below_shadow, of_luma, of_colour, of_texture, of_cell, stark, edge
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
        # What soft light cannot fake: a new colour, or a new edge along with a new luma.
        # A stark change counts the edge again, since that of a plain object is one cell wide.
        stark = clamp(most(brighter[i], darker[i]) - STARK, 0, of_texture)
        edge = least(of_texture, 2 * of_cell + SEED_ALLOWANCE) + stark
        seed[i] = edge + of_colour - (of_colour >> 2)


cdef vector_pass score_cells(
    shorts_in own, shorts_in near, shorts_in wide, bytes_in last_verdicts, shorts_out scores,
    bytes_out mask, int16_t threshold, int count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t score
    for i in range(count):
        score = own[i] * OWN_SHARE + near[i] + scaled(wide[i], WIDE_SHARE) - threshold
        score += least(last_verdicts[i], 1) * PERSISTENCE
        scores[i] = least(score, MAX_SCORE)
        mask[i] = score > 0


@cython.final
cdef class Evidence:
    cdef Grid grid
    cdef Colours expected  # the background in the present light
    cdef Cues surprises
    cdef int16_t* new_edges  # the frame's derivatives less the background's, by size
    cdef int16_t* seeds
    cdef int16_t* scores  # foreground is above 0
    cdef int16_t* own
    cdef int16_t* near
    cdef int16_t* wide
    cdef int16_t* scratch

    def __init__(self, Grid grid):
        self.grid = grid
        self.expected = colour_planes(grid, "expected")
        self.surprises = cue_planes(grid, "surprise")
        self.new_edges, self.seeds = grid.shorts("new_edges"), grid.shorts("seeds")
        self.scores, self.own = grid.shorts("scores"), grid.shorts("own")
        self.near, self.wide = grid.shorts("near"), grid.shorts("wide")
        self.scratch = grid.shorts("scratch")

    cdef void compare(
        self, Colours seen, Colours known, Cues weights, Light light, int contrast, bint shaken
    ) noexcept nogil:
        cdef int y, at, count = whole_vectors(self.grid.width)
        cdef Colours expected = self.expected
        cdef Cues surprises = self.surprises
        cdef Lighting lit = light.of_row
        cdef Tolerances tolerances = Tolerances(
            LUMA_TOLERANCE * contrast // FULL_CONTRAST,
            SHAKEN_EDGE_TOLERANCE if shaken else EDGE_TOLERANCE,
            SHAKEN_TEXTURE_TOLERANCE if shaken else TEXTURE_TOLERANCE,
        )
        extend(self.grid, seen.y)
        for y in range(self.grid.height):
            if y % BLOCK == 0:
                light.spread_along_row(y // BLOCK)
            at = y * self.grid.stride
            compare_luma(
                seen.y + at, known.y + at, lit.gain, lit.low, lit.high,
                weights.brighter + at, weights.darker + at, weights.texture + at,
                expected.y + at, surprises.brighter + at, surprises.darker + at,
                surprises.texture + at, self.new_edges + at, tolerances, self.grid.stride, count,
            )
            if light.chroma:
                compare_colour(
                    seen.y + at, seen.u + at, seen.v + at, expected.y + at,
                    known.u + at, known.v + at, lit.gain, lit.tint_u, lit.tint_v,
                    weights.colour + at, expected.u + at, expected.v + at, surprises.colour + at,
                    count,
                )

    cdef int16_t join(self, int16_t* seen_y, bint colourful) noexcept nogil:
        """Join the cues of each cell, and return the strongest seed."""
        cdef int16_t strongest
        join_cues(
            self.surprises.brighter, self.surprises.darker, self.surprises.colour,
            self.surprises.texture, seen_y, self.expected.y, self.own, self.near, self.seeds,
            MAX_SHADOW if colourful else MAX_SHADOW_IN_GREY, self.grid.count,
        )
        sum_3x3(self.grid, self.seeds, self.scratch, self.seeds)
        find_highest(self.seeds, self.grid.width, self.grid.height, self.grid.stride, &strongest)
        return strongest

    cdef void score(self, bint colourful, uint8_t* last_verdicts, uint8_t* mask) noexcept nogil:
        sum_3x3(self.grid, self.near, self.scratch, self.near)
        sum_5x5(self.grid, self.near, self.scratch, self.wide)
        score_cells(
            self.own, self.near, self.wide, last_verdicts, self.scores, mask,
            THRESHOLD if colourful else THRESHOLD_IN_GREY, self.grid.count,
        )
