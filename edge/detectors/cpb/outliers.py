"""Takes passers-by out of a training sample, and leaves changes of light in it."""

import numpy as np
from numpy.typing import NDArray

from edge.detectors.trained.sample import Frames
from edge.kernels.temporal_median import ranked_values

# A sample is an outlier beyond three robust deviations (1.48 median distances each)...
MEDIAN_DISTANCES = 4.45
# ...and this many levels.
LEAST_DISTANCE = 10

LIGHT_GRID_SIDE = 32
STEADY_LIGHT = 4  # levels; a smaller range is not worth following
FOLLOWING_GAIN = 0.8  # a pixel follows the light if that cuts its misfit to this share

# (frames, channels, pixels)
History = NDArray[np.uint8]
Light = NDArray[np.float32]


def common_light(frames: Frames) -> Light:
    """Measure, for each frame, how much brighter than usual most of the view is."""
    rows, columns = (max(side // LIGHT_GRID_SIDE, 1) for side in frames.shape[2:])
    points = frames[:, :1, ::rows, ::columns].reshape(len(frames), 1, -1)
    change = points.astype(np.float32) - _median(points)
    light: Light = np.median(change, axis=(1, 2))
    light -= light.mean()
    return light


def without_outliers(history: History, light: Light) -> History:
    """Replace each outlier, in all its channels, with the value expected at that time."""
    expected = _median(history)
    distance = _distance(history, expected)
    if np.ptp(light) > STEADY_LIGHT:
        lit = _following(history, light)
        lit_distance = _distance(history, lit)
        follows = _misfit(lit_distance) < FOLLOWING_GAIN * _misfit(distance)
        expected = _either(follows, lit, expected)
        distance = _either(follows, lit_distance, distance)
    limit = np.clip(MEDIAN_DISTANCES * _median(distance), LEAST_DISTANCE, 255).astype(np.uint8)
    return _either((distance > limit).any(axis=1, keepdims=True), expected, history)


def _following(history: History, light: Light) -> History:
    """Fit each pixel as a line in the light: its slope by least squares, its level by median."""
    slopes = np.tensordot(light / light.dot(light), history.astype(np.float32), 1)
    swing = np.multiply.outer(light, slopes).astype(np.int16)
    level = _median(_levels(history - swing))
    return _levels(level + swing)


def _misfit(distance: History) -> NDArray[np.uint32]:
    """Sum luma's distances, capped so that a passer-by counts no more than a plain miss."""
    misfit: NDArray[np.uint32] = np.minimum(distance[:, :1], LEAST_DISTANCE).sum(0, np.uint32)
    return misfit


def _levels(values: NDArray[np.int16]) -> History:
    return np.clip(values, 0, 255).astype(np.uint8)


def _median(history: History) -> History:
    flat = np.ascontiguousarray(history).reshape(len(history), -1)
    middle = np.full(flat.shape[1], (len(flat) - 1) // 2, np.uint16)
    return ranked_values(flat, middle).reshape(1, *history.shape[1:])


def _distance(one: History, other: History) -> History:
    return np.maximum(one, other) - np.minimum(one, other)


def _either(choice: NDArray[np.bool_], chosen: History, otherwise: History) -> History:
    """Like np.where, which is ten times slower on bytes."""
    return otherwise + choice * (chosen - otherwise)
