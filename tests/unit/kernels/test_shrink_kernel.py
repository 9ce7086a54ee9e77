import numpy as np
import pytest

from edge.kernels.shrink import PlaneShrinker
from tests.oracles.shrink import shrink as oracle

RANGES = [(0, 255), (16, 235), (16, 240), (0, 128), (127, 255)]


def shrink(plane, shape, *levels):
    small = np.empty(shape, np.uint8)
    PlaneShrinker(plane.shape, shape, *levels).shrink(plane, small)
    return small


@pytest.mark.parametrize("seed", range(60))
def test_equals_the_oracle(seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(1, 50, 2).tolist())
    if seed % 2:
        height, width = np.multiply(shape, rng.choice([1, 2, 3, 4, 6, 8], 2))
    else:
        height, width = rng.integers(1, 200, 2)
    padded = rng.choice([0, 255, *rng.integers(0, 256, 6)], (height, width + seed % 7))
    plane = padded.astype(np.uint8)[:: -1 if seed % 5 == 0 else 1, :width]
    levels = RANGES[seed // 2 % len(RANGES)]
    np.testing.assert_array_equal(shrink(plane, shape, *levels), oracle(plane, shape, *levels))


def test_averages_blocks():
    plane = np.array([[0, 10, 100, 100], [20, 30, 200, 200]], np.uint8)
    assert shrink(plane, (1, 2)).tolist() == [[15, 150]]


def test_keeps_every_level_of_a_flat_plane():
    for level in range(256):
        assert (shrink(np.full((7, 23), level, np.uint8), (3, 5)) == level).all()


def test_stretches_video_levels():
    plane = np.array([[0, 16, 128, 235, 240, 255]], np.uint8)
    assert shrink(plane, (1, 6), 16, 235).tolist() == [[0, 0, 130, 255, 255, 255]]
    assert shrink(plane, (1, 6), 16, 240).tolist() == [[0, 0, 127, 249, 255, 255]]


@pytest.mark.parametrize("width", [320, 352, 640, 720, 1280, 1920])
def test_lowers_noise_as_much_as_averaging_can(width):
    ratio = width / 160
    noise = np.random.default_rng(0).normal(128, 20, (round(20 * ratio), width))
    assert shrink(noise.astype(np.uint8), (20, 160)).std() < 1.1 * 20 / ratio


def test_refuses_what_it_cannot_walk():
    shrinker, small = PlaneShrinker((4, 8), (2, 4)), np.empty((2, 4), np.uint8)
    source = np.zeros((4, 8), np.uint8)
    for wrong in (source[:3], source.astype(np.int16), np.zeros((4, 16), np.uint8)[:, ::2]):
        with pytest.raises(ValueError):
            shrinker.shrink(wrong, small)
    with pytest.raises(ValueError, match="must be 4x2"):
        shrinker.shrink(source, small[:1])
    for arguments in [((0, 8), (2, 4)), ((4, 8), (2, 1 << 20)), ((4, 8), (2, 4), 100, 101)]:
        with pytest.raises(ValueError):
            PlaneShrinker(*arguments)
