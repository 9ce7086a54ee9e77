"""One connection as an ordered queue out and an ordered list in."""

import logging
import socket
from collections import deque
from typing import NamedTuple

from paho.mqtt.client import MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from edge.config.model import Mqtt
from edge.outputs.mqtt.client import connect, exchange, hang_up, make_client

log = logging.getLogger(__name__)

_MAX_IN_FLIGHT = 20  # paho's own limit; past it, its QoS 0 messages would overtake the rest
_HEADER_BYTES = 10  # the most that a PUBLISH adds to its topic and payload


class Outgoing(NamedTuple):
    topic: str
    payload: bytes
    retain: bool = False
    qos: int = 1


class Answer(NamedTuple):
    """What became of a QoS 1 message."""

    message: Outgoing
    refusal: str | None


class Channel:
    """For one thread. Each has a new paho client, so nothing stale is ever sent from its queue."""

    def __init__(self, settings: Mqtt, client_id: str, will: Outgoing) -> None:
        """Connects. Raises BrokerError or ConfigError."""
        self._protocol = settings.protocol
        self._queue: deque[Outgoing] = deque()
        self._in_flight: dict[int, Outgoing] = {}

        # The callbacks only take notes: an exception inside one would corrupt paho's state.
        notes: list[MQTTMessage | tuple[int, ReasonCode] | list[ReasonCode]] = []
        self._notes = notes
        client = self._client = make_client(settings, client_id)
        client.on_message = lambda _client, _data, message: notes.append(message)
        client.on_publish = lambda _client, _data, mid, code, _: notes.append((mid, code))
        client.on_subscribe = lambda _client, _data, _mid, codes, _: notes.append(codes)
        client.will_set(will.topic, will.payload, will.qos, will.retain)
        terms = connect(client, settings)
        self._max_packet: int | None = getattr(terms, "MaximumPacketSize", None)
        self._window = min(getattr(terms, "ReceiveMaximum", _MAX_IN_FLIGHT), _MAX_IN_FLIGHT)

    @property
    def ready(self) -> bool:
        """Whether a message would leave at once. Callers wait for it, which bounds the queue."""
        return not self._queue and self._has_room()

    @property
    def settled(self) -> bool:
        return self.ready and not self._in_flight

    def subscribe(self, topics: list[str]) -> None:
        if self._protocol == "5":
            options = SubscribeOptions(qos=1, noLocal=True, retainAsPublished=True)
            self._client.subscribe([(topic, options) for topic in topics])
        else:
            self._client.subscribe([(topic, 1) for topic in topics])

    def send(self, message: Outgoing) -> None:
        size = len(message.topic.encode()) + len(message.payload) + _HEADER_BYTES
        if self._max_packet is not None and size > self._max_packet:
            # It would hang up, and after reconnecting the same would happen again.
            log.warning("%s is too large for the broker; raise its max_packet_size", message.topic)
            return
        self._queue.append(message)
        self._send_queued()

    def receive(
        self, timeout_s: float, wake: socket.socket | None
    ) -> tuple[bool, list[MQTTMessage | Answer]]:
        """Wait for the broker or `wake`. Returns whether the connection holds, and what came."""
        alive = exchange(self._client, timeout_s, wake)
        news: list[MQTTMessage | Answer] = []
        for note in self._notes:
            if isinstance(note, MQTTMessage):
                news.append(note)
            elif isinstance(note, list):
                if any(code.is_failure for code in note):
                    log.warning("the broker refused a subscription; check this user's ACL")
            elif (message := self._in_flight.pop(note[0], None)) is not None:
                news.append(Answer(message, str(note[1]) if note[1].is_failure else None))
        self._notes.clear()
        self._send_queued()
        return alive, news

    def close(self, *, with_will: bool) -> None:
        if not with_will:
            self._client.disconnect()
        hang_up(self._client)

    def _has_room(self) -> bool:
        return len(self._in_flight) < self._window and not self._client.want_write()

    def _send_queued(self) -> None:
        while self._queue and self._has_room():
            message = self._queue.popleft()
            sent = self._client.publish(message.topic, message.payload, message.qos, message.retain)
            if message.qos:
                self._in_flight[sent.mid] = message
