"""Commands, Home Assistant's birth, reloads and removals, against Mosquitto."""

import json

import pytest

from tests.support.deliveries import PORCH, SQUARE, Sender, keys, make_config
from tests.support.mosquitto import Mosquitto, wait_until

BASE = "edge-motion/dev"
STATUS = f"{BASE}/status"
DISCOVERY = "homeassistant/device/dev_Camera_porch/config"
PROTOCOLS = pytest.mark.parametrize("protocol", ["5", "3.1.1"])


@PROTOCOLS
def test_only_live_and_well_formed_commands_are_obeyed(broker, tmp_path, caplog, protocol):
    heard = broker.subscribe(STATUS)
    heard.publish(f"{BASE}/porch/armed/set", "OFF", retain=True)
    with Sender(make_config(broker.url, protocol=protocol), tmp_path) as sender:
        heard.wait_for(STATUS, "online")
        for topic, payload in [
            ("porch/armed", b"\xff\xfe"),
            ("porch/armed", b""),
            ("porch/sensitivity", "101"),
            ("porch/sensitivity", "7" * 1_000_000),
            ("porch/sensitivity", "7" * 3_000_000),
            ("yard/armed", "OFF"),
            ("porch/sensitivity", "70"),
            ("porch/armed", "ON"),
        ]:
            heard.publish(f"{BASE}/{topic}/set", payload)
        wait_until(lambda: len(sender.commands) >= 2)
    assert sender.commands == [("porch", "sensitivity", 70), ("porch", "armed", True)]
    for reason in ("retained", "ON or OFF", "1 to 100", "limit of 64 bytes", "unknown camera"):
        assert reason in caplog.text
    assert heard.texts(STATUS).count("online") == 1


def test_commands_and_discovery_can_be_turned_off(broker, tmp_path):
    heard = broker.subscribe()
    with Sender(make_config(broker.url, commands=False), tmp_path) as sender:
        heard.wait_for(STATUS, "online")
        assert "command_topic" not in heard.latest(DISCOVERY)
        heard.publish(f"{BASE}/porch/armed/set", "OFF")
        sender.configure(make_config(broker.url, commands=False, discovery=False))
        heard.wait_for_latest(DISCOVERY, "")
    assert sender.commands == []


@PROTOCOLS
def test_birth_brings_discovery_then_states_then_online(broker, tmp_path, protocol):
    heard = broker.subscribe()
    with Sender(make_config(broker.url, protocol=protocol), tmp_path) as sender:
        sender.set_state("porch", "zone/gate/motion", "ON")
        sender.send_visits(1)
        heard.wait_for_events(2)
        heard.clear()
        heard.publish("homeassistant/status", "online")
        heard.wait_for(STATUS, "online")
        assert [(m.topic, m.text[:7]) for m in heard.messages()[1:]] == [
            (DISCOVERY, '{"devic'),
            (f"{BASE}/porch/motion", "OFF"),
            (f"{BASE}/porch/zone/gate/motion", "ON"),
            (f"{BASE}/porch/problem", "none"),
            (f"{BASE}/porch/available", "offline"),
            (STATUS, "online"),
        ]


def test_what_left_the_config_between_two_runs_leaves_the_broker(broker, tmp_path):
    heard = broker.subscribe()
    with Sender(make_config(broker.url, PORCH | {"yard": {"source": "1"}}), tmp_path):
        heard.wait_for(STATUS, "online")
    assert {"gate", "yard"} <= {level for topic in broker.retained() for level in topic.split("/")}

    smaller = make_config(broker.url, {"porch": {"source": "0"}})
    broker.kill()  # a run that never connects must not forget what is to be removed
    with Sender(smaller, tmp_path) as sender:
        wait_until(lambda: sender.broker["error"])
    broker.start()
    heard.sync()
    heard.clear()
    with Sender(smaller, tmp_path):
        heard.wait_for(STATUS, "online")
    farewell, final = (json.loads(text)["components"] for text in heard.texts(DISCOVERY))
    assert farewell == final | {"zone_gate": {"platform": "binary_sensor"}}
    for topic in (DISCOVERY.replace("porch", "yard"), "+/+/yard/motion", "+/+/+/zone/gate/motion"):
        assert heard.texts(topic) == [""]

    heard.sync()
    heard.clear()
    with Sender(smaller, tmp_path):
        heard.wait_for(STATUS, "online")
    assert "" not in heard.texts("#")


def test_a_reload_moves_to_another_prefix_broker_or_none(broker, tmp_path, capfd):
    heard = broker.subscribe()
    with Mosquitto(tmp_path) as other, Sender(make_config(broker.url), tmp_path) as sender:
        heard.wait_for(STATUS, "online")
        sender.configure(make_config(broker.url, {"porch": PORCH["porch"] | {"sensitivity": 9}}))
        sender.send_visits(1)
        heard.wait_for_events(2)
        sender.configure(make_config(broker.url, topic_prefix="home/cameras"))
        heard.wait_for("home/cameras/dev/status", "online")
        assert sender.topic_prefix == "home/cameras/dev"
        assert heard.texts(STATUS) == ["online", "offline", ""]
        assert not any(topic.startswith(BASE) for topic in broker.retained())

        elsewhere = other.subscribe()
        sender.configure(make_config(other.url))
        made = sender.send_visits(1)
        assert keys(elsewhere.wait_for_events(2)) == keys(made)
        heard.wait_for_latest("home/cameras/dev/status", "offline")

        sender.configure(make_config())
        made = sender.send_visits(1)
        elsewhere.wait_for_latest(STATUS, "offline")
    assert keys(map(json.loads, capfd.readouterr().out.splitlines())) == keys(made)


def test_a_snapshot_that_the_broker_would_hang_up_on_is_left_out(tmp_path, caplog):
    with Mosquitto(tmp_path, options="max_packet_size 20000") as broker:
        heard = broker.subscribe()
        with Sender(make_config(broker.url), tmp_path) as sender:
            heard.wait_for(STATUS, "online")
            sender.send_snapshot("porch", bytes(30_000))
            wait_until(lambda: "raise its max_packet_size" in caplog.text)
            sender.send_snapshot("porch", b"small")
            assert heard.wait_for(f"{BASE}/porch/snapshot").payload == b"small"
            assert heard.texts(STATUS) == ["online"]
            assert f"{BASE}/porch/snapshot" not in broker.retained()


def test_hundreds_of_states_keep_their_order_within_the_brokers_quota(tmp_path):
    zones = {f"z{number}": {"points": SQUARE} for number in range(256)}
    with Mosquitto(tmp_path, options="max_inflight_messages 2") as broker:
        heard = broker.subscribe()
        with Sender(make_config(broker.url, {"porch": {"source": "0", "zones": zones}}), tmp_path):
            heard.wait_for(STATUS, "online")
            assert heard.messages()[-1].topic == STATUS
            assert heard.texts(f"{BASE}/porch/zone/+/motion") == ["OFF"] * 256
