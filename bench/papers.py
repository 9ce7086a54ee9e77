"""The figures of docs/detectors/stcs-ldp.md and cpb.md.

usage: python -m bench.papers scores FOOTAGE...        F with each preset, and without HoD
       python -m bench.papers fixed-point FOOTAGE...   F beside that of the floating-point oracles
       python -m bench.papers training SEQUENCE        time and memory of `fit`, at two sizes
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import time
import tracemalloc
from pathlib import Path

import click
import cv2
import numpy as np

import edge
from edge.config.load import parse_camera
from edge.measure.evaluation import Trial, evaluate, schedule_for
from edge.measure.footage import find_footage
from edge.measure.scores import Counts, compare
from tests.oracles import cpb_equations, stcs_ldp
from tests.oracles.planes import mask_median

DETECTORS = ("stcs-ldp", "cpb")
VARIANTS = {
    "stcs-ldp": [{}, {"settle_frames": 1}, {"preset": "paper"}],
    "cpb": [{}, {"hod": False}, {"preset": "paper"}, {"preset": "paper", "hod": False}],
}
TRAINING_FRAMES = 100
MOST_APART = 0.005
# BT.601, from BGR to full-range YUV.
TO_YUV = [[0.114, 0.587, 0.299], [0.5, -0.331264, -0.168736], [-0.081312, -0.418688, 0.5]]

folders_argument = click.argument("folders", nargs=-1, required=True, type=Path)
detectors_option = click.option(
    "--detector", "detectors", multiple=True, default=DETECTORS, type=click.Choice(DETECTORS)
)


@click.group(help=__doc__)
def main():
    cv2.setNumThreads(0)


def f_measure(counts):
    return counts.measures()["f_measure"]


@main.command()
@folders_argument
@detectors_option
@click.option("--odd-even", is_flag=True, help="Fit on the odd frames and score the even ones.")
def scores(folders, detectors, odd_even):
    frames = {"train": range(1, 10**9, 2), "score": range(2, 10**9, 2)} if odd_even else {}
    for name in detectors:
        print(f"{name}: {VARIANTS[name]}")
        for footage in find_footage(folders):
            row = []
            for parameters in VARIANTS[name]:
                camera = parse_camera({"source": "0", "detector": name, name: parameters})
                trial = Trial(camera, **frames)
                outcome = evaluate(schedule_for(footage, trial), trial, lambda: None)
                row.append(f"{f_measure(outcome.counts[name]):.3f}")
            print(f"| {footage.folder.name} | {' | '.join(row)} |", flush=True)


def oracle_planes(frame, parameters):
    planes = np.moveaxis(frame, 2, 0)
    if not hasattr(parameters, "colour"):
        return planes
    yuv = np.tensordot(TO_YUV, planes, 1) + np.array([0, 128, 128])[:, None, None]
    return np.rint(yuv[: 3 if parameters.colour else 1]).clip(0, 255).astype(np.uint8)


@main.command()
@folders_argument
@detectors_option
@click.option("--preset", default="default", type=click.Choice(["default", "paper"]))
@click.option("--step", default=1, help="Use every so many scored frames; the oracles are slow.")
def fixed_point(folders, detectors, preset, step):
    gaps = []
    for name in detectors:
        for footage in find_footage(folders):
            detector = edge.create_detector(name, preset=preset, retrain=False, follow_light=False)
            parameters = detector.parameters
            training = list(footage.read_frames(list(footage.frames)[:TRAINING_FRAMES]))
            detector.fit(training)
            oracle = (cpb_equations if name == "cpb" else stcs_ldp).Oracle(
                np.array([oracle_planes(frame, parameters) for frame in training]), parameters
            )
            fixed = floating = Counts()
            numbers = sorted(footage.truths)[::step]
            for number, frame in zip(numbers, footage.read_frames(numbers), strict=True):
                truth = footage.read_truth(number)
                marks = oracle.marks(oracle_planes(frame, parameters))
                size = parameters.median_size_for(*marks.shape)
                floating = floating.plus(compare(mask_median(marks, size), truth))
                fixed = fixed.plus(compare(detector.apply(frame), truth))
            gaps.append(abs(f_measure(fixed) - f_measure(floating)))
            print(
                f"{name} {footage.name}: fixed {f_measure(fixed):.4f}, "
                f"floating {f_measure(floating):.4f}, apart {gaps[-1]:.4f}",
                flush=True,
            )
    if max(gaps) > MOST_APART:
        raise click.ClickException(f"fixed point is more than {MOST_APART} from floating point")


@main.command()
@click.argument("sequence", type=Path)
@detectors_option
def training(sequence, detectors):
    footage = find_footage([sequence])[0]
    originals = list(footage.read_frames(list(footage.frames)[:TRAINING_FRAMES]))
    for size in (160, 120), (320, 240), (1012, 759):
        frames = [cv2.resize(frame, size) for frame in originals]
        for name in detectors:
            detector = edge.create_detector(name)
            started_s = time.thread_time()
            detector.fit(frames)
            fit_s = time.thread_time() - started_s

            detector.relearn()
            calls_s = []
            for _ in range(2 * TRAINING_FRAMES):
                started_s = time.thread_time()
                detector.apply(frames[len(calls_s) % len(frames)])
                calls_s.append(time.thread_time() - started_s)

            detector.relearn()
            tracemalloc.start()
            detector.fit(frames)
            peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            print(
                f"{name} {size[0]}x{size[1]}: fit {fit_s:.2f} s, peak {peak_mb:.0f} MB allocated; "
                f"by apply, the longest call {1000 * max(calls_s):.0f} ms",
                flush=True,
            )


if __name__ == "__main__":
    main()
