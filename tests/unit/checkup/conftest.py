import cv2
import numpy as np
import pytest

from edge.checkup import camera, interview


@pytest.fixture(autouse=True)
def attached(monkeypatch, tmp_path):
    """The cameras that are plugged in: none, until a test adds some."""
    found = []
    for module in (camera, interview):
        monkeypatch.setattr(module, "find_cameras", lambda: found)
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path / "state"))
    return found


@pytest.fixture
def footage(tmp_path):
    folder = tmp_path / "footage"
    folder.mkdir()
    for number in range(4):
        cv2.imwrite(str(folder / f"{number}.png"), np.full((48, 64, 3), 50 * number, np.uint8))
    return str(folder)
