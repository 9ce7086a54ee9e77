"""The small kernels that STCS-LDP and CPB share."""

import numpy as np
import pytest

from edge.kernels import colour_planes
from edge.kernels.mask_median import MaskMedian
from edge.kernels.relight import Relighter
from edge.kernels.temporal_median import ranked_values
from tests.oracles import planes as oracle

SIZES = [(1, 1), (1, 40), (7, 1), (9, 33), (20, 95)]


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


@pytest.mark.parametrize(("height", "width"), SIZES)
def test_planes_come_from_padded_rows(height, width):
    bgr = noise(height, width + 5, 3)[:, :width]
    planes = np.empty((3, height, width), np.uint8)
    colour_planes.split(bgr, planes)
    assert np.array_equal(planes, np.moveaxis(bgr, 2, 0))

    half, full = noise(height, width + 3)[:, :width], np.empty((2 * height, 2 * width), np.uint8)
    colour_planes.upsample(half, full)
    assert np.array_equal(full, half.repeat(2, 0).repeat(2, 1))


@pytest.mark.parametrize("name", ["bgr_to_yuv", "yuv_to_bgr"])
def test_conversions_equal_the_oracle_out_to_the_corners(name):
    planes = noise(3, 9, 67)
    planes[:, 0, :8] = 255 * np.indices((2, 2, 2)).reshape(3, 8)
    expected = getattr(oracle, name)(planes)
    getattr(colour_planes, name)(planes)
    assert np.array_equal(planes, expected)


def test_known_colours():
    # Black, grey, white, blue and red.
    bgr = np.array([[[0, 90, 255, 255, 0]], [[0, 90, 255, 0, 0]], [[0, 90, 255, 0, 255]]], np.uint8)
    planes = bgr.copy()
    colour_planes.bgr_to_yuv(planes)
    assert planes[:, 0].T.tolist() == [
        [0, 128, 128],
        [90, 128, 128],
        [255, 128, 128],
        [29, 255, 107],
        [77, 85, 255],
    ]
    colour_planes.yuv_to_bgr(planes)
    assert abs(planes.astype(int) - bgr).max() <= 2


@pytest.mark.parametrize("size", [1, 3, 5, 7, 9])
def test_the_mask_median_equals_the_oracle(size):
    for height, width in SIZES:
        marks, mask = noise(height, width, seed=size) & 1, noise(height, width)
        marks[3 : height - 5] = 0  # empty rows are skipped
        MaskMedian(height, width, size).apply(marks, mask)
        assert np.array_equal(mask, oracle.mask_median(marks, size)), (height, width)


@pytest.mark.parametrize(("count", "pixels"), [(1, 5), (2, 1), (100, 301), (600, 35)])
def test_ranked_values_equal_sorting(count, pixels):
    frames = noise(count, pixels)
    frames[:, :2] = [0, 255][:pixels]
    ranks = np.random.default_rng(1).integers(0, count, pixels, np.uint16)
    assert np.array_equal(ranked_values(frames, ranks), np.sort(frames, 0)[ranks, range(pixels)])


@pytest.mark.parametrize(("channels", "yuv"), [(1, False), (3, False), (3, True)])
@pytest.mark.parametrize(("height", "width"), [*SIZES, (70, 81)])
def test_relighting_equals_the_oracle(channels, yuv, height, width):
    rng, background = np.random.default_rng(width), noise(channels, height, width)
    kernel, wanted = Relighter(background, yuv), oracle.Relighter(background, yuv)
    for turn in range(12):
        light = np.linspace(*rng.choice([0, 0.1, 0.8, 1, 1.3, 9], 2), width)
        planes = (background * light).clip(0, 255).astype(np.uint8)
        assert np.array_equal(kernel.relight(planes), wanted.relight(planes)), turn
        mask, elapsed_s = np.zeros((height, width), np.uint8), rng.choice([0, 0.1, 0.3, 1e9])
        mask[turn : 3 * turn, 2 * turn :] = 255
        kernel.learn(mask, elapsed_s)
        wanted.learn(mask, elapsed_s)


@pytest.mark.parametrize(
    "call",
    [
        lambda: colour_planes.split(noise(4, 5, 3), noise(3, 4, 6)),
        lambda: colour_planes.split(noise(4, 10, 3)[:, ::2], noise(3, 4, 5)),
        lambda: colour_planes.upsample(noise(2, 2), noise(4, 5)),
        lambda: colour_planes.bgr_to_yuv(noise(1, 4, 4)),
        lambda: Relighter(noise(4, 4, 4), False),
        lambda: Relighter(noise(1, 4, 4), False).relight(noise(1, 4, 5)),
        lambda: Relighter(noise(1, 4, 4), False).learn(noise(5, 4), 0.1),
        lambda: MaskMedian(4, 4, 11),
        lambda: MaskMedian(4, 4, 3).apply(noise(4, 4), noise(3, 4)),
        lambda: ranked_values(noise(3, 4), np.zeros(3, np.uint16)),
    ],
)
def test_wrong_shapes_are_refused(call):
    with pytest.raises(ValueError):
        call()
