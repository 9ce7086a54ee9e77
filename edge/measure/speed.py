"""How fast this device runs the detectors, and how much of a camera it can hold."""

import itertools
import math
import os
import platform
import resource
import time
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import Any

import cv2
import msgspec
import numpy as np

from edge import device
from edge.config.addresses import shown
from edge.config.model import Camera, DetectorName
from edge.errors import SourceError
from edge.measure import race
from edge.pipeline import Pipeline
from edge.scenes import make_scene
from edge.sources import open_source

_TIMED_FRAMES = 200
_SCENE_FPS = 10
_USUAL_SIZES = ((640, 480), (1280, 720), (1920, 1080))
_STAGES = ("capture", "decode", "shrink", "analysis")


class Speed(msgspec.Struct, frozen=True):
    detector: str
    size: tuple[int, int]
    input: str
    """`grey` or `bgr` for the detector alone; `daemon` for all analysis, from YUV planes."""
    fps: float
    median_ms: float
    p99_ms: float
    memory_mb: float | None
    ratio_to_mog2: float


class Capacity(msgspec.Struct, frozen=True):
    size: tuple[int, int]
    max_fps: float


class SourceCost(msgspec.Struct, frozen=True):
    source: str
    detector: str
    size: tuple[int, int]
    fps: float
    analysed_fps: float
    ms_per_frame: dict[str, float]
    """CPU time for each frame that the stage handles."""
    core_percent: float
    one_core_holds: list[Capacity]


def describe_device() -> dict[str, Any]:
    return {
        "board": device.board(),
        "cores": os.cpu_count(),
        **device.vitals()._asdict(),
        "power_mode": device.jetson_power_mode(),
        "peak_memory_mb": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024),
        "versions": {
            "edge-motion": version("edge-motion"),
            "python": platform.python_version(),
            "numpy": np.__version__,
            "opencv": cv2.__version__,
            "av": version("av"),
        },
    }


def measure_detectors(
    camera: Camera, names: Sequence[DetectorName], size: tuple[int, int]
) -> Iterator[Speed]:
    """Race the detectors against MOG2 on a generated scene with noise and moving objects."""
    cameras = {name: msgspec.structs.replace(camera, detector=name) for name in names}
    contenders = {}
    for form in ("grey", "bgr"):
        contenders["mog2", form] = race.mog2(form == "grey")
        for name, chosen in cameras.items():
            contenders[name, form] = race.detector(chosen, _SCENE_FPS, form == "grey")
    for name, chosen in cameras.items():
        contenders[name, "daemon"] = race.whole_analysis(chosen, _SCENE_FPS, size)
    frames = (image for _, image in make_scene("busy", size=size, fps=_SCENE_FPS).frames())
    timings = race.race(contenders, itertools.islice(frames, race.WARM_UP_FRAMES + _TIMED_FRAMES))
    for (label, form), timing in timings.items():
        peer = timings["mog2", "bgr" if form == "bgr" else "grey"]
        yield Speed(
            detector=label,
            size=size,
            input=form,
            fps=round(1000 / timing.mean_ms, 1),
            median_ms=round(timing.median_ms, 3),
            p99_ms=round(timing.p99_ms, 3),
            memory_mb=None if label == "mog2" else round(timing.memory_mb, 1),
            ratio_to_mog2=round(peer.mean_ms / timing.mean_ms, 1),
        )


def measure_source(camera: Camera, seconds: float) -> SourceCost:
    """Charge each stage with the CPU time that it takes; waiting for a camera costs nothing."""
    spent, frames = dict.fromkeys(_STAGES, 0.0), dict.fromkeys(_STAGES, 0)
    pipeline, times, mark = Pipeline(camera), [], 0.0

    def lap(stage: str) -> None:
        nonlocal mark
        # The whole process, since a camera's library works on threads of its own.
        now = time.process_time()
        spent[stage] += now - mark
        frames[stage] += 1
        mark = now

    with open_source(camera) as source:
        mark = time.process_time()
        for frame in source.frames(lap):
            pipeline.step(frame)
            lap("analysis")
            times.append(frame.time_s)
            if times[-1] - times[0] >= seconds:
                break
    if len(times) < 2 or times[-1] == times[0]:
        raise SourceError(f"{shown(camera.source)}: too few frames to time; use a longer clip")
    analysed_fps = (len(times) - 1) / (times[-1] - times[0])
    played_s = len(times) / analysed_fps
    fps = max(frames["capture"], frames["decode"], len(times)) / played_s
    cost_s = {stage: spent[stage] / max(frames[stage], 1) for stage in _STAGES}

    def max_fps(size: tuple[int, int]) -> float:
        # All but the analysis grows with the pixels, and only so many frames are analysed.
        scale = math.prod(size) / math.prod(source.size)
        each_s = scale * (spent["capture"] + spent["decode"]) / (fps * played_s)
        analysed_s = scale * cost_s["shrink"] + cost_s["analysis"]
        all_analysed = 1 / (each_s + analysed_s)
        if all_analysed <= camera.analysis_fps or each_s == 0:
            return round(all_analysed, 1)
        return round((1 - camera.analysis_fps * analysed_s) / each_s, 1)

    return SourceCost(
        source=shown(camera.source),
        detector=camera.detector,
        size=source.size,
        fps=round(fps, 1),
        analysed_fps=round(analysed_fps, 1),
        ms_per_frame={stage: round(1000 * cost, 3) for stage, cost in cost_s.items()},
        core_percent=round(100 * sum(spent.values()) / played_s, 2),
        one_core_holds=[
            Capacity(size, max_fps(size)) for size in dict.fromkeys((source.size, *_USUAL_SIZES))
        ],
    )
