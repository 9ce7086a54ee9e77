import numpy as np
import pytest

from edge.kernels.stcs_ldp import PatternMatcher
from tests.oracles import stcs_ldp as oracle


def with_margin(planes, radius=1):
    return np.pad(planes, [(0, 0), (radius, radius), (radius, radius)], "edge")


def spatial(image, radius=1, threshold=8):
    codes = np.empty_like(image)
    PatternMatcher(image.shape, radius, threshold, 3).spatial_patterns(
        with_margin(image, radius), codes
    )
    return codes


def foreground(frame, background, least_distance, most_shared, radius=1, threshold=8, window=3):
    marks = np.full(frame.shape[1:], 9, np.uint8)
    PatternMatcher(frame.shape, radius, threshold, window).mark_foreground(
        frame,
        with_margin(background, radius),
        spatial(background, radius, threshold),
        least_distance,
        most_shared,
        marks,
    )
    return marks


def shared(first, second, window):
    """The intersection, in patterns over all channels."""
    percent = oracle.intersection(*(oracle.histograms(codes, window) for codes in (first, second)))
    return np.rint(percent / 100 * len(first) * window**2)


def test_a_pattern_by_hand():
    # The limit is 8 * 100. East and west give 20 * 40 = 800, which is within it. North-east and
    # south-west give 30 * 27 = 810, north and south 0 * 100, and the last pair 50 * 50.
    image = np.array([[[150, 100, 130], [60, 100, 120], [127, 0, 50]]], np.uint8)
    assert spatial(image)[0, 1, 1] == oracle.patterns(image, image, 1, 8)[0, 1, 1] == 0b0101


def test_the_threshold_is_relative_to_the_centre():
    # A step of 30 to all sides gives 900, which is texture below a level of 900 / 8 = 112.5.
    for centre, pattern in (112, 0b0000), (113, 0b1111):
        image = np.full((1, 3, 3), centre + 30, np.uint8)
        image[0, 1, 1] = centre
        assert spatial(image)[0, 1, 1] == pattern


def test_an_intersection_by_hand():
    # The bins hold 4, 3 and 2 against 1, 3, 0 and 5, so they share 1 + 3 + 0 + 0, in any places.
    first = np.array([[[0, 0, 0], [0, 7, 7], [7, 8, 8]]], np.uint8)
    second = np.array([[[7, 7, 7], [15, 15, 15], [15, 15, 0]]], np.uint8)
    marks = np.empty((3, 3), np.uint8)
    for most_shared, unlike in (4, 1), (3, 0):
        PatternMatcher(first.shape, 1, 8, 3).mark_unlike(first, second, most_shared, marks)
        assert marks[1, 1] == unlike


def test_algorithm_1_needs_both_intensity_and_texture():
    background = np.full((3, 5, 5), 100, np.uint8)
    # The centre comes from the frame and the neighbours from the background: 40 * 40 > 8 * 140.
    brighter = background + 40
    assert foreground(brighter, background, 120, 0).all()
    assert not foreground(brighter, background, 121, 0).any()
    # 20 * 20 is within 8 * 120, so all 27 patterns are still shared.
    assert not foreground(background + 20, background, 1, 26).any()
    # One channel of three changes, which leaves 18.
    brighter[1:] = 100
    assert foreground(brighter, background, 40, 18).all()
    assert not foreground(brighter, background, 40, 17).any()


def check_against_oracle(frame, background, radius, threshold, window, least, most_shared):
    old = oracle.patterns(background, background, radius, threshold)
    assert np.array_equal(spatial(background, radius, threshold), old)
    new = oracle.patterns(frame, background, radius, threshold)
    unlike = shared(old, new, window) <= most_shared

    marks = np.empty(frame.shape[1:], np.uint8)
    PatternMatcher(frame.shape, radius, threshold, window).mark_unlike(old, new, most_shared, marks)
    assert np.array_equal(marks, unlike)

    distant = abs(frame.astype(int) - background).sum(axis=0) >= least
    marks = foreground(frame, background, least, most_shared, radius, threshold, window)
    assert np.array_equal(marks, distant & unlike)
    return marks


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("window", [3, 5, 7, 9])
def test_random_frames_equal_the_oracle(channels, window):
    rng = np.random.default_rng(window)
    seen = set()
    for radius, size in zip([8, 2, 3, 1], [(1, 1), (2, 150), (37, 3), (40, 71)], strict=True):
        background = rng.integers(70, 150, (channels, *size), np.uint8)
        # Rows with no change make the kernel skip, and a wide change gives runs of full length.
        changed = rng.random(size) < rng.choice([0, 0, 0, 0.2, 1], (size[0], 1))
        changed[20:30] = True
        changed[4:17] = False
        frame = background + changed * rng.integers(0, 70, background.shape, np.uint8)
        most_shared = int(channels * window**2 * rng.uniform(0.4, 0.7))
        marks = check_against_oracle(frame, background, radius, 8, window, 12, most_shared)
        seen.update(np.unique(marks).tolist())
    assert seen == {0, 1}


@pytest.mark.parametrize("threshold", [0, 255])
def test_extremes_overflow_nothing(threshold):
    board = (np.indices((3, 10, 35))[1:].sum(axis=0) % 2 * 255).astype(np.uint8)
    images = [board & 0, board | 255, board, ~board]
    for background in images:
        for frame in images:
            check_against_oracle(frame, background, 1, threshold, 9, 765, 0)


@pytest.mark.parametrize("wrong", range(4))
def test_wrong_shapes_are_refused(wrong):
    shapes = [(3, 4, 5), (3, 6, 7), (3, 4, 5), (4, 5)]
    shapes[wrong] = (*shapes[wrong][:-1], 4)
    frame, around, codes, marks = (np.zeros(shape, np.uint8) for shape in shapes)
    with pytest.raises(ValueError, match="wrong shape"):
        PatternMatcher((3, 4, 5), 1, 8, 3).mark_foreground(frame, around, codes, 45, 9, marks)
