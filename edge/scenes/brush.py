"""Smooth drawing in fractions of the view, so that a scene looks the same at any size."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.picture import Image

Point = tuple[float, float]
Colour = tuple[float, float, float]  # blue, green, red

_FRACTION_BITS = 4


def polygon(image: Image, points: Sequence[Point], colour: Colour) -> None:
    cv2.fillPoly(image, [_fixed(image, points)], colour, cv2.LINE_AA, _FRACTION_BITS)


def box(image: Image, corner: Point, opposite: Point, colour: Colour) -> None:
    (left, top), (right, bottom) = corner, opposite
    polygon(image, [corner, (right, top), opposite, (left, bottom)], colour)


def stroke(image: Image, points: Sequence[Point], width: float, colour: Colour) -> None:
    """`width` is a fraction of the view's height, as is a disc's radius."""
    thickness = max(round(width * image.shape[0]), 1)
    line = [_fixed(image, points)]
    cv2.polylines(image, line, False, colour, thickness, cv2.LINE_AA, _FRACTION_BITS)


def disc(image: Image, centre: Point, radius: float, colour: Colour) -> None:
    x, y = _fixed(image, [centre])[0].tolist()
    fixed_radius = round(radius * image.shape[0] * 2**_FRACTION_BITS)
    cv2.circle(image, (x, y), fixed_radius, colour, cv2.FILLED, cv2.LINE_AA, _FRACTION_BITS)


def shaded(colour: Colour, gain: float) -> Colour:
    return colour[0] * gain, colour[1] * gain, colour[2] * gain


def mottle(rng: np.random.Generator, size: tuple[int, int], grain: int) -> NDArray[np.float32]:
    """Smooth noise around 0, whose blotches are about `grain` pixels wide."""
    coarse = rng.standard_normal((size[1] // grain + 2, size[0] // grain + 2), np.float32)
    return np.asarray(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC), np.float32)


def _fixed(image: Image, points: Sequence[Point]) -> NDArray[np.int32]:
    width, height = image.shape[1] << _FRACTION_BITS, image.shape[0] << _FRACTION_BITS
    return np.array([(x * width, y * height) for x, y in points], np.int32)
