import numpy as np
import pytest
from numpy.testing import assert_array_equal

from edge.kernels.blobs import BlobFinder
from edge.kernels.tracks import Tracker
from tests.oracles import movers as oracle
from tests.oracles.fresh_change import pack_mask


def table_of(blobs):
    table = np.zeros((16, 15), np.int32)
    for row, blob in zip(table, blobs, strict=False):
        row[:] = (*blob.extent, *blob.body, *blob[2:])
    return table


@pytest.mark.parametrize("zone_count", [0, 3])
@pytest.mark.parametrize("grid", [(1, 1), (3, 7), (13, 9), (23, 41)])
def test_blobs_equal_their_oracle(grid, zone_count):
    rng = np.random.default_rng([zone_count, *grid])

    def sets(density):
        return rng.integers(1, 1 << 16, grid) * (rng.random(grid) < density)

    zones = [sets(0.3) for _ in range(zone_count)]
    rows = [(c, z, zone.flat[c]) for z, zone in enumerate(zones) for c in np.flatnonzero(zone)]
    finder, twin = BlobFinder(*grid, sorted(rows), zone_count), oracle.BlobFinder(zones)
    foreground = sets(0.5)
    for density in 0.3, 0.04, 0.06, 0, 0.02, 1, 0.05:
        fresh, foreground = sets(density), np.where(rng.random(grid) < 0.2, sets(0.5), foreground)
        planes = rng.integers(0, [[[256]], [[100]], [[90]]], (3, *grid))
        blobs, touched = twin.find(fresh, foreground, *planes)
        found = finder.find(*np.uint16([fresh, foreground]), *np.uint8(planes))
        assert_array_equal(finder.blobs[:found], table_of(blobs)[: len(blobs)])
        assert [finder.zones_of(index) for index in range(found)] == touched


def test_a_rectangle_is_one_blob_with_its_exact_box():
    mask = np.zeros((20, 30), np.uint8)
    mask[3:10, 6:19] = 255
    pixels, level = np.uint16(pack_mask(mask)), np.ones((5, 8), np.uint8)
    finder = BlobFinder(5, 8, [], 0)
    assert finder.find(pixels, pixels, 20 * level, 10 * level, 0 * level) == 1
    assert finder.blobs[0, :11].tolist() == [91, 6, 3, 19, 10, 91, 6, 3, 19, 10, 2 * 91]


def blob_at(x, y, side, weight, unrest=0, outside=False):
    left, top = max(int(x), 0), max(int(y), 0)
    extent = oracle.Extent(side * side, left, top, left + side, top + side)
    return oracle.Blob(extent, extent, weight, int(16 * x), int(16 * y), unrest, outside)


@pytest.mark.parametrize("seed", range(1, 13))
def test_tracks_equal_their_oracle(seed):
    rng = np.random.default_rng(seed)
    settings = (120, 160, *[(51, 260, 1000, 3000), (512, 150, 600, 30000)][seed % 2])
    tracker, twin = Tracker(*settings), oracle.Tracker(*settings)
    places, speeds = rng.uniform(0, 120, (5, 2)), rng.normal(0, 2, (5, 2))
    weights, unrests = rng.choice([8, 60, 400, 3000, 10**7], 5), rng.choice([0, 80, 255], 5)
    shield, proven = np.ones((30, 40), np.uint8), 0
    for _ in range(60):
        places += speeds + rng.normal(0, 0.5, (5, 2))
        sides, heft = rng.integers(8, 14, 5), (weights * rng.uniform(0.5, 2, 5)).astype(int)
        traits = np.column_stack([sides, heft, unrests, rng.random(5) < 0.1]).tolist()
        blobs = [blob_at(*places[each], *traits[each]) for each in range(5) if rng.random() < 0.9]
        specks = rng.integers(1, 160, (rng.choice([0, 1, 11]), 3)).tolist()
        blobs += [blob_at(x, y, 3, weight) for x, y, weight in specks]
        moment = int(rng.choice([0, 33, *[100] * 12, 700, 10**6])), rng.random() < 0.2
        movers, covered = twin.update(blobs, *moment, shield.shape)
        assert tracker.update(table_of(blobs), len(blobs), *moment, shield) == movers
        assert_array_equal(shield, covered)
        proven += covered.any()
    assert proven


@pytest.mark.parametrize(("step", "fires_at"), [(3, 3), (0.5, 7), (0, None)])
def test_only_what_travels_is_proven(step, fires_at):
    tracker, shield = Tracker(120, 160, 51, 260, 1000, 3000), np.zeros((30, 40), np.uint8)
    for _ in range(50):
        tracker.update(table_of([]), 0, 100, False, shield)
    proven = []
    for frame in range(30):
        tracker.update(table_of([blob_at(20 + step * frame, 50, 12, 400)]), 1, 100, False, shield)
        proven += [frame] if shield.any() else []
    assert min(proven, default=None) == fires_at


def test_wrong_shapes_are_refused():
    sets, level = np.zeros((4, 5), np.uint16), np.zeros((4, 5), np.uint8)
    finder, tracker = BlobFinder(4, 5, [], 0), Tracker(16, 20, 51, 260, 1000, 3000)
    for call, *arguments in [
        (BlobFinder, 0, 5, [], 0),
        (BlobFinder, 4, 5, [(20, 0, 1)], 1),
        (BlobFinder, 4, 5, [(0, 1, 1)], 1),
        (finder.find, sets, sets[:3], level, level, level),
        (finder.find, level, sets, level, level, level),
        (Tracker, 16, 20, 51, 260, 0, 3000),
        (tracker.update, finder.blobs, 17, 100, False, level),
        (tracker.update, finder.blobs[:, :9].copy(), 1, 100, False, level),
        (tracker.update, finder.blobs, 1, -1, False, level),
    ]:
        with pytest.raises(ValueError):
            call(*arguments)
    with pytest.raises(IndexError):
        finder.zones_of(0)
