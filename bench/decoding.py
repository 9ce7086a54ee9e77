"""The CPU time of `scan`, against merely decoding the same clip with PyAV.

usage: python bench/decoding.py CLIP_FOLDER [--footage IMAGE_FOLDER] [--json]

Missing clips are encoded into CLIP_FOLDER: from the busy scene, or from a folder of real frames.
"""

import json
import statistics
import time
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import av
import click
import cv2
import numpy as np

import edge
from edge.scenes import make_scene
from edge.sources.folder import image_paths

SECONDS = 20
ROUNDS = 5


class Kind(NamedTuple):
    height: int
    fps: int
    bit_rate: int
    b_frames: int
    """Cameras send none; phones and editors do."""
    quiet: bool = False

    @property
    def name(self) -> str:
        quiet = "-quiet" if self.quiet else ""
        return f"{self.height}p{self.fps}-{self.bit_rate // 1000}k-b{self.b_frames}{quiet}"


KINDS = [
    Kind(720, 30, 2_000_000, 0),
    Kind(720, 30, 2_000_000, 3),
    Kind(720, 10, 2_000_000, 0),
    Kind(1080, 30, 4_000_000, 0),
    Kind(1080, 30, 4_000_000, 3),
    Kind(720, 30, 200_000, 0, quiet=True),
    Kind(720, 10, 200_000, 0, quiet=True),
]


def pictures(kind: Kind, footage: Path | None):
    if footage is None or kind.quiet:
        scene = make_scene("quiet" if kind.quiet else "busy", size=(640, 360), fps=kind.fps)
        return (image for _, image in scene.frames())
    return (cv2.imread(str(path)) for path in cycle(image_paths(footage)))


def encode(kind: Kind, footage: Path | None, path: Path) -> None:
    size = kind.height * 16 // 9, kind.height
    options = {"preset": "veryfast", "bf": str(kind.b_frames), "g": str(2 * kind.fps)}
    unfinished = path.with_suffix(".part")
    with av.open(str(unfinished), "w", "mp4") as clip:
        stream = clip.add_stream("libx264", rate=kind.fps, options=options)
        encoder = stream.codec_context
        (encoder.width, encoder.height), encoder.bit_rate = size, kind.bit_rate
        encoder.thread_count = 1
        for image in islice(pictures(kind, footage), SECONDS * kind.fps):
            planes = cv2.cvtColor(cv2.resize(image, size), cv2.COLOR_BGR2YUV_I420)
            clip.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(planes), "yuv420p")))
        clip.mux(stream.encode())
    unfinished.rename(path)


def decode(path: Path) -> None:
    with av.open(str(path)) as clip:
        clip.streams.video[0].codec_context.thread_count = 1
        for _ in clip.decode(video=0):
            pass


def cpu_s(work) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def measure(path: Path) -> dict:
    """Medians of alternating rounds."""
    rounds = [
        (cpu_s(lambda: decode(path)), cpu_s(lambda: list(edge.scan(path)))) for _ in range(ROUNDS)
    ]
    return {
        "clip": path.stem,
        "decode_s": round(statistics.median(decoding for decoding, _ in rounds), 3),
        "ratio": round(statistics.median(scanning / decoding for decoding, scanning in rounds), 3),
    }


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--footage", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--json", "as_json", is_flag=True)
def main(folder: Path, footage: Path | None, as_json: bool) -> None:
    cv2.setNumThreads(0)
    folder.mkdir(parents=True, exist_ok=True)
    for kind in KINDS:
        path = folder / f"{kind.name}.mp4"
        if not path.exists():
            encode(kind, footage, path)
        row = measure(path)
        text = "{clip:28} decoding {decode_s:.2f} s, scan {ratio:.2f}x".format(**row)
        click.echo(json.dumps(row) if as_json else text)


if __name__ == "__main__":
    main()
