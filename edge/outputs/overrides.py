"""The values that `/set` commands put in place of the config's."""

import threading
from pathlib import Path

import msgspec

from edge.config.model import Sensitivity
from edge.outputs.state.files import StateFile


class _Camera(msgspec.Struct, frozen=True):
    armed: bool = True
    sensitivity: Sensitivity | None = None
    configured: int | None = None
    """What the config said when `sensitivity` was set."""


_UNTOUCHED = _Camera()


class Overrides:
    """They survive restarts. Only the constructor and `close` wait for the disk, and not long."""

    def __init__(self, state_dir: Path, device_id: str) -> None:
        self._file = StateFile(state_dir, "overrides", device_id, dict[str, _Camera])
        self._cameras = self._file.load() or {}
        self._lock = threading.Lock()

    def armed(self, key: str) -> bool:
        return self._cameras.get(key, _UNTOUCHED).armed

    def sensitivity(self, key: str, configured: int) -> int:
        """The value in force. A change in the config ends the override."""
        camera = self._cameras.get(key, _UNTOUCHED)
        if camera.sensitivity is not None and camera.configured == configured:
            return camera.sensitivity
        self.forget(key, "sensitivity")
        return configured

    def remember(
        self, key: str, name: str, value: bool | int, configured: int | None = None
    ) -> None:
        if name == "armed":
            self._change(key, armed=bool(value))
        else:
            self._change(key, sensitivity=value, configured=configured)

    def forget(self, key: str, name: str) -> None:
        if name == "armed":
            self._change(key, armed=True)
        else:
            self._change(key, sensitivity=None, configured=None)

    def close(self, timeout_s: float = 0.3) -> None:
        self._file.close(timeout_s)

    def _change(self, key: str, **values: int | None) -> None:
        with self._lock:
            before = self._cameras.get(key, _UNTOUCHED)
            after = msgspec.structs.replace(before, **values)
            if after != before:
                self._cameras[key] = after
                self._file.save(self._cameras)
