"""One camera's analysis loop: frames in, states and events out."""

import logging
import time
from collections import deque
from collections.abc import Iterable
from functools import partial
from typing import Any

from edge.config.model import Camera
from edge.outputs.delivery import Delivery
from edge.outputs.media import MediaStore, Recorder
from edge.outputs.message import Message, Stamper
from edge.pipeline import Pipeline
from edge.rules.step import Event, Reason, Step
from edge.sources.feed import Feed
from edge.sources.frame import Frame

log = logging.getLogger(__name__)

_WAIT_S = 0.2  # how soon a command or a stop is seen while no frames come
_HISTORY_S = 60
_SAME_PROPORTIONS = 0.04  # the small picture's sides are rounded

# The source and the recorder read these once. All other keys apply between two frames.
_OPENING_KEYS = (
    *("source", "username", "password", "password_file", "verify_tls"),
    *("size", "fps", "rotate", "flip", "analysis_width", "analysis_fps"),
    *("publish_snapshots", "save_snapshots", "save_clips"),
)


class Watcher:
    """`run`, `feed.run` and `recorder.run` each need a thread. The rest may be called from any."""

    def __init__(
        self, key: str, camera: Camera, device: str, delivery: Delivery, media: MediaStore
    ) -> None:
        self.key = key
        self.recorder = Recorder(key, camera, media, partial(delivery.send_snapshot, key))
        self.feed = Feed(camera, self.recorder.tap, key)
        self.latest: tuple[Frame, Step] | None = None
        self.history: deque[tuple[float, float]] = deque(
            maxlen=round(_HISTORY_S * camera.analysis_fps)
        )
        self.turns = 0
        """Counts turns of the loop, for the watchdog."""
        self._delivery = delivery
        self._stamper = Stamper(device, key)
        self._pipeline = Pipeline(camera)
        self._wanted = self._in_force = (camera, True)
        self._stopping = False
        self._available = False
        self._openings = 0
        self._shape: tuple[int, ...] = ()
        self._published: tuple[bool, frozenset[str], str] = (False, frozenset(), "none")
        self._frames = 0
        self._rate_since = (time.monotonic(), 0)

    @property
    def camera(self) -> Camera:
        return self._wanted[0]

    @property
    def in_motion(self) -> bool:
        return self._published[0]

    def can_become(self, camera: Camera) -> bool:
        """Whether these settings can apply without reopening the source."""
        return all(getattr(camera, key) == getattr(self.camera, key) for key in _OPENING_KEYS)

    def configure(self, camera: Camera, armed: bool) -> None:
        self._wanted = (camera, armed)
        self._set("armed", _on_off(armed))
        self._set("sensitivity", str(camera.sensitivity))

    def succeed(self, old: "Watcher") -> None:
        """Carry on from the watcher that this one replaces."""
        self._shape = old._shape

    def stop(self) -> None:
        self._stopping = True
        self.feed.stop()

    def health(self) -> dict[str, Any]:
        """The camera's part of `health`. The rate is the mean since the last call."""
        (then, frames_then), now = self._rate_since, time.monotonic()
        self._rate_since = (now, self._frames)
        step = self.latest[1] if self.latest else None
        return {
            "fps": round((self._frames - frames_then) / max(now - then, 1e-3), 1),
            "dropped": self.feed.dropped,
            "learning": step.learning if step else True,
            "scene_changes": step.scene_changes if step else 0,
            "restless": [[round(side, 3) for side in box] for box in step.restless] if step else [],
        }

    def run(self) -> None:
        self._obey()
        try:
            while not self._stopping:
                # Read first, or a file's last frame could arrive between the two looks.
                finished = self.feed.finished
                frame = self.feed.take(0 if finished else _WAIT_S)
                self.turns += 1
                if self._wanted is not self._in_force:
                    self._obey()
                if frame is not None:
                    self._analyse(frame)
                elif finished:
                    break
                elif self._available and not self.feed.available:
                    self._go_offline("source_lost")
        finally:
            self._go_offline(
                "shutdown" if self.feed.error is None or self._stopping else "source_lost"
            )
            self.recorder.stop()

    def _obey(self) -> None:
        self._in_force = camera, armed = self._wanted
        self._pipeline.configure(camera)
        self.recorder.configure(camera)
        events = self._pipeline.set_armed(armed)
        motion, zones, problem = self._published
        self._publish(motion and armed, zones if armed else frozenset(), problem)
        self._send_between_frames(events)

    def _analyse(self, frame: Frame) -> None:
        if self._openings != self.feed.openings:
            self._openings = self.feed.openings
            self._interrupt("source_lost")
        if frame.small.y.shape != self._shape:
            self._note_shape(frame.small.y.shape)
        if not self._available:
            self._available = True
            self._set("available", "online")
        step = self._pipeline.step(frame)
        if (step.motion, step.zones, step.problem) != self._published:
            self._publish(step.motion, step.zones, step.problem)
        self.recorder.observe(frame, step, self._send(step.events) if step.events else ())
        self.latest = frame, step
        self.history.append((step.time_s, step.activity))
        self._frames += 1

    def _note_shape(self, shape: tuple[int, ...]) -> None:
        old, self._shape = self._shape, shape
        drawn = self.camera.zones or self.camera.ignore
        if drawn and old and abs(shape[0] * old[1] / (shape[1] * old[0]) - 1) > _SAME_PROPORTIONS:
            log.warning(
                "%s: the aspect ratio has changed; check its zones and ignore areas", self.key
            )

    def _go_offline(self, reason: Reason) -> None:
        self._interrupt(reason)
        self._available = False
        self.latest = None
        self._set("available", "offline")

    def _interrupt(self, reason: Reason) -> None:
        events = self._pipeline.interrupt(reason)
        self._publish(False, frozenset(), self._published[2])
        self._send_between_frames(events)

    def _publish(self, motion: bool, zones: frozenset[str], problem: str) -> None:
        if problem != self._published[2]:
            log.info("%s: problem: %s", self.key, problem)
        self._published = (motion, zones, problem)
        self._set("motion", _on_off(motion))
        for zone in self._in_force[0].zones:
            self._set(f"zone/{zone}/motion", _on_off(zone in zones))
        self._set("problem", problem)

    def _send_between_frames(self, events: tuple[Event, ...]) -> None:
        if events:
            self.recorder.observe(None, None, self._send(events))

    def _send(self, events: Iterable[Event]) -> list[Message]:
        messages = [self._stamper.stamp(event, self.feed.now_s()) for event in events]
        for message in messages:
            self._delivery.send_event(message)
        return messages

    def _set(self, topic: str, payload: str) -> None:
        self._delivery.set_state(self.key, topic, payload)


def _on_off(state: bool) -> str:
    return "ON" if state else "OFF"
