"""What is said during one connection to the broker, from its first word to its last."""

import logging
import socket
import time
from collections.abc import Mapping
from typing import NamedTuple

from paho.mqtt.client import MQTTMessage, topic_matches_sub

from edge.config.model import Camera, Mqtt
from edge.outputs.mqtt.channel import Answer, Channel, Outgoing
from edge.outputs.mqtt.commands import BadCommand, OnCommand, command_filters, parse_command
from edge.outputs.mqtt.discovery import Document, base_topic, birth_topic, describe
from edge.outputs.mqtt.footprint import Footprint
from edge.outputs.mqtt.states import States
from edge.outputs.state.journal import Entry
from edge.outputs.state.outbox import Outbox

log = logging.getLogger(__name__)

_REFUSED_RETRY_S = 5.0


class Shared(NamedTuple):
    """What lasts from one session to the next."""

    device: str
    states: States
    outbox: Outbox
    footprint: Footprint
    on_command: OnCommand


class Session:
    """For one thread, but for `refusal`."""

    def __init__(self, settings: Mqtt, shared: Shared) -> None:
        """Connects. Raises BrokerError or ConfigError."""
        self.refusal: str | None = None
        self._settings = settings
        self._shared = shared
        self._base = base_topic(settings, shared.device)
        self._online = Outgoing(f"{self._base}/status", b"online", retain=True)
        self._offline = self._online._replace(payload=b"offline")
        self._commands = command_filters(self._base) if settings.commands else []
        self._cameras: Mapping[str, Camera] = {}
        self._announce_due = True
        self._announcing = False
        self._said_goodbye = False
        # All by topic.
        self._events_out: dict[str, Entry] = {}
        self._paused_until: dict[str, float] = {}
        self._refused: dict[str, str] = {}

        self._channel = Channel(settings, self._base.replace("/", "-"), will=self._offline)
        # Our own status too: a broker may publish the will of the last connection late.
        birth = [birth_topic(settings)] if settings.discovery else []
        self._channel.subscribe([self._online.topic, *birth, *self._commands])

    def send(self, cameras: Mapping[str, Camera], *, events: bool) -> None:
        """Send what is due, the most urgent first, and no faster than the broker reads."""
        channel, states = self._channel, self._shared.states
        if cameras is not self._cameras:
            # Most reloads, and each drag of a slider on the page, change no topic or entity.
            self._announce_due |= self._outline(cameras) != self._outline(self._cameras)
            self._cameras = cameras
        if not channel.ready:
            return
        if self._announce_due and not self._announcing:
            self._announce()
        self._send_states()
        if events:
            self._send_events()
        while channel.ready and (snapshot := states.take_snapshot()):
            channel.send(Outgoing(f"{self._base}/{snapshot[0]}", snapshot[1], qos=0))

    def receive(self, timeout_s: float, wake: socket.socket | None = None) -> bool:
        """Wait for the broker or for `wake`. False once the connection is gone."""
        alive, news = self._channel.receive(timeout_s, wake)
        for item in news:
            if isinstance(item, Answer):
                self._read_answer(item)
            else:
                self._read_message(item)
        return alive

    @property
    def flushed(self) -> bool:
        """Whether nothing is left to send, other than events that the broker refuses."""
        refused = {topic.split("/")[-2] for topic in self._paused_until}
        waiting = self._shared.outbox.pending(printed=False, ignoring=refused)
        return self._channel.settled and not waiting

    def say_goodbye(self, deadline: float) -> None:
        self._send_states()
        self._channel.send(self._offline)
        while not self._said_goodbye and time.monotonic() < deadline:
            if not self.receive(deadline - time.monotonic()):
                return

    def close(self) -> None:
        self._channel.close(with_will=not self._said_goodbye)
        self._shared.states.stop_following()

    def _outline(self, cameras: Mapping[str, Camera]) -> list[Document]:
        return [describe(self._settings, self._shared.device, *item) for item in cameras.items()]

    def _announce(self) -> None:
        self._announce_due, self._announcing = False, True
        for topic, document in self._shared.footprint.announcements(self._settings, self._cameras):
            self._channel.send(Outgoing(topic, document, retain=True))
        self._send_states(everything=True)
        # After the states, so that an ON left by a crash is never believed.
        self._channel.send(self._online)

    def _send_states(self, *, everything: bool = False) -> None:
        for topic, payload in self._shared.states.take_changes(everything=everything):
            # At QoS 0 the subscriber would not answer an ON, and Mosquitto would hold the event
            # after it for 40 ms (Nagle's algorithm). At QoS 1, health would fill the queue that
            # a broker keeps for an absent subscriber, and crowd out events.
            qos = 0 if topic.endswith("/health") else 1
            self._channel.send(Outgoing(f"{self._base}/{topic}", payload.encode(), True, qos))

    def _send_events(self) -> None:
        # One at a time for each camera, so that a refusal cannot upset the order.
        for entry in self._shared.outbox.heads(printed=False):
            topic = f"{self._base}/{entry.lane}/event"
            due = time.monotonic() >= self._paused_until.get(topic, 0)
            if due and topic not in self._events_out and self._channel.ready:
                self._events_out[topic] = entry
                self._channel.send(Outgoing(topic, entry.payload()))

    def _read_answer(self, answer: Answer) -> None:
        topic = answer.message.topic
        self._note_refusal(topic, answer.refusal)
        if answer.message is self._offline:
            self._said_goodbye = True
        elif answer.message is self._online:
            self._announcing = False
            if not self._refused:
                self._shared.footprint.confirm()
        elif (entry := self._events_out.pop(topic, None)) is None:
            return
        elif answer.refusal is not None:
            self._paused_until[topic] = time.monotonic() + _REFUSED_RETRY_S
        else:
            self._shared.outbox.delivered(entry)
            # If the ACL has just been mended, the states are missing too.
            self._announce_due |= self._paused_until.pop(topic, None) is not None

    def _note_refusal(self, topic: str, refusal: str | None) -> None:
        if refusal is None:
            self._refused.pop(topic, None)
        else:
            tree = topic.rsplit("/", 2)[0] if topic.endswith("/config") else self._base
            text = f"the broker refused a message ({refusal}); "
            text += f"let this user write {tree}/# in its ACL"
            if text not in self._refused.values():
                log.warning("%s", text)
            self._refused[topic] = text
        self.refusal = next(iter(self._refused.values()), None)

    def _read_message(self, message: MQTTMessage) -> None:
        topic, payload = message.topic, bytes(message.payload)
        if topic == self._online.topic:
            # What arrives before our own `online` is confirmed is older than it.
            self._announce_due |= payload != b"online" and not self._announcing
        elif topic == birth_topic(self._settings):
            self._announce_due |= payload == b"online"
        # An empty command only clears a retained one; and amqtt sends topics that nobody asked for.
        elif payload and any(topic_matches_sub(pattern, topic) for pattern in self._commands):
            try:
                command = parse_command(topic, payload, bool(message.retain), self._cameras)
            except BadCommand as error:
                log.warning("%s", error)
            else:
                self._shared.on_command(*command)
