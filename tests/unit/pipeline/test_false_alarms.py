"""Light, weather and wind fire nothing, and hide nobody."""

import pytest

from edge.scenes import light, nuisances
from edge.scenes.actors import across, animal, looming, walker
from tests.support.trials import TRIALS
from tests.support.watching import scene, visited, watch


@pytest.mark.parametrize(("trial", "seconds"), [(trial, brief_s) for trial, brief_s, _ in TRIALS])
def test_only_the_visitor_fires(trial, seconds):
    trial(seconds, seed=1)


@pytest.mark.parametrize(
    "trouble",
    [light.light_switch(4), light.headlights(2), light.mains_flicker(), nuisances.shake(3)],
    ids=["light switch", "headlights", "flicker", "shake"],
)
@pytest.mark.parametrize("fps", [5, 10])
def test_brief_troubles(trouble, fps):
    assert watch(visited(14, trouble, seed=2, fps=fps)).faults == (0, 0)


def test_a_visitor_who_switches_the_light_on_fires_within_a_second():
    delays_s, missed, false = watch(visited(10, light.light_switch(4))).score
    assert (missed, false) == (0, 0)
    assert delays_s[0] <= 1


@pytest.mark.parametrize("detector", ["fusion", "stcs-ldp", "cpb"])
def test_a_visitor_one_second_after_start_up_fires(detector):
    assert watch(visited(7), detector=detector).faults == (0, 0)


def test_something_that_fills_the_view_is_one_unbroken_event():
    seen = watch(scene(14, looming((3, 11)), visits=[(3, 11)]), off_delay_s=2)
    assert seen.faults == (0, 0)
    assert seen.events[0].end_s > 10
    assert seen.events[0].area > 0.6


def test_the_infrared_switch_is_one_scene_change_and_blinds_for_under_three_seconds():
    visit = (11, 16)
    layers = walker(across(visit, 0.78)), light.infrared_switch(8)
    seen = watch(scene(24, *layers, visits=[visit]))
    assert seen.faults == (0, 0)
    assert (seen.at(8).scene_changes, seen.steps[-1].scene_changes) == (0, 1)


def test_a_web_that_appears_later_is_learned_and_the_rest_stays_alert():
    web = nuisances.spider_web()

    def spun(image, time_s, rng):
        if time_s >= 25:
            web(image, time_s, rng)

    seen = watch(visited(100, spun, lane=0.9))
    assert not any(step.motion for step in seen.steps if 80 < step.time_s < 94)
    assert len(seen.at(90).restless) == 1
    assert 94 < seen.events[-1].fired_s < 95.5


def test_a_path_that_is_always_busy_never_goes_deaf():
    route = [(3 * turn, turn % 2, 0.8) for turn in range(1, 15)]
    (event,) = watch(scene(42, walker(route), size=(160, 120)), off_delay_s=2).events
    assert event.end_s > 41


@pytest.mark.parametrize("width", [160, 320])
def test_wildlife_sees_what_creeps_one_pixel_a_second(width):
    snail = animal([(0, 0.2, 0.7), (5, 0.2, 0.7), (30, 0.2 + 25 / width, 0.7)])
    garden = scene(30, nuisances.foliage(), snail, size=(width, width * 3 // 4))
    (event,) = watch(garden, profile="wildlife").events
    assert 5 < event.fired_s < 20
    assert event.box[0] < 0.4


@pytest.mark.parametrize(
    "trouble", [light.light_switch(6), light.passing_clouds(0)], ids=["light switch", "clouds"]
)
def test_wildlife_also_ignores_light(trouble):
    assert watch(visited(18, trouble), profile="wildlife").faults == (0, 0)


def test_a_patterned_coat_before_a_blank_wall_is_not_taken_for_shake():
    def wall(image, time_s, rng):
        patch = image[80:200, 60:130].copy()
        image[:] = 120
        if time_s >= 3:
            left = round(40 * (time_s - 3))
            image[80:200, left : left + 70] = patch

    assert watch(scene(8, wall, visits=[(3, 8)])).faults == (0, 0)
