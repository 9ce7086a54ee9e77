"""The broker is down, killed, frozen or restarted empty; the daemon is killed or paused."""

import signal
import time

from edge.outputs.state import journal
from tests.support.daemon import Daemon
from tests.support.deliveries import Sender, keys, make_config, visit
from tests.support.delivery_trials import BASE, kill_the_daemon, restart_the_broker_under_a_fleet
from tests.support.mosquitto import wait_until

STATUS, MOTION = "edge-motion/dev/status", "edge-motion/dev/porch/motion"


def test_down_at_start_brings_late_events_and_no_on(broker, tmp_path, monkeypatch):
    heard = broker.subscribe()
    broker.kill()
    with Sender(make_config(broker.url), tmp_path) as sender:
        sender.set_state("porch", "motion", "ON")
        made = sender.send_visits(40)
        sender.set_state("porch", "motion", "OFF")
        sender.send_snapshot("porch", b"old")
        wait_until(lambda: sender.broker["error"] and sender.outbox["waiting"] == 80)
        monkeypatch.setattr(
            journal, "_uptime_s", lambda: time.clock_gettime(time.CLOCK_BOOTTIME) + 11
        )
        broker.start()
        events = heard.wait_for_events(80)
        wait_until(lambda: sender.outbox["waiting"] == 0)
    assert keys(events) == keys(made)
    assert all(event["late"] for event in events)
    assert set(heard.texts(MOTION)) == {"OFF"}
    assert heard.texts("+/+/+/snapshot") == []


def test_killed_mid_event_and_restarted_empty(broker, tmp_path):
    heard = broker.subscribe()
    start, end = visit()
    with Sender(make_config(broker.url), tmp_path) as sender:
        sender.set_state("porch", "available", "online")
        sender.set_state("porch", "motion", "ON")
        sender.send_event(start)
        heard.wait_for_events(1)
        before = broker.retained()
        assert (before[STATUS], before[MOTION]) == ("online", "ON")
        broker.restart()
        wait_until(lambda: broker.retained() == before, "discovery and the true state")

        broker.kill()
        sender.set_state("porch", "motion", "OFF")
        sender.send_event(end)
        broker.start()
        assert keys(heard.wait_for_events(2)) == keys([start, end])
        assert broker.retained() == before | {MOTION: "OFF"}
    assert broker.retained()[STATUS] == "offline"


def test_frozen(broker, tmp_path):
    heard = broker.subscribe()
    with Sender(make_config(broker.url, keepalive_s=1), tmp_path) as sender:
        heard.wait_for(STATUS, "online")
        broker.freeze()
        sender.set_state("porch", "motion", "ON")
        made = sender.send_visits(3)
        for _ in range(200):
            sender.send_snapshot("porch", bytes(1_000_000))
            time.sleep(0.002)
        wait_until(lambda: not sender.broker["connected"])
        sender.set_state("porch", "motion", "OFF")
        broker.thaw()
        assert keys(heard.wait_for_events(6)) == keys(made)
        heard.wait_for_latest(STATUS, "online")
        heard.wait_for_latest(MOTION, "OFF")
        assert len(heard.messages("+/+/+/snapshot")) < 20  # what the kernel's buffers took


def test_close_gives_up_on_a_frozen_broker_and_keeps_the_events(broker, tmp_path):
    heard = broker.subscribe()
    sender = Sender(make_config(broker.url), tmp_path)
    heard.wait_for(STATUS, "online")
    broker.freeze()
    made = sender.send_visits(2)
    sender.close(1)
    wait_until(lambda: not sender._keeper._thread.is_alive())
    broker.thaw()
    heard.wait_for_latest(STATUS, "offline")
    with Sender(make_config(broker.url), tmp_path):
        assert keys(heard.wait_for_events(4)) == keys(made)


def test_a_late_will_is_corrected(broker, tmp_path):
    heard = broker.subscribe()
    with Sender(make_config(broker.url), tmp_path) as sender:
        sender.send_visits(1)
        heard.wait_for_events(2)
        heard.publish(STATUS, "offline", retain=True)
        wait_until(lambda: heard.texts(STATUS) == ["online", "offline", "online"])


def test_twins_are_told_to_get_ids_of_their_own(broker, tmp_path, caplog):
    config = make_config(broker.url)
    with Sender(config, tmp_path / "a"), Sender(config, tmp_path / "b"):
        wait_until(lambda: "the same device_id" in caplog.text)


def test_a_paused_daemon_goes_offline_and_returns(broker, tmp_path, doorway):
    heard = broker.subscribe()
    flags = ("--source", doorway, "--mqtt", broker.url, "--set", "mqtt.keepalive_s=1")
    with Daemon(tmp_path, *flags) as daemon:
        heard.wait_for(f"{BASE}/camera/motion", "ON")
        daemon.process.send_signal(signal.SIGSTOP)
        heard.wait_for_latest(f"{BASE}/status", "offline")
        daemon.process.send_signal(signal.SIGCONT)
        heard.wait_for_latest(f"{BASE}/status", "online")
        assert daemon.stop() == 0
    heard.wait_for_latest(f"{BASE}/status", "offline")
    assert heard.latest(f"{BASE}/camera/motion") == "OFF"
    assert heard.events()[-1]["event_type"] == "end"


def test_a_few_kills(tmp_path):
    kill_the_daemon(tmp_path, kills=3)


def test_a_small_fleet(tmp_path):
    restart_the_broker_under_a_fleet(tmp_path, count=12)
