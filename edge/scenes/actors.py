"""Layers that should fire an event: people, cars and animals."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from edge.picture import Image
from edge.scenes.brush import Colour, Point, box, disc, mottle, polygon, shaded, stroke
from edge.scenes.scene import Layer, Visit

# Time, x and y. An actor goes straight from each stop to the next, and is absent outside them.
Route = Sequence[tuple[float, float, float]]

_SKIN = (140, 170, 218)
_TROUSERS = (74, 52, 40)


def across(visit: Visit, y: float, *, leftward: bool = False) -> Route:
    """From one side of the view to the other."""
    return [(visit[0], float(leftward), y), (visit[1], float(not leftward), y)]


def walker(route: Route, height: float = 0.32, coat: Colour = (48, 56, 186)) -> Layer:
    """A person, whose feet follow the route."""

    def draw(image: Image, time_s: float, rng: np.random.Generator) -> None:
        if (place := _place(route, time_s)) is None:
            return
        unit_x = height * image.shape[0] / image.shape[1]

        def at(forward: float, up: float) -> Point:
            return place[0] + forward * unit_x, place[1] - up * height

        swing = math.sin(7 * place[0] / unit_x + 7 * place[1] / height)
        for side, light in ((-swing, 0.75), (swing, 1.0)):
            leg = [at(0, 0.48), at(0.1 * side + 0.02, 0.26), at(0.17 * side, 0.03)]
            stroke(image, leg, 0.085 * height, shaded(_TROUSERS, light))
        stroke(image, [at(0, 0.76), at(0.07 * swing, 0.5)], 0.06 * height, shaded(coat, 0.6))
        stroke(image, [at(0, 0.74), at(0, 0.53)], 0.17 * height, coat)
        arm = [at(0, 0.77), at(-0.07 * swing, 0.62), at(0.03 - 0.13 * swing, 0.49)]
        stroke(image, arm, 0.055 * height, shaded(coat, 0.78))
        disc(image, arm[-1], 0.03 * height, _SKIN)
        disc(image, at(0, 0.925), 0.07 * height, (36, 44, 62))
        disc(image, at(0.008, 0.895), 0.058 * height, _SKIN)

    return draw


def car(route: Route, length: float = 0.36, paint: Colour = (168, 96, 40)) -> Layer:
    def draw(image: Image, time_s: float, rng: np.random.Generator) -> None:
        if (place := _place(route, time_s)) is None:
            return
        unit_y = length * image.shape[1] / image.shape[0]

        def at(forward: float, up: float) -> Point:
            return place[0] + forward * length, place[1] - up * unit_y

        outline = [(-0.5, 0.06), (-0.5, 0.2), (-0.36, 0.34), (0.12, 0.34), (0.26, 0.22)]
        polygon(image, [at(*point) for point in (*outline, (0.5, 0.17), (0.5, 0.06))], paint)
        glass = [at(-0.42, 0.22), at(-0.33, 0.315), at(0.1, 0.315), at(0.21, 0.22)]
        polygon(image, glass, (70, 58, 48))
        stroke(image, [at(-0.1, 0.32), at(-0.1, 0.08)], 0.015 * unit_y, shaded(paint, 0.7))
        box(image, at(0.45, 0.165), at(0.5, 0.13), (190, 235, 245))
        for axle in (-0.3, 0.3):
            disc(image, at(axle, 0.07), 0.075 * unit_y, (28, 28, 28))
            disc(image, at(axle, 0.07), 0.04 * unit_y, (180, 180, 180))

    return draw


def animal(route: Route, width: float = 0.05, coat: Colour = (30, 32, 36)) -> Layer:
    """A plain oval, three quarters as high as it is wide."""

    def draw(image: Image, time_s: float, rng: np.random.Generator) -> None:
        if (place := _place(route, time_s)) is None:
            return
        height = 0.75 * width * image.shape[1] / image.shape[0]
        rim = [
            (place[0] + width / 2 * math.cos(angle), place[1] + height / 2 * math.sin(angle))
            for angle in np.linspace(0, math.tau, 16, endpoint=False)
        ]
        polygon(image, rim, coat)

    return draw


def looming(visit: Visit, share: float = 0.85) -> Layer:
    """A patterned coat that comes up to the lens until it fills `share` of the view, and leaves."""
    pattern = mottle(np.random.default_rng(0), (96, 96), 6)[..., None]
    cloth = np.clip(np.array([70, 80, 120]) + 35 * pattern, 0, 255).astype(np.uint8)

    def draw(image: Image, time_s: float, rng: np.random.Generator) -> None:
        if not visit[0] <= time_s <= visit[1]:
            return
        nearness = math.sin(math.pi * (time_s - visit[0]) / (visit[1] - visit[0]))
        side = 0.15 + (math.sqrt(share) - 0.15) * nearness
        height, width = (round(side * length) for length in image.shape[:2])
        top, left = (image.shape[0] - height) // 2, (image.shape[1] - width) // 2
        image[top : top + height, left : left + width] = cv2.resize(cloth, (width, height))

    return draw


def _place(route: Route, time_s: float) -> Point | None:
    if not route[0][0] <= time_s <= route[-1][0]:
        return None
    times, xs, ys = zip(*route, strict=True)
    return float(np.interp(time_s, times, xs)), float(np.interp(time_s, times, ys))
