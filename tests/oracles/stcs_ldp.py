"""STCS-LDP straight from its equations: whole normalised histograms, in floating point.

Planes are (channels, height, width).
"""

import math

import numpy as np

from tests.oracles.planes import window_sums

ROUNDING = 1e-4  # a sum of shares that equals a threshold may come out just above it


def patterns(centres, neighbours, radius, threshold):
    """Equations 1 and 4. The patterns are spatial if both images are one, else temporal."""
    height, width = centres.shape[1:]
    centres = centres.astype(np.float32)
    padded = np.pad(neighbours, [(0, 0), (radius, radius), (radius, radius)], "edge")

    def neighbour(p):
        y = radius - round(radius * math.sin(math.tau * p / 8))
        x = radius + round(radius * math.cos(math.tau * p / 8))
        return padded[:, y : y + height, x : x + width]

    products = [(neighbour(p) - centres) * (centres - neighbour(p + 4)) for p in range(4)]
    return sum((abs(products[p]) <= threshold * centres) * 2**p for p in range(4)).astype(np.uint8)


def histograms(codes, window):
    counts = window_sums(np.stack([codes == bin_ for bin_ in range(16)]).view(np.uint8), window)
    return counts / np.float32(window**2)


def intersection(first, second):
    """Equation 5, as a percentage averaged over the channels."""
    return 100 * np.minimum(first, second).sum(axis=0).mean(axis=0)


class Oracle:
    def __init__(self, frames, parameters):
        self.parameters = parameters
        self.background = self._settled_median(frames)
        self.histograms = self._histograms(self.background, self.background)

    def marks(self, frame):
        """Algorithm 1. Grey counts as three equal channels."""
        distance = 3 / len(frame) * abs(frame.astype(float) - self.background).sum(axis=0)
        similarity = intersection(self.histograms, self._histograms(frame, self.background))
        return (distance >= self.parameters.intensity_threshold) & (
            similarity <= self.parameters.similarity_threshold + ROUNDING
        )

    def _histograms(self, centres, neighbours):
        radius, threshold = self.parameters.radius, self.parameters.pattern_threshold
        return histograms(patterns(centres, neighbours, radius, threshold), self.parameters.window)

    def _settled_median(self, frames):
        settled = np.zeros((len(frames), *frames.shape[2:]), bool)
        run, last = np.zeros(frames.shape[2:], int), None
        for t, frame in enumerate(frames):
            current = self._histograms(frame, frame)
            if last is not None:
                run *= intersection(last, current) > self.parameters.settle_similarity + ROUNDING
            run, last = run + 1, current
            first = max(t + 1 - self.parameters.settle_frames, 0)
            settled[first : t + 1] |= run >= self.parameters.settle_frames
        settled[:, ~settled.any(axis=0)] = True
        ordered = np.sort(np.where(settled[:, None], frames, np.int16(256)), axis=0)
        lower_middle = (settled.sum(axis=0) - 1) // 2
        return np.take_along_axis(ordered, lower_middle[None, None], axis=0)[0].astype(np.uint8)
