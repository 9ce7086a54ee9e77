"""What the sections share."""

import itertools
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, get_args

import cv2

from edge.config.model import DetectorName
from edge.measure.footage import Footage
from edge.picture import Image

DOCS = Path(__file__).parents[2] / "docs"
DETECTORS = get_args(DetectorName)
# A child's peak memory starts at its parent's, so the parent has to be a small one.
_LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


class Bench(NamedTuple):
    folder: Path
    sequences: list[Footage]
    scratch: Path


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def action(footage: Footage, size: tuple[int, int], warm_up: int, count: int) -> Iterator[Image]:
    """A sequence's first frames to learn from, then those from where it is scored, resized."""
    numbers = list(footage.frames)
    start = min(max(numbers.index(min(footage.truths)), warm_up), len(numbers) - 1)
    chosen = itertools.chain(numbers[:warm_up], numbers[start : start + count])
    shrinking = size[0] < footage.shape[1]
    for frame in footage.read_frames(chosen):
        yield cv2.resize(
            frame, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC
        )


def cost_of(*command: object) -> Cost:
    report = subprocess.check_output([sys.executable, "-Sc", _LAUNCHER, *map(str, command)])
    return Cost(*map(float, report.split()))


def least_costs(*commands: Sequence[object], rounds: int = 5) -> list[Cost]:
    """Run the commands in turn. Noise only ever adds, so each keeps its least figures."""
    runs = [[cost_of(*command) for command in commands] for _ in range(rounds)]
    return [Cost(*map(min, zip(*costs, strict=True))) for costs in zip(*runs, strict=True)]
