"""Made-up events, and a Delivery to send them through."""

import uuid

import msgspec

from edge.config.model import Config
from edge.outputs.delivery import Delivery
from edge.outputs.message import Message

SQUARE = [[0, 0], [1, 0], [1, 1], [0, 1]]
PORCH = {"porch": {"source": "0", "zones": {"gate": {"points": SQUARE}}}}


def make_config(url=None, cameras=PORCH, max_events=10_000, **mqtt):
    table = {"cameras": cameras, "journal": {"max_events": max_events}}
    return msgspec.convert(table | ({"mqtt": {"url": url, **mqtt}} if url else {}), Config)


def visit(camera="porch", device="dev", **fields):
    """The start and the end of one event."""
    start = Message(
        id=uuid.uuid4().hex,
        event_type="start",
        reason=None,
        device=device,
        camera=camera,
        time="2027-01-03T09:15:07.200Z",
        clock_synced=True,
        start_s=32.1,
        fired_s=32.5,
        end_s=None,
        zones=("gate",),
        box=(0.12, 0.4, 0.1, 0.3),
        area=0.02,
    )
    start = msgspec.structs.replace(start, **fields)
    return start, msgspec.structs.replace(start, event_type="end", reason="quiet", end_s=37.0)


def keys(messages):
    """The identities of Messages, or of their JSON."""
    return [(m["id"], m["event_type"]) for m in msgspec.to_builtins(list(messages))]


class Sender(Delivery):
    """A started Delivery that records its commands, and closes at the end of a `with`."""

    def __init__(self, config, state_dir, device="dev"):
        self.commands = []
        super().__init__(config, device, state_dir, lambda *command: self.commands.append(command))
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close(20)

    def send_visits(self, count, camera="porch"):
        messages = [message for _ in range(count) for message in visit(camera, self._device)]
        for message in messages:
            self.send_event(message)
        return messages

    @property
    def outbox(self):
        return self.health()["outbox"]

    @property
    def broker(self):
        return self.health()["broker"]
