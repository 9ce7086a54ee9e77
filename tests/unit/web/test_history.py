import socket

import pytest

from edge.outputs.message import Stamper
from edge.rules.step import Event

CLIP = bytes(range(256)) * 1000


def message(camera="porch"):
    start = Event("start", None, 1.0, 1.5, None, ("gate",), (0, 0, 0.1, 0.1), 0.01)
    return Stamper("test", camera).stamp(start, 2.0)


@pytest.fixture
def event(backend):
    backend.messages = [message("yard"), message()]
    backend.media.save(backend.messages[1], "clip", CLIP)
    return backend.messages[1]


@pytest.fixture
def clip(event):
    return f"/api/cameras/porch/events/{event.id}/clip"


def test_a_camera_lists_its_own_events_with_their_media(ask, event):
    [listed] = ask("/api/cameras/porch/events").json
    assert (listed["id"], listed["zones"], listed["media"]) == (event.id, ["gate"], ["clip"])


@pytest.mark.parametrize(
    ("wanted", "start", "end"),
    [("0-", 0, 256_000), ("10-19", 10, 20), ("-5", 255_995, 256_000), ("9-999999", 9, 256_000)],
)
def test_a_player_can_seek(ask, clip, wanted, start, end):
    answer = ask(clip, Range=f"bytes={wanted}")
    assert (answer.status, answer.body) == (206, CLIP[start:end])
    assert answer.headers["Content-Range"] == f"bytes {start}-{end - 1}/256000"


def test_a_clip_comes_whole_or_not_past_its_end(ask, clip):
    assert (ask(clip).body, ask(clip).headers["Content-Type"]) == (CLIP, "video/mp4")
    assert ask(clip, Range="bytes=256000-").status == 416


def test_no_path_outside_the_media_folder_can_be_read(ask, backend, event):
    ways = [
        "../config.toml",
        "../../config.toml",
        "../routes.py",
        str(backend.config_path),
        "..",
        "%00",
    ]
    ways += [way.replace("/", slash) for way in ways for slash in ("%2f", "%252f", "%5c")]
    places = ["/{}", "/static/{}", "/api/cameras/{}/events/ID/clip"]
    places += ["/api/cameras/porch/events/{}/clip", "/api/cameras/porch/events/ID/{}"]
    paths = [place.replace("ID", event.id).format(way) for place in places for way in ways]
    assert {ask(path).status for path in paths} == {404}
    assert ask(f"/api/cameras/yard/events/{event.id}/clip").status == 404


@pytest.mark.parametrize("swapped", ["file", "folder"])
def test_a_link_out_of_the_media_folder_is_not_followed(
    ask, backend, event, clip, tmp_path, swapped
):
    assert ask(clip).status == 200
    path = backend.media.find("porch", event.id)["clip"]
    path = path if swapped == "file" else path.parent
    path.symlink_to(path.rename(tmp_path / "outside"))
    assert ask(clip).status == 404


def test_stalled_viewers_hold_up_nobody(ask, backend):
    event = message()
    backend.media.save(event, "clip", CLIP * 64)  # more than the kernel's buffers take
    request = f"GET /api/cameras/porch/events/{event.id}/clip HTTP/1.1\r\nHost: localhost\r\n"
    stalled = [socket.create_connection(("127.0.0.1", ask.port), 30) for _ in range(8)]
    for viewer in stalled:  # more than the server has threads
        viewer.sendall(f"{request}Range: bytes=1-\r\n\r\n".encode())
        assert viewer.recv(12) == b"HTTP/1.1 206"
    assert ask("/api/cameras/porch/live").status == 200
    for viewer in stalled:
        viewer.close()
