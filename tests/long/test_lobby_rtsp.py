"""Real footage over RTSP, in real time: five visits and two light switches."""

import json
import os
import time
from pathlib import Path

import pytest

import edge
from tests.support.daemon import Daemon
from tests.support.mediamtx import RtspCamera
from tests.support.mosquitto import Mosquitto

CLIP = Path(os.environ.get("EDGE_MOTION_CLIPS", ""), "lobby_light_switch.mp4")


@pytest.mark.skipif(not CLIP.exists(), reason="EDGE_MOTION_CLIPS does not hold the lobby clip")
def test_every_visit_and_nothing_else(tmp_path):
    visits = json.loads(CLIP.with_suffix(".json").read_text())["visits"]
    with Mosquitto(tmp_path) as broker, RtspCamera(tmp_path) as camera:
        heard = broker.subscribe()
        camera.show(CLIP)
        began_s = time.monotonic()
        with Daemon(tmp_path, "--source", camera.url, "--mqtt", broker.url):
            # The daemon counts from the first keyframe that it receives.
            joined_s = heard.wait_for("+/+/+/available", "online").time_s - began_s
            heard.wait_for_latest("+/+/+/available", "offline", timeout_s=240)
            heard.wait_for_latest("+/+/+/motion", "OFF")
            heard.sync()
    events = heard.events()
    assert [event["event_type"] for event in events] == ["start", "end"] * (len(events) // 2)
    fired = [event["fired_s"] + joined_s for event in events[::2]]
    print("fired at", [round(time_s, 1) for time_s in fired], "for visits", visits)
    counts = [sum(first - 1 <= time_s <= last for time_s in fired) for first, last in visits]
    assert counts[:4] == [1, 1, 1, 1] and counts[4] >= 1  # two people who stand talking may split
    assert sum(counts) == len(fired)
    assert fired[:5] == pytest.approx([event.fired_s for event in edge.scan(CLIP)][:5], abs=1)
