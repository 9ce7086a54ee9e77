"""Keeps a source running on its own thread, and hands its frames to analysis."""

import logging
import math
import threading
import time

from edge.config.addresses import shown
from edge.config.model import Camera
from edge.errors import EdgeMotionError, SourceError
from edge.sources import open_source
from edge.sources.base import STALL_S, Source
from edge.sources.frame import Frame
from edge.sources.tap import Tap
from edge.sources.timing import LiveClock

_FIRST_RETRY_S, _LONGEST_RETRY_S = 0.5, 5.0
# Every call that a source makes has a far shorter timeout, unless a driver has hung.
_WEDGED_S = 60.0

_log = logging.getLogger(__name__)


class Feed:
    """A live source keeps only its newest frame and is reopened for ever.

    A recording plays once, in real time, and waits for each frame to be taken.
    """

    def __init__(self, camera: Camera, tap: Tap | None = None, key: str = "camera") -> None:
        """`key` begins each log line, since a recorder's cameras all show one address."""
        self.openings = 0
        """How often the source has opened. It rises before that opening's first frame."""
        self.dropped = 0
        """Frames that a newer one replaced before they were taken."""
        self.error: SourceError | None = None
        """Why no frames come. The next frame clears it."""
        self._key = key
        self._camera = camera
        self._tap = tap
        self._clock = LiveClock()
        self._live = camera.kind not in ("file", "folder")
        self._changed = threading.Condition()
        self._stopping = threading.Event()
        self._waiting: Frame | None = None
        self._ended = False
        self._fresh_until = -math.inf
        self._busy_since = math.inf

    @property
    def available(self) -> bool:
        return time.monotonic() < self._fresh_until

    @property
    def finished(self) -> bool:
        """A recording has failed, or its last frame has been taken."""
        return self._ended and self._waiting is None

    @property
    def wedged(self) -> bool:
        """A call has hung for good, and only a new process frees the camera."""
        return time.monotonic() - self._busy_since > _WEDGED_S

    def now_s(self) -> float:
        return self._clock.now_s()

    def take(self, timeout_s: float) -> Frame | None:
        with self._changed:
            self._changed.wait_for(
                lambda: self._waiting or self._ended or self._stopping.is_set(), timeout_s
            )
            frame, self._waiting = self._waiting, None
            self._changed.notify_all()
        return frame

    def stop(self) -> None:
        """Returns at once. `run` returns when the call that it is in does."""
        self._stopping.set()
        with self._changed:
            self._changed.notify_all()

    def run(self) -> None:
        retry_s = _FIRST_RETRY_S
        while not self._stopping.is_set():
            self._busy_since = began = time.monotonic()
            try:
                self._play()
            except EdgeMotionError as error:
                self.error = SourceError(str(error))
            except Exception as error:
                # A library's text may quote the address, password and all.
                self.error = SourceError(
                    f"{shown(self._camera.source)}: unexpected {type(error).__name__}; "
                    "run `edge-motion doctor`"
                )
            self._busy_since = math.inf
            if not self._live or self._stopping.is_set():
                break
            _log.warning("%s: %s", self._key, self.error)
            if time.monotonic() - began > _WEDGED_S:
                retry_s = _FIRST_RETRY_S
            self._stopping.wait(retry_s)
            retry_s = min(2 * retry_s, _LONGEST_RETRY_S)
        with self._changed:
            self._ended = not self._live
            self._changed.notify_all()

    def _play(self) -> None:
        with open_source(self._camera, self._tap, self._clock) as source:
            self._live = source.live
            with self._changed:
                self._waiting = None
                self.openings += 1
            try:
                self._hand_over(source)
            finally:
                if self._live:
                    self._fresh_until = -math.inf

    def _hand_over(self, source: Source) -> None:
        fps = min(self._camera.analysis_fps, source.fps or math.inf)
        patience_s = STALL_S + 1 / fps if source.live else math.inf
        for frame in source.frames():
            if self.error is not None:
                _log.info("%s: frames are arriving", self._key)
                self.error = None
            if not source.live:
                self._await_turn(frame)
            if self._stopping.is_set():
                return
            self._busy_since = time.monotonic()
            self._fresh_until = self._busy_since + patience_s
            with self._changed:
                self.dropped += self._waiting is not None
                self._waiting = frame
                self._changed.notify_all()

    def _await_turn(self, frame: Frame) -> None:
        self._busy_since = math.inf
        self._stopping.wait(frame.time_s - self._clock.place())
        with self._changed:
            self._changed.wait_for(lambda: self._waiting is None or self._stopping.is_set())
