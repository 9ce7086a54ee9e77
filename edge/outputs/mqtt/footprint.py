"""What this device has left on the broker, so that it can remove what the config has lost."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from edge.config.model import Camera, Mqtt
from edge.outputs.mqtt.discovery import base_topic, describe, discovery_topic
from edge.outputs.mqtt.states import resting_states
from edge.outputs.state.files import StateFile

Topics = dict[str, dict[str, str]]
"""Retained topics. A discovery topic holds the platform of each of its components."""


class Footprint:
    def __init__(self, folder: Path, device: str) -> None:
        self._device = device
        self._file = StateFile(folder, "retained", device, Topics)
        self._left: Topics | None = None
        self._wanted: Topics = {}

    def announcements(
        self, settings: Mqtt, cameras: Mapping[str, Camera]
    ) -> Iterator[tuple[str, bytes]]:
        """The retained messages that bring discovery up to date and clear stale topics."""
        if self._left is None:
            self._left = self._file.load() or {}
        left = self._left
        base = base_topic(settings, self._device)
        wanted: Topics = {f"{base}/status": {}}
        documents = {}
        for key, camera in cameras.items():
            wanted |= {f"{base}/{topic}": {} for topic in resting_states(key, camera)}
            if settings.discovery:
                topic = discovery_topic(settings, self._device, key)
                documents[topic] = describe(settings, self._device, key, camera)
                components = documents[topic]["components"]
                wanted[topic] = {name: part["platform"] for name, part in components.items()}
        self._wanted = wanted
        self._record({t: left.get(t, {}) | wanted.get(t, {}) for t in left | wanted})

        gone = [topic for topic in left if topic not in wanted]
        for topic, document in documents.items():
            # Home Assistant keeps a component that is merely left out.
            removed = {
                name: {"platform": platform}
                for name, platform in left.get(topic, {}).items()
                if name not in wanted[topic]
            }
            if removed:
                farewell = document | {"components": document["components"] | removed}
                yield topic, msgspec.json.encode(farewell)
        yield from ((topic, b"") for topic in gone if left[topic])
        yield from ((topic, msgspec.json.encode(content)) for topic, content in documents.items())
        # Last, since an entity that still listened would be upset by its emptied state.
        yield from ((topic, b"") for topic in gone if not left[topic])

    def confirm(self) -> None:
        """The broker has had the last announcements."""
        self._record(self._wanted)

    def close(self, timeout_s: float) -> None:
        self._file.close(timeout_s)

    def _record(self, topics: Topics) -> None:
        if topics != self._left:
            self._left = topics
            self._file.save(topics)
