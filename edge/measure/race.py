"""Times several contenders on the same frames, in turn, so that their ratios are fair."""

import itertools
import time
import tracemalloc
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

import cv2
import numpy as np

from edge.config.model import Camera
from edge.detectors import detector_for
from edge.picture import Image, Plane
from edge.pipeline import Pipeline
from edge.sources.frame import Frame
from edge.sources.shrink import Shrinker

Key = TypeVar("Key")

WARM_UP_FRAMES = 220  # every detector has learned by then
_BATCH_PIXELS = 20 * 320 * 240  # long enough to warm the caches, short enough to share a slow spell


class Contender(NamedTuple):
    prepare: Callable[[Image], Any]
    """From BGR to the contender's input. It is not timed."""
    work: Callable[[Any], object]


class Timing(NamedTuple):
    mean_ms: float
    median_ms: float
    p99_ms: float
    memory_mb: float
    """What Python and NumPy hold for the contender once it has learned."""


def race(
    contenders: Mapping[Key, Contender], frames: Iterable[Image], warm_up: int = WARM_UP_FRAMES
) -> dict[Key, Timing]:
    """Warm up on the first BGR frames, and time the rest."""
    cv2.setNumThreads(0)
    frames = iter(frames)
    held = dict.fromkeys(contenders, 0)
    tracemalloc.start()
    for frame in itertools.islice(frames, warm_up):
        for key, (prepare, work) in contenders.items():
            before = tracemalloc.get_traced_memory()[0]
            work(prepare(frame))
            held[key] += tracemalloc.get_traced_memory()[0] - before
    tracemalloc.stop()

    seconds: dict[Key, list[float]] = {key: [] for key in contenders}
    for first in frames:
        batch = [first, *itertools.islice(frames, max(_BATCH_PIXELS * 3 // first.size, 4) - 1)]
        for key, (prepare, work) in contenders.items():
            for ready in [prepare(frame) for frame in batch]:
                began = time.perf_counter()
                work(ready)
                seconds[key].append(time.perf_counter() - began)
    return {key: _timing(np.array(seconds[key]) * 1000, held[key]) for key in contenders}


def mog2(grey: bool) -> Contender:
    return Contender(_to_grey if grey else _unchanged, cv2.createBackgroundSubtractorMOG2().apply)


def detector(camera: Camera, fps: float, grey: bool) -> Contender:
    return Contender(_to_grey if grey else _unchanged, detector_for(camera, fps).apply)


def whole_analysis(camera: Camera, fps: float, size: tuple[int, int]) -> Contender:
    """All that the daemon does with a decoder's planes: shrink, detect, track and zones."""
    black = np.zeros((size[1], size[0], 3), np.uint8)
    shrinker = Shrinker([plane.shape for plane in _to_planes(black)], camera.analysis_width)
    pipeline, index = Pipeline(camera), itertools.count()

    def work(planes: list[Plane]) -> None:
        pipeline.step(Frame(next(index) / fps, shrinker.shrink(planes), black.copy))

    return Contender(_to_planes, work)


def _unchanged(image: Image) -> Image:
    return image


def _to_grey(image: Image) -> Any:
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def _to_planes(image: Image) -> list[Any]:
    y, v, u = cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb))
    return [y, u[::2, ::2].copy(), v[::2, ::2].copy()]


def _timing(ms: Any, held_bytes: int) -> Timing:
    median, p99 = np.percentile(ms, (50, 99))
    return Timing(float(ms.mean()), float(median), float(p99), max(held_bytes, 0) / 1e6)
