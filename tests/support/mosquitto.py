"""A private Mosquitto on a free loopback port, and a subscriber that records what it hears."""

import getpass
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from paho.mqtt.client import Client, topic_matches_sub
from paho.mqtt.enums import CallbackAPIVersion

DEADLINE_S = 60


def wait_until(condition, what="the condition", timeout_s=DEADLINE_S):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return value


def free_port():
    """Below the range of outgoing connections, one of which could take a stopped server's port."""
    while True:
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", 10_000 + secrets.randbelow(22_000)))
            return probe.getsockname()[1]


def issue_certificate(folder, name, *, signed_by=None, host=None):
    """Write NAME.crt and NAME.key. Without `signed_by` it is an authority of its own."""
    command = ["openssl", "req", "-x509", "-nodes", "-days", "2", "-subj", f"/CN={name}"]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]
    command += ["-keyout", f"{name}.key", "-out", f"{name}.crt"]
    if signed_by:
        command += ["-CA", f"{signed_by}.crt", "-CAkey", f"{signed_by}.key"]
        command += ["-addext", "basicConstraints=CA:FALSE"]
    if host:
        command += ["-addext", f"subjectAltName={host}"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return str(folder / f"{name}.crt"), str(folder / f"{name}.key")


class Mosquitto:
    """`with Mosquitto(tmp_path) as broker:` starts it. Give `broker.url` to the code under test.

    `users` maps names to passwords, and `acl` is the text of an ACL file. With `tls`, clients need
    `ca_file`; with `client_certificates`, also `cert_file` and `key_file`. `subscribe` goes through
    a second port that asks for none of these. With `persistent`, sessions outlive `stop`.
    """

    def __init__(
        self,
        folder,
        *,
        users=None,
        acl=None,
        tls=False,
        client_certificates=False,
        persistent=False,
        options="",
    ):
        self.port, self.open_port = free_port(), free_port()
        while self.open_port == self.port:
            self.open_port = free_port()
        self.folder = Path(folder) / f"mosquitto-{self.port}"
        self.folder.mkdir(parents=True)
        tls = tls or client_certificates
        self.url = f"{'mqtts' if tls else 'mqtt'}://127.0.0.1:{self.port}"
        self._process = None
        self._subscribers = []
        lines = ["per_listener_settings true", f"user {getpass.getuser()}", options]
        lines += ["max_queued_messages 100000"]
        if persistent:
            lines += ["persistence true", f"persistence_location {self.folder}/"]
        lines += [f"listener {self.port} 127.0.0.1", f"allow_anonymous {str(not users).lower()}"]
        if users:
            passwords = self.folder / "passwords"
            passwords.touch(0o600)
            for name, password in users.items():
                subprocess.run(["mosquitto_passwd", "-b", passwords, name, password], check=True)
            lines += [f"password_file {passwords}"]
        if acl is not None:
            (self.folder / "acl").write_text(acl)
            lines += [f"acl_file {self.folder / 'acl'}"]
        if tls:
            self.ca_file, _ = issue_certificate(self.folder, "ca")
            served = issue_certificate(self.folder, "broker", signed_by="ca", host="IP:127.0.0.1")
            self.cert_file, self.key_file = issue_certificate(self.folder, "client", signed_by="ca")
            lines += [f"cafile {self.ca_file}", f"certfile {served[0]}", f"keyfile {served[1]}"]
            lines += [f"require_certificate {str(client_certificates).lower()}"]
        lines += [f"listener {self.open_port} 127.0.0.1", "allow_anonymous true"]
        (self.folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.close()

    def start(self):
        program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        assert program, "Mosquitto is missing; run tests/system/install-programs.sh"
        with (self.folder / "log").open("a") as log:
            self._process = subprocess.Popen(
                [program, "-c", self.folder / "mosquitto.conf"], stdout=log, stderr=log
            )
        wait_until(self._listening, "Mosquitto to listen")
        return self

    def stop(self):
        self._end(signal.SIGTERM)

    def kill(self):
        self._end(signal.SIGKILL)

    def restart(self):
        """Kill it and start it again, with no retained message or session left."""
        self.kill()
        self.start()

    def freeze(self):
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)

    def set_acl(self, text):
        (self.folder / "acl").write_text(text)
        self._process.send_signal(signal.SIGHUP)

    def close(self):
        self.kill()
        for subscriber in self._subscribers:
            subscriber.close()

    def log(self):
        return (self.folder / "log").read_text()

    def subscribe(self, topic="#", **options):
        self._subscribers.append(Subscriber(self.open_port, topic, **options))
        return self._subscribers[-1]

    def retained(self):
        """What a newcomer would be told: each retained topic and its text."""
        newcomer = Subscriber(self.open_port, "#")
        newcomer.sync()
        newcomer.close()
        return {heard.topic: heard.text for heard in newcomer.messages() if heard.retained}

    def _end(self, how):
        if self._process is not None:
            self._process.send_signal(how)
            self._process.wait()
            self._process = None

    def _listening(self):
        assert self._process.poll() is None, self.log()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.open_port)) == 0


class Heard(NamedTuple):
    topic: str
    payload: bytes
    retained: bool
    qos: int
    time_s: float
    """On the monotonic clock."""

    @property
    def text(self):
        return self.payload.decode(errors="replace")

    @property
    def json(self):
        return json.loads(self.payload)


class Subscriber:
    """Subscribed when the constructor returns, and again soon after a broker comes back.

    Every `topic` below may hold wildcards. With a `session` name, the broker keeps its messages.
    """

    def __init__(self, port, topic="#", session=""):
        self._heard = []
        self._subscribed = threading.Event()
        self._client = Client(CallbackAPIVersion.VERSION2, session, clean_session=not session)
        self._client.on_connect = lambda client, *_: client.subscribe(topic, qos=1)
        self._client.on_subscribe = lambda *_: self._subscribed.set()
        self._client.on_disconnect = lambda *_: self._subscribed.clear()
        self._client.on_message = self._record
        self._client.reconnect_delay_set(0.05, 0.05)
        self._client.connect("127.0.0.1", port)
        self._client.loop_start()
        assert self._subscribed.wait(DEADLINE_S), "the broker did not confirm the subscription"

    def _record(self, _client, _data, message):
        self._heard.append(
            Heard(message.topic, message.payload, message.retain, message.qos, time.monotonic())
        )

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()

    def clear(self):
        self._heard = []

    def publish(self, topic, payload, retain=False):
        self._client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(DEADLINE_S)

    def sync(self):
        """Return once all that the broker had for this subscriber has been heard."""
        wait_until(self._subscribed.is_set, "the subscriber to return")
        marker = f"sync/{os.urandom(8).hex()}"
        self._client.subscribe(marker, qos=1)
        self.publish(marker, "")
        self.wait_for(marker)

    def messages(self, topic="#"):
        heard = list(self._heard)
        matching = {name for name in {m.topic for m in heard} if topic_matches_sub(topic, name)}
        return [message for message in heard if message.topic in matching]

    def texts(self, topic):
        return [message.text for message in self.messages(topic)]

    def latest(self, topic):
        return next(reversed(self.texts(topic)), None)

    def events(self, topic="+/+/+/event"):
        """The event messages in order of arrival, without the repeats that QoS 1 allows."""
        first = {}
        for event in (message.json for message in self.messages(topic)):
            first.setdefault((event["id"], event["event_type"]), event)
        return list(first.values())

    def wait_for(self, topic, text=None, timeout_s=DEADLINE_S):
        """The first message heard on the topic, with this text if one is given."""

        def found():
            return next((m for m in self.messages(topic) if text in (None, m.text)), None)

        return wait_until(found, f"{text or 'a message'} on {topic}", timeout_s)

    def wait_for_latest(self, topic, text, timeout_s=DEADLINE_S):
        wait_until(lambda: self.latest(topic) == text, f"{topic} to be {text}", timeout_s)

    def wait_for_events(self, count, topic="+/+/+/event", timeout_s=DEADLINE_S):
        wait_until(lambda: len(self.events(topic)) >= count, f"{count} event messages", timeout_s)
        return self.events(topic)
