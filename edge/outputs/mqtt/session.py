"""One connection to the broker, from its first word to its last."""

import logging
import socket
import time
from collections.abc import Mapping
from typing import NamedTuple

from paho.mqtt.client import MQTTMessage, topic_matches_sub
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from edge.config.model import Camera, Mqtt
from edge.outputs.mqtt.client import connect, exchange, hang_up, make_client
from edge.outputs.mqtt.commands import BadCommand, OnCommand, command_filters, parse_command
from edge.outputs.mqtt.discovery import base_topic, birth_topic
from edge.outputs.mqtt.footprint import Footprint
from edge.outputs.mqtt.states import States
from edge.outputs.state.journal import Entry
from edge.outputs.state.outbox import Outbox

log = logging.getLogger(__name__)

_REFUSED_RETRY_S = 5.0
_HEADER_BYTES = 10  # the most that a PUBLISH adds to its topic and payload


class Shared(NamedTuple):
    """What lasts from one session to the next."""

    device: str
    states: States
    outbox: Outbox
    footprint: Footprint
    on_command: OnCommand


class Session:
    """For one thread. Each has a new paho client, so nothing stale is ever sent from its queue."""

    def __init__(self, settings: Mqtt, shared: Shared) -> None:
        """Connects. Raises BrokerError or ConfigError."""
        self.refusal: str | None = None
        self.announce_due = True
        self._settings = settings
        self._shared = shared
        self._base = base_topic(settings, shared.device)
        self._status = f"{self._base}/status"
        self._cameras: Mapping[str, Camera] = {}
        self._in_flight: dict[int, Entry] = {}
        self._paused_until: dict[str, float] = {}
        self._status_mid: int | None = None

        # The callbacks only take notes: an exception inside one would corrupt paho's state.
        inbox: list[MQTTMessage] = []
        answers: list[tuple[int, ReasonCode]] = []
        grants: list[ReasonCode] = []
        self._inbox, self._answers, self._grants = inbox, answers, grants
        client = self._client = make_client(settings, self._base.replace("/", "-"))
        client.on_message = lambda _client, _data, message: inbox.append(message)
        client.on_publish = lambda _client, _data, mid, code, _: answers.append((mid, code))
        client.on_subscribe = lambda _client, _data, _mid, codes, _: grants.extend(codes)
        client.will_set(self._status, "offline", qos=1, retain=True)
        terms = connect(client, settings)
        self._max_packet: int | None = getattr(terms, "MaximumPacketSize", None)
        # One place in the broker's quota is kept for the status.
        self._max_in_flight = max(min(getattr(terms, "ReceiveMaximum", 20), 20) - 1, 1)
        self._subscribe()

    def send(self, cameras: Mapping[str, Camera], *, events: bool) -> None:
        """Send what is due, the most urgent first, and no faster than the broker reads."""
        if self._client.want_write():
            return
        states = self._shared.states
        if cameras != self._cameras:
            self._cameras, self.announce_due = cameras, True
        announcing = self.announce_due and self._status_mid is None
        if announcing:
            self.announce_due = False
            for topic, document in self._shared.footprint.announcements(self._settings, cameras):
                self._publish(topic, document, retain=True)
        for topic, payload in states.take_changes(everything=announcing):
            self._publish(f"{self._base}/{topic}", payload.encode(), retain=True)
        if announcing:
            # After the states, so that an ON left by a crash is never believed.
            self._status_mid = self._publish(self._status, b"online", retain=True, qos=1)
        if events:
            self._send_events()
        while not self._client.want_write() and (snapshot := states.take_snapshot()):
            self._publish(f"{self._base}/{snapshot[0]}", snapshot[1])

    def receive(self, timeout_s: float, wake: socket.socket | None = None) -> bool:
        """Wait for the broker or for `wake`. False once the connection is gone."""
        self._read_answers()
        alive = exchange(self._client, timeout_s, wake)
        self._read_answers()
        while self._inbox:
            self._read_message(self._inbox.pop(0))
        if any(code.is_failure for code in self._grants):
            log.warning(
                "the broker refused a subscription; let this user read %s/# and %s in its ACL",
                self._base,
                birth_topic(self._settings),
            )
        self._grants.clear()
        return alive

    @property
    def flushed(self) -> bool:
        """Whether nothing is left to send, other than events that the broker refuses."""
        outbox = self._shared.outbox
        if self._in_flight or self._client.want_write():
            return False
        heads = outbox.heads(printed=False)
        if heads:
            return all(entry.lane in self._paused_until for entry in heads)
        return not outbox.pending(printed=False)

    def say_goodbye(self, deadline: float) -> None:
        for topic, payload in self._shared.states.take_changes():
            self._publish(f"{self._base}/{topic}", payload.encode(), retain=True)
        self._status_mid = self._publish(self._status, b"offline", retain=True, qos=1)
        while self._status_mid is not None and time.monotonic() < deadline:
            if not self.receive(deadline - time.monotonic()):
                return
        if self._status_mid is None:
            self._client.disconnect()

    def close(self) -> None:
        hang_up(self._client)
        self._shared.states.stop_following()

    def _subscribe(self) -> None:
        # Our own status too: a broker may publish the will of the last connection late.
        topics = [self._status]
        if self._settings.discovery:
            topics.append(birth_topic(self._settings))
        if self._settings.commands:
            topics += command_filters(self._base)
        if self._settings.protocol == "5":
            options = SubscribeOptions(qos=1, noLocal=True, retainAsPublished=True)
            self._client.subscribe([(topic, options) for topic in topics])
        else:
            self._client.subscribe([(topic, 1) for topic in topics])

    def _publish(
        self, topic: str, payload: bytes, *, retain: bool = False, qos: int = 0
    ) -> int | None:
        if (
            self._max_packet
            and len(topic.encode()) + len(payload) + _HEADER_BYTES > self._max_packet
        ):
            log.warning("%s is too large for the broker; raise its max_packet_size", topic)
            return None
        return self._client.publish(topic, payload, qos, retain).mid

    def _send_events(self) -> None:
        # One at a time in each lane, so that a refusal cannot upset the order.
        busy = {entry.lane for entry in self._in_flight.values()}
        now = time.monotonic()
        for entry in self._shared.outbox.heads(printed=False):
            if len(self._in_flight) >= self._max_in_flight:
                return
            if entry.lane not in busy and now >= self._paused_until.get(entry.lane, 0):
                mid = self._publish(f"{self._base}/{entry.lane}/event", entry.payload(), qos=1)
                if mid is None:
                    self._paused_until[entry.lane] = now + _REFUSED_RETRY_S
                else:
                    self._in_flight[mid] = entry

    def _read_answers(self) -> None:
        for mid, code in self._answers:
            if mid == self._status_mid:
                self._status_mid = None
                if code.is_failure:
                    self._refused(self._status, code)
                else:
                    self._shared.footprint.confirm()
            elif (entry := self._in_flight.pop(mid, None)) is None:
                continue
            elif code.is_failure:
                self._paused_until[entry.lane] = time.monotonic() + _REFUSED_RETRY_S
                self._refused(f"{self._base}/{entry.lane}/event", code)
            else:
                self._shared.outbox.delivered(entry)
                if self._paused_until.pop(entry.lane, None) and not self._paused_until:
                    self.refusal, self.announce_due = None, True
        self._answers.clear()

    def _refused(self, topic: str, code: ReasonCode) -> None:
        self.refusal = (
            f"the broker refused {topic}: {code}; let this user write {self._base}/# in its ACL"
        )
        log.warning("%s", self.refusal)

    def _read_message(self, message: MQTTMessage) -> None:
        topic, payload = message.topic, bytes(message.payload)
        if topic == self._status:
            # What arrives before our own `online` is confirmed is older than it.
            self.announce_due |= payload != b"online" and self._status_mid is None
        elif topic == birth_topic(self._settings):
            self.announce_due |= payload == b"online"
        elif payload and self._is_command(topic):  # an empty one only clears a retained one
            try:
                command = parse_command(topic, payload, bool(message.retain), self._cameras)
            except BadCommand as error:
                log.warning("%s", error)
            else:
                self._shared.on_command(*command)

    def _is_command(self, topic: str) -> bool:
        # amqtt sends retained messages that nobody asked for.
        filters = command_filters(self._base) if self._settings.commands else []
        return any(topic_matches_sub(pattern, topic) for pattern in filters)
