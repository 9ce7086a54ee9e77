"""An RTSP camera made of a private MediaMTX and a thread that sends it clips in real time."""

import base64
import hashlib
import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

import av

from tests.support.daemon import wait_until
from tests.support.mosquitto import free_port, issue_certificate

_TOOLS = Path(__file__).parents[2] / ".tools/mediamtx/bin"


class RtspCamera:
    """`with RtspCamera(tmp_path) as camera: camera.show(clip)`, then read `camera.url`.

    With `login`, a (user, password) pair, readers need it. With `tls` there is also `tls_url`,
    whose certificate is signed by `ca_file`.
    """

    def __init__(self, folder, *, login=None, digest=False, tls=False):
        self._port = free_port()
        self.url = f"rtsp://127.0.0.1:{self._port}/camera"
        self._folder = Path(folder) / f"mediamtx-{self._port}"
        self._folder.mkdir()
        self._process = self._sender = None
        reader = {"user": "any"}
        if digest:
            reader = {"user": login[0], "pass": login[1]}
        elif login:
            # Only as a hash does MediaMTX accept a password with any punctuation.
            hashed = base64.b64encode(hashlib.sha256(login[1].encode()).digest()).decode()
            reader = {"user": login[0], "pass": f"sha256:{hashed}"}
        settings = {
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
            "rtspAddress": f"127.0.0.1:{self._port}",
            "rtspTransports": ["tcp"],
            "rtspAuthMethods": ["digest" if digest else "basic"],
            "readTimeout": "60s",
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                reader | {"permissions": [{"action": "read"}]},
            ],
            "paths": {"camera": {}},
        }
        if tls:
            address = f"127.0.0.1:{free_port()}"
            self.tls_url = f"rtsps://{address}/camera"
            self.ca_file, _ = issue_certificate(self._folder, "ca")
            served = issue_certificate(self._folder, "camera", signed_by="ca", host="IP:127.0.0.1")
            settings |= {"rtspEncryption": "optional", "rtspsAddress": address}
            settings |= {"rtspServerCert": served[0], "rtspServerKey": served[1]}
        (self._folder / "mediamtx.yml").write_text(json.dumps(settings))

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def start(self):
        program = shutil.which("mediamtx", path=f"{_TOOLS}:{os.environ['PATH']}")
        assert program, "MediaMTX is missing; run tests/system/install-programs.sh"
        with (self._folder / "log").open("a") as log:
            self._process = subprocess.Popen(
                [program, "mediamtx.yml"], cwd=self._folder, stdout=log, stderr=log
            )
        wait_until(self._listening, "MediaMTX to listen")
        return self

    def show(self, clip, *, loop=False):
        """Start sending a clip. At its end the stream ends, unless it loops."""
        assert self._sender is None
        self._sender = _Sender(clip, self.url, loop)
        self._sender.start()
        assert self._sender.sending.wait(30), self.log()

    def then_show(self, clip, *, last=False):
        """Play another clip of the same encoding once, when the looping one next ends."""
        self._sender.next_clip, self._sender.loop = clip, not last

    def freeze(self):
        """Send nothing more, but keep every connection open."""
        self._process.send_signal(signal.SIGSTOP)

    def kill(self):
        self._process.kill()
        self._process.wait()
        if self._sender is not None:
            self._sender.stopping.set()
            self._sender.join(30)
            self._sender = None

    def log(self):
        return (self._folder / "log").read_text()

    def _listening(self):
        assert self._process.poll() is None, self.log()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0


class _Sender(threading.Thread):
    def __init__(self, clip, url, loop):
        super().__init__(daemon=True)
        self._clip, self._url, self.loop = clip, url, loop
        self.next_clip = None
        self.sending, self.stopping = threading.Event(), threading.Event()

    def run(self):
        options = {"rtsp_transport": "tcp"}
        with (
            suppress(av.FFmpegError),  # the server was killed
            av.open(self._url, "w", "rtsp", container_options=options) as output,
        ):
            with av.open(str(self._clip)) as first:
                stream = output.add_stream_from_template(first.streams.video[0], opaque=True)
            output.start_encoding()
            self.sending.set()
            began = time.monotonic()
            for packet in self._packets():
                if self.stopping.wait(
                    began + packet.dts * float(packet.time_base) - time.monotonic()
                ):
                    return
                packet.stream = stream
                output.mux(packet)

    def _packets(self):
        clip, offset = self._clip, 0
        while clip:
            with av.open(str(clip)) as video:
                for packet in video.demux(video=0):
                    if packet.size:
                        packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
                        yield packet
                offset += video.streams.video[0].duration
            clip, self.next_clip = self.next_clip or (self.loop and self._clip), None
