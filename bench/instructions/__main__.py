"""aarch64 instructions a pixel, for each detector and for all analysis, beside MOG2.

Run it with `make count-arm`.

This half makes the frames natively; `emulated.py` runs the detectors under QEMU. Counts repeat
exactly whatever else the machine is doing, but they are not time: only a board gives that.
"""

import json
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import click
import cv2
import numpy as np

from bench.instructions.emulated import FRAMES

# Instructions a pixel on grey frames.
TARGETS = {"fusion": 20, "stcs-ldp": 40, "cpb": 80}
NAMES = ("mog2", *TARGETS, "analysis")
SCENE_FPS = 10


def make_frames(footage: Path | None, size: tuple[int, int], colour: str) -> np.ndarray:
    if footage is None:
        from edge.scenes import make_scene

        images = (image for _, image in make_scene("busy", size=size, fps=SCENE_FPS).frames())
    else:
        images = (cv2.imread(str(path)) for path in sorted(footage.iterdir()))
    frames = [
        cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in islice(images, FRAMES)
    ]
    if len(frames) < FRAMES:
        raise click.UsageError(f"counting needs {FRAMES} frames, not {len(frames)}")
    if colour != "bgr":
        code = cv2.COLOR_BGR2GRAY if colour == "grey" else cv2.COLOR_BGR2YUV_I420
        frames = [cv2.cvtColor(frame, code) for frame in frames]
    return np.stack(frames)


@click.command(help=__doc__)
@click.argument("detectors", nargs=-1, type=click.Choice(NAMES))
@click.option("--size", nargs=2, type=int, default=(320, 240), metavar="WIDTH HEIGHT")
@click.option("--colour", type=click.Choice(["grey", "bgr"]), default="grey")
@click.option(
    "--footage",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of images, in place of the generated scene.",
)
@click.option("--json", "as_json", is_flag=True)
@click.option("--python", required=True, help="The emulated interpreter.")
@click.option("--build", required=True, help="The folder of the cross-built package.")
@click.option("--plugin", required=True, help="The compiled counter.c.")
def main(
    detectors: tuple[str, ...],
    size: tuple[int, int],
    colour: str,
    footage: Path | None,
    as_json: bool,
    python: str,
    build: str,
    plugin: str,
) -> None:
    names = detectors or NAMES
    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(2) as pool:
        for kind in (colour, "i420"):
            np.save(Path(work, f"{kind}.npy"), make_frames(footage, size, kind))

        def count(name: str) -> dict[str, float]:
            report = Path(work, name)
            frames = Path(work, f"{'i420' if name == 'analysis' else colour}.npy")
            environment = os.environ | {
                "PYTHONPATH": build,
                "PYTHONHASHSEED": "0",
                "QEMU_PLUGIN": f"{plugin},report={report}",
            }
            script = Path(__file__).with_name("emulated.py")
            command = [python, script, name, frames, str(SCENE_FPS), report]
            counts: dict[str, float] = json.loads(subprocess.check_output(command, env=environment))
            return counts

        results = dict(zip(names, pool.map(count, names), strict=True))

    if as_json:
        print(json.dumps(results))
        return
    print(f"aarch64 instructions a pixel, {size[0]}x{size[1]} {colour}, {footage or 'busy scene'}")
    print(f"{'detector':10}{'mean':>8}{'worst':>8}{'target':>8}{'foreground':>12}")
    for name, counts in results.items():
        target = TARGETS.get(name, "") if colour == "grey" else ""
        print(
            f"{name:10}{counts['mean']:8.1f}{counts['worst']:8.1f}{target:8}"
            f"{counts['foreground']:12.1%}"
        )


if __name__ == "__main__":
    main()
