"""Runs the demo, and prints what a subscriber receives."""

import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import tomlkit
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from edge.config.addresses import source_kind
from edge.demo.broker import HOST, embedded_broker
from edge.demo.camera import looping_camera
from edge.errors import ConfigError, EdgeMotionError
from edge.scenes import make_scene, write_clip

Say = Callable[[str], None]

_PAGE_PORT = 8765
_PATIENCE_S = 10


def run_demo(source: str | None, web: bool, say: Say) -> int:
    """Return the daemon's exit status."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="edge-motion-")))
        port = stack.enter_context(embedded_broker())
        if source is None:
            scene, clip = make_scene("demo"), folder / "scene.mp4"
            write_clip(scene, clip)
            say(f"In this scene a light comes on; then, at {scene.visits[0][0]:g} s, a visitor.")
            say("Only the visitor is motion.")
            source = stack.enter_context(looping_camera(clip)) if web else str(clip)
        config = _write_config(folder, source, port, web)
        daemon = [sys.executable, "-m", "edge", "run", "--config", str(config)]
        daemon += ["--state-dir", str(folder)]
        if web:
            address = f"{HOST}:{_page_port()}"
            daemon += ["--web", address]
            say(f"The set-up page: http://{address}/ (Ctrl-C stops the demo)")
        offline = stack.enter_context(_subscriber(port, say))
        # With the page on, the user's clip plays again until they stop it.
        status, interrupted = _run(daemon)
        while web and status == 0 and not interrupted:
            status, interrupted = _run(daemon)
        if status == 0:
            offline.wait(_PATIENCE_S)
        return status


def _write_config(folder: Path, source: str, port: int, web: bool) -> Path:
    try:
        kind = source_kind(source)
    except ValueError as error:
        raise ConfigError(str(error)) from None
    camera = {
        "source": str(Path(source).absolute()) if kind in ("file", "folder") else source,
        "off_delay_s": 2,
        # They are for the page, and go with the temporary folder.
        "save_snapshots": web,
        "save_clips": web and kind in ("file", "stream"),
    }
    settings = {
        "device_id": "demo",
        # The embedded broker does not speak MQTT 5.
        "mqtt": {"url": f"mqtt://{HOST}:{port}", "protocol": "3.1.1", "discovery": False},
        "cameras": {"porch": camera},
    }
    path = folder / "config.toml"
    path.write_text(tomlkit.dumps(settings), encoding="utf-8")
    return path


def _page_port() -> int:
    """The usual port, so that a bookmark works; any other if that is taken."""
    try:
        probe = socket.create_server((HOST, _PAGE_PORT))
    except OSError:
        probe = socket.create_server((HOST, 0))
    with probe:
        return int(probe.getsockname()[1])


def _run(command: list[str]) -> tuple[int, bool]:
    """Return the exit status, and whether the user asked for the stop."""
    stop = threading.Event()
    with subprocess.Popen(command) as daemon:

        def pass_on(*_: object) -> None:
            stop.set()
            daemon.terminate()

        signal.signal(signal.SIGINT, pass_on)
        signal.signal(signal.SIGTERM, pass_on)
        return daemon.wait(), stop.is_set()


@contextmanager
def _subscriber(port: int, say: Say) -> Iterator[threading.Event]:
    """Yield an event that is set while the daemon's last word is `offline`."""
    subscribed, offline = threading.Event(), threading.Event()

    def show(_client: Client, _data: object, message: MQTTMessage) -> None:
        if not message.topic.endswith("/health"):
            say(f"{message.topic} {message.payload.decode()}")
        if message.topic.endswith("/status"):
            offline.set() if message.payload == b"offline" else offline.clear()

    client = Client(CallbackAPIVersion.VERSION2)
    client.on_connect = lambda *_: client.subscribe("edge-motion/#", qos=1)  # type: ignore[assignment]
    client.on_subscribe = lambda *_: subscribed.set()
    client.on_message = show
    client.connect(HOST, port)
    client.loop_start()
    try:
        if not subscribed.wait(_PATIENCE_S):
            raise EdgeMotionError("the demo's broker does not answer; run the demo again")
        say(f"A subscriber to edge-motion/# at {HOST}:{port} receives (health left out):")
        yield offline
    finally:
        client.disconnect()
        client.loop_stop()
