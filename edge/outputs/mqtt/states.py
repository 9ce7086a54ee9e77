"""The present truth about each camera, and what of it the broker has yet to hear."""

import threading
from collections.abc import Mapping

from edge.config.model import Camera

_MAX_CHANGES = 4096


def resting_states(key: str, camera: Camera) -> dict[str, str | None]:
    """A camera's retained topics in the order of sending, with what holds before it is open."""
    states: dict[str, str | None] = {
        "motion": "OFF",
        **{f"zone/{zone}/motion": "OFF" for zone in camera.zones},
        "problem": "none",
        "armed": None,
        "sensitivity": None,
        "health": None,
        "available": "offline",
    }
    return {f"{key}/{topic}": payload for topic, payload in states.items()}


class States:
    """Bounded, and safe from any thread. Topics are relative to the device's."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._current: dict[str, str | None] = {}
        # Each change is kept, so that a short ON is not swallowed by its OFF. None means that
        # nobody is following, and that the next reader gets the present state alone.
        self._changes: list[tuple[str, str]] | None = None
        self._snapshots: dict[str, bytes] = {}

    def configure(self, cameras: Mapping[str, Camera]) -> None:
        with self._lock:
            self._current = {
                topic: self._current.get(topic, resting)
                for key, camera in cameras.items()
                for topic, resting in resting_states(key, camera).items()
            }

    def set(self, topic: str, payload: str) -> bool:
        """Whether it is news. The last words of a removed camera or zone are not."""
        with self._lock:
            if self._current.get(topic, payload) == payload:
                return False
            self._current[topic] = payload
            if self._changes is not None:
                self._changes.append((topic, payload))
                if len(self._changes) > _MAX_CHANGES:
                    self._changes = None
            return True

    def add_snapshot(self, topic: str, jpeg: bytes) -> None:
        """An old picture would pass for a new one, so none is kept while nobody follows."""
        with self._lock:
            if self._changes is not None:
                self._snapshots[topic] = jpeg

    def take_changes(self, *, everything: bool = False) -> list[tuple[str, str]]:
        with self._lock:
            changes, self._changes = self._changes, []
            if changes is not None and not everything:
                return changes
            present = [(topic, p) for topic, p in self._current.items() if p is not None]
            return [change for change in changes or () if change[0] in self._current] + present

    def take_snapshot(self) -> tuple[str, bytes] | None:
        """None while a change waits: a picture must never arrive before its ON."""
        with self._lock:
            if self._changes or not self._snapshots:
                return None
            topic = next(iter(self._snapshots))
            return topic, self._snapshots.pop(topic)

    def stop_following(self) -> None:
        with self._lock:
            self._changes = None
            self._snapshots.clear()
