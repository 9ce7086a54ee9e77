"""The small files of the state folder. A bad disk costs them their memory, and nothing more."""

import itertools
import logging
import threading
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from edge.files import write_atomically

log = logging.getLogger(__name__)

Content = TypeVar("Content")

_FORMAT = 1
_READ_PATIENCE_S = 2.0
_RETRY_S = 60.0


class _Envelope(msgspec.Struct):
    format: int
    content: msgspec.Raw


def set_aside(path: Path, why: str, companions: tuple[str, ...] = ()) -> Path:
    """Rename a file, and those with its name plus a suffix, to a name that is not yet taken."""
    names = (path.with_name(f"{path.name}.{why}-{number}") for number in itertools.count(1))
    aside = next(name for name in names if not name.exists())
    for suffix in companions:
        with suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(f"{aside}{suffix}")
    return path.rename(aside)


class StateFile(Generic[Content]):
    """A JSON file, replaced whole and in the background.

    Its name holds the device's id, so a copy from another device is never read.
    """

    def __init__(self, folder: Path, name: str, device: str, kind: type[Content]) -> None:
        self._path = folder / f"{name}.{device}.json"
        self._kind = kind
        self._changed = threading.Condition()
        self._unwritten: bytes | None = None
        self._writer: threading.Thread | None = None
        self._closed = False

    def load(self) -> Content | None:
        found: list[Content | None] = []
        reader = threading.Thread(target=lambda: found.append(self._read()), daemon=True)
        reader.start()
        reader.join(_READ_PATIENCE_S)
        if not found:
            log.warning("the disk is slow to give %s, so it is not used; check it", self._path)
        return found[0] if found else None

    def save(self, content: Content) -> None:
        with self._changed:
            self._unwritten = msgspec.json.encode({"format": _FORMAT, "content": content})
            self._changed.notify()
            if self._writer is None:
                self._writer = threading.Thread(target=self._keep, name="state", daemon=True)
                self._writer.start()

    def close(self, timeout_s: float) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
            writer = self._writer
        if writer is not None:
            writer.join(timeout_s)

    def _read(self) -> Content | None:
        try:
            try:
                envelope = msgspec.json.decode(self._path.read_bytes(), type=_Envelope)
                if envelope.format == _FORMAT:
                    return msgspec.json.decode(envelope.content, type=self._kind)
                why = "other-version"
            except (msgspec.DecodeError, UnicodeError):
                why = "corrupt"
            log.warning("cannot use %s; it is kept as %s", self._path, set_aside(self._path, why))
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            log.warning("cannot read %s: %s; check its owner", self._path, error.strerror)
        return None

    def _keep(self) -> None:
        """Write until the newest content is on the disk, and then end the thread."""
        while True:
            with self._changed:
                data, last_try = self._unwritten, self._closed
            assert data is not None
            written = self._write(data)
            with self._changed:
                if self._unwritten is not data:
                    continue
                if written or last_try:
                    self._writer = None
                    return
                if not self._closed:
                    self._changed.wait(_RETRY_S)

    def _write(self, data: bytes) -> bool:
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(self._path, data)
        except OSError as error:
            log.warning(
                "cannot save %s: %s; a restart will forget it, so free space or change --state-dir",
                self._path,
                error.strerror,
            )
            return False
        return True
