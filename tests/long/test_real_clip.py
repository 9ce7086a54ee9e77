"""The main job on real footage, in real time."""

import json
import os
from pathlib import Path

import pytest

from tests.support.daemon import Daemon, edge_motion
from tests.support.mosquitto import Mosquitto


@pytest.mark.skipif("EDGE_MOTION_CLIPS" not in os.environ, reason="needs EDGE_MOTION_CLIPS")
def test_the_lobby_gives_its_visits_and_not_its_light_switches(tmp_path):
    clip = Path(os.environ["EDGE_MOTION_CLIPS"], "lobby_light_switch.mp4")
    visits = json.loads(clip.with_suffix(".json").read_text())["visits"]
    with Mosquitto(tmp_path) as broker:
        heard = broker.subscribe()
        with Daemon(tmp_path, "--source", clip, "--mqtt", broker.url) as daemon:
            assert daemon.wait(300) == 0
        heard.sync()
    events = heard.events()
    assert [event["event_type"] for event in events] == ["start", "end"] * (len(events) // 2)
    spans = [(event["fired_s"], event["end_s"]) for event in events[1::2]]
    print(f"\nvisits {visits}\nevents {spans}")
    counts = [sum(a - 1 <= fired <= b for fired, _ in spans) for a, b in visits]
    assert counts[:4] == [1, 1, 1, 1]
    assert counts[4] >= 1
    assert sum(counts) == len(spans)
    scanned = map(json.loads, edge_motion("scan", "--json", clip).stdout.splitlines())
    assert [(event["fired_s"], event["end_s"]) for event in scanned] == spans
