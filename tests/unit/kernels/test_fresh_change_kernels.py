import numpy as np
import pytest
from numpy.testing import assert_array_equal

from edge.kernels.cells import judge_cells, pack_mask
from edge.kernels.change import limit_change, measure_relighting
from edge.kernels.relief import count_glints, fill_relief, relief_shape
from edge.kernels.shake import find_shift
from tests.oracles import fresh_change as oracle
from tests.oracles.fresh_change import INSIDE

SHAPES = [(1, 1), (5, 3), (16, 16), (18, 34), (45, 81), (62, 100), (90, 160)]


def pictures(rng, shape, count):
    """Padded views of one world: slid, relit, partly blank, and now and then extreme."""
    height, width = shape
    world = np.kron(rng.integers(0, 256, (height // 5 + 4, width // 5 + 4)), np.ones((5, 5)))
    world[:, : rng.choice([0, 0, width // 3, width // 2])] = 90
    for _ in range(count):
        top, left = rng.integers(3, 7, 2)
        view = world[top : top + height, left : left + width + 3] * rng.choice([1, 1, 0.6, 1.4])
        view = np.clip(view + rng.normal(0, rng.choice([0, 2, 20]), view.shape), 0, 255)
        if rng.random() < 0.15:
            view = rng.choice([[0, 0], [255, 255], [0, 255]])[rng.integers(0, 2, view.shape)]
        yield view.astype(np.uint8)[:, :width]


def relief_of(luma):
    blank, relief = np.zeros((2, *relief_shape(*luma.shape)), np.uint8)
    fill_relief(luma, blank, relief, False)
    return relief


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", SHAPES)
def test_the_chain_equals_its_oracle(shape, seed):
    rng = np.random.default_rng([seed, *shape])
    size = relief_shape(*shape)
    grid = (size[1] - 16) // 4, (size[2] - 16) // 4
    # Reliefs are reused, so they start full of rubbish.
    before, last = rng.integers(0, 256, (2, *size), np.uint8)
    cells, usual = np.zeros((5, *grid), np.uint8), np.zeros(grid, np.uint16)
    fresh = np.zeros_like(usual)
    for luma in pictures(rng, shape, 6):
        now, drop = rng.integers(0, 256, size, np.uint8), rng.random() < 0.3
        fill_relief(luma, last, now, drop)
        new, old = now.astype(int), last.astype(int)
        expected = oracle.relief(luma, old, drop)
        assert_array_equal(now[0], expected[0])
        assert_array_equal(now[INSIDE], expected[INSIDE])
        assert count_glints(before, last, now) == oracle.count_glints(before.astype(int), old, new)
        assert measure_relighting(now, last) == oracle.measure_relighting(new, old)

        reach = int(rng.choice([0, 1, 4, 4]))
        shift = find_shift(now, last, reach)
        assert shift == oracle.find_shift(new, old, reach)
        settings = *shift[:2], int(rng.choice([0, 20, 255])), int(rng.choice([0, 0, 20, 255]))
        change = np.zeros(size[1:], np.uint8)
        change[INSIDE] = rng.choice([0, 30, 255, 255], change[INSIDE].shape)
        expected = oracle.limit_change(new, old, *settings, change.astype(int))
        limit_change(now, last, *settings, change)
        assert_array_equal(change, expected)

        cells[3] = 255 * (rng.random(grid) < rng.choice([0, 0.3, 1]))
        rate = int(rng.choice([1, 7, 128, 255]))
        expected = oracle.judge_cells(expected, cells.astype(int), usual.astype(int), rate)
        noise = judge_cells(change, cells, usual, rate, fresh)
        for ours, theirs in zip((cells, usual, fresh, noise), expected, strict=True):
            assert_array_equal(ours, theirs)
        before, last = last, now


def test_the_largest_change_for_ever_overflows_nothing():
    change, cells = np.full((24, 24), 255, np.uint8), np.zeros((5, 2, 2), np.uint8)
    usual, fresh = np.zeros((2, 2, 2), np.uint16)
    for _ in range(40):
        judge_cells(change, cells, usual, 128, fresh)
    assert (cells[1] == 255).all() and (usual >> 8 >= 254).all() and not fresh.any()


@pytest.mark.parametrize("shape", SHAPES)
def test_packing_equals_its_oracle(shape):
    mask = np.random.default_rng(shape).integers(0, 2, (shape[0], shape[1] + 5), np.uint8) * 255
    for view in mask[:, :-5], mask[::-1, 5:]:
        pixels = np.ones(((shape[0] + 3) // 4, (shape[1] + 3) // 4), np.uint16)
        pack_mask(view, pixels)
        assert_array_equal(pixels, oracle.pack_mask(view))


WORLD = np.kron(np.random.default_rng(0).integers(20, 120, (20, 24)), np.ones((7, 7), int))


@pytest.mark.parametrize(("dx", "dy"), [(0, 0), (1, 0), (-3, 2), (0, -4)])
def test_a_slide_in_brighter_light_is_found_and_leaves_no_change(dx, dy):
    past = relief_of(WORLD[10:110, 10:150].astype(np.uint8))
    now = relief_of(2 * WORLD[10 + dy : 110 + dy, 10 + dx : 150 + dx].astype(np.uint8))
    assert find_shift(now, past, 8)[:2] == (dx, dy)
    change = np.full(now.shape[1:], 255, np.uint8)
    limit_change(now, past, dx, dy, 20, 0, change)
    assert change[INSIDE].max() <= 4


def test_wrong_shapes_and_types_are_refused():
    luma = np.zeros((16, 32), np.uint8)
    one, two, other = relief_of(luma), relief_of(luma), relief_of(luma[:8])
    cells, usual = np.zeros((5, 4, 8), np.uint8), np.zeros((4, 8), np.uint16)
    for call, *arguments in [
        (fill_relief, luma, one, other, False),
        (fill_relief, luma, one, one, False),
        (fill_relief, luma[:0], one, two, False),
        (fill_relief, luma.astype(np.int16), one, two, False),
        (fill_relief, np.zeros((16, 64), np.uint8)[:, ::2], one, two, False),
        (count_glints, one, two, other),
        (find_shift, one, other, 2),
        (find_shift, one, two, -1),
        (measure_relighting, one, other),
        (limit_change, one, two, 0, 0, 0, 0, other[0]),
        (limit_change, one, two, 32, 0, 0, 0, one[0]),
        (limit_change, one, two, 0, -16, 0, 0, one[0]),
        (judge_cells, other[0], cells, usual, 1, usual.copy()),
        (judge_cells, one[0], cells[:4], usual, 1, usual.copy()),
        (pack_mask, luma[:8], usual),
    ]:
        with pytest.raises(ValueError):
            call(*arguments)
