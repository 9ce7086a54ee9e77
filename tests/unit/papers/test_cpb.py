import numpy as np
import pytest

import edge
from edge.config.cpb import CpbParameters
from edge.detectors.cpb.blocks import lay_out_blocks
from edge.detectors.cpb.outliers import without_outliers
from edge.measure.scores import Counts, compare
from edge.scenes import Scene
from edge.scenes.actors import across, walker
from edge.scenes.light import cloud_shadow
from edge.scenes.nuisances import sensor_noise
from tests.oracles.cpb_equations import Oracle
from tests.oracles.planes import bgr_to_yuv, mask_median


def test_training_by_hand():
    # Blocks are single pixels. Less their means, the first is (-30, -10, 10, 30), and so is the
    # second but for (4, -4, -4, 4). The third runs the other way.
    history = np.array([[70, 90, 110, 130], [24, 36, 56, 84], [130, 110, 90, 70]], np.uint8)
    detector = edge.create_detector(
        "cpb", preset="paper", block_width=1, block_height=1, supporters=2, spares=1
    )
    detector.fit(history.T[:, None])
    blocks, weights, tolerances = (field[0] for field in detector.model.voter.pools())
    assert blocks.tolist() == [0, 1, 2]
    # Equation 1: 500 / sqrt(500 * 516) = 0.984, in 1/255. A negative one weighs 0.01.
    assert weights.tolist() == [255, 251, 3]
    # Equation 3 gives 0, 4 and 44.7. Times 2.5 that is 0.5 (the least), 10 and 111.8.
    assert tolerances.ravel().tolist() == [
        round((64 * levels) ** 0.5) for levels in (0.5, 10, 111.8)
    ]

    # Equation 4: b is 100 - 50, so beside a block at 80 the pixel should be 130.
    detector = edge.create_detector(
        "cpb",
        preset="paper",
        block_width=1,
        block_height=1,
        supporters=2,
        vote_share=0.4,
        hod=False,
    )
    detector.fit(history.T[:, None])
    frames = np.array([[[pixel, 80, 0]] for pixel in (120, 121, 139, 140)], np.uint8)
    assert [detector.apply(frame)[0, 0] for frame in frames] == [255, 0, 0, 255]


@pytest.mark.parametrize("parameters", [{}, {"preset": "paper", "supporters": 8}])
def test_masks_are_close_to_those_of_the_equations(parameters):
    layers = walker(across((6, 7), 0.95), 0.7), cloud_shadow(0, 7), sensor_noise(3)
    frames = [image for _, image in Scene(7, layers, size=(64, 48)).frames()]
    detector = edge.create_detector("cpb", follow_light=False, **parameters)
    channels = 3 if detector.parameters.colour else 1
    planes = np.array([bgr_to_yuv(np.moveaxis(frame, 2, 0))[:channels] for frame in frames])
    detector.fit(frames[:60])
    oracle = Oracle(planes[:60], detector.parameters)
    counts, size = Counts(), detector.parameters.median_size_for(48, 64)
    for frame, yuv in zip(frames[60:], planes[60:], strict=True):
        counts = counts.plus(compare(detector.apply(frame), mask_median(oracle.marks(yuv), size)))
    assert counts.tp > 600
    assert counts.measures()["f_measure"] > 0.98


@pytest.mark.parametrize("hod", [True, False])
def test_hod_removes_planted_noise_by_exchanging_pairs(hod):
    rng = np.random.default_rng(0)
    frames = rng.normal(100, 1, (110, 64, 96))
    # In training, some lone pixels flicker in step with five blocks, which then become their pairs.
    flicker = rng.normal(0, 4, (100, 1, 1))
    planted = np.s_[36::8, 4::8]
    frames[:100, 36::8, 4::8] += flicker
    frames[:100, :8, :80].reshape(100, 8, 5, 16)[..., :8] += flicker[..., None]
    # Later those blocks change for good, and drag the lone pixels into the foreground.
    frames[100:, :8, :80].reshape(10, 8, 5, 16)[..., :8] += 60
    frames = frames.astype(np.uint8)

    detector = edge.create_detector("cpb", hod=hod, median_size=1, spread_supporters=False)
    detector.fit(frames[:100])
    before = detector.model.voter.pools()[0]
    masks = [detector.apply(frame) for frame in frames[100:]]
    changed = (detector.model.voter.pools()[0] != before).any(axis=1).reshape(64, 96)

    assert masks[0][planted].all()
    if hod:
        assert changed[planted].mean() > 0.9
        assert np.count_nonzero(masks[-1][planted]) < 0.1 * masks[-1][planted].size
    else:
        assert not changed.any()
        assert masks[-1][planted].all()


def test_a_passer_by_leaves_the_sample_and_the_light_stays():
    light = np.where(np.arange(40) < 30, -10, 30).astype(np.float32)
    clean = np.stack([100 + light, np.full(40, 60)], axis=1)[:, None].astype(np.uint8)
    visited = clean.copy()
    visited[5:7] = 10
    assert abs(without_outliers(visited, light).astype(int) - clean).max() <= 6


@pytest.mark.parametrize("size", [(8, 8192), (8192, 8), (120, 160), (759, 1012), (2160, 3840)])
def test_the_search_is_bounded_and_covers_the_view(size):
    blocks = lay_out_blocks(*size, CpbParameters())
    assert len(blocks.cells) == len(blocks.tops) * len(blocks.lefts) <= 1536
    assert len(set(blocks.cells)) >= blocks.supporters + blocks.spares == 12
    for corners, side in zip((blocks.tops, blocks.lefts), size, strict=True):
        assert corners[0] <= 0.05 * side
        assert 0.95 * side <= corners[-1] + 8 <= side


def test_the_preset_is_the_printed_values():
    values = edge.create_detector("cpb", preset="paper").parameters
    assert (values.block_width, values.block_height) == (8, 8)
    assert (values.deviations, values.vote_share, values.hod) == (2.5, 0.5, True)
    assert (values.luma_floor, values.colour, values.reject_outliers) == (0, False, False)
    assert (values.median_size, values.retrain, values.spread_supporters) == (1, False, False)
