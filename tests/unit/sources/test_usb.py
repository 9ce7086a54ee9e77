"""Against a fake driver, and a fake of OpenCV's capture."""

import errno
import os
import time
from itertools import islice
from pathlib import Path

import cv2
import pytest

from edge.config.model import Camera
from edge.errors import SourceError
from edge.sources import open_source, v4l2
from edge.sources.find import find_cameras
from tests.support.video import card, card_index, red_corner

CAPTURE, METADATA = 0x04200001, 0x04A00000


def answer(abilities):
    return v4l2.CAPABILITY.pack(b"uvcvideo", b"Webcam", b"usb-1", 0, CAPTURE | METADATA, abilities)


class Webcam:
    """Sends 30 frames at 100 a second, of which every fifth is damaged, and is then unplugged."""

    busy = released = False
    abilities = CAPTURE
    grabbed = retrieved = 0

    def __init__(self):
        self.settings = {cv2.CAP_PROP_FPS: 100}

    def ioctl(self, descriptor, request, argument):
        assert len(argument) == request >> 16 & 0x3FFF, "the request encodes its argument's size"
        if request == v4l2.VIDIOC_REQBUFS and self.busy:
            raise OSError(errno.EBUSY, "Device or resource busy")
        return answer(self.abilities)

    def isOpened(self):
        return True

    def set(self, key, value):
        self.settings[key] = value

    def get(self, key):
        return float(self.settings[key])

    def grab(self):
        time.sleep(0.01)
        self.grabbed += 1
        return self.grabbed <= 30

    def retrieve(self):
        self.retrieved += 1
        if self.retrieved % 5 == 0:
            raise cv2.error("!buf.empty()")
        size = self.settings[cv2.CAP_PROP_FRAME_WIDTH], self.settings[cv2.CAP_PROP_FRAME_HEIGHT]
        return True, card(self.grabbed, size)

    def release(self):
        self.released = True


@pytest.fixture
def webcam(monkeypatch):
    webcam = Webcam()
    monkeypatch.setattr(v4l2.fcntl, "ioctl", webcam.ioctl)
    monkeypatch.setattr(cv2, "VideoCapture", lambda path, backend: webcam)
    return webcam


def capture(count, source=os.devnull, **settings):
    with open_source(Camera(source=source, **settings)) as opened:
        return list(islice(opened.frames(), count))


def test_converts_only_the_frames_that_are_analysed(webcam):
    frames = capture(2, flip="vertical")
    assert webcam.retrieved == 2 < webcam.grabbed
    assert red_corner(frames[0].small) == red_corner(frames[0].full()) == "bottom left"
    assert webcam.released


def test_a_large_size_is_asked_for_compressed(webcam):
    [frame] = capture(1, size=(1280, 720), fps=15)
    assert webcam.settings[cv2.CAP_PROP_FOURCC] == cv2.VideoWriter_fourcc(*"MJPG")
    assert webcam.settings[cv2.CAP_PROP_FPS] == 15
    assert (frame.small.y.shape, card_index(frame.small.y)) == ((104, 184), webcam.grabbed)


def test_outlasts_damaged_frames_but_reports_unplugging(webcam):
    with pytest.raises(SourceError, match="stopped sending frames; check its cable"):
        capture(100, analysis_fps=100)
    assert webcam.grabbed == 31 and webcam.released


def test_absent():
    with pytest.raises(SourceError, match="987: no such camera; plug it in"):
        capture(1, "987")


def test_another_kind_of_device():
    with pytest.raises(SourceError, match="not a camera; run"):
        capture(1)


def test_a_metadata_node(webcam):
    webcam.abilities = METADATA
    with pytest.raises(SourceError, match="not a camera; run"):
        capture(1)


def test_busy(webcam):
    webcam.busy = True
    with pytest.raises(SourceError, match="busy; stop the other program"):
        capture(1)


def refuse(path, flags):
    raise PermissionError(errno.EACCES, "Permission denied")


def test_forbidden(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SourceError, match="denied; add this user"):
        patch.setattr(os, "open", refuse)  # root may open anything
        capture(1)


def attach(root, number, name, bus, index=0, links=()):
    node = root / f"sys/class/video4linux/video{number}"
    (node / "device").mkdir(parents=True)
    (node / "device/subsystem").symlink_to(root / "sys/bus" / bus)
    (node / "name").write_text(f"{name}\n")
    (node / "index").write_text(f"{index}\n")
    for kind in ("by-id", "by-path"):
        (root / "dev/v4l" / kind).mkdir(parents=True, exist_ok=True)
    (root / f"dev/video{number}").write_bytes(answer(METADATA if index else CAPTURE))
    for link in links:
        (root / "dev/v4l" / link).symlink_to(f"../../video{number}")


@pytest.mark.parametrize("allowed", [True, False])
def test_finds_cameras_and_no_other_nodes(tmp_path, monkeypatch, pi, allowed):
    pi.cameras.append({"Model": "Webcam", "Id": "/base/scb/pcie@7d500000/pci@0,0/usb@0,0-1"})
    attach(tmp_path, 0, "vi-output, imx477 9-001a", "platform")
    attach(tmp_path, 2, "Webcam", "usb", links=["by-id/usb-Cam-video-index0", "by-path/usb-1"])
    attach(tmp_path, 3, "Webcam", "usb", 1, ["by-id/usb-Cam-video-index1"])
    attach(tmp_path, 14, "bcm2835-isp-capture0", "platform", links=["by-path/platform-isp"])

    def found():
        with monkeypatch.context() as patch:
            patch.setattr(v4l2.fcntl, "ioctl", lambda descriptor, *_: os.read(descriptor, 200))
            if not allowed:
                patch.setattr(os, "open", refuse)
            return [(Path(source).name, label) for source, label in find_cameras(tmp_path)]

    csi = [("picamera:0", "imx219"), ("jetson:0", "imx477 9-001a")]
    assert found() == [*csi, ("usb-Cam-video-index0", "Webcam")]
    # Twins share one name in by-id, which either may get at the next boot.
    attach(tmp_path, 10, "Webcam", "usb", links=["by-path/usb-2"])
    assert found() == [*csi, ("usb-1", "Webcam"), ("usb-2", "Webcam")]
