"""The detectors, and the daemon's whole analysis, beside MOG2."""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from statistics import mean

import numpy as np

from bench.performance.tools import DETECTORS, Bench, action, table
from edge.config.load import parse_camera
from edge.config.model import Camera
from edge.measure import race
from edge.picture import Image
from edge.scenes import make_scene

SIZES = ((160, 120), (320, 240), (351, 263), (640, 480), (1280, 720))
FORMS = ("grey", "BGR")


def camera(detector: str = "fusion", **keys: object) -> Camera:
    return parse_camera({"source": "footage", "detector": detector, **keys})


def strips(count: int) -> dict[str, object]:
    """Zones that split the view."""
    edges = np.linspace(0, 1, count + 1).tolist()
    return {
        f"z{n}": {"points": [[left, 0], [right, 0], [right, 1], [left, 1]]}
        for n, (left, right) in enumerate(itertools.pairwise(edges))
    }


def milliseconds(frames: Iterable[Image], fps: float) -> dict[tuple[str, str], float]:
    contenders = {}
    for form in FORMS:
        contenders["MOG2", form] = race.mog2(form == "grey")
        for name in DETECTORS:
            contenders[name, form] = race.detector(camera(name), fps, form == "grey")
    return {key: timing.mean_ms for key, timing in race.race(contenders, frames).items()}


def by_size(bench: Bench) -> str:
    rows = []
    for size in SIZES:
        runs = [
            milliseconds(action(footage, size, race.WARM_UP_FRAMES, 100), footage.fps)
            for footage in bench.sequences
        ]
        rows += [["{}x{}".format(*size), form, *_ratios(runs, form)] for form in FORMS]
    return table(["size", "input", "MOG2, ms", *DETECTORS], rows)


def all_foreground(bench: Bench) -> str:
    """One sequence is learned, and then another one stands in front of it, in negative."""
    back, front, size = bench.sequences[0], bench.sequences[-1], (320, 240)
    frames = itertools.chain(
        action(back, size, race.WARM_UP_FRAMES, 0),
        (np.roll(255 - frame, 3 * n, 1) for n, frame in enumerate(action(front, size, 0, 40))),
    )
    runs = [milliseconds(frames, back.fps)]
    return table(
        ["input", "MOG2, ms", *DETECTORS], [[form, *_ratios(runs, form)] for form in FORMS]
    )


def whole_analysis(bench: Bench) -> str:
    size, fps = (320, 240), 10
    scenes = defaultdict(list)
    scenes["generated, five moving objects"] = [
        (i for _, i in make_scene("busy", size=size).frames())
    ]
    for footage in bench.sequences:
        scenes["the footage"].append(action(footage, size, race.WARM_UP_FRAMES, 300))
    rows = []
    for scene, clips in scenes.items():
        runs = []
        for frames in clips:
            contenders = {form: race.mog2(form == "grey") for form in FORMS}
            for count in (2, 50):
                contenders[count] = race.whole_analysis(camera(zones=strips(count)), fps, size)
            runs.append(race.race(contenders, frames))
        for count in (2, 50):
            ours = mean(run[count].mean_ms for run in runs)
            ratios = (f"{mean(run[form].mean_ms for run in runs) / ours:.1f}x" for form in FORMS)
            rows.append([scene, count, f"{ours:.3f}", *ratios])
    return table(["scene", "zones", "ms a frame", "against grey MOG2", "against BGR MOG2"], rows)


def _ratios(runs: list[dict[tuple[str, str], float]], form: str) -> list[str]:
    peer = mean(run["MOG2", form] for run in runs)
    cells = [f"{peer:.2f}"]
    for name in DETECTORS:
        worst = min(run["MOG2", form] / run[name, form] for run in runs)
        cell = f"{peer / mean(run[name, form] for run in runs):.1f}x"
        cells.append(f"{cell} ({worst:.1f})" if len(runs) > 1 else cell)
    return cells
