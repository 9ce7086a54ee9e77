"""What makes other motion detectors cry wolf, for as long as a test likes.

Each trial also has a visitor who must fire. tests/unit runs them briefly, tests/long in full.
"""

import cv2

from edge.scenes import light, nuisances
from edge.scenes.actors import across, animal, car, walker
from tests.support.watching import rectangle, scene, visited, watch


def clouds(seconds, seed):
    sweeps = light.cloud_shadow(seconds - 16, 6), light.cloud_shadow(seconds - 8, 8)
    assert watch(visited(seconds, light.passing_clouds(0), *sweeps, seed=seed)).faults == (0, 0)


def exposure_hunting(seconds, seed):
    assert watch(visited(seconds, light.exposure_hunting(), seed=seed)).faults == (0, 0)


def nightfall(seconds, seed):
    """The mean falls to 25 while the noise rises to 12. The walker differs by 40."""
    fall_s, visit = seconds - 10, (seconds - 6, seconds - 1)
    figure = walker(across(visit, 0.78))

    def lit_walker(image, time_s, rng):
        outline = image * 0
        figure(outline, time_s, rng)
        cv2.add(image, (40, 40, 40, 0), image, outline[..., 0])

    grain = nuisances.sensor_noise(12, start_s=0, rise_s=fall_s)
    seen = watch(
        scene(seconds, light.dusk(0, fall_s, 0.18), lit_walker, grain, visits=[visit], seed=seed)
    )
    assert seen.faults == (0, 0)
    assert {step.problem for step in seen.steps} == {"none"}


def rain_and_moths(seconds, seed):
    trouble = light.dusk(-1, 1, 0.6), nuisances.rain(3), nuisances.moths()
    assert watch(visited(seconds, *trouble, seed=seed)).faults == (0, 0)


def spider_web(seconds, seed):
    seen = watch(visited(seconds, nuisances.spider_web(), lane=0.9, seed=seed))
    assert seen.faults == (0, 0)
    ((x, y, width, height),) = seen.steps[-1].restless
    assert x < 0.12 < x + width < 0.35
    assert y < 0.05 and 0.3 < height < 0.6


def clock_overlay(seconds, seed):
    ticking = visited(seconds, nuisances.clock(midnight_s=seconds / 2), seed=seed)
    masked = watch(ticking, ignore={"clock": rectangle(0.7, 0, 1, 0.1)}, sensitivity=100)
    assert masked.faults == (0, 0)
    assert masked.steps[-1].restless == ()
    bare = watch(ticking)
    assert bare.faults == (0, 0)
    ((x, y, _, height),) = bare.steps[-1].restless
    assert x > 0.7 and y + height < 0.2


def parked_car(seconds, seed):
    leaves_s = seconds - 10
    route = [(3, -0.18, 0.97), (6, 0.5, 0.97), (leaves_s, 0.5, 0.97), (leaves_s + 3, 1.18, 0.97)]
    visits = [(3, 6), (leaves_s, leaves_s + 3)]
    seen = watch(scene(seconds, car(route), visits=visits, seed=seed))
    assert seen.faults == (0, 0)
    assert [event.reason for event in seen.events] == ["quiet", "quiet"]


def car_parked_from_the_start(seconds, seed):
    leaves_s = seconds - 10
    route = [(0, 0.5, 0.97), (leaves_s, 0.5, 0.97), (leaves_s + 3, 1.18, 0.97)]
    seen = watch(scene(seconds, car(route), visits=[(leaves_s, leaves_s + 3)], seed=seed))
    assert seen.faults == (0, 0)
    assert not seen.steps[-1].motion


def birds_by_a_hedge(seconds, seed):
    """A bird of 16x12 pixels in 320x240 crosses the still part in 0.6 s, ten times."""
    every_s = (seconds - 6) / 10
    visits = [(6 + flight * every_s, 6.6 + flight * every_s) for flight in range(10)]
    birds = [
        animal([(start_s, 0, 0.15 + 0.07 * flight), (end_s, 0.68, 0.75 - 0.05 * flight)])
        for flight, (start_s, end_s) in enumerate(visits)
    ]
    garden = scene(seconds, nuisances.foliage(), *birds, visits=visits, seed=seed)
    missed, false = watch(garden, profile="wildlife", off_delay_s=1).faults
    assert missed <= 1
    assert false <= 1


# Each trial, with its brief length and its full one, in seconds.
TRIALS = [
    (clouds, 22, 140),
    (exposure_hunting, 18, 600),
    (nightfall, 36, 310),
    (rain_and_moths, 24, 600),
    (spider_web, 24, 180),
    (clock_overlay, 20, 180),
    (parked_car, 26, 616),
    (car_parked_from_the_start, 16, 610),
    (birds_by_a_hedge, 36, 600),
]
