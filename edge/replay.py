"""Runs a recording through the daemon's pipeline, as fast as it decodes."""

import os
from collections.abc import Iterator
from typing import Any

import msgspec

from edge.config.addresses import shown
from edge.config.load import parse_camera
from edge.config.model import Camera, Config
from edge.device import device_id
from edge.errors import ConfigError
from edge.motion.result import Step
from edge.outputs.message import Message, Stamper
from edge.pipeline import Pipeline
from edge.sources import open_source
from edge.sources.frame import Frame


def scan(clip: str | os.PathLike[str], **settings: Any) -> Iterator[Message]:
    """Yield the `end` message of each event in a clip. Keywords are a camera's config keys."""
    camera = parse_camera({**settings, "source": os.fspath(clip)})
    return ended_events((step for _, step in replay(camera)), device_id(Config()), "camera")


def replay(camera: Camera) -> Iterator[tuple[Frame, Step]]:
    """Each analysed frame with its result. An event open at the end gets one more result."""
    pipeline = Pipeline(camera)
    last = None
    with open_source(camera) as source:
        if source.live:
            raise ConfigError(f"{shown(camera.source)} is live and never ends; use `run` for it")
        for frame in source.frames():
            last = frame, pipeline.step(frame)
            yield last
    if last is not None and (events := pipeline.interrupt("shutdown")):
        yield last[0], last[1]._replace(events=events, motion=False, zones=frozenset())


def ended_events(steps: Iterator[Step], device: str, key: str) -> Iterator[Message]:
    stamper = Stamper(device, key)
    seq = 0
    for step in steps:
        for event in step.events:
            seq += 1
            message = stamper.stamp(event, step.time_s)
            if event.event_type == "end":
                yield msgspec.structs.replace(message, seq=seq)
