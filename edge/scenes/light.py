"""Layers that change the light, and so should fire nothing."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.picture import Image
from edge.scenes.brush import mottle
from edge.scenes.scene import Layer

# One gain for the view, or a coarse map of gains.
Gain = float | NDArray[np.floating]

_Y, _X = np.mgrid[0:1:48j, 0:1:64j]


def lighting(gain_at: Callable[[float], Gain]) -> Layer:
    """Multiply the picture by a gain that depends on the time. Highlights clip."""

    def apply(image: Image, time_s: float, rng: np.random.Generator) -> None:
        gain = gain_at(time_s)
        if isinstance(gain, np.ndarray):
            # Bytes are several times quicker than floats, and hold gains up to 2.55.
            percent = cv2.resize(cv2.convertScaleAbs(gain, alpha=100), image.shape[1::-1])
            cv2.multiply(image, cv2.cvtColor(percent, cv2.COLOR_GRAY2BGR), image, scale=0.01)
        elif gain != 1:
            cv2.convertScaleAbs(image, image, gain)

    return apply


def progress(time_s: float, start_s: float, length_s: float) -> float:
    """0 before the start, then rising evenly to 1."""
    return min(max((time_s - start_s) / length_s, 0.0), 1.0)


def light_switch(on_s: float) -> Layer:
    """A porch lamp doubles the brightness in one frame, and more beneath it."""
    lamp = 0.85 + 0.3 * _pool(0.4, 0.45, 0.4)
    return lighting(lambda time_s: 0.48 if time_s < on_s else lamp)


def passing_clouds(start_s: float) -> Layer:
    """The sun fades by 35% over three seconds, and comes back over three more."""
    return lighting(lambda t: 0.825 + 0.175 * math.cos(math.pi * max(t - start_s, 0) / 3))


def cloud_shadow(start_s: float, length_s: float) -> Layer:
    """A soft shadow, half as wide as the view, sweeps across it."""

    def gain_at(time_s: float) -> Gain:
        centre = 2.2 * progress(time_s, start_s, length_s) - 0.5
        depth = np.clip((0.33 - np.abs(_X + 0.2 * _Y - centre)) / 0.16, 0, 1)
        return np.asarray(1 - 0.4 * depth)

    return lighting(gain_at)


def headlights(start_s: float) -> Layer:
    return lighting(lambda t: 0.35 + 0.9 * _pool(1.7 - 2.4 * progress(t, start_s, 5), 0.65, 0.22))


def exposure_hunting() -> Layer:
    """The gain swings by 15% at 0.5 Hz, around a level that burns out the sky."""
    return lighting(lambda time_s: 1.2 * (1 + 0.15 * math.sin(math.pi * time_s)))


def mains_flicker() -> Layer:
    """The bands that a rolling shutter makes of a lamp's ripple."""
    return lighting(lambda time_s: 1 + 0.12 * np.cos(math.tau * (2.5 * _Y - 0.6 * time_s)))


def dusk(start_s: float, length_s: float, gain: float) -> Layer:
    return lighting(lambda time_s: 1 + (gain - 1) * progress(time_s, start_s, length_s))


def infrared_switch(at_s: float) -> Layer:
    """The filter moves: a black moment, then grey surfaces of new brightness, settling for 2 s."""
    response = np.array([[-0.35, 1.1, 0.2]] * 3)  # leaves turn pale and the sky dark
    beam = (0.5 + 0.5 * _pool(0.5, 0.6, 0.6)) * (
        1 + 0.1 * mottle(np.random.default_rng(0), (64, 48), 8)
    )
    settle = lighting(lambda time_s: beam * (1.7 - 0.7 * progress(time_s, at_s + 0.2, 2)))

    def apply(image: Image, time_s: float, rng: np.random.Generator) -> None:
        if time_s >= at_s + 0.2:
            cv2.transform(image, response, image)
            settle(image, time_s, rng)
        else:
            cv2.convertScaleAbs(image, image, 0.55 if time_s < at_s else 0.0)

    return apply


def _pool(x: float, y: float, radius: float) -> NDArray[np.floating]:
    return np.asarray(np.exp(-((np.hypot(_X - x, _Y - y) / radius) ** 2)))
