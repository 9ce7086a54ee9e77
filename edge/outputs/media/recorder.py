"""Follows one camera's events, and makes their snapshots and clips."""

import logging
import queue
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from edge.config.model import Camera
from edge.outputs.media.clip import Clip
from edge.outputs.media.disk import DiskWriter
from edge.outputs.media.ring import PacketRing
from edge.outputs.media.snapshot import Sighting
from edge.outputs.media.store import MediaStore
from edge.outputs.message import Message
from edge.rules.step import Step
from edge.sources.frame import Frame
from edge.sources.tap import Tap

# Each waiting snapshot holds a full frame.
MAX_WAITING = 4
# An event may fire this long after its first motion and still get its whole pre-roll.
_HINDSIGHT_S = 8.0

_log = logging.getLogger(__name__)


class Recorder:
    """Analysis calls `observe`, which never blocks. `run` does the work, on its own thread."""

    def __init__(
        self, key: str, camera: Camera, store: MediaStore, publish: Callable[[bytes], None]
    ) -> None:
        self._key = key
        self._camera = camera
        self._store = store
        self._publish = publish
        self._disk = DiskWriter(key, store)
        self._ring = PacketRing(camera.pre_roll_s + _HINDSIGHT_S)
        self.tap: Tap | None = self._ring.add if camera.save_clips else None
        self._snapshots: queue.Queue[tuple[Message, str, Sighting] | None] = queue.Queue(
            MAX_WAITING
        )
        self._stopping = False
        self._now_s = 0.0
        self._start: Message | None = None
        self._best: Sighting | None = None
        self._clip: Clip | None = None

    def configure(self, camera: Camera) -> None:
        """Between frames. A change of `save_clips` needs a new recorder, since `tap` changes."""
        self._camera = camera
        self._ring.keep_s = camera.pre_roll_s + _HINDSIGHT_S

    def observe(self, frame: Frame | None, step: Step | None, messages: Sequence[Message]) -> None:
        """Call this for every step, and with no frame for an event that is interrupted."""
        if frame is not None:
            self._now_s = frame.time_s
        for message in messages:
            if message.event_type == "start":
                self._begin(message, frame, step)
            else:
                self._end(message)
        if self._best is not None and frame is not None and step is not None and step.boxes:
            sighting = Sighting(frame, step.boxes[0])
            if sighting.merit > self._best.merit:
                self._best = sighting

    def run(self) -> None:
        """Returns after `stop`, once all that was observed is published and saved."""
        # A stalled card must not hold up the picture that goes to a phone.
        disk = threading.Thread(target=self._disk.run, name=f"{self._key} disk", daemon=True)
        disk.start()
        while not (self._stopping and self._snapshots.empty()):
            if snapshot := self._snapshots.get():
                self._deliver(*snapshot)
                del snapshot  # frees the frame
        self._disk.stop()
        disk.join()

    def stop(self) -> None:
        self._stopping = True
        with suppress(queue.Full):
            self._snapshots.put_nowait(None)

    def _begin(self, start: Message, frame: Frame | None, step: Step | None) -> None:
        self._start = start
        if frame is not None and (self._camera.publish_snapshots or self._camera.save_snapshots):
            self._best = Sighting(frame, step.boxes[0] if step and step.boxes else start.box)
            self._snap(start, "start", self._best)
        if self.tap is not None:
            self._clip = Clip(start, self._camera.pre_roll_s, self._ring, self._store)
            self._disk.record(self._clip)

    def _end(self, end: Message) -> None:
        if self._start is not None and self._best is not None:
            self._snap(self._start, "best", self._best)
        if self._clip is not None:
            self._clip.end(end, self._now_s)
        self._start = self._best = self._clip = None

    def _snap(self, start: Message, kind: str, sighting: Sighting) -> None:
        try:
            self._snapshots.put_nowait((start, kind, sighting))
        except queue.Full:
            _log.warning("%s: snapshots cannot keep up; raise off_delay_s", self._key)

    def _deliver(self, start: Message, kind: str, sighting: Sighting) -> None:
        jpeg = sighting.jpeg()
        if self._camera.publish_snapshots:
            self._publish(jpeg)
        if self._camera.save_snapshots:
            self._disk.save(start, kind, jpeg)
