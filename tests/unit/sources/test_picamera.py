import os
import sys
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pytest

from edge.config.model import Camera
from edge.errors import SourceError
from edge.outputs.media.mp4 import Mp4
from edge.sources import open_source, picamera
from edge.sources.shrink import picture_from_image
from tests.support.video import card, card_index, play, red_corner


def capture(count, tap=None, source="picamera", **settings):
    camera = Camera(source=source, **{"analysis_fps": 40} | settings)
    with open_source(camera, tap) as opened:
        return list(islice(opened.frames(), count))


def framed_card(index):
    """A card with a white border, which any cropped mode loses."""
    return np.pad(card(3, (280, 200)), ((20, 20), (20, 20), (0, 0)), constant_values=255)


@pytest.mark.parametrize("settings", [{}, {"size": (650, 488)}, {"analysis_width": 100}])
def test_sees_the_whole_sensor_and_none_of_the_padding(pi, settings):
    pi.view = framed_card
    frames = capture(12, **settings)  # more than it has buffers
    expected = picture_from_image(framed_card(0), settings.get("analysis_width", 160))
    for plane, right in zip(frames[0].small, expected, strict=True):
        assert np.abs(plane.astype(int) - right).mean() < 3
    full = frames[0].full()  # long after its buffer was released
    assert full.shape[1::-1] == settings.get("size", (640, 480))
    assert np.abs(cv2.resize(full, (320, 240)).astype(int) - framed_card(0)).mean() < 3
    [camera] = pi.opened
    assert (camera.mode["size"], camera.held, camera.is_open) == ((1640, 1232), 0, False)


def test_pictures_that_are_kept_are_large(pi):
    assert capture(1, save_snapshots=True)[0].full().shape == (962, 1280, 3)


def test_turns_and_waits_for_exposure_to_settle(pi):
    pi.view = card
    [frame] = capture(1, rotate=90)
    assert frame.time_s >= 0.05
    assert frame.small.y.shape == (160, 120)
    assert red_corner(frame.small) == red_corner(frame.full()) == "top right"


def test_a_hang_is_reported_and_the_camera_freed(pi, monkeypatch):
    monkeypatch.setattr(picamera, "STALL_S", 0.05)
    pi.hang_at = 5
    with pytest.raises(SourceError, match="stopped sending frames; check its cable"):
        capture(100)
    assert not pi.opened[0].is_open


def test_the_encoders_packets_make_a_clip_from_any_keyframe(pi, tmp_path):
    pi.view, packets = card, []
    capture(40, packets.append, fps=30, size=(320, 240), save_clips=True)
    assert packets[30].keyframe
    mp4 = Mp4(packets[30].track)
    for packet in packets[30:40]:
        mp4.add(packet)
    mp4.close()
    (tmp_path / "clip.mp4").write_bytes(mp4.take())
    played = play(tmp_path / "clip.mp4")
    assert [card_index(image) for _, image in played] == pytest.approx(range(31, 41), abs=1)
    assert played[-1][0] == pytest.approx(0.3, abs=0.01)


def test_absent(pi):
    with pytest.raises(SourceError, match="picamera:1: no such camera; check its cable"):
        capture(1, source="picamera:1")


def test_forbidden(pi, tmp_path, monkeypatch):
    pi.cameras = []
    (tmp_path / "media0").touch()
    monkeypatch.setattr(picamera, "DEVICES", tmp_path)
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # root may open anything
    with pytest.raises(SourceError, match="permission denied; add this user to the video group"):
        capture(1)


def test_retrying_a_busy_camera_leaks_no_descriptor(pi):
    pi.busy = True
    before = len(list(Path("/proc/self/fd").iterdir()))
    for _ in range(20):
        with pytest.raises(SourceError, match="busy; stop the other program"):
            capture(1)
    assert len(list(Path("/proc/self/fd").iterdir())) <= before


def test_an_impossible_size_frees_the_camera(pi):
    with pytest.raises(SourceError, match=r"will not start \(Invalid camera configuration\); try"):
        capture(1, size=(8000, 6000))
    assert not pi.opened[0].is_open


@pytest.mark.parametrize(
    ("module", "message"),
    [
        ("import libcamera_", "libcamera_ is not installed; run `sudo apt install"),
        ("raise ValueError('numpy.dtype size changed')", "built for another numpy .*; run"),
        ("raise ImportError()", "does not load .*; "),
    ],
)
def test_a_library_that_does_not_load(tmp_path, monkeypatch, module, message):
    (tmp_path / "picamera2.py").write_text(module)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "picamera2", raising=False)
    with pytest.raises(SourceError, match=message):
        capture(1)
