import numpy as np
import pytest

from edge.kernels.cpb import PairVoter
from edge.kernels.cpb_training import pair_products, strongest_blocks
from tests.oracles.cpb import Voter

ROOT_OF_9 = 24  # 24 * 24 / 64 levels


class ByHand:
    """A grey view, all 100 in training, whose blocks are the first pixels of its top row.

    Every pixel pairs with blocks 0, 1, 2... in that order, with a tolerance of 9 levels.
    """

    def __init__(self, weights, spares=0, vote_share=2048):
        pool, shape = len(weights), (1, 8, 8)
        self.voter = PairVoter(
            shape,
            (1, 1),
            np.array([0]),
            np.arange(pool),
            np.arange(pool),
            np.full((pool, 1), 6400),
            pool - spares,
            spares,
            vote_share,
        )
        self.voter.store(
            0,
            np.full((64, 1), 6400, np.int16),
            np.tile(np.arange(pool, dtype=np.uint16), (64, 1)),
            np.tile(np.array(weights, np.uint8), (64, 1)),
            np.full((64, pool, 1), ROOT_OF_9, np.uint8),
        )

    def mark(self, pixel, blocks, around=100, neighbours=0):
        """Vote on the pixel at (4, 4)."""
        frame, marks = np.full((1, 8, 8), around, np.uint8), np.empty((8, 8), np.uint8)
        frame[0, 0, : len(blocks)], frame[0, 4, 4] = blocks, pixel
        self.voter.mark_foreground(frame, marks, neighbours)
        return marks[4, 4]

    @property
    def pool(self):
        return self.voter.pools()[0][4 * 8 + 4].tolist()


def test_a_pair_is_unsteady_from_its_tolerance_on():
    model = ByHand([255])
    assert [model.mark(pixel, [100]) for pixel in (91, 92, 108, 109)] == [1, 0, 0, 1]
    # What counts is the difference from the block.
    assert [model.mark(pixel, [160]) for pixel in (100, 152, 168, 169)] == [1, 0, 0, 1]


def test_the_vote_is_weighted_and_must_pass_its_share():
    model = ByHand([100, 60, 30, 10])
    assert model.mark(100, [0, 100, 100, 100]) == 0  # exactly half
    assert model.mark(100, [100, 0, 0, 0]) == 0  # three pairs of four, but also half
    assert model.mark(100, [0, 100, 100, 0]) == 1
    assert ByHand([100, 60, 30, 10], vote_share=1024).mark(100, [100, 0, 100, 100]) == 1


def test_a_dot_loses_its_heavier_unsteady_pairs():
    model = ByHand([90, 80, 70, 30, 20, 20, 20], spares=3)
    # Pairs 1, 2 and 3 are unsteady, with a mean weight of 60 (equation 9).
    assert model.mark(105, [100, 95, 95, 95, 100, 100, 100], neighbours=8) == 1
    assert model.pool == [0, 4, 5, 3, 6, 1, 2]
    assert model.mark(105, [100, 95, 95, 95, 100, 100, 100], neighbours=8) == 0


def test_a_hole_loses_its_heavier_steady_pairs():
    model = ByHand([90, 80, 70, 30, 20, 20], spares=2)
    # Pairs 0, 2 and 3 are steady, with a mean weight of 63.3 (equation 10).
    assert model.mark(100, [100, 0, 100, 100], around=200, neighbours=8) == 0
    assert model.pool == [4, 1, 5, 3, 0, 2]


def test_a_pixel_that_agrees_with_its_neighbours_keeps_its_pairs():
    model = ByHand([90, 80, 70], spares=1)
    assert model.mark(200, [100, 100], around=200, neighbours=8) == 1
    assert model.pool == [0, 1, 2]


def random_model(rng, background, block_size, supporters, spares, vote_share, roots):
    """The kernel and its oracle, with the same random pairs."""
    channels, height, width = background.shape
    tops = np.arange(height // block_size[0]) * block_size[0]
    lefts = np.arange(width // block_size[1]) * block_size[1]
    count, pixels, pool = len(tops) * len(lefts), height * width, supporters + spares
    cells = np.arange(count) // 2
    covered = background[:, : len(tops) * block_size[0], : len(lefts) * block_size[1]]
    tiled = covered.reshape(channels, len(tops), block_size[0], len(lefts), block_size[1])
    block_means = (64 * tiled.mean(axis=(2, 4))).reshape(channels, -1).T.astype(np.int16)

    blocks = 2 * rng.random((pixels, count // 2)).argsort(axis=1)[:, :pool]
    blocks = (blocks + rng.integers(0, 2, blocks.shape)).astype(np.uint16)
    weights = np.sort(rng.integers(roots[0] // 2, 256, blocks.shape, np.uint8))[:, ::-1]
    tolerances = rng.integers(*roots, (pixels, pool, channels), np.uint8)
    tolerances[: pixels // 2] = tolerances[: pixels // 2, :1]  # these take the quicker vote
    means = 64 * background.reshape(channels, -1).T.astype(np.int16)

    layout = background.shape, block_size, tops, lefts, cells, block_means
    kernel, oracle = (kind(*layout, supporters, spares, vote_share) for kind in (PairVoter, Voter))
    fields = means, blocks, weights, tolerances
    oracle.store(0, *fields)
    kernel.store(0, *(field[:45] for field in fields))
    kernel.store(45, *(field[45:] for field in fields))
    return kernel, oracle


def check_against_oracle(kernel, oracle, frames, neighbours):
    exchanged = 0
    for frame in frames:
        marks, expected = np.full((2, *frame.shape[1:]), 9, np.uint8)
        count = kernel.mark_foreground(frame, marks, neighbours)
        assert count == oracle.mark_foreground(frame, expected, neighbours)
        assert np.array_equal(marks, expected)
        exchanged += count
    for ours, expected in zip(kernel.pools(), oracle.pools(), strict=True):
        assert np.array_equal(ours, expected)
    return exchanged


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    ("supporters", "spares", "vote_share", "neighbours"),
    [(12, 4, 2048, 8), (7, 1, 1000, 6), (1, 3, 0, 8), (20, 5, 3300, 7)],
)
def test_short_cuts_change_no_mask_and_no_pair(
    channels, supporters, spares, vote_share, neighbours
):
    rng = np.random.default_rng(supporters)
    background = rng.integers(60, 180, (channels, 19, 43), np.uint8)
    kernel, oracle = random_model(rng, background, (3, 4), supporters, spares, vote_share, (26, 31))
    frames = []
    # From a still view, which the bound decides, to one in which every chunk must vote.
    for rows, columns, noise in (
        (0, 0, 0),
        (2, 43, 1),
        (6, 9, 1),
        (9, 20, 3),
        (19, 43, 6),
        (4, 9, 0),
    ):
        frame = background + rng.normal(rng.uniform(-20, 20), noise, background.shape)
        frame[rng.integers(channels), :rows, :columns] += rng.choice([-50, 16, 50])
        frame[0, rng.integers(19), rng.integers(43)] = 255
        frames.append(frame.clip(0, 255).astype(np.uint8))
    assert check_against_oracle(kernel, oracle, frames, neighbours) > 0


@pytest.mark.parametrize("channels", [1, 3])
def test_extremes_overflow_nothing(channels):
    rng = np.random.default_rng(0)
    board = (np.indices((channels, 6, 35))[1:].sum(axis=0) % 2 * 255).astype(np.uint8)
    images = [board & 0, board | 255, board, ~board]
    for background in images[:3]:
        for roots in (8, 9), (181, 182):
            kernel, oracle = random_model(rng, background, (1, 1), 64, 32, 4095, roots)
            check_against_oracle(kernel, oracle, images, 0)


def test_the_largest_block_overflows_nothing():
    frame = np.full((1, 64, 128), 255, np.uint8)
    kernel, oracle = random_model(np.random.default_rng(0), ~frame, (64, 64), 1, 0, 0, (8, 9))
    check_against_oracle(kernel, oracle, [frame], 0)


def test_what_would_leave_the_frame_is_refused():
    voter = ByHand([9, 9]).voter
    means, weights = np.zeros((1, 1), np.int16), np.ones((1, 2), np.uint8)
    for first, block in (64, 0), (-1, 0), (0, 2):
        with pytest.raises(ValueError, match="do not fit"):
            voter.store(
                first, means, np.full((1, 2), block, np.uint16), weights, weights[..., None]
            )
    with pytest.raises(ValueError, match="wrong shape"):
        voter.mark_foreground(np.zeros((1, 8, 7), np.uint8), np.zeros((8, 8), np.uint8), 0)
    with pytest.raises(ValueError, match="do not fit"):
        PairVoter((1, 8, 8), (4, 4), np.array([5]), np.array([0]), np.zeros(1), means, 1, 0, 0)


def test_the_strongest_blocks_are_one_a_cell():
    correlations = np.array([[0.5], [0.75], [-0.25], [1], [0.25], [-1]], np.float32)
    cells = np.array([0, 1, 2, 1, 0, 3], np.uint16)
    blocks, values = strongest_blocks(correlations, cells, 3)
    assert (blocks.tolist(), values.tolist()) == ([[3, 0, 2]], [[1, 0.5, -0.25]])


def test_ties_are_broken_all_over_the_view():
    blocks, _ = strongest_blocks(np.zeros((96, 1), np.float32), np.arange(96, dtype=np.uint16), 8)
    assert set(blocks[0] // 24) == {0, 1, 2, 3}


def test_training_loops_equal_numpy():
    rng = np.random.default_rng(0)
    correlations = ((rng.random((50, 70)).argsort(axis=0) - 25) / 32).astype(np.float32)
    blocks, values = strongest_blocks(correlations, np.arange(50, dtype=np.uint16), 24)
    assert np.array_equal(blocks, np.argsort(-correlations.T, axis=1, kind="stable")[:, :24])
    assert np.array_equal(values, np.take_along_axis(correlations.T, blocks, 1))

    pixels = rng.integers(-255, 256, (70, 37), np.int16)
    histories = rng.integers(-4080, 4081, (50, 37), np.int16)
    expected = (pixels[:, None].astype(int) * histories[blocks]).sum(axis=2)
    assert np.array_equal(pair_products(pixels, histories, blocks), expected)
