"""Plays generated scenes through the real pipeline."""

from typing import NamedTuple

import cv2

from edge.config.load import parse_camera
from edge.pipeline import Pipeline
from edge.scenes import Scene
from edge.scenes.actors import across, walker
from edge.scenes.nuisances import sensor_noise
from edge.scenes.scoring import Spell, score
from edge.sources.frame import Frame
from edge.sources.shrink import picture_from_image

cv2.setNumThreads(0)


class Watch(NamedTuple):
    scene: Scene
    steps: list
    events: list
    """The `end` of each event."""

    @property
    def score(self):
        spells = [Spell(event.start_s, event.fired_s, event.end_s) for event in self.events]
        return score(spells, self.scene.visits)

    @property
    def faults(self):
        """(missed visits, false events)"""
        assert self.scene.visits, "a deaf detector would pass this scene"
        return self.score[1:]

    def at(self, time_s):
        return next(step for step in self.steps if step.time_s >= time_s)


def camera(**settings):
    return parse_camera({"source": "scene.mp4", **settings})


def scene(seconds, *layers, visits=(), seed=0, size=(320, 240), fps=10):
    return Scene(seconds, (*layers, sensor_noise()), tuple(visits), seed, size, fps)


def visited(seconds, *trouble, lane=0.78, **options):
    """Someone crosses the view in the last seconds, while the trouble goes on."""
    visit = (seconds - 6, seconds - 1)
    return scene(seconds, walker(across(visit, lane)), *trouble, visits=[visit], **options)


def frames(scene, width=None, start_s=0.0):
    for time_s, image in scene.frames():
        yield Frame(start_s + time_s, picture_from_image(image, width), image.copy)


def watch(scene, source=None, **settings):
    chosen = camera(**settings)
    pipeline = Pipeline(chosen)
    source = source or frames(scene, chosen.analysis_width)
    # Without their masks, an hour of steps is small.
    steps = [pipeline.step(frame)._replace(mask=None) for frame in source]
    events = [event for step in steps for event in step.events] + [*pipeline.interrupt("shutdown")]
    return Watch(scene, steps, [event for event in events if event.event_type == "end"])


def rectangle(left, top, right, bottom, **keys):
    return {"points": [[left, top], [right, top], [right, bottom], [left, bottom]], **keys}


def during(start_s, end_s, change):
    """A layer that replaces the picture by `change(picture)` for a while."""

    def apply(image, time_s, rng):
        if start_s <= time_s < end_s:
            image[:] = change(image)

    return apply
