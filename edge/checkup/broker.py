"""A round trip through the broker, which a running daemon and its subscribers do not mind."""

import secrets
import ssl
import time
from collections.abc import Callable
from typing import NamedTuple

from paho.mqtt.client import Client
from paho.mqtt.reasoncodes import ReasonCode

from edge.checkup.finding import Finding
from edge.config.addresses import shown
from edge.config.model import Mqtt
from edge.errors import EdgeMotionError
from edge.outputs.mqtt.client import connect, exchange, make_client
from edge.outputs.mqtt.discovery import base_topic

ANSWER_S = 5.0
_RENEW_DAYS = 14


class BrokerReport(NamedTuple):
    findings: list[Finding]
    available: dict[str, bool]
    """For each camera of a daemon that is online, whether it has frames."""


def check_broker(settings: Mqtt, device: str) -> BrokerReport:
    try:
        # With the daemon's client id, the broker would drop the daemon.
        client = make_client(settings, f"doctor{secrets.token_hex(8)}")
        connect(client, settings)
    except EdgeMotionError as error:
        return BrokerReport([Finding("FAILED", "broker", str(error))], {})
    try:
        probe = _Probe(client, settings, device)
        tls = _check_tls(client)
        findings = [probe.round_trip(), tls]
        if settings.discovery and not findings[0].failed:
            findings += probe.discovery()
        return BrokerReport(findings, probe.available())
    finally:
        client.disconnect()


class _Probe:
    def __init__(self, client: Client, settings: Mqtt, device: str) -> None:
        self._client, self._settings, self._device = client, settings, device
        self._base = base_topic(settings, device)
        self._heard: dict[str, bytes | bytearray] = {}
        self._answers: dict[int, ReasonCode] = {}
        client.on_message = lambda _client, _data, m: self._heard.update({m.topic: m.payload})
        client.on_publish = lambda _client, _data, mid, code, _: self._answers.update({mid: code})

    def round_trip(self) -> Finding:
        base, broker = self._base, shown(self._settings.url)
        # Shaped like a command, so that it passes an ACL that lets the daemon read only those.
        topic = f"{base}/doctor/{secrets.token_hex(4)}/set"
        self._client.subscribe([(name, 0) for name in (f"{base}/status", f"{base}/+/available")])
        self._client.subscribe(topic)
        started = time.monotonic()
        answer = self._publish(topic)
        if answer is None:
            text = f"{broker} did not take a message; see its log, and check its ACL for {base}/#"
        elif answer.is_failure:
            text = f"{broker} refused a message ({answer}); let this user write {base}/# in its ACL"
        elif self._wait(lambda: topic in self._heard):
            took_ms = 1000 * (time.monotonic() - started)
            return Finding("ok", "broker", f"{broker} passed {base}/# back in {took_ms:.0f} ms")
        elif self._settings.protocol != "5":  # 3.1.1 acknowledges a message that its ACL drops
            text = f"{broker} sent nothing back; let this user read and write {base}/# in its ACL"
        elif self._settings.commands:
            text = (
                f"{broker} takes messages but sends none back, so commands will not arrive; "
                f"let this user read {base}/# in its ACL"
            )
            return Finding("warning", "broker", text)
        else:
            return Finding("ok", "broker", f"{broker} takes messages under {base}/#")
        return Finding("FAILED", "broker", text)

    def discovery(self) -> list[Finding]:
        # Home Assistant reads only topics that end in `config`.
        prefix = self._settings.discovery_prefix
        answer = self._publish(f"{prefix}/device/{self._device}/doctor")
        if answer is not None and not answer.is_failure:
            return []
        text = (
            f"the broker refused a message for Home Assistant; let this user write {prefix}/# in "
            "its ACL, or set mqtt.discovery = false"
        )
        return [Finding("warning", "discovery", text)]

    def available(self) -> dict[str, bool]:
        if self._heard.get(f"{self._base}/status") != b"online":
            return {}
        return {
            topic.split("/")[-2]: payload == b"online"
            for topic, payload in self._heard.items()
            if topic.endswith("/available")
        }

    def _publish(self, topic: str) -> ReasonCode | None:
        mid = self._client.publish(topic, b"", qos=1).mid
        self._wait(lambda: mid in self._answers)
        return self._answers.get(mid)

    def _wait(self, done: Callable[[], bool]) -> bool:
        deadline = time.monotonic() + ANSWER_S
        while not done() and (left_s := deadline - time.monotonic()) > 0:
            if not exchange(self._client, left_s):
                break
        return done()


def _check_tls(client: Client) -> Finding:
    link = client.socket()
    if not isinstance(link, ssl.SSLSocket):
        return Finding(
            "note", "TLS", "not in use; on a network that you do not trust, use mqtts://"
        )
    expiry = ssl.cert_time_to_seconds(str((link.getpeercert() or {})["notAfter"]))
    text = f"{link.version()}, verified until {time.strftime('%Y-%m-%d', time.gmtime(expiry))}"
    if expiry - time.time() < _RENEW_DAYS * 86400:
        return Finding("warning", "TLS", f"{text}; renew the broker's certificate")
    return Finding("ok", "TLS", text)
