"""Scores events against labelled visits, as the owner of a motion sensor would."""

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

import click
import numpy as np

from edge.config.load import parse_camera
from edge.config.model import Camera
from edge.errors import EdgeMotionError
from edge.replay import find_clips
from edge.rules.step import Event
from edge.sources import open_source
from edge.sources.frame import Frame

Span = tuple[float, float]

LOOSE_S = 1.0  # labels are good to about this
OVERSTAY_S = 2.0
TICK_S = 0.05


class Label(NamedTuple):
    visits: list[Span]
    unscored: list[Span]
    within_s: float


class Score(NamedTuple):
    visits: int = 0
    found: int = 0
    prompt: int = 0
    coverage: float = 0.0  # summed over the visits
    false: int = 0
    idle_s: float = 0.0
    idle_on_s: float = 0.0

    @property
    def covered(self) -> float:
        return self.coverage / max(self.visits, 1)

    @property
    def idle_on(self) -> float:
        return self.idle_on_s / max(self.idle_s, TICK_S)

    def plus(self, other: "Score") -> "Score":
        return Score(*(a + b for a, b in zip(self, other, strict=True)))


class Sensor(Protocol):
    def step(self, frame: Frame) -> object:
        """Returns something with `events`."""

    def interrupt(self, reason: str) -> tuple[Event, ...]: ...


Sensors = Mapping[str, Callable[[Camera], Sensor]]


def labelled_clips(folders: Iterable[Path]) -> list[tuple[Path, Label]]:
    clips = []
    for clip in (clip for folder in folders for clip in find_clips(folder)):
        path = clip.with_suffix(".json")
        try:
            keys = json.loads(path.read_text("utf-8-sig"))
            visits, unscored = (
                [(float(start), float(end)) for start, end in spans]
                for spans in (keys["visits"], keys.get("unscored", []))
            )
            clips.append((clip, Label(visits, unscored, float(keys.get("within_s", 2)))))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise click.UsageError(f"{path} must list the visits of {clip.name}") from error
    return clips


def score_events(ends: list[Event], label: Label, length_s: float, off_delay_s: float) -> Score:
    times_s = np.arange(0, length_s, TICK_S)

    def within(start_s: float, end_s: float) -> np.ndarray:
        return (times_s >= start_s) & (times_s <= end_s)

    on, idle, total = times_s < 0, times_s >= 0, Score()
    busy = [(start - LOOSE_S, end + LOOSE_S) for start, end in label.visits + label.unscored]
    for event in ends:
        on |= within(event.fired_s, event.end_s + off_delay_s)
        touches = any(event.fired_s <= end and event.end_s >= start for start, end in busy)
        total = total.plus(Score(false=not touches))
    for start_s, end_s in busy:
        idle &= ~within(start_s, end_s - LOOSE_S + off_delay_s + OVERSTAY_S)
    for start_s, end_s in label.visits:
        due_s = min(start_s + label.within_s, end_s + LOOSE_S)
        rest = on[within(min(due_s, end_s - 2 * TICK_S), end_s)]
        found, prompt = (int(on[within(start_s, by_s)].any()) for by_s in (end_s + LOOSE_S, due_s))
        total = total.plus(Score(1, found, prompt, rest.sum() / max(rest.size, 1)))
    return total.plus(Score(idle_s=TICK_S * idle.sum(), idle_on_s=TICK_S * (idle & on).sum()))


def score_clips(clips: Iterable[tuple[Path, Label]], sensors: Sensors) -> dict[str, Score]:
    """Each clip is decoded once, for a new one of each sensor."""
    totals = dict.fromkeys(sensors, Score())
    for clip, label in clips:
        camera = parse_camera({"source": str(clip)})
        running = {name: make(camera) for name, make in sensors.items()}
        events: dict[str, list[Event]] = {name: [] for name in sensors}
        length_s = 0.0
        try:
            with open_source(camera) as source:
                for frame in source.frames():
                    length_s = frame.time_s + 1 / min(source.fps, camera.analysis_fps)
                    for name, sensor in running.items():
                        events[name] += sensor.step(frame).events
        except EdgeMotionError as error:
            raise click.ClickException(str(error)) from error
        for name, sensor in running.items():
            ends = [each for each in (*events[name], *sensor.interrupt("shutdown")) if each.reason]
            totals[name] = totals[name].plus(
                score_events(ends, label, length_s, camera.off_delay_s)
            )
    return totals


def table(heading: str, scores: Mapping[str, Score]) -> str:
    rows = [f"| {heading} | found | prompt | covered | false | idle ON |", "| --- " * 6 + "|"]
    rows += (
        f"| {name} | {each.found}/{each.visits} | {each.prompt} | {each.covered:.0%} "
        f"| {each.false} | {each.idle_on:.1%} |"
        for name, each in scores.items()
    )
    return "\n".join(rows)
