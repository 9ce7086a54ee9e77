import numpy as np
import pytest

from edge.sources import timing
from edge.sources.timing import LiveClock, Thinner, Timeline


def thin(times, analysis_fps, stated_fps):
    thinner = Thinner(analysis_fps, stated_fps)
    return np.array([time_s for time_s in times if thinner.take(time_s)])


@pytest.mark.parametrize("fps", [5, 9.9, 10, 10.05])
@pytest.mark.parametrize("stated", [True, False])
def test_a_camera_no_faster_than_analysis_loses_nothing_to_jitter(fps, stated):
    times = np.arange(3000) / fps + np.random.default_rng(1).uniform(-0.045, 0.045, 3000)
    assert len(thin(times, 10, fps if stated else None)) == 3000


@pytest.mark.parametrize("fps", [12, 15, 20, 25, 29.97, 30, 60])
@pytest.mark.parametrize("stated", [True, False])
def test_a_faster_camera_is_thinned_evenly(fps, stated):
    times = np.arange(0, 100, 1 / fps) + np.random.default_rng(1).uniform(0, 0.004)
    taken = thin(times, 10, fps if stated else None)
    assert len(taken) == pytest.approx(1000, abs=4)
    assert np.diff(taken).max() < 0.1 + 1 / fps


def test_a_pause_brings_no_burst():
    times = np.concatenate([np.arange(90), np.arange(900, 990)]) / 30
    assert len(thin(times, 10, 30)) <= 62


def test_timeline_mends_missing_and_restarted_stamps():
    timeline = Timeline(10)
    placed = [timeline.place(stamp) for stamp in (50, 50.2, None, 0, 0.5, 0.5, 0.6)]
    assert placed == pytest.approx([0, 0.2, 0.3, 0.4, 0.9, 0.9, 1.0])


def test_a_long_gap_counts_unless_recordings_may_be_joined():
    assert list(map(Timeline(10).place, (0, 60))) == [0, 60]
    assert list(map(Timeline(10, longest_gap_s=10).place, (0, 60))) == pytest.approx([0, 0.1])


@pytest.fixture
def arrive(monkeypatch):
    clock = LiveClock()

    def place(now_s, stamp_s):
        monkeypatch.setattr(timing, "monotonic", lambda: 500 + now_s)
        return round(clock.place(stamp_s), 3)

    return place


def test_frames_that_the_network_bunches_keep_their_spacing(arrive):
    arrivals = [(0, 7.0), (0.3, 7.1), (0.3, 7.2), (0.3, 7.3)]
    assert [arrive(*arrival) for arrival in arrivals] == [0, 0.1, 0.2, 0.3]


def test_stamps_that_leap_or_stand_still_give_way_to_the_clock(arrive):
    arrivals = [(0, 7.0), (0.1, 9000.0), (0.2, 3.0), (0.3, 3.0), (0.4, None), (0.5, 3.0)]
    assert [arrive(*arrival) for arrival in arrivals] == [0, 0.1, 0.2, 0.3, 0.4, 0.5]
