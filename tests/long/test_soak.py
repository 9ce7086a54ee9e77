"""A year's wear in minutes: the real daemon and broker, and a camera on a fast clock."""

import re
import sys
import time
from pathlib import Path

from tests.support.daemon import DEVICE, Daemon
from tests.support.fast_camera import FRAMES_PER_VISIT
from tests.support.mosquitto import Mosquitto, wait_until

EVENTS, RECONNECTIONS = 1000, 200


def footprint(pid):
    """Private MB, threads and descriptors: the least of several looks, to skip passing ones."""
    looks = []
    for _ in range(10):
        process = Path(f"/proc/{pid}")
        # Not the libraries' own pages: the kernel may drop those, which would hide a leak.
        kilobytes = int(re.search(r"RssAnon:\s*(\d+)", (process / "status").read_text())[1])
        counts = (len(list((process / name).iterdir())) for name in ("task", "fd"))
        looks.append((kilobytes / 1000, *counts))
        time.sleep(0.05)
    return tuple(map(min, zip(*looks, strict=True)))


def test_a_million_frames_leave_nothing_behind(tmp_path):
    command = [sys.executable, "-m", "tests.support.fast_camera"]
    with (
        Mosquitto(tmp_path) as broker,
        Daemon(tmp_path, "--source", "0", "--mqtt", broker.url, command=command) as daemon,
    ):
        heard = broker.subscribe()

        def reconnect():
            broker.kill()
            heard.clear()
            time.sleep(1)
            broker.start()
            heard.wait_for(f"edge-motion/{DEVICE}/status", "online")

        def events():
            return max((event["seq"] for event in heard.events()), default=0) // 2

        for _ in range(5):
            reconnect()
        wait_until(lambda: events() >= 10, timeout_s=300)
        before, first = footprint(daemon.process.pid), events()
        for _ in range(RECONNECTIONS):
            reconnect()
        wait_until(lambda: events() >= first + EVENTS, timeout_s=3000)
        after, count = footprint(daemon.process.pid), events() - first
        assert daemon.stop() == 0

    print(f"\n{count * FRAMES_PER_VISIT} frames, {count} events, {RECONNECTIONS} reconnections")
    print(f"private MB, threads, descriptors: {before} before, {after} after")
    assert after[0] - before[0] < 5
    assert after[1:] == before[1:]
