"""Runs a recording through the daemon's pipeline, as fast as it decodes."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from edge.config.addresses import shown
from edge.config.load import parse_camera
from edge.config.model import Camera, Config
from edge.device import device_id
from edge.errors import ConfigError, SourceError
from edge.outputs.message import Message, Stamper
from edge.pipeline import Pipeline
from edge.rules.step import Step
from edge.sources import open_source
from edge.sources.base import Source
from edge.sources.frame import Frame

_VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".flv", ".wmv", ".asf", ".ogv"),
    *(
        ".ts",
        ".mts",
        ".m2ts",
        ".mpg",
        ".mpeg",
        ".h264",
        ".h265",
        ".hevc",
        ".mjpeg",
        ".mjpg",
        ".dav",
    ),
)


def scan(clip: str | os.PathLike[str], **settings: Any) -> Iterator[Message]:
    """Yield the `end` message of each event in a clip. Keywords are a camera's config keys."""
    camera = parse_camera({**settings, "source": os.fspath(clip)})
    return ended_events((step for _, step in replay(camera)), device_id(Config()), "camera")


def replay(camera: Camera) -> Iterator[tuple[Frame, Step]]:
    with open_source(camera) as source:
        yield from replay_source(source, camera)


def replay_source(source: Source, camera: Camera) -> Iterator[tuple[Frame, Step]]:
    """Each analysed frame with its result. An event still open at the end gets one more result."""
    if source.live:
        raise ConfigError(f"{shown(camera.source)} is live and never ends; use `run` for it")
    pipeline = Pipeline(camera)
    last = fault = None
    try:
        for frame in source.frames():
            last = frame, pipeline.step(frame)
            yield last
    except SourceError as error:
        fault = error
    if last is not None and (events := pipeline.interrupt("source_lost" if fault else "shutdown")):
        yield last[0], last[1]._replace(events=events, motion=False, zones=frozenset())
    if fault is not None:
        raise fault


def ended_events(steps: Iterator[Step], device: str, key: str) -> Iterator[Message]:
    stamper = Stamper(device, key)
    seq = 0
    for step in steps:
        for event in step.events:
            seq += 1
            message = stamper.stamp(event, step.time_s)
            if event.event_type == "end":
                yield msgspec.structs.replace(message, seq=seq)


def find_clips(path: Path) -> list[Path]:
    """The videos below a folder. Anything else, such as a folder of images, is itself a clip."""
    videos = (
        file
        for file in path.rglob("*")
        # macOS leaves a hidden ._NAME beside each file that it copies to a card.
        if file.suffix.lower() in _VIDEO_SUFFIXES
        and not file.name.startswith(".")
        and file.is_file()
    )
    return sorted(videos) or [path]
