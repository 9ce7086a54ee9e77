"""The folder of snapshots and clips, kept within its size and age."""

import errno
import logging
import os
import re
import shutil
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from edge.config.model import Media
from edge.outputs.message import Message

_ENDINGS = {"start": "start.jpg", "best": "best.jpg", "clip": "clip.mp4"}
# Only a regular file of such a name, in a camera's folder, is ever served or deleted.
_OURS = re.compile(r"[0-9]{8}T[0-9]{6}Z_([0-9a-f]{32})_(start\.jpg|best\.jpg|clip\.mp4)")
_CAMERA = re.compile(r"[a-z0-9_-]+")
# Left free for the journal and the system: this much, or a twentieth of a small disk.
_RESERVE_BYTES = 64_000_000
_DAY_S = 86_400

_log = logging.getLogger(__name__)

Key = tuple[str, str, str]  # camera, event id, kind


@dataclass(slots=True)
class _Entry:
    name: str
    size: int
    born_s: float
    new: bool
    """Made by this process. `born_s` is then monotonic, so setting the clock does not age it."""
    growing: bool = False

    @property
    def age_s(self) -> float:
        return (time.monotonic() if self.new else time.time()) - self.born_s


class MediaStore:
    """Shared by all cameras. It writes nothing, not even its folder, until something is saved."""

    def __init__(self, folder: Path, limits: Media) -> None:
        self.folder = folder
        self.limits = limits
        self._lock = threading.RLock()
        self._loaded = False
        self._entries: dict[Key, _Entry] = {}  # oldest first
        self._bytes = 0

    def find(self, camera: str, event_id: str) -> dict[str, Path]:
        """An event's files by kind: "start", "best" and "clip"."""
        if not self._loaded:
            self._load()
        entries = {kind: self._entries.get((camera, event_id, kind)) for kind in _ENDINGS}
        paths = {
            kind: self.folder / camera / entry.name
            for kind, entry in entries.items()
            if entry and entry.size and (kind == "clip" or not entry.growing)
        }
        return {kind: path for kind, path in paths.items() if _regular(path)}

    def create(self, start: Message, kind: str) -> "MediaFile":
        """A new file for the event that began with `start`. Raises OSError."""
        self._load()
        moment = re.sub("[-:]", "", start.time[:19])
        name = f"{moment}Z_{start.id}_{_ENDINGS[kind]}"
        (self.folder / start.camera).mkdir(0o750, parents=True, exist_ok=True)
        path = self.folder / start.camera / name
        file = os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o640), "wb", 0)
        key = start.camera, start.id, kind
        with self._lock:
            self._entries[key] = _Entry(name, 0, time.monotonic(), new=True, growing=True)
        return MediaFile(self, key, file)

    def save(self, start: Message, kind: str, data: bytes) -> None:
        """Save all of `data` or none of it. Raises OSError."""
        file = self.create(start, kind)
        try:
            file.write(data)
        finally:
            file.close()

    def expire(self) -> None:
        """Delete what is too old, and what passes a cap that has been lowered."""
        self._load()
        with self._lock:
            longest_s = self.limits.max_days * _DAY_S
            for key in [k for k, e in self._entries.items() if e.age_s > longest_s]:
                if not self._entries[key].growing:
                    self._delete(key)
            for key in self._oldest(self._bytes - self.limits.max_mb * 1e6)[0]:
                self._delete(key)

    def _reserve(self, key: Key, size: int) -> None:
        disk = shutil.disk_usage(self.folder / key[0])
        with self._lock:
            over_cap = self._bytes + size - self.limits.max_mb * 1e6
            over_disk = size + min(_RESERVE_BYTES, disk.total // 20) - disk.free
            oldest, enough = self._oldest(max(over_cap, over_disk))
            # Nothing is deleted for a file that would not fit even then.
            if not (enough and all(map(self._delete, oldest))):
                reason = "media.max_mb is too small" if over_cap > over_disk else "the disk is full"
                raise OSError(errno.ENOSPC, reason)
            self._entries[key].size += size
            self._bytes += size

    def _closed(self, key: Key, size: int) -> None:
        with self._lock:
            entry = self._entries[key]
            self._bytes += size - entry.size
            entry.size, entry.growing = size, False
            if size == 0:
                self._delete(key)

    def _oldest(self, wanted_bytes: float) -> tuple[list[Key], bool]:
        """The fewest finished files that make up so many bytes, and whether they do."""
        keys = []
        for key, entry in self._entries.items():
            if wanted_bytes <= 0:
                break
            if not entry.growing:
                keys.append(key)
                wanted_bytes -= entry.size
        return keys, wanted_bytes <= 0

    def _delete(self, key: Key) -> bool:
        try:
            (self.folder / key[0] / self._entries[key].name).unlink(missing_ok=True)
        except OSError as error:
            _log.warning(
                "cannot delete old media in %s: %s; let this user write there",
                self.folder,
                error.strerror,
            )
            return False
        self._bytes -= self._entries.pop(key).size
        return True

    def _load(self) -> None:
        with self._lock:
            if not self._loaded:
                self._entries = dict(sorted(self._on_disk(), key=lambda item: item[1].born_s))
                self._bytes = sum(entry.size for entry in self._entries.values())
                self._loaded = True

    def _on_disk(self) -> Iterator[tuple[Key, _Entry]]:
        for camera in _listing(self.folder):
            if _CAMERA.fullmatch(camera.name) and not camera.is_symlink():
                for path in _listing(camera):
                    if (match := _OURS.fullmatch(path.name)) and (status := _regular(path)):
                        key = camera.name, match[1], match[2].partition(".")[0]
                        yield key, _Entry(path.name, status.st_size, status.st_mtime, new=False)


class MediaFile:
    """A file that grows within the store's cap. What a failed write added is cut off again."""

    def __init__(self, store: MediaStore, key: Key, file: BinaryIO) -> None:
        self._store = store
        self._key = key
        self._file = file
        self._size = 0

    def write(self, data: bytes) -> None:
        self._store._reserve(self._key, len(data))
        try:
            rest = memoryview(data)
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError:
            with suppress(OSError):
                os.ftruncate(self._file.fileno(), self._size)
            raise
        self._size += len(data)

    def close(self) -> None:
        with suppress(OSError):  # `write` has reported it
            self._file.close()
        self._store._closed(self._key, self._size)


def _listing(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def _regular(path: Path) -> os.stat_result | None:
    try:
        status = path.lstat()
    except OSError:
        return None
    return status if stat.S_ISREG(status.st_mode) else None
