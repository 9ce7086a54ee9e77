"""Zones, ignore areas, sizes and sensitivity."""

from itertools import groupby, pairwise

import numpy as np
import pytest

from edge.objects.areas import watched_cells
from edge.scenes import nuisances
from edge.scenes.actors import across, animal, walker
from tests.support.watching import camera, frames, rectangle, scene, visited, watch

CROSSING = visited(8)  # from 2 s to 7 s, with the feet at 0.78


def test_a_walker_switches_zones_on_and_off_in_turn():
    zones = {
        "b": rectangle(0.6, 0.4, 0.8, 0.9),
        "a": rectangle(0.2, 0.4, 0.4, 0.9),
        "c": rectangle(0, 0, 1, 0.3),
    }
    seen = watch(CROSSING, zones=zones, off_delay_s=1.2)
    states = ["".join(sorted(on)) for on, _ in groupby(step.zones for step in seen.steps)]
    assert states == ["", "a", "ab", "b", ""]
    (event,) = seen.events
    assert event.zones == ("a", "b")
    assert 2.6 <= event.start_s <= event.fired_s <= 3.1
    assert event.end_s == pytest.approx(6.2, abs=0.3)
    assert next(step for step in seen.steps if step.events).events[0].zones == ("a",)


def test_motion_outside_every_zone_is_nothing():
    # The walker's box overlaps this triangle's box, but their pixels never meet.
    seen = watch(CROSSING, zones={"sky": {"points": [[0, 0], [1, 0], [0.0, 0.42]]}})
    assert not any(step.motion or step.boxes or step.activity for step in seen.steps)


def test_ignore_wins_over_zones():
    zones = {"left": rectangle(0, 0, 0.4, 1), "right": rectangle(0.6, 0, 1, 1)}
    (event,) = watch(CROSSING, zones=zones, ignore={"road": rectangle(0, 0, 0.5, 1)}).events
    assert event.zones == ("right",)


def test_a_zone_has_its_own_sensitivity():
    mouse = scene(8, animal(across((2, 7), 0.7), 0.018))
    zones = {"keen": rectangle(0, 0, 1, 1, sensitivity=80), "plain": rectangle(0, 0, 1, 1)}
    (event,) = watch(mouse, zones=zones, sensitivity=1).events
    assert event.zones == ("keen",)


def test_the_most_zones_are_each_told_apart():
    zones = {
        f"z{row}-{column}": rectangle(column / 16, row / 16, (column + 1) / 16, (row + 1) / 16)
        for row in range(16)
        for column in range(16)
    }
    (event,) = watch(CROSSING, zones=zones).events
    assert {int(key[1:].split("-")[0]) for key in event.zones} == set(range(7, 13))


@pytest.mark.parametrize("shape", [(90, 160), (360, 640), (284, 160), (18, 34)])
def test_an_ignore_area_covers_its_part_of_any_view_to_a_pixel(shape):
    overlapping = {"a": rectangle(0.25, 0.1, 0.6, 0.7), "b": rectangle(0.5, 0.1, 1, 0.7)}
    ignored = ~watched_cells(camera(ignore=overlapping), shape).repeat(2, 0).repeat(2, 1)
    rows, columns = np.nonzero(ignored)
    edges = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    assert np.allclose(edges, np.array([0.25, 0.1, 1, 0.7]) * (shape[::-1] * 2), atol=1)
    assert ignored[edges[1] : edges[3], edges[0] : edges[2]].all()


@pytest.mark.parametrize(
    ("limits", "fired_s"),
    [({}, [2, 10]), ({"min_area": 0.01}, [10]), ({"max_area": 0.01}, [2]), ({"min_area": 0.2}, [])],
)
def test_sizes_choose_between_a_cat_and_a_cow(limits, fired_s):
    cat = animal([(2, 0.1, 0.7), (5, 0.9, 0.7)], 0.06)
    cow = animal([(10, -0.15, 0.7), (14, 1.15, 0.7)], 0.3)
    events = watch(scene(15, cat, cow, size=(160, 120)), off_delay_s=1, **limits).events
    assert [int(event.fired_s) for event in events] == fired_s


def test_box_and_area_are_those_of_the_whole_plain_object():
    cow = animal([(3, -0.15, 0.7), (9, 0.7, 0.7)], 0.3)
    (event,) = watch(scene(9, cow)).events
    assert event.box[1:] == pytest.approx((0.55, 0.3, 0.3), abs=0.04)
    assert event.area == pytest.approx(np.pi / 4 * 0.3 * 0.3, rel=0.2)


def test_more_sensitivity_keeps_all_motion_and_adds_smaller_things():
    kinds = (0.1, 30), (0.02, 30), (0.012, 70), (0.009, 138)
    animals = [
        animal(across((2 + 4 * turn, 4.5 + 4 * turn), 0.84), width, (grey,) * 3)
        for turn, (width, grey) in enumerate(kinds)
    ]
    parade = scene(18, *animals)
    source = list(frames(parade))
    watches = [watch(parade, source, sensitivity=s, off_delay_s=0) for s in (1, 25, 50, 75, 100)]
    moving = [{step.time_s for step in seen.steps if step.motion} for seen in watches]
    assert all(less < more for less, more in pairwise(moving))
    counts = [len({(event.fired_s - 2) // 4 for event in seen.events}) for seen in watches]
    assert 1 == counts[0] < counts[2] < counts[4] == 4


def test_activity_reaches_one_when_the_event_fires():
    seen = watch(scene(8, walker(across((2, 7), 0.8)), nuisances.moths(2)), sensitivity=30)
    assert next(step.time_s for step in seen.steps if step.activity >= 1) == seen.events[0].fired_s
