"""The real daemon on a really full or read-only file system, and under a jumping clock."""

import json
import subprocess
import threading
import time
from datetime import datetime

import pytest

from edge.outputs.state.journal import Journal
from tests.support.daemon import EDGE_MOTION, Daemon
from tests.support.deliveries import Sender, keys, make_config
from tests.support.delivery_trials import BASE
from tests.support.mosquitto import wait_until
from tests.support.observed import OBSERVED

QUICK_OFF = ("--set", "off_delay_s=0.3")


class SmallDisk:
    """A 1 MB file system on the state folder, seen only by commands that begin with `prefix`."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        script = 'mount -t tmpfs -o size=1m none "$0" && echo mounted && cat'
        self._holder = subprocess.Popen(
            ["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.mounted = self._holder.stdout.readline() == b"mounted\n"
        self.prefix = ["nsenter", "-t", str(self._holder.pid), "-U", "-m", "--preserve-credentials"]

    def run(self, script):
        return subprocess.run([*self.prefix, "sh", "-c", script, self.folder], check=False)

    def events(self):
        command = [*self.prefix, *EDGE_MOTION, "events", "--json", "--state-dir", self.folder]
        return [json.loads(line) for line in subprocess.check_output(command).splitlines()]

    def close(self):
        self._holder.communicate()


@pytest.fixture
def disk(tmp_path):
    disk = SmallDisk(tmp_path / "state")
    if not disk.mounted:
        pytest.skip("this system gives no private mounts")
    yield disk
    disk.close()


def run_on(disk, broker, clip):
    flags = ("--source", clip, "--mqtt", broker.url, *QUICK_OFF)
    return Daemon(disk.folder.parent, *flags, command=[*disk.prefix, *EDGE_MOTION])


def assert_unbroken(events):
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    assert [event["event_type"] for event in events[:4]] == ["start", "end"] * 2


def test_a_disk_that_fills_stops_no_event_and_is_caught_up(disk, broker, doorway):
    heard = broker.subscribe()
    with run_on(disk, broker, doorway) as daemon:
        heard.wait_for_events(1)
        disk.run('cat /dev/zero > "$0/filler" 2>/dev/null')
        daemon.wait_for_log("disk is full; events go out from memory")
        heard.wait_for_events(len(heard.events()) + 3)
        disk.run('rm "$0/filler"')
        assert daemon.stop() == 0
    heard.sync()
    assert_unbroken(heard.events())
    assert [(event["id"], event["delivered"]) for event in disk.events()] == [
        (event["id"], True) for event in heard.events()[::2]
    ]
    assert daemon.log.count("go out from memory") == 1


@pytest.mark.parametrize(
    ("ending", "fault"),
    [
        ("stop", 'mount -o remount,ro "$0"'),
        ("kill", 'rm "$0"/*-shm; mount -o remount,ro "$0"'),
        ("stop", 'cat /dev/zero > "$0/filler" 2>/dev/null'),
    ],
    ids=["read-only", "read-only after a crash", "full"],
)
def test_an_unwritable_disk_still_gives_what_it_holds(disk, broker, doorway, ending, fault):
    heard = broker.subscribe()
    broker.kill()
    with run_on(disk, broker, doorway) as daemon:
        daemon.wait_for_log("connection refused")
        wait_until(lambda: disk.run('test -e "$0/journal.sqlite3"').returncode == 0)
        waiting = wait_until(disk.events)
        getattr(daemon, ending)()
    disk.run(fault)
    broker.start()
    heard.sync()
    stored = len(disk.events())
    with run_on(disk, broker, doorway) as daemon:
        heard.wait_for_events(2 * stored + 2)
        heard.publish(f"{BASE}/camera/armed/set", "OFF")
        heard.wait_for(f"{BASE}/camera/armed", "OFF")
        assert heard.wait_for(f"{BASE}/camera/health").json["outbox"]["storage"] == "memory"
        assert daemon.stop() == 0
    assert heard.events()[0]["id"] == waiting[0]["id"]
    assert_unbroken(heard.events())
    assert "Traceback" not in daemon.log


@pytest.mark.parametrize("call", ["__init__", "write"])
def test_a_disk_that_hangs_holds_up_no_state_event_or_exit(tmp_path, broker, monkeypatch, call):
    heard = broker.subscribe()
    moving, real = threading.Event(), getattr(Journal, call)
    monkeypatch.setattr(Journal, call, lambda *a, **k: moving.wait() and real(*a, **k))
    sender = Sender(make_config(broker.url), tmp_path)
    sender.set_state("porch", "motion", "ON")
    made = sender.send_visits(2)
    heard.wait_for("edge-motion/dev/porch/motion", "ON")
    assert keys(heard.wait_for_events(4)) == keys(made)
    assert_unbroken(heard.events())
    assert (sender.outbox["storage"], sender.outbox["error"]) == ("memory", "the disk has stalled")
    sender.close(0.9)
    heard.wait_for_latest("edge-motion/dev/status", "offline")
    moving.set()


def test_a_corrupt_journal_is_kept_and_events_go_on(tmp_path, broker):
    heard = broker.subscribe()
    (tmp_path / "journal.sqlite3").write_bytes(b"torn" * 5000)
    with Sender(make_config(broker.url), tmp_path) as sender:
        made = sender.send_visits(1)
        assert keys(heard.wait_for_events(2)) == keys(made)
    assert (tmp_path / "journal.sqlite3.corrupt-1").read_bytes() == b"torn" * 5000


def test_an_idle_delivery_writes_nothing_even_across_reconnections(tmp_path, broker):
    heard = broker.subscribe()
    state = tmp_path / "state"

    def files():
        return {path: path.stat().st_mtime_ns for path in (state, *state.iterdir())}

    with Sender(make_config(broker.url), state) as sender:
        sender.send_visits(1)
        heard.wait_for_events(2)
        wait_until(lambda: not sender._outbox.has_unwritten() and list(state.glob("*.json")))
        before = files()
        heard.clear()
        broker.restart()
        sender.set_state("porch", "health", "{}")
        heard.wait_for("edge-motion/dev/status", "online")
        time.sleep(0.5)
        assert files() == before


def test_clock_jumps_bend_no_duration_and_make_nothing_late(tmp_path, broker, doorway):
    heard = broker.subscribe()
    offset = tmp_path / "offset"

    def set_clock(offset_s):
        (tmp_path / "next").write_text(str(offset_s))
        (tmp_path / "next").replace(offset)

    set_clock(-time.time())
    flags = ("--source", doorway, "--mqtt", broker.url, *QUICK_OFF)
    with Daemon(tmp_path, *flags, command=OBSERVED, env={"CLOCK_OFFSET_FILE": str(offset)}):
        heard.wait_for_events(1)
        set_clock(0)
        heard.wait_for_events(3)
        set_clock(-3600)
        events = heard.wait_for_events(6)[:6]
    ages_s = [
        time.time() - datetime.fromisoformat(event["time"].replace("Z", "+00:00")).timestamp()
        for event in events
    ]
    assert events[0]["time"].startswith("1970")
    assert 3600 < ages_s[-1] < 3700
    assert_unbroken(events)
    assert len({event["id"] for event in events}) == 3
    assert not any(event["late"] for event in events)
    assert all(1 < end["end_s"] - end["start_s"] < 3 for end in events[1::2])
