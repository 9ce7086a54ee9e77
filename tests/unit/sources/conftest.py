import sys
from pathlib import Path

import pytest

import tests.support.video
from edge.sources import sensor


@pytest.fixture(autouse=True)
def quick_warm_up(monkeypatch):
    monkeypatch.setattr(sensor, "WARM_UP_S", 0.05)


@pytest.fixture
def pi(monkeypatch):
    """The rig of a fresh fake picamera2."""
    monkeypatch.syspath_prepend(Path(tests.support.video.__file__).with_name("fake_pi"))
    import picamera2

    yield picamera2.rig
    for name in [name for name in sys.modules if name.startswith(("picamera2", "libcamera"))]:
        del sys.modules[name]
