"""Snapshots and clips from the real daemon."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from edge.scenes import make_scene, write_clip
from edge.scenes.actors import across, walker
from edge.scenes.nuisances import sensor_noise
from tests.support.daemon import Daemon, wait_until
from tests.support.mediamtx import RtspCamera
from tests.support.mosquitto import Mosquitto
from tests.support.video import play

COAT = (255, 0, 255)


def shows_visitor(image):
    return bool((np.abs(image.astype(int) - COAT).sum(axis=2) < 200).sum() > 20)


def settings(*keys):
    return [word for key in keys for word in ("--set", key)]


def write_visit(path, seconds, *visits):
    layers = (*(walker(across(visit, 0.8), coat=COAT) for visit in visits), sensor_noise())
    write_clip(replace(make_scene("quiet", size=(320, 240)), seconds=seconds, layers=layers), path)
    return path


def assert_holds_the_whole_visit(clip, pre_roll_s):
    played = play(clip)
    seen = [time_s for time_s, image in played if shows_visitor(image)]
    assert seen[0] - played[0][0] >= pre_roll_s - 0.5
    assert seen[-1] - seen[0] == pytest.approx(3.6, abs=0.5)
    assert played[-1][0] - seen[-1] >= 1
    assert np.diff([time_s for time_s, _ in played]) == pytest.approx(0.1, abs=0.01)


def test_a_files_event_gets_two_pictures_and_a_clip(tmp_path):
    keys = settings("publish_snapshots=true", "save_snapshots=true", "save_clips=true")
    keys += settings("off_delay_s=1", "pre_roll_s=2")
    source = write_visit(tmp_path / "visit.mp4", 11, (4.5, 8.5))
    with Mosquitto(tmp_path) as broker:
        heard = broker.subscribe()
        with Daemon(tmp_path, "--source", source, "--mqtt", broker.url, *keys) as daemon:
            assert daemon.wait() == 0
        heard.sync()
    start, _ = heard.messages("+/+/+/event")
    pictures = heard.messages("+/+/+/snapshot")
    print(f"the picture came {pictures[0].time_s - start.time_s:.3f} s after the start")
    assert heard.wait_for("+/+/+/motion", "ON").time_s <= pictures[0].time_s < start.time_s + 1
    best, clip, first = sorted((daemon.state_dir / "media/camera").iterdir())
    assert [first.read_bytes(), best.read_bytes()] == [picture.payload for picture in pictures]
    assert all(start.json["id"] in path.name for path in (best, clip, first))
    assert shows_visitor(cv2.imread(str(first))) and shows_visitor(cv2.imread(str(best)))
    assert_holds_the_whole_visit(clip, 2)


def test_a_streams_clip_is_whole_and_one_cut_by_sigkill_plays(tmp_path):
    keys = settings("save_clips=true", "off_delay_s=1", "pre_roll_s=1")
    visit = write_visit(tmp_path / "visit.mp4", 6, (2, 6))
    with RtspCamera(tmp_path) as camera, Mosquitto(tmp_path) as broker:
        camera.show(write_visit(tmp_path / "quiet.mp4", 2), loop=True)
        heard = broker.subscribe()
        with Daemon(tmp_path, "--source", camera.url, "--mqtt", broker.url, *keys) as daemon:
            heard.wait_for("+/+/+/available", "online")
            camera.then_show(visit)
            heard.wait_for_events(2)
            camera.then_show(visit)
            first, _, second = heard.wait_for_events(3)

            def clip(event):
                return next(daemon.state_dir.glob(f"media/camera/*{event['id']}*"), None)

            size = wait_until(lambda: clip(second) and clip(second).stat().st_size)
            wait_until(lambda: clip(second).stat().st_size > size)
            daemon.kill()
        assert len(heard.events()) == 3
    assert_holds_the_whole_visit(clip(first), 1)
    shown = [shows_visitor(image) for _, image in play(clip(second))]
    assert not shown[0] and shown[-1]
    assert heard.messages("+/+/+/snapshot") == []
    assert len(list(daemon.state_dir.glob("media/*/*"))) == 2
