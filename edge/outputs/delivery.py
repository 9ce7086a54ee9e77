"""Everything between an event and its subscriber. docs/mqtt.md states the promises."""

import time
from pathlib import Path
from typing import Any

from edge.config.model import Config
from edge.outputs.message import Message
from edge.outputs.mqtt.client import make_client
from edge.outputs.mqtt.commands import OnCommand
from edge.outputs.mqtt.discovery import base_topic
from edge.outputs.mqtt.footprint import Footprint
from edge.outputs.mqtt.link import Link
from edge.outputs.mqtt.session import Shared
from edge.outputs.mqtt.states import States
from edge.outputs.printer import Printer
from edge.outputs.state.keeper import Keeper
from edge.outputs.state.outbox import PRINTED, Outbox

_SENDING_SHARE = 0.8  # of the time to close; the rest is for the disk to note what was sent


class Delivery:
    """Safe from any thread. Only `close` waits for the broker or the state folder.

    The constructor and `configure` begin with `check`. `on_command` is called on the network
    thread, and must not block.
    """

    def __init__(
        self, config: Config, device_id: str, state_dir: Path, on_command: OnCommand
    ) -> None:
        self.check(config)
        self._config = config
        self._device = device_id
        self._states = States()
        self._states.configure(config.cameras)
        self._outbox = Outbox()
        self._keeper = Keeper(self._outbox, state_dir, device_id, config.journal.max_events)
        self._printer = Printer(self._outbox)
        self._footprint = Footprint(state_dir, device_id)
        self._link = Link(
            config, Shared(device_id, self._states, self._outbox, self._footprint, on_command)
        )

    @staticmethod
    def check(config: Config) -> None:
        """Raise ConfigError if the password or TLS files cannot be used."""
        if config.mqtt is not None:
            make_client(config.mqtt, "")

    @property
    def topic_prefix(self) -> str:
        """What every topic begins with, such as `edge-motion/3f9a27c1`."""
        return base_topic(self._config.mqtt, self._device)

    def start(self) -> None:
        self._keeper.start()
        self._printer.start()
        self._link.start()

    def configure(self, config: Config) -> None:
        """Call it before setting the state of a new camera or zone."""
        self.check(config)
        self._config = config
        self._keeper.max_events = config.journal.max_events
        self._states.configure(config.cameras)
        self._link.configure(config)

    def close(self, timeout_s: float) -> None:
        """Deliver what is left, then publish `offline`. What misses stays in the journal."""
        began = time.monotonic()

        def left_s(share: float) -> float:
            return max(began + timeout_s * share - time.monotonic(), 0)

        self._link.close(left_s(_SENDING_SHARE))
        self._printer.close(left_s(_SENDING_SHARE))
        self._keeper.close(left_s(1))
        self._footprint.close(left_s(1))

    def set_state(self, camera: str, topic: str, payload: str) -> None:
        if self._states.set(f"{camera}/{topic}", payload):
            self._link.wake()

    def send_event(self, message: Message) -> None:
        self._outbox.add(message, PRINTED if self._config.mqtt is None else message.camera)

    def send_snapshot(self, camera: str, jpeg: bytes) -> None:
        self._states.add_snapshot(f"{camera}/snapshot", jpeg)
        self._link.wake()

    def health(self) -> dict[str, Any]:
        return {"broker": self._link.health(), "outbox": self._outbox.health()}

    def recent(self, limit: int) -> list[Message]:
        """The latest message of each of the latest events, newest first."""
        return self._outbox.recent(limit)
