"""Two trials that the system tests run small and the long tests at full size."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

from edge import device
from tests.support.daemon import DEVICE, Daemon
from tests.support.deliveries import Sender, keys, make_config
from tests.support.mosquitto import Mosquitto, wait_until
from tests.support.observed import OBSERVED, write_busy_doorway

BASE = f"edge-motion/{DEVICE}"


def kill_the_daemon(folder, kills, seed=0):
    """SIGKILL the real daemon at random moments. In every other life the broker is down."""
    chance = random.Random(seed)
    clip = write_busy_doorway(folder / "doorway.mp4", 60)
    decided, owed = [], []
    with Mosquitto(folder) as broker:
        heard = broker.subscribe()
        flags = ("--source", clip, "--mqtt", broker.url, "--set", "off_delay_s=0.3")
        for life in range(kills):
            if outage := life % 2:
                heard.sync()
                broker.kill()
            with Daemon(folder, *flags, command=OBSERVED) as daemon:
                if life % 5 == 4:
                    time.sleep(chance.uniform(0, 1.5))  # in the midst of starting
                else:
                    wait_until(lambda: daemon.printed, "an event")
                    time.sleep(chance.uniform(0, 3.5))
                killed_s = time.monotonic()
                daemon.kill()
            decided += daemon.printed
            owed += [told for told in daemon.printed if told["decided_s"] < killed_s - 1]
            if outage:
                broker.start()
                heard.sync()
            else:
                wait_until(lambda: heard.latest(f"{BASE}/status") != "online", "the will")

        # The last life sees an empty view, so only a stale ON could be ON.
        still = write_busy_doorway(folder / "still.mp4", 60, period_s=100)
        before = len(heard.messages())
        with Daemon(folder, "--source", still, "--mqtt", broker.url) as daemon:
            wait_until(lambda: _nothing_waits(heard.messages()[before:]), "an empty outbox")
            states = {m.topic: m.text for m in heard.messages() if m.topic.endswith("motion")}
            assert set(states.values()) == {"OFF"}
            assert daemon.stop() == 0
        heard.sync()

    events = heard.events()
    assert owed
    assert set(keys(owed)) <= set(keys(events))
    told = set(keys(decided))
    arrived = keys(event for event in events if event["reason"] != "crash")
    assert arrived == [key for key in keys(decided) if key in set(arrived)]
    assert all((event["id"], "start") in told for event in events)
    assert [event["event_type"] for event in events] == ["start", "end"] * (len(events) // 2)
    assert [event["id"] for event in events[::2]] == [event["id"] for event in events[1::2]]
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    _assert_never_online_with_a_stale_on(heard)
    return {
        "kills": kills,
        "messages decided": len(decided),
        "of them over 1 s before a kill": len(owed),
        "decided but not received": len(told - set(keys(events))),
        "ends by reason": dict(Counter(event["reason"] for event in events[1::2])),
        "repeats": len(heard.messages(f"{BASE}/+/event")) - len(events),
    }


def _nothing_waits(messages):
    healths = [message.json for message in messages if message.topic.endswith("/health")]
    return healths and healths[-1]["outbox"]["waiting"] == 0


def _assert_never_online_with_a_stale_on(heard):
    fresh = False
    for message in heard.messages(f"{BASE}/#"):
        if message.topic.endswith("/motion"):
            fresh = True
        elif message.topic.endswith("/status"):
            assert message.text == "offline" or fresh
            fresh = False


def restart_the_broker_under_a_fleet(folder, count):
    """Boards from one image, which differ only in their serial number, as threads."""
    with Mosquitto(folder) as broker:
        # The only subscriber: a later one would get descriptors too high for paho's select().
        heard = broker.subscribe()
        config = make_config(broker.url)
        names = [_device_id(folder, config, serial) for serial in range(count)]
        assert names == [_device_id(folder, config, serial) for serial in range(count)]
        assert len(set(names)) == count
        fleet = [Sender(config, folder / name, name) for name in names]
        try:
            made = [board.send_visits(1) for board in fleet]
            heard.wait_for_events(2 * count, timeout_s=180)
            broker.kill()
            for board, own in zip(fleet, made, strict=True):
                own += board.send_visits(2)
            time.sleep(3)
            restarted_s = time.monotonic()
            broker.start()
            for board, own in zip(fleet, made, strict=True):
                own += board.send_visits(1)
            events = heard.wait_for_events(8 * count, timeout_s=180)
            afresh = {m.topic: m.text for m in heard.messages() if m.time_s > restarted_s}
        finally:
            with ThreadPoolExecutor(20) as pool:
                list(pool.map(lambda board: board.close(20), fleet))

    for name, own in zip(names, made, strict=True):
        assert keys(event for event in events if event["device"] == name) == keys(own)
        assert afresh[f"edge-motion/{name}/status"] == "online"
    assert sum(topic.startswith("homeassistant/") for topic in afresh) == count
    assert "already connected" not in broker.log()
    returns = [
        message.time_s - restarted_s
        for message in heard.messages("edge-motion/+/status")
        if message.text == "online" and message.time_s > restarted_s
    ]
    assert max(returns) - min(returns) > 0.3
    return {
        "devices": len(set(names)),
        "messages made": 8 * count,
        "received": len(events),
        "back online after (s)": (round(min(returns), 1), round(max(returns), 1)),
        "most returns in one second": max(Counter(int(moment) for moment in returns).values()),
    }


def _device_id(folder, config, serial):
    sysfs = folder / "sysfs"
    path = sysfs / "firmware/devicetree/base/serial-number"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"10000000{0x3F9A0000 + serial:08x}\0")
    with patch.object(device, "SYSFS", sysfs):
        return device.device_id(config)
