"""Problems are reported within 30 s and clear by themselves. Ordinary life raises none."""

from itertools import groupby

import cv2
import numpy as np
import pytest

from edge.scenes import light, nuisances
from edge.scenes.actors import looming
from edge.scenes.backdrop import front_yard
from tests.support.watching import during, frames, scene, visited, watch


def problems(seen):
    return [problem for problem, _ in groupby(step.problem for step in seen.steps)]


def blurred(sigma):
    return lambda image: cv2.GaussianBlur(image, None, sigma)


def slid(dx, dy):
    move = np.float32([[1, 0, dx], [0, 1, dy]])
    return lambda image: cv2.warpAffine(image, move, (320, 240), borderMode=cv2.BORDER_REFLECT)


TAMPERING = {
    "grey tape": (lambda image: 120, "covered"),
    "a hand": (lambda image: np.linspace(25, 70, 320)[:, None], "covered"),
    "a torch": (lambda image: 255, "covered"),
    "black tape": (lambda image: 3, "dark"),
    "soft focus": (blurred(3), "blurred"),
    "grease": (blurred(8), "blurred"),
    "a nudge": (slid(20, 0), "moved"),
    "a knock": (slid(-50, 30), "moved"),
    "a turn": (lambda image: cv2.resize(np.rot90(front_yard(3)), (320, 240)), "moved"),
}


@pytest.mark.parametrize("name", TAMPERING)
def test_tampering_is_named_and_clears(name):
    change, problem = TAMPERING[name]
    seen = watch(scene(48, during(8, 38, change), fps=2))
    assert problems(seen) == ["none", problem, "none"]
    assert seen.at(28).problem == problem


def test_a_visitor_fires_after_the_cover_is_gone():
    seen = watch(visited(40, during(4, 22, lambda image: 120), fps=5))
    assert problems(seen) == ["none", "covered", "none"]
    assert seen.faults == (0, 0)


def test_a_camera_that_stays_moved_accepts_its_new_view():
    seen = watch(scene(150, during(8, 150, slid(40, 0)), fps=1))
    assert problems(seen) == ["none", "moved", "none"]


def test_a_camera_that_starts_in_the_dark_learns_its_view_at_dawn():
    layers = during(0, 20, lambda image: 0), during(50, 80, lambda image: 120)
    assert problems(watch(scene(80, *layers, fps=1))) == ["none", "dark", "none", "covered"]


ORDINARY = {
    "dusk": (light.dusk(5, 40, 0.12), nuisances.sensor_noise(10, start_s=5, rise_s=40)),
    "a dim room": (during(10, 60, lambda image: image * 0.12),),
    "a noisy night ends": (
        during(0, 30, lambda image: image * 0.15 + _GRAIN.normal(14, 4, image.shape)),
    ),
    "infrared": (light.infrared_switch(10),),
    "one lamp stays on": (light.lighting(lambda t: 1.0 if t < 10 else _LAMP),),
    "a gale": (nuisances.shake(10, 0.03), nuisances.foliage(), nuisances.rain(10, 60)),
    "someone at the lens": (looming((10, 22), 1),),
}
_GRAIN = np.random.default_rng(0)
_LAMP = 0.02 + np.outer(np.hanning(48), np.hanning(64)) ** 3


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_life_is_no_problem(name):
    assert problems(watch(scene(60, *ORDINARY[name], fps=1))) == ["none"]


@pytest.mark.parametrize(
    ("stuck_s", "expected"), [(10, ["none"]), (30, ["none", "frozen", "none"])]
)
def test_a_long_run_of_stuck_frames_is_frozen(stuck_s, expected):
    still = scene(40, fps=1)
    source = (frame._replace(stuck=5 <= frame.time_s < 5 + stuck_s) for frame in frames(still))
    assert problems(watch(still, source)) == expected


def test_passing_light_is_no_scene_change_but_a_switch_is():
    assert watch(scene(40, light.passing_clouds(0), fps=2)).steps[-1].scene_changes == 0
    assert watch(scene(40, light.light_switch(15), fps=2)).steps[-1].scene_changes == 1
