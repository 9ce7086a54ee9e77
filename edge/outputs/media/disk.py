"""One camera's writes, on a thread that nothing waits for."""

import logging
import queue
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from edge.outputs.media.clip import Clip
from edge.outputs.media.store import MediaStore
from edge.outputs.message import Message

MAX_WAITING = 16
_CLIP_PERIOD_S = 0.25
_EXPIRY_PERIOD_S = 600.0

_log = logging.getLogger(__name__)


class DiskWriter:
    def __init__(self, key: str, store: MediaStore) -> None:
        self._key = key
        self._store = store
        self._jobs: queue.Queue[Callable[[], None]] = queue.Queue(MAX_WAITING)
        self._clips: list[Clip] = []
        self._stopping = False

    def save(self, start: Message, kind: str, jpeg: bytes) -> None:
        self._queue(partial(self._store.save, start, kind, jpeg))

    def record(self, clip: Clip) -> None:
        self._queue(lambda: self._clips.append(clip))

    def stop(self) -> None:
        self._stopping = True
        with suppress(queue.Full):
            self._jobs.put_nowait(lambda: None)

    def run(self) -> None:
        expire_at = 0.0
        while not (self._stopping and self._jobs.empty()):
            if time.monotonic() >= expire_at:
                expire_at = time.monotonic() + _EXPIRY_PERIOD_S
                self._store.expire()
            with self._reporting(), suppress(queue.Empty):
                self._jobs.get(timeout=_CLIP_PERIOD_S if self._clips else _EXPIRY_PERIOD_S)()
            self._clips = [clip for clip in self._clips if self._advance(clip)]
        for clip in self._clips:
            self._advance(clip, last=True)

    def _queue(self, job: Callable[[], None]) -> None:
        try:
            self._jobs.put_nowait(job)
        except queue.Full:
            _log.warning("%s: the disk is too slow, so media is lost; check the card", self._key)

    def _advance(self, clip: Clip, last: bool = False) -> bool:
        with self._reporting():
            if clip.advance() and not last:
                return True
            clip.finish()
        clip.close()
        return False

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            _log.warning(
                "%s: cannot save media in %s: %s; make room, or change [media]",
                self._key,
                self._store.folder,
                error.strerror,
            )
        except Exception as error:  # PyAV has many kinds; none may end this thread
            _log.warning(
                "%s: its video does not go into MP4 (%s); set the camera to H.264",
                self._key,
                error,
            )
