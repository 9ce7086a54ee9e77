"""The front yard that every scene plays in. The seed moves and colours its parts."""

from functools import lru_cache

import numpy as np

from edge.picture import Image
from edge.scenes.brush import Colour, box, disc, mottle, polygon, shaded, stroke

_SIZE = (640, 480)
_HORIZON = 0.52
_WALLS = ((104, 124, 178), (170, 196, 212), (176, 164, 146), (128, 160, 190))
_TRIM = (228, 234, 236)


@lru_cache(maxsize=4)
def front_yard(seed: int) -> Image:
    rng = np.random.default_rng(seed)
    left = rng.uniform(0.08, 0.2)
    door = left + 0.25
    land = np.zeros((_SIZE[1], _SIZE[0], 3), np.uint8)
    for x in np.linspace(0, 1, 9):
        _foliage(land, rng, (x, _HORIZON - 0.07), 0.07, (84, 116, 78))
    box(land, (0, _HORIZON), (1, 1), (74, 142, 104))
    _fence(land)
    path = [(door - 0.05, 0.58), (door + 0.05, 0.58), (door + 0.16, 0.84), (door - 0.07, 0.84)]
    polygon(land, path, (150, 168, 180))
    _street(land)
    _house(land, left, _WALLS[seed % len(_WALLS)])
    for x in (left + 0.04, left + 0.13, left + 0.38, left + 0.47):
        _foliage(land, rng, (x, 0.565), 0.035, (58, 112, 66))
    tree = rng.uniform(0.8, 0.9)
    stroke(land, [(tree, 0.62), (tree + 0.005, 0.3)], 0.03, (52, 72, 96))
    _foliage(land, rng, (tree, 0.24), 0.15, (56, 122, 76))

    wear = 1 + 0.035 * (mottle(rng, _SIZE, 3) + mottle(rng, _SIZE, 9) + mottle(rng, _SIZE, 60))
    # Edges were smoothed against black, so darkness says how much sky shows through.
    open_sky = np.clip(1 - land.max(axis=2, keepdims=True) / np.float32(56), 0, 1)
    picture = land * wear[..., None] + open_sky * _sky(rng)
    return np.asarray(np.clip(picture, 0, 255), np.uint8)


def _sky(rng: np.random.Generator) -> Image:
    haze = np.linspace(0, 1.2, _SIZE[1], dtype=np.float32)[:, None]
    cloud = 0.3 * mottle(rng, _SIZE, 90) + 0.08 * mottle(rng, _SIZE, 22)
    whiteness = np.clip(haze + np.maximum(cloud, 0), 0, 1)[..., None]
    return np.asarray(np.array([226, 178, 128]) + whiteness * np.array([14, 58, 104]), np.uint8)


def _foliage(
    image: Image, rng: np.random.Generator, centre: tuple[float, float], radius: float, leaf: Colour
) -> None:
    disc(image, centre, radius * 0.9, shaded(leaf, 0.7))
    for angle, reach, light in rng.random((round(radius * 900), 3)).tolist():
        dx, dy = np.array([np.cos(angle * 6.283), np.sin(angle * 6.283)]) * reach**0.5
        colour = shaded(leaf, 0.75 + 0.4 * light - 0.15 * dy)
        disc(image, (centre[0] + 0.75 * radius * dx, centre[1] + radius * dy), 0.018, colour)


def _fence(image: Image) -> None:
    for y in (0.485, 0.525):
        stroke(image, [(0, y), (1, y)], 0.008, shaded(_TRIM, 0.7))
    for x in np.arange(0.005, 1, 0.028).tolist():
        box(image, (x, 0.465), (x + 0.014, 0.545), shaded(_TRIM, 0.88))


def _street(image: Image) -> None:
    box(image, (0, 0.8), (1, 0.88), (158, 166, 170))
    for x in np.arange(0, 1.1, 0.11).tolist():
        stroke(image, [(x, 0.8), (x + 0.08 * (x - 0.5), 0.88)], 0.003, (116, 122, 126))
    box(image, (0, 0.88), (1, 0.895), (186, 190, 192))
    box(image, (0, 0.895), (1, 1), (92, 88, 86))


def _house(image: Image, left: float, wall: Colour) -> None:
    right = left + 0.5
    box(image, (left, 0.25), (right, 0.58), wall)
    for y in np.arange(0.27, 0.58, 0.024).tolist():
        stroke(image, [(left, y), (right, y)], 0.003, shaded(wall, 0.8))
    box(image, (left, 0.25), (right, 0.275), shaded(wall, 0.62))
    box(image, (right - 0.14, 0.05), (right - 0.1, 0.13), (76, 90, 136))
    roof = [(left - 0.03, 0.255), (left + 0.07, 0.1), (right - 0.07, 0.1), (right + 0.03, 0.255)]
    polygon(image, roof, (84, 76, 80))
    stroke(image, [roof[0], roof[3]], 0.008, _TRIM)
    for x in (left + 0.05, right - 0.15):
        box(image, (x - 0.008, 0.32), (x + 0.108, 0.47), _TRIM)
        box(image, (x, 0.33), (x + 0.1, 0.46), (112, 84, 62))
        stroke(image, [(x + 0.05, 0.33), (x + 0.05, 0.46)], 0.006, _TRIM)
        stroke(image, [(x, 0.395), (x + 0.1, 0.395)], 0.006, _TRIM)
    box(image, (left + 0.205, 0.34), (left + 0.295, 0.58), _TRIM)
    box(image, (left + 0.214, 0.352), (left + 0.286, 0.575), (104, 70, 36))
    disc(image, (left + 0.275, 0.47), 0.005, (120, 200, 226))
