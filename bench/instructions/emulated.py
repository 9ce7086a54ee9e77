"""Runs one detector, or all analysis, under QEMU with counter.c, and prints its counts."""

import itertools
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

# Every detector has learned within 200 frames, and all are counted on the same later ones.
LEARNING_FRAMES = 200
SETTLING_FRAMES = 10
COUNTED_FRAMES = 20
FRAMES = LEARNING_FRAMES + SETTLING_FRAMES + COUNTED_FRAMES
# MOG2 never says that it has learned; its count is level by then.
MOG2_LEARNING_FRAMES = 50


def learned(name: str, frames: np.ndarray, fps: float) -> Callable[[np.ndarray], np.ndarray]:
    """The detector's `apply`, once it has a model. Emulation is slow, so it sees no spare frame."""
    if name == "mog2":
        mog2 = cv2.createBackgroundSubtractorMOG2()
        for frame in frames[-MOG2_LEARNING_FRAMES:]:
            mog2.apply(frame)
        return mog2.apply

    if name == "analysis":
        return whole_analysis(frames, fps)

    import edge

    detector = edge.create_detector(name, fps=fps)
    for frame in frames:
        detector.apply(frame)
        if not detector.learning:
            return detector.apply
    sys.exit(f"{name} is still learning after {len(frames)} frames")


def whole_analysis(frames: np.ndarray, fps: float) -> Callable[[np.ndarray], np.ndarray]:
    """From a decoder's planes to events. These frames are I420."""
    from edge.config.load import parse_camera
    from edge.pipeline import Pipeline
    from edge.sources.frame import Frame
    from edge.sources.shrink import Shrinker

    height, width = frames.shape[1] * 2 // 3, frames.shape[2]
    shrinker = Shrinker([(height, width), *[(height // 2, width // 2)] * 2], None)
    pipeline, index = Pipeline(parse_camera({"source": "0"})), itertools.count()

    def analyse(frame: np.ndarray) -> np.ndarray:
        planes = [frame[:height], *frame[height:].reshape(2, height // 2, width // 2)]
        return pipeline.step(Frame(next(index) / fps, shrinker.shrink(planes), frame.copy)).mask

    for frame in frames[-MOG2_LEARNING_FRAMES:]:
        analyse(frame)
    return analyse


def main(name: str, frames_path: str, fps: str, report: str) -> None:
    cv2.setNumThreads(0)
    frames = np.load(frames_path)
    apply = learned(name, frames[:LEARNING_FRAMES], float(fps))
    for frame in frames[LEARNING_FRAMES:-COUNTED_FRAMES]:
        apply(frame)

    counts, foreground = [], []
    pixels = frames.shape[1] * frames.shape[2] * (2 / 3 if name == "analysis" else 1)
    for frame in frames[-COUNTED_FRAMES:]:
        os.getppid()
        mask = apply(frame)
        os.getppid()
        counts.append(int.from_bytes(Path(report).read_bytes(), sys.byteorder) / pixels)
        foreground.append(np.count_nonzero(mask == 255) / mask.size)
    summary = {"mean": np.mean(counts), "worst": max(counts), "foreground": np.mean(foreground)}
    print(json.dumps(summary))


if __name__ == "__main__":
    main(*sys.argv[1:])
