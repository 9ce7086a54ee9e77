"""Real gst-launch, with videotestsrc and videoscale in place of NVIDIA's two elements."""

import os
import shutil
import signal
from itertools import islice
from pathlib import Path

import pytest

from edge.config.model import Camera
from edge.errors import SourceError
from edge.sources import jetson, open_source

STAND_IN = r"""
echo "GST_ARGUS: Available Sensor modes :"
echo "$*" > "$0.arguments"
exec {real} $(echo "$*" | sed -e 's/nvarguscamerasrc sensor-id=[0-9]*/videotestsrc is-live=true/' \
    -e 's/(memory:NVMM)//' -e 's/nvvidconv/videoconvert ! videoscale/')
"""


@pytest.fixture
def launcher(tmp_path, monkeypatch):
    """Puts a script first on the path as gst-launch-1.0."""
    real, path = shutil.which("gst-launch-1.0"), tmp_path / "gst-launch-1.0"
    assert real, "GStreamer is missing; run tests/system/install-programs.sh"
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    def install(script=STAND_IN):
        path.write_text(f'#!/bin/sh\necho $$ > "$0.pid"\n{script.format(real=real)}\n')
        path.chmod(0o755)

    return install


def child(tmp_path):
    return int((tmp_path / "gst-launch-1.0.pid").read_text())


def capture(count, source="jetson", **settings):
    with open_source(Camera(source=source, **settings)) as opened:
        return list(islice(opened.frames(), count))


@pytest.mark.parametrize(
    ("settings", "shape"),
    [({}, (360, 640)), ({"size": (650, 488), "save_snapshots": True, "fps": 29.97}, (480, 640))],
)
def test_colour_bars_arrive_whole(launcher, tmp_path, settings, shape):
    launcher()
    descriptors = len(list(Path("/proc/self/fd").iterdir()))
    frame = capture(5, "jetson:1", **settings)[-1]
    full = frame.full()
    assert full.shape[:2] == shape
    for row in (2, 200):  # a wrong stride would slant the bars
        bars = [(full[row, 45 + 91 * bar] > 128).tolist() for bar in (0, 3, 5, 6)]
        assert bars == [[1, 1, 1], [0, 1, 0], [0, 0, 1], [1, 0, 0]]
    assert frame.small.y[20, 10] > 250 and frame.small.v[10, 63] > 230
    assert "sensor-id=1" in (tmp_path / "gst-launch-1.0.arguments").read_text()
    assert not Path(f"/proc/{child(tmp_path)}").exists()
    assert len(list(Path("/proc/self/fd").iterdir())) <= descriptors


@pytest.mark.parametrize(
    ("number", "message"), [(signal.SIGSTOP, "sends no frames"), (signal.SIGKILL, "has stopped")]
)
def test_a_child_that_hangs_or_dies(launcher, tmp_path, monkeypatch, number, message):
    launcher()
    with open_source(Camera(source="jetson")) as opened:
        frames = opened.frames()
        next(frames)
        monkeypatch.setattr(jetson, "STALL_S", 1)
        os.kill(child(tmp_path), number)
        with pytest.raises(SourceError, match=message):
            list(frames)
    assert not Path(f"/proc/{child(tmp_path)}").exists()


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ('exec {real} "$@"', "lacks NVIDIA's plugins; install nvidia-l4t-gstreamer"),
        ("echo 'gstnvarguscamerasrc.cpp, execute:751 No cameras available'", "no such camera; "),
        ("echo 'execute:656 Failed to create CaptureSession' >&2", "busy; stop the other"),
        ("echo 'Connecting to nvargus-daemon failed: Permission denied'", "denied; add this user"),
        ("echo 'Connecting to nvargus-daemon failed: No such file'", "reach nvargus-daemon; "),
    ],
)
def test_each_complaint_has_its_remedy(launcher, script, message):
    launcher(script)
    with pytest.raises(SourceError, match=message):
        capture(1)


def test_no_gstreamer(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SourceError, match="is missing; install gstreamer"):
        capture(1)
