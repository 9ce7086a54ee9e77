"""The main job and the daemon's life, against Mosquitto."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from edge.demo.camera import looping_camera
from edge.scenes import Scene, actors, make_scene, nuisances, write_clip
from tests.support.daemon import DEVICE, Daemon, edge_motion
from tests.support.mosquitto import free_port, wait_until

BASE = f"edge-motion/{DEVICE}"
WHOLE_VIEW = "[[0, 0], [1, 0], [1, 1], [0, 1]]"


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder, size = tmp_path_factory.mktemp("clips"), (320, 240)
    pacing = actors.walker([(0, 0.1, 0.8), (4, 0.9, 0.8), (8, 0.1, 0.8)])
    write_clip(Scene(8, (pacing, nuisances.sensor_noise(2)), size=size), folder / "busy.mp4")
    write_clip(Scene(8, (nuisances.sensor_noise(2),), size=size), folder / "still.mp4")
    write_clip(make_scene("demo", size=size), folder / "demo.mp4")
    return folder


@pytest.fixture
def busy(clips):
    with looping_camera(clips / "busy.mp4") as url:
        yield url


@pytest.fixture
def still(clips):
    with looping_camera(clips / "still.mp4") as url:
        yield url


def timeline(events):
    keys = ("start_s", "fired_s", "end_s", "box", "area", "seq", "reason")
    return [[event[key] for key in keys] for event in events if event["event_type"] == "end"]


def test_a_file_plays_to_a_subscriber_and_scan_agrees(tmp_path, broker, clips):
    heard, clip = broker.subscribe(), clips / "demo.mp4"
    with Daemon(tmp_path, "--source", clip, "--mqtt", broker.url) as daemon:
        assert daemon.wait() == 0
    heard.wait_for_latest(f"{BASE}/status", "offline")
    start, end = heard.events()
    visit = make_scene("demo").visits[0]
    assert start["id"] == end["id"]
    assert visit[0] <= start["fired_s"] <= visit[0] + 1
    assert heard.texts(f"{BASE}/camera/motion") == ["OFF", "ON", "OFF"]
    assert BASE in daemon.log
    health = heard.messages(f"{BASE}/camera/health")[-1].json
    assert 5 < health["fps"] < 15
    assert health["dropped"] == 0
    scanned = map(json.loads, edge_motion("scan", "--json", clip).stdout.splitlines())
    assert timeline(scanned) == timeline([end])


def test_sigterm_ends_the_event_and_says_offline(tmp_path, broker, busy):
    heard = broker.subscribe()
    with Daemon(tmp_path, "--source", busy, "--mqtt", broker.url) as daemon:
        heard.wait_for(f"{BASE}/camera/motion", "ON")
        assert daemon.stop() == 0
    heard.wait_for_latest(f"{BASE}/status", "offline")
    assert [event["reason"] for event in heard.events()] == [None, "shutdown"]
    assert broker.retained()[f"{BASE}/camera/motion"] == "OFF"


def test_commands_apply_and_outlive_a_restart(tmp_path, broker, busy):
    heard, flags = broker.subscribe(), ("--source", busy, "--mqtt", broker.url)
    with Daemon(tmp_path, *flags) as daemon:
        heard.wait_for(f"{BASE}/camera/motion", "ON")
        heard.publish(f"{BASE}/camera/sensitivity/set", "70")
        heard.publish(f"{BASE}/camera/armed/set", "OFF")
        assert heard.wait_for_events(2)[1]["reason"] == "disarmed"
        heard.wait_for_latest(f"{BASE}/camera/motion", "OFF")
        daemon.stop()
    heard.wait_for_latest(f"{BASE}/status", "offline")
    heard.clear()
    with Daemon(tmp_path, *flags) as daemon:
        heard.wait_for(f"{BASE}/camera/available", "online")
        time.sleep(2)
        assert heard.texts(f"{BASE}/camera/armed") == ["OFF"]
        assert heard.texts(f"{BASE}/camera/sensitivity") == ["70"]
        assert heard.events() == []
        heard.publish(f"{BASE}/camera/armed/set", "ON")
        assert heard.wait_for_events(1)[0]["seq"] == 3
        daemon.stop()
    with Daemon(tmp_path, *flags, "--set", "sensitivity=40"):
        heard.wait_for_latest(f"{BASE}/camera/sensitivity", "40")


def test_reload_changes_only_what_changed(tmp_path, broker, busy, still):
    heard, config = broker.subscribe(), tmp_path / "config.toml"
    porch = f'[mqtt]\nurl = "{broker.url}"\n[cameras.porch]\nsource = "{busy}"\n'
    config.write_text(f'{porch}[cameras.yard]\nsource = "{still}"\n')
    with Daemon(tmp_path, "--config", config) as daemon:
        heard.wait_for(f"{BASE}/porch/motion", "ON")
        heard.wait_for(f"{BASE}/yard/available", "online")

        config.write_text(f"{porch}sensitivty = 3\n")
        daemon.reload()
        daemon.wait_for_log("keeping the old config")
        assert broker.retained()[f"{BASE}/yard/available"] == "online"

        config.write_text(
            f'{porch}zones.all.points = {WHOLE_VIEW}\n[cameras.shed]\nsource = "{busy}"'
        )
        daemon.reload()
        heard.wait_for(f"{BASE}/porch/zone/all/motion", "ON")
        heard.wait_for(f"{BASE}/shed/motion", "ON")
        wait_until(lambda: not any("/yard/" in topic for topic in broker.retained()))
        # The porch's one event ran on through both reloads.
        assert len(heard.events(f"{BASE}/porch/event")) == 1
        assert "offline" not in heard.texts(f"{BASE}/porch/available")[1:]


def test_a_new_aspect_ratio_warns_about_the_zones(tmp_path, broker, still):
    heard, config = broker.subscribe(), tmp_path / "config.toml"
    config.write_text(f'[cameras.a]\nsource = "{still}"\nzones.all.points = {WHOLE_VIEW}\n')
    with Daemon(tmp_path, "--config", config, "--mqtt", broker.url) as daemon:
        heard.wait_for(f"{BASE}/a/available", "online")
        assert "aspect" not in daemon.log
        config.write_text(config.read_text() + "rotate = 90\n")
        daemon.reload()
        daemon.wait_for_log("a: the aspect ratio has changed")


def test_the_watchdog_hears_only_from_a_turning_loop(tmp_path, still):
    hang = tmp_path / "hang"
    faulty = f"""
import os, time, edge.cli, edge.pipeline
step = edge.pipeline.Pipeline.step
edge.pipeline.Pipeline.step = lambda *a: time.sleep(999) if os.path.exists("{hang}") else step(*a)
edge.cli.main()"""
    address = f"edge-motion-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{address}")
        systemd.settimeout(60)
        options = {
            "env": {"NOTIFY_SOCKET": f"@{address}"},
            "command": [sys.executable, "-c", faulty],
        }
        with Daemon(tmp_path, "--source", still, **options):
            assert [systemd.recv(99) for _ in range(3)] == [b"READY=1", *[b"WATCHDOG=1"] * 2]
            hang.touch()
            systemd.settimeout(3)
            with pytest.raises(TimeoutError):
                for _ in range(10):
                    systemd.recv(99)


def test_an_idle_daemon_writes_nothing(tmp_path, broker, still):
    heard = broker.subscribe()
    with Daemon(tmp_path, "--source", still, "--mqtt", broker.url) as daemon:
        health = f"{BASE}/camera/health"
        heard.wait_for(f"{BASE}/camera/available", "online")
        heard.wait_for(health)
        time.sleep(2)

        def written():
            files = {path: path.stat().st_mtime_ns for path in daemon.state_dir.rglob("*")}
            counters = Path(f"/proc/{daemon.process.pid}/io").read_text().splitlines()
            return files, daemon.log, [line for line in counters if "write_bytes" in line]

        before, reports = written(), len(heard.messages(health))
        wait_until(lambda: len(heard.messages(health)) > reports)
        assert written() == before


def test_a_lasting_fault_is_one_line_without_its_password(tmp_path):
    broker, camera = (f"admin:hunter2@127.0.0.1:{free_port()}" for _ in range(2))
    with Daemon(tmp_path, "--source", f"rtsp://{camera}/a", "--mqtt", f"mqtt://{broker}") as daemon:
        wait_until(lambda: daemon.log.count("refused") >= 2)
        time.sleep(5)
        assert daemon.stop() == 0
    assert daemon.log.count("refused") == 2
    assert "hunter2" not in daemon.log


def test_the_demo_with_its_page_keeps_running():
    from urllib.request import urlopen

    command = [sys.executable, "-m", "edge", "demo", "--web"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            url = next(line for line in demo.stdout if "http://" in line).split()[3]
            visits = (line for line in demo.stdout if line.endswith("/porch/motion ON\n"))
            assert next(visits) and next(visits)
            with urlopen(url) as page:
                assert b"<title>" in page.read()
        finally:
            demo.terminate()
        assert "status offline" in demo.stdout.read()
    assert demo.returncode == 0
