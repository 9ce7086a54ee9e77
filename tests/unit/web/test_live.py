import socket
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


def test_a_frame_is_encoded_only_for_a_viewer_and_only_once(ask, backend):
    ask("/")
    ask("/api/status")
    assert backend.pictures_made == 0
    for backend.time_s in (1.0, 2.0):
        for _ in range(5):
            ask(LIVE)
    assert backend.pictures_made == 2


def test_stalled_viewers_hold_up_nobody(ask, backend):
    backend.picture = np.random.default_rng(0).integers(0, 256, (960, 960, 3), np.uint8)
    stalled = [socket.socket() for _ in range(8)]  # more than the server has threads
    for viewer in stalled:
        viewer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        viewer.connect(("127.0.0.1", ask.port))
        viewer.sendall(f"GET {LIVE} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        assert viewer.recv(12) == b"HTTP/1.1 200"
    assert len(ask(LIVE).body) > 500_000
    for viewer in stalled:
        viewer.close()
