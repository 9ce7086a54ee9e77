"""Cameras that speak HTTP, served from this process."""

import base64
import threading
import time
import traceback
from contextlib import suppress
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, islice
from urllib.parse import quote

import cv2
import numpy as np
import pytest

from edge.config.model import Camera
from edge.errors import SourceError
from edge.outputs.media.mp4 import Mp4
from edge.sources import open_source, stream
from tests.support.mosquitto import free_port
from tests.support.video import card, card_index, play, read_frames, write_video

PASSWORD = "p@ss#w%41/rd: é+?&"


def jpeg(index, size=(160, 120)):
    return cv2.imencode(".jpg", card(index, size))[1].tobytes()


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        login = base64.b64encode(f"ad@min:{PASSWORD}".encode()).decode()
        if self.path.startswith("/locked") and self.headers["Authorization"] != f"Basic {login}":
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.end_headers()
        elif self.path == "/silent":
            self.server.closing.wait()
        elif "." in self.path:
            with suppress(OSError):
                super().do_GET()
        else:
            with suppress(OSError):
                self.send_mjpeg()

    def send_mjpeg(self):
        """50 frames a second. After 20, it does what the path says."""
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        began = time.monotonic()
        for index in count():
            fault = self.path if index >= 20 else None
            if fault == "/stalls":
                self.server.closing.wait()
            if fault == "/ends" or self.server.closing.wait(began + index / 50 - time.monotonic()):
                return
            data = jpeg(index, (320, 180) if fault == "/grows" else (160, 120))
            data = b"rubbish" * 99 if fault == "/garbles" else data
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(data)}\r\n\r\n"
            self.wfile.write(head.encode() + data + b"\r\n")

    def log_message(self, *_):
        pass


@pytest.fixture
def url(tmp_path):
    def handle(*arguments):
        return Handler(*arguments, directory=tmp_path)

    with ThreadingHTTPServer(("127.0.0.1", 0), handle) as server:
        server.closing = threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.closing.set()
        server.shutdown()


def capture(number, source, tap=None, **settings):
    with open_source(Camera(source=source, **settings), tap) as opened:
        assert opened.live
        return list(islice(opened.frames(), number))


def test_mjpeg_is_timed_by_arrival_and_recorded_at_that_pace(url, tmp_path):
    packets, began = [], time.monotonic()
    frames = capture(12, f"{url}/video", packets.append)
    assert 0.7 < frames[-1].time_s < time.monotonic() - began
    assert frames[-1].full().shape == (120, 160, 3)
    mp4 = Mp4(packets[0].track)
    for packet in packets:
        mp4.add(packet)
    mp4.close()
    (tmp_path / "clip.mp4").write_bytes(mp4.take())
    played = play(tmp_path / "clip.mp4")
    assert len(played) == len(packets) > 30
    assert played[-1][0] == pytest.approx(frames[-1].time_s, abs=0.2)


def test_any_password_works_from_its_key_its_file_or_the_url(url, tmp_path):
    (tmp_path / "secret").write_bytes(f"\ufeff{PASSWORD}\r\n".encode())
    assert capture(1, f"{url}/locked", username="ad@min", password=PASSWORD)
    assert capture(1, f"{url}/locked", username="ad@min", password_file=str(tmp_path / "secret"))
    assert capture(1, f"{url}/locked".replace("//", f"//ad%40min:{quote(PASSWORD, safe='')}@"))


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("/locked", "the login was refused; check username and password"),
        ("/absent.mjpg", "no stream at that path; check"),
        ("/page.html", "its answer is not video; check"),
        ("/snapshot.jpg", "a single picture; use the address of the camera's stream"),
        ("/silent", "no answer; check"),
        ("/stalls", "the stream has stalled; check"),
        ("/ends", "the stream (has ended|broke off .*); check"),
        ("/garbles", "no video that decodes; set"),
        ("/grows", "changed size; it is being opened again"),
        (None, "connection refused; check"),
    ],
)
def test_each_fault_is_named_and_shows_no_secret(url, tmp_path, monkeypatch, capfd, path, message):
    limit = {"/silent": "OPEN_TIMEOUT_S", "/stalls": "READ_TIMEOUT_S", "/garbles": "_UNDECODED_S"}
    if path in limit:
        monkeypatch.setattr(stream, limit[path], 0.5)
    (tmp_path / "page.html").write_text("<html>Log in</html>")
    (tmp_path / "snapshot.jpg").write_bytes(jpeg(0))
    source = url + path if path else f"http://127.0.0.1:{free_port()}/video"
    source = source.replace("//", "//admin:hunter2@")
    with pytest.raises(SourceError, match=rf"^http://127.0.0.1:\d+: .*{message}") as raised:
        capture(1000, source)
    assert "hunter2" not in "".join(
        [*traceback.format_exception(raised.value), *capfd.readouterr()]
    )


def test_a_login_that_ffmpeg_would_cut_short_is_refused(url):
    with pytest.raises(SourceError, match="too long; use a shorter password"):
        capture(1, f"{url}/locked", username="admin", password="x" * 200)


def test_a_whole_file_on_a_web_server_is_a_recording(url, tmp_path):
    write_video(tmp_path / "a.mp4", container_options={"movflags": "faststart"})
    assert [card_index(frame.small.y) for frame in read_frames(f"{url}/a.mp4")] == list(range(20))


def test_hls_lumps_are_spread_out(url, tmp_path):
    write_video(tmp_path / "a.ts", 30, format="mpegts")
    playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:3,\na.ts\n"
    (tmp_path / "live.m3u8").write_text(playlist)
    frames = capture(10, f"{url}/live.m3u8")
    assert [card_index(frame.small.y) for frame in frames] == list(range(10))
    assert np.diff([frame.time_s for frame in frames]) == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize("gap_us", [0, 1, 7, 40])
def test_mjpeg_frames_that_arrive_in_a_burst_are_all_recorded(url, tmp_path, gap_us):
    packets = []
    capture(1, f"{url}/video", packets.append)
    mp4 = Mp4(packets[0].track)
    stamps = [burst * 200_000 + index * gap_us for burst in range(8) for index in range(4)]
    for stamp in stamps:
        mp4.add(packets[0]._replace(time_s=stamp / 1e6, pts=stamp, dts=stamp))
    mp4.close()
    (tmp_path / "clip.mp4").write_bytes(mp4.take())
    played = play(tmp_path / "clip.mp4")
    assert len(played) == len(stamps)
    assert played[-1][0] == pytest.approx(1.4, abs=0.01)
