from base64 import b64decode

import cv2
import numpy as np

LIVE = "/api/cameras/porch/live"


def decoded(text):
    return cv2.imdecode(np.frombuffer(b64decode(text), np.uint8), cv2.IMREAD_UNCHANGED)


def test_a_frame_comes_with_what_was_found_in_it(ask):
    live = ask(LIVE).json
    assert decoded(live["picture"]).shape == (540, 960, 3)
    assert decoded(live["mask"]).shape == (90, 160)
    assert live["boxes"] == [[0.5, 0.25, 0.1, 0.2]]


def test_a_viewer_gets_only_what_is_new_to_it(ask):
    assert ask(f"{LIVE}?after=1").status == 204
    assert ask(f"{LIVE}?after=0.5").json["activity"] == [[1.0, 0.5]]
    for strange in ("900", "nan", "soon"):
        assert len(ask(f"{LIVE}?after={strange}").json["activity"]) == 2


def test_a_frame_is_encoded_only_for_a_viewer_and_only_once(ask, backend, monkeypatch):
    monkeypatch.setattr("edge.web.live._CORE_SHARE", float("inf"))
    ask("/")
    ask("/api/status")
    assert backend.pictures_made == 0
    for backend.time_s in (1.0, 2.0):
        for _ in range(5):
            ask(LIVE)
    assert backend.pictures_made == 2


def test_a_slow_board_shows_fewer_frames(ask, backend, monkeypatch):
    monkeypatch.setattr("edge.web.live._CORE_SHARE", 1e-9)
    ask(LIVE)
    backend.time_s = 2.0
    assert ask(LIVE).json["time_s"] == 1.0
    assert (ask(f"{LIVE}?after=1").status, backend.pictures_made) == (204, 1)
