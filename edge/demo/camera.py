"""A network camera that plays one clip for ever, on loopback only."""

import contextlib
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import av

from edge.demo.broker import HOST


@contextlib.contextmanager
def looping_camera(clip: Path) -> Iterator[str]:
    """Yield the camera's URL."""

    class Viewer(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.end_headers()
            with contextlib.suppress(OSError, av.FFmpegError):  # the viewer has left
                _play(clip, self.wfile)

        def log_message(self, *_: Any) -> None:
            pass

    with ThreadingHTTPServer((HOST, 0), Viewer) as server:
        threading.Thread(target=server.serve_forever, name="camera", daemon=True).start()
        try:
            yield f"http://{HOST}:{server.server_port}/"
        finally:
            server.shutdown()


def _play(clip: Path, viewer: Any) -> None:
    options = {"flush_packets": "1"}
    with av.open(str(clip)) as source, av.open(viewer, "w", "mpegts", options=options) as line:
        video = source.streams.video[0]
        stream = line.add_stream_from_template(video)
        began, played = time.monotonic(), 0
        while True:
            source.seek(0)
            for packet in source.demux(video):
                if packet.pts is not None and packet.dts is not None:
                    packet.pts, packet.dts = packet.pts + played, packet.dts + played
                    time.sleep(max(began + packet.dts * packet.time_base - time.monotonic(), 0))
                    packet.stream = stream
                    line.mux(packet)
            played += video.duration or 0
