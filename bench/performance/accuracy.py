"""Speed against accuracy, on each whole sequence at its own size."""

import json
from statistics import mean

import cv2
import matplotlib.pyplot as plt

from bench.performance.detectors import camera
from bench.performance.tools import DETECTORS, DOCS, Bench, table
from edge.measure import race
from tests.support.daemon import edge_motion

PLOT = "speed-accuracy.png"
PEERS = ("mog2", "knn")


def against_speed(bench: Bench) -> str:
    scores = {}
    for name in DETECTORS:
        peers = [f"--baseline={peer}" for peer in PEERS if not scores]
        result = edge_motion(
            "eval", "--json", f"--detector={name}", *peers, bench.folder, timeout=None
        )
        for method, report in json.loads(result.stdout)["methods"].items():
            scores[method] = report["mean_of_sequences"]["f_measure"]
    runs = []
    for footage in bench.sequences:
        contenders = {name: race.detector(camera(name), footage.fps, False) for name in DETECTORS}
        contenders["mog2"] = race.mog2(False)
        contenders["knn"] = contenders["mog2"]._replace(
            work=cv2.createBackgroundSubtractorKNN().apply
        )
        runs.append(race.race(contenders, footage.read_frames(footage.frames)))
    ms = {name: mean(run[name].mean_ms for run in runs) for name in (*DETECTORS, *PEERS)}
    points = {name: (ms["mog2"] / ms[name], scores[name]) for name in ms}
    _plot(points)
    rows = [[name, f"{speed:.1f}x", f"{f:.3f}"] for name, (speed, f) in points.items()]
    return f"![Speed against accuracy]({PLOT})\n\n" + table(["detector", "speed", "mean F"], rows)


def _plot(points: dict[str, tuple[float, float]]) -> None:
    figure, axes = plt.subplots(figsize=(6, 3.6), layout="constrained")
    for name, point in points.items():
        axes.plot(*point, "o", color="grey" if name in PEERS else "tab:blue")
        axes.annotate(name, point, xytext=(7, -3), textcoords="offset points")
    axes.set(xlabel="speed, as a multiple of MOG2's", ylabel="mean F-measure")
    axes.margins(0.15)
    axes.set_xlim(left=0)
    axes.grid(alpha=0.3)
    figure.savefig(DOCS / PLOT, dpi=110)
