"""Visits caught and false events, for each detector and for OpenCV's MOG2, as a Markdown table.

Run from the clone: .venv/bin/python -m bench.events [FOLDER...]

With no folder it renders the generated scenes. In a folder, each clip needs a NAME.json beside
it, such as {"visits": [[15.3, 20.0]]}, in seconds.
"""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import get_args

import click
import cv2
from tqdm import tqdm

from edge.config.load import parse_camera
from edge.config.model import Camera, DetectorName
from edge.errors import EdgeMotionError
from edge.motion.events import EventKeeper
from edge.motion.result import Event
from edge.pipeline import Pipeline
from edge.replay import find_clips
from edge.scenes import SCENES, make_scene, write_clip
from edge.scenes.scoring import Score, Spell, score
from edge.sources import open_source
from edge.sources.frame import Frame

DETECTORS = get_args(DetectorName)
Labelled = tuple[str, Path, list]  # the row of the table, the clip and its visits


class Mog2Alarm:
    """The usual recipe: MOG2 on its defaults, no shadows, a median, and a blob that lasts."""

    WIDTH, LEAST_AREA, LEAST_FRAMES = 320, 0.001, 3

    def __init__(self, camera: Camera) -> None:
        self.keeper = EventKeeper()
        self._off_delay_s = camera.off_delay_s
        self._model = cv2.createBackgroundSubtractorMOG2()
        self._run_s: list[float] = []

    def events_of(self, frame: Frame) -> tuple[Event, ...]:
        image = frame.full()
        scale = self.WIDTH / image.shape[1]
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        mask = cv2.medianBlur(cv2.compare(self._model.apply(image), 255, cv2.CMP_EQ), 5)
        areas = cv2.connectedComponentsWithStats(mask)[2][1:, cv2.CC_STAT_AREA] / mask.size
        seen = areas.max(initial=0) >= self.LEAST_AREA
        self._run_s = [*self._run_s, frame.time_s][-self.LEAST_FRAMES :] if seen else []
        events = self.keeper.advance(frame.time_s, self._off_delay_s)
        if len(self._run_s) == self.LEAST_FRAMES:
            events += self.keeper.record(frame.time_s - self._run_s[0], [], (0, 0, 1, 1), 1)
        return events


def score_clip(clip: Path, visits: list) -> dict[str, Score]:
    cameras = {name: parse_camera({"source": str(clip), "detector": name}) for name in DETECTORS}
    pipelines = {name: Pipeline(camera) for name, camera in cameras.items()}
    mog2 = Mog2Alarm(cameras["fusion"])
    events = defaultdict(list)
    with open_source(cameras["fusion"]) as source:
        for frame in source.frames():
            for name, pipeline in pipelines.items():
                events[name] += pipeline.step(frame).events
            events["MOG2"] += mog2.events_of(frame)
    for name, pipeline in pipelines.items():
        events[name] += pipeline.interrupt("shutdown")
    events["MOG2"] += mog2.keeper.close("shutdown")
    return {
        name: score([Spell(e.start_s, e.fired_s, e.end_s) for e in own if e.reason], visits)
        for name, own in events.items()
    }


def generated(seeds: tuple[int, ...], fps: float) -> Iterator[Labelled]:
    with tempfile.TemporaryDirectory() as folder:
        clip = Path(folder, "scene.mp4")
        for name in SCENES:
            for seed in seeds:
                scene = make_scene(name, seed, (480, 360), fps)
                write_clip(scene, clip)
                yield name, clip, list(scene.visits)


def labelled(folders: tuple[Path, ...]) -> list[Labelled]:
    clips = []
    for clip in (clip for folder in folders for clip in find_clips(folder)):
        label = clip.with_suffix(".json")
        try:
            visits = json.loads(label.read_text("utf-8-sig"))["visits"]
            clips.append((clip.stem, clip, [(float(start), float(end)) for start, end in visits]))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise click.UsageError(f"{label} must list the visits of {clip.name}") from error
    return clips


def cell(scores: list[Score]) -> str:
    caught = sum(len(each.delays_s) for each in scores)
    visits = caught + sum(each.missed for each in scores)
    false = sum(each.false for each in scores)
    return f"{caught}/{visits}" + (f", {false} false" if false else "")


def median_delay(scores: list[Score]) -> str:
    delays_s = [delay_s for each in scores for delay_s in each.delays_s]
    return f"{median(delays_s):.2f} s" if delays_s else "-"


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--seed", "seeds", multiple=True, default=(100, 101), show_default=True)
@click.option("--fps", default=10.0, show_default=True, help="Of the generated scenes.")
def main(folders: tuple[Path, ...], seeds: tuple[int, ...], fps: float) -> None:
    cv2.setNumThreads(0)
    clips = labelled(folders) if folders else generated(seeds, fps)
    rows: dict[str, list[dict[str, Score]]] = defaultdict(list)
    total = None if folders else len(SCENES) * len(seeds)
    for row, clip, visits in tqdm(clips, total=total, unit="clip", disable=None, leave=False):
        try:
            rows[row].append(score_clip(clip, visits))
        except EdgeMotionError as error:
            raise click.ClickException(str(error)) from error
    names = [*DETECTORS, "MOG2"]
    everything = [scores for results in rows.values() for scores in results]
    table = [["scene", *names], ["---"] * (1 + len(names))]
    for row, results, summary in [
        *((row, results, cell) for row, results in rows.items()),
        ("**all**", everything, cell),
        ("median delay", everything, median_delay),
    ]:
        table.append([row, *(summary([scores[name] for scores in results]) for name in names)])
    for line in table:
        click.echo(f"| {' | '.join(line)} |")


if __name__ == "__main__":
    main()
