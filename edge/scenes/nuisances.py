"""Layers that move or flicker, yet should fire nothing: weather, plants and the camera itself."""

import math
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.picture import Image
from edge.scenes.brush import box, disc, mottle, stroke
from edge.scenes.light import progress
from edge.scenes.scene import Layer


def sensor_noise(sigma: float = 2.0, *, start_s: float = -1.0, rise_s: float = 1.0) -> Layer:
    def apply(image: Image, time_s: float, rng: np.random.Generator) -> None:
        bank = _grain(image.size)
        offset = int(rng.integers(image.size // 3)) * 3
        grain = bank[offset : offset + image.size].reshape(image.shape)
        gain = sigma * progress(time_s, start_s, rise_s) / 32
        cv2.addWeighted(image, 1, grain, gain, -128 * gain, image)

    return apply


@lru_cache(maxsize=2)
def _grain(samples: int) -> NDArray[np.uint8]:
    """Grey noise of sigma 32 around 128. Frames cut from it, since fresh noise is slow to draw."""
    noise = np.random.default_rng(0).standard_normal(2 * samples // 3, np.float32)
    return np.asarray(np.clip(128.5 + 32 * noise, 0, 255), np.uint8).repeat(3)


def rain(start_s: float, streaks: int = 30) -> Layer:
    def draw(image: Image, time_s: float, rng: np.random.Generator) -> None:
        if time_s >= start_s:
            drops = np.zeros_like(image)
            for x, y, nearness in rng.random((streaks, 3)).tolist():
                glint = 60 + 90 * nearness
                end = (x - 0.015 * nearness, y + 0.05 + 0.07 * nearness)
                stroke(drops, [(x, y), end], 0.004, (glint, glint, glint))
            cv2.add(image, drops, image)

    return draw


def moths(every_s: float = 10.0) -> Layer:
    """A bright blob flits past the lens for a fifth of a second."""

    def draw(image: Image, time_s: float, rng: np.random.Generator) -> None:
        flight, flown_s = divmod(time_s + every_s / 2 + 1e-6, every_s)
        if flown_s < 0.2:
            x, y, dx, dy = np.random.default_rng(int(flight)).random(4).tolist()
            centre = (x + (dx - 0.5) * flown_s, y + (dy - 0.5) * flown_s)
            disc(image, centre, 0.035, (245, 245, 245))

    return draw


def spider_web() -> Layer:
    """A bright thread sways in the top left of the view."""

    def draw(image: Image, time_s: float, rng: np.random.Generator) -> None:
        sway = 0.04 * math.sin(2.6 * time_s) + 0.015 * math.sin(6.1 * time_s)
        thread = [(0.12, 0.0), (0.14 + sway, 0.2), (0.1 + 1.3 * sway, 0.42)]
        stroke(image, thread, 0.012, (250, 250, 250))

    return draw


def foliage(width: float = 0.3) -> Layer:
    """A hedge sways in gusts, over the right `width` of the view."""
    size = (192, 384)
    pattern = np.random.default_rng(0)
    light = 1 + 0.3 * mottle(pattern, size, 7) + 0.2 * mottle(pattern, size, 20)
    leaves = np.clip(light[..., None] * np.array([56, 122, 76]), 0, 255).astype(np.uint8)
    rows, columns = np.mgrid[0 : size[1] : 8, 0 : size[0] : 8].astype(np.float32)
    phase = 1.5 * mottle(pattern, (24, 48), 10)

    def draw(image: Image, time_s: float, rng: np.random.Generator) -> None:
        hedge = image[:, round((1 - width) * image.shape[1]) :]
        gust = 4 + 2.5 * math.sin(0.45 * time_s)
        sway = [columns + gust * np.sin(4.4 * time_s + phase), rows + np.cos(3 * time_s + phase)]
        source = cv2.resize(np.dstack(sway), hedge.shape[1::-1])
        hedge[:] = cv2.remap(
            leaves, source[..., 0], source[..., 1], cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
        )

    return draw


def clock(midnight_s: float = 20.0) -> Layer:
    """The time of day, printed at the top right. It rolls over at `midnight_s`."""

    def draw(image: Image, time_s: float, rng: np.random.Generator) -> None:
        minutes, seconds = divmod(math.floor(time_s - midnight_s) % 86400, 60)
        text = f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
        height, width = image.shape[:2]
        box(image, (0.72, 0.01), (0.99, 0.09), (20, 20, 20))
        origin, weight = (round(0.73 * width), round(0.075 * height)), max(width // 300, 1)
        font = cv2.FONT_HERSHEY_SIMPLEX
        cv2.putText(image, text, origin, font, width / 580, (255, 255, 255), weight, cv2.LINE_AA)

    return draw


def shake(start_s: float, reach: float = 0.012) -> Layer:
    """Wind rocks the camera by up to `reach` of the view's width, and rolls it a little."""

    def apply(image: Image, time_s: float, rng: np.random.Generator) -> None:
        if time_s >= start_s:
            size = image.shape[1::-1]
            dx, dy, roll = rng.uniform(-reach, reach, 3).tolist()
            move = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), 15 * roll, 1)
            move[:, 2] += (dx * size[0], dy * size[0])
            image[:] = cv2.warpAffine(image, move, size, borderMode=cv2.BORDER_REFLECT)

    return apply
