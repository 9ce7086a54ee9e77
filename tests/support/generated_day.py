"""A day in a yard, as the daemon's detector sees it: the light drifts and a chair is moved."""

import math

import numpy as np

import edge
from edge.measure.scores import Counts, compare
from edge.scenes import Scene
from edge.scenes.actors import across, walker
from edge.scenes.brush import box
from edge.scenes.light import lighting
from edge.scenes.nuisances import sensor_noise
from edge.sources.shrink import picture_from_image

HOUR_S = 3600
DAY_S = 24 * HOUR_S
VISIT_FRAMES = 12
VISITS_AN_HOUR = 3
_ACROSS = np.linspace(-1, 1, 16)[None].repeat(2, axis=0)


def _daylight(time_s):
    """It ends dimmer than it began, and comes from the other side."""
    phase = time_s / DAY_S
    return 0.95 - 0.2 * phase + 0.3 * math.sin(math.tau * phase) + 0.3 * (phase - 0.5) * _ACROSS


def _chair(image, time_s, rng):
    left = 0.1 if time_s < DAY_S / 2 else 0.7
    box(image, (left, 0.6), (left + 0.14, 0.8), (200, 60, 20))


def run_day(name, size, fps, **parameters):
    """Return the share of frames spent learning, and F in the first and the last hour."""
    period_s, visit_s = HOUR_S / VISITS_AN_HOUR, VISIT_FRAMES / fps
    visitor = walker(across((period_s - visit_s, period_s), 0.95), 0.6)
    layers = (
        _chair,
        lambda image, time_s, rng: visitor(image, time_s % period_s, rng),
        lighting(_daylight),
        sensor_noise(),
    )
    detector = edge.create_detector(name, fps=fps, **parameters)
    learning, counts = 0, {0: Counts(), 23: Counts()}
    for time_s, image in Scene(DAY_S, layers, size=size, fps=fps).frames():
        was_learning = detector.learning
        mask = detector.apply(picture_from_image(image, size[0]), time_s)
        learning += was_learning
        if (hour := int(time_s // HOUR_S)) in counts and not was_learning:
            on_black, on_white = np.zeros_like(image), np.full_like(image, 255)
            for canvas in on_black, on_white:
                visitor(canvas, time_s % period_s, None)
            truth = np.where((on_white - on_black).max(axis=2) < 128, 255, 0).astype(np.uint8)
            counts[hour] = counts[hour].plus(compare(mask, truth))
    return learning / (DAY_S * fps), *(c.measures()["f_measure"] for c in counts.values())
