"""Real footage over RTSP, in real time: five visits and two light switches."""

import json
import os
import time
from pathlib import Path

import av
import pytest

import edge
from tests.support.daemon import Daemon
from tests.support.mediamtx import RtspCamera
from tests.support.mosquitto import Mosquitto

CLIP = Path(os.environ.get("EDGE_MOTION_CLIPS", ""), "lobby_light_switch.mp4")


def first_keyframe(path):
    with av.open(str(CLIP)) as clip, av.open(str(path), "w") as still:
        packet = next(clip.demux(video=0))
        packet.stream = still.add_stream_from_template(clip.streams.video[0], opaque=True)
        still.mux(packet)
    return path


@pytest.mark.skipif(not CLIP.exists(), reason="EDGE_MOTION_CLIPS does not hold the lobby clip")
def test_every_visit_and_nothing_else(tmp_path):
    visits = json.loads(CLIP.with_suffix(".json").read_text())["visits"]
    with Mosquitto(tmp_path) as broker, RtspCamera(tmp_path) as camera:
        heard = broker.subscribe()
        # A reader can join only at a keyframe, and the clip's are far apart.
        camera.show(first_keyframe(tmp_path / "still.mp4"), loop=True)
        with Daemon(tmp_path, "--source", camera.url, "--mqtt", broker.url):
            online = heard.wait_for("+/+/+/available", "online")
            camera.then_show(CLIP, last=True)
            lead_in_s = time.monotonic() - online.time_s
            heard.wait_for_latest("+/+/+/available", "offline", timeout_s=240)
            heard.wait_for_latest("+/+/+/motion", "OFF")
            heard.sync()
    events = heard.events()
    assert [event["event_type"] for event in events] == ["start", "end"] * (len(events) // 2)
    fired = [event["fired_s"] - lead_in_s for event in events[::2]]
    print("fired at", [round(time_s, 1) for time_s in fired], "for visits", visits)
    counts = [sum(first - 1 <= time_s <= last for time_s in fired) for first, last in visits]
    assert counts[:4] == [1, 1, 1, 1] and counts[4] >= 1  # two people who stand talking may split
    assert sum(counts) == len(fired)
    assert fired[:5] == pytest.approx([event.fired_s for event in edge.scan(CLIP)][:5], abs=1)
