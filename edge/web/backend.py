"""What the page needs from the daemon. Every member may be used from any thread."""

from pathlib import Path
from typing import Any, Protocol

from edge.config.model import Config
from edge.outputs.message import Message
from edge.rules.step import Step
from edge.sources.frame import Frame


class MediaFiles(Protocol):
    def find(self, camera: str, event_id: str) -> dict[str, Path]:
        """An event's stored files by kind: "start", "best" and "clip"."""


class Backend(Protocol):
    @property
    def config(self) -> Config:
        """The settings in force. It is the new one as soon as `preview` or `reload` returns."""

    @property
    def config_path(self) -> Path | None: ...

    @property
    def media(self) -> MediaFiles: ...

    def latest(self, camera: str) -> tuple[Frame, Step] | None:
        """The frame analysed last, and what came of it."""

    def activity(self, camera: str) -> list[tuple[float, float]]:
        """The last minute's `Step.time_s` and `Step.activity`, oldest first."""

    def health(self) -> dict[str, Any]:
        """`cameras` maps each key to its health. `broker` and `outbox` are as on that topic."""

    def recent_events(self, limit: int) -> list[Message]:
        """The latest message of each event of any camera, newest first."""

    def sensitivity(self, camera: str) -> int:
        """The one in force: set over MQTT, else the config's."""

    def forget_sensitivity(self, camera: str) -> None:
        """Drop a sensitivity set over MQTT, so that the config's holds again."""

    def preview(self, config: Config) -> None:
        """Apply these settings at once, without saving them."""

    def reload(self) -> None:
        """Apply the file again. If it is invalid, change nothing and raise ConfigError."""
