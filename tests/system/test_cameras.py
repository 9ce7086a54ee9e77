"""The real daemon and Mosquitto, with cameras that fail."""

import json
import time
from dataclasses import replace
from pathlib import Path

import pytest

import tests.support.video
from edge.scenes import make_scene, write_clip
from edge.scenes.actors import across, walker
from edge.scenes.nuisances import sensor_noise
from tests.support.daemon import DEVICE, Daemon, wait_until
from tests.support.mediamtx import RtspCamera
from tests.support.mosquitto import Mosquitto

PASSWORD = "p@ss#w%41/rd é+?&"  # MediaMTX refuses a colon; the HTTP tests have one
FAKE_PI = Path(tests.support.video.__file__).with_name("fake_pi")


def topic(camera, name):
    return f"edge-motion/{DEVICE}/{camera}/{name}"


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder, quiet = tmp_path_factory.mktemp("clips"), make_scene("quiet", size=(320, 240))
    scenes = {
        "quiet": replace(quiet, seconds=2),
        "visit": replace(quiet, seconds=4, layers=(walker(across((0, 4), 0.8)), sensor_noise())),
        "elsewhere": replace(quiet, seconds=2, size=(480, 270), seed=5),
    }
    for name, scene in scenes.items():
        write_clip(scene, folder / f"{name}.mp4")
    return {name: folder / f"{name}.mp4" for name in scenes}


def configure(folder, broker, **cameras):
    lines = [f'mqtt.url = "{broker.url}"']
    for key, settings in cameras.items():
        lines += [f"cameras.{key}.{name} = {json.dumps(value)}" for name, value in settings.items()]
    (folder / "config.toml").write_text("\n".join(lines))
    return folder / "config.toml"


def test_a_punctuated_password_works_and_a_wrong_one_is_named_but_not_shown(tmp_path, clips):
    with Mosquitto(tmp_path) as broker, RtspCamera(tmp_path, login=("admin", PASSWORD)) as camera:
        camera.show(clips["quiet"], loop=True)
        heard = broker.subscribe()
        right = {"source": camera.url, "username": "admin", "password": PASSWORD, "off_delay_s": 1}
        wrong = {"source": camera.url.replace("//", "//admin:hunter2@")}
        with Daemon(tmp_path, "--config", configure(tmp_path, broker, a=right, b=wrong)) as daemon:
            heard.wait_for(topic("a", "available"), "online")
            camera.then_show(clips["visit"])
            start, end = heard.wait_for_events(2)
            daemon.wait_for_log("the login was refused; check username and password")
            assert daemon.stop() == 0
    assert (start["camera"], end["id"], end["reason"]) == ("a", start["id"], "quiet")
    assert end["end_s"] - end["start_s"] == pytest.approx(3.5, abs=1)
    assert daemon.log.count("refused") == 1
    said = daemon.log + "".join(heard.texts("#"))
    assert not any(secret in said for secret in ("hunter2", "p@ss", "p%40ss"))


def test_a_camera_that_hangs_vanishes_and_changes_size_disturbs_no_other(tmp_path, clips):
    with Mosquitto(tmp_path) as broker, RtspCamera(tmp_path) as bad, RtspCamera(tmp_path) as good:
        heard, available = broker.subscribe(), topic("bad", "available")

        def goes_offline_in_time(fault):
            heard.wait_for_latest(available, "online")
            began = time.monotonic()
            fault()
            heard.wait_for_latest(available, "offline")
            took_s = heard.messages(available)[-1].time_s - began
            print(f"offline {took_s:.1f} s after {fault.__name__}")
            assert took_s < 10

        bad.show(clips["quiet"], loop=True)
        good.show(clips["quiet"], loop=True)
        cameras = {"bad": {"source": bad.url}, "good": {"source": good.url, "off_delay_s": 1}}
        with Daemon(tmp_path, "--config", configure(tmp_path, broker, **cameras)) as daemon:
            heard.wait_for(available, "online")
            heard.wait_for(topic("good", "available"), "online")
            bad.then_show(clips["visit"])
            heard.wait_for(topic("bad", "motion"), "ON")
            good.then_show(clips["visit"])
            goes_offline_in_time(bad.freeze)
            heard.wait_for_latest(topic("bad", "motion"), "OFF")
            heard.wait_for_events(2, topic("good", "event"))

            bad.kill()
            daemon.wait_for_log("connection refused")
            bad.start().show(clips["elsewhere"], loop=True)
            heard.wait_for_latest(available, "online")
            time.sleep(4)  # in which a false event would fire
            goes_offline_in_time(bad.kill)

            bad.start().show(clips["quiet"], loop=True)
            heard.wait_for_latest(available, "online")
            time.sleep(3)
            assert len(heard.events(topic("bad", "event"))) == 2
            bad.then_show(clips["visit"])
            events = heard.wait_for_events(3, topic("bad", "event"))
    assert [event["reason"] for event in events] == [None, "source_lost", None]
    assert events[2]["start_s"] > events[1]["end_s"] + 7
    assert [event["reason"] for event in heard.events(topic("good", "event"))] == [None, "quiet"]
    states = heard.texts(topic("good", "available"))
    assert "offline" not in states[states.index("online") :]


def test_a_pi_camera_that_hangs_is_reopened_and_sigterm_is_not_kept_waiting(tmp_path):
    env = {"PYTHONPATH": str(FAKE_PI), "FAKE_PI_HANG_AT": "25"}
    with Mosquitto(tmp_path) as broker:
        heard, available = broker.subscribe(), topic("camera", "available")
        with Daemon(tmp_path, "--source", "picamera", "--mqtt", broker.url, env=env) as daemon:
            wait_until(lambda: heard.texts(available).count("online") == 2)
            time.sleep(2.5)  # into its second hang
            daemon.process.terminate()
            assert daemon.wait(timeout_s=3) == 0
    assert "it has stopped sending frames; check its cable" in daemon.log
    assert heard.events() == []


def test_a_camera_that_is_absent_is_logged_once_and_waited_for(tmp_path):
    with Daemon(tmp_path, "--source", "/dev/v4l/by-id/absent") as daemon:
        daemon.wait_for_log("no such camera; plug it in")
        time.sleep(2)  # two more tries
        assert daemon.stop() == 0
    assert len(daemon.log.splitlines()) == 1
