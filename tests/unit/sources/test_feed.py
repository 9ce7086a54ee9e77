import threading
import time
from contextlib import contextmanager

from edge.config.model import Camera
from edge.sources import feed as feed_module
from edge.sources import picamera
from edge.sources.feed import Feed
from tests.support.daemon import wait_until
from tests.support.video import read_frames, write_video


@contextmanager
def running(source, **settings):
    feed = Feed(Camera(source=str(source), **settings))
    thread = threading.Thread(target=feed.run, daemon=True)
    thread.start()
    try:
        yield feed
    finally:
        feed.stop()
        thread.join(30)
        assert not thread.is_alive()


def test_a_file_plays_in_real_time_with_the_frames_that_scan_sees(tmp_path):
    path = write_video(tmp_path / "a.mp4", 24, fps=30, options={"bf": "2"})
    began, played = time.monotonic(), []
    with running(path) as feed:
        while not feed.finished:
            if frame := feed.take(1):
                assert frame.time_s <= min(feed.now_s(), time.monotonic() - began) + 0.01
                played.append(frame)
                time.sleep(0.35 if len(played) == 2 else 0)  # slow analysis loses nothing
    assert (feed.error, feed.dropped, feed.openings) == (None, 0, 1)
    for live, scanned in zip(played, read_frames(path), strict=True):
        assert live.time_s == scanned.time_s
        assert all((a == b).all() for a, b in zip(live.small, scanned.small, strict=True))


def test_a_missing_file_finishes_with_its_error(tmp_path):
    with running(tmp_path / "absent.mp4") as feed:
        assert feed.take(30) is None
        assert feed.finished and not feed.available
        assert "no such file" in str(feed.error)


def test_stop_does_not_wait_for_a_frame_to_be_taken(tmp_path):
    with running(write_video(tmp_path / "a.mp4", times=[0, 0.1, 600])) as feed:
        wait_until(lambda: feed.available)


def test_a_slow_reader_gets_the_newest_frame(pi):
    with running("picamera", analysis_fps=30) as feed:
        first = feed.take(30)
        wait_until(lambda: feed.dropped >= 5)
        assert feed.take(30).time_s > first.time_s + 5 / 30


def test_a_camera_that_is_busy_and_then_hangs_comes_back(pi, monkeypatch, caplog):
    monkeypatch.setattr(picamera, "STALL_S", 0.05)
    monkeypatch.setattr(feed_module, "_FIRST_RETRY_S", 0.05)
    pi.busy, pi.hang_at = True, 8
    with running("picamera", analysis_fps=30) as feed:
        wait_until(lambda: "busy" in caplog.text)
        assert not feed.available and not feed.finished and feed.openings == 0
        pi.busy = False
        before = feed.take(30)
        wait_until(lambda: "stopped sending frames" in caplog.text)
        pi.hang_at = -1
        wait_until(lambda: feed.available and feed.openings >= 2)
        assert before.time_s < feed.take(30).time_s <= feed.now_s()
        assert feed.error is None


def test_a_call_that_never_returns_is_offline_and_then_wedged(pi, monkeypatch):
    monkeypatch.setattr(feed_module, "STALL_S", 0.2)
    release, view = threading.Event(), pi.view
    pi.view = lambda index: view(index) if index < 8 or release.wait() else None
    with running("picamera", analysis_fps=30) as feed:
        assert feed.take(30)
        wait_until(lambda: not feed.available)
        assert not feed.wedged
        monkeypatch.setattr(feed_module, "_WEDGED_S", 0.3)
        wait_until(lambda: feed.wedged)
        release.set()


def test_an_unforeseen_error_is_logged_without_its_text(pi, caplog):
    def fail(index):
        raise LookupError("rtsp://admin:hunter2@camera")

    pi.view = fail
    with running("picamera"):
        wait_until(lambda: "unexpected LookupError" in caplog.text)
    assert "hunter2" not in caplog.text


def test_retries_slow_down_to_a_limit(monkeypatch):
    feed, waits = Feed(Camera(source="987")), []

    def wait(seconds):
        waits.append(seconds)
        if len(waits) == 12:
            feed.stop()

    monkeypatch.setattr(feed._stopping, "wait", wait)
    feed.run()
    assert waits == [0.5, 1, 2, 4] + [5] * 8
