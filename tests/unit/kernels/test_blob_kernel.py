"""The blob finder equals its oracle bit for bit, and refuses what it cannot read."""

import numpy as np
import pytest

from edge.kernels.blobs import BlobFinder
from edge.objects.tuning import PROFILES
from tests.oracles.blobs import BLOB, BlobOracle
from tests.support.kernel_frames import eventful_frames, padded

NO_HOLDS = np.zeros((0, 5), np.int32)


def run_both(frames, steps_ms, profile, rng):
    """Yield the finder and its blobs after each frame, having checked them."""
    height, width = frames[0].shape[:2]
    watched = np.ones((height // 2, width // 2), bool)
    watched[-3:, :5] = False
    zones = np.uint64(1) << rng.integers(0, 64, (*watched.shape, 2), np.uint64)
    finder = BlobFinder(width, height, PROFILES[profile])
    finder.set_areas(watched, zones)
    oracle, holds = BlobOracle(PROFILES[profile], watched, zones), NO_HOLDS
    times_ms = np.cumsum(steps_ms, dtype=np.int64).tolist()  # On armhf the default is 32 bits.
    for index, (bgr, time_ms) in enumerate(zip(frames, times_ms, strict=True)):
        planes = tuple(padded(p, rng) for p in (bgr[..., 1], bgr[::2, ::2, 0], bgr[::2, ::2, 2]))
        mask = 255 * (abs(bgr.astype(int) - frames[0]).max(2) > 70).astype(np.uint8)
        found = finder.find(*planes, padded(mask, rng), time_ms, holds)
        wanted = oracle.find(planes, mask, time_ms, holds)
        for name in ("usual", "clarity", "share", "unrest", "claims"):
            assert np.array_equal(finder.planes[name], getattr(oracle, name)), (name, index)
        blobs = finder.planes["blobs"].view(BLOB)[:found].copy()
        assert blobs.tobytes() == wanted.tobytes(), index
        assert (finder.shift, finder.slack) == (oracle.shift, oracle.slack / 4096)
        holds = np.int32([[*box, rng.integers(8)] for box in blobs["box"][:2]]).reshape(-1, 5)
        yield finder.shift, finder.slack, blobs


@pytest.mark.parametrize(
    ("width", "height", "profile"), [(102, 66, "default"), (84, 70, "wildlife")]
)
def test_an_eventful_scene(width, height, profile):
    rng = np.random.default_rng(width)
    steps_ms = rng.choice([0, 33, 100, 100, 100, 200, 200, 900, 10**9], 48)
    frames = list(eventful_frames(rng, width, height, len(steps_ms)))
    shifts, slacks, blobs = zip(*run_both(frames, steps_ms, profile, rng), strict=True)
    # Equality means little unless the scene reached the branches.
    assert any(x % 2 for x, _ in shifts)
    assert max(slacks) > 0
    assert np.concatenate(blobs)["sums"].any(axis=0).all()


@pytest.mark.parametrize(("width", "height"), [(16, 16), (18, 74), (90, 60)])
def test_extremes_overflow_nothing(width, height):
    rng = np.random.default_rng(height)
    y, x = np.indices((height, width))
    checks = [(x // side + y // side) % 2 * 255 for side in (1, 2, 6)]
    dots = 255 * ((x % 12 < 2) & (y % 12 < 2))  # more blobs than there is room for
    looks = [0 * x, 255 + 0 * x, dots, *checks, rng.integers(0, 256, x.shape)]
    order = [0, 0, 0, 2, 2, *rng.integers(0, len(looks), 24)]
    frames = [np.dstack([looks[i], looks[i], 255 - looks[i]]).astype(np.uint8) for i in order]
    results = list(run_both(frames, rng.choice([100, 400, 3000], len(frames)), "default", rng))
    assert any(len(blobs) for _, _, blobs in results)


def test_a_pan_is_told_from_shake():
    rng = np.random.default_rng(0)
    wall = rng.integers(0, 256, (10, 30, 1), np.uint8).repeat(8, 0).repeat(8, 1).repeat(3, 2)
    frames = [wall[:, max(step, 0) :][:, :96] for step in range(-3, 14)]
    results = list(run_both(frames, [100] * len(frames), "default", rng))
    assert results[7][:2] == ((-4, 0), 0)
    assert max(slack for _, slack, _ in results) > 1


def zeros(*shape):
    return np.zeros(shape, np.uint8)


@pytest.mark.parametrize(
    "wrong", [zeros(20, 31), zeros(10, 32)[:, ::2], None, np.zeros((1, 4), np.int32)]
)
@pytest.mark.parametrize("place", [0, 1, 2, 3, 5])
def test_wrong_arguments_are_refused(place, wrong):
    arguments = [zeros(20, 32), zeros(10, 16), zeros(10, 16), zeros(20, 32), 0, NO_HOLDS]
    arguments[place] = wrong
    with pytest.raises((ValueError, TypeError)):
        BlobFinder(32, 20, PROFILES["default"]).find(*arguments)


def test_wrong_sizes_are_refused():
    with pytest.raises(ValueError):
        BlobFinder(33, 20, PROFILES["default"])
    with pytest.raises(ValueError):
        BlobFinder(32, 20, PROFILES["default"]).set_areas(
            np.ones((10, 16), bool), np.zeros((10, 16, 5), np.uint64)
        )
