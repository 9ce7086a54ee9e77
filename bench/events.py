"""Visits found and false events, for each detector and for OpenCV's MOG2, as a Markdown table.

Run from the clone: .venv/bin/python -m bench.events [FOLDER...]

With no folder it renders the generated scenes. In a folder, each clip needs a NAME.json beside
it, such as {"visits": [[15.3, 20.0]]}, in seconds. docs/motion.md explains the scores.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import click
import cv2
import msgspec
from tqdm import tqdm

from bench.visits import Label, labelled_clips, score_clips, table
from edge.config.model import Camera, DetectorName
from edge.objects.track import Track
from edge.pipeline import Pipeline
from edge.rules.events import EventRule
from edge.rules.motion import Motion
from edge.scenes import SCENES, make_scene, write_clip
from edge.sources.frame import Frame


class Mog2Alarm:
    """The usual recipe: MOG2 on its defaults, no shadows, a median, and a blob that lasts."""

    WIDTH, LEAST_AREA, LEAST_FRAMES = 320, 0.001, 3
    SOMETHING = Motion(movers=(Track(1, (0, 0, 1, 1), (0, 0), True, 1, 1, 1, 1, 0, ()),))

    def __init__(self, camera: Camera) -> None:
        self._events = EventRule()
        self.interrupt = self._events.close
        self._off_delay_s = camera.off_delay_s
        self._model = cv2.createBackgroundSubtractorMOG2()
        self._run = 0

    def step(self, frame: Frame) -> SimpleNamespace:
        image = frame.full()
        scale = self.WIDTH / image.shape[1]
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        mask = cv2.medianBlur(cv2.compare(self._model.apply(image), 255, cv2.CMP_EQ), 5)
        areas = cv2.connectedComponentsWithStats(mask)[2][1:, cv2.CC_STAT_AREA] / mask.size
        self._run = self._run + 1 if areas.max(initial=0) >= self.LEAST_AREA else 0
        motion = self.SOMETHING if self._run >= self.LEAST_FRAMES else Motion()
        return SimpleNamespace(events=self._events.apply(motion, frame.time_s, self._off_delay_s))


def with_detector(name: DetectorName, camera: Camera) -> Pipeline:
    return Pipeline(msgspec.structs.replace(camera, detector=name))


DETECTORS = {name: partial(with_detector, name) for name in get_args(DetectorName)}


def generated(seeds: tuple[int, ...], fps: float) -> Iterator[tuple[Path, Label]]:
    with tempfile.TemporaryDirectory() as folder:
        clip = Path(folder, "scene.mp4")
        for name in SCENES:
            for seed in seeds:
                scene = make_scene(name, seed, (480, 360), fps)
                write_clip(scene, clip)
                yield clip, Label(list(scene.visits), [], 2)


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--seed", "seeds", multiple=True, default=(100, 101), show_default=True)
@click.option("--fps", default=10.0, show_default=True, help="Of the generated scenes.")
def main(folders: tuple[Path, ...], seeds: tuple[int, ...], fps: float) -> None:
    cv2.setNumThreads(0)
    clips = labelled_clips(folders) if folders else generated(seeds, fps)
    total = None if folders else len(SCENES) * len(seeds)
    shown = tqdm(clips, total=total, unit="clip", disable=None, leave=False)
    click.echo(table("detector", score_clips(shown, DETECTORS | {"MOG2": Mog2Alarm})))


if __name__ == "__main__":
    main()
