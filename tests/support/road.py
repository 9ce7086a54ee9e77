"""A generated camera with a busy road along its bottom edge, and clips from it for `tune`."""

import numpy as np

from edge.scenes import Scene, write_clip
from edge.scenes.actors import across, car, walker
from edge.scenes.nuisances import sensor_noise

QUIET_S = 3.0


def traffic(rng, seconds):
    """Cars of many sizes, colours and speeds, in two lanes, so no size limit can drop them."""
    cars, time_s = [], QUIET_S
    while time_s < seconds - 2:
        lane, crossing_s = rng.integers(2), rng.uniform(1.5, 3)
        ends = (1.15, -0.15) if lane else (-0.15, 1.15)
        y = (0.995, 0.95)[lane] + rng.uniform(-0.01, 0.01)
        route = [(time_s, ends[0], y), (time_s + crossing_s, ends[1], y)]
        cars.append(car(route, rng.uniform(0.14, 0.28), tuple(rng.integers(140, 256, 3).tolist())))
        time_s += rng.uniform(1.5, 3.5)
    return cars


def visitor(rng):
    visit = (QUIET_S + 1, QUIET_S + 1 + rng.uniform(3, 4))
    route = across(visit, rng.uniform(0.66, 0.8), leftward=bool(rng.integers(2)))
    return walker(route, rng.uniform(0.2, 0.34)), visit


def write_road_clip(path, seed, *, visited, seconds=9, size=(320, 240)):
    """Return the visit's times, if there is one."""
    rng = np.random.default_rng(seed)
    person, visit = visitor(rng)
    write_scene(path, *[person] * visited, *traffic(rng, seconds), seconds=seconds, size=size)
    return visit if visited else None


def write_scene(path, *layers, seconds=9, size=(320, 240)):
    path.parent.mkdir(exist_ok=True)
    write_clip(Scene(seconds, (*layers, sensor_noise()), size=size), path)
