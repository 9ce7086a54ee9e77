"""What the default detector marks, and what it leaves alone."""

from itertools import islice

import cv2
import numpy as np
import pytest

import edge
from edge.errors import ConfigError
from edge.scenes import make_scene
from edge.scenes.backdrop import front_yard
from edge.sources.shrink import picture_from_image

YARD = cv2.resize(front_yard(3), (160, 120), interpolation=cv2.INTER_AREA)
NOISE = np.random.default_rng(0).normal(0, 2, (17, *YARD.shape)).astype(np.float32)
SPOT = np.s_[74:104, 24:48]
ELSEWHERE = np.s_[74:104, 110:134]
KINDS = {
    "bgr": lambda image: image,
    "grey": lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY),
    "picture": lambda image: picture_from_image(image, 160),
}
each_kind = pytest.mark.parametrize("kind", KINDS)


def with_box(place, image=YARD):
    image = image.copy()
    image[place] = (40, 20, 60)
    image[place][8:20, 6:18] = (210, 220, 250)
    return image


class Camera:
    def __init__(self, kind="bgr", fps=10, **parameters):
        self.detector = edge.create_detector("fusion", fps=fps, **parameters)
        self.fps, self.convert, self.frames = fps, KINDS[kind], 0

    def see(self, image):
        self.frames += 1
        noisy = (image + NOISE[self.frames % len(NOISE)]).clip(0, 255).astype(np.uint8)
        return self.detector.apply(self.convert(noisy))

    def watch(self, image, seconds):
        return [self.see(image) for _ in range(round(seconds * self.fps))][-1]


def overlap(mask, place):
    """Intersection over union."""
    truth = np.zeros(mask.shape, bool)
    truth[place] = True
    return np.sum(truth & (mask > 0)) / np.sum(truth | (mask > 0))


@each_kind
def test_an_object_is_outlined(kind):
    camera = Camera(kind)
    assert not camera.watch(YARD, 3).any()
    mask = camera.see(with_box(SPOT))
    assert set(np.unique(mask)) == {0, 255}
    assert overlap(mask, SPOT) > 0.8


@pytest.mark.parametrize(("fps", "frames"), [(0.1, 3), (5, 5), (30, 30), (1000, 100)])
def test_it_learns_for_a_second_with_an_empty_mask(fps, frames):
    camera = Camera(fps=fps)
    for index in range(frames - 1):
        assert not camera.see(with_box(SPOT) if index % 2 else YARD).any()
        assert camera.detector.learning
    camera.see(YARD)
    assert not camera.detector.learning


@pytest.mark.parametrize("fps", [2, 15])
def test_a_still_object_stays_for_absorb_s_and_leaves_no_ghost(fps):
    camera = Camera(fps=fps, absorb_s=30)
    camera.watch(YARD, 22)
    assert overlap(camera.watch(with_box(SPOT), 28), SPOT) > 0.8
    assert not camera.watch(with_box(SPOT), 5).any()
    assert not camera.watch(YARD, 3).any()


def test_a_held_object_outlasts_absorb_s_but_a_held_ghost_does_not():
    camera = Camera(absorb_s=10)
    camera.watch(with_box(ELSEWHERE), 22)
    camera.detector.hold([(24, 74, 48, 104), (110, 74, 134, 104)])
    assert overlap(camera.watch(with_box(SPOT), 40), SPOT) > 0.8
    camera.detector.hold([])
    assert not camera.watch(with_box(SPOT), 15).any()


@each_kind
def test_the_ghost_of_a_busy_start_goes_and_the_object_stays(kind):
    camera = Camera(kind)
    camera.watch(with_box(SPOT), 8)
    assert overlap(camera.watch(with_box(ELSEWHERE), 2), ELSEWHERE) > 0.8


@each_kind
@pytest.mark.parametrize(("before", "after"), [(0.5, 1), (1, 0.5), (1, 1.3)])
def test_a_light_switch_shows_only_the_object(kind, before, after):
    camera = Camera(kind)
    camera.watch(YARD * before, 5)
    lamp = after * np.linspace(0.9, 1.1, 160)[:, None]
    for _ in range(10):
        assert overlap(camera.see(with_box(SPOT) * lamp), SPOT) > 0.7


def test_shake_is_undone_and_the_mask_lies_on_the_shaken_frame():
    camera = Camera()
    camera.watch(YARD, 3)
    for x, y in np.random.default_rng(1).integers(-5, 6, (30, 2)):
        move = np.float32([[1, 0, x], [0, 1, y]])
        frame = cv2.warpAffine(with_box(SPOT), move, (160, 120), borderMode=cv2.BORDER_REFLECT)
        assert overlap(camera.see(frame), np.s_[74 + y : 104 + y, 24 + x : 48 + x]) > 0.8


def test_a_soft_shadow_is_background():
    shade = np.ones((120, 160), np.float32)
    shade[76:96, 60:120] = 0.65
    camera = Camera()
    camera.watch(YARD, 3)
    mask = camera.see(with_box(SPOT) * cv2.GaussianBlur(shade, (0, 0), 3)[..., None])
    assert overlap(mask, SPOT) > 0.8


@pytest.mark.parametrize("hold_frames", [1, 12])
def test_a_place_that_never_rests_is_learned(hold_frames):
    rng = np.random.default_rng(2)
    camera = Camera(absorb_s=20)
    camera.watch(YARD, 22)
    marked = []
    for _ in range(480 // hold_frames):
        scene = YARD.copy()
        scene[ELSEWHERE] = rng.integers(30, 220, (10, 8, 1)).repeat(3, 0).repeat(3, 1)
        marked += [camera.see(scene)[ELSEWHERE].mean() / 255 for _ in range(hold_frames)]
    assert marked[0] > 0.5
    assert np.mean(marked[-80:]) < 0.15
    assert overlap(camera.see(with_box(SPOT, scene))[:, :80], SPOT) > 0.8


def test_a_whole_new_view_is_learned():
    camera = Camera()
    camera.watch(YARD, 25)
    turned = YARD[::-1]
    assert camera.see(turned).mean() > 128
    assert not camera.watch(turned, 20).any()
    assert overlap(camera.watch(with_box(SPOT, turned), 1), SPOT) > 0.8


@pytest.mark.parametrize("name", ["passing-clouds", "cloud-shadow", "exposure-hunting", "night"])
def test_only_the_visitor_shows_in_changing_light(name):
    scene = make_scene(name, seed=5, size=(160, 120), fps=5)
    detector = edge.create_detector("fusion")
    ((start, end),) = scene.visits
    for time_s, image in scene.frames():
        share = detector.apply(image, time_s).mean() / 255
        if start + 0.5 < time_s < end - 0.5:
            assert 0.005 < share < 0.04
        elif 3 < time_s < start:
            assert share < 0.005


def test_fit_and_relearn():
    detector = edge.create_detector("fusion")
    detector.fit([YARD])
    assert not detector.learning
    assert overlap(detector.apply(with_box(SPOT)), SPOT) > 0.8
    detector.relearn()
    assert detector.learning
    assert detector.apply(YARD[:50, :61, 0]).shape == (50, 61)


def test_masks_are_repeatable_and_the_callers_own():
    scene = make_scene("busy", size=(161, 119))
    first, second = (edge.create_detector("fusion", fps=10) for _ in range(2))
    frames = [image for _, image in islice(scene.frames(), 30)]
    kept = [first.apply(image) for image in frames]
    assert kept[-1].any()
    for image, mask in zip(frames, kept, strict=True):
        again = second.apply(np.asfortranarray(image))
        assert np.array_equal(again, mask)
        again[:] = 255


@pytest.mark.parametrize("shape", [(1, 1), (1, 1, 3), (3, 40), (40, 1, 3), (2, 9000)])
def test_any_size_gives_a_mask_of_that_size(shape):
    detector = edge.create_detector("fusion", fps=1)
    masks = [detector.apply(np.full(shape, 90, np.uint8)) for _ in range(5)]
    assert masks[-1].shape == shape[:2]
    assert not masks[-1].any()


def test_min_deviation_sets_the_faintest_object():
    faint = YARD.astype(np.float32)
    faint[SPOT] += 40
    keen, dull = Camera(), Camera(min_deviation=40)
    for camera in (keen, dull):
        camera.watch(YARD, 3)
    assert overlap(keen.see(faint), SPOT) > 0.7
    assert not dull.see(faint).any()


@pytest.mark.parametrize("parameters", [{"absorb_s": 0}, {"adapt_s": 1e9}, {"absorb": 5}])
def test_a_wrong_parameter_is_named(parameters):
    with pytest.raises(ConfigError, match=next(iter(parameters))):
        edge.create_detector("fusion", **parameters)
