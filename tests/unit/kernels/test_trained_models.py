"""Models trained on x86-64 give the very masks recorded there, on every architecture.

tests/support/record_trained_models.py makes the fixture, from a generated scene.
"""

from pathlib import Path

import numpy as np
import pytest

from edge.kernels import colour_planes
from edge.kernels.cpb import PairVoter
from edge.kernels.mask_median import MaskMedian
from edge.kernels.stcs_ldp import PatternMatcher


@pytest.fixture(scope="module")
def model():
    with np.load(Path(__file__).with_name("trained_models.npz")) as arrays:
        return dict(arrays)


def masks_of(frames, mark):
    height, width = frames.shape[1:3]
    planes, marks = np.empty((3, height, width), np.uint8), np.empty((height, width), np.uint8)
    masks = np.empty(frames.shape[:3], np.uint8)
    for frame, mask in zip(frames, masks, strict=True):
        colour_planes.split(frame, planes)
        mark(planes, marks)
        MaskMedian(height, width, 3).apply(marks, mask)
    assert 0.02 < (masks > 0).mean() < 0.5
    return masks


def test_stcs_ldp(model):
    background = model["background"]
    matcher = PatternMatcher(background.shape, 1, 8, 5)
    around, patterns = np.pad(background, [(0, 0), (1, 1), (1, 1)], "edge"), background.copy()
    matcher.spatial_patterns(around, patterns)

    def mark(planes, marks):
        matcher.mark_foreground(planes, around, patterns, 45, 37, marks)

    assert np.array_equal(masks_of(model["frames"], mark), model["stcs_ldp_masks"])


def test_cpb_with_hod(model):
    voter = PairVoter(
        *(tuple(model[name].tolist()) for name in ("shape", "block_size")),
        *(model[name] for name in ("tops", "lefts", "cells", "block_means")),
        *(int(model[name]) for name in ("supporters", "spares", "vote_share")),
    )
    voter.store(0, *(model[name] for name in ("means", "blocks", "weights", "tolerances")))
    exchanged = []

    def mark(planes, marks):
        colour_planes.bgr_to_yuv(planes)
        exchanged.append(voter.mark_foreground(planes, marks, 8))

    assert np.array_equal(masks_of(model["frames"], mark), model["cpb_masks"])
    assert sum(exchanged) == model["exchanged"] > 0
