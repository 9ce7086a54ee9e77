"""Visitors that do not cross the view plainly, and movements that are no visitor."""

import math

import cv2
import numpy as np
import pytest

from edge.scenes import light, make_scene, nuisances
from edge.scenes.actors import across, animal, car, walker
from edge.scenes.brush import stroke
from edge.scenes.light import progress
from edge.sources.shrink import small_size
from tests.support.watching import during, scene, visited, watch


def on_share(seen, start_s, end_s):
    return np.mean([step.motion for step in seen.steps if start_s <= step.time_s <= end_s])


def test_someone_who_walks_straight_at_the_camera_fires_on_his_way():
    """From 14 m at 5 s, to 6 m at 11.7 s and 2 m at 15 s."""

    def approach(image, time_s, rng):
        height = 1.5 / (14 - 1.2 * min(max(time_s - 5, 0), 10))
        x = 0.62 + 0.015 * height * math.sin(5.4 * max(time_s - 5, 0))
        walker([(0, x, 0.62 + 0.45 * height), (99, x, 0.62 + 0.45 * height)], height)(
            image, time_s, rng
        )

    events = [watch(scene(15, approach, seed=seed)).events for seed in range(6)]
    assert all(5 < event.fired_s < 14 and event.end_s > 14.5 for (event,) in events)
    assert sum(event.fired_s < 11.7 for (event,) in events) >= 3


def test_someone_who_creeps_is_one_event():
    seen = watch(scene(36, walker([(5, 0.02, 0.78), (36, 0.22, 0.78)])))
    assert len(seen.events) == 1
    assert on_share(seen, 13, 36) == 1


def test_a_red_coat_on_a_lawn_as_bright_fires():
    def lawn(image, time_s, rng):
        image[:] = (40, 135, 50)

    figure = animal(across((4, 9), 0.6), 0.12, (45, 50, 215))
    assert watch(scene(11, lawn, figure, visits=[(4, 9)])).faults == (0, 0)


def test_a_faint_far_figure_in_infrared_fires():
    def infrared(image, time_s, rng):
        image[:] = 0.4 * image.mean(axis=2, keepdims=True)

    figure = animal([(6, 0.7, 0.68), (12, 0.6, 0.68)], 0.03, (70, 70, 70))
    (event,) = watch(scene(12, infrared, figure)).events
    assert 6 < event.fired_s < 9


def test_a_cyclist_who_jumps_his_own_length_each_frame_fires():
    cyclist = animal(across((4, 5.2), 0.7), 0.09)
    assert watch(scene(8, cyclist, visits=[(4, 5.2)], fps=5)).faults == (0, 0)


@pytest.mark.parametrize("detector", ["fusion", "stcs-ldp", "cpb"])
def test_someone_in_view_at_the_first_frame_fires(detector):
    route = [(0, 0.4, 0.78), (3, 1, 0.78)]
    (event,) = watch(scene(5, walker(route)), detector=detector).events
    assert event.fired_s <= 2


def test_a_hedge_that_sways_from_the_first_frame_does_not():
    assert watch(visited(16, nuisances.foliage(0.25), seed=3)).faults == (0, 0)


def stays(sway):
    """Comes at 4 s, stands from 6 s to 50 s, and leaves."""
    stops = [(t, 0.45 + sway * (t % 2), 0.8) for t in range(6, 51)]
    return scene(54, walker([(4, 0, 0.8), *stops, (53, 1.05, 0.8)], 0.5))


def test_someone_who_only_fidgets_keeps_the_event_open():
    (event,) = watch(stays(0.005)).events
    assert event.fired_s < 5
    assert event.end_s > 52


@pytest.mark.parametrize("detector", ["fusion", "stcs-ldp", "cpb"])
def test_someone_wholly_still_ends_the_event_but_stays_the_same_object(detector):
    seen = watch(stays(0), detector=detector, **{detector: {"absorb_s": 5}})
    assert [int(event.fired_s) for event in seen.events] == [4, 50]
    (coming,), (waiting,), (going,) = (seen.at(time_s).objects for time_s in (5.5, 48, 51.5))
    assert coming.id == waiting.id == going.id
    assert (coming.moving, waiting.moving, going.moving) == (True, False, True)
    assert waiting.velocity == (0, 0)
    assert going.velocity == pytest.approx((0.2, 0), abs=0.07)
    x, y, width, height = waiting.box
    assert (x + width / 2, y + height) == pytest.approx((0.45, 0.8), abs=0.04)


def test_an_object_is_let_go_after_still_s():
    seen = watch(stays(0), still_s=10)
    assert [len(seen.at(time_s).objects) for time_s in (14, 35)] == [1, 0]


def test_a_road_does_not_become_restless():
    cars = [car([(t, -0.2, 0.97), (t + 2, 1.2, 0.97)], 0.25) for t in range(3, 43, 2)]
    seen = watch(scene(56, *cars, walker(across((50, 62), 0.97), 0.2)), off_delay_s=2)
    assert seen.at(44).restless == ()
    assert len(seen.events) == 2
    assert 50 < seen.events[1].fired_s < 52


def dipped_beams():
    y, x = np.mgrid[0:1:120j, 0:1:160j]

    def gain_at(time_s):
        along = x + 0.3 - 1.6 * progress(time_s, 4, 3)
        cut_off = 1 / (1 + np.exp(np.clip((0.6 - y - 0.1 * along) / 0.008, -50, 50)))
        return 0.3 + np.exp(-((along / 0.18) ** 4) - ((y - 0.65) / 0.25) ** 2) * cut_off

    return light.lighting(gain_at)


def branch_shadows(image, time_s, rng):
    shade, gust = np.zeros_like(image), 0.2 + math.exp(-(((time_s - 10) / 2) ** 2))
    for twig in range(9):
        tip = 0.58 + 0.028 * twig + 0.015 * gust * math.sin((3 + twig / 3) * time_s + twig)
        stroke(shade, [(0.45, 0.7), (0.7 + 0.02 * (twig % 4), tip)], 0.008, (128, 128, 128))
    image[:] = image * (1 - cv2.blur(shade, (3, 3)) / 255)


def lens(zoom_at, slide_at=lambda time_s: 0, blur_at=lambda time_s: 0):
    def apply(image, time_s, rng):
        move = cv2.getRotationMatrix2D((160, 120), 0, zoom_at(time_s))
        move[0, 2] += slide_at(time_s)
        image[:] = cv2.warpAffine(image, move, (320, 240), borderMode=cv2.BORDER_REFLECT)
        cv2.GaussianBlur(image, (0, 0), 0.05 + blur_at(time_s), image)

    return apply


def hunt(time_s):
    return math.sin(math.tau * progress(time_s, 5, 2))


NO_OBJECTS = {
    "headlight beams": dipped_beams(),
    "branch shadows": branch_shadows,
    "refocus": lens(lambda t: 1 + 0.05 * hunt(t), blur_at=lambda t: 3 * abs(hunt(t))),
    "quick pan": lens(lambda t: 1, lambda t: 150 * progress(t, 5, 1.5)),
    "slow pan": lens(lambda t: 1, lambda t: -100 * progress(t, 3, 5)),
    "zoom": lens(lambda t: 1 + 0.4 * progress(t, 5, 2)),
}


@pytest.mark.parametrize("name", NO_OBJECTS)
def test_light_shadows_and_the_cameras_own_moves_are_no_objects(name):
    visit = (20, 25)
    layers = NO_OBJECTS[name], walker(across(visit, 0.95))
    assert watch(scene(26, *layers, visits=[visit])).faults == (0, 0)


def test_the_mask_is_soon_right_again_after_the_scene_has_changed():
    lit = during(0, 8, lambda image: image * np.linspace(0.1, 1, 320)[:, None] ** 2 + 5)
    seen = watch(scene(22, lit))
    assert seen.events == []
    assert any(step.learning for step in seen.steps if step.time_s > 8)


def test_a_far_walker_in_a_very_wide_view_fires():
    visit = (4, 12)
    far = walker([(4, 0.05, 0.75), (12, 0.22, 0.75)], 0.1)
    assert watch(scene(13, far, visits=[visit], size=(1024, 288))).faults == (0, 0)


@pytest.mark.parametrize(
    ("view", "width", "size"),
    [
        ((640, 480), None, (160, 120)),
        ((1920, 1080), None, (184, 104)),
        ((1080, 1920), None, (104, 184)),
        ((5120, 1440), None, (264, 74)),
        ((106, 60), None, (106, 60)),
        ((1920, 1080), 160, (160, 90)),
    ],
)
def test_the_analysed_size_suits_the_view_unless_it_is_set(view, width, size):
    assert small_size(view, width) == size


def test_a_crowded_start_is_seen_at_once():
    busy = make_scene("busy", size=(320, 240))
    assert watch(scene(8, *busy.layers)).events[0].fired_s <= 2
