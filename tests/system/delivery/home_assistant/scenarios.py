"""Home Assistant, Mosquitto and the daemon, set up as docs/home-assistant.md says."""

import asyncio
import json
import logging
import os
import re
import time
from pathlib import Path

import pytest
import yaml
from homeassistant.components.image import async_get_image
from homeassistant.helpers import device_registry, entity_registry
from homeassistant.setup import async_setup_component
from pytest_homeassistant_custom_component.common import MockConfigEntry

from tests.support.daemon import DEVICE, Daemon
from tests.support.mosquitto import Mosquitto

MANUAL = (Path(__file__).parents[4] / "docs/home-assistant.md").read_text()
DOCUMENTED = set(re.findall(r"`(\w+\.porch_\w+)`", MANUAL))
BASE = f"edge-motion/{DEVICE}"
MOTION, GATE = "binary_sensor.porch_motion", "binary_sensor.porch_gate_motion"
ARMED, SENSITIVITY = "switch.porch_armed", "number.porch_sensitivity"
EVENT, SNAPSHOT = "event.porch_event", "image.porch_snapshot"


def example(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


class Home:
    def __init__(self, hass, broker, folder):
        self.hass, self.broker, self.folder = hass, broker, folder
        self.heard = broker.subscribe()
        self.daemon = None
        (folder / "mqtt-password").write_text("secret\n")
        self.config = (
            example("toml")
            .replace("mqtt://homeassistant.local", broker.url)
            .replace('"picamera"', f'"{os.environ["DOORWAY_CLIP"]}"\noff_delay_s = 0.3')
        )

    def write_config(self, text):
        (self.folder / "config.toml").write_text(text)

    async def run(self, config):
        self.write_config(config)
        command = [os.environ["PROJECT_PYTHON"], "-m", "edge"]
        self.daemon = Daemon(self.folder, "--config", self.folder / "config.toml", command=command)
        await self.until(lambda: self.state(MOTION) in ("on", "off"))

    def state(self, entity):
        return getattr(self.hass.states.get(entity), "state", None)

    def entities(self):
        return set(entity_registry.async_get(self.hass).entities)

    def devices(self):
        (entry,) = self.hass.config_entries.async_entries("mqtt")
        registry = device_registry.async_get(self.hass)
        found = device_registry.async_entries_for_config_entry(registry, entry.entry_id)
        return {device.name for device in found}

    async def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, {e: self.state(e) for e in self.entities()}
            await asyncio.sleep(0.02)

    async def becomes(self, entity, state):
        await self.until(lambda: self.state(entity) == state)

    async def call(self, action, entity, **data):
        await self.hass.services.async_call(*action.split("."), {"entity_id": entity, **data}, True)


@pytest.fixture
def expected_lingering_timers():
    return True


@pytest.fixture
async def home(hass, mock_hass_config, socket_enabled, tmp_path, caplog):
    with Mosquitto(tmp_path, users={"edge-motion": "secret"}) as broker:
        data = {"broker": "127.0.0.1", "port": broker.open_port, "protocol": "5"}
        entry = MockConfigEntry(domain="mqtt", data=data, version=1, minor_version=2)
        entry.add_to_hass(hass)
        assert await hass.config_entries.async_setup(entry.entry_id)
        home = Home(hass, broker, tmp_path)
        await home.until(lambda: home.heard.latest("homeassistant/status") == "online")
        yield home
        if home.daemon is not None:
            home.daemon.__exit__()
        await hass.config_entries.async_unload(entry.entry_id)
    # Home Assistant only logs what it dislikes.
    complaints = [
        record.getMessage()
        for record in caplog.get_records("call")
        if record.levelno >= logging.WARNING and record.name.startswith("homeassistant")
        if record.name != "homeassistant.helpers.frame"  # remarks on its own code
    ]
    assert not complaints, "\n".join(complaints)


async def test_entities_follow_the_daemon_and_command_it(home):
    await home.run(home.config)
    await home.until(lambda: home.entities() == DOCUMENTED)
    for state in ("off", "on", "off"):
        await home.becomes(GATE, state)
        await home.becomes(MOTION, state)
    await home.until(lambda: home.hass.states.get(EVENT).attributes["event_type"] == "end")
    assert home.hass.states.get(EVENT).attributes["zones"] == ["gate"]
    await home.becomes("binary_sensor.porch_journal", "off")
    await home.until(lambda: home.state(SNAPSHOT) != "unknown")
    silent = {entity for entity in DOCUMENTED if home.state(entity) in ("unknown", "unavailable")}
    assert silent <= {"sensor.porch_temperature", "binary_sensor.porch_throttled"}
    assert home.state("sensor.porch_problem") == "ok"

    await home.call("number.set_value", SENSITIVITY, value=70)
    await home.becomes(SENSITIVITY, "70")
    await home.call("switch.turn_off", ARMED)
    await home.becomes(ARMED, "off")

    # With the camera disarmed, nothing else can fire the event entity or change these states.
    await home.until(lambda: home.heard.events()[-1]["event_type"] == "end")
    fired = []
    home.hass.bus.async_listen(
        "state_changed", lambda change: fired.append(change.data["new_state"].attributes.get("id"))
    )
    for name, late in (("old", True), ("new", False)):
        message = home.heard.events()[0] | {"id": name, "late": late}
        home.heard.publish(f"{BASE}/porch/event", json.dumps(message))
    await home.until(lambda: "new" in fired)
    assert "old" not in fired
    home.heard.publish(f"{BASE}/porch/available", "offline")
    await home.becomes(MOTION, "unavailable")
    await home.becomes("binary_sensor.porch_camera", "off")
    assert home.state(ARMED) == "off"

    home.daemon.kill()
    await home.until(lambda: {home.state(entity) for entity in DOCUMENTED} == {"unavailable"})
    await home.run(home.config)
    await home.becomes(ARMED, "off")
    assert (home.state(SENSITIVITY), home.state(MOTION)) == ("70", "off")


async def test_removed_zones_and_cameras_disappear(home):
    names = 'name = "Hof {{ 1 + 1 }} \\"Süd\\""\n'
    yard = f'[cameras.yard]\nsource = "{os.environ["DOORWAY_CLIP"]}"\n{names}'
    await home.run(home.config + yard)
    await home.until(lambda: len(home.entities()) == 2 * len(DOCUMENTED) - 2)
    assert home.devices() == {"Porch", 'Hof {{ 1 + 1 }} "Süd"'}

    assert await asyncio.to_thread(home.daemon.stop) == 0
    without_zone = re.sub("zones.*", "", home.config)
    await home.run(without_zone)
    await home.until(lambda: home.entities() == DOCUMENTED - {GATE})
    await home.until(lambda: home.devices() == {"Porch"})

    home.write_config(home.config.replace("[mqtt]", "[mqtt]\ncommands = false"))
    home.daemon.reload()
    read_only = {"binary_sensor.porch_armed", "sensor.porch_sensitivity"}
    await home.until(lambda: home.entities() == DOCUMENTED - {ARMED, SENSITIVITY} | read_only)
    await home.becomes("sensor.porch_sensitivity", "50")
    assert sum(topic.endswith("/config") for topic in home.broker.retained()) == 1


async def test_the_notification_has_this_visitors_picture(home):
    pictures = []

    async def phone(call):
        assert call.data["data"] == {"image": f"/api/image_proxy/{SNAPSHOT}"}
        pictures.append((await async_get_image(home.hass, SNAPSHOT)).content)

    home.hass.services.async_register("notify", "mobile_app_your_phone", phone)
    automation = {"automation": yaml.safe_load(example("yaml"))}
    await home.run(home.config)
    await home.until(lambda: home.state(SNAPSHOT) not in (None, "unknown", "unavailable"))
    assert await async_setup_component(home.hass, "automation", automation)
    await home.until(lambda: len(pictures) >= 2)

    # An event's first picture comes while motion is ON; the one before it, while it was OFF.
    await home.until(lambda: pictures[1] in [m.payload for m in home.heard.messages()])
    during_motion, moving = set(), False
    for message in home.heard.messages(f"{BASE}/porch/+"):
        if message.topic.endswith("/motion"):
            moving = message.text == "ON"
        elif message.topic.endswith("/snapshot") and moving:
            during_motion.add(message.payload)
    assert set(pictures[:2]) <= during_motion

    # A picture that never comes must not be replaced by the last visitor's.
    await home.call("switch.turn_off", ARMED)
    await home.becomes(ARMED, "off")
    await home.until(
        lambda: home.hass.states.get("automation.porch_visitor").attributes["current"] == 0
    )
    await asyncio.sleep(1)  # the last event's best frame
    sent = []
    home.hass.services.async_register("notify", "mobile_app_your_phone", sent.append)
    home.heard.publish(f"{BASE}/porch/motion", "ON")
    await home.until(lambda: sent)
    assert sent[0].data["data"] == {}
