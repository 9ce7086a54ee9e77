import numpy as np
import pytest

import edge
from edge.errors import ConfigError
from edge.scenes import make_scene
from tests.oracles.planes import mask_median
from tests.oracles.stcs_ldp import Oracle


@pytest.mark.parametrize(
    "parameters", [{}, {"preset": "paper"}, {"radius": 2, "window": 3, "similarity_threshold": 67}]
)
@pytest.mark.parametrize("channels", [np.s_[:], np.s_[1:2]])
def test_masks_equal_those_of_the_equations(parameters, channels):
    scene = make_scene("busy", size=(61, 45)).frames()
    frames = np.array([next(scene)[1][..., channels] for _ in range(46)])
    planes = np.moveaxis(frames, 3, 1)
    detector = edge.create_detector("stcs-ldp", follow_light=False, settle_frames=7, **parameters)
    detector.fit(frames[:40])
    oracle = Oracle(planes[:40], detector.parameters)
    assert np.array_equal(detector.model.background, oracle.background)
    masks = [detector.apply(frame) for frame in frames[40:]]
    size = detector.parameters.median_size_for(45, 61)
    assert np.array_equal(masks, [mask_median(oracle.marks(frame), size) for frame in planes[40:]])
    assert np.any(masks)


def wall_and_crowd(wall_frames):
    """A plain wall at 50 shows for a while, amid a crowd that is striped one way, then another."""
    stripes = np.array([160, 250], np.uint8)[np.indices((12, 12)) % 2]
    crowd = [stripes[t % 2] for t in range(100 - wall_frames)]
    return [*crowd[:20], *[np.full((12, 12), 50, np.uint8)] * wall_frames, *crowd[20:]]


def test_the_background_is_what_stays_for_b_frames_even_if_it_shows_least():
    detector = edge.create_detector("stcs-ldp")
    detector.fit(wall_and_crowd(30))
    assert detector.model.background[0, 5, 5] == 50


def test_a_pixel_that_never_settles_takes_its_median():
    detector = edge.create_detector("stcs-ldp")
    detector.fit(wall_and_crowd(29))
    assert detector.model.background[0, 5, 5] == 250


def test_the_preset_is_the_printed_values_under_the_users():
    values = edge.create_detector("stcs-ldp", preset="paper", window=7).parameters
    assert (values.pattern_threshold, values.intensity_threshold) == (8, 90)
    assert (values.similarity_threshold, values.training_frames, values.settle_frames) == (
        30,
        100,
        30,
    )
    assert (values.median_size, values.retrain, values.window) == (1, False, 7)


def test_b_cannot_pass_f():
    with pytest.raises(ConfigError, match="more than training_frames"):
        edge.create_detector("stcs-ldp", training_frames=20)
