"""RTSP from real MediaMTX, read by the source alone."""

import time
from itertools import islice, pairwise

import pytest

from edge.config.model import Camera
from edge.errors import SourceError
from edge.sources import open_source
from tests.support.mediamtx import RtspCamera
from tests.support.video import card_index, write_video


def first_frame(source, **settings):
    with open_source(Camera(source=source, **settings)) as opened:
        return next(opened.frames())


def test_tls_is_verified_unless_turned_off(tmp_path, monkeypatch):
    with RtspCamera(tmp_path, tls=True) as camera:
        camera.show(write_video(tmp_path / "a.mp4"), loop=True)
        with pytest.raises(SourceError, match="self-signed certificate set verify_tls = false"):
            first_frame(camera.tls_url)
        assert first_frame(camera.tls_url, verify_tls=False)
        monkeypatch.setenv("SSL_CERT_FILE", camera.ca_file)
        assert first_frame(camera.tls_url)


def test_digest_login(tmp_path):
    with RtspCamera(tmp_path, login=("admin", "p@ss#+&[^]"), digest=True) as camera:
        camera.show(write_video(tmp_path / "a.mp4"), loop=True)
        assert first_frame(camera.url, username="admin", password="p@ss#+&[^]")


def test_a_wrong_path_says_so(tmp_path):
    with RtspCamera(tmp_path) as camera, pytest.raises(SourceError, match="no stream at that path"):
        first_frame(camera.url + "2")


def test_reordered_video_is_thinned_in_order(tmp_path):
    clip = write_video(tmp_path / "a.mp4", 50, fps=25, options={"bf": "2", "b_strategy": "0"})
    with RtspCamera(tmp_path) as camera:
        camera.show(clip, loop=True)
        with open_source(Camera(source=camera.url)) as opened:
            frames = list(islice(opened.frames(), 10, 40))
    shown = [card_index(frame.small.y) for frame in frames]
    steps = [(later - earlier) % 50 for earlier, later in pairwise(shown)]
    assert min(steps) >= 1 and sum(steps) == pytest.approx(29 * 2.5, rel=0.2)


def test_a_decoder_that_is_too_slow_sheds_frames_and_stays_current(tmp_path, caplog):
    with RtspCamera(tmp_path) as camera:
        camera.show(write_video(tmp_path / "a.mp4", 500, fps=25, size=(64, 48)))
        began = time.monotonic()
        with open_source(Camera(source=camera.url)) as source:
            source._decoder = SlowDecoder(source._decoder)
            for _ in source.frames():
                if time.monotonic() - began > 10:
                    break
    # Decoding everything, it would have reached 4 s of the 10.
    assert source._decoder.reached_s > 6
    assert "decoding cannot keep up" in caplog.text


class SlowDecoder:
    def __init__(self, decoder):
        self._decoder = decoder

    def decode(self, packet):
        time.sleep(0.1)
        self.reached_s = (packet.pts or 0) * float(packet.time_base)
        return self._decoder.decode(packet)
