"""The life that STCS-LDP and CPB share: learning, serving and retraining."""

import itertools
import tracemalloc

import numpy as np
import pytest

import edge
from edge.detectors.trained.sample import Sample
from edge.detectors.trained.slices import MAX_SLICES, parts
from edge.errors import ConfigError
from edge.picture import Picture
from tests.support.generated_day import run_day

both = pytest.mark.parametrize("name", ["stcs-ldp", "cpb"])
BOX = np.s_[10:26, 20:36]


def room(seed=0):
    return np.random.default_rng(seed).integers(90, 110, (48, 64), np.uint8)


def with_box(frame, where=BOX, level=230):
    frame = frame.copy()
    frame[where] = level
    return frame


def trained(name, **parameters):
    detector = edge.create_detector(name, fps=5, **parameters)
    detector.fit([room()] * 100)
    return detector


def show(detector, frame, seconds):
    """Return the last mask."""
    for _ in range(round(5 * seconds)):
        mask = detector.apply(frame)
        assert not detector.learning
    return mask


@both
def test_masks_are_empty_while_learning_and_then_find_an_object(name):
    detector = edge.create_detector(name)
    for count in itertools.count():
        if not detector.learning:
            break
        assert not detector.apply(with_box(room()) if count == 3 else room()).any()
    assert 7 <= count <= 16
    first = detector.apply(with_box(room()))
    kept = first.copy()
    assert not detector.apply(room()).any()
    assert np.array_equal(first, kept)
    assert first[12:24, 22:34].min() == 255
    assert np.count_nonzero(first) <= 16 * 16

    detector.relearn()
    assert detector.learning
    assert detector.apply(np.zeros((5, 7, 3), np.uint8)).shape == (5, 7)


@both
def test_training_in_slices_gives_the_model_of_fit(name):
    rng = np.random.default_rng(0)
    frames = room() + rng.integers(0, 12, (101, 48, 64), np.uint8)
    sliced, at_once = (edge.create_detector(name, retrain=False) for _ in range(2))
    at_once.fit(frames[:100])
    for frame in itertools.chain(frames[:100], itertools.repeat(~room())):
        if not sliced.learning:
            break
        sliced.apply(frame)
    probe = frames[100] + rng.integers(0, 120, (48, 64), np.uint8)
    assert 0 < at_once.apply(probe).mean() < 255
    sliced.apply(probe)
    assert np.array_equal(sliced.apply(probe), at_once.apply(probe))


@pytest.mark.parametrize("count", [1, 41, 76800, 3840 * 2160])
def test_a_job_of_any_size_takes_few_slices(count):
    job = list(parts(count, 300))
    assert [part.start for part, _ in job] + [count] == [0] + [part.stop for part, _ in job]
    assert sum(pause for _, pause in job) <= MAX_SLICES


@both
def test_an_object_is_absorbed_only_once_it_has_lasted(name):
    detector = trained(name)
    assert show(detector, with_box(room()), 105).any()  # 90 s, and the old model serves on
    assert not show(detector, with_box(room()), 25).any()
    assert detector.apply(room())[BOX].any()


@both
def test_the_first_model_gives_way_to_that_of_the_whole_sample(name):
    detector = edge.create_detector(name, fps=5)
    for _ in range(20):
        detector.apply(with_box(room()))
    assert detector.apply(room())[BOX].any()
    assert not show(detector, room(), 36).any()


@both
def test_a_held_object_is_not_absorbed_even_by_a_new_model(name):
    detector, chair = trained(name, absorb_s=5), np.s_[30:44, 44:60]
    detector.hold([(20, 10, 36, 26)])
    mask = show(detector, with_box(with_box(room()), chair), 60)
    assert mask[12:24, 22:34].all()
    assert not mask[chair].any()


@both
def test_sun_and_shade_are_followed_at_once(name):
    detector = trained(name)
    for turn in range(40):
        light = 1 + 0.4 * np.sin(turn / 5) * np.linspace(0.5, 1, 64)
        assert not detector.apply((room() * light).astype(np.uint8)).any()
    assert detector.apply(with_box((room() * light).astype(np.uint8), level=20))[12:24, 22:34].all()


@both
def test_a_large_still_change_is_learned_at_once(name):
    detector, lit = trained(name, follow_light=False), with_box(room(), np.s_[:, :20])
    assert show(detector, lit, 20).any()
    assert not show(detector, lit, 10).any()


@both
def test_a_large_moving_object_or_a_passing_change_is_not_learned(name):
    detector = trained(name)
    model = detector.model
    for step in range(200):
        detector.apply(with_box(room(), np.s_[:, :20], 160 + 20 * (step % 5)))
    for _ in range(3):
        show(detector, with_box(room(), np.s_[:, :20]), 15)
        show(detector, room(), 15)
    assert detector.model is model


def test_stcs_ldp_follows_drift_that_never_shows_as_foreground():
    detector = trained("stcs-ldp")
    for gain in range(0, 90, 15):
        assert not show(detector, room() + gain, 125).any()


@both
def test_a_gap_in_the_stream_is_not_a_lasting_change(name):
    detector = trained(name)
    detector.apply(room(), 0)
    for step in range(150):
        assert detector.apply(with_box(room()), 86400 + step / 5).any()


@both
def test_the_papers_never_retrain(name):
    detector = trained(name, preset="paper", absorb_s=1)
    model = detector.model
    for step in range(150):
        detector.apply(with_box(room()) if step < 130 else room(), 1000.0 * step)
    assert detector.model is model


@pytest.mark.parametrize("refresh_s", [0, 50])
def test_cpb_learns_light_that_comes_and_goes_from_a_spread_sample(refresh_s):
    sun = np.zeros((48, 64), np.uint8)
    sun[:, :32] = 10
    detector = trained("cpb", refresh_s=refresh_s, follow_light=False)
    for step in range(1500):
        detector.apply(room() + sun * (step // 7 % 7))
    assert detector.apply(room() + sun * 6).any() == (refresh_s == 0)
    assert detector.apply(with_box(room() + sun * 6))[12:24, 22:34].all()


@both
def test_retraining_leaves_no_memory_behind(name):
    detector = trained(name, training_frames=30, absorb_s=1)
    tracemalloc.start()
    held = []
    for turn in range(6):
        model = detector.model
        while detector.model is model:
            detector.apply(with_box(room()) if turn % 2 == 0 else room())
        del model
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] < held[1] + 20_000


def test_a_long_stream_is_thinned_evenly():
    sample = Sample((1, 1, 1), 8)
    sample.add_thinned(np.arange(45, dtype=np.uint8))
    assert sample.frames.ravel().tolist() == [0, 8, 16, 24, 32, 40]


@both
def test_a_sample_past_the_limit_is_refused(name):
    with pytest.raises(ConfigError, match="shrink the frames or lower training_frames"):
        edge.create_detector(name).apply(np.zeros((8000, 8000), np.uint8))


@both
@pytest.mark.parametrize("size", [(1, 1), (1, 70), (70, 1), (2, 2), (9, 17)])
@pytest.mark.parametrize("level", [0, 255])
def test_a_constant_view_of_any_size_is_background(name, size, level):
    for shape, preset in itertools.product([size, (*size, 3)], ["default", "paper"]):
        detector, frame = edge.create_detector(name, preset=preset), np.full(shape, level, np.uint8)
        detector.fit([frame])
        assert np.array_equal(detector.apply(frame), np.zeros(size))


@both
def test_grey_bgr_pictures_and_padded_rows_give_one_mask(name):
    def padded(image):
        return np.concatenate([image, image], axis=1)[:, : image.shape[1]]

    chroma = padded(np.full((24, 32), 128, np.uint8))
    masks = []
    for form in padded, lambda y: padded(np.dstack([y] * 3)), lambda y: Picture(y, chroma, chroma):
        detector = edge.create_detector(name)
        detector.fit([form(room())] * 3)
        masks.append(detector.apply(form(with_box(room()))))
    assert masks[0].any()
    assert np.array_equal(masks[0], masks[1])
    assert np.array_equal(masks[0], masks[2])


@both
def test_a_picture_that_changes_only_in_colour_is_seen(name):
    grey = np.full((24, 32), 128, np.uint8)
    detector = edge.create_detector(name)
    detector.fit([Picture(room(), grey, grey)] * 3)
    red = with_box(grey, np.s_[5:13, 10:18], 200)
    assert detector.apply(Picture(room(), grey, red))[12:24, 22:34].all()


@both
def test_a_thinned_day_ends_as_well_as_it_began(name):
    # A frame a minute, so the sample shrinks to match. tests/long has the day on defaults.
    short = {"training_frames": 10} | (
        {"settle_frames": 3} if name == "stcs-ldp" else {"refresh_s": 2400}
    )
    learning, first, last = run_day(name, (80, 60), 1 / 60, **short)
    assert learning < 0.05
    assert first > 0.7
    assert abs(last - first) <= 0.05
