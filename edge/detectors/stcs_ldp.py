"""STCS-LDP: a pixel is foreground when both its intensity and the texture around it have changed.

M. Jmal, W. Souidene and R. Attia, "Spatio-temporal Center-symmetric Local Derivative Patterns for
Objects Detection in Video Surveillance", VISAPP 2016. docs/detectors/stcs-ldp.md has our reading.
"""

from collections.abc import Generator

import numpy as np
from numpy.typing import NDArray

from edge.config.stcs_ldp import StcsLdpParameters
from edge.detectors.trained.detector import TrainedDetector, Training
from edge.detectors.trained.planes import Planes
from edge.detectors.trained.sample import Frames
from edge.detectors.trained.slices import parts
from edge.kernels.stcs_ldp import PatternMatcher
from edge.kernels.temporal_median import ranked_values
from edge.picture import Plane

Flags = NDArray[np.bool_]


class StcsLdp(TrainedDetector):
    def __init__(self, parameters: StcsLdpParameters, fps: float) -> None:
        super().__init__(parameters, fps, "bgr")
        self.parameters = parameters

    def _train(self, frames: Frames) -> Training:
        run_ends = yield from _run_ends(frames, self.parameters)
        background = yield from _settled_median(frames, run_ends, self.parameters.settle_frames)
        return PatternModel(background, self.parameters)


class PatternModel:
    """A background and its spatial patterns."""

    def __init__(self, background: Planes, parameters: StcsLdpParameters) -> None:
        channels = len(background)
        self.background = background
        self._matcher = _matcher(background, parameters)
        self._around = _with_margin(background, parameters.radius)
        self._patterns = np.empty_like(background)
        self._matcher.spatial_patterns(self._around, self._patterns)
        # Grey counts as three equal channels, so that one threshold suits both.
        self._least_distance = -(-parameters.intensity_threshold * channels // 3)
        self._most_shared = _pattern_count(parameters.similarity_threshold, channels, parameters)

    def detect(self, planes: Planes, marks: Plane) -> None:
        self._matcher.mark_foreground(
            planes, self._around, self._patterns, self._least_distance, self._most_shared, marks
        )


def _run_ends(frames: Frames, parameters: StcsLdpParameters) -> Generator[None, None, Flags]:
    """For each frame and pixel, find whether its last B histograms were each like the next."""
    count, channels, height, width = frames.shape
    matcher = _matcher(frames[0], parameters)
    most_shared = _pattern_count(parameters.settle_similarity, channels, parameters)
    last, current = np.zeros((2, channels, height, width), np.uint8)
    unlike = np.empty((height, width), np.uint8)
    run = np.zeros((height, width), np.uint16)
    ends = np.empty((count, height, width), np.bool_)
    for part, pause in parts(count, frames[0].size):
        for index in range(part.start, part.stop):
            matcher.spatial_patterns(_with_margin(frames[index], parameters.radius), current)
            matcher.mark_unlike(last, current, most_shared, unlike)
            last, current = current, last
            run *= unlike == 0
            run += 1
            ends[index] = run >= parameters.settle_frames
        if pause:
            yield
    return ends


def _settled_median(frames: Frames, run_ends: Flags, run: int) -> Generator[None, None, Planes]:
    """Take each pixel's median over the frames in its runs, or over all if it never settles."""
    count, channels, _, width = frames.shape
    background: Planes = np.empty_like(frames[0])
    for rows, pause in parts(frames.shape[2], count * width):
        settled = _within_runs(run_ends[:, rows].reshape(count, -1), run)
        settled |= ~settled.any(axis=0)
        middle = (settled.sum(axis=0, dtype=np.uint16) - 1) // 2
        # Raised to 255, the other frames rank last.
        raised = settled.view(np.uint8) - np.uint8(1)
        for channel in range(channels):
            values = frames[:, channel, rows].reshape(count, -1) | raised
            background[channel, rows] = ranked_values(values, middle).reshape(-1, width)
        if pause:
            yield
    return background


def _within_runs(run_ends: Flags, run: int) -> Flags:
    """Extend each flag back over the `run` frames that end with it, doubling its reach."""
    within, reach = run_ends.copy(), 1
    while reach < run:
        step = min(reach, run - reach)
        within[:-step] |= within[step:]
        reach += step
    return within


def _matcher(planes: Planes, parameters: StcsLdpParameters) -> PatternMatcher:
    return PatternMatcher(
        planes.shape, parameters.radius, parameters.pattern_threshold, parameters.window
    )


def _with_margin(planes: Planes, radius: int) -> Planes:
    return np.pad(planes, ((0, 0), (radius, radius), (radius, radius)), "edge")


def _pattern_count(percent: float, channels: int, parameters: StcsLdpParameters) -> int:
    return int(percent * channels * parameters.window**2 / 100)
